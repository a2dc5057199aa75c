//! Where a project keeps its plans, and which one a user means.

use std::path::Path;

use anyhow::{Context, Result, bail};

use super::fault::{MOST_NAMES, quoted};
use super::lines::folded;
use super::{MAX_BYTES, parse};
use crate::text::listed;
use crate::workspace::Workspace;

const FOLDERS: [&str; 2] = [".omo/plans", "plans"];

/// The relative paths of the Markdown files in the plan folders.
pub fn list(workspace: &Workspace) -> Vec<String> {
    let paths = FOLDERS
        .iter()
        .flat_map(|folder| workspace.list(folder).into_iter().map(move |name| format!("{folder}/{name}")));
    paths
        .filter(|path| {
            path.to_lowercase().ends_with(".md") && !path.contains("/.") && workspace.root().join(path).is_file()
        })
        .collect()
}

/// The relative path of the plan that a path, a name or a part of a name stands for. With none of them, that is the
/// only plan, or the only one with open boxes.
pub fn find(workspace: &Workspace, name_or_path: &str) -> Result<String> {
    let wanted = name_or_path.trim().trim_start_matches('@').trim_matches(['"', '\'', '`']).trim_start_matches('@');
    let plans = list(workspace);
    let called = |name: &str| plans.iter().filter(|path| name_of(path) == name).collect::<Vec<_>>();
    let name = spelled(wanted);
    let path = wanted.replace('\\', "/");
    // A script called `release` must not hide the plan of that name.
    let may_be_path = path.contains(['/', '.']) || called(&name).is_empty();
    if may_be_path && workspace.root().join(&path).is_file() {
        return workspace.relative(Path::new(&path)).with_context(|| {
            format!("{path} is outside {}; copy it into .omo/plans there", workspace.root().display())
        });
    }
    if plans.is_empty() {
        let missing = if wanted.is_empty() { String::new() } else { format!("{} is no file, and ", quoted(wanted)) };
        bail!(
            "{missing}there is no plan in .omo/plans or plans of {}; write one with $ulw-plan in Codex, or start from `omo plan new`",
            workspace.root().display()
        );
    }
    let mut matches = called(&name);
    if matches.is_empty() {
        matches = plans
            .iter()
            .filter(|path| name_of(path).contains(&name) && (!name.is_empty() || wanted.is_empty()))
            .collect();
    }
    if wanted.is_empty() && matches.len() > 1 {
        // One that cannot be read may be the one that was meant.
        matches.retain(|path| {
            read(workspace, path).map_or(true, |text| parse(&text).items.iter().any(|item| !item.ticked))
        });
    }
    match (matches.as_slice(), wanted) {
        ([only], _) => Ok((*only).clone()),
        ([], "") => bail!("no plan has an open box; name one of: {}", listed(&plans, MOST_NAMES)),
        ([], _) => {
            bail!("no plan matches {}; give a path, or name one of: {}", quoted(wanted), listed(&plans, MOST_NAMES))
        }
        (_, "") => bail!("several plans have open boxes; name one of: {}", listed(&matches, MOST_NAMES)),
        _ => bail!("several plans match {}; give one of these paths: {}", quoted(wanted), listed(&matches, MOST_NAMES)),
    }
}

/// Whether words that may be either are a plan's name, and not a task. One word is too little for a task, so a misspelt
/// plan is reported and starts nothing. That does not hold for scripts that put no spaces between words.
pub fn is_meant(workspace: &Workspace, words: &str) -> bool {
    let is_one_word = !words.contains(char::is_whitespace) && (words.is_ascii() || words.ends_with(".md"));
    is_one_word || has_tasks(workspace, words)
}

/// Whether `find` leads to a file that is written as a plan.
pub fn has_tasks(workspace: &Workspace, name_or_path: &str) -> bool {
    let text = find(workspace, name_or_path).and_then(|path| read(workspace, &path));
    text.is_ok_and(|text| !parse(&text).items.is_empty())
}

pub fn read(workspace: &Workspace, path: &str) -> Result<String> {
    let text = workspace.read_text(path, MAX_BYTES)?;
    text.with_context(|| format!("{path}: there is no such plan; restore the file, or name another"))
}

fn name_of(path: &str) -> String {
    spelled(path.rsplit('/').next().unwrap_or(path))
}

fn spelled(name: &str) -> String {
    let name = folded(name);
    name.strip_suffix(".md").unwrap_or(&name).replace([' ', '_'], "-")
}
