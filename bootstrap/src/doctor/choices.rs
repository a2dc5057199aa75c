//! Checks on what the user chose: the settings, and the model that each role gets.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use omo_host::Layout;
use omo_host::hint::TERMINAL;
use omo_settings::routing::{self, Account, CATALOG};
use omo_settings::{Route, Settings};

use super::Check;
use super::Status::{Degraded, Ok as Fine};

pub(super) fn checks(layout: &Layout) -> [Check; 2] {
    let cwd = std::env::current_dir().ok();
    let settings = Settings::load(layout, cwd.as_deref());
    let files: Vec<_> =
        Settings::files(layout, cwd.as_deref()).map(|(file, _)| file).filter(|it| it.exists()).collect();
    let words: Vec<_> = files.iter().map(|file| TERMINAL.word(file)).collect();
    let checked = match (settings.problems.as_slice(), words.as_slice()) {
        ([], []) => Fine.check("settings", "the defaults; there is no omo.toml"),
        ([], _) => Fine.check("settings", words.join(", ")),
        (problems, _) => Degraded.check("settings", problems.join("\n")).hint(TERMINAL.edit(&files)),
    };
    [checked, routes(layout, cwd.as_deref(), &settings, &files)]
}

fn routes(layout: &Layout, cwd: Option<&Path>, settings: &Settings, settings_files: &[PathBuf]) -> Check {
    let account = Account::read(layout, None);
    let thread = account.usual_thread();
    let mut roles_by_route: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    let (mut problems, mut files_to_edit) = (BTreeSet::new(), BTreeSet::new());
    for role in CATALOG.roles() {
        let described = if let Some((file, route)) = routing::pinned(layout, cwd, role) {
            if let Some(Err(problem)) = route.model.as_deref().map(|model| account.spelling_of(model)) {
                problems.insert(format!("{}: {problem}, so the role fails", file.display()));
                files_to_edit.insert(file.to_path_buf());
            }
            format!("{}, set in the role's file", describe(&route))
        } else {
            let routed = routing::resolve(role, settings, &account, &thread);
            for problem in routed.problems {
                problems.insert(format!("omo.toml: {problem}, so that choice is ignored"));
                files_to_edit.extend(settings_files.iter().cloned());
            }
            describe(&routed.route)
        };
        roles_by_route.entry(described).or_default().push(role);
    }
    let heading = if account.is_known() {
        format!("for a session on {}:", thread.model)
    } else {
        "Codex has no list of this account's models, so only your own choices are routed:".to_owned()
    };
    let rows = roles_by_route.iter().map(|(route, roles)| format!("{route}: {}", roles.join(", ")));
    let detail = problems.iter().cloned().chain([heading]).chain(rows).collect::<Vec<_>>().join("\n");
    if problems.is_empty() {
        Fine.check("routing", detail)
    } else {
        Degraded.check("routing", detail).hint(TERMINAL.edit(&Vec::from_iter(files_to_edit)))
    }
}

fn describe(route: &Route) -> String {
    let effort = route.effort.as_ref().map(|effort| format!(", {effort} effort")).unwrap_or_default();
    format!("{}{effort}", route.model.as_deref().unwrap_or("inherited model"))
}
