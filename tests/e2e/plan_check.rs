//! `omo plan check` and `omo plan new`.

use serde_json::json;

use crate::support::*;

#[test]
fn a_new_plan_passes_its_check() {
    let user = User::new();
    user.omo(&["plan", "check"]).failed().says("omo plan new");
    let template = user.omo(&["plan", "new", "CSV", "export"]).ok().says("# Work plan: CSV export\n").stdout;
    assert_eq!(user.omo(&["plan", "new", "CSV export", "--json"]).ok().json()["template"], template);
    user.write(".omo/plans/csv-export.md", template);

    let summary = ".omo/plans/csv-export.md: 4 tasks (0 ticked), 3 checks, no faults\n";
    assert_eq!(user.omo(&["plan", "check"]).ok().stdout, summary);
    let report = user.omo(&["plan", "check", "csv", "export", "--json"]).ok().json();
    assert_eq!((&report["ok"], &report["tasks"][1]["blocked_by"]), (&json!(true), &json!(["1"])));
    user.omo(&["plan", "check", "import"]).failed().says(".omo/plans/csv-export.md");
}

#[test]
fn every_fault_of_a_file_anywhere_is_listed_by_line() {
    let user = User::new();
    let file = user.scratch("elsewhere").join("plan.md");
    write(&file, "\u{feff}## Todos\r\n* [ ] 1. a\r\n* [ ] 1. b\r\n  Verify: `true`\r\n* [ ] c\r\n");
    let path = file.to_str().unwrap();

    let ran = user.omo(&["plan", "check", path]);
    let places: Vec<_> = ran.stdout.lines().map(|line| line.split_once(": ").unwrap().0).collect();
    assert_eq!((ran.code, places.join(" ")), (Some(1), format!("{path}:2 {path}:3 {path}:5")));
    let report = user.omo(&["--json", "plan", "check", path]).failed().json();
    assert_eq!((&report["faults"][1]["code"], &report["faults"][1]["fatal"]), (&json!("duplicate_id"), &json!(true)));

    write(&file, b"\xff\xfe-\0");
    user.omo(&["plan", "check", path]).failed().says("save it as UTF-8");
}
