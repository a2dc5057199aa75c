//! A run belongs to one session, and outlasts what happens to it.

use std::sync::mpsc;

use serde_json::{Value, json};

use super::marker::*;
use super::project::{PLAN_PATH, continuations, newest_run, on_task, tick_all, tool};
use crate::support::*;

/// Holds the model's answer back: the receiver hears that it was asked, and dropping the sender lets it go.
fn held(step: Step) -> (Step, mpsc::Receiver<()>, mpsc::Sender<()>) {
    let ((ask, asked), (release, released)) = (mpsc::channel(), mpsc::channel());
    let step = computed(move |_| {
        let _ = (ask.send(()), released.recv());
        step
    });
    (step, asked, release)
}

/// Quits Codex in the middle of a run, which stays active with its task claimed. Returns the session.
fn quit_mid_run(user: &User) -> String {
    let (answer, asked, _release) = held(say("Unheard."));
    user.model.script([tick_all(), answer]);
    let mut codex = user.app_server();
    codex.begin_turn("$start-work");
    asked.recv_timeout(PATIENCE).unwrap();
    codex.thread()
}

#[test]
fn a_question_in_mid_turn_runs_no_check_and_counts_for_nothing() {
    let user = marker_user();
    let (work, asked, release) = held(tick_all());
    user.model.script([work, say("Task 1."), finish()]);
    let mut codex = user.app_server();
    codex.begin_turn("$start-work");
    asked.recv_timeout(PATIENCE).unwrap();
    codex.steer("which task are you on?");
    drop(release);
    assert_has(&shown(codex.finish_turn()), &[COMPLETE]);
    assert_eq!((checks_run(&user), &newest_run(&user)["continuations"]), (1, &json!(0)));
}

#[test]
fn a_run_survives_a_restart_and_a_question_between_turns() {
    let user = marker_user();
    let session = quit_mid_run(&user);
    let mut codex = user.app_server();
    codex.resume_thread(&session);
    assert_has(&shown(codex.turn("where were we?")), &["quoting", "continue"]);
    codex.turn("$start-work nonesuch").ok();
    assert_eq!((checks_run(&user), continuations(&user).len()), (0, 0));
    assert_eq!(assert_state(&user, "active")["continuations"], 0);

    user.model.script([say("Done."), finish()]);
    assert_has(&shown(codex.turn("continue")), &[COMPLETE, "proven"]);
}

#[test]
fn a_run_survives_compaction() {
    let user = marker_user();
    user.model.script([tick_all().tokens(900_000), say("A summary."), say("Done."), finish()]);
    let turn = user.app_server().turn("$start-work");
    assert_eq!(turn.hooks_of("sessionStart").len(), 2);
    assert_has(&shown(turn), &[COMPLETE, "proven"]);
    let context = user.model.last_request().messages("developer").join("\n");
    assert_eq!(context.matches("Make the marker").count(), 1, "{context}");
    assert_has(&context, &[PLAN_PATH, "task_verify"]);
}

#[test]
fn only_an_explicit_resume_moves_a_run_to_another_session() {
    let user = marker_user();
    let first = quit_mid_run(&user);
    let mut codex = user.app_server();
    let second = codex.start_thread(json!({}));
    user.model.script([on_task("task_verify", "1")]);
    assert_eq!(shown(codex.turn("continue")), "");
    assert_eq!((checks_run(&user), continuations(&user).len(), &newest_run(&user)["session"]), (0, 0, &json!(first)));

    let (answer, asked, release) = held(finish());
    user.model.script([answer]);
    codex.begin_turn("$start-work");
    asked.recv_timeout(PATIENCE).unwrap();
    user.codex(&["exec", "resume", &first, "continue"]).ok();
    assert_eq!((checks_run(&user), continuations(&user).len(), &newest_run(&user)["session"]), (0, 0, &json!(second)));
    drop(release);
    assert_has(&shown(codex.finish_turn()), &[COMPLETE]);
}

/// The tools of multi-agent v2 or v1.
#[derive(Clone, Copy)]
enum Agents {
    V2,
    V1,
}

impl Agents {
    fn open(self, user: &User) -> AppServer {
        let mut codex = user.app_server();
        codex.start_thread(if matches!(self, Self::V1) { json!({"model": "gpt-5.5"}) } else { json!({}) });
        codex
    }

    fn spawn(self) -> Step {
        match self {
            Self::V2 => spawn(json!({"task_name": "worker", "message": "Make it", "fork_turns": "none"})),
            Self::V1 => call(Some("multi_agent_v1"), "spawn_agent", json!({"message": "Make it"})),
        }
    }

    fn call(self, v2: &'static str, v1: &'static str) -> Step {
        computed(move |request| match self {
            Self::V2 if v2 == "wait_agent" => call(Some("collaboration"), v2, json!({})),
            Self::V2 if v2 == "interrupt_agent" => call(Some("collaboration"), v2, json!({"target": "worker"})),
            Self::V2 => call(Some("collaboration"), v2, json!({"target": "worker", "message": "Again"})),
            Self::V1 => {
                let spawned = request.tool_outputs().iter().find_map(|text| serde_json::from_str::<Value>(text).ok());
                let id = &spawned.unwrap()["agent_id"];
                call(Some("multi_agent_v1"), v1, json!({"target": id, "targets": [id], "message": "Again"}))
            }
        })
    }

