//! The hook command and the MCP server, called directly.

use serde_json::json;

use crate::support::*;

fn hook(user: &User, input: impl Into<Vec<u8>>) -> Ran {
    let mut command = user.command(user.launcher());
    command.arg("hook");
    feed(command, input).ok()
}

#[test]
fn bad_hook_input_gets_one_message_and_blocks_nothing() {
    let user = User::with_omo();
    for input in [&b""[..], b"{", b"\xff\xfe", b"[]", br#"{"hook_event_name": "UserPromptSubmit", "prompt": 7}"#] {
        let answer = hook(&user, input).json();
        assert_eq!(answer.as_object().unwrap().keys().collect::<Vec<_>>(), ["systemMessage"], "{answer}");
    }
    assert_eq!(hook(&user, r#"{"hook_event_name": "FromALaterCodex"}"#).stdout, "");
}

#[test]
fn a_usage_error_is_not_the_exit_code_that_blocks_codex() {
    assert_eq!(User::new().omo(&["hook", "--no-such-flag"]).code, Some(1));
}

#[test]
fn the_server_hides_the_hook_tool_survives_bad_calls_and_ends_with_its_input() {
    let user = User::with_omo();
    let mut server = user.mcp_server();
    assert_eq!(server.server["serverInfo"]["name"], "omo");
    assert!(server.tools().iter().all(|tool| tool["name"] != "hook"));

    for (method, params) in [("no/such/method", json!({})), ("tools/call", json!({"name": "no_such_tool"}))] {
        let id = server.rpc.begin(method, params);
        assert!(server.rpc.response(id)["error"].is_object(), "{method}");
    }
    assert!(server.call("hook", json!({"prompt": 7}), json!({})).to_string().contains("systemMessage"));

    // An upgrade deletes the folder that the server was started from.
    fs_err::remove_dir_all(user.plugin_root()).unwrap();
    let event = json!({"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "ulw fix it"});
    assert!(server.call("hook", event, user.hook_meta("s")).to_string().contains("<ultrawork-mode>"));
    assert!(server.rpc.close().success());
}

#[test]
fn codex_has_nothing_to_warn_of_in_the_plugin() {
    let user = User::with_omo();
    let ran = user.codex(&["exec", "hello"]).ok();
    assert!(!ran.stderr.contains(user.plugin_root().to_str().unwrap()), "{ran}");
}

#[test]
fn a_tool_says_so_once_the_plugin_has_changed_under_the_session() {
    let user = User::with_omo();
    let (skill, status) = (user.plugin_root().join("skills/wiki/SKILL.md"), || mcp("omo", "plan_check", json!({})));
    let change = computed(move |_| {
        write(skill, "Edited.");
        status()
    });
    user.model.script([status(), change]);
    user.exec("check the plan").ok();
    let warned = user.model.last_request().tool_outputs().into_iter().map(|it| it.contains("approve the hooks"));
    assert_eq!(warned.collect::<Vec<_>>(), [false, true]);
}
