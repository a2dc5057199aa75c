//! `omo ask`, with programs that stand in for the vendors' CLIs.

use crate::support::*;

fn user_with(name: &str, script: &str) -> User {
    let user = User::new();
    write_program(user.program(name), script);
    user
}

fn saved(user: &User) -> Vec<String> {
    omo_host::files::children(&user.project.join(".omo/artifacts")).iter().map(read).collect()
}

#[test]
fn the_question_stays_text_and_is_saved_with_its_answer() {
    for name in ["claude", "gemini"] {
        let user = user_with(name, "cat > question; echo \"$*\" > flags; echo noise >&2; echo 'Use a queue.'");
        for question in ["--yolo \"it's\" $(touch x) `é`\n```\n## Answer", "-print?", "/clear is what?", "?"] {
            let reply = user.omo(&["ask", name, question, "--json"]).ok().json();
            assert_eq!(user.read("question"), question.replace("/clear", " /clear"));
            assert_eq!(reply["answer"], "Use a queue.");
            let page = read(reply["file"].as_str().unwrap());
            assert!(page.contains(question) && page.ends_with("```\n\n## Answer\n\nUse a queue.\n"), "{page}");
        }
        assert!(!user.read("flags").contains('?') && !user.project.join("x").exists());
        assert_eq!(user.omo(&["ask", name, "-p", "?"]).ok().stdout, "Use a queue.\n");
        assert_eq!(saved(&user).len(), 5);
    }
}

#[test]
fn a_long_question_comes_from_stdin_up_to_a_limit() {
    let user = user_with("claude", "wc -c");
    let ask = |question: String| {
        let mut command = user.command(tools::omo());
        command.args(["ask", "claude"]);
        feed(command, question)
    };
    ask(format!("\u{feff}{}", "x".repeat(3_000_000))).ok().says("3000000");
    ask("é".repeat(3_000_000)).failed().says("longer than 4 MB");
    ask(" \n".into()).failed().says("is empty");
}

#[test]
fn a_fault_is_explained_and_never_saved() {
    let user = User::new();
    user.omo(&["ask", "gemini", "hi"]).failed().says("npm install -g @google/gemini-cli");
    user.omo(&["ask", "other", "hi"]).failed().says("claude, gemini");
    write_program(user.program("claude"), r"printf '\033[31mNot logged in\n'; exit 1");
    let ran = user.omo(&["ask", "claude", "hi"]).failed().says("\nNot logged in").says("signed in");
    assert!(ran.stdout.is_empty() && !ran.stderr.contains('\x1b'));
    write_program(user.program("claude"), "echo");
    user.omo(&["ask", "claude", "hi"]).failed().says("gave no answer");
    assert!(!user.project.join(".omo").exists());
}

#[test]
fn an_answer_that_cannot_be_saved_is_still_shown() {
    let user = user_with("claude", "echo Yes.");
    user.write(".omo", "a file");
    user.omo(&["ask", "claude", "hi"]).failed().says("Yes.").says("was not saved");
}

#[test]
fn escape_codes_reach_neither_the_terminal_nor_the_file() {
    let user = user_with("gemini", r"printf '\033]0;title\007\033[2J\033[1mbold\033[0m\r\n\n\tcode\007\302\233\n'");
    assert_eq!(user.omo(&["ask", "gemini", "hi"]).ok().stdout, "bold\n\n\tcode\n");
    assert!(saved(&user)[0].ends_with("\nbold\n\n\tcode\n"));
}

#[test]
fn the_time_limit_leaves_no_process() {
    let user = user_with("claude", "sleep 600 & echo $! > child; echo half; wait");
    user.omo(&["ask", "claude", "hi", "--timeout", "3"]).failed().says("--timeout");
    wait_until("the child to end", || user.sh("ps -o stat= -p $(cat child) | grep -v Z").code == Some(1));
    assert!(saved(&user).is_empty());
}
