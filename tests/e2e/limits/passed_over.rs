//! Huge files that omo can do without.

use super::*;

#[test]
fn doctor_does_without_huge_guidance_and_log() {
    let user = User::with_omo();
    wrap_codex(&user, "");
    write(user.codex_home.join("AGENTS.md"), "<!-- OMX:AGENTS:START -->\n");
    refusal(&user, "doctor").says("omx uninstall");
    lengthen(&user.codex_home.join("AGENTS.md"), HUGE);
    write_huge(&user.layout().bootstrap().join("bootstrap.log"));
    let report = refusal(&user, "doctor").says("the server answers");
    assert!(!report.stdout.contains("omx uninstall"), "{report}");
}

#[test]
fn a_check_runs_beside_a_huge_source_cache_snapshot_and_list_of_models() {
    let user = User::with_omo();
    wrap_codex(&user, "");
    user.edit_config(|config| config.replace("model_provider = \"scripted\"\n", ""));
    user.write(PLAN_PATH, plan("test -f disk"));
    write_huge(&user.project.join("disk"));
    write_huge(&user.codex_home.join("models_cache.json"));
    write_huge(&user.codex_home.join("shell_snapshots/session.1.sh"));
    let mut server = capped_server(&user);
    server.meta["codex/sandbox-launcher"]["codexExecutable"] = json!(user.program("codex"));
    let spawn = json!({"cwd": user.project, "tool_name": "spawn_agent", "model": "m", "tool_input": {"agent_type": "omo-oracle", "message": "Look"}});
    let answer = server.hook("PreToolUse", spawn).to_string();
    assert!(!answer.contains("skipped a hook") && !answer.contains("deny"), "{answer}");
    server.prompt("$start-work");
    assert_has(&server.call("task_verify", json!({"task": "1"})), &["verified"]);

    let caches = omo_host::files::children(&user.layout().data().join("trees"));
    write_huge(&caches[0]);
    refusal(&user, "verify quoting").ok().says("1 of 1");
}

#[test]
fn a_goals_title_stands_for_a_peers_huge_brief() {
    let user = User::new();
    let goal = json!({"id": "G001-pack", "title": "Pack", "objective": "Pack", "status": "pending"});
    user.write(".omx/ultragoal/goals.json", json!({"version": 1, "goals": [goal]}).to_string());
    write_huge(&user.project.join(".omx/ultragoal/brief.md"));
    refusal(&user, "ulw-loop status").ok().says("Loop pack ");
}

#[test]
fn a_huge_ledger_of_events_is_named() {
    let user = User::new();
    user.omo(&["ulw-loop", "create-goals", "--goal", "Work", "--check", "true"]).ok();
    let slot = Store::of(&user.layout(), &user.project).slots().remove(0);
    write_huge(&slot.file("events.jsonl"));
    refusal(&user, "ulw-loop status").says("Work");
    assert_has(&slot.events().unwrap_err().to_string(), &["events.jsonl is larger than 256 MB"]);
}

#[test]
fn a_search_passes_over_a_line_larger_than_its_memory() {
    let user = User::new();
    let transcript = user.real_transcript();
    let said = read(&transcript);
    let message = said.lines().find(|line| line.contains("hello") && line.contains("response_item")).unwrap();
    write(&transcript, said.clone() + message);
    lengthen(&transcript, 600 << 20);
    refusal(&user, "session search hello").ok().says("hello").says("passed over a line");
}

#[test]
fn a_workers_huge_evidence_is_no_evidence() {
    let user = User::new();
    wrap_codex(&user, "");
    user.write(PLAN_PATH, plan("true") + "  Tier: light\n  QA: look\n");
    user.model.answer_with(|request| {
        let brief = request.messages("user").pop().unwrap();
        let file = brief.split([' ', '`', '\n']).find(|word| word.starts_with(".omo/evidence/")).unwrap();
        let file = file.trim_end_matches(['.', ',', ':']);
        let fill = format!("mkdir -p $(dirname {file}) && head -c $(cat size) /dev/zero | tr '\\0' x >{file}");
        if request.tool_outputs().is_empty() { shell(fill) } else { say("Done.") }
    });
    for (size, standing) in [(16, "1 of 1 tasks verified"), ((16 << 20) + 1, "unverified")] {
        user.sh(&format!("echo {size} >size && git add size && git commit -qm Size")).ok();
        refusal(&user, &format!("team 1 {PLAN_PATH} --attempts 1")).says(standing);
    }
}

#[test]
fn the_start_of_a_huge_ignore_file_holds_outside_git() {
    let user = User::new();
    fs_err::remove_dir_all(user.project.join(".git")).unwrap();
    user.write(PLAN_PATH, plan("true"));
    user.write(".gitignore", "log\n# ");
    lengthen(&user.project.join(".gitignore"), HUGE);
    refusal(&user, "verify quoting").ok();
    user.write("log", "more");
    refusal(&user, "status --check").ok();
}
