//! Every command and tool that no other group times, in a usual project and in one ten times its size.

mod code;
mod project;
mod records;
mod runs;

use project::{Project, time};

use crate::support::User;

const SCALES: [usize; 2] = [1, 10];

pub fn run() {
    for project in SCALES.into_iter().map(Project::new) {
        code::reading(&project);
        runs::plans(&project);
        runs::loops(&project);
        records::notes(&project);
        records::amendments(&project);
        records::sessions(&project);
        records::messages(&project);
    }
    let user = User::new().with_tools();
    let install = || drop(user.omo(&["install", "--no-tui"]).ok().says("added omo@"));
    let uninstall = || {
        user.omo(&["uninstall"]).ok();
        assert!(!user.layout().plugin_cache().exists());
    };
    time("omo install, with no download", uninstall, |()| install());
    let passes = || user.finished_bootstraps();
    time("omo bootstrap", passes, |before| {
        user.omo(&["bootstrap"]).ok();
        assert_eq!(passes(), before + 1);
    });
    time("omo uninstall", || drop(user.omo(&["install", "--no-tui"]).ok()), |()| uninstall());
}

/// Apart, because these rows take minutes.
pub fn run_language_servers() {
    for project in SCALES.into_iter().map(Project::new) {
        code::language_servers(&project);
    }
}
