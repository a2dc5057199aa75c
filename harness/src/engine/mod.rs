//! Drives runs: reads their plans, runs their checks and keeps their records. Hooks, tools and commands all come here.

mod checking;
pub mod goals;
mod merged;
pub(crate) mod report;
mod start;
pub mod status;
mod stop;
mod store;
mod tasks;
mod verify;
pub mod wording;

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Result, bail};
use omo_host::Layout;
use omo_settings::Settings;

pub use checking::Interrupted;
pub use start::{LoopRequest, Started};
pub use stop::Stop;
pub use store::{Slot, Store, Watched};
pub use tasks::TaskReport;
pub use verify::{CheckResult, Verification};

use crate::check::Shell;
use crate::notice;
use crate::plan;
use crate::run::{Actor, Fingerprints, ORACLE, Run, Source, State, Verdict};
use crate::views;
use crate::workspace::{Workspace, project_root};

/// Who is asking, from where, and with what powers.
#[derive(Clone, Copy)]
pub struct Caller<'a> {
    pub layout: &'a Layout,
    /// With links resolved.
    pub cwd: &'a Path,
    pub shell: &'a dyn Shell,
    pub actor: Actor,
    pub cancelled: &'a (dyn Fn() -> bool + Sync),
    pub settings: &'a Settings,
}

/// One run, in a caller's hands.
pub struct Driver<'a> {
    pub caller: Caller<'a>,
    pub slot: Slot,
}

impl<'a> Caller<'a> {
    pub fn store(&self) -> Store {
        Store::of(self.layout, project_root(self.cwd))
    }

    pub fn drive(&self, slot: Slot) -> Driver<'a> {
        Driver { caller: *self, slot }
    }

    /// The newest run of that name, or with no name the newest open one.
    pub fn find_run(&self, name: Option<&str>) -> Result<Driver<'a>> {
        let wanted = |run: &Run| run.state.is_open() && name.is_none_or(|name| run.name.eq_ignore_ascii_case(name));
        match self.store().runs().find(|(_, run)| wanted(run)) {
            Some((slot, _)) => Ok(self.drive(slot)),
            None => bail!(
                "there is no open run{} here; `omo status` lists the runs",
                name.map(|name| format!(" named {name}")).unwrap_or_default()
            ),
        }
    }

    /// omo writes in a project only where the caller's own shell could.
    fn writable(&self, root: &Path, inside: &str) -> Option<Workspace> {
        let workspace = Workspace::reopen(root).ok()?;
        self.shell.can_write(&root.join(inside)).ok()?.then_some(workspace)
    }
}

impl Driver<'_> {
    /// Changes the run, refreshes its views and gives notice of an ending. Returns the change's result and the run as stored.
    pub fn update<T>(&self, change: impl FnOnce(&mut Run) -> T) -> Result<(T, Run)> {
        let change = |run: &mut Run| {
            let before = notice::Before::of(run);
            let result = change(run);
            run.follow(self.caller.settings);
            (result, before)
        };
        let ((result, before), run) = self.slot.update(change, |run, events| {
            // A team leaves the user's checkout as it is.
            if run.as_team().is_none()
                && let Some(workspace) = self.caller.writable(&run.workspace, ".omo")
            {
                // A view is a courtesy. The model can break it, and that must not break the run.
                let alone = Store::of(self.caller.layout, &run.workspace).lock_views();
                let _ = alone.and_then(|_alone| views::publish(&workspace, run, events));
                if run.state != State::Active {
                    let _ = workspace.write(&report::path(run), report::markdown(run).as_bytes());
                }
            }
        })?;
        if before.calls_for_notice(&run, self.caller.actor) {
            notice::post(self.caller.layout, &self.caller.settings.notify, &run);
        }
        Ok((result, run))
    }

    /// Like `update`, for a change that can be refused.
    pub fn try_update<T>(&self, change: impl FnOnce(&mut Run) -> Result<T>) -> Result<(T, Run)> {
        let (result, run) = self.update(change)?;
        Ok((result?, run))
    }

    /// Takes in the plan's edits, as made by `editor`.
    pub fn sync(&self, editor: Actor) -> Result<(Synced, Run)> {
        self.update(|run| sync(run, editor))
    }

    /// The user accepts what the model proposed, and the checks that they were asked about. Returns what that was.
    pub fn accept(&self) -> Result<Vec<String>> {
        anyhow::ensure!(
            self.caller.actor == Actor::User,
            "only the user can accept changes, from their own terminal or with $start-work"
        );
        Ok(self.try_update(accept)?.0)
    }

    /// Ties a reviewer's verdict to the tree as it is now. The Oracle cannot approve edits made since it `began`.
    pub fn record_review(&self, role: &str, message: &str, began: Option<SystemTime>) -> Result<Verdict> {
        let run = self.slot.load()?;
        let tree = tree_of(self.caller.layout, &run).snapshot()?;
        let edited = last_edit(&tree, &|file| run.evidence.byproducts.contains(file));
        let is_void = role == ORACLE && Verdict::read(message) == Verdict::Approve && began.is_some() && edited > began;
        let message = if is_void { "files were edited during the review" } else { message };
        Ok(self
            .update(|run| run.record_review(role, message, tree.whole(), self.caller.settings.caps.review_rounds))?
            .0)
    }

    pub fn cancel(&self) -> Result<Run> {
        Ok(self.update(|run| run.end(State::Cancelled, "cancelled by the user"))?.1)
    }

    pub fn pause(&self, reason: &str) -> Result<Run> {
        let pause = |run: &mut Run| {
            // What was edited up to here was edited in the model's turn.
            sync(run, Actor::Model);
            if run.state == State::Active {
                run.end(State::Paused, reason);
            }
        };
        Ok(self.update(pause)?.1)
    }
}

