//! Every loop ends, and says how.

use std::process::Stdio;

use omo_host::process;
use rustix::process::{Pid, Signal, getpgid, kill_process_group};
use serde_json::json;

use super::marker::*;
use super::project::{PLAN_PATH, continuations, newest_run, on_task, tick_all, tool};
use crate::support::*;

/// Hangs until there is a marker, in a child process that holds a lock.
const HANGS: &str =
    r#"test -f marker || perl -e 'open F, q(>.omo/held); flock F, 2; open G, q(>.omo/hanging); sleep 600' | cat"#;

fn hang_in(user: &User, codex: &mut AppServer, step: Step) {
    user.write(PLAN_PATH, plan(HANGS));
    user.model.script([step]);
    codex.begin_turn("$start-work");
    wait_until("the check to hang", || fs_err::remove_file(user.project.join(".omo/hanging")).is_ok());
}

fn wait_for_the_check_to_die(user: &User) {
    let held = std::fs::File::open(user.project.join(".omo/held")).unwrap();
    wait_until("the check's child to die", || held.try_lock().is_ok());
}

/// `codex exec` shows only the last message, so the model is told of the ending, once.
#[track_caller]
fn assert_stated_once(user: &User, parts: &[&str]) {
    let told = continuations(user);
    assert_has(told.last().unwrap(), parts);
    assert_eq!(told.iter().filter(|text| text.contains(parts[0])).count(), 1, "{told:#?}");
    assert_state(user, parts[0]);
}

#[test]
fn three_equal_stops_stall_the_run_and_continue_resumes_it() {
    let user = marker_user();
    user.model.script([tick_all(), say("Done."), say("Done."), say("Done."), say("It stalled.")]);
    user.exec("$start-work").ok().says("It stalled.");
    assert_stated_once(&user, &["stalled", "test -f marker"]);
    assert_eq!((continuations(&user).len(), checks_run(&user)), (3, 1));

    user.resume("write a haiku").ok();
    assert_stated_once(&user, &["stalled"]);
    user.model.script([finish()]);
    user.resume("continue").ok();
    assert_state(&user, "complete");
}

#[test]
fn continuations_are_capped() {
    let user = marker_user();
    let mut omo = Direct::new(&user);
    for (prompt, cap) in [("$start-work", 100), ("ulw\n$start-work", 500)] {
        omo.prompt(prompt);
        let continued = (0..600).take_while(|stop| {
            user.write("churn", "x".repeat(*stop));
            !omo.stop()["reason"].as_str().unwrap().contains("capped")
        });
        assert_eq!(continued.count(), cap);
        assert!(omo.stop().is_null());
        assert_state(&user, "capped");
    }
}

#[test]
fn blocked_is_an_ending_and_never_done() {
    let user = marker_user();
    user.model.script([tool("run_end", json!({"ending": "blocked", "reason": "the device is unplugged"}))]);
    user.exec("$start-work").ok();
    assert_stated_once(&user, &["blocked", "unplugged"]);
    user.omo(&["status", "--check"]).failed().says("unplugged");
    assert_eq!(checks_run(&user), 0);
}

#[test]
fn a_blocked_task_holds_up_only_its_dependents() {
    let user = marker_user();
    let others = "- [ ] 2. Flash\n  Verify: `false`\n- [ ] 3. Boot\n  Blocked by: 2\n  Verify: `false`\n";
    user.write(PLAN_PATH, plan(CHECK) + others);
    user.model.script([
        tool("run_end", json!({"ending": "blocked", "reason": "the device is unplugged", "task": 2})),
        say("Stuck."),
        shell("touch marker"),
        on_task("task_verify", "1"),
    ]);
    user.exec("$start-work").ok();
    assert_has(&continuations(&user)[0], &["Make the marker"]);
    assert!(!user.model.last_request().last_tool_output().contains("Boot"), "it is sent to a task that must wait");
    assert_stated_once(&user, &["blocked", "unplugged"]);
    let run = newest_run(&user);
    assert_eq!([0, 1, 2].map(|task| &run["tasks"][task]["state"]), ["verified", "blocked", "open"]);
}

#[test]
fn a_question_for_the_user_ends_the_turn_and_their_reply_resumes_the_run() {
    let user = marker_user();
    user.model.script([tool("run_end", json!({"ending": "needs_decision", "reason": "Tabs or spaces?"}))]);
    user.exec("$start-work").ok();
    assert_stated_once(&user, &["needs_decision", "Tabs or spaces?"]);

    user.model.script([say("They differ in width.")]);
    user.resume("what is the difference?").ok();
    assert_eq!(continuations(&user).len(), 1);

    user.model.script([say("Tabs it is."), finish()]);
    user.resume("tabs").ok();
    assert_state(&user, "complete");
}

#[test]
fn cancelling_ends_the_run_for_good() {
    let user = marker_user();
    let mut codex = user.app_server();
    hang_in(&user, &mut codex, tick_all());
    user.omo(&["cancel"]).ok();
    assert_has(&shown(codex.finish_turn()), &["cancelled"]);
    wait_for_the_check_to_die(&user);
    assert_stated_once(&user, &["cancelled"]);
    user.omo(&["cancel"]).failed();

    hang_in(&user, &mut codex, tick_all());
    codex.interrupt();
    assert_has(&shown(codex.turn("$cancel")), &["cancelled"]);
    codex.turn("continue").ok();
    assert_stated_once(&user, &["cancelled"]);
}

#[test]
fn an_interrupt_kills_the_check_records_no_failure_and_pauses() {
    for (step, resume) in [(tick_all(), "continue"), (on_task("task_verify", "1"), "$start-work")] {
        let user = marker_user();
        let mut codex = user.app_server();
        hang_in(&user, &mut codex, step);
        let turn = codex.interrupt();
        assert_eq!(turn.status, "interrupted");
        assert_has(&turn.system_messages().join("\n"), &["paused"]);
        wait_for_the_check_to_die(&user);

        codex.turn("write a haiku").ok();
        assert_state(&user, "paused");
        assert_eq!(continuations(&user), [""; 0]);

        user.model.script([finish()]);
        // A recorded failure would make it `proven`.
        assert_has(&shown(codex.turn(resume)), &[COMPLETE, "held"]);
    }
}

#[test]
fn ctrl_c_in_codex_exec_spares_the_server_which_pauses_the_run() {
    let user = marker_user();
    user.write(PLAN_PATH, plan(HANGS));
    user.model.script([tick_all()]);
    let mut command = user.command(tools::codex());
    command.args(["exec", "$start-work"]);
    let codex = process::start(command, Stdio::null()).unwrap();
    wait_until("the check to hang", || user.project.join(".omo/hanging").exists());
    kill_process_group(Pid::from_raw(codex.id() as i32).unwrap(), Signal::INT).unwrap();
    process::collect(codex, PATIENCE).unwrap();
    wait_for_the_check_to_die(&user);
    assert_state(&user, "paused");
}

#[test]
fn the_server_leaves_codex_no_process_group_to_wait_for() {
    let server = User::with_omo().mcp_server();
    assert_eq!(getpgid(Pid::from_raw(server.rpc.process_id() as i32)), getpgid(None));
}
