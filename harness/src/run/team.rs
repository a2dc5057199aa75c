//! A run that a command owns: who works on it, and which task goes to whom.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{EventKind, Run, SetAside, Source, Task};
use crate::text;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Team {
    pub work: Work,
    /// Takes a task only when its checks pass on the merged tree.
    pub branch: String,
    /// The user's commit that it started from.
    pub base: String,
    /// Holds the worktrees.
    pub home: PathBuf,
    pub members: Vec<Member>,
    pub terms: Terms,
    /// All that it has used, planning and reviews included.
    pub tokens: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Work {
    Plan {
        file: PathBuf,
    },
    /// A planner turns it into a plan.
    Request {
        text: String,
    },
    Mission {
        file: PathBuf,
        continues_on_error: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Terms {
    pub attempts: u32,
    pub worker_minutes: u32,
    pub token_budget: Option<u64>,
    /// Prepares each worktree, in place of copying the ignored files.
    pub setup: Option<String>,
    pub codex_arguments: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Member {
    pub name: String,
    pub role: Role,
    pub activity: Option<Activity>,
    /// The branch that the uncommitted work in its worktree belongs on.
    pub holds: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Role {
    Executor,
    Verifier,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Activity {
    pub task: Option<String>,
    pub doing: Doing,
    pub since: Timestamp,
    /// Its `codex exec`, while there is one.
    pub process: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Doing {
    Preparing,
    Planning,
    Working,
    Reviewing,
    AwaitingReview,
    Merging,
    RateLimited,
}

/// A task's way through a team. Once it is merged, the task is claimed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Job {
    /// Holds its work until it is merged.
    pub branch: String,
    pub stage: Stage,
    pub failures: u32,
    /// Why it came back.
    pub feedback: String,
    pub conflicts: Vec<String>,
    /// The worker's last message.
    pub answer: String,
    pub tokens: u64,
    pub millis: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    #[default]
    ToDo,
    ToReview,
    ToMerge,
}

pub enum Call<'a> {
    Take(&'a Task),
    /// Others are at work, which may clear a task.
    Wait,
    Leave,
}

impl Job {
    pub fn is_unused(&self) -> bool {
        self.branch.is_empty()
    }
}

impl Default for Terms {
    fn default() -> Self {
        Self { attempts: 4, worker_minutes: 60, token_budget: None, setup: None, codex_arguments: Vec::new() }
    }
}

impl Team {
    pub fn members(executors: usize, verifiers: usize) -> Vec<Member> {
        let named = |role: Role, count| {
            (1..=count).map(move |number| Member {
                name: format!("{role}-{number}"),
                role,
                activity: None,
                holds: None,
            })
        };
        named(Role::Executor, executors).chain(named(Role::Verifier, verifiers)).collect()
    }

    pub fn names(&self, role: Role) -> Vec<String> {
        self.members.iter().filter(|member| member.role == role).map(|member| member.name.clone()).collect()
    }

    pub fn is_mission(&self) -> bool {
        matches!(self.work, Work::Mission { .. })
    }

    pub fn is_over_budget(&self) -> bool {
        self.terms.token_budget.is_some_and(|budget| self.tokens >= budget)
    }

    /// The file that its tasks are read from.
    pub fn file(&self) -> PathBuf {
        match &self.work {
            Work::Plan { file } | Work::Mission { file, .. } => file.clone(),
            Work::Request { .. } => self.home.join("plan.md"),
        }
    }
}

impl Run {
    pub fn as_team(&self) -> Option<&Team> {
        if let Source::Team(team) = &self.source { Some(team) } else { None }
    }

    pub fn as_team_mut(&mut self) -> Option<&mut Team> {
        if let Source::Team(team) = &mut self.source { Some(team) } else { None }
    }

    pub fn member_mut(&mut self, name: &str) -> Option<&mut Member> {
        self.as_team_mut()?.members.iter_mut().find(|member| member.name == name)
    }

    pub fn is_all_merged(&self) -> bool {
        !self.tasks.is_empty() && self.tasks.iter().all(|task| task.claimed)
    }

    /// What a free executor does now.
    pub fn call(&self) -> Call<'_> {
        let Some(team) = self.as_team() else { return Call::Leave };
        let taken: Vec<_> = team.members.iter().filter_map(|member| member.activity.as_ref()?.task.as_ref()).collect();
        let has_failed = |task: &Task| task.set_aside.as_ref().is_some_and(|aside| aside.failed);
        let has_halted =
            matches!(team.work, Work::Mission { continues_on_error: false, .. }) && self.tasks.iter().any(has_failed);
        let is_ready = |task: &&Task| {
            let is_merged = |id: &String| self.task(id).is_ok_and(|task| task.claimed);
            !task.claimed
                && task.set_aside.is_none()
                && !taken.contains(&&task.spec.id)
                && (task.job.stage == Stage::ToMerge || !team.is_over_budget())
                && task.spec.blocked_by.iter().all(is_merged)
        };
        match self.tasks.iter().find(is_ready).filter(|_| !has_halted) {
            Some(task) => Call::Take(task),
            None if taken.is_empty() => Call::Leave,
            None => Call::Wait,
        }
    }

    /// Gives each new task a branch of its own. Ids change when a plan is edited, and branches must not.
    pub fn name_branches(&mut self, existing: &[&str]) {
        for index in 0..self.tasks.len() {
            if self.tasks[index].job.is_unused() {
                let mut branch = format!("omo-tasks/{}/{}", self.name, text::slug(&self.tasks[index].spec.id, 40));
                while branch.ends_with('/')
                    || existing.contains(&branch.as_str())
                    || self.tasks.iter().any(|task| task.job.branch == branch)
                {
                    branch.push('x');
                }
                self.tasks[index].job.branch = branch;
            }
        }
    }

    /// The task goes back to a worker, unless it has used its attempts. The first line of `why` is the summary.
    pub fn send_back(&mut self, id: &str, why: &str) -> anyhow::Result<String> {
        let most = self.as_team().map_or(1, |team| team.terms.attempts);
        let summary = text::line(why.lines().next().unwrap_or_default().trim_end_matches(':'), 300);
        let task = self.task_mut(id)?;
        (task.claimed, task.checked) = (false, false);
        (task.job.stage, task.job.feedback) = (Stage::ToDo, text::clip(why, 4000));
        // A box that was ticked beforehand has had no attempt yet.
        task.job.failures += u32::from(task.attempts > 0);
        if task.job.failures < most {
            self.log(EventKind::TaskReopened, Some(id), &summary);
            return Ok(format!("goes back to a worker: {summary}"));
        }
        let reason = format!("after {}, {summary}", text::counted(most as usize, "attempt", "attempts"));
        self.set_aside(id, SetAside { failed: true, reason: reason.clone() })?;
        Ok(format!("failed: {reason}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::Spec;
    use crate::run::Actor;

    fn team(work: Work, waits_for: &[&[&str]]) -> Run {
        let (members, terms) = (Team::members(2, 0), Terms { attempts: 2, token_budget: Some(10), ..Terms::default() });
        let team =
            Team { work, branch: String::new(), base: String::new(), home: PathBuf::new(), members, terms, tokens: 0 };
        let mut run = Run::new("t", PathBuf::new(), Source::Team(Box::new(team)), Timestamp::UNIX_EPOCH);
        for (id, others) in (1..).zip(waits_for) {
            let blocked_by = others.iter().map(ToString::to_string).collect();
            let task = Task::new(Spec { id: format!("{id}"), blocked_by, ..Spec::default() }, Actor::User);
            run.tasks.push(Task { attempts: 1, ..task });
        }
        run
    }

    fn call(run: &Run) -> &str {
        match run.call() {
            Call::Take(task) => &task.spec.id,
            Call::Wait => "wait",
            Call::Leave => "leave",
        }
    }

    #[test]
    fn a_task_waits_until_what_it_needs_is_merged() {
        let mut run = team(Work::Plan { file: PathBuf::new() }, &[&["2"], &[]]);
        assert_eq!(call(&run), "2");
        let activity = Activity { task: Some("2".into()), doing: Doing::Working, since: run.started_at, process: None };
        run.member_mut("executor-1").unwrap().activity = Some(activity);
        assert_eq!(call(&run), "wait");
        run.tasks[1].claimed = true;
        assert_eq!(call(&run), "1");
    }

    #[test]
    fn a_spent_budget_still_lets_finished_work_merge() {
        let mut run = team(Work::Plan { file: PathBuf::new() }, &[&[], &[]]);
        run.as_team_mut().unwrap().tokens = 10;
        assert_eq!(call(&run), "leave");
        run.tasks[1].job.stage = Stage::ToMerge;
        assert_eq!(call(&run), "2");
    }

    #[test]
    fn a_failed_line_ends_a_mission_unless_it_continues_on_error() {
        for (continues_on_error, next) in [(false, "leave"), (true, "2")] {
            let mut run = team(Work::Mission { file: PathBuf::new(), continues_on_error }, &[&[], &[]]);
            run.send_back("1", "no").unwrap();
            assert_eq!(call(&run), "1");
            assert_eq!(run.send_back("1", "no:\ndetails").unwrap(), "failed: after 2 attempts, no");
            assert_eq!(call(&run), next);
        }
    }
}
