//! What a thread may patch and spawn. Each guard returns its refusal, if it has one.

use std::path::{Component, Path, PathBuf};

use anyhow::Result;
use omo_settings::routing::{self, Account, Routed, Thread};
use serde::{Deserialize, Serialize};

use super::{Turn, transcript};
use crate::workspace::Workspace;
use crate::{patch, text};

const PLAN_CRITIC: &str = "omo-momus";
const READ_ONLY: [&str; 6] =
    ["omo-explorer", "omo-librarian", "omo-metis", PLAN_CRITIC, "omo-code-reviewer", "omo-oracle"];
const WRITES_NOTES: [&str; 2] = ["omo-planner", "omo-qa-executor"];

/// What has been spawned since the user last spoke.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spawned {
    under_ultrawork: u32,
    plan_reviews: u32,
}

pub(super) fn is_restricted(role: &str) -> bool {
    READ_ONLY.contains(&role) || WRITES_NOTES.contains(&role)
}

impl Turn<'_> {
    /// `folder` is where the patch's paths start.
    pub fn guard_patch(&self, folder: &Path, patch: &str) -> Result<Option<String>> {
        let Some(role) = self.restricted_role()? else { return Ok(None) };
        if READ_ONLY.contains(&role.as_str()) {
            return Ok(Some(format!(
                "omo: {role} is read-only, so nothing was changed. Describe the change in your report instead."
            )));
        }
        let notes = Workspace::around(self.caller.cwd)?.root().join(".omo");
        let mut paths = patch::parse(patch).into_iter().flat_map(|edit| edit.moved_to.into_iter().chain([edit.path]));
        Ok(paths.find(|path| !resolved(&folder.join(path)).is_some_and(|path| path.starts_with(&notes))).map(|path| {
            format!(
                "omo: {role} may patch only under {}, and {} is outside it, so nothing was changed. \
                 Write there, and describe any other change in your report.",
                notes.display(),
                text::line(&path, 200)
            )
        }))
    }

    /// For a tool that changes source files by other means than a patch.
    pub fn ensure_may_edit(&self) -> Result<()> {
        let Some(role) = self.restricted_role()? else { return Ok(()) };
        anyhow::bail!("{role} may not change source files, so nothing was changed; describe the change in your report")
    }

    /// Counts the spawn unless it is refused.
    pub fn guard_spawn(&self, role: &str) -> Result<Option<String>> {
        let caps = self.caller.settings.caps;
        if let Some(own) = self.restricted_role()? {
            return Ok(Some(format!("omo: {own} spawns no agents. Do the task yourself, and report.")));
        }
        let session = self.read_session()?;
        let run = self.active_run(&session)?;
        let (is_review, is_ultrawork) = (role == PLAN_CRITIC, run.is_none() && session.ultrawork);
        if !is_review && !is_ultrawork && run.is_none() {
            return Ok(None);
        }
        // Under the session's lock, since spawns come side by side.
        self.update_session(|session| {
            let spawned = &mut session.spawned;
            if is_review && spawned.plan_reviews >= caps.review_rounds {
                return Ok(Some(format!(
                    "omo: the plan has had its {} reviews (caps.review_rounds). Ask for no other: \
                     show the user the plan and the objections that still stand, and let them decide.",
                    caps.review_rounds
                )));
            }
            let has_room = match &run {
                Some((driver, _)) => driver.update(|run| count(&mut run.counters.spawns, caps.spawns))?.0,
                None => !is_ultrawork || count(&mut spawned.under_ultrawork, caps.spawns),
            };
            spawned.plan_reviews += u32::from(is_review && has_room);
            Ok((!has_room).then(|| out_of_spawns(caps.spawns, run.is_some())))
        })?
    }

    /// The model and effort for a role that a thread on `model` spawns.
    pub fn route(&self, role: &str, model: String, log: Option<&Path>) -> Routed {
        let layout = self.caller.layout;
        let is_ours = routing::CATALOG.roles().any(|known| known == role);
        if !is_ours || routing::pinned(layout, Some(self.caller.cwd), role).is_some() {
            return Routed::default();
        }
        let account = Account::read(layout, log.and_then(transcript::provider).as_deref());
        let thread = match log.and_then(transcript::effort) {
            Some(effort) => account.thread(model, effort),
            None => Thread { model, effort: None },
        };
        routing::resolve(role, self.caller.settings, &account, &thread)
    }

    pub(super) fn forget_spawns(&self) -> Result<()> {
        if self.read_session()?.spawned != Spawned::default() {
            self.update_session(|session| session.spawned = Spawned::default())?;
        }
        Ok(())
    }

    /// Reads nothing for the root thread, whose every edit comes here.
    fn restricted_role(&self) -> Result<Option<String>> {
        Ok(if self.from_subagent { self.read_session()?.restricted.remove(self.thread) } else { None })
    }
}

fn count(used: &mut u32, cap: u32) -> bool {
    let has_room = *used < cap;
    *used += u32::from(has_room);
    has_room
}

fn out_of_spawns(cap: u32, in_run: bool) -> String {
    let ask = if in_run { "call mcp__omo__run_end with needs_decision" } else { "end your turn and ask the user" };
    format!(
        "omo: the cap of {cap} subagents is reached (caps.spawns). Do the rest yourself. \
         If it cannot be done without another, {ask}: their answer starts the count again."
    )
}

/// Where a file is or would be, with links followed.
fn resolved(path: &Path) -> Option<PathBuf> {
    let existing = path.ancestors().find(|part| part.symlink_metadata().is_ok())?;
    let rest = path.strip_prefix(existing).ok()?;
    let is_plain = rest.components().all(|part| matches!(part, Component::Normal(_)));
    Some(dunce::canonicalize(existing).ok().filter(|_| is_plain)?.join(rest))
}
