//! A team of one, over a checklist.

use super::*;

fn states(user: &User) -> Vec<String> {
    let status = user.omo(&["mission", "status", "--json"]).ok().json();
    status["tasks"].as_array().unwrap().iter().map(|task| task["state"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_line_with_a_check_is_verified_and_one_without_is_not() {
    let user = User::new();
    user.write(
        "tidy.md",
        "\u{feff}# Tidy\r\n- [ ] Name the unused files\r\n- [x] Write it. Verify: `test -f task-002.txt`\r\n",
    );
    for preview in [&["mission", "plan", "tidy.md"], &["mission", "tidy.md", "--dry-run"]] {
        user.omo(preview).ok().says("stays unverified").says("$ test -f task-002.txt");
    }
    assert!(user.model.requests().is_empty() && git(&user, "branch") == "* main");

    workers(
        &user,
        |brief| if brief.task == "task-001" { say("old.txt is \x1b[31munused") } else { brief.writes_its_file() },
    );
    let ran = user.omo(&["mission", "tidy.md"]).ok().says("said      old.txt is");
    assert!(!ran.stdout.contains('\x1b') && briefs(&user, "task-002")[0].text.contains("old.txt is"));
    assert_eq!(states(&user), ["unverified", "verified"]);
    user.omo(&["status", "--check"]).failed();

    user.omo(&["mission", "mark", "--task", "2", "--status", "done"]).failed().says("has a check");
    user.omo(&["mission", "mark", "tidy.md", "--task", "1", "--status", "done"]).ok();
    user.omo(&["mission", "resume"]).ok().says("1 of 2 tasks verified, 1 attested");
    user.omo(&["mission", "rerun", "tidy", "--task", "task-002"]).ok();
    assert_eq!([briefs(&user, "task-001").len(), briefs(&user, "task-002").len()], [1, 2]);
}

#[test]
fn a_failure_stops_the_rest_until_it_is_marked_or_told_not_to() {
    let user = User::new();
    user.write("m.md", "First | Verify: `test -f never`\nSecond | Verify: `test -f task-002.txt`\n");
    workers(&user, Brief::writes_its_file);
    user.omo(&["mission", "run", "m.md", "--attempts", "1"]).failed();
    assert_eq!(states(&user), ["failed", "open"]);

    user.omo(&["mission", "mark", "--task", "1", "--status", "needs-human-review", "--reason", "ask"]).ok();
    user.omo(&["mission", "resume", "m.md"]).failed().says("marked needs-human-review by the user: ask");
    assert_eq!((states(&user), briefs(&user, "task-001").len()), (vec!["blocked".into(), "verified".into()], 1));

    user.omo(&["cancel"]).ok();
    user.omo(&["mission", "m.md", "--attempts", "1", "--continue-on-error"]).failed().says("omo/m-2");
    assert_eq!(states(&user), ["failed", "verified"]);
}
