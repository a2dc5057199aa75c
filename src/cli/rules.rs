//! `rules`.

use std::env;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use omo_harness::rules::Rules;
use omo_host::Layout;
use omo_settings::Settings;

use super::output::Output;

#[derive(Args)]
pub struct Explain {
    /// A file to be edited; it need not exist (default: list every rule)
    file: Option<PathBuf>,
}

impl Explain {
    /// Fails if a rule file is broken.
    pub fn run(self, layout: &Layout, output: Output) -> Result<bool> {
        let cwd = dunce::canonicalize(".")?;
        let rules =
            Rules::new(&cwd, env::home_dir().as_deref(), &|_| true).enabled(Settings::load(layout, Some(&cwd)).rules);
        let explanation = self.file.map_or_else(|| rules.list(), |file| rules.explain(&file));
        output.print(&explanation, ToString::to_string)?;
        Ok(explanation.broken.is_empty())
    }
}
