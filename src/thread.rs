//! The Codex thread that a hook or a tool call comes from.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use omo_harness::engine::Caller;
use omo_harness::run::Actor;
use omo_harness::team::WORKER_VARIABLE;
use omo_harness::turn::Turn;
use omo_host::Layout;
use omo_settings::Settings;
use serde_json::{Map, Value};

use crate::shell::Sandbox;

pub struct Thread<'a> {
    pub layout: &'a Layout,
    session: String,
    id: String,
    pub settings: Settings,
    cwd: PathBuf,
    /// Without it, nothing is run or written in the project.
    sandbox: Result<Sandbox>,
    cancelled: &'a (dyn Fn() -> bool + Sync),
}

impl<'a> Thread<'a> {
    /// `meta` is the call's `_meta`. A hook's has no session, so that comes from its event.
    pub fn new(
        layout: &'a Layout,
        meta: &Map<String, Value>,
        session: Option<&str>,
        cancelled: &'a (dyn Fn() -> bool + Sync),
    ) -> Self {
        let id = |key| meta.get(key).and_then(Value::as_str);
        let session = session.or(id("sessionId")).or(id("threadId")).unwrap_or_default();
        let sandbox = Sandbox::of_call(layout, meta).map(|sandbox| sandbox.in_session(session));
        let cwd = sandbox
            .as_ref()
            .map(|it| dunce::canonicalize(it.cwd()).unwrap_or_else(|_| it.cwd().to_owned()))
            .unwrap_or_default();
        let settings = Settings::load(layout, sandbox.is_ok().then_some(&cwd));
        Self {
            layout,
            session: session.to_owned(),
            id: id("threadId").unwrap_or(session).to_owned(),
            settings,
            cwd,
            sandbox,
            cancelled,
        }
    }

    /// Fails for a call that came without its sandbox.
    pub fn turn(&self) -> Result<Turn<'_>> {
        let caller = Caller {
            layout: self.layout,
            cwd: &self.cwd,
            shell: self.sandbox()?,
            actor: Actor::Model,
            cancelled: self.cancelled,
            settings: &self.settings,
        };
        // Subagents share the root's session id, but not its thread. A team's worker has no user either.
        let from_subagent = self.id != self.session || std::env::var_os(WORKER_VARIABLE).is_some();
        Ok(Turn { caller, session: &self.session, thread: &self.id, from_subagent })
    }

    pub fn sandbox(&self) -> Result<&Sandbox> {
        self.sandbox.as_ref().map_err(|error| anyhow!("{error:#}"))
    }
}
