//! Roles, their routing and their guards, as the subagent's own request shows them.

use omo_settings::routing::CATALOG;
use serde_json::{Value, json};

use crate::support::*;

const TASK: &str = "Look at \"naïve\" ${model}\\n";

/// Scripts the spawn and the wait for its end.
fn delegate(role: &str, extra: Value) -> [Step; 2] {
    let name = format!("task_{}", fastrand::u32(..));
    let mut arguments = json!({"task_name": name, "message": TASK, "agent_type": role, "fork_turns": "none"});
    arguments.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
    [spawn(arguments), wait()]
}

fn wait() -> Step {
    call(Some("collaboration"), "wait_agent", json!({"timeout_ms": 60_000}))
}

#[track_caller]
fn last_child(user: &User) -> Request {
    let failure = || panic!("nothing was spawned: {:?}", user.model.last_request().tool_outputs());
    user.model.requests_in(Lane::Subagent).pop().unwrap_or_else(failure)
}

fn route_of(request: &Request) -> String {
    [&request.body["model"], &request.body["reasoning"]["effort"]].map(|part| part.as_str().unwrap()).join(" ")
}

#[track_caller]
fn route(user: &User, codex: &mut AppServer, role: &str, extra: Value) -> String {
    let before = user.model.requests_in(Lane::Subagent).len();
    user.model.script(delegate(role, extra));
    codex.turn("delegate").ok();
    assert_eq!(user.model.requests_in(Lane::Subagent).len(), before + 1);
    let child = last_child(user);
    assert!(child.text().contains(TASK));
    route_of(&child)
}

/// Codex's own models, less some, and less the one that the oldest supported Codex lacks.
fn list_models(user: &User, without: &[&str]) -> Value {
    let mut list = user.codex(&["debug", "models", "--bundled"]).ok().json();
    let without = [without, &["gpt-6.3-astra"]].concat();
    list["models"].as_array_mut().unwrap().retain(|model| without.iter().all(|slug| model["slug"] != *slug));
    list
}

/// Each version of Codex has a default model of its own.
fn user_on_a_known_model() -> User {
    let user = User::with_omo();
    user.edit_config(|config| format!("model = \"gpt-6.2-astra\"\n{config}"));
    user
}

fn user_with_models(without: &[&str]) -> User {
    let user = user_on_a_known_model();
    write(user.codex_home.join("models.json"), list_models(&user, without).to_string());
    user.edit_config(|config| format!("model_catalog_json = \"models.json\"\n{config}"));
    user
}

fn add(path: &str) -> String {
    format!("*** Begin Patch\n*** Add File: {path}\n+text\n*** End Patch")
}

fn refusals(request: &Request, naming: &str) -> usize {
    request.tool_outputs().iter().filter(|output| output.contains("omo: ") && output.contains(naming)).count()
}

#[test]
fn every_role_gets_its_instructions_and_only_workers_patch_the_project() {
    let user = User::with_omo();
    let mut codex = user.app_server();
    let mut names = Vec::new();
    for file in user.role_files() {
        let role: toml::Table = read(&file).parse().unwrap();
        let name = role["name"].as_str().unwrap();
        user.model.script_lane(Lane::Subagent, [patch(add(name)), patch(add(&format!(".omo/{name}")))]);
        user.model.script(delegate(name, json!({})));
        codex.turn("delegate").ok();

        let child = last_child(&user);
        assert!(child.text().contains(role["developer_instructions"].as_str().unwrap().trim()), "{name}");
        assert_eq!(route_of(&child), route_of(&user.model.last_request()), "with no list of models, {name} inherits");
        let is_worker = name.starts_with("omo-worker");
        let allowed = [is_worker, is_worker || ["omo-planner", "omo-qa-executor"].contains(&name)];
        assert_eq!(["", ".omo"].map(|folder| user.project.join(folder).join(name).exists()), allowed, "{name}");
        assert_eq!(refusals(&child, name), allowed.iter().filter(|it| !**it).count(), "{name}");
        names.push(name.to_owned());
    }
    assert_eq!(names, CATALOG.roles().collect::<Vec<_>>());
    assert!(names.iter().all(|name| name.starts_with("omo-")));

    for built_in in ["default", "explorer", "worker"] {
        user.model.script_lane(Lane::Subagent, [patch(add(built_in))]);
        user.model.script(delegate(built_in, json!({})).into_iter().chain([patch(add("root"))]));
        codex.turn("delegate").ok();
        assert_eq!(user.read(built_in), user.read("root"));
    }
}

