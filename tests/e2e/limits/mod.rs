//! Input past a limit in docs/limits.md is refused by name, in far less memory than the input would take.
// macOS does not enforce `ulimit -v`.
#![cfg(target_os = "linux")]

mod counts;
mod passed_over;
mod programs;

use std::io;
use std::path::Path;
use std::process::Command;

use omo_harness::engine::Store;
use omo_host::process::shell_word;
use serde_json::json;

use crate::gate::marker::{Direct, assert_has, plan};
use crate::gate::project::PLAN_PATH;
use crate::support::*;

const HUGE: u64 = 11 << 30;

/// Runs omo with 500 MB of address space. Each of glibc's arenas would reserve 64 MB of it.
fn capped(user: &User, arguments: &str) -> Command {
    let mut command = user.command("/bin/sh");
    command.args(["-c", &format!("ulimit -S -v 512000 && exec \"$0\" {arguments}")]).arg(tools::omo());
    command.env("MALLOC_ARENA_MAX", "1").env("RAYON_NUM_THREADS", "2");
    command
}

#[track_caller]
fn refusal(user: &User, arguments: &str) -> Ran {
    let ran = run(capped(user, arguments));
    assert!(matches!(ran.code, Some(0 | 1)), "{ran}");
    ran
}

fn write_huge(file: &Path) {
    write(file, "");
    lengthen(file, HUGE);
}

/// With a hole, which takes no room.
fn lengthen(file: &Path, size: u64) {
    fs_err::OpenOptions::new().write(true).open(file).unwrap().set_len(size).unwrap();
}

/// Codex needs more than omo is given, so it is freed of the cap. `first` is a script that runs before it.
fn wrap_codex(user: &User, first: &str) {
    user.remove_program("codex");
    let codex = shell_word(&tools::codex());
    write_program(user.program("codex"), &format!("ulimit -S -v unlimited\n{first}\nexec {codex} \"$@\""));
}

fn capped_server(user: &User) -> Direct {
    Direct::through(user, McpClient::start(capped(user, "mcp")))
}

#[test]
fn a_huge_file_is_refused_unread() {
    let user = User::new();
    for (file, arguments, limit) in [
        (".omo/plans/big.md", "plan check big", "4096 KB"),
        ("mission.md", "mission plan mission.md", "4096 KB"),
        (".omo/rules/big.md", "rules", "256 KB"),
        (".codex/omo.toml", "doctor", "256 KB"),
        ("../.codex/omo.toml", "doctor", "256 KB"),
        (".codex/lsp-client.json", "lsp status", "2 MB"),
        ("../.codex/lsp-client.json", "lsp status", "8 MB"),
        ("brief.md", "ulw-loop create-goals --brief-file brief.md", "256 KB"),
        (".omo/decisions/ledger.jsonl", "decisions list", "16 MB"),
        (".omo/wiki/big.md", "wiki read big", "1 MB"),
        ("big.png", "visual image-diff big.png big.png", "256 MB"),
        ("screen.txt", "visual tui-check screen.txt", "2 MB"),
        ("big.py", "comments", "2 MB"),
        ("../.codex/config.toml", "doctor", "8 MB"),
    ] {
        let file = user.project.join(file);
        write_huge(&file);
        refusal(&user, arguments).says(file.file_name().unwrap().to_str().unwrap()).says(limit);
        fs_err::remove_file(file).unwrap();
    }
}

#[test]
fn an_endless_stream_is_refused() {
    let user = User::new();
    write_program(user.program("claude"), "true");
    user.sh("mkfifo endless").ok();
    for (arguments, limit) in [
        ("hook", "the event is larger than 64 MB"),
        ("ulw-loop create-goals --from-stdin", "256 KB"),
        ("wiki add Title --file -", "256 KB"),
        ("ask claude -", "4 MB"),
    ] {
        let pipe = user.project.join("endless");
        let writer = std::thread::spawn(|| io::copy(&mut io::repeat(b'x'), &mut fs_err::File::create(pipe).unwrap()));
        refusal(&user, &format!("{arguments} <endless")).says(limit);
        assert_eq!(writer.join().unwrap().unwrap_err().kind(), io::ErrorKind::BrokenPipe);
    }
    fs_err::os::unix::fs::symlink("/dev/zero", user.codex_home.join("lsp-client.json")).unwrap();
    refusal(&user, "lsp status").says("lsp-client.json is larger than 8 MB");
}

#[test]
fn a_huge_state_file_is_named_and_a_peers_is_no_run() {
    let user = User::new();
    for file in [".omo/boulder.json", ".omo/ulw-loop/goals.json", ".omx/ultragoal/goals.json"] {
        write_huge(&user.project.join(file));
    }
    assert_eq!(refusal(&user, "status --json").json()["runs"], json!([]));

    user.omo(&["ulw-loop", "create-goals", "--goal", "Work", "--check", "true"]).ok();
    write_huge(&Store::of(&user.layout(), &user.project).slots()[0].file("run.json"));
    refusal(&user, "status --check").failed().says("run.json is larger than 256 MB");
}

#[test]
fn a_huge_artifact_or_session_file_is_refused() {
    let user = User::with_omo();
    user.write(PLAN_PATH, plan("true"));
    let mut server = capped_server(&user);
    server.prompt("$start-work");
    write_huge(&user.project.join(".omo/evidence/film"));
    let attestation = json!({"task": "1", "gate": "manual_qa", "note": "seen", "artifact": ".omo/evidence/film"});
    assert_has(&server.call("task_attest", attestation), &["film", "256 MB"]);

    let threads = walkdir::WalkDir::new(user.layout().data().join("threads")).into_iter().flatten();
    threads.filter(|it| it.file_type().is_file()).for_each(|it| write_huge(it.path()));
    assert_has(&server.prompt("$ulw go on").to_string(), &["threads", "256 MB"]);
}

#[test]
fn huge_ignored_files_are_not_copied_for_a_team() {
    let user = User::new();
    wrap_codex(&user, "");
    user.write(PLAN_PATH, plan("false"));
    user.write(".gitignore", "data\n");
    write_huge(&user.project.join("data/disk"));
    refusal(&user, &format!("team 1 {PLAN_PATH}")).failed().says("over 10 GB").says("--setup");
}

#[test]
fn the_server_refuses_a_huge_message_and_answers_the_next() {
    let user = User::new();
    let mut server = McpClient::start(capped(&user, "mcp"));
    let id = server.rpc.begin("tools/call", json!({"name": "hook", "arguments": {"prompt": "x".repeat(16 << 20)}}));
    assert_eq!(server.rpc.response(id)["error"]["message"], "Invalid request");
    assert!(!server.tools().is_empty());
}
