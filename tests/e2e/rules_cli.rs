//! `omo rules` and the `rules_explain` tool.

use serde_json::{Value, json};

use crate::support::*;

fn with_rules(user: User) -> User {
    user.write("CONTEXT.md", "Amounts are in cents.");
    user.write(".cursor/rules/ts.mdc", "---\nglobs: *.ts, !*.test.ts\n---\nNo default exports.");
    user.write("web/package.json", "{}");
    user.write("web/.omo/rules/pages.md", "---\npaths:\n  - pages/**\n---\nOne page per file.");
    user
}

fn applying(report: &Value) -> Vec<&str> {
    let rules = report["rules"].as_array().unwrap().iter().filter(|rule| rule["applies"] == true);
    rules.map(|rule| rule["path"].as_str().unwrap()).collect()
}

#[test]
fn rules_are_explained_for_a_file_and_listed_without_one() {
    User::new().omo(&["rules"]).ok().says("No rules");
    let user = with_rules(User::new());
    let all = ["web/.omo/rules/pages.md", ".cursor/rules/ts.mdc", "CONTEXT.md"];
    assert_eq!(applying(&user.omo(&["rules", "--json"]).ok().json()), all);
    assert_eq!(applying(&user.omo(&["rules", "web/pages/new.ts", "--json"]).ok().json()), all);
    assert_eq!(applying(&user.omo(&["rules", "../elsewhere/a.ts", "--json"]).ok().json()), [""; 0]);
    user.omo(&["rules", "a.test.ts"]).ok().says("`!*.test.ts` excludes a.test.ts");

    user.write(".omo/rules/bad.md", "---\nglobs: src/{a,b\n---\nText");
    let report = user.omo(&["rules", "a.ts", "--json"]).failed().json();
    assert_eq!((&report["broken"][0]["path"], applying(&report)), (&json!(".omo/rules/bad.md"), all[1..].to_vec()));
}

#[test]
fn switches_are_honoured_and_shown() {
    let mut user = with_rules(User::new());
    user.set_env("CODEX_RULES_ENABLED_SOURCES", "context.md, .cursor/rule");
    let ran = user.omo(&["rules", "--json"]).ok().says("the nearest is `.cursor/rules`");
    assert_eq!(applying(&ran.json()), ["CONTEXT.md"]);
    for (name, value) in [("CODEX_RULES_MODE", "Static"), ("CODEX_RULES_DISABLED", "1")] {
        user.set_env(name, value);
        user.omo(&["rules"]).ok().says(&format!("because of {name}"));
    }
    user.write(".codex/omo.toml", "rules = false");
    user.omo(&["rules"]).ok().says("omo.toml");
}

#[test]
fn the_tool_explains_within_the_threads_sandbox() {
    let user = with_rules(User::with_omo());
    let mut meta = user.hook_meta("thread");
    let entries = &mut meta["codex/sandbox-state"]["permissionProfile"]["file_system"]["entries"];
    let denied = json!({"path": {"type": "path", "path": user.project.join(".cursor")}, "access": "deny"});
    entries.as_array_mut().unwrap().push(denied);

    let reply = user.mcp_server().call("rules_explain", json!({"path": "web/pages/a.ts"}), meta);
    let text = reply["content"][0]["text"].as_str().unwrap();
    assert!(text.contains("`pages/**` matches pages/a.ts"), "{text}");
    assert!(text.contains("ts.mdc: this thread's sandbox") && !text.contains("*.ts"), "{text}");
}
