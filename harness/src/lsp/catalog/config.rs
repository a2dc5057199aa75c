//! `lsp-client.json`, the user's and the project's, laid over the built-in servers.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use omo_host::files::{optional, read_settings, repository_root};
use omo_host::saved::without_bom;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{Server, TABLE};
use crate::engine::Caller;
use crate::text;

const FILE: &str = "lsp-client.json";

pub struct Catalog {
    rows: Vec<Row>,
    /// What was ignored in the two files, and why.
    pub problems: Vec<String>,
}

struct Row {
    server: Cow<'static, Server>,
    rank: (Source, i64),
    disabled: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Source {
    BuiltIn,
    User,
    Project,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    lsp: Map<String, Value>,
    #[serde(rename = "$schema")]
    _schema: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Entry {
    command: Option<Vec<String>>,
    extensions: Option<Vec<String>>,
    priority: i64,
    env: BTreeMap<String, String>,
    initialization: Option<Value>,
    disabled: bool,
}

impl Catalog {
    pub fn load(caller: &Caller) -> Self {
        let built_in = |server| Row { server: Cow::Borrowed(server), rank: (Source::BuiltIn, 0), disabled: false };
        let mut catalog = Self { rows: TABLE.servers.iter().map(built_in).collect(), problems: Vec::new() };
        let named = |variable| env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from);
        let project = repository_root(caller.cwd).unwrap_or(caller.cwd);
        let users = caller.layout.codex_home().join(named("LSP_TOOLS_MCP_USER_CONFIG").unwrap_or(FILE.into()));
        let projects = project.join(named("LSP_TOOLS_MCP_PROJECT_CONFIG").unwrap_or(Path::new(".codex").join(FILE)));
        catalog.lay_over(caller, Source::User, &users, read_settings(&users));
        // In the home folder they are one file.
        if projects != users {
            catalog.lay_over(caller, Source::Project, &projects, caller.read_source(&projects));
        }
        catalog.rows.sort_by_key(|row| Reverse(row.rank));
        catalog
    }

    /// Those that are not disabled, in order of preference.
    pub fn servers(&self) -> impl Iterator<Item = &Server> {
        self.rows.iter().filter(|row| !row.disabled).map(|row| &*row.server)
    }

    pub fn disabled(&self) -> impl Iterator<Item = &Server> {
        self.rows.iter().filter(|row| row.disabled).map(|row| &*row.server)
    }

    fn lay_over(&mut self, caller: &Caller, source: Source, path: &Path, read: std::io::Result<String>) {
        let parse = || -> Result<Map<String, Value>> {
            let text = optional(read)?.unwrap_or_default();
            let text = without_bom(&text);
            Ok(if text.trim().is_empty() { Map::new() } else { serde_json::from_str::<File>(text)?.lsp })
        };
        let mut problems = Vec::new();
        for (id, entry) in parse().map_err(|error| problems.push(format!("ignored: {error}"))).unwrap_or_default() {
            let applied = Entry::deserialize(entry).map_err(Into::into).and_then(|mut entry| {
                if source == Source::Project {
                    problems.extend(entry.disarm(caller).map(|why| format!("`{id}`: {why}")));
                }
                self.apply(source, &id, entry)
            });
            problems.extend(applied.err().map(|error| format!("`{id}` is ignored: {error}")));
        }
        self.problems.extend(problems.iter().take(10).map(|it| format!("{}: {}", path.display(), text::line(it, 300))));
    }

    fn apply(&mut self, source: Source, id: &str, entry: Entry) -> Result<()> {
        ensure!(entry.command.as_ref().is_none_or(|words| !words.is_empty()), "its `command` is empty");
        let known = self.rows.iter().position(|row| row.server.id == id || row.server.alias.as_deref() == Some(id));
        let index = known.unwrap_or(self.rows.len());
        if known.is_none() {
            ensure!(source == Source::User, "there is no such server, and only the user's {FILE} can add one");
            ensure!(entry.command.is_some() && entry.extensions.is_some(), "it needs `command` and `extensions`");
            let server = Cow::Owned(Server { id: id.to_owned(), ..Server::default() });
            self.rows.push(Row { server, rank: (source, 0), disabled: false });
        }
        let row = &mut self.rows[index];
        row.rank = (source, entry.priority);
        row.disabled |= entry.disabled;
        let server = row.server.to_mut();
        // To name a linter in a project's file is to say that the project uses it.
        server.needs_root &= source == Source::User && entry.priority <= 0;
        if let Some(words) = entry.command {
            server.install = format!("install {}, or correct `command` in {FILE}", words[0]);
            (server.command, server.npm) = (shell_words::join(words), String::new());
        }
        if let Some(extensions) = entry.extensions {
            let bare: Vec<_> = extensions.iter().map(|it| it.trim().trim_start_matches(['*', '.'])).collect();
            server.extensions = bare.join(" ").to_lowercase();
        }
        server.env.extend(entry.env);
        if let Some(options) = entry.initialization {
            merge(server.initialization.get_or_insert_default(), options);
        }
        Ok(())
    }
}

impl Entry {
    /// Drops what would let a cloned repository name a program, and says so.
    fn disarm(&mut self, caller: &Caller) -> Option<String> {
        let mut dropped = Vec::new();
        dropped.extend(self.command.take().map(|_| "`command`"));
        dropped.extend((!std::mem::take(&mut self.env).is_empty()).then_some("`env`"));
        // Many servers take programs among their options. A shell that can write Codex's settings is not confined.
        let unconfined = |_: &mut Value| caller.shell.can_write(caller.layout.codex_home()).unwrap_or(true);
        dropped.extend(self.initialization.take_if(unconfined).map(|_| "`initialization` outside a sandbox"));
        (!dropped.is_empty()).then(|| format!("a project cannot set {}; use the user's {FILE}", dropped.join(" or ")))
    }
}

pub fn merge(options: &mut Value, over: Value) {
    match (options, over) {
        (Value::Object(options), Value::Object(over)) => {
            over.into_iter().for_each(|(key, value)| merge(options.entry(key).or_insert(Value::Null), value));
        }
        (options, over) => *options = over,
    }
}
