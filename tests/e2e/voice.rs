//! What reaches the model, when, and how much of it.

use serde_json::json;

use crate::gate::project::{
    CHECK, PLAN, PLAN_PATH, continuations, fix, newest_run, on_task, tick_all, tool, user_with,
};
use crate::support::{Lane, Step, User, call, patch, read, say, shell, spawn, write};

/// A line that only this skill has.
fn mark_of(user: &User, skill: &str) -> String {
    let text = read(user.plugin_root().join("skills").join(skill).join("SKILL.md"));
    text.lines().skip(4).max_by_key(|line| line.len()).unwrap().trim().to_owned()
}

fn times_seen(user: &User, text: &str) -> usize {
    user.model.last_request().text().matches(text).count()
}

fn add(path: &str) -> Step {
    patch(format!("*** Begin Patch\n*** Add File: {path}\n+x\n*** End Patch"))
}

fn settings(user: &User, text: &str) {
    user.write(".codex/omo.toml", text);
}

#[test]
fn omo_stays_within_its_two_budgets() {
    let (bare, user) = (User::new(), user_with(&omo_harness::plan::template("quoting")));
    // Paths are counted as they are for a user whose home is /home/user.
    let size = |user: &User, prompt| {
        user.exec(prompt).ok();
        let body = user
            .model
            .requests()
            .into_iter()
            .find(|request| request.messages("user").iter().any(|text| text == prompt))
            .unwrap()
            .body;
        body.to_string().replace(user.home.to_str().unwrap(), "/home/user").len()
    };
    for (prompt, budget) in [("hello", 5000), ("$omo:start-work quoting", 11_000), ("$start-work quoting", 11_000)] {
        let added = size(&user, prompt) - size(&bare, prompt);
        println!("{prompt}: {added} bytes");
        assert!(added <= budget, "{prompt} adds {added} bytes");
    }
}

#[test]
fn the_agreement_and_index_come_once_and_again_after_compaction() {
    let user = User::with_omo();
    write(user.codex_home.join("omo.toml"), "agreement = 'Answer in haiku.'");
    settings(&user, "agreement = 'Prefer tabs.'\n[skills]\ndisabled = ['frontend']\n[caps]\nspawn = 3");
    let mut codex = user.app_server();
    let first = codex.turn("ulw tidy up").ok();
    assert!(first.system_messages().iter().any(|message| message.contains("caps.spawns")));
    codex.turn("ulw and again").ok();
    let once = ["Hephaestus", "Answer in haiku.", "Prefer tabs.", "\ndebugging: ", &mark_of(&user, "ultrawork")]
        .map(str::to_owned);
    assert_eq!((once.clone().map(|text| times_seen(&user, &text)), times_seen(&user, "\nfrontend: ")), ([1; 5], 0));

    codex.compact();
    codex.turn("$frontend go on").ok();
    assert_eq!(
        (once.map(|text| times_seen(&user, &text)), times_seen(&user, &mark_of(&user, "frontend"))),
        ([1; 5], 0)
    );
    drop(codex);
    user.resume("hello").ok();
    assert_eq!(times_seen(&user, "Hephaestus"), 1);
}

#[test]
fn a_skill_arrives_once_by_any_of_its_names() {
    let user = User::with_omo();
    let mut codex = user.app_server();
    for (prompts, skill) in [
        (["$debugging it crashes", "$debugging again"], "debugging"),
        (["$omo:refactor this", "now $refactor that"], "refactor"),
        (["ulw-research which parser is fastest?", "ultraresearch the rest"], "ulw-research"),
        (["$plan a cache", "$ralplan a queue"], "ulw-plan"),
        (["$code-review", "$review-work"], "review-work"),
        (["$ai-slop-cleaner src", "$remove-ai-slops"], "remove-ai-slops"),
    ] {
        for prompt in prompts {
            codex.turn(prompt).ok();
            assert_eq!(times_seen(&user, &mark_of(&user, skill)), 1, "{prompt}");
        }
    }
    assert_eq!((times_seen(&user, "<ultrawork-mode>"), newest_run(&user)), (0, json!(null)));
}

#[test]
fn the_users_own_skill_of_the_same_name_wins() {
    let user = User::with_omo();
    write(
        user.codex_home.join("skills/debugging/SKILL.md"),
        "---\nname: debugging\ndescription: mine\n---\nUse the rubber duck.",
    );
    user.exec("$debugging it crashes").ok();
    assert_eq!([times_seen(&user, "Use the rubber duck."), times_seen(&user, &mark_of(&user, "debugging"))], [1, 0]);
}

