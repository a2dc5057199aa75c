//! Limits on how many there are, and on a part of an input that is itself small enough.

use super::*;

#[test]
fn too_many_tasks_lines_or_globs_are_refused() {
    let user = User::new();
    let rule = |globs: String| format!("---\nglobs: {globs}\n---\nA rule.\n");
    for (file, text, arguments, limit) in [
        (".omo/plans/big.md", "- [ ] a\n".repeat(2001), "plan check big", "more than 2000 tasks"),
        ("mission.md", "- a\n".repeat(2001), "mission plan mission.md", "more than 2000 tasks"),
        ("screen.txt", "\n".repeat(100_001), "visual tui-check screen.txt", "100000 lines"),
        (".omo/rules/big.md", rule((0..1001).map(|it| format!("{it},")).collect()), "rules", "more than 1000 globs"),
        (".omo/rules/big.md", rule("a".repeat(1025)), "rules", "longer than 1024 bytes"),
    ] {
        user.write(file, text);
        refusal(&user, arguments).says(file).says(limit);
    }
}

#[test]
fn a_long_task_and_long_or_many_goals_are_refused() {
    let user = User::with_omo();
    wrap_codex(&user, "");
    // One argument may have 128 KB.
    user.write("third", "x".repeat(100_000));
    refusal(&user, "team $(cat third) $(cat third) $(cat third)").failed().says("the task is over 256 KB");

    let mut server = capped_server(&user);
    assert_has(&server.prompt(&format!("$ulw-loop {}", "x".repeat(300_000))).to_string(), &["longer than 256 KB"]);
    server.prompt("$ulw-loop tidy up");
    let goal = |title: String| json!({"title": title, "checks": ["true"]});
    for (goals, limit) in [
        (vec![goal("x".repeat(17_000))], "a goal is longer than 16 KB"),
        ((0..2001).map(|number| goal(number.to_string())).collect(), "at most 2000 goals"),
    ] {
        assert_has(&server.call("goals_declare", json!({"goals": goals})), &[limit]);
    }
}

#[test]
fn the_model_hears_which_files_of_a_patch_went_unchecked() {
    let user = User::with_omo();
    let mut editor = Editor::new(&user);
    editor.server = McpClient::start(capped(&user, "mcp"));
    let names: Vec<_> = (0..53).map(|number| format!("{number}.txt")).collect();
    let files: Vec<_> = names.iter().map(|name| (name.as_str(), "text")).collect();
    assert_has(&editor.patch(&files), &["first 50 files, and not the other 3"]);
}

#[test]
fn a_wiki_of_too_many_pages_or_bytes_is_refused() {
    let user = User::new();
    user.write("page", "word ".repeat(200_000));
    fs_err::create_dir_all(user.project.join(".omo/wiki")).unwrap();
    for (pages, limit) in [(0..135, "limit of 128 MB"), (135..10_001, "limit of 10000 pages")] {
        for number in pages {
            fs_err::hard_link(user.project.join("page"), user.project.join(format!(".omo/wiki/{number}.md"))).unwrap();
        }
        refusal(&user, "wiki list").failed().says(limit);
    }
}

#[test]
fn a_search_of_too_many_matches_stops() {
    let user = User::new().with_tools();
    (0..11).for_each(|number| user.write(&format!("{number}.js"), "a\n".repeat(10_000)));
    refusal(&user, "sg search a -l js").says("more than 100000 matches");
}

#[test]
fn a_huge_match_or_rewrite_changes_nothing() {
    let user = User::new().with_tools();
    // JSON takes six bytes for each of these.
    user.write("long.js", format!("f('{}')\n", "\u{1}".repeat(1_500_000)));
    user.write("many.js", "g()\n".repeat(2000));
    user.write("rewrite", "x".repeat(17_000));
    let before = Snapshot::of(&user.project);
    refusal(&user, "sg replace 'f($A)' 'h($A)' -l js --apply").failed().says("one match is larger than 16 MB");
    refusal(&user, "sg replace 'g()' $(cat rewrite) -l js --apply").failed().says("the rewrite exceeds 32 MB");
    before.assert_same(&Snapshot::of(&user.project));
}