#[test]
fn roles_are_routed_among_the_accounts_models() {
    let user = user_with_models(&["gpt-6.2-sol"]);
    let codex = &mut user.app_server();
    for (role, extra, expected) in [
        ("omo-explorer", json!({}), "gpt-6-luna low"),
        ("omo-worker-medium", json!({}), "gpt-6.1-sol medium"),
        ("omo-oracle", json!({}), "gpt-6.2-astra high"),
        ("omo-explorer", json!({"model": "gpt-6-sol"}), "gpt-6-sol medium"),
        ("omo-explorer", json!({"fork_turns": "all"}), "gpt-6.2-astra low"),
        ("explorer", json!({}), "gpt-6.2-astra low"),
    ] {
        assert_eq!(route(&user, codex, role, extra), expected, "{role}");
    }
    assert!(user.model.requests().iter().all(|request| route_of(request) == "gpt-6.2-astra low"));

    codex.start_thread(json!({"model": "gpt-6.1-sol", "config": {"model_reasoning_effort": "xhigh"}}));
    assert_eq!(route(&user, codex, "omo-momus", json!({})), "gpt-6.2-astra xhigh");

    // With no transcript the session's effort is unknown, and `high` might be a step down.
    codex.start_thread(json!({"ephemeral": true, "config": {"model_reasoning_effort": "xhigh"}}));
    assert_eq!(route(&user, codex, "omo-momus", json!({})), "gpt-6.2-astra xhigh");
    assert_eq!(route(&user, codex, "omo-explorer", json!({})), "gpt-6-luna low");
}

#[test]
fn version_one_spawns_are_routed_and_guarded() {
    let user = user_with_models(&[]);
    user.model.script([call(
        Some("multi_agent_v1"),
        "spawn_agent",
        json!({"message": TASK, "agent_type": "omo-oracle"}),
    )]);
    user.model.script_lane(Lane::Subagent, [patch(add("a.txt"))]);
    let mut codex = user.app_server();
    codex.start_thread(json!({"model": "gpt-5.5"}));
    codex.turn("delegate").ok();
    wait_until("the child's patch", || user.model.requests_in(Lane::Subagent).len() == 2);
    let child = last_child(&user);
    assert_eq!((route_of(&child).as_str(), refusals(&child, "omo-oracle")), ("gpt-6.2-astra high", 1));
}

#[test]
fn the_cached_list_counts_only_for_codexs_own_provider() {
    let user = user_on_a_known_model();
    write(user.codex_home.join("models_cache.json"), list_models(&user, &["gpt-6-luna"]).to_string());
    assert_eq!(route(&user, &mut user.app_server(), "omo-explorer", json!({})), "gpt-6.2-astra low");

    let own_provider = format!("openai_base_url = {}", json!(user.model.url()));
    user.edit_config(|config| config.replace("model_provider = \"scripted\"", &own_provider));
    write(user.codex_home.join("auth.json"), json!({"OPENAI_API_KEY": "scripted"}).to_string());
    let codex = &mut user.app_server();
    assert_eq!(route(&user, codex, "omo-explorer", json!({})), "gpt-5.6-luna low");
    codex.start_thread(json!({"modelProvider": "scripted"}));
    assert_eq!(route(&user, codex, "omo-explorer", json!({})), "gpt-6.2-astra low");
}

#[test]
fn the_users_routing_wins_and_doctor_flags_what_is_not_available() {
    let user = user_with_models(&[]);
    let expect = |id: &str, status: &str, words: &str| {
        let check = user.doctor_check(id);
        assert!(check["status"] == status && check["detail"].as_str().unwrap().contains(words), "{check:#}");
    };
    expect("routing", "ok", "gpt-6-luna");
    let pin = |role: &str, model: &str| {
        let file = user.layout().roles().join(format!("{role}.toml"));
        write(&file, format!("model = '{model}'\n{}", read(&file)));
    };
    pin("omo-metis", "gpt-6-sol");
    write(user.codex_home.join("omo.toml"), "[routing]\nexplore.model = 'gpt-6-sol'\nverify.model = 'model-x'");
    user.write(
        ".codex/omo.toml",
        "[routing]\nomo-librarian = {model = 'inherit', effort = 'max'}\noracle.effort = 'low'",
    );

    let codex = &mut user.app_server();
    assert_eq!(route(&user, codex, "omo-explorer", json!({})), "gpt-6-sol low");
    assert_eq!(route(&user, codex, "omo-librarian", json!({})), "gpt-6.2-astra max");
    assert_eq!(route(&user, codex, "omo-metis", json!({})), "gpt-6-sol low");
    user.model.script(delegate("omo-oracle", json!({})));
    assert!(codex.turn("delegate").ok().system_messages().concat().contains("model-x"));
    assert_eq!(route_of(&last_child(&user)), "gpt-6.2-astra high");

    pin("omo-planner", "model-y");
    expect("routing", "degraded", "model-x");
    expect("routing", "degraded", "omo-planner.toml");
    expect("settings", "degraded", "`omo-oracle`");
}

