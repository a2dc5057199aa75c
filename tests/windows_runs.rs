//! The real omo.exe: plans, checks through Git Bash, and the MCP server in the real Codex's sandbox.
#![cfg(windows)]

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs};

use omo_host::process::{self, Exit};
use serde_json::{Value, json};

const AWKWARD: &str = r#"a\\b "é 字" * %PATH% \"#;

struct User {
    scratch: tempfile::TempDir,
    project: PathBuf,
}

impl User {
    fn new() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let project = scratch.path().join("Zoë's 项目 (new)");
        for folder in [project.join(r".omo\plans"), project.join("sub dir"), scratch.path().join("codex home")] {
            fs::create_dir_all(folder).unwrap();
        }
        let check = format!("test \"$(cat answer)\" = '{AWKWARD}'");
        fs::write(project.join(r".omo\plans\p.md"), format!("## Todos\r\n- [ ] 1. Answer\r\n  Verify: `{check}`\r\n"))
            .unwrap();
        Self { scratch, project }
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_omo"));
        command.args(arguments).current_dir(&self.project).env_remove("CODEX_THREAD_ID");
        command.env("CODEX_HOME", self.scratch.path().join("codex home")).env("USERPROFILE", self.scratch.path());
        command.envs(env::var_os("OMO_TEST_GIT_BASH").map(|bash| ("OMO_CODEX_GIT_BASH_PATH", bash)));
        command
    }

    /// Sends the handshake and each request in turn. Returns every result, the handshake's first.
    fn mcp(&self, requests: &[(&str, Value)]) -> Vec<Value> {
        let mut server = self.command(&["mcp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut input, mut lines) =
            (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()).lines());
        let hello =
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
        let mut results = Vec::new();
        for (id, (method, params)) in [("initialize", hello)].iter().chain(requests).enumerate() {
            writeln!(input, "{}", json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})).unwrap();
            results.push(serde_json::from_str::<Value>(&lines.next().unwrap().unwrap()).unwrap()["result"].take());
            if id == 0 {
                writeln!(input, "{}", json!({"jsonrpc": "2.0", "method": "notifications/initialized"})).unwrap();
            }
        }
        drop(input);
        assert!(server.wait().unwrap().success());
        results
    }

    /// A call from a workspace-write thread.
    fn git_bash(&self, codex: &Path, arguments: Value) -> (&'static str, Value) {
        let entries = json!([
            {"path": {"type": "special", "value": {"kind": "root"}}, "access": "read"},
            {"path": {"type": "path", "path": self.project}, "access": "write"},
        ]);
        let profile = json!({"type": "managed", "file_system": {"type": "restricted", "entries": entries}, "network": "restricted"});
        let cwd = url::Url::from_file_path(&self.project).unwrap().to_string();
        let meta = json!({
            "threadId": "t1",
            "codex/sandbox-state": {"permissionProfile": profile, "sandboxCwd": cwd},
            "codex/sandbox-launcher": {"codexExecutable": codex},
        });
        ("tools/call", json!({"name": "git_bash", "arguments": arguments, "_meta": meta}))
    }
}

#[track_caller]
fn expect(mut command: Command, code: i32, words: &str) {
    let output = command.output().unwrap();
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.code() == Some(code) && said.contains(words), "{}: {said}", output.status);
}

fn text(result: &Value) -> &str {
    result["content"][0]["text"].as_str().unwrap()
}

#[test]
fn a_plan_is_checked_and_verified() {
    let user = User::new();
    expect(user.command(&["plan", "check", r".omo\plans\p.md"]), 0, "no faults");
    expect(user.command(&["verify", "p"]), 1, "answer");
    fs::write(user.project.join("answer"), AWKWARD).unwrap();
    expect(user.command(&["verify", r".OMO\Plans\P.md"]), 0, "");
    // Another spelling of the folder finds the same run.
    let mut status = user.command(&["status", "--check"]);
    status.current_dir(user.project.to_str().unwrap().to_uppercase().replace('\\', "/"));
    expect(status, 0, "ORCHESTRATION COMPLETE: p");
}

#[test]
fn without_git_bash_the_error_names_the_remedy() {
    let user = User::new();
    let mut verify = user.command(&["verify", "p"]);
    verify.env("OMO_CODEX_GIT_BASH_PATH", r"C:\no\bash.exe");
    expect(verify, 1, "winget install --id Git.Git");
}

#[test]
fn the_server_lists_git_bash_and_runs_nothing_outside_a_sandbox() {
    let user = User::new();
    let call = |arguments| user.git_bash(Path::new(r"C:\no\codex.exe"), arguments);
    let results = user.mcp(&[
        ("tools/list", json!({})),
        call(json!({"command": "touch ran"})),
        call(json!({"command": "true", "timeout": 1_800_001})),
    ]);
    assert_eq!(results[0]["serverInfo"]["name"], "omo");
    assert!(results[1]["tools"].as_array().unwrap().iter().any(|tool| tool["name"] == "git_bash"));
    assert!(text(&results[2]).starts_with("Codex's sandbox did not start"), "{}", results[2]);
    assert!(!user.project.join("ran").exists() && text(&results[3]).contains("30 minutes"));
}

#[test]
fn git_bash_runs_through_the_real_codex() {
    let Some(codex) = env::var_os("OMO_TEST_WINDOWS_CODEX") else {
        return eprintln!("skipped: OMO_TEST_WINDOWS_CODEX names no codex.exe");
    };
    let user = User::new();
    let call = |arguments| user.git_bash(codex.as_ref(), arguments);
    let script = format!("printf '%s\\n' '{AWKWARD}' \"${{PWD##*/}} $CODEX_THREAD_ID\"; exit 3");
    let results = user.mcp(&[
        call(json!({"command": script, "workdir": "sub dir"})),
        call(json!({"command": "seq 100000"})),
        call(json!({"command": "sleep 600", "timeout": 500})),
    ]);
    let [awkward, long, endless] = [1, 2, 3].map(|index| text(&results[index]));
    assert!(awkward.starts_with("exit code: 3") && awkward.contains(&format!("{AWKWARD}\nsub dir t1\n")), "{awkward}");
    assert!(long.len() < 17_000 && ["1\n2\n", "left out", "\n100000\n"].iter().all(|it| long.contains(it)), "{long}");
    assert!(endless.starts_with("ended after 500 ms"), "{endless}");
}

fn descendant(role: &str) -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--ignored", "--exact", "--nocapture", "as_a_descendant"]).env("ROLE", role);
    command
}

#[test]
#[ignore = "another test starts it as a process"]
fn as_a_descendant() {
    match env::var("ROLE").as_deref() {
        Ok("child") => drop(descendant("grandchild").status()),
        Ok("grandchild") => {
            let lock = fs::File::create("lock").unwrap();
            lock.lock().unwrap();
            println!("\u{1}");
            std::thread::sleep(Duration::from_secs(120));
            fs::write("survived", "").unwrap();
        }
        _ => {}
    }
}

#[test]
fn a_cancelled_command_takes_its_grandchild_with_it() {
    let (folder, mut command) = (tempfile::tempdir().unwrap(), descendant("child"));
    command.current_dir(folder.path());
    let is_locked = std::cell::Cell::new(false);
    let exit = process::stream(command, Duration::from_secs(120), &|| is_locked.get(), |_, bytes| {
        is_locked.set(is_locked.get() || bytes.contains(&1));
    });
    assert_eq!(exit.unwrap(), Exit::Cancelled);
    fs::File::open(folder.path().join("lock")).unwrap().lock().unwrap();
    assert!(!folder.path().join("survived").exists());
}