    fn wait(self) -> Step {
        self.call("wait_agent", "wait_agent")
    }
}

/// The model stops once the held subagent is at work.
fn stop_once(asked: mpsc::Receiver<()>) -> Step {
    computed(move |_| {
        asked.recv_timeout(PATIENCE).unwrap();
        say("A worker is on it.")
    })
}

#[test]
fn waiting_for_a_subagent_runs_no_check_and_counts_for_nothing() {
    for (agents, is_second_task) in [(Agents::V2, false), (Agents::V1, false), (Agents::V2, true), (Agents::V1, true)] {
        let user = marker_user();
        let (work, asked, release) = held(shell("touch marker"));
        let wait = computed(move |_| {
            drop(release);
            agents.wait()
        });
        let (mut parent, mut child) = (vec![tick_all(), agents.spawn()], Vec::new());
        if is_second_task {
            parent.extend([agents.wait(), agents.call("followup_task", "send_input")]);
            child.push(say("Ready."));
        }
        user.model.script(parent.into_iter().chain([stop_once(asked), wait]));
        user.model.script_lane(Lane::Subagent, child.into_iter().chain([work]));
        assert_has(&shown(agents.open(&user).turn("$start-work")), &[COMPLETE]);
        assert_eq!((checks_run(&user), &newest_run(&user)["continuations"]), (1, &json!(0)));
        assert!(user.model.requests_in(Lane::Subagent).iter().all(|child| !child.text().contains("<hook_prompt")));
    }
}

#[test]
fn an_interrupted_subagent_does_not_hold_the_gate() {
    for agents in [Agents::V2, Agents::V1] {
        let user = marker_user();
        let (work, asked, _release) = held(say("Unheard."));
        user.model.script([finish(), agents.spawn(), stop_once(asked), agents.call("interrupt_agent", "close_agent")]);
        user.model.script_lane(Lane::Subagent, [work]);
        assert_has(&shown(agents.open(&user).turn("$start-work")), &[COMPLETE]);
        assert_eq!(continuations(&user).len(), 1);
    }
}

#[test]
fn a_model_that_will_not_wait_for_its_subagent_still_ends() {
    let user = marker_user();
    let (work, asked, _release) = held(say("Unheard."));
    user.model.script([finish(), Agents::V2.spawn(), stop_once(asked)]);
    user.model.script_lane(Lane::Subagent, [work]);
    assert_has(&shown(user.app_server().turn("$start-work")), &["needs_decision"]);
    assert_eq!(checks_run(&user), 0);
}

#[test]
fn an_unusable_run_lets_the_turn_end_with_one_warning() {
    let user = marker_user();
    let mut omo = Direct::new(&user);
    let assert_one_warning = |omo: &mut Direct| {
        let answers: Vec<_> = (0..20).map(|_| omo.stop()).filter(|answer| !answer.is_null()).collect();
        assert!(answers.len() == 1 && answers[0]["decision"].is_null(), "{answers:#?}");
        assert_has(answers[0]["systemMessage"].as_str().unwrap(), &["not verified"]);
    };
    for file in ["runs/*/*/run.json", "threads/session/session.json"] {
        omo.prompt("$start-work");
        user.sh(&format!("for file in ~/.codex/plugins/data/*/{file}; do echo '{{' > \"$file\"; done")).ok();
        assert_one_warning(&mut omo);
        user.omo(&["status", "--check"]).failed();
    }

    omo.prompt("$start-work");
    let here = omo.meta.clone();
    omo.meta["codex/sandbox-state"]["sandboxCwd"] =
        json!(url::Url::from_file_path(user.scratch("tmp")).unwrap().as_str());
    assert_one_warning(&mut omo);

    omo.meta = here;
    omo.prompt("$start-work");
    user.write("marker", "");
    omo.call("task_verify", json!({"task": 1}));
    assert_has(omo.stop()["systemMessage"].as_str().unwrap(), &[COMPLETE]);
    user.omo(&["status", "--check"]).ok();
}

#[test]
fn tools_and_status_say_when_an_upgrade_has_disabled_the_hooks() {
    let user = marker_user();
    let skill = user.plugin_root().join("skills/start-work/SKILL.md");
    let upgrade = computed(move |_| {
        write(&skill, read(&skill) + "\nNew advice.\n");
        tool("run_status", json!({}))
    });
    user.model.script([tool("run_status", json!({})), upgrade]);
    user.exec("$start-work").ok();
    user.model.script([tool("run_status", json!({}))]);
    user.resume("continue").ok();

    let warned: Vec<_> = user.model.last_request().tool_outputs().iter().map(|it| it.contains("approve")).collect();
    assert_eq!(warned, [false, true, true]);
    user.omo(&["status", "--check"]).failed().says("hooks");
}
