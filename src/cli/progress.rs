//! Progress on stderr: a bar on a terminal, nothing elsewhere.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use omo_bootstrap::progress::Progress;

pub struct Bar(ProgressBar);

impl Bar {
    pub fn new(shown: bool) -> Self {
        let bar = if shown { ProgressBar::new_spinner() } else { ProgressBar::hidden() };
        bar.enable_steady_tick(Duration::from_millis(100));
        Self(bar.with_finish(ProgressFinish::AndClear))
    }

    fn style(&self, template: &str) {
        self.0.set_style(ProgressStyle::with_template(template).expect("the templates are fixed"));
    }
}

impl Progress for Bar {
    fn step(&self, name: &str) {
        self.0.unset_length();
        self.style("{spinner} {msg}");
        self.0.set_message(name.to_owned());
    }

    fn download(&self, done: u64, total: Option<u64>) {
        if let Some(total) = total.filter(|total| self.0.length() != Some(*total)) {
            self.0.set_length(total);
            self.style("{spinner} {msg} {wide_bar} {bytes}/{total_bytes}");
        }
        self.0.set_position(done);
    }
}
