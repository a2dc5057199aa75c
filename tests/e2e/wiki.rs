//! `omo wiki`, and the model's tools for it.

use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::support::*;

const PAGE: &str = "---\ntitle: \"Tide tables\"\ntags: [\"sea\", \"a, b\"]\ncreated: 2020-01-02T03:04:05.000Z\n\
    updated: 2020-01-02T03:04:05.000Z\nsources: []\nlinks: []\ncategory: pattern\nconfidence: high\n\
    # by hand\nowner:   harbour\nschemaVersion: 1\n---\n\n# Tide tables\n\nHeights are in metres.  \n";

fn wiki(user: &User, words: &[&str]) -> Ran {
    user.omo(&[&["wiki"], words].concat())
}

fn add(user: &User, title: &str, content: &str) -> Value {
    wiki(user, &["add", title, "--content", content, "--json"]).ok().json()["page"].clone()
}

fn found(user: &User, words: &[&str]) -> Value {
    let reply = wiki(user, &[words, &["--json"]].concat()).ok().json();
    reply["pages"].as_array().unwrap().iter().map(|page| page["title"].clone()).collect()
}

#[test]
fn flags_and_json_input_reach_the_same_pages() {
    let user = User::new();
    let title = "Say \"hi\": #1 \\ done";
    let input = json!({"title": title, "content": "Boats wait.\u{1b}[2J", "tags": ["x, y"], "category": "Pattern"});
    wiki(&user, &["add", "--input", &input.to_string()]).ok().says(".omo/wiki/say-hi-1-done.md");
    user.write("src/text.md", "- They float.\r\n");
    wiki(&user, &["add", "--title", "Boats", "--file", "src/text.md", "--tags", "sea,hull"]).ok();

    assert_eq!(found(&user, &["query", "boat"]), json!(["Boats", title]));
    assert_eq!(found(&user, &["query", "--input", r#"{"query": "boat", "limit": 1}"#]), json!(["Boats"]));
    assert_eq!(found(&user, &["query", "boat", "--category", "pattern"]), json!([title]));
    assert_eq!(found(&user, &["list", "--tags", "HULL"]), json!(["Boats"]));
    let page = wiki(&user, &["read", "--input", r#"{"page": "say-hi-1-done"}"#, "--json"]).ok().json();
    assert_eq!((&page["title"], &page["tags"]), (&json!(title), &json!(["x, y"])));
    assert!(!wiki(&user, &["read", title]).ok().says("Boats wait.").stdout.contains('\u{1b}'));
    user.run("/bin/sh", &["-c", "cd src && \"$0\" wiki read boats", &tools::omo().to_string_lossy()])
        .ok()
        .says("float");

    wiki(&user, &["read", "../../src/text.md"]).failed().says("has no page");
    wiki(&user, &["add", "New", "--content", "x", "--category", "misc"]).failed().says("use one of architecture");
    wiki(&user, &["add", "--input", r#"{"title": "New", "text": "x"}"#]).failed().says("unknown field `text`");
    wiki(&user, &["query", "?!"]).failed().says("no words");
}

#[test]
fn add_never_replaces_a_page() {
    let user = User::new();
    let names = ["C++", "C#", "Index", "🙂", "../../up", "NUL"].map(|title| add(&user, title, "One."));
    assert_eq!(names, ["c.md", "c-2.md", "index-2.md", "page.md", "up.md", "nul-2.md"]);
    user.write(".omo/wiki/broken.md", "---\ntitle: Broken\n");
    let before = Snapshot::of(&user.project);
    wiki(&user, &["add", "c#", "--content", "One."]).ok().says("nothing was written");
    wiki(&user, &["add", "c#", "--content", "Two."]).failed().says("c-2.md has that title already");
    wiki(&user, &["ingest", "Broken", "--content", "Two."]).failed().says("front matter has no end");
    before.assert_same(&Snapshot::of(&user.project));

    let script = "for n in 1 2 3 4 5 6 7 8; do \"$0\" wiki ingest Shared --content note$n & done; wait";
    user.run("/bin/sh", &["-c", script, &tools::omo().to_string_lossy()]).ok();
    assert_eq!(user.read(".omo/wiki/shared.md").matches("\nnote").count(), 8);
}

#[test]
fn a_page_of_oh_my_codex_keeps_every_byte_that_is_not_changed() {
    let (user, path) = (User::new(), "omx_wiki/tides.md");
    let forms: [fn(&str) -> String; 3] =
        [str::to_owned, |text| format!("\u{feff}{}", text.replace('\n', "\r\n")), |text| text.replace('\n', "\r")];
    for saved in forms {
        for tags in [r#" ["sea", "a, b"]"#, "\n  - sea\n  - 'a, b'", " [sea, “a, b”] # two"] {
            user.write(path, saved(&PAGE.replace(r#" ["sea", "a, b"]"#, tags)));
            wiki(&user, &["add", "tide tables", "--append", "--content", "Times are UTC.", "--tags", "time"]).ok();
            let page = wiki(&user, &["read", "tides", "--json"]).ok().json();
            let now = page["updated"].as_str().unwrap();
            let expected = PAGE.replace("b\"]", "b\", \"time\"]") + "\nTimes are UTC.\n";
            let expected = expected.replace("updated: 2020-01-02T03:04:05.000Z", &format!("updated: {now}"));
            assert!(!now.starts_with("2020"));
            assert_eq!(user.read(path), saved(&expected));
        }
    }
    user.write("omx_wiki/plain.md", "# By hand\nNo front matter");
    wiki(&user, &["ingest", "By hand", "--content", "More."]).ok();
    assert!(user.read("omx_wiki/plain.md").ends_with("---\n# By hand\nNo front matter\n\nMore.\n"));
    assert!(!user.project.join(".omo/wiki").exists());
}

#[test]
fn queries_work_in_other_languages() {
    let user = User::new();
    let cases = [
        ("数据库", "连接池的大小是二十。", "连接池多大"),
        ("キャッシュ", "サーバーの設定を保存する。", "ｻｰﾊﾞｰ"),
        ("배포", "서버는 금요일에 멈춘다.", "금요일은"),
        ("Очередь", "Задачи хранятся в памяти.", "ЗАДАЧИ"),
        ("Straßen", "Die Größe zählt.", "GRÖSSE"),
        ("Menu", "Le cafe\u{301} est fermé.", "café"),
        ("ฐานข้อมูล", "สำรองทุกวัน", "สำรอง"),
        ("भंडार", "फ़ाइलें यहाँ सुरक्षित हैं", "सुरक्षित"),
    ];
    cases.iter().for_each(|(title, content, _)| drop(add(&user, title, content)));
    for (title, content, query) in cases {
        assert_eq!(found(&user, &["query", query]), json!([title]), "{query}");
        wiki(&user, &["read", title]).ok().says(content);
    }
}

#[test]
fn lint_names_each_kind_of_fault() {
    let user = User::new();
    user.write("omx_wiki/tide-tables.md", PAGE);
    user.write("omx_wiki/index.md", "[[Never linted]]");
    add(
        &user,
        "Home",
        "[[Tide tables]], [old](tide-tables-old.md#top), [[Home]], `[[code]]`, [site](https://a.test/b.md)",
    );
    let old = format!("---\nconfidence: Low\ncategory: misc\n---\n{}", "word ".repeat(3000));
    user.write("omx_wiki/tide-tables-old.md", old);
    wiki(&user, &["lint"]).ok();
    wiki(&user, &["ingest", "Home", "--content", "[[Gone]]"]).ok();
    user.write("omx_wiki/latin.md", b"caf\xe9");
    user.write("omx_wiki/huge.md", vec![b'x'; (1 << 20) + 1]);
    let report = wiki(&user, &["lint", "--json"]).failed().says("limit of 1 MB").says("save it as UTF-8").json();
    let row = |issue: &Value| format!("{} {}", issue["page"].as_str().unwrap(), issue["type"].as_str().unwrap());
    assert_eq!(
        report["issues"].as_array().unwrap().iter().map(row).collect::<Vec<_>>(),
        [
            "home.md broken-ref",
            "huge.md unreadable",
            "latin.md unreadable",
            "tide-tables-old.md front-matter",
            "tide-tables-old.md oversized",
            "tide-tables-old.md structural-contradiction",
            "tide-tables.md stale",
            "home.md orphan",
            "tide-tables-old.md low-confidence",
        ]
    );
    wiki(&user, &["list"]).ok().says("3 pages").says("unreadable: huge.md, latin.md");
}

#[test]
fn codex_uses_the_wiki_within_its_sandbox() {
    let user = User::with_omo();
    let expect = |sandbox: &str, calls: &[(&str, Value, &str)]| {
        user.model.script(calls.iter().map(|(tool, arguments, _)| mcp("omo", tool, arguments.clone())));
        user.codex(&["exec", "--json", "--sandbox", sandbox, "go"]).ok();
        let outputs = user.model.last_request().tool_outputs();
        assert_eq!(outputs.len(), calls.len());
        for (output, (_, _, expected)) in outputs.iter().zip(calls) {
            assert!(output.contains(expected) && !output.contains("private words"), "{output}");
        }
    };
    let page = |title| json!({"title": title, "content": "Ropes fray.", "append": true});
    write(user.home.join("notes/diary.md"), "private words");
    user.write(".omo/wiki/tides.md", PAGE);
    symlink(user.home.join("notes/diary.md"), user.project.join(".omo/wiki/diary.md")).unwrap();
    expect(
        "workspace-write",
        &[
            ("wiki_add", page("Ropes"), "Created"),
            ("wiki_query", json!({"query": "fray private"}), "Ropes fray."),
            ("wiki_lint", json!({}), "tides.md stale"),
            ("wiki_read", json!({"page": "diary"}), "leads out of"),
            ("wiki_add", page("Diary"), "leads out of"),
        ],
    );
    expect(
        "read-only",
        &[("wiki_add", page("Knots"), "may not be written"), ("wiki_read", json!({"page": "Ropes"}), "never outranks")],
    );
    assert!(!user.project.join(".omo/wiki/knots.md").exists());

    let mut meta = user.hook_meta("thread");
    meta["codex/sandbox-state"]["permissionProfile"]["file_system"]["entries"][3] =
        json!({"path": {"type": "path", "path": user.project.join(".omo/wiki/tides.md")}, "access": "deny"});
    let reply = user.mcp_server().call("wiki_query", json!({"query": "metres"}), meta).to_string();
    assert!(reply.contains("0 pages") && reply.contains("tides.md"), "{reply}");

    fs_err::remove_dir_all(user.project.join(".omo/wiki")).unwrap();
    symlink(user.home.join("notes"), user.project.join("omx_wiki")).unwrap();
    expect(
        "workspace-write",
        &[("wiki_query", json!({}), "leads out of"), ("wiki_add", page("Knots"), "leads out of")],
    );
    assert_eq!(Snapshot::of(&user.home.join("notes")).paths(), ["", "diary.md"]);
    assert_eq!(read(user.home.join("notes/diary.md")), "private words");
}
