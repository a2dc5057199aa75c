//! The decision ledger and the wiki, at a usual size and at ten times that.

use serde_json::{Value, json};

use crate::measure::time;
use crate::support::User;

pub fn run() {
    for (decisions, pages) in [(200, 100), (2000, 1000)] {
        let user = User::with_omo();
        fill(&user, decisions, pages);
        let mut server = user.mcp_server();
        let (mut count, meta) = (0, user.hook_meta("s"));
        let mut case = |name: String, tool: &str, request: &dyn Fn(&str) -> (Vec<&str>, Value)| {
            let mut fresh = || {
                count += 1;
                format!("Entry {count}")
            };
            time(&format!("{name}, command"), 20, || drop(user.omo(&request(&fresh()).0).ok()));
            time(&format!("{name}, tool"), 20, || {
                let reply = server.call(tool, request(&fresh()).1, meta.clone());
                assert_ne!(reply["isError"], true, "{reply}");
            });
        };
        case(format!("Recall among {decisions} decisions"), "decisions_recall", &|_| {
            (vec!["decisions", "recall", "term7", "term42"], json!({"query": "term7 term42"}))
        });
        case(format!("Record after {decisions} decisions"), "decisions_record", &|summary| {
            (vec!["decisions", "record", summary, "--why", "speed"], json!({"summary": summary, "rationale": "speed"}))
        });
        case(format!("Query of {pages} pages of 3 KB"), "wiki_query", &|_| {
            (vec!["wiki", "query", "term7", "term42"], json!({"query": "term7 term42"}))
        });
        case(format!("Lint of {pages} pages"), "wiki_lint", &|_| (vec!["wiki", "lint"], json!({})));
        case(format!("Add to {pages} pages"), "wiki_add", &|title| {
            (vec!["wiki", "add", title, "--content", "text"], json!({"title": title, "content": "text"}))
        });
    }
}

pub fn fill(user: &User, decisions: usize, pages: usize) {
    let mut random = fastrand::Rng::with_seed(1);
    let mut prose = |words: usize| (0..words).map(|_| format!("term{} ", random.u32(..5000))).collect::<String>();
    let line = |number: usize| {
        let event = json!({
            "event_id": format!("e{number}"), "type": "decision-recorded", "decision_id": format!("d{number}"),
            "summary": prose(10), "rationale": prose(30), "scope": format!("area{}", number % 20), "evidence": ["a.md"],
        });
        format!("{event}\n")
    };
    user.write(".omo/decisions/ledger.jsonl", (0..decisions).map(line).collect::<String>());
    for number in 0..pages {
        // Real pages are seldom pure ASCII, which is the quick case.
        let body = format!("{}— see [[Page {}]].", prose(340), (number + 1) % pages);
        user.write(&format!(".omo/wiki/page-{number}.md"), format!("---\ntitle: Page {number}\n---\n\n{body}\n"));
    }
}
