//! The `ulw` trigger, from the user's prompt to the model's request.

use serde_json::json;

use crate::support::*;

fn directives(request: &Request) -> usize {
    request.messages("developer").iter().filter(|message| message.contains("<ultrawork-mode>")).count()
}

#[test]
fn ulw_puts_the_directive_in_the_request() {
    let user = User::with_omo();
    user.exec("ulw fix it").ok();
    assert_eq!(directives(&user.model.last_request()), 1);
}

#[test]
fn a_mention_does_nothing_and_the_word_shows_a_sign() {
    let user = User::with_omo();
    let mut codex = user.app_server();
    for prompt in ["tidy up MyStatefulWidget", "Don't use ulw, just fix the typo", "what does `ulw` do?"] {
        assert_eq!(codex.turn(prompt).ok().system_messages(), [""; 0], "{prompt}");
    }
    assert_eq!(directives(&user.model.last_request()), 0);

    let prompt = format!("ULW \"quoted\" ${{prompt}} \\ {}", "测".repeat(20_000));
    assert_eq!(codex.turn(&prompt).ok().system_messages().len(), 1);
    assert_eq!(directives(&user.model.last_request()), 1);
}

#[test]
fn a_subagents_task_does_not_turn_it_on() {
    let user = User::with_omo();
    // Only multi-agent v1 passes a child's task through the prompt hook.
    user.model.script([call(Some("multi_agent_v1"), "spawn_agent", json!({"message": "ulw fix it"}))]);
    let mut codex = user.app_server();
    codex.start_thread(json!({"model": "gpt-5.5"}));
    codex.turn("delegate").ok();
    let child = wait_for("the child's request", PATIENCE, || user.model.requests_in(Lane::Subagent).pop());
    assert_eq!(child.messages("user").last().unwrap(), "ulw fix it");
    assert_eq!(directives(&child), 0);
}
