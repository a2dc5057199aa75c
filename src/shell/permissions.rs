//! What a thread's permission profile lets its commands read and write. A form that we do not know grants nothing.

use std::path::{Component, Path, PathBuf, is_separator};
use std::{env, fs};

use globset::GlobBuilder;
use serde::Deserialize;
use serde_json::Value;

/// Read-only at the top of every writable root, whether or not the profile lists them.
const PROTECTED: [&str; 4] = [".git", ".agents", ".codex", ".aws"];

#[derive(Debug, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Permissions {
    /// Full access.
    Disabled,
    Managed {
        file_system: FileSystem,
        network: String,
    },
    /// Codex is inside someone else's sandbox, and so are we.
    External {
        network: String,
    },
    Unknown,
}

#[derive(Debug, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum FileSystem {
    Unrestricted,
    Restricted {
        entries: Vec<Entry>,
    },
    #[serde(other)]
    Unknown,
}

#[derive(Debug, Deserialize)]
pub struct Entry {
    path: Place,
    access: Access,
}

#[derive(Debug, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Place {
    Path {
        path: PathBuf,
    },
    GlobPattern {
        pattern: String,
    },
    Special {
        value: Special,
    },
    #[serde(other)]
    Unknown,
}

#[derive(Debug, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Special {
    Root,
    SlashTmp,
    Tmpdir,
    /// The system's own folders, which hold no project.
    Minimal,
    #[serde(other)]
    Unknown,
}

/// Between entries for one path, the later of these wins.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    Read,
    Write,
    #[serde(other)]
    Deny,
}

impl Permissions {
    pub fn read(profile: &Value) -> Self {
        Self::deserialize(profile).unwrap_or(Self::Unknown)
    }

    pub fn network_enabled(&self) -> bool {
        match self {
            Self::Disabled => true,
            Self::Managed { network, .. } | Self::External { network } => network == "enabled",
            Self::Unknown => false,
        }
    }

    /// As the usual profiles do. A path then need not be looked at.
    pub fn reads_everything(&self) -> bool {
        let Self::Managed { file_system: FileSystem::Restricted { entries }, .. } = self else { return false };
        entries.iter().all(|entry| entry.access != Access::Deny)
            && entries.iter().any(|entry| matches!(entry.path, Place::Special { value: Special::Root }))
    }

    /// For an absolute path, which need not exist.
    pub fn access(&self, path: &Path) -> Access {
        match self {
            Self::Disabled | Self::External { .. } | Self::Managed { file_system: FileSystem::Unrestricted, .. } => {
                Access::Write
            }
            Self::Managed { file_system: FileSystem::Restricted { entries }, .. } => {
                resolve(path).map_or(Access::Deny, |path| access(entries, &path))
            }
            Self::Managed { file_system: FileSystem::Unknown, .. } | Self::Unknown => Access::Deny,
        }
    }
}

/// The deepest entry above the path decides.
fn access(entries: &[Entry], path: &Path) -> Access {
    let mut roots = Vec::new();
    let mut may_write = true;
    for Entry { path: place, access } in entries {
        let root = match place {
            Place::Path { path } if path.is_absolute() => Some(path.clone()),
            Place::Special { value: Special::Root } => path.ancestors().last().map(Path::to_owned),
            Place::Special { value: Special::SlashTmp } => Some("/tmp".into()),
            Place::Special { value: Special::Tmpdir } => env::var_os("TMPDIR").map(PathBuf::from),
            Place::Special { value: Special::Minimal } => None,
            Place::GlobPattern { pattern } if !may_match(pattern, path) => None,
            // It may cover the path, so it can take away but not give.
            _ if *access == Access::Deny => return Access::Deny,
            _ => {
                may_write &= *access == Access::Write;
                None
            }
        };
        roots.extend(root.and_then(|root| resolve(&root)).map(|root| (root, *access)));
    }
    let writable = roots.iter().filter(|(_, access)| *access == Access::Write);
    let protected: Vec<_> = writable.flat_map(|(root, _)| protected_in(root)).collect();
    let above = roots.iter().filter(|(root, _)| path.starts_with(root));
    match above.max_by_key(|(root, access)| (root.components().count(), *access)) {
        Some((root, Access::Write))
            if !may_write || protected.iter().any(|it| path.starts_with(it) && !root.starts_with(it)) =>
        {
            Access::Read
        }
        Some((_, access)) => *access,
        None => Access::Deny,
    }
}

fn protected_in(root: &Path) -> impl Iterator<Item = PathBuf> {
    // In a linked worktree `.git` is a file that names the real folder.
    let pointer = root.join(".git");
    let pointer = pointer.is_file().then(|| omo_host::files::read_settings(&pointer).ok()).flatten();
    let git_folder = pointer.and_then(|text| Some(root.join(text.strip_prefix("gitdir:")?.trim())));
    PROTECTED.map(|name| root.join(name)).into_iter().chain(git_folder).filter_map(|path| resolve(&path))
}

fn may_match(pattern: &str, path: &Path) -> bool {
    // The path has no links left in it, so the pattern's fixed start must lose them too.
    let (start, rest) = pattern.split_at(pattern.find(['*', '?', '[', '{']).unwrap_or(pattern.len()));
    let (folder, name) = start.split_at(start.rfind(is_separator).map_or(0, |slash| slash + 1));
    let glob = format!("{name}{rest}").replace(is_separator, "/");
    let glob = GlobBuilder::new(&glob).literal_separator(true).case_insensitive(cfg!(windows)).build();
    let (Some(folder), Ok(glob)) = (resolve(Path::new(folder)), glob) else { return true };
    let glob = glob.compile_matcher();
    path.strip_prefix(folder).is_ok_and(|inside| inside.ancestors().any(|it| glob.is_match(it)))
}

