//! What holds of the hooks for any event. Each case comes from a seed, which a failure prints.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::*;

const EVENTS: &str = "UserPromptSubmit PreToolUse PostToolUse PostCompact SubagentStart SubagentStop Stop Interrupt";

fn event(rng: &mut Rng, user: &User, session: &str) -> Value {
    json!({
        "hook_event_name": rng.choice(EVENTS.split(' ').collect::<Vec<_>>()), "session_id": session,
        "cwd": user.project, "turn_id": "t", "model": "m", "prompt": "fix it", "transcript_path": null,
        "agent_id": "a", "agent_type": "default", "last_assistant_message": "done", "tool_name": "apply_patch",
        "tool_input": {"command": "*** Begin Patch\n*** Add File: a.txt\n+a\n*** End Patch"},
    })
}

fn junk(rng: &mut Rng) -> Value {
    let text: String = (0..rng.usize(..40)).map(|_| rng.char(..)).collect();
    let texts = [text.as_str(), "", "\0", "../..", "/", "*** Update File: \n*** Move to:"].map(Value::from);
    let others = [json!(null), json!(true), json!(-1), json!(1e300), json!([[]]), json!({"command": text})];
    rng.choice([texts, others].concat()).unwrap()
}

fn answer(server: &mut McpClient, user: &User, session: &str, event: Value) -> String {
    server.call("hook", event, user.hook_meta(session))["content"][0]["text"].as_str().unwrap().to_owned()
}

#[test]
fn junk_in_an_event_blocks_nothing_and_gets_at_most_a_message() {
    let user = User::with_omo();
    let mut server = user.mcp_server();
    for seed in 0..300 {
        let (mut rng, session) = (Rng::with_seed(seed), format!("s{seed}"));
        let mut event = event(&mut rng, &user, &session);
        let fields = event.as_object_mut().unwrap();
        for _ in 0..rng.usize(1..5) {
            let key = rng.choice(fields.keys()).unwrap().clone();
            drop(if rng.bool() { fields.remove(&key) } else { fields.insert(key, junk(&mut rng)) });
        }
        let answer = answer(&mut server, &user, &session, event);
        assert!(!answer.contains("a bug in omo"), "seed {seed}: {answer}");
        if !answer.is_empty() {
            let fields: serde_json::Map<_, _> = serde_json::from_str(&answer).unwrap();
            assert!(fields.keys().all(|key| key == "systemMessage"), "seed {seed}: {answer}");
        }
    }
}

#[test]
fn fields_from_a_later_codex_change_no_answer() {
    let user = User::with_omo();
    let mut server = user.mcp_server();
    for seed in 0..60 {
        let [plain, extended] = [0, 3].map(|extra| {
            let (mut rng, session) = (Rng::with_seed(seed), format!("s{seed}-{extra}"));
            let mut event = event(&mut rng, &user, &session);
            event["prompt"] = json!("ulw fix it");
            (0..extra).for_each(|number| event[format!("later_{number}")] = junk(&mut rng));
            answer(&mut server, &user, &session, event)
        });
        assert!(!plain.contains("skipped a hook"), "seed {seed}: {plain}");
        assert_eq!(plain, extended, "seed {seed}");
    }
}
