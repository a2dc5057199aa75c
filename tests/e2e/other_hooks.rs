//! What doctor says of hooks that are not omo's.

use serde_json::{Value, json};

use crate::gate::marker::assert_has;
use crate::support::*;

fn at_start(matcher: &str, commands: &[&str], seconds: u32) -> String {
    let hook = |command| json!({"type": "command", "command": command, "timeout": seconds});
    let hooks: Vec<_> = commands.iter().map(hook).collect();
    json!({"hooks": {"SessionStart": [{"matcher": matcher, "hooks": hooks}]}}).to_string()
}

fn add_other_plugin(user: &User, hooks: String) {
    let market = user.scratch("market");
    let entry = json!({"name": "other", "source": {"source": "local", "path": "./other"}});
    write(
        market.join(".agents/plugins/marketplace.json"),
        json!({"name": "elsewhere", "plugins": [entry]}).to_string(),
    );
    write(market.join("other/.codex-plugin/plugin.json"), r#"{"name": "other"}"#);
    write(market.join("other/hooks/hooks.json"), hooks);
    write(market.join("other/answer"), "{broken");
    user.codex(&["plugin", "marketplace", "add", market.to_str().unwrap()]).ok();
    user.codex(&["plugin", "add", "other@elsewhere"]).ok();
}

fn after_running(user: &User) -> Value {
    let report = user.omo(&["doctor", "--run-hooks", "--json"]).ok().json();
    report["checks"].as_array().unwrap().iter().find(|check| check["id"] == "other_hooks").unwrap().clone()
}

#[test]
fn doctor_names_a_slow_or_malformed_hook_and_its_file() {
    let user = User::with_omo();
    let (own, projects) = (user.codex_home.join("hooks.json"), user.project.join(".codex/hooks.json"));
    let good = ["echo plain words", r#"echo '{"systemMessage":"hi"}'"#];
    write(&own, at_start("startup", &[good[0], good[1], r#"echo '{"decision":1}'"#, "exit 3"], 30));
    write(&projects, at_start("", &["sleep 600"], 1));
    add_other_plugin(&user, at_start("", &[r#"cat "$PLUGIN_ROOT/answer""#], 30));
    user.approve_hooks();

    let check = after_running(&user);
    let lines: Vec<_> = check["detail"].as_str().unwrap().lines().collect();
    let (own, projects) = (own.to_str().unwrap(), projects.to_str().unwrap());
    let faults = [
        ["sleep 600", projects, "is slow"],
        ["decision", own, "JSON that Codex rejects"],
        ["exit 3", own, "fails"],
        ["/answer", "elsewhere/other", "JSON that Codex rejects"],
    ];
    for fault in faults {
        assert_has(lines.iter().find(|line| line.contains(fault[0])).unwrap_or(&""), &fault);
    }
    assert_eq!(lines.iter().filter(|line| line.contains("rejects") || line.contains("fails")).count(), 3);
    assert_eq!((lines.len(), &check["status"]), (faults.len() + good.len(), &json!("degraded")));

    let turn = user.app_server().turn("hello");
    assert_eq!(turn.hooks.iter().filter(|hook| hook.status == "failed").count(), faults.len(), "Codex disagrees");
}

#[test]
fn doctor_runs_a_hook_only_when_asked_and_only_if_codex_would() {
    let user = User::with_omo();
    let (file, projects) = (user.codex_home.join("hooks.json"), user.project.join(".codex/hooks.json"));
    let event = user.project.join("event");
    write(&file, at_start("", &["cat > event"], 30));
    assert_eq!(after_running(&user)["status"], "ok");
    write(&projects, at_start("compact", &["touch compacted"], 30));
    user.approve_hooks();

    write(&projects, r#"{"hooks": {"#);
    let check = user.doctor_check("other_hooks");
    assert_has(check["detail"].as_str().unwrap(), &[projects.to_str().unwrap(), file.to_str().unwrap(), "--run-hooks"]);
    assert!(check["status"] == "degraded" && !event.exists(), "{check:#}");

    write(&projects, at_start("compact", &["touch compacted"], 30));
    after_running(&user);
    assert!(read(event).contains("SessionStart") && !user.project.join("compacted").exists());
}
