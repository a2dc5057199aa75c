//! `omo decisions`, and the model's tools for the ledger.

use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::support::*;

const LEDGER: &str = ".omo/decisions/ledger.jsonl";

fn decisions(user: &User, words: &[&str]) -> Ran {
    user.omo(&[&["decisions"], words].concat())
}

fn id(ran: Ran) -> String {
    ran.ok().json()["id"].as_str().unwrap().to_owned()
}

fn record(user: &User, summary: &str, more: &[&str]) -> String {
    id(decisions(user, &[&["record", summary, "--why", "it suits us", "--json"], more].concat()))
}

/// One field of each decision that `list` shows.
fn listed(user: &User, words: &[&str], field: &str) -> Value {
    let list = decisions(user, &[&["list", "--json"], words].concat()).ok().json();
    list["decisions"].as_array().unwrap().iter().map(|decision| decision[field].clone()).collect()
}

fn recorded(name: &str, summary: &str) -> String {
    let event = json!({
        "event_id": format!("event-{name}"), "type": "decision-recorded", "decision_id": name, "summary": summary,
        "rationale": "measured", "project": "shop", "scope": "cart", "evidence": ["notes.md"],
    });
    format!("{event}\n")
}

fn superseded(old: &str, new: &str) -> String {
    let event = json!({
        "event_id": format!("{old}-{new}"), "type": "decision-superseded", "old_decision_id": old,
        "new_decision_id": new, "reason": "slow",
    });
    format!("{event}\n")
}

