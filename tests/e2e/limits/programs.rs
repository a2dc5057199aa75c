//! Programs and services that say more than omo has memory for.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;

use super::*;

const LONG_LINE: &str = "head -c 600000000 /dev/zero";

#[test]
fn a_program_that_never_stops_printing_is_ended() {
    let user = User::with_omo();
    wrap_codex(&user, r#"case "$*" in *app-server*) exec cat /dev/zero ;; esac"#);
    refusal(&user, "doctor").says("did not answer `initialize`");
    write_program(user.program("claude"), "cat /dev/zero");
    refusal(&user, "ask claude why").failed().says("claude was ended").says("more than 64 MB");
    write_program(user.program("git"), "cat /dev/zero");
    refusal(&user, "comments").failed().says("needs git").says("more than 64 MB");
}

#[test]
fn a_checks_long_line_is_cut() {
    let user = User::new();
    user.write(PLAN_PATH, plan("sh check.sh"));
    user.write("check.sh", format!("printf 'the start'; {LONG_LINE}; echo; echo 'the end'; exit 1"));
    let ran = refusal(&user, "verify quoting").failed().says("the start").says("the end");
    assert!(ran.stdout.len() + ran.stderr.len() < 3000, "{ran}");
}

#[test]
fn a_workers_long_line_is_passed_over() {
    let user = User::new();
    wrap_codex(&user, &format!(r#"[ "$1" != exec ] || {{ {LONG_LINE}; echo; }}"#));
    user.write("mission.md", "- Answer\n");
    user.model.script([say("Forty-two.")]);
    refusal(&user, "mission mission.md").ok();
    user.omo(&["mission", "status"]).says("Forty-two.");
}

#[test]
fn a_chat_services_endless_answer_is_left_unread() {
    let (mut user, service) = (User::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    user.set_env("OMO_SLACK_WEBHOOK_URL", format!("http://{}/slack/secret", service.local_addr().unwrap()));
    let answer = std::thread::spawn(move || {
        let (mut stream, _) = service.accept().unwrap();
        BufReader::new(&stream).read_line(&mut String::new()).unwrap();
        stream.write_all(b"HTTP/1.1 400 Bad Request\r\n\r\n").unwrap();
        io::copy(&mut io::repeat(b'x').take(600 << 20), &mut stream)
    });
    refusal(&user, "notify test").failed().says("400");
    assert!(answer.join().unwrap().is_err());
}
