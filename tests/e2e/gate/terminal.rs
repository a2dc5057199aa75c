//! `omo verify` and `omo status`, in a terminal and in CI.

use omo_host::process::shell_word;
use serde_json::json;

use super::marker::*;
use super::project::{PLAN_PATH, continuations, newest_run, tick_all, tool};
use crate::support::*;

/// A checkout on a machine that has never seen Codex.
fn checkout() -> User {
    let user = User::new();
    user.remove_program("codex");
    user.link_program("omo", tools::omo());
    fs_err::remove_dir_all(&user.codex_home).unwrap();
    user.write(PLAN_PATH, plan(CHECK));
    user
}

#[test]
fn verify_needs_no_codex_and_runs_nothing_twice() {
    let user = checkout();
    assert_eq!(user.omo(&["status", "--json"]).ok().json()["runs"], json!([]));
    user.omo(&["status", "--check"]).failed();
    user.omo(&["verify", "nonesuch"]).failed().says("quoting");
    assert_eq!(user.omo(&["verify", "quoting"]).says("test -f marker").code, Some(1));
    user.omo(&["status", "--check"]).failed();

    user.write("marker", "");
    user.omo(&["verify", PLAN_PATH]).ok().says(COMPLETE).says("proven");
    assert_eq!(user.omo(&["verify", "--json"]).ok().json()["checks"][0]["reused"], true);
    assert_eq!(checks_run(&user), 2);
    user.omo(&["verify", "--force"]).ok();
    assert_eq!(checks_run(&user), 3);

    let runs = user.omo(&["status", "--check", "--json"]).ok().json()["runs"].clone();
    assert_eq!((runs.as_array().unwrap().len(), &runs[0]["name"]), (1, &json!("quoting")));
    assert_eq!(["id", "title", "state"].map(|key| &runs[0]["tasks"][0][key]), ["1", "Make the marker", "verified"]);

    user.sh("rm marker && omo verify").failed();
    user.omo(&["status", "--check"]).failed();
}

#[test]
fn verify_works_from_a_subfolder_with_or_without_git() {
    for prepare in ["git init -q", "true"] {
        // The usual scratch folder lies inside omo's own repository.
        let (mut user, folder) = (checkout(), tempfile::tempdir().unwrap());
        user.project = folder.path().to_owned();
        user.write(PLAN_PATH, plan(CHECK));
        user.write("marker", "");
        user.sh(&format!("{prepare} && mkdir -p src/deep")).ok();
        user.sh("cd src/deep && omo verify quoting").ok();
        user.sh("cd src && omo verify ../.omo/plans/quoting.md && omo status --check").ok();
        user.omo(&["status", "--check"]).ok();
        assert_eq!(checks_run(&user), 1, "{prepare}");
        user.sh("touch src/new && omo verify").ok();
        assert_eq!(checks_run(&user), 2, "{prepare}");
    }
}

#[test]
fn verify_goes_past_failures_and_vouches_only_for_checks() {
    let user = checkout();
    user.write(PLAN_PATH, plan("echo first; false") + "- [ ] 2. Two\n  Verify: `echo second; exit 7`\n");
    user.omo(&["verify"]).failed().says("first\n").says("second\n").says("exit 7");

    user.write(PLAN_PATH, plan("true") + "- [x] 2. Unchecked\n");
    assert_eq!(user.omo(&["verify", "--json"]).failed().json()["without_checks"], json!(["2"]));

    user.write(PLAN_PATH, plan("true") + "  Tier: standard\n");
    assert!(!user.omo(&["verify"]).ok().says("manual_qa").stdout.contains(COMPLETE));
    user.omo(&["status", "--check"]).failed();
}

#[test]
fn verify_in_the_users_terminal_counts_for_the_open_run() {
    let user = marker_user();
    user.model.script([finish(), tool("run_end", json!({"ending": "needs_decision", "reason": "Please verify."}))]);
    user.exec("$start-work").ok();
    user.omo(&["verify"]).ok().says(COMPLETE);
    assert!(assert_state(&user, "complete")["session"].is_string());

    user.resume("I ran it").ok();
    assert_has(&user.model.last_request().messages("developer").pop().unwrap(), &["quoting", "complete"]);
    assert_eq!((checks_run(&user), continuations(&user).len()), (1, 1));
}

#[test]
fn verify_through_the_approval_prompt_counts_for_the_open_run() {
    let user = marker_user();
    let verify = format!("{} verify quoting", shell_word(&user.binary()));
    let ask = json!({"cmd": verify, "sandbox_permissions": "require_escalated", "justification": "Run the checks?"});
    let ask = js(format!("text(await tools.exec_command({ask}));"));
    user.model.script([shell("touch marker"), tick_all(), shell(verify), ask]);
    let mut codex = user.app_server();
    codex.start_thread(json!({"approvalPolicy": "on-request"}));
    codex.begin_turn("$start-work");
    let asked = codex.rpc.wait(0, "the prompt", |it| it["method"] == "item/commandExecution/requestApproval");
    assert_has(&user.model.last_request().last_tool_output(), &["approval"]);
    assert_eq!((checks_run(&user), &newest_run(&user)["state"]), (0, &json!("active")));

    codex.rpc.send(json!({"id": asked["id"], "result": {"decision": "accept"}}));
    assert_has(&shown(codex.finish_turn()), &[COMPLETE]);
    assert_eq!((checks_run(&user), continuations(&user).len()), (1, 0));
}