#[test]
fn decisions_are_superseded_and_voided_by_appending() {
    let user = User::new();
    let (old, new) = (record(&user, "Poll", &[]), record(&user, "Push", &["--scope", "Sync"]));
    let start = user.read(LEDGER);
    decisions(&user, &["supersede", &old[..8], &new, "--reason", "battery"]).ok();
    let newest = record(&user, "Push in batches", &["--supersedes", &new, "--scope", "sync"]);
    let spare = record(&user, "Cache forever", &[]);
    decisions(&user, &["void", &spare, "--reason", "wrong"]).ok();
    assert_eq!(listed(&user, &[], "summary"), json!(["Push in batches"]));
    assert_eq!(listed(&user, &["--all"], "status"), json!(["voided", "active", "superseded", "superseded"]));
    assert_eq!(listed(&user, &["--all", "--scope", "SYNC"], "decision_id"), json!([newest, new]));
    assert_eq!(listed(&user, &["--all", "push", "batch"], "decision_id"), json!([newest, new]));

    let ledger = user.read(LEDGER);
    assert!(ledger.starts_with(&start) && ledger.lines().all(|line| line.starts_with(r#"{"format":1,"#)));
    assert_eq!(record(&user, "Push in batches", &["--supersedes", &new, "--scope", "sync"]), newest);
    decisions(&user, &["supersede", &old, &new, "--reason", "battery"]).ok().says("nothing was written");
    decisions(&user, &["void", &spare, "--reason", "wrong"]).ok().says("nothing was written");
    for (words, refusal) in [
        (&["supersede", &newest, &old, "--reason", "r"][..], "cycle"),
        (&["supersede", &newest, &newest, "--reason", "r"], "cycle"),
        (&["supersede", &newest, &spare, "--reason", "r"], "is voided already"),
        (&["void", "nothing", "--reason", "r"], "no decision `nothing`"),
        (&["record", "New", "--why", "r", "--supersedes", &old], "is superseded already"),
        (&["record", "Push in batches", "--scope", "sync", "--why", "other"], "with other details"),
        (&["record", " ", "--why", "r"], "the summary is empty"),
        (&["record", &"x".repeat(501), "--why", "r"], "limit of 500"),
        (&["record", "New", "--why", "r", "--review-by", "01/02/2030"], "YYYY-MM-DD"),
        (&["correction", "open", "nothing", "--evidence", "e"], "no decision"),
        (&["correction", "resolve", &old, "--evidence", "e"], "no correction"),
    ] {
        decisions(&user, words).failed().says(refusal);
    }
    assert_eq!(user.read(LEDGER), ledger);
}

#[test]
fn a_decision_is_stale_without_evidence_past_its_review_or_under_correction() {
    let user = User::new();
    record(&user, "Bare", &[]);
    record(&user, "Due", &["--evidence", "a", "--review-by", "2001-02-03"]);
    let sound = record(&user, "Sound", &["--evidence", "a", "--review-by", "2999-01-01"]);
    assert_eq!(listed(&user, &[], "stale"), json!([[], ["its review was due on 2001-02-03"], ["it has no evidence"]]));

    let open = || id(decisions(&user, &["correction", "open", &sound, "--evidence", "fails offline", "--json"]));
    let correction = open();
    assert_eq!(open(), correction);
    decisions(&user, &["recall", "sound"]).ok().says("defect: fails offline").says("a correction to it is open");
    decisions(&user, &["correction", "resolve", &correction, "--evidence", "test passes"]).ok();
    assert_eq!(listed(&user, &["sound"], "stale"), json!([[]]));
    decisions(&user, &["list"]).ok().says("3 decisions and 0 corrections");
}

#[test]
fn lazybuddys_ledger_opens_however_it_was_saved() {
    let (user, path) = (User::new(), ".lazybuddy/decisions/ledger.jsonl");
    let clean = [recorded("a", "Cookies"), recorded("b", "Sessions"), superseded("a", "b")].concat();
    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n\r\n"));
    for saved in [clean.repeat(2), windows, clean.trim_end().to_owned()] {
        user.write(path, &saved);
        record(&user, "Tokens", &[]);
        assert_eq!(listed(&user, &[], "summary"), json!(["Tokens", "Sessions"]));
        assert!(user.read(path).starts_with(&saved) && !user.project.join(LEDGER).exists());
    }
    user.write(LEDGER, "");
    decisions(&user, &["list"]).failed().says("both");
}

#[test]
fn a_bad_line_is_named_and_nothing_is_written_after_it() {
    let user = User::new();
    let start = [recorded("a", "A"), recorded("b", "B"), superseded("a", "b")].concat();
    for (bad, cause) in [
        ("<<<<<<< HEAD\n".to_owned(), "not a JSON object"),
        ("{\"event_id\":\"x\n".to_owned(), "EOF"),
        ("{\"event_id\":\"x\",\"type\":\"guess\"}\n".to_owned(), "unknown variant `guess`"),
        ("{\"format\":2}\n".to_owned(), "upgrade omo"),
        (recorded("a", "Other"), "other content"),
        (superseded("b", "a"), "cycle"),
        (superseded("b", "c"), "no decision `c`"),
    ] {
        user.write(LEDGER, format!("{start}{bad}"));
        for words in [&["list"][..], &["record", "C", "--why", "w"]] {
            decisions(&user, words).failed().says(&format!("line 4 of {LEDGER} (byte {})", start.len())).says(cause);
        }
        assert_eq!(user.read(LEDGER), format!("{start}{bad}"));
    }
    user.write(LEDGER, vec![b'\n'; (16 << 20) + 1]);
    decisions(&user, &["list"]).failed().says("limit of 16 MB");
}

#[test]
fn an_append_cut_short_anywhere_costs_no_other_decision() {
    let user = User::new();
    record(&user, "First", &[]);
    let start = user.read(LEDGER).len();
    record(&user, "두 번째 \"결정\"", &[]);
    let whole = user.read(LEDGER);
    for end in (start + 1..whole.len() - 1).step_by(7).chain([whole.find('두').unwrap() + 1]) {
        user.write(LEDGER, &whole.as_bytes()[..end]);
        decisions(&user, &["list"]).ok().says("1 decision ").says("line 2 of").says("cut short");
        record(&user, "Third", &[]);
        assert_eq!(listed(&user, &[], "summary"), json!(["Third", "First"]));
        let aside = fs_err::read(user.project.join(format!("{LEDGER}.torn"))).unwrap();
        assert!(aside.ends_with(&[&whole.as_bytes()[start..end], b"\n"].concat()));
    }
}

#[test]
fn writers_side_by_side_lose_nothing_and_repeat_nothing() {
    let user = User::new();
    let script =
        "for n in 1 2 3 4 5 6 7 8; do for s in same own$n; do \"$0\" decisions record $s --why w & done; done; wait";
    assert_eq!(user.run("/bin/sh", &["-c", script, &tools::omo().to_string_lossy()]).ok().stderr, "");
    decisions(&user, &["list"]).ok().says("9 decisions");
}

#[test]
fn recall_fits_its_cap_and_keeps_text_as_text() {
    let user = User::new();
    let many: String = (0..300).map(|n| recorded(&format!("d{n}"), "購物車\u{1b}[2J保存在\n伺服器")).collect();
    user.write(LEDGER, many);
    let text = decisions(&user, &["recall", "購物車在哪"]).ok().says("300 decisions").says("more did not fit").stdout;
    assert!((7500..=8000).contains(&text.chars().count()) && !text.contains('\u{1b}') && !text.contains("\n伺"));
}

#[test]
fn codex_records_and_recalls_within_its_sandbox() {
    let user = User::with_omo();
    let turn = |sandbox: &str, steps: Vec<Step>| {
        user.model.script(steps);
        user.codex(&["exec", "--json", "--sandbox", sandbox, "go"]).ok();
        user.model.last_request().tool_outputs()
    };
    let add = |summary| mcp("omo", "decisions_record", json!({"summary": summary, "rationale": "the user said so"}));
    let recall = || mcp("omo", "decisions_recall", json!({}));
    user.write(LEDGER, recorded("old-one", "Cookies"));
    let void = mcp("omo", "decisions_amend", json!({"action": "void", "id": "old-one", "reason": "dropped"}));
    let outputs = turn("workspace-write", vec![add("Use tabs"), void, recall()]);
    assert!(outputs[2].contains("never outranks the current prompt") && outputs[2].contains("Use tabs"), "{outputs:?}");
    assert!(!outputs[2].contains("Cookies") && !user.model.requests()[0].body.to_string().contains("decisions_recall"));

    let ledger = user.read(LEDGER);
    let outputs = turn("read-only", vec![add("Use spaces"), recall()]);
    assert!(outputs[0].contains("may not be written") && outputs[1].contains("Use tabs"), "{outputs:?}");

    let outside = user.home.join("elsewhere");
    fs_err::rename(user.project.join(".omo/decisions"), &outside).unwrap();
    symlink(&outside, user.project.join(".omo/decisions")).unwrap();
    let outputs = turn("workspace-write", vec![add("Use spaces"), recall()]);
    assert!(outputs.len() == 2 && outputs.iter().all(|output| output.contains("leads out of")), "{outputs:?}");
    assert_eq!(read(outside.join("ledger.jsonl")), ledger);
}