#[test]
fn a_planner_stays_under_dot_omo_through_a_follow_up() {
    let user = User::with_omo();
    user.sh("mkdir -p .omo src && ln -s ../src .omo/link").ok();
    let mut codex = user.app_server();
    user.model.script(delegate("omo-planner", json!({"task_name": "plan"})));
    codex.turn("delegate").ok();

    let moved =
        "*** Begin Patch\n*** Update File: .omo/plans/a.md\n*** Move to: src/a\n@@\n-text\n+more\n*** End Patch";
    let [nested, _] = delegate("omo-worker-low", json!({}));
    let steps = [
        patch(add(user.project.join(".omo/plans/a.md").to_str().unwrap())),
        patch(add(".omo/../src/b")),
        patch(add(".omo/new/../../src/c")),
        patch(add(".omo/link/d")),
        patch(moved),
        shell(format!("cd src && apply_patch <<'EOF'\n{}\nEOF", add(".omo/e"))),
        nested,
    ];
    user.model.script_lane(Lane::Subagent, steps);
    user.model
        .script([call(Some("collaboration"), "followup_task", json!({"target": "plan", "message": "go"})), wait()]);
    codex.turn("again").ok();

    assert_eq!(user.read(".omo/plans/a.md"), "text\n");
    // A known limit: this version does not tell the hook about the `cd`.
    let misses_the_cd = user.codex(&["--version"]).ok().stdout.contains(" 0.171.");
    assert_eq!(user.sh("ls -A src").ok().stdout, if misses_the_cd { ".omo\n" } else { "" });
    assert_eq!(refusals(&last_child(&user), "omo-planner"), 6 - usize::from(misses_the_cd));
}

/// How many of three spawns went through in one turn.
fn spawned(user: &User, codex: &mut AppServer, prompt: &str, role: &str, then: Option<Step>) -> usize {
    let before = user.model.requests_in(Lane::Subagent).len();
    let attempt = |_| {
        let [spawn, wait] = delegate(role, json!({}));
        let was_refused = |request: &Request| request.last_tool_output().contains("caps.");
        [spawn, computed(move |request| if was_refused(request) { shell("true") } else { wait })]
    };
    user.model.script((0..3).flat_map(attempt).chain(then));
    codex.turn(prompt).ok();
    user.model.requests_in(Lane::Subagent).len() - before
}

#[test]
fn spawns_are_capped_in_a_run_and_under_ultrawork_only() {
    let user = User::with_omo();
    user.write(".codex/omo.toml", "caps.spawns = 2");
    user.write(".omo/plans/a.md", "## Todos\n- [ ] 1. Add it\n  Verify: `test -f a.txt`\n");
    let codex = &mut user.app_server();
    assert_eq!(spawned(&user, codex, "look around", "omo-explorer", None), 3);

    let ask = || Some(mcp("omo", "run_end", json!({"ending": "needs_decision", "reason": "More agents?"})));
    assert_eq!(spawned(&user, codex, "$start-work a", "worker", ask()), 2);
    assert_eq!(spawned(&user, codex, "yes", "worker", ask()), 2);

    codex.start_thread(json!({}));
    assert_eq!(spawned(&user, codex, "ulw look around", "omo-explorer", None), 2);
    assert_eq!(spawned(&user, codex, "look further", "omo-explorer", None), 2);
}

#[test]
fn plan_reviews_are_capped_for_each_prompt() {
    let user = User::with_omo();
    user.write(".codex/omo.toml", "caps.review_rounds = 2");
    let codex = &mut user.app_server();
    assert_eq!(spawned(&user, codex, "$omo:ulw-plan rename one flag", "omo-momus", None), 2);
    assert_eq!(refusals(&user.model.last_request(), "caps.review_rounds"), 1);
    assert_eq!(spawned(&user, codex, "review it again", "omo-momus", None), 2);
}
