use super::FaultCode::*;
use super::*;

#[track_caller]
fn spec_with(body: &str) -> Spec {
    let (spec, faults) = task_with(&format!("Verify: `true`\n{body}"));
    assert_eq!(faults, [], "{body}");
    spec
}

#[test]
fn dependencies() {
    for (body, ids) in [
        ("Blocked by: none", ""),
        ("Blocked by: None (can start at once)", ""),
        ("Depends on: —", ""),
        ("Blocked by: [] | Blocks: 1", ""),
        ("Parallelization: Wave 2 | Blocked by: 3, 1 | Blocks: 4", "1 3"),
        ("blocked-by: Task 1 and #2 (the parser). Blocks: 4", "1 2"),
        ("depends_on: [T1, T4]", "1 4"),
        ("- **Blocked By**: Tasks 2–4, 3", "2 3 4"),
        ("Blocked by：１、２", "1 2"),
        ("Blocked by: 1,\n  2", "1 2"),
        ("Blocked by:\n- 1\n- `3`", "1 3"),
        ("Blocked by: all todos", "1 2 3 4"),
    ] {
        assert_eq!(spec_with(body).blocked_by.join(" "), ids, "{body}");
    }
    let plan = parse("- [ ] T1: a\n- [ ] T2: b (depends_on: 1)\n- [ ] T3: c (x: y, depends_on: T1, T2, z: p)");
    assert_eq!((&*plan.items[1].spec.title, plan.items[1].spec.blocked_by.join(" ")), ("b", "T1".to_owned()));
    assert_eq!(plan.items[2].spec.blocked_by, ["T1", "T2"]);
}

#[test]
fn tiers_timeouts_inputs_and_qa() {
    for (value, tier) in
        [("V0", Tier::Docs), ("LIGHT (small)", Tier::Light), ("`v2`", Tier::Standard), ("heavy", Tier::Release)]
    {
        assert_eq!(spec_with(&format!("Tier: {value}")).tier, Some(tier));
    }
    for (value, secs) in [("90s", 90), ("10 minutes", 600), ("1h30m", 5400), ("3H", 10800)] {
        assert_eq!(spec_with(&format!("Timeout: {value}")).timeout_secs, Some(secs));
    }
    for body in
        ["Inputs: **/*.{a,b}, ./Makefile", "Inputs: `**/*.{a,b}` and `Makefile`.", "Inputs:\n- **/*.{a,b}\n- Makefile"]
    {
        assert_eq!(spec_with(body).inputs, ["**/*.{a,b}", "Makefile"], "{body}");
    }
    for (body, manual) in [
        ("QA: open it", true),
        ("QA: no row is lost", true),
        ("QA scenarios (manual):\n  Inputs: an empty file\n  Timeout: the server hangs", true),
        ("QA scenarios:\n```\nScenario: open it\n```", true),
        ("QA: N/A - only docs", false),
        ("QA:\nCommit: x", false),
    ] {
        assert_eq!(spec_with(body).manual_qa, manual, "{body}");
    }
}

#[test]
fn values_that_cannot_be_used_are_fatal() {
    let bad = ["Tier: big", "Tier: docs\nTier: light", "Timeout: 90", "Timeout: 4h", "Timeout: 0s", "Inputs: src/[a"];
    for body in bad.into_iter().chain(["Inputs: any CSV file", "Inputs: ../a", "Inputs: /a", "Inputs: src\\*.rs"]) {
        assert_eq!(task_with(&format!("Verify: `true`\n{body}")).1, [BadValue], "{body}");
    }
    for value in ["9", "the parser", "4-2", "1-999999999999999999999", "F1", "none, 2"] {
        assert_eq!(task_with(&format!("Verify: `true`\nBlocked by: {value}")).1, [UnknownDependency], "{value}");
    }
}

#[test]
fn details_keep_what_is_written_under_the_box() {
    assert_eq!(spec_with("Steps:\n  - one\n\nDone.").details, "Verify: `true`\nSteps:\n  - one\n\nDone.");
}
