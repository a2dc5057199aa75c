//! `omo hud`, beside a real team and after an ordinary session.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use serde_json::Value;

use crate::support::*;

/// A command in another terminal, which a failing test does not leave running.
struct Running(Child);

impl Running {
    fn start(user: &User, arguments: &[&str]) -> Self {
        Self(user.command(tools::omo()).args(arguments).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn wait_for_frame(user: &User, texts: &[&str]) {
    wait_until(&texts.join(", "), || {
        let frame = user.omo(&["hud"]).ok().stdout;
        assert!(frame.lines().count() < 24 && !frame.contains('\x1b'), "{frame:?}");
        let words = frame.split_whitespace().collect::<Vec<_>>().join(" ");
        texts.iter().all(|text| words.contains(text))
    });
}

#[test]
fn a_team_is_shown_as_it_is_and_not_as_it_last_reported() {
    let user = User::new();
    user.write(".omo/plans/work.md", "## Todos\n- [ ] 1. Greet\n  Verify: `echo no greeting; false`\n");
    user.model.script([say("Done.").tokens(1500), shell("sleep 600")]);
    let team = Running::start(&user, &["team", "1", "work"]);
    wait_for_frame(
        &user,
        &["work active", "executor-1 working", "1 failing Greet try 2", "no greeting", "1.5k tokens"],
    );
    drop(team);
    wait_for_frame(&user, &["work paused", "its coordinator is gone"]);
    assert!(!user.omo(&["hud"]).ok().stdout.contains("working"));
}

#[test]
fn a_sessions_run_is_shown() {
    let user = User::with_omo();
    user.write(".omo/plans/work.md", "## Todos\n- [ ] 1. Greet\n  Verify: `test -f hello`\n");
    user.model.script([shell(r"touch hello; perl -pi -e 's/\[ \]/[x]/' .omo/plans/work.md"), say("Done.")]);
    user.exec("$start-work work").ok();
    wait_for_frame(&user, &["work complete", "1 of 1 verified", "1 verified Greet"]);
}

#[test]
fn watching_needs_a_terminal_or_json_and_old_runs_are_only_counted() {
    let user = User::new();
    user.omo(&["hud"]).ok().says("No runs here");
    user.omo(&["hud", "--watch"]).failed().says("needs a terminal");

    let mut watching = Running::start(&user, &["hud", "--watch", "--json"]);
    let lines = BufReader::new(watching.0.stdout.take().unwrap()).lines();
    let mut frames = lines.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    assert!(frames.next().unwrap()["runs"][0].is_null());
    for number in 0..22 {
        let name = format!("plan-{number}");
        user.write(&format!(".omo/plans/{name}.md"), "## Todos\n- [ ] 1. Read\n  Verify: `test -f README.md`\n");
        user.omo(&["verify", &name]).ok();
    }
    let status = user.omo(&["hud", "--json"]).ok().json();
    assert_eq!((status["runs"].as_array().unwrap().len(), status["older"].as_u64()), (20, Some(2)));
    assert!(frames.any(|frame| frame["runs"][0]["name"] == "plan-21"));
}

/// Other systems' `script` takes other arguments.
#[cfg(target_os = "linux")]
#[test]
fn sigterm_leaves_the_terminal_as_it_was() {
    let user = User::new();
    user.link_program("stty", tools::system("stty"));
    user.link_program("omo", tools::omo());
    let line = "stty rows 24 cols 80; stty -g >before; sh -c 'echo $$ >pid; exec omo hud --watch'; stty -g >after";
    let mut script = user.command(tools::system("script"));
    script.args(["--quiet", "--flush", "--command", line, "screen"]).stdin(Stdio::piped()).stdout(Stdio::null());
    let mut terminal = Running(script.spawn().unwrap());
    let screen = || fs_err::read_to_string(user.project.join("screen")).unwrap_or_default();
    wait_until("the other screen", || screen().contains("\x1b[?1049h"));
    user.sh("kill -s TERM $(cat pid)").ok();
    wait_for("the terminal to close", PATIENCE, || terminal.0.try_wait().unwrap());
    assert_eq!(user.read("before"), user.read("after"));
    assert!(screen().contains("\x1b[?1049l") && screen().contains("\x1b[?25h"), "{:?}", screen());
}
