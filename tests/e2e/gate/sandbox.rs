//! A check has the powers and the environment of the model's own shell, and no more.

use std::net::TcpListener;
use std::time::Duration;

use fs_err::os::unix::fs::symlink;
use omo_host::process::{self, shell_word};
use serde_json::json;

use super::project::*;
use crate::support::{Snapshot, User, say, shell, wait_until, write};

const START: &str = "$start-work quoting";
const PROFILE: &str = "[permissions.w]\nextends = \":workspace\"\n[permissions.w.network]\nenabled = true\n";

/// Talks to a port of its own, then fails if it can also reach the port that it is given.
const PORT_TEST: &str = r#"const net = require("node:net");
const reaches = (port) => new Promise((done) => {
  net.connect(port, "127.0.0.1", () => done(true)).on("error", () => done(false));
});
const server = net.createServer().listen(0, "127.0.0.1", async () => {
  const other = process.argv[2];
  process.exit((await reaches(server.address().port)) && !(other && (await reaches(other))) ? 0 : 1);
});
"#;

/// The plan's one task has this check, and the model will say that it is done.
fn user_checking(check: &str) -> User {
    let user = user_with(&PLAN.replace(CHECK, check));
    user.write("port.js", PORT_TEST);
    user.model.script([tick_all()]);
    user
}

#[track_caller]
fn assert_state(user: &User, state: &str) {
    let run = newest_run(user);
    assert_eq!(run["state"], state, "{run:#}\n{:#?}", continuations(user));
}

#[test]
fn a_check_cannot_write_outside_the_workspace() {
    let user = user_checking("touch ../escaped");
    user.exec(START).ok();
    assert_state(&user, "stalled");
    assert!(continuations(&user)[0].contains("touch: ") && !user.home.join("escaped").exists());
}

