//! Four workers against one, with a model that takes two seconds a reply.

use std::time::{Duration, Instant};

use crate::measure::{print_row, time};
use crate::support::{User, say, shell};

const TASKS: usize = 12;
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
    for _ in 0..3 {
        for (workers, samples) in &mut teams {
            let started = Instant::now();
            user.omo(&["team", workers, "work"]).ok();
            samples.push(started.elapsed());
        }
    }
    for (workers, samples) in teams {
        print_row(&format!("{TASKS} independent tasks of two replies, omo team {workers}"), samples);
    }

    time("omo team status", 50, || drop(user.omo(&["team", "status"]).ok()));
    for lines in [20, 2000] {
        user.write("mission.md", "- Tidy a module. Verify: `make test`\n".repeat(lines));
        time(&format!("omo mission plan, {lines} lines"), 20, || {
            drop(user.omo(&["mission", "plan", "mission.md"]).ok())
        });
    }
}
