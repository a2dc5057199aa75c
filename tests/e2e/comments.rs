//! The comment checker, after a patch and as `omo comments`.

use serde_json::json;

use crate::support::{User, patch, say};

const WAIT: &str = "/** @param delay in ms */\nfunction wait(delay) {\n  sleep(delay);\n}\n";
const RENAME: &str = "*** Begin Patch\n*** Update File: wait.js\n@@\n-function wait(delay) {\n-  sleep(delay);\n\
    +function wait(millis) {\n+  // Changed to millis\n+  sleep(millis);\n*** End Patch";

fn told_after(user: &User, edit: &str) -> String {
    user.write("wait.js", WAIT);
    user.model.script([patch(edit), say("done")]);
    user.exec("edit it").ok();
    user.model.last_request().messages("developer").join("\n")
}

#[test]
fn flags_reach_the_models_next_request_unless_switched_off() {
    let user = User::with_omo();
    let told = told_after(&user, RENAME);
    assert!(told.contains("wait.js:1: names `delay`") && told.contains("wait.js:3: narrates"), "{told}");
    assert!(user.read("wait.js").contains("millis"));

    let noise: String = (0..20).map(|number| format!("+// NEW: step {number}\n+step();\n")).collect();
    let told = told_after(&user, &format!("*** Begin Patch\n*** Add File: new.js\n{noise}*** End Patch"));
    assert!(told.matches("narrates the change").count() == 6 && told.contains("and 14 more"), "{told}");

    user.write(".codex/omo.toml", "comments = false");
    assert!(!told_after(&user, RENAME).contains("wait.js:"));
}

#[test]
fn the_command_checks_the_working_tree_or_a_range() {
    let user = User::new();
    user.write("src/wait é.js", WAIT);
    user.write("old.py", "# Changed to 3\nx = 3\n");
    user.sh("git add . && git commit -qm Add").ok();
    user.omo(&["comments"]).ok().says("0 flags");

    user.write("src/wait é.js", WAIT.replace("(delay)", "(millis)").replace('\n', "\r\n"));
    user.write("new.py", "import a\n# Changed to 3\ny = 3\n# NEW: z\nz = 4\n");
    user.sh("rm old.py").ok();
    let narrates = json!({"path": "new.py", "line": 4, "kind": "narrates", "comment": "# NEW: z"});
    let stale = json!({
        "path": "src/wait é.js", "line": 1, "kind": "stale", "name": "delay", "comment": "/** @param delay in ms */"
    });
    assert_eq!(user.omo(&["comments", "--json"]).failed().json()["flags"], json!([stale, narrates]));

    user.sh("git add . && git commit -qm Rename").ok();
    user.write("binary.c", [0, 1]);
    user.omo(&["comments"]).ok().says("binary.c: not checked");
    for range in ["HEAD~1..HEAD", "HEAD^!"] {
        let report = user.omo(&["comments", range, "--json"]).failed().json();
        assert_eq!((&report["flags"], &report["unchecked"]), (&json!([narrates, stale]), &json!([])));
    }
    user.omo(&["comments", "nowhere"]).failed().says("name a revision");

    user.sh("git checkout -q --orphan fresh").ok();
    user.omo(&["comments"]).failed().says("new.py:2: narrates");
}