#[test]
fn ultrawork_can_be_switched_off_and_subagents_never_get_it() {
    let user = User::with_omo();
    user.write(".omo/rules/all.md", "---\nalwaysApply: true\n---\nStanding rule.");
    let child = spawn(json!({"task_name": "t", "message": "ulw look around", "fork_turns": "none"}));
    user.model.script([
        child,
        call(Some("collaboration"), "wait_agent", json!({})),
        say("done"),
        add("b.txt"),
        say("done"),
    ]);
    let mut codex = user.app_server();
    assert_eq!(codex.turn("ULW look around").ok().system_messages().len(), 1);
    let childs = user.model.requests_in(Lane::Subagent)[0].text();
    assert_eq!(
        ["<ultrawork-mode>", "Hephaestus", "Standing rule."].map(|text| childs.contains(text)),
        [false, false, true]
    );

    codex.turn("ulw off, just add b.txt").ok();
    assert_eq!((continuations(&user).len(), newest_run(&user)), (0, json!(null)));
}

#[test]
fn rules_and_references_follow_edits_once_per_thread() {
    let user = User::with_omo();
    user.write("AGENTS.md", "Codex loads this.");
    user.write(".omo/rules/all.md", "---\nalwaysApply: true\n---\nStanding rule.");
    user.write(".cursor/rules/rust.mdc", "---\nglobs: *.rs\n---\nRust rule.");
    user.write(".omo/rules/broken.md", b"\xff\xfe\x00");
    let marks = ["Codex loads this.", "Standing rule.", "Rust rule.", "programming/references/rust.md"];
    let mut codex = user.app_server();
    user.model.script([add("notes.txt"), say("done"), add("src/a.rs"), add("src/b.rs"), say("done")]);
    assert!(codex.turn("one").ok().system_messages().iter().any(|message| message.contains("broken.md")));
    assert_eq!(marks.map(|mark| times_seen(&user, mark)), [1, 1, 0, 0]);
    assert_eq!(codex.turn("two").ok().system_messages().len(), 0);
    assert_eq!(marks.map(|mark| times_seen(&user, mark)), [1; 4]);

    codex.compact();
    user.model.script([add("src/c.rs"), say("done")]);
    codex.turn("three").ok();
    assert_eq!(marks.map(|mark| times_seen(&user, mark)), [1; 4]);
}

#[test]
fn only_autopilot_lets_the_model_start_a_plan() {
    let user = user_with(PLAN);
    let start = || tool("plan_start", json!({"plan": "quoting"}));
    let mut codex = user.app_server();
    user.model.script([start(), say("refused"), say("Which quote character?")]);
    codex.turn("quote commas").ok();
    codex.turn("$autopilot quote commas").ok();
    assert_eq!(newest_run(&user), json!(null));

    user.model.script([start(), on_task("task_start", "1"), fix(), on_task("task_verify", "1"), start(), say("done")]);
    codex.turn("double quotes").ok();
    assert!(user.model.last_request().last_tool_output().contains("\"isError\":true"));
    assert_eq!(newest_run(&user)["state"], "complete");
}

#[test]
fn under_autopilot_a_check_that_never_failed_closes_nothing() {
    let user = user_with(&PLAN.replace(CHECK, "true"));
    user.model.script([tool("plan_start", json!({"plan": PLAN_PATH})), tick_all(), say("done")]);
    user.exec("$autopilot quote commas").ok();
    assert_eq!(newest_run(&user)["state"], "needs_decision");
}

#[test]
fn other_names_for_the_loop_arm_it() {
    let user = User::with_omo();
    for prompt in ["$ralph first", "$ultragoal second", "$autoresearch third"] {
        user.exec(prompt).ok();
        assert_eq!(newest_run(&user)["name"], prompt.split(' ').next_back().unwrap());
    }
}

#[test]
fn settings_govern_the_gate() {
    for (text, steps, state, continued) in [
        ("auto_continue = false", vec![say("done")], "needs_decision", 1),
        ("caps.continuations = 1", vec![say("done"), shell("echo 1 > a"), say("done")], "capped", 2),
        ("caps.same_stops = 2\ngates.required = ['cleanup']", vec![fix(), tick_all(), say("done")], "stalled", 2),
        ("caps.same_stops = 2\ngates.required = ['review']", vec![fix(), tick_all(), say("done")], "stalled", 2),
    ] {
        let user = user_with(PLAN);
        settings(&user, text);
        user.model.script(steps);
        user.exec("$start-work quoting").ok();
        assert_eq!(
            (newest_run(&user)["state"].as_str(), continuations(&user).len()),
            (Some(state), continued),
            "{text}"
        );
    }
}

#[test]
fn the_survey_reaches_the_model_and_the_terminal() {
    let user = User::with_omo();
    for file in ["api/go.mod", "api/a.go", "api/b.go", "api/c.go"] {
        user.write(file, "x");
    }
    user.model.script([tool("repo_survey", json!({})), say("done")]);
    user.exec("$init-deep").ok();
    assert!(user.model.last_request().last_tool_output().contains("go test"));
    assert_eq!(user.omo(&["survey", "--json"]).ok().json()["folders"][1]["path"], "api");
}
