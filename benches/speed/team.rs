//! Four workers against one, with a model that takes two seconds a reply; and the other verbs of teams and missions.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use crate::measure::{print_row, time};
use crate::support::{Ran, User, say, shell};

const TASKS: usize = 12;
const ROUNDS: usize = 3;
const REPLY: Duration = Duration::from_secs(2);

pub fn run() {
    let user = User::with_omo();
    let task = |id| format!("- [ ] {id}. Write a file\n  Verify: `test -f {id}.txt`\n");
    user.write(".omo/plans/work.md", format!("## Todos\n{}", (1..=TASKS).map(task).collect::<String>()));
    user.model.answer_with(|request| {
        let brief = request.messages("user").pop().unwrap();
        let file = brief.lines().find_map(|line| line.strip_prefix("$ test -f ")).unwrap();
        if request.tool_outputs().is_empty() { shell(format!("touch {file}")) } else { say("Done.") }.after(REPLY)
    });
    let mut teams = [("1", Vec::new()), ("4", Vec::new())];
    for _ in 0..ROUNDS {
        for (workers, samples) in &mut teams {
            let started = Instant::now();
            user.omo(&["team", workers, "work"]).ok().says(&format!("{TASKS} of {TASKS} tasks verified"));
            samples.push(started.elapsed());
        }
    }
    for (workers, samples) in teams {
        print_row(&format!("{TASKS} independent tasks of two replies, omo team {workers}"), samples);
    }
}

/// The other verbs, with a model that answers at once.
pub fn run_verbs() {
    for scale in [1, 10] {
        team_verbs(TASKS * scale);
        mission_verbs(4 * scale);
    }
    let user = User::new();
    for lines in [20, 2000] {
        user.write("mission.md", "- Tidy a module. Verify: `make test`\n".repeat(lines));
        time(&format!("omo mission plan, {lines} lines"), 20, || {
            user.omo(&["mission", "plan", "mission.md"]).ok().says(&format!("task-{lines:03}"));
        });
    }
}

fn team_verbs(tasks: usize) {
    println!("  A team with {tasks} tasks, all but one done:");
    let user = User::with_omo();
    let done: String = (1..tasks).map(|id| format!("- [x] {id}. Task {id}\n  Verify: `true`\n")).collect();
    user.write(
        ".omo/plans/work.md",
        format!("## Todos\n{done}- [ ] {tasks}. Write a file\n  Verify: `test -f last`\n"),
    );
    let mut rows = Rows::default();
    for _ in 0..ROUNDS {
        user.model.answer_with(|_| say("Done."));
        user.omo(&["team", "1", "work", "--attempts", "1"]).failed().says(&format!("task {tasks} failed"));
        rows.time(&user, "team status").says(&format!("{} of {tasks} ", tasks - 1));
        let worktrees = || user.sh("git worktree list").ok().stdout.lines().count() - 1;
        assert!(worktrees() > 0);
        rows.time(&user, "team shutdown");
        assert_eq!(worktrees(), 0);
        user.model
            .answer_with(|request| if request.tool_outputs().is_empty() { shell("touch last") } else { say("Done.") });
        rows.time(&user, "team resume").says(&format!("{tasks} of {tasks} tasks verified"));
    }
    rows.print();
}

fn mission_verbs(lines: usize) {
    println!("  A mission of {lines} lines; rerun and resume do one:");
    let (user, mut rows) = (User::with_omo(), Rows::default());
    user.model.answer_with(|_| say("An answer."));
    let checklist = |lines| (1..=lines).map(|number| format!("- Tidy module {number}\n")).collect::<String>();
    for _ in 0..ROUNDS {
        let mut time = |line, workers| {
            let before = user.model.requests().len();
            let ran = rows.time(&user, line);
            assert_eq!(user.model.requests().len() - before, workers, "{ran}");
            ran
        };
        user.write("mission.md", checklist(lines));
        time("mission run mission.md", lines);
        time("mission status", 0).says("An answer.");
        time("mission mark --task 1 --status done", 0).says("attested");
        time("mission rerun --task 2", 1);
        user.write("mission.md", checklist(lines + 1));
        time("mission resume", 1);
        user.omo(&["cancel"]).ok();
    }
    rows.print();
}

/// For commands that must run in turn, because each needs the state that the last one left.
#[derive(Default)]
struct Rows(BTreeMap<&'static str, Vec<Duration>>);

impl Rows {
    #[track_caller]
    fn time(&mut self, user: &User, line: &'static str) -> Ran {
        let started = Instant::now();
        let ran = user.omo(&line.split(' ').collect::<Vec<_>>()).ok();
        self.0.entry(line).or_default().push(started.elapsed());
        ran
    }

    fn print(self) {
        self.0.into_iter().for_each(|(line, samples)| print_row(&format!("  omo {line}"), samples));
    }
}
