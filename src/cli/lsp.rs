//! `lsp`: the model's language-server tools, and `setup`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand};
use omo_bootstrap::progress::Progress;
use omo_bootstrap::tools::Tool;
use omo_harness::engine::Caller;
use omo_harness::lsp::catalog::{Catalog, Server};
use omo_harness::lsp::navigate::{self, Level, Scope, Spot};
use omo_harness::lsp::{self, rename, setup};
use omo_harness::run::Actor;
use omo_harness::text;
use serde::Serialize;

use super::output::{Output, status_row};
use super::progress::Bar;

#[derive(Subcommand)]
pub enum LspCommand {
    /// Show which servers this project needs, and which are installed
    Status,
    /// List the problems in a file or folder; fails on an error, or a file that could not be checked
    Diagnostics {
        /// A file or folder
        #[arg(default_value = ".")]
        path: PathBuf,
        /// The least that is listed: error, warning, information, hint or all
        #[arg(long, default_value = "warning")]
        severity: Level,
    },
    /// Show where a name is defined
    #[command(aliases = ["goto_definition", "definition"])]
    GotoDefinition(At),
    /// List every use of a name
    #[command(aliases = ["find_references", "references"])]
    FindReferences {
        #[command(flatten)]
        at: At,
        /// Leave out the declaration
        #[arg(long)]
        no_declaration: bool,
    },
    /// Outline a file, or search the names of its project
    Symbols {
        /// A source file; for the workspace scope, any file of its project
        file: PathBuf,
        /// document or workspace
        #[arg(long, default_value = "document")]
        scope: Scope,
        /// Part of a name
        #[arg(long)]
        query: Option<String>,
        /// The most symbols to show
        #[arg(long)]
        limit: Option<usize>,
    },
    /// Say whether a name can be renamed
    #[command(alias = "prepare_rename")]
    PrepareRename(At),
    /// Rename a symbol in every file, or in none
    Rename {
        #[command(flatten)]
        at: At,
        /// The name to give it
        new_name: String,
    },
    /// Install the servers that this project needs, and try each
    Setup(Setup),
}

#[derive(Args)]
pub struct At {
    /// The file in which the name stands
    file: PathBuf,
    /// From 1
    line: u32,
    /// A name on that line, or a character counted from 0
    symbol: String,
}

impl From<At> for Spot {
    fn from(At { file, line, symbol }: At) -> Self {
        let character = symbol.parse().ok();
        Self { file, line, character, symbol: character.is_none().then_some(symbol) }
    }
}

impl LspCommand {
    pub fn run(self, caller: &Caller, output: Output) -> Result<bool> {
        let outcome = self.answer(caller, output);
        lsp::stop_all();
        outcome
    }

    fn answer(self, caller: &Caller, output: Output) -> Result<bool> {
        Catalog::load(caller).problems.iter().for_each(|problem| eprintln!("warning: {problem}"));
        let listing = match self {
            Self::Setup(setup) => return setup.run(caller, output),
            Self::Status => return output.print(&navigate::status(caller), ToString::to_string).map(|()| true),
            Self::Diagnostics { path, severity } => {
                let findings = navigate::diagnostics(caller, &path, severity)?;
                output.print(&findings, |findings| findings.listing.to_string())?;
                return Ok(findings.errors + findings.unchecked == 0);
            }
            Self::GotoDefinition(at) => navigate::definition(caller, &at.into()),
            Self::FindReferences { at, no_declaration } => navigate::references(caller, &at.into(), !no_declaration),
            Self::Symbols { file, scope, query, limit } => {
                navigate::symbols(caller, &file, scope, query.as_deref(), limit)
            }
            Self::PrepareRename(at) => rename::prepare(caller, &at.into()),
            Self::Rename { at, new_name } => rename::rename(caller, &at.into(), &new_name),
        };
        output.print(&listing?, ToString::to_string).map(|()| true)
    }
}

#[derive(Args)]
pub struct Setup {
    /// Install omo's own copy of these, even if one is found (default: what the project lacks)
    servers: Vec<String>,
    /// Only say what would be installed; start nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(Serialize)]
struct Row {
    id: String,
    status: Outcome,
    detail: String,
    hint: String,
}

#[derive(Clone, Copy, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
enum Outcome {
    /// It answered a request.
    Ok,
    /// It is there, and was not started.
    Untried,
    Planned,
    Missing,
    Failed,
}

impl Setup {
    /// Fails if an install or a request does. A server that omo cannot install is only reported.
    fn run(self, caller: &Caller, output: Output) -> Result<bool> {
        let is_users = self.dry_run || caller.actor == Actor::User;
        ensure!(is_users, "this installs programs, so only the user runs it, in a terminal; --dry-run shows the plan");
        let catalog = Catalog::load(caller);
        let server = |id: &str| catalog.servers().find(|server| server.id == id);
        let needs = setup::needs(caller, &catalog);
        let mut rows = Vec::new();
        for id in &self.servers {
            let known = || text::listed(catalog.servers().map(|server| &server.id), 100);
            server(id).with_context(|| format!("there is no server `{id}`; there are {}", known()))?;
        }
        let needed = needs.iter().filter(|_| self.servers.is_empty()).map(|need| &need.id);
        for server in self.servers.iter().chain(needed).filter_map(|id| server(id)) {
            let need = needs.iter().find(|need| need.id == server.id);
            let (status, detail) = self
                .set_up(caller, server, need, output)
                .unwrap_or_else(|error| (Outcome::Failed, format!("{error:#}")));
            let hint = match status {
                Outcome::Missing => server.install.clone(),
                Outcome::Failed if !server.npm.is_empty() => format!("omo lsp setup {}", server.id),
                _ => String::new(),
            };
            rows.push(Row { id: server.id.clone(), status, detail, hint });
        }
        output.print(&serde_json::json!({"servers": rows}), |_| match rows.as_slice() {
            [] => "No file here has a known language server.".to_owned(),
            rows => rows.iter().map(|row| status_row(row.status, &row.id, &row.detail, &row.hint)).collect(),
        })?;
        Ok(rows.iter().all(|row| row.status != Outcome::Failed))
    }

    fn set_up(
        &self,
        caller: &Caller,
        server: &Server,
        need: Option<&setup::Need>,
        output: Output,
    ) -> Result<(Outcome, String)> {
        let is_missing = need.map_or_else(|| !server.is_installed(caller), |need| need.hint.is_some());
        let bar = Bar::new(!output.json);
        let mut done = String::new();
        if server.npm.is_empty() && is_missing {
            return Ok((Outcome::Missing, "omo installs only the servers that run on Node".to_owned()));
        } else if !server.npm.is_empty() && (is_missing || !self.servers.is_empty()) {
            if self.dry_run {
                let folder = caller.layout.language_servers();
                return Ok((Outcome::Planned, format!("would install {} in {}", server.npm, folder.display())));
            }
            let node = Tool::Node.ensure(caller.layout, &bar)?;
            bar.step(&format!("Installing {}", server.npm));
            setup::install(caller.layout, &node.path, server)?;
            done = format!("installed {}; ", server.npm);
        }
        bar.step(&format!("Trying {}", server.id));
        Ok(match need {
            _ if self.dry_run => (Outcome::Untried, "already installed".to_owned()),
            None => (Outcome::Untried, done + "no file here to try it on"),
            Some(need) => (Outcome::Ok, done + &setup::prove(caller, &need.sample)?),
        })
    }
}
