//! Looks for a copy of a tool that the user already has.

use std::path::{Path, PathBuf};

use semver::Version;

use super::settings::AST_GREP_PATH;
use super::{Found, Origin, Settings, Tool, identify};
use crate::fault::{Fault, Reason};

const OLDEST_NODE: Version = Version::new(20, 0, 0);
const OLDEST_AST_GREP: Version = Version::new(0, 40, 0);

pub(super) fn users_own(tool: Tool, settings: &Settings) -> Result<Option<Found>, Fault> {
    let on_path = |name| programs(name, &settings.search_path);
    let usable = |path: PathBuf, origin, oldest: Option<&Version>| {
        let version = identify::version(tool, &path).ok().filter(|version| Some(version) >= oldest)?;
        Some(Found { path, version: version.to_string(), origin })
    };
    Ok(match (tool, &settings.ast_grep_path) {
        (Tool::Node, _) => on_path("node")
            .filter(|node| npm_beside(node).or_else(|| on_path("npm").next()).is_some())
            .find_map(|node| usable(node, Origin::Machine, Some(&OLDEST_NODE))),
        (Tool::AstGrep, Some(path)) => Some(overridden_ast_grep(path)?),
        (Tool::AstGrep, None) => on_path("ast-grep")
            .chain(on_path("sg"))
            .find_map(|program| usable(program, Origin::Machine, Some(&OLDEST_AST_GREP))),
        // Any version counts: it is the one that the user's sessions run.
        (Tool::Codex, _) => on_path("codex")
            .find_map(|program| usable(program, Origin::Machine, None))
            .or_else(|| settings.app_programs.iter().find_map(|app| usable(app.clone(), Origin::CodexApp, None))),
    })
}

fn overridden_ast_grep(path: &Path) -> Result<Found, Fault> {
    let path = std::path::absolute(path)?;
    let version = identify::version(Tool::AstGrep, &path).map_err(|cause| {
        let detail = format!("{AST_GREP_PATH} names {}, but {cause:#}; correct it or unset it", path.display());
        Fault::new(Reason::BadOverride, detail)
    })?;
    Ok(Found { path, version: version.to_string(), origin: Origin::Override })
}

pub(super) fn npm_beside(node: &Path) -> Option<PathBuf> {
    program_in(node.parent()?, "npm")
}

/// Every executable of that name, in order.
pub(super) fn programs<'a>(name: &'a str, folders: &'a [PathBuf]) -> impl Iterator<Item = PathBuf> + 'a {
    folders.iter().filter_map(move |folder| program_in(folder, name))
}

fn program_in(folder: &Path, name: &str) -> Option<PathBuf> {
    which::which(folder.join(name)).ok()
}
