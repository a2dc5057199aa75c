//! `omo session search` and `session_search`, over transcripts that the real Codex wrote and over odd ones.

use std::path::{Path, PathBuf};

use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use serde_json::{Value, json};

use crate::support::*;

/// Each hit as `role: text`.
#[track_caller]
fn hits(user: &User, arguments: &[&str]) -> Vec<String> {
    let found = user.omo(&[&["session", "search", "--json"], arguments].concat()).ok().json();
    let shown = |hit: &Value| format!("{}: {}", hit["role"].as_str().unwrap(), hit["text"].as_str().unwrap().trim());
    found["hits"].as_array().unwrap().iter().map(shown).collect()
}

fn record(time: &str, kind: &str, payload: Value) -> String {
    format!("{}\n", json!({"timestamp": time, "type": kind, "payload": payload}))
}

fn said(day: u8, text: &str) -> String {
    let message = json!({"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]});
    record(&format!("2020-01-{day:02}T12:00:00Z"), "response_item", message)
}

fn transcript(user: &User, file: &str, project: &Path, records: &[String]) -> PathBuf {
    let path = user.codex_home.join(file);
    let meta = json!({"id": format!("id-{}", path.file_stem().unwrap().display()), "cwd": project});
    write(&path, record("2020-01-01T00:00:00Z", "session_meta", meta) + &records.concat());
    path
}

#[test]
fn real_transcripts_give_one_hit_for_each_thing_said_or_done() {
    for model in ["gpt-6.2-astra", "gpt-5.5"] {
        let user = User::new();
        user.write("AGENTS.md", "Mind the wombat.\n");
        user.write("notes.txt", "first\nthe \"okapi\" is in C:\\zoo\nlast\n");
        user.model.script([
            shell("cat notes.txt # \"quagga\""),
            patch("*** Begin Patch\n*** Add File: a.txt\n+a \"numbat\" naps\n*** End Patch").tokens(10_000_000),
            say("A summary."),
            say("The Élan is fed."),
        ]);
        user.codex(&["exec", "-m", model, "Feed the \"Zebra\"\nin C:\\pen 하늘"]).ok();

        for query in ["zebra", "\"zebra\"\nin C:\\pen", "하늘", "\"\r\n"] {
            assert!(hits(&user, &[query]).contains(&"user: Feed the \"Zebra\"\nin C:\\pen 하늘".into()), "{query}");
        }
        assert_eq!(hits(&user, &["élan"]), ["assistant: The Élan is fed."]);
        for query in ["zebra", "\"okapi\" is in C:\\zoo", "okapi", "# \"quagga\"", "quagga", "\"numbat\"", "numbat"] {
            assert_eq!(hits(&user, &[query]).len(), 1, "{model} {query}: {:#?}", hits(&user, &[query]));
        }
        for query in ["wombat", "You are Codex", "input_text", "turn_id", "V8 isolate", "environment_context", "nlast"]
        {
            assert_eq!(hits(&user, &[query]), [""; 0], "{model} {query}");
        }
        assert_eq!(hits(&user, &["zebra", "--case-sensitive"]), [""; 0]);
        assert_eq!(
            hits(&user, &["élan", "--context", "2", "--since", "1h", "--project", "current"]),
            ["assistant: …e Élan i…"]
        );
    }
}

#[test]
fn a_subagents_copy_of_the_history_adds_no_hit() {
    let user = User::new();
    let wait = call(Some("collaboration"), "wait_agent", json!({"timeout_ms": 60_000}));
    user.model.script([spawn(json!({"task_name": "t", "message": "Count"})), wait]);
    user.model.script_lane(Lane::Subagent, [say("Seven okapis.")]);
    user.exec("Count the zebras").ok();
    assert_eq!((hits(&user, &["zebras"]).len(), hits(&user, &["okapis"]).len()), (1, 1));
}

#[test]
fn hits_come_newest_first_within_the_filters() {
    let user = User::new();
    user.omo(&["session", "search", "kiwi"]).ok().says("No match");
    transcript(&user, "sessions/a.jsonl", &user.project.join("src"), &[said(2, "kiwi 2"), said(9, "kiwi 9")]);
    transcript(&user, "archived_sessions/b.jsonl", &user.home.join("project-Two"), &[said(5, "kiwi 5")]);
    let old = transcript(&user, "sessions/c.jsonl.zst", Path::new("/other"), &[said(1, "kiwi 1")]);
    write(&old, compress_to_vec(read(&old).as_bytes(), CompressionLevel::Fastest));

    for (flags, days) in [
        (&[][..], "9521"),
        (&["--limit", "2"], "95"),
        (&["--since", "2020-01-05"], "95"),
        (&["--since", "7d"], ""),
        (&["--project", "current"], "92"),
        (&["--project", "t-two"], "5"),
        (&["--session", "id-b"], "5"),
    ] {
        assert_eq!(hits(&user, &[&["kiwi"], flags].concat()).concat().replace("user: kiwi ", ""), days, "{flags:?}");
    }
    user.omo(&["session", "search", "kiwi", "--limit", "3"]).ok().says("older matches");
    user.omo(&["session", "search", "kiwi", "--since", "soon"]).failed().says("7d, 24h");
    user.omo(&["session", "search", "kiwi", "--limit", "0"]).failed().says("from 1 to");
    user.omo(&["session", "search", " "]).failed().says("is empty");
}

#[test]
fn odd_lines_and_files_hide_nothing_else() {
    let user = User::new();
    let records = [
        said(1, "kiwi before").replace('\n', "\r\n").replace("\":", "\": "),
        said(2, &"kiwi ".repeat(2_000_000)),
        "not JSON, kiwi\n".to_owned(),
        said(3, "kiwi \x1b[2J café").replace('é', "\\u00e9"),
        said(4, "kiwi cut short")[..120].to_owned(),
    ];
    transcript(&user, "sessions/a.jsonl", &user.project, &records);
    write(user.codex_home.join("sessions/b.jsonl.zst"), "not zstd");
    assert_eq!(hits(&user, &["kiwi"]), ["user: kiwi \x1b[2J café", "user: kiwi before"]);
    let ran = user.omo(&["session", "search", "CAFÉ"]).ok().says("kiwi").says("b.jsonl.zst was not searched");
    assert!(!ran.stdout.contains('\x1b') && ran.stderr.matches("passed over a line").count() == 1, "{ran}");
}

#[test]
fn a_large_file_loses_no_line_between_its_parts() {
    let user = User::new();
    // Line ends fall on every power of two from 16 KB up, and then just beside them.
    for shift in [0, 1, 2] {
        let line = |number: usize, size: usize| {
            let text = format!("kiwi {number:03}");
            said(1, &(text.clone() + &" ".repeat(size - said(1, &text).len())))
        };
        let lines: String =
            (0..300).map(|number| line(number, if number == 0 { 16383 + shift } else { 16384 })).collect();
        write(user.codex_home.join("sessions/a.jsonl"), lines);
        let expected: Vec<_> = (0..300).rev().map(|number| format!("user: kiwi {number:03}")).collect();
        assert_eq!(hits(&user, &["kiwi", "--limit", "1000"]), expected);
    }
}

#[test]
fn the_model_searches_this_project_within_its_sandbox() {
    let user = User::with_omo();
    let own = transcript(&user, "sessions/a.jsonl", &user.project, &[said(1, "kiwi here")]);
    transcript(&user, "sessions/b.jsonl", Path::new("/other"), &[said(2, "kiwi elsewhere")]);
    user.model.script([mcp("omo", "session_search", json!({"query": "kiwi"}))]);
    user.exec("look back").ok();
    let reply = user.model.last_request().last_tool_output();
    assert!(reply.contains("kiwi here") && reply.matches("kiwi").count() == 1, "{reply}");

    let mut meta = user.hook_meta("thread");
    let entries = &mut meta["codex/sandbox-state"]["permissionProfile"]["file_system"]["entries"];
    entries[3] = json!({"path": {"type": "path", "path": own}, "access": "deny"});
    let arguments = json!({"query": "kiwi", "project": "all", "session": "id-"});
    let reply = user.mcp_server().call("session_search", arguments, meta).to_string();
    assert!(reply.contains("kiwi elsewhere") && reply.contains("denies") && !reply.contains("kiwi here"), "{reply}");
}
