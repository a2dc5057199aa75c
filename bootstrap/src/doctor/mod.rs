//! `omo doctor`: what is set up, what is missing, why it matters and the command that mends it.

mod choices;
mod conflicts;
mod host;
mod own;

use std::path::Path;
use std::thread;

use omo_host::Layout;
use serde::Serialize;

use crate::binaries;
use crate::codex::{Codex, Hooks, Trust};
use crate::config::Config;
use crate::fault::Fault;
use crate::plugin::Plugin;
use crate::receipt::Receipt;
use crate::setup::schedule::LastPass;
use crate::tools::Tool;

#[derive(Debug, Serialize)]
pub struct Diagnosis {
    /// The plugin and its binary are in place.
    pub installed: bool,
    /// Codex has run a hook of this release.
    pub seen_working: bool,
    pub checks: Vec<Check>,
    /// What Codex loads in the project, if it could be asked.
    #[serde(skip)]
    pub hooks: Option<Hooks>,
}

#[derive(Debug, Serialize)]
pub struct Check {
    pub id: &'static str,
    pub status: Status,
    pub detail: String,
    /// A command, or empty.
    pub hint: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    Ok,
    /// Waits for the user's next step or for the bootstrap.
    Pending,
    /// omo works, with something missing.
    Degraded,
    /// omo does not work.
    Failed,
}

impl Status {
    pub fn check(self, id: &'static str, detail: impl Into<String>) -> Check {
        Check { id, status: self, detail: detail.into(), hint: String::new() }
    }
}

impl Check {
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: hint.into(), ..self }
    }
}

/// What the checks share, read once.
struct Facts<'a> {
    layout: &'a Layout,
    config: Result<Config, Fault>,
    plugin: Option<Plugin>,
    receipt: Receipt,
    last_pass: Option<LastPass>,
    omo: String,
}

impl Facts<'_> {
    fn omo(&self, verb: &str) -> String {
        format!("{} {verb}", self.omo)
    }

    /// For something that the bootstrap provides: its absence is only a fault once that has run.
    fn missing(&self, id: &'static str, detail: impl Into<String>) -> Check {
        let status = if self.last_pass.is_some() { Status::Degraded } else { Status::Pending };
        status.check(id, detail).hint(self.omo(if self.plugin.is_some() { "bootstrap" } else { "install" }))
    }
}

/// Why Codex skips omo's hooks, if it says that it does.
pub fn hooks_are_off(layout: &Layout) -> Option<&'static str> {
    let survey = Codex { found: Tool::Codex.find(layout).ok()??, layout }.survey().ok()?;
    let hooks = survey.our_hooks();
    let all_run = !hooks.is_empty() && hooks.iter().all(|hook| hook.enabled && hook.trust_status == Trust::Trusted);
    (!all_run).then_some("omo's hooks are not approved, as happens after an upgrade; restart Codex and approve them")
}

pub fn run(layout: &Layout, project: &Path) -> Diagnosis {
    let plugin = Plugin::installed(layout);
    let facts = &Facts {
        layout,
        config: Config::read(layout),
        last_pass: plugin.as_ref().and_then(|plugin| LastPass::for_release(layout, &plugin.release)),
        plugin,
        receipt: Receipt::of(layout),
        omo: binaries::own_command(layout),
    };
    // Asking Codex takes longest, so the rest goes on beside it.
    let (codex, survey, own_checks) = thread::scope(|scope| {
        let own_checks = scope.spawn(|| own::checks(facts));
        let codex = Tool::Codex.find(layout).map(|found| found.map(|found| Codex { found, layout }));
        let survey = codex
            .as_ref()
            .ok()
            .and_then(Option::as_ref)
            .filter(|_| layout.codex_home().is_dir())
            .map(|codex| codex.survey_in(project));
        (codex, survey, own_checks.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    });

    let mut checks = host::checks(facts, &codex, survey.as_ref());
    checks.extend(own_checks);
    checks.extend(choices::checks(layout));
    checks.extend(conflicts::checks(facts, survey.as_ref().and_then(|survey| survey.as_ref().ok())));
    let is_ok = |id| checks.iter().any(|check: &Check| check.id == id && check.status == Status::Ok);
    Diagnosis {
        installed: is_ok("plugin") && is_ok("mcp"),
        seen_working: is_ok("codex") && is_ok("hooks") && is_ok("seen"),
        checks,
        hooks: survey.and_then(Result::ok).map(|survey| survey.in_project),
    }
}
