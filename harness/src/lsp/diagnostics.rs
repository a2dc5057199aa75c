//! Getting a file's diagnostics for exactly the text that was shown. Silence is never taken for a clean file.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use gen_lsp_types::Diagnostic;
use serde_json::{Value, json};

use super::documents::Source;
use super::protocol::{Heard, PULL, WATCH, uri};
use super::server::{Patience, START_LIMIT, Server};

/// typescript-language-server pushes in parts, names no version, and is silent while a file stays clean. This command
/// reaches the compiler behind it.
const TSSERVER: &str = "typescript.tsserverRequest";
/// How long a push that names no version must stand before it counts.
const SETTLE: Duration = Duration::from_millis(200);
/// Some servers never push anything, so a first push is awaited only this long as a sign of life.
const FIRST_PUSH: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Route {
    Pull,
    Tsserver,
    Push,
}

fn route(heard: &Heard) -> Route {
    let commands = heard.capability("/executeCommandProvider/commands").and_then(Value::as_array);
    if heard.has_registered(PULL) {
        Route::Pull
    } else if commands.is_some_and(|commands| commands.iter().any(|command| command == TSSERVER)) {
        Route::Tsserver
    } else {
        Route::Push
    }
}

impl Server {
    fn route(&self) -> Route {
        route(&self.state().heard)
    }

    /// A server that asks for no file events watches for itself, but only a change tells omo that a push is outdated.
    pub fn needs_a_watch(&self) -> bool {
        let state = self.state();
        !state.is_warm || state.heard.has_registered(WATCH) || route(&state.heard) == Route::Push
    }

    pub fn checks_on_save(&self) -> bool {
        self.route() == Route::Push && self.state().heard.capability("/textDocumentSync/save").is_some()
    }

    /// Waits until the project is loaded: before that, servers answer from the little that they have read.
    pub fn warm_up(&self, source: &Source, patience: Patience) -> Result<()> {
        if self.state().is_warm {
            return Ok(());
        }
        // By its first answer on a file, a server has said what it is still loading.
        if self.route() == Route::Push {
            self.pushed(source, patience.at_most(FIRST_PUSH))?;
        }
        if self.route() != Route::Push {
            // A refusal is an answer too, and an end shows below.
            let _ = self.diagnostics(source, patience);
            ensure!(std::time::Instant::now() < patience.until, self.not_ready());
        }
        let loaded = self.wait(patience, |state| {
            state.is_warm = state.heard.work_in_progress.is_empty() || self.started.elapsed() > START_LIMIT;
            state.is_warm.then_some(())
        });
        loaded?.with_context(|| self.not_ready())
    }

    pub fn diagnostics(&self, source: &Source, patience: Patience) -> Result<Vec<Diagnostic>> {
        self.show(source);
        let mut list = None;
        if self.route() == Route::Push {
            self.renew(source);
            list = self.pushed(source, patience)?;
        }
        let list = match self.route() {
            Route::Push => list,
            Route::Tsserver => self.ask_tsserver(source, patience)?,
            Route::Pull => self.pull(source, patience)?,
        };
        let list =
            list.with_context(|| format!("{} gave no diagnostics in time; run the project's own checks", self.name()))?;
        serde_json::from_value(list).with_context(|| format!("{} sent diagnostics that omo cannot read", self.name()))
    }

    fn pull(&self, source: &Source, patience: Patience) -> Result<Option<Value>> {
        let identifiers = self.state().heard.diagnostic_sources();
        let mut all = None;
        for identifier in identifiers {
            let mut params = json!({"textDocument": {"uri": uri(&source.path)}});
            if let Some(identifier) = identifier {
                params["identifier"] = identifier.into();
            }
            let report = self.request(PULL, &params, patience)?;
            let Some(items) = report["items"].as_array() else { return Ok(None) };
            all.get_or_insert_with(Vec::new).extend_from_slice(items);
        }
        Ok(all.map(Value::Array))
    }

    /// Also ends when the server registers for pulls instead.
    fn pushed(&self, source: &Source, patience: Patience) -> Result<Option<Value>> {
        let waited = self.wait(patience, |state| {
            if route(&state.heard) != Route::Push {
                return Some(None);
            }
            let (when, list) = state.heard.awaited.get(&source.path)?.published.as_ref()?;
            (state.heard.names_versions || when.elapsed() > SETTLE).then(|| Some(list.clone()))
        });
        Ok(waited?.flatten())
    }

    fn ask_tsserver(&self, source: &Source, patience: Patience) -> Result<Option<Value>> {
        let position = |at: &Value| {
            let from_zero = |key: &str| at[key].as_u64().unwrap_or_default().saturating_sub(1);
            json!({"line": from_zero("line"), "character": from_zero("offset")})
        };
        let mut list = Vec::new();
        for kind in ["syntacticDiagnosticsSync", "semanticDiagnosticsSync"] {
            let params = json!({"command": TSSERVER, "arguments": [kind, {"file": uri(&source.path)}]});
            let answer = self.request("workspace/executeCommand", &params, patience)?;
            let Some(found) = answer["body"].as_array() else { return Ok(None) };
            list.extend(found.iter().map(|it| {
                let severity = ["error", "warning", "message"].iter().position(|name| it["category"] == *name);
                json!({
                    "range": {"start": position(&it["start"]), "end": position(&it["end"])},
                    "severity": severity.unwrap_or(3) + 1,
                    "code": it["code"],
                    "source": "typescript",
                    "message": it["text"],
                })
            }));
        }
        Ok(Some(list.into()))
    }
}
