//! The cases of docs/field-reports.md that no feature's own tests hold.

use serde_json::json;

use crate::gate::marker::{Direct, assert_has, assert_state, marker_user, plan};
use crate::gate::project::{PLAN_PATH, newest_run};
use crate::support::*;

#[test]
fn a_child_gets_neither_the_directive_nor_its_parents_run() {
    let user = marker_user();
    let mut omo = Direct::new(&user);
    omo.prompt("$start-work");

    omo.meta = user.hook_meta("child");
    let child = json!({"agent_id": "child", "agent_type": "default"});
    let answers = [
        omo.hook("SubagentStart", child.clone()),
        omo.prompt("ulw fix it"),
        omo.stop(),
        omo.hook("SubagentStop", child),
    ];
    assert!(answers.iter().all(|answer| answer.is_null()), "{answers:#?}");

    omo.meta = user.hook_meta("session");
    assert_eq!(omo.stop()["decision"], "block");
}

#[test]
fn an_old_file_that_says_ok_is_no_proof() {
    let user = User::with_omo();
    user.write(".omo/evidence/task-1.txt", "ok\n");
    user.write(PLAN_PATH, plan("test -s out/report.csv").replace("[ ]", "[x]"));
    let mut omo = Direct::new(&user);
    omo.prompt("$start-work");
    let claim = json!({"last_assistant_message": "Done. Evidence: .omo/evidence/task-1.txt"});
    assert_has(omo.hook("Stop", claim.clone())["reason"].as_str().unwrap(), &["out/report.csv", "exit 1"]);

    // A pass holds only for the tree that it was seen on.
    user.write("out/report.csv", "a,b\n");
    omo.call("task_verify", json!({"task": 1}));
    user.write("out/report.csv", "");
    assert_has(omo.hook("Stop", claim)["reason"].as_str().unwrap(), &["out/report.csv", "exit 1"]);
    assert_state(&user, "active");
}

#[test]
fn a_refused_call_lists_every_fault_with_the_allowed_values() {
    let user = User::with_omo();
    let mut omo = Direct::new(&user);
    assert_has(&omo.call("task_attest", json!({})), &["`task` is missing", "`gate` is missing", "`note` is missing"]);
    assert_has(
        &omo.call("goals_steer", json!({"kind": "split", "why": "x", "goals": [{"tier": "huge"}]})),
        &[
            "`evidence` is missing",
            "`rationale` is missing",
            "`why` is unknown",
            "`kind` is not one of add_subgoal | split_subgoal",
            "`goals[0].tier` is not one of docs | light",
        ],
    );
}

#[test]
fn a_refused_or_quoted_keyword_arms_nothing() {
    let user = User::with_omo();
    let mut omo = Direct::new(&user);
    for prompt in ["Don't use ulw, just fix the typo", "grep for \"ulw fix it\"", "```\nulw fix it\n```"] {
        assert_eq!(omo.prompt(prompt), json!(null), "{prompt}");
        user.write("README.md", prompt);
        assert_eq!(omo.stop(), json!(null), "{prompt}");
    }
    assert_has(&omo.prompt("ulw look around").to_string(), &["<ultrawork-mode>"]);
    assert_eq!((omo.stop(), newest_run(&user)), (json!(null), json!(null)));
}

#[test]
fn the_thread_limit_stays_and_twenty_clients_start_only_the_server_that_one_needs() {
    let user = User::new().with_tools();
    user.edit_config(|config| config + "\n[agents]\nmax_threads = 4\n");
    user.omo(&["install"]).ok();
    let config: toml::Table = user.config().parse().unwrap();
    assert_eq!(config["agents"], toml::toml! { max_threads = 4 }.into());

    user.write("a.go", "package a\n");
    write_program(user.program("gopls"), "echo >> starts; exit 1");
    let mut editors: Vec<_> = (0..20).map(|_| Editor::new(&user)).collect();
    for editor in &mut editors {
        editor.server.tools();
        editor.prompt();
    }
    let starts = user.project.join("starts");
    assert!(!starts.exists());
    editors[0].patch(&[("a.go", "package b\n")]);
    wait_until("the language server", || starts.exists());
    assert!(editors.into_iter().all(|editor| editor.server.rpc.close().success()));
}

#[test]
fn an_edit_outside_the_sessions_folder_gets_its_errors() {
    let user = User::with_omo().with_language_servers();
    user.write("../app/main.c", "int a;\n");
    let told = Editor::new(&user).patch_and_wait(&[("../app/main.c", "int a = missing;\n")]);
    assert_has(&told, &["app/main.c:1:", "missing"]);
}
