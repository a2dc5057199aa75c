//! One pass of the bootstrap. Each step stands alone: one that fails is recorded, and the rest go on.

pub mod link;
pub mod roles;
pub mod schedule;
mod shim;

use std::path::PathBuf;

use omo_host::lock::Lock;
use omo_host::{Layout, files};
use serde::Serialize;

use crate::config::Config;
use crate::fault::{Component, Fault, Reason};
use crate::lazycodex::Leftovers;
use crate::plugin::Plugin;
use crate::progress::Progress;
use crate::receipt::Receipt;
use crate::tools::Tool;
use crate::transcript::Transcript;
use crate::{binaries, git_bash};

#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub steps: Vec<Step>,
}

#[derive(Debug, Serialize)]
pub struct Step {
    pub component: Component,
    pub status: StepStatus,
    pub detail: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Reason>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum StepStatus {
    Ok,
    Degraded,
}

impl Report {
    pub fn degraded(&self) -> Vec<Component> {
        self.steps.iter().filter(|step| step.status == StepStatus::Degraded).map(|step| step.component).collect()
    }
}

pub fn lock_path(layout: &Layout) -> PathBuf {
    layout.bootstrap().join("pass.lock")
}

/// Clears what a killed pass or install had begun to write.
pub(crate) fn sweep(layout: &Layout, _held: &Lock) {
    for folder in [layout.codex_home().to_owned(), layout.roles(), layout.data(), layout.bootstrap()] {
        files::sweep_staged(&folder);
    }
}

/// Waits for any other pass, then makes one.
pub fn run(layout: &Layout, progress: &dyn Progress) -> Result<Report, Fault> {
    let lock = Lock::exclusive(&lock_path(layout))?;
    pass(layout, progress, &lock)
}

/// The background worker: it leaves if another pass has just done the work.
pub fn run_if_due(layout: &Layout, progress: &dyn Progress) -> Result<Report, Fault> {
    let lock = Lock::exclusive(&lock_path(layout))?;
    match Plugin::installed(layout).and_then(|plugin| schedule::due(layout, &plugin.release)) {
        Some(_) => pass(layout, progress, &lock),
        None => Ok(Report::default()),
    }
}

pub(crate) fn pass(layout: &Layout, progress: &dyn Progress, held: &Lock) -> Result<Report, Fault> {
    sweep(layout, held);
    let mut steps = Steps { layout, progress, transcript: Transcript::of(layout), report: Report::default() };
    steps.transcript.rotate();
    steps.transcript.line(&format!("started omo {}", crate::VERSION));

    let plugin = Plugin::installed(layout);
    let installed = || {
        plugin.as_ref().ok_or_else(|| {
            Fault::new(Reason::PluginMissing, "the omo plugin is not installed in Codex")
                .with_hint(format!("{} install", binaries::own_command(layout)))
        })
    };
    let mut receipt = Receipt::of(layout);
    receipt.note_new_folders(&layout.runtime());

    let leftovers = Leftovers::find(layout);
    if plugin.is_some() && !leftovers.is_empty() {
        steps.take(Component::Lazycodex, || {
            leftovers.clear(layout)?;
            let backup = Leftovers::backup_folder(layout);
            Ok(format!(
                "replaced LazyCodex: removed its commands, and moved its roles and state to {}",
                backup.display()
            ))
        });
    }
    steps.take(Component::Config, || Config::read(layout).map(|_| "omo needs no setting of its own".to_owned()));
    steps.take(Component::Roles, || roles::install(layout, installed()?, &mut receipt));
    steps.take(Component::Link, || link::install(layout, &binaries::ensure(layout, installed()?)?, &mut receipt));
    steps.take(Component::Binary, || {
        let binary = binaries::ensure(layout, installed()?)?;
        let cleared = binaries::clear_unused(layout, installed()?)?;
        let note = if cleared.is_empty() { String::new() } else { format!("; cleared out {}", cleared.join(", ")) };
        Ok(format!("{}{note}", binary.display()))
    });
    receipt.store(layout)?;
    // Node first: its npm knows the registry that ast-grep comes from.
    for (component, tool) in [(Component::Node, Tool::Node), (Component::AstGrep, Tool::AstGrep)] {
        steps.take(component, || tool.ensure(layout, progress).map(|found| crate::describe_tool(&found)));
    }
    // Last, because winget may wait for the user's consent.
    if cfg!(windows) {
        let announce = |news: &str| {
            Transcript::of(layout).line(news);
            progress.step(news);
        };
        steps.take(Component::GitBash, || git_bash::ensure(layout, &announce).map(|found| found.to_string()));
    }

    let degraded = steps.report.degraded();
    if let Some(plugin) = &plugin {
        schedule::record(layout, &plugin.release, &degraded).map_err(|error| Fault::new(Reason::WriteFailed, error))?;
    }
    steps.transcript.line(&format!("finished with {} faults", degraded.len()));
    Ok(steps.report)
}

struct Steps<'a> {
    layout: &'a Layout,
    progress: &'a dyn Progress,
    transcript: Transcript,
    report: Report,
}

impl Steps<'_> {
    fn take(&mut self, component: Component, step: impl FnOnce() -> Result<String, Fault>) {
        self.progress.step(&component.to_string());
        self.report.steps.push(match step() {
            Ok(detail) => {
                self.transcript.line(&format!("{component}: {detail}"));
                Step { component, status: StepStatus::Ok, detail, reason: None, hint: None }
            }
            Err(fault) => {
                let hint =
                    fault.hint.clone().unwrap_or_else(|| format!("{} bootstrap", binaries::own_command(self.layout)));
                self.transcript.degraded(component, &fault, &hint);
                Step {
                    component,
                    status: StepStatus::Degraded,
                    detail: fault.detail,
                    reason: Some(fault.reason),
                    hint: Some(hint),
                }
            }
        });
    }
}