#[test]
fn a_check_sees_the_variables_that_the_model_sees_and_omo_keeps_none() {
    let mut user = user_checking("sh variables.sh");
    user.write("variables.sh", r#"[ "$DATABASE_URL" = "db://$((6 * 7))-marker" ] && [ -z "${HIDDEN+set}" ]"#);
    user.set_env("DATABASE_URL", "db://42-marker");
    user.set_env("HIDDEN", "1");
    user.edit_config(|config| config + "\n[shell_environment_policy]\nexclude = [\"HIDDEN\"]\n");
    user.exec(START).ok();
    assert_state(&user, "complete");
    let found = user.run("grep", &["-rlI", "42-marker", ".omo", user.layout().data().to_str().unwrap()]);
    assert_eq!(found.code, Some(1), "{found}");
}

#[test]
fn a_refused_port_asks_at_once_and_the_users_terminal_completes_the_run() {
    let user = user_checking("node port.js");
    user.exec(START).ok();
    assert_state(&user, "needs_decision");
    let [told] = &continuations(&user)[..] else { panic!("the model was asked to mend the sandbox") };
    assert!(told.contains("omo verify quoting") && told.contains("network_proxy"), "{told}");

    user.omo(&["verify", "quoting"]).ok();
    let runs = user.omo(&["status", "--check", "--json"]).ok().json()["runs"].clone();
    assert!(runs.as_array().unwrap().len() == 1 && runs[0]["session"].is_string(), "{runs:#}");
}

#[test]
fn the_private_loopback_completes_the_run_and_keeps_the_hosts_ports_away() {
    for proxy_is_on_disk in [true, false] {
        let host = TcpListener::bind("127.0.0.1:0").unwrap();
        let user = user_checking(&format!("node port.js {}", host.local_addr().unwrap().port()));
        user.exec(START).ok();
        assert_state(&user, "needs_decision");

        let (feature, flags) =
            if proxy_is_on_disk { ("network_proxy = true\n", &[][..]) } else { ("", &["--enable=network_proxy"][..]) };
        user.edit_config(|config| {
            let config = config.replace("[features]\n", &format!("[features]\n{feature}"));
            format!("default_permissions = \"w\"\n{config}\n{PROFILE}")
        });
        user.codex(&[&["exec"], flags, &["resume", "--last", "continue"]].concat()).ok();
        assert_state(&user, "complete");
        host.set_nonblocking(true).unwrap();
        assert!(host.accept().is_err(), "the check reached the host");
    }
}

#[test]
fn a_session_that_cannot_write_is_told_the_command_to_use() {
    let user = user_with(PLAN);
    user.sh("git worktree add -q ../tree").ok();
    for (sandbox, prompt, remedy) in [
        ("read-only", START, format!("-C {}", shell_word(&user.project))),
        ("read-only", "$ulw-loop \"quote commas\"", format!("-C {}", shell_word(&user.project))),
        (
            "workspace-write",
            "$start-work quoting --worktree ../tree",
            format!("--add-dir {}", shell_word(&user.home.join("tree"))),
        ),
    ] {
        let mut codex = user.app_server();
        codex.start_thread(json!({ "sandbox": sandbox }));
        let shown = codex.turn(prompt).ok().system_messages().join("\n");
        let command = format!("codex --sandbox workspace-write {remedy}");
        assert!(shown.contains(&command) && user.model.last_request().text().contains(&command), "{shown}");
        assert!(newest_run(&user).is_null() && continuations(&user).is_empty());
    }
}

#[test]
fn checks_run_in_a_writable_worktree() {
    let user = user_with(PLAN);
    user.sh("git worktree add -q ../tree").ok();
    let move_the_fix = shell("cp csv.js ../tree/ && git show HEAD:csv.js > csv.js");
    user.model.script([fix(), tick_all(), say("Fixed, in the wrong folder."), move_the_fix]);
    let tree = user.home.join("tree");
    let flags = ["exec", "--sandbox", "workspace-write", "--add-dir", tree.to_str().unwrap()];
    user.codex(&[&flags[..], &["$start-work quoting --worktree ../tree"]].concat()).ok();
    assert_state(&user, "complete");
    assert_eq!(continuations(&user).len(), 1);
}

#[test]
fn nothing_is_written_through_a_link_that_leads_outside() {
    for link in [".omo", ".omo/reports"] {
        let user = user_with(PLAN);
        let outside = user.home.join("outside");
        write(outside.join("quoting.md"), "mine");
        user.sh(&format!("mv .omo/plans plans && rm -rf {link}")).ok();
        symlink(&outside, user.project.join(link)).unwrap();
        let before = Snapshot::of(&outside);
        user.model.script([fix(), on_task("task_verify", "1")]);
        user.exec("$start-work plans/quoting.md").ok();
        assert_state(&user, "complete");
        before.assert_same(&Snapshot::of(&outside));
    }
}

#[test]
fn the_time_limit_ends_a_checks_whole_process_tree() {
    let user = user_with(&(PLAN.replace(CHECK, "sh hang.sh") + "  Timeout: 5s\n"));
    user.write("hang.sh", "trap '' TERM\nsetsid flock .omo/held sleep 600 &\nsleep 600\n");
    user.model.script([tick_all()]);
    // Codex stays open, so that its own exit ends nothing.
    let mut codex = user.app_server();
    codex.turn(START).ok();
    assert_state(&user, "stalled");
    let held = std::fs::File::open(user.project.join(".omo/held")).unwrap();
    wait_until("the check's detached child to end", || held.try_lock().is_ok());
}

#[test]
fn a_sandbox_that_breaks_between_checks_gives_neither_a_pass_nor_a_failure() {
    use super::marker::{Direct, assert_has, checks_run, marker_user};
    use crate::support::{tools, write_program};

    let user = marker_user();
    let (codex, mut omo) = (user.scratch("codex"), Direct::new(&user));
    omo.meta["codex/sandbox-launcher"]["codexExecutable"] = json!(codex);
    let mend = || write_program(&codex, &format!("exec {} \"$@\"", shell_word(&tools::codex())));
    mend();
    omo.prompt(START);
    let mut verify = || omo.call("task_verify", json!({"task": "1"}));
    for (earlier, code) in [1, 0].into_iter().enumerate() {
        mend();
        assert_has(&verify(), &["exit 1"]);
        write_program(&codex, &format!("echo out of order >&2; exit {code}"));
        assert_has(&verify(), &["Codex's sandbox did not start"]);
        let task = &newest_run(&user)["tasks"][0];
        assert_eq!((&task["state"], &task["failing"]["output"]), (&json!("open"), &json!("")), "{task:#}");
        assert_eq!(checks_run(&user), earlier + 1);
    }
}

#[test]
fn checks_that_write_files_settle() {
    // A file that was there before may be code, so its first rewriting costs one more run.
    for (check, runs) in [("mktemp out.XXXXXX", 1), ("echo ran >> test.log", 2)] {
        let check = format!("{check} && echo >> .omo/runs");
        let user = user_with(&format!("- [ ] 1. One\n  Verify: `{check}`\n- [ ] 2. Two\n  Verify: `{check}`\n"));
        user.write("test.log", "earlier\n");
        user.model.script([on_task("task_start", "1"), on_task("task_verify", "1"), tick_all()]);
        user.exec(START).ok();
        assert_state(&user, "complete");
        assert_eq!((user.read(".omo/runs").len(), continuations(&user).len()), (runs, 0), "{check}");
    }
}

#[test]
fn checks_that_share_a_log_settle() {
    let task = |id| format!("- [ ] {id}. Step {id}\n  Verify: `echo {id} >> test.log`\n");
    let user = user_with(&(1..=4).map(task).collect::<String>());
    user.write("test.log", "");
    user.model.script([tick_all()]);
    user.exec(START).ok();
    assert_state(&user, "complete");
    assert_eq!(user.read("test.log"), "1\n1\n2\n3\n4\n");
}

#[test]
#[ignore = "takes 330 s"]
fn a_check_may_outlast_codexs_default_tool_timeout() {
    let user = user_checking("sleep 330");
    let mut codex = user.command("codex");
    codex.args(["exec", START]);
    assert!(process::run(codex, Duration::from_secs(600)).unwrap().succeeded());
    assert_state(&user, "complete");
}