/// Follows the links in the part that exists. `None` if the rest could lead anywhere.
/// On Windows every path gets the `\\?\` prefix and small letters, so that two spellings of one place are equal.
fn resolve(path: &Path) -> Option<PathBuf> {
    let existing = path.ancestors().find(|it| it.is_absolute() && it.symlink_metadata().is_ok())?;
    let mut resolved = fs::canonicalize(existing).ok()?;
    for part in path.strip_prefix(existing).ok()?.components() {
        let Component::Normal(name) = part else { return None };
        // Windows drops a final dot or space, and takes what follows a colon for a stream of the file before it.
        if cfg!(windows) && name.to_str().is_none_or(|name| name.ends_with(['.', ' ']) || name.contains(':')) {
            return None;
        }
        resolved.push(name);
    }
    Some(if cfg!(windows) { resolved.to_str()?.to_lowercase().into() } else { resolved })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::Access::{Deny, Read, Write};
    use super::*;

    /// An entry is a path in a scratch folder, a glob in it, or `:kind`.
    #[track_caller]
    fn check(entries: &[(&str, &str)], expected: &[(&str, Access)]) {
        let scratch = tempfile::tempdir().unwrap();
        let at = |path: &str| scratch.path().join(path);
        for folder in ["repo/.git", "extra/linked.git", "outside", "linked"] {
            fs::create_dir_all(at(folder)).unwrap();
        }
        fs::write(at("linked/.git"), "gitdir: ../extra/linked.git\n").unwrap();
        #[cfg(unix)]
        for (link, target) in [("repo/out", "outside"), ("repo/dangling", "outside/new"), ("alias", "repo")] {
            std::os::unix::fs::symlink(at(target), at(link)).unwrap();
        }
        let entry = |(place, access): &(&str, &str)| match place.strip_prefix(':') {
            Some(kind) => json!({"path": {"type": "special", "value": {"kind": kind}}, "access": access}),
            None if place.contains('*') => {
                json!({"path": {"type": "glob_pattern", "pattern": at(place)}, "access": access})
            }
            None => json!({"path": {"type": "path", "path": at(place)}, "access": access}),
        };
        let file_system = json!({"type": "restricted", "entries": entries.iter().map(entry).collect::<Vec<_>>()});
        let profile = json!({"type": "managed", "file_system": file_system, "network": "restricted"});
        for (path, access) in expected {
            assert_eq!(Permissions::read(&profile).access(&at(path)), *access, "{path}");
        }
    }

    #[test]
    fn the_deepest_entry_decides() {
        check(&[(":root", "read")], &[("repo", Read)]);
        check(&[(":minimal", "read"), ("repo", "write")], &[("repo", Write), ("outside", Deny)]);
        check(
            &[("repo/docs", "read"), ("repo/key", "deny"), (":root", "read"), ("repo", "write"), ("extra", "write")],
            &[("repo/a/b", Write), ("extra", Write), ("repo2", Read), ("repo/docs/a", Read), ("repo/key", Deny)],
        );
    }

    #[test]
    fn a_roots_own_settings_are_read_only_unless_granted() {
        check(
            &[("repo", "write"), ("repo/.agents", "write"), ("linked", "write"), ("extra", "write")],
            &[
                ("repo/.git/trees/a", Read),
                ("repo/.codex", Read),
                ("extra/linked.git", Read),
                ("repo/.agents/a", Write),
                ("repo/sub/.git", Write),
            ],
        );
    }

    #[cfg(windows)]
    #[test]
    fn no_spelling_gets_round_an_entry() {
        let long = format!("outside/{}a", "folder/".repeat(50));
        check(
            &[(":root", "read"), ("REPO", "write"), ("outside", "deny"), (r"repo\**\*.ENV", "deny")],
            &[
                (r"Repo\a", Write),
                ("repo/.GIT/config", Read),
                ("repo/.Codex/config.toml", Read),
                ("repo/.codex./config.toml", Deny),
                ("repo/a.env:stream", Deny),
                ("repo/sub/A.env", Deny),
                (&long, Deny),
            ],
        );
    }

    #[cfg(unix)]
    #[test]
    fn links_count_as_where_they_lead() {
        check(
            &[(":root", "read"), ("alias", "write")],
            &[("repo", Write), ("repo/out/a", Read), ("repo/dangling", Deny), ("repo/new/../../outside", Deny)],
        );
    }

    #[cfg(unix)]
    #[test]
    fn a_glob_denies_what_it_matches() {
        check(
            &[("repo", "write"), ("alias/**/*.env", "deny")],
            &[("repo/.env", Deny), ("repo/a/b.env", Deny), ("repo/a.env/b", Deny), ("repo/env", Write)],
        );
    }

    #[test]
    fn unknown_forms_grant_nothing() {
        check(&[(":root", "read"), (":new", "write")], &[("repo", Read)]);
        check(&[("repo", "write"), (":new", "read")], &[("repo", Read)]);
        check(&[("repo", "write"), (":new", "deny")], &[("repo", Deny)]);
        check(&[("repo", "append")], &[("repo", Deny)]);
        assert_eq!(Permissions::read(&json!({"type": "new"})).access(Path::new("/")), Deny);
        assert_eq!(Permissions::read(&json!({"type": "disabled"})).access(Path::new("/")), Write);
    }
}
