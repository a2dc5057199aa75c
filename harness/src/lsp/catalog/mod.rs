//! Which language server serves a file, and how it is started.

mod config;
mod program;
mod root;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value;

use crate::engine::Caller;
pub use config::Catalog;

#[derive(Clone, Debug, PartialEq)]
pub enum Choice {
    Ready(Launch),
    /// `hint` is what the user can run to install it.
    NotInstalled {
        id: String,
        hint: String,
    },
    Unknown,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Launch {
    pub id: String,
    /// For `Shell::command`.
    pub script: String,
    pub root: PathBuf,
    pub language_id: String,
    pub initialization: Option<Value>,
}

/// Lists are words with spaces between them.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Server {
    pub id: String,
    /// Another id by which `lsp-client.json` may name it.
    alias: Option<String>,
    /// Shell words.
    command: String,
    /// In lower case, with no dot. A file with no extension goes by its name.
    pub extensions: String,
    /// The root is the nearest folder with one of these, ...
    workspace: String,
    /// ... else the outermost with one of these, ...
    outermost: String,
    /// ... else the nearest with one of these, else the repository's.
    roots: String,
    /// With none of these above a file, the server knows only the files that it has been shown.
    index: String,
    /// A linter or another runtime, which serves only a project that has one of its root markers.
    needs_root: bool,
    /// What `omo lsp setup` installs.
    pub npm: String,
    /// How to install a server that has no `npm` packages.
    pub install: String,
    initialization: Option<Value>,
    /// It starts only when its options name TypeScript's folder.
    needs_tsdk: bool,
    #[serde(skip)]
    env: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct Table {
    languages: BTreeMap<String, String>,
    servers: Vec<Server>,
}

static TABLE: LazyLock<Table> =
    LazyLock::new(|| toml::from_str(include_str!("servers.toml")).expect("a test reads the table"));

/// Starts no process and reads only `lsp-client.json`, so a new server or setting counts at once.
pub fn choose(caller: &Caller, file: &Path) -> Choice {
    Catalog::load(caller).choose(caller, file)
}

impl Catalog {
    /// The first installed server for the file, else the one to install.
    pub fn choose(&self, caller: &Caller, file: &Path) -> Choice {
        let (file, extension) = (caller.cwd.join(file), extension_of(file));
        let mut servers = self.servers().filter(|server| has_word(&server.extensions, &extension)).peekable();
        if servers.peek().is_none() {
            return Choice::Unknown;
        }
        let folders = root::folders_above(&file, caller.cwd);
        let mut missing = Vec::new();
        for server in servers {
            let marked = root::marked(server, &folders);
            if server.needs_root && marked.is_none() {
                continue;
            }
            match (program::script(server, caller.layout, &folders), marked.or(folders.last().copied())) {
                (Some(script), Some(root)) => {
                    return Choice::Ready(Launch {
                        id: server.id.clone(),
                        script,
                        root: root.to_owned(),
                        language_id: language_id(&extension),
                        initialization: program::options(server, caller.layout, &folders),
                    });
                }
                // Another server would call all of a Deno project's imports errors.
                _ if server.needs_root && missing.is_empty() => return server.not_installed(),
                _ => missing.push(server),
            }
        }
        let easiest = missing.iter().find(|server| !server.npm.is_empty()).or(missing.first());
        easiest.map_or(Choice::Unknown, |server| server.not_installed())
    }

    /// The id and root of the file's server, if that is installed.
    pub fn server_of(&self, caller: &Caller, file: &Path) -> Option<(String, PathBuf)> {
        let Choice::Ready(launch) = self.choose(caller, file) else { return None };
        Some((launch.id, launch.root))
    }

    /// The file that would list the project's sources for this file's server, if it is needed and missing.
    pub fn missing_index(&self, caller: &Caller, file: &Path) -> Option<&str> {
        let (id, _) = self.server_of(caller, file)?;
        let index = &self.servers().find(|server| server.id == id)?.index;
        let is_there = root::folders_above(file, caller.cwd).iter().any(|folder| root::holding(index, folder));
        index.split_whitespace().next().filter(|_| !is_there)
    }
}

impl Server {
    /// Whether it is found for a file in the caller's folder.
    pub fn is_installed(&self, caller: &Caller) -> bool {
        program::script(self, caller.layout, &root::folders_above(&caller.cwd.join("file"), caller.cwd)).is_some()
    }

    fn not_installed(&self) -> Choice {
        let hint = if self.npm.is_empty() { &self.install } else { "omo lsp setup" };
        Choice::NotInstalled { id: self.id.clone(), hint: hint.to_owned() }
    }
}

fn extension_of(file: &Path) -> String {
    file.extension().or(file.file_name()).unwrap_or_default().to_string_lossy().trim_start_matches('.').to_lowercase()
}

fn language_id(extension: &str) -> String {
    let listed = TABLE.languages.iter().find(|(_, extensions)| has_word(extensions, extension));
    listed.map_or(extension, |(id, _)| id).to_owned()
}

fn has_word(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}
