//! Notes, earlier sessions, and messages to the outside.

use serde_json::json;

use super::project::{Project, RUNS, time};
use crate::support::{Chat, read, write, write_program};

pub fn notes(project: &Project) {
    let (decisions, pages) = (200 * project.scale, 100 * project.scale);
    println!("  and {decisions} decisions, {pages} pages:");
    crate::memory::fill(&project.user, decisions, pages);
    project.command("wiki list", &format!("{pages} pages"));
    project.command("wiki read page-1", "[[Page 2]]");
    project.tool("wiki_read", json!({"page": "page-1"}), "[[Page 2]]");
    project.omo("wiki add Layout --content text", "Created");
    let more = || format!("wiki ingest Layout --content {}", fastrand::u64(..));
    time("omo wiki ingest", more, |line| project.omo(&line, "Added to"));
    project.command("decisions list", &format!("d{}", decisions - 1));
}

/// What changes an earlier record, so each run gets a new one.
pub fn amendments(project: &Project) {
    let id_from = |line: &str| {
        let ran = project.user.omo(&["decisions", "--json"].into_iter().chain(line.split(' ')).collect::<Vec<_>>());
        ran.ok().json()["id"].as_str().unwrap().to_owned()
    };
    let amend = |line: String| project.omo(&format!("decisions --json {line}"), r#""changed": true"#);
    let record = || id_from(&format!("record {} --why x --scope s", fastrand::u64(..)));
    let open = |id| format!("correction open {id} --evidence x");
    time("omo decisions void", record, |id| amend(format!("void {id} --reason x")));
    time(
        "omo decisions supersede",
        || [record(), record()],
        |[old, new]| amend(format!("supersede {old} {new} --reason x")),
    );
    time("omo decisions correction open", record, |id| amend(open(id)));
    time(
        "omo decisions correction resolve",
        || id_from(&open(record())),
        |id| amend(format!("correction resolve {id} --evidence y")),
    );
    time("decisions_amend", record, |id| {
        project.call("decisions_amend", json!({"action": "void", "id": id, "reason": "x"}), "void");
    });
}

pub fn sessions(project: &Project) {
    let real = project.user.real_transcript();
    let (text, count) = (read(&real), 100 * project.scale);
    println!("  and {count} sessions, {} MB:", (count * text.len()) >> 20);
    for number in 1..count {
        write(real.with_file_name(format!("rollout-{number}.jsonl")), &text);
    }
    // One match, so that the search cannot stop early.
    write(real, text.replace("hello", "quagga"));
    project.command("session search quagga", "quagga");
    project.tool("session_search", json!({"query": "quagga"}), "quagga");
}

pub fn messages(project: &Project) {
    let (user, chat) = (&project.user, Chat::start([]));
    write_program(user.program("claude"), "echo An answer");
    let question = format!("ask claude {}", "why?".repeat(250 * project.scale));
    time(&format!("omo ask, {} KB", project.scale), || (), |()| project.omo(&question, "An answer"));

    // A new address each time, or the row would time the pause that omo keeps between two messages to one.
    let turn_on = || {
        let settings = format!("[notify.discord]\nwebhook_url = '{}/discord/{}'\n", chat.url(), fastrand::u64(..));
        write(user.codex_home.join("omo.toml"), settings);
    };
    time("omo notify test, to a stand-in on loopback", turn_on, |()| project.omo("notify test", "discord"));
    assert_eq!(chat.posted().len(), RUNS + 1);
    project.command("notify log", "discord");
}
