//! Teams and missions, with the real Codex as each worker.

mod edits;
mod endings;
mod journey;
mod missions;
mod safety;

use std::process::{Child, Stdio};

use serde_json::Value;

use crate::support::*;

const PLAN: &str = ".omo/plans/work.md";

/// What a worker was asked, as the model sees it.
struct Brief {
    /// Empty for a planner.
    task: String,
    text: String,
    is_review: bool,
    came_back: bool,
    has_acted: bool,
}

/// Answers each worker by its brief.
fn workers(user: &User, answer: impl Fn(&Brief) -> Step + Send + Sync + 'static) {
    user.model.answer_with(move |request| answer(&Brief::of(request)));
}

impl Brief {
    fn of(request: &Request) -> Self {
        let text = request.messages("user").pop().unwrap();
        let task = text.lines().find_map(|line| Some(line.strip_prefix("Task ")?.split_once(':')?.0.to_owned()));
        Self {
            task: task.unwrap_or_default(),
            is_review: text.contains("VERDICT: APPROVE"),
            came_back: text.contains("It came back"),
            has_acted: !request.tool_outputs().is_empty(),
            text,
        }
    }

    /// One command, then "Done".
    fn does(&self, command: &str) -> Step {
        if self.has_acted { say("Done.") } else { shell(command) }
    }

    fn writes_its_file(&self) -> Step {
        self.does(&format!("echo {0} >{0}.txt", self.task))
    }
}

fn briefs(user: &User, task: &str) -> Vec<Brief> {
    let briefs = user.model.requests().into_iter().map(|request| Brief::of(&request));
    briefs.filter(|brief| brief.task == task && !brief.has_acted && !brief.is_review).collect()
}

/// Tasks that each need a file of their own.
fn write_plan(user: &User, tasks: usize) {
    let task = |id| format!("- [ ] {id}. Write file {id}\n  Verify: `test -f {id}.txt`\n");
    user.write(PLAN, format!("## Todos\n{}", (1..=tasks).map(task).collect::<String>()));
}

fn git(user: &User, line: &str) -> String {
    user.sh(&format!("git {line}")).ok().stdout.trim().to_owned()
}

/// A command in another terminal, which a failing test does not leave running.
struct Running(Child);

impl Running {
    fn succeeds(&mut self) -> bool {
        wait_for("the team to end", PATIENCE, || self.0.try_wait().unwrap()).success()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn start(user: &User, arguments: &[&str]) -> Running {
    Running(user.command(tools::omo()).args(arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
}

fn status(user: &User) -> Value {
    user.omo(&["status", "--json"]).ok().json()["runs"][0].clone()
}

/// The process of the worker that has this task.
fn worker_on(user: &User, task: &str) -> u64 {
    wait_for("a worker to take the task", PATIENCE, || {
        let status = status(user);
        status["team"]["workers"].as_array()?.iter().find(|it| it["task"] == task && it["state"] == "working")?["pid"]
            .as_u64()
    })
}

fn signal(user: &User, name: &str, process: impl std::fmt::Display) {
    user.sh(&format!("kill -s {name} {process}")).ok();
}

fn wait_for_file(user: &User, name: &str) {
    let found = || walkdir::WalkDir::new(user.layout().teams()).into_iter().flatten().any(|it| it.file_name() == name);
    wait_until(name, found);
}

/// Those that stand in one of the team's worktrees.
fn processes_left(user: &User) -> usize {
    let mut system = sysinfo::System::new();
    let folders = sysinfo::ProcessRefreshKind::nothing().with_cwd(sysinfo::UpdateKind::Always);
    system.refresh_processes_specifics(sysinfo::ProcessesToUpdate::All, true, folders);
    system.processes().values().filter(|it| it.cwd().is_some_and(|cwd| cwd.starts_with(user.layout().teams()))).count()
}
