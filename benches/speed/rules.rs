//! What rules cost, in the library that the hooks call.

use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use omo_harness::rules::{Rules, Seen};

use crate::measure::{print_row, time};
use crate::support::User;

pub fn run() {
    let user = User::new();
    let home = user.scratch("rules-home");
    let rules = Rules::new(&user.project, Some(&home), &|_: &Path| true);
    let edited = [user.project.join("src/area7/deep/file.ts")];
    time("thread start, no rules", 200, || drop(rules.standing(&mut Seen::default())));
    time("edit, no rules", 200, || drop(rules.for_files(&edited, &mut Seen::default())));

    for number in 0..1000 {
        let body = format!("Rule {number} holds here.\n").repeat(20);
        let text = format!("---\nglobs: src/area{number}/**/*.{{ts,tsx}}, !*.test.ts\n---\n{body}");
        user.write(&format!(".omo/rules/{}/rule{number}.md", number % 20), text);
    }
    // A file is cached only once a further write would show in its times.
    thread::sleep(Duration::from_millis(2200));
    let started = Instant::now();
    rules.standing(&mut Seen::default());
    print_row("thread start, 1,000 rule files, cold", vec![started.elapsed()]);
    let edit = || assert!(rules.for_files(&edited, &mut Seen::default()).context.is_some());
    let started = Instant::now();
    edit();
    print_row("first edit, which compiles their globs", vec![started.elapsed()]);
    time("edit, 1,000 rule files, warm", 200, edit);
}
