//! The rig itself, against a Codex with no omo: the other tests mean nothing unless these hold.

use std::sync::mpsc;
use std::time::Duration;

use serde_json::json;

use crate::support::*;

#[test]
fn scripted_tools_run_with_and_without_code_mode() {
    for (model, code_mode) in [("gpt-6.2-astra", true), ("gpt-5.5", false)] {
        let user = User::new();
        user.model.script([
            together([shell("echo $((6 * 7))"), patch("*** Begin Patch\n*** Add File: a.txt\n+one\n*** End Patch")]),
            computed(|request| say(format!("{} outputs", request.tool_outputs().len()))),
        ]);
        user.codex(&["exec", "--model", model, "go"]).ok().says("2 outputs");

        let request = user.model.last_request();
        assert_eq!(request.offers_code_mode(), code_mode);
        assert!(request.tool_outputs()[0].contains("42"), "{:?}", request.tool_outputs());
        assert_eq!(user.read("a.txt"), "one\n");
    }
}

#[test]
fn the_model_has_no_node_or_rust_and_cannot_write_the_home() {
    let user = User::new();
    user.model.script([shell("command -v node cargo >found; touch ~/outside ~/.codex/outside")]);
    user.exec("go").ok();
    assert_eq!(user.read("found"), "");
    assert!(!user.home.join("outside").exists() && !user.codex_home.join("outside").exists());
}

#[test]
fn a_resumed_session_remembers() {
    let user = User::new();
    user.model.script([say("the first answer")]);
    user.exec("one").ok();
    user.resume("two").ok();
    assert_eq!(user.model.last_request().messages("assistant"), ["the first answer"]);
}

#[test]
fn a_subagent_takes_its_own_lane() {
    let user = User::new();
    user.model.script([
        spawn(json!({"task_name": "look", "message": "look around"})),
        call(Some("collaboration"), "wait_agent", json!({})),
    ]);
    user.model.script_lane(Lane::Subagent, [say("nothing to see")]);
    user.exec("delegate").ok();
    assert_eq!(user.model.requests_in(Lane::Subagent).len(), 1);
    assert!(user.model.last_request().text().contains("nothing to see"));
}

#[test]
fn a_hook_runs_once_approved_and_its_message_is_collected() {
    let user = User::new();
    let hook = json!({"type": "command", "command": r#"echo '{"systemMessage":"hello"}'"#});
    write(user.codex_home.join("hooks.json"), json!({"hooks": {"Stop": [{"hooks": [hook]}]}}).to_string());
    assert!(user.app_server().turn("go").ok().hooks.is_empty());
    user.approve_hooks();
    assert_eq!(user.app_server().turn("go").ok().system_messages(), ["hello"]);
}

#[test]
fn a_turn_can_be_steered_interrupted_and_compacted() {
    let user = User::new();
    let mut codex = user.app_server();
    let (release, held) = mpsc::channel();
    user.model.script([computed(move |_| held.recv().unwrap())]);
    codex.begin_turn("first");
    wait_until("the first request", || user.model.requests().len() == 1);
    codex.steer("also this");
    release.send(shell("true")).unwrap();
    codex.finish_turn().ok();
    assert_eq!(user.model.last_request().messages("user").last().unwrap(), "also this");

    user.model.script([say("too late").after(Duration::from_secs(600))]);
    codex.begin_turn("second");
    wait_until("the slow request", || user.model.steps_left(Lane::Main) == 0);
    assert_eq!(codex.interrupt().status, "interrupted");

    user.model.script([say("a summary of the work")]);
    codex.compact().ok();
    codex.turn("third").ok();
    let request = user.model.last_request();
    assert!(request.text().contains("a summary of the work") && request.tool_outputs().is_empty());
}

#[test]
fn codex_installs_from_the_loopback_git_server() {
    let user = User::new();
    let tree = user.scratch("tree");
    let listing = json!({"name": "sisyphuslabs", "plugins": [{"name": "omo", "source": "./plugin"}]});
    write(tree.join(".agents/plugins/marketplace.json"), listing.to_string());
    write(tree.join("plugin/.codex-plugin/plugin.json"), r#"{"name": "omo", "version": "7.0.0"}"#);
    let marketplace = GitMarketplace::start(&user);
    marketplace.publish(&user, &tree);
    user.add_plugin(marketplace.url());
    assert!(user.plugin_root().ends_with("7.0.0"));
}
