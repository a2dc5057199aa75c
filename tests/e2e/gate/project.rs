//! A small project with a real bug, and the steps that a model takes in it.

use serde_json::{Value, json};

use crate::support::{Step, User, mcp, patch, shell};

pub const PLAN_PATH: &str = ".omo/plans/quoting.md";
pub const CHECK: &str = "node csv.test.js";
pub const PLAN: &str = "# Quoting

## Todos
- [ ] 1. Quote names that contain commas
  Verify: `node csv.test.js`
";

const CODE: &str = "exports.field = (text) => text;\n";
const TEST: &str = r#"const assert = require("node:assert");
const { field } = require("./csv.js");
assert.equal(field("Basil"), "Basil");
assert.equal(field("Kale, red"), '"Kale, red"');
"#;

/// omo is installed, the bug is committed, and the plan is written.
pub fn user_with(plan: &str) -> User {
    let user = User::with_omo();
    user.write("csv.js", CODE);
    user.write("csv.test.js", TEST);
    user.sh("git add . && git commit -qm 'Add the exporter'").ok();
    user.write(PLAN_PATH, plan);
    user
}

pub fn fix() -> Step {
    patch(format!(
        "*** Begin Patch\n*** Update File: csv.js\n@@\n-{CODE}+exports.field = (text) => (text.includes(',') ? `\"${{text}}\"` : text);\n*** End Patch"
    ))
}

pub fn tick_all() -> Step {
    shell(format!(r"perl -pi -e 's/\[ \]/[x]/' {PLAN_PATH}"))
}

pub fn tool(name: &str, arguments: Value) -> Step {
    mcp("omo", name, arguments)
}

pub fn on_task(name: &str, task: &str) -> Step {
    tool(name, json!({ "task": task }))
}

/// The newest run of `omo status --json`.
#[track_caller]
pub fn newest_run(user: &User) -> Value {
    user.omo(&["status", "--json"]).ok().json()["runs"][0].clone()
}

/// What omo continued the turn with, oldest first.
pub fn continuations(user: &User) -> Vec<String> {
    user.model.last_request().messages("user").into_iter().filter(|text| text.starts_with("<hook_prompt")).collect()
}
