//! `$teammode`: a plan or a loop like any other, whose playbook hands the tasks to subagents.

use std::path::Path;

use anyhow::{Result, ensure};

use super::{Turn, transcript};
use crate::plan;
use crate::prompt::arguments;
use crate::workspace::Workspace;

const NO_SUBAGENTS: &str = "a team needs Codex's subagents, and this session has no spawn_agent tool. Check \
    `agents.enabled` and `features.multi_agent` in config.toml and start a new session; or run `omo team <plan or \
    \"task\">` in a terminal; or work without a team, with $start-work for a plan or $ulw-loop for a task";

impl Turn<'_> {
    /// Whether the words after `$teammode` name a plan, as no words do. Fails if there can be no team.
    pub(super) fn team_has_a_plan(&self, rest: &str, log: Option<&Path>) -> Result<bool> {
        ensure!(!log.is_some_and(transcript::lacks_subagents), NO_SUBAGENTS);
        let words = arguments::start_work(rest)?.plan;
        let Some(first) = words.split_whitespace().next() else {
            // The task may begin on the next line.
            return Ok(rest.lines().skip(1).all(|line| line.trim().is_empty()));
        };
        let workspace = Workspace::around(self.caller.cwd)?;
        // Words after a path are for the model.
        Ok(plan::is_meant(&workspace, &words) || (first.ends_with(".md") && plan::has_tasks(&workspace, first)))
    }
}