#[derive(Debug, Default)]
pub struct Synced {
    /// What the user's edits dropped or changed.
    pub taken: Vec<String>,
    /// Why the plan could not be used. The run then goes on as it was armed.
    pub problem: Option<String>,
}

pub(crate) fn read_plan(root: &Path, path: &str) -> Result<plan::Plan> {
    let plan = plan::parse(&plan::read(&Workspace::reopen(root)?, path)?);
    if plan.faults.iter().any(plan::Fault::is_fatal) {
        let faults: Vec<_> = plan.faults.iter().take(20).map(ToString::to_string).collect();
        bail!("{path} cannot be run:\n{}", faults.join("\n"));
    }
    Ok(plan)
}

fn sync(run: &mut Run, editor: Actor) -> Synced {
    let Source::Plan { root, path } = &run.source else { return Synced::default() };
    match read_plan(root, path) {
        Ok(plan) => {
            let items = plan.items.into_iter().map(|item| (item.spec, item.ticked)).collect();
            let editor = if std::mem::take(&mut run.has_unread_edits) { Actor::Model } else { editor };
            Synced { taken: run.reconcile(items, editor), problem: None }
        }
        Err(error) => {
            run.has_unread_edits |= editor == Actor::Model;
            Synced { taken: Vec::new(), problem: Some(format!("{error:#}")) }
        }
    }
}

fn accept(run: &mut Run) -> Result<Vec<String>> {
    let mut accepted = Vec::new();
    if let Source::Plan { root, path } = &run.source {
        read_plan(root, path)?;
        run.proposals.clear();
        run.has_unread_edits = false;
        accepted = sync(run, Actor::User).taken;
    }
    for proposal in std::mem::take(&mut run.proposals) {
        run.supersede(&proposal.task);
        accepted.push(proposal.describe());
    }
    // A plan is there for the user to read. Of a loop they know only the checks that they were shown.
    let (whole_plan, shown) = (run.as_loop().is_none(), std::mem::take(&mut run.awaiting_acceptance));
    for task in run.tasks.iter_mut().filter(|task| whole_plan || shown.contains(&task.spec.id)) {
        let unaccepted: Vec<_> = task.spec.checks.iter().filter(|command| !task.accepted.contains(*command)).collect();
        if !unaccepted.is_empty() {
            accepted.push(format!("the checks of task {}: {}", task.spec.id, crate::text::listed(unaccepted, 3)));
        }
        task.accept();
    }
    if !accepted.is_empty() {
        run.log(crate::run::EventKind::TaskChanged, None, format!("the user accepted: {}", accepted.join("; ")));
    }
    Ok(accepted)
}

/// A file dated in the future, as archives can leave, must not make everything else stale.
fn last_edit(tree: &crate::tree::Snapshot, is_output: &dyn Fn(&str) -> bool) -> Option<SystemTime> {
    tree.newest_change(is_output).filter(|time| *time <= SystemTime::now())
}

fn tree_of(layout: &Layout, run: &Run) -> crate::tree::Tree {
    let plan: Option<PathBuf> = run.plan_file();
    crate::tree::Tree::new(&run.folder, &Store::tree_cache(layout), plan.as_deref())
}
