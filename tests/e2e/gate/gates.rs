//! The five gates, and reviews.

use serde_json::json;

use super::marker::*;
use super::project::{PLAN_PATH, continuations, newest_run, on_task, tool};
use crate::support::*;

fn attest(gate: &str, artifact: Option<&str>) -> Step {
    let artifact = artifact.map(|name| format!(".omo/evidence/{name}"));
    tool("task_attest", json!({"task": 1, "gate": gate, "artifact": artifact, "note": "tried it"}))
}

fn review(name: &str, role: &str) -> [Step; 2] {
    let agent = json!({"task_name": name, "message": "Look", "agent_type": role, "fork_turns": "none"});
    [spawn(agent), call(Some("collaboration"), "wait_agent", json!({}))]
}

#[test]
fn each_tier_asks_for_its_gates_and_all_are_listed_at_once() {
    let user = marker_user();
    let tiers = ["", "docs", "light", "standard", "release", "release"];
    let task = |(index, tier): (usize, &&str)| {
        let fields = if tier.is_empty() { String::new() } else { format!("  Tier: {tier}\n  QA: look at it\n") };
        format!("- [x] {}. Part\n{fields}  Verify: `true`\n", index + 1)
    };
    user.write(PLAN_PATH, format!("## Todos\n{}", tiers.iter().enumerate().map(task).collect::<String>()));
    let mut omo = Direct::new(&user);
    omo.prompt("$start-work");
    let told = omo.stop()["reason"].as_str().unwrap().to_owned();

    let all = ["reread", "manual_qa", "adversarial_qa", "cleanup"];
    let expected = [&[][..], &all[..1], &all[..2], &["reread", "manual_qa", "cleanup"], &all, &all];
    let run = newest_run(&user);
    for (index, gates) in expected.iter().enumerate() {
        assert_eq!(run["tasks"][index]["lacks"], json!(gates));
        for gate in all {
            let line = told.lines().find(|line| line.starts_with(&format!("- {gate}"))).unwrap();
            assert_eq!(line.contains(&(index + 1).to_string()), gates.contains(&gate), "{told}");
        }
    }
}

#[test]
fn a_release_task_closes_on_all_five_gates_and_the_oracle() {
    let user = marker_user();
    user.write(PLAN_PATH, plan(CHECK) + "  Tier: release\n  QA: list the folder\n");
    user.write(".omo/evidence/old", "ok");
    let work = [
        on_task("task_start", "1"),
        shell("touch marker"),
        on_task("task_verify", "1"),
        attest("manual_qa", Some("old")),
        attest("manual_qa", None),
        attest("vibes", None),
        shell("ls > .omo/evidence/usual; ls nonesuch 2> .omo/evidence/bad"),
        attest("manual_qa", Some("usual")),
        attest("adversarial_qa", Some("usual")),
        say("Done."),
        attest("adversarial_qa", Some("bad")),
        attest("cleanup", None),
        say("VERDICT: APPROVE"),
    ];
    user.model.script(work.into_iter().chain(review("review", "omo-oracle")));
    user.model.script_lane(Lane::Subagent, [say("VERDICT: APPROVE")]);
    assert_has(&shown(user.app_server().turn("$start-work")), &[COMPLETE, "proven", "attested", "sha256"]);

    let replies = user.model.last_request().tool_outputs();
    assert_has(&replies[0], &["list the folder"]);
    assert_has(&replies[3], &["older"]);
    assert_has(&replies[5], &["vibes", "manual_qa", "adversarial_qa", "cleanup"]);
    let [gates, oracle] = &continuations(&user)[..] else { panic!("{:#?}", continuations(&user)) };
    assert!(gates.contains("adversarial_qa") && gates.contains("cleanup") && !gates.contains("manual_qa"), "{gates}");
    assert_has(oracle, &["omo-oracle"]);
}

#[test]
fn after_three_rounds_of_review_the_user_decides() {
    let user = marker_user();
    let round = |number: usize| {
        let edit = shell(format!("echo {number} > marker"));
        [edit].into_iter().chain(review(&format!("review{number}"), "omo-oracle")).chain([say("Done.")])
    };
    user.model.script([finish()].into_iter().chain((1..=3).flat_map(round)));
    user.model.script_lane(Lane::Subagent, (1..=3).map(|number| say(format!("Fault {number}.\nVERDICT: REJECT"))));
    user.exec("$start-work").ok();

    let [first, second, ending] = &continuations(&user)[..] else { panic!("{:#?}", continuations(&user)) };
    assert_has(first, &["Fault 1"]);
    assert_has(second, &["Fault 2"]);
    assert_has(ending, &["needs_decision", "Fault 3"]);
    assert_state(&user, "needs_decision");
}

#[test]
fn the_cap_on_reviews_holds_for_a_model_that_never_stops() {
    let user = marker_user();
    let mut omo = Direct::new(&user);
    omo.prompt("$start-work");
    for round in 1..=3 {
        assert_state(&user, "active");
        user.write("marker", "x".repeat(round));
        let verdict = json!({"agent_id": "a", "agent_type": "omo-oracle", "last_assistant_message": "VERDICT: REJECT"});
        omo.hook("SubagentStop", verdict);
    }
    assert_state(&user, "needs_decision");
    assert_has(&omo.call("task_verify", json!({"task": 1})), &["needs_decision"]);
}
