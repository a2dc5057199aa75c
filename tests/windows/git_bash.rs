//! The choice of Git Bash, among stand-ins: the real one does not start under wine.

use omo_bootstrap::git_bash::{self, Origin};

use crate::user::{OMO, User, assert_says, write};

pub const BASH: &str = "GNU bash, version 5.2.37(1)-release (x86_64-pc-msys)";

/// A machine with Git for Windows always finds that one first.
fn machine_has_git() -> bool {
    let found = git_bash::chosen(&User::new().layout).is_ok_and(|found| found.origin == Origin::Registry);
    if found {
        eprintln!("skipped: Git for Windows is installed");
    }
    found
}

#[test]
fn the_first_that_identifies_itself_wins_over_decoys() {
    if machine_has_git() {
        return;
    }
    let mut user = User::new();
    let launchers = [r"Windows\SYSTEM32\bash.exe", r"Local\Microsoft\WindowsApps\bash.exe"];
    let launchers = launchers.map(|path| user.program(path, BASH, 0));
    user.program(r"Local\Programs\Git\bin\bash.exe", "", 0xC000_0135);
    user.program(r"scoop\apps\git\current\bin\bash.exe", "GNU bash, version 5.1.16(1) (x86_64-pc-linux-gnu)", 0);
    user.path = launchers.iter().map(|path| path.parent().unwrap().to_owned()).collect();
    let [check] = user.doctor(["git_bash"]);
    for part in ["degraded", "a DLL that it needs is missing", "it is not Git Bash"] {
        assert_says(&check, part);
    }

    user.program(r"Dev Tools\cmd\git.exe", "", 0);
    let bash = user.program(r"Dev Tools\bin\bash.exe", BASH, 0);
    user.path.push(user.home.join(r"Dev Tools\cmd"));
    assert_eq!(user.doctor(["git_bash"]), [format!("ok: 5.2.37, beside a git.exe on PATH: {}", bash.display())]);
    assert!(launchers.iter().all(|launcher| !launcher.with_extension("calls").exists()));
}

#[test]
fn an_override_that_only_the_bootstrap_saw_wins_everywhere_even_when_bad() {
    let mut user = User::new();
    user.program(r"Local\Programs\Git\bin\bash.exe", BASH, 0);
    let bash = user.program(r"Dev Tools\bash.exe", BASH, 0);
    user.variables.push(("OMO_CODEX_GIT_BASH_PATH", format!("\"{}\"", bash.display())));
    user.run(OMO, &["bootstrap"]);
    user.variables.pop();
    let found = git_bash::chosen(&user.layout).unwrap();
    assert_eq!((&found.path, found.origin), (&bash, Origin::Override));

    fs_err::remove_file(&bash).unwrap();
    assert_says(&user.doctor(["git_bash"])[0], "degraded: checks cannot run: OMO_CODEX_GIT_BASH_PATH names");
    user.run(OMO, &["bootstrap"]);
    assert_ne!(git_bash::chosen(&user.layout).unwrap().origin, Origin::Override);
}

#[test]
fn winget_is_announced_and_tried_once_unless_turned_off() {
    if machine_has_git() {
        return;
    }
    let mut user = User::new();
    let calls = user.program(r"apps\winget.exe", "No network.", 1).with_extension("calls");
    user.path.push(user.home.join("apps"));
    user.variables.push(("OMO_CODEX_SKIP_GIT_BASH_AUTO_INSTALL", "1".into()));
    user.run(OMO, &["bootstrap"]).failed();
    assert!(!calls.exists());

    user.variables.pop();
    user.run(OMO, &["install", "--dry-run"]).ok().says("install Git Bash with `winget install");
    user.run(OMO, &["bootstrap"]).failed().says("winget failed: No network.");
    user.run(OMO, &["bootstrap"]).failed();
    assert_eq!(fs_err::read_to_string(calls).unwrap(), "install --id Git.Git -e --source winget\n");
    assert_says(&user.transcript(), "Git Bash is missing, so running: winget");
    assert_says(&user.transcript(), "degraded component=git_bash reason=not-found");
}

#[test]
fn a_session_announces_winget_only_when_its_worker_will_run_it() {
    if machine_has_git() {
        return;
    }
    const PLAN: &str = "; it will install Git Bash with `winget install --id Git.Git -e --source winget` \
                        (OMO_CODEX_SKIP_GIT_BASH_AUTO_INSTALL=1 turns that off)";
    for (has_bash, skip, installs) in [(false, "0", true), (false, "1", false), (true, "0", false)] {
        let mut user = User::new();
        let calls = user.program(r"apps\winget.exe", "No network.", 1).with_extension("calls");
        user.path.push(user.home.join("apps"));
        user.variables.push(("OMO_CODEX_SKIP_GIT_BASH_AUTO_INSTALL", skip.into()));
        if has_bash {
            user.program(r"Local\Programs\Git\bin\bash.exe", BASH, 0);
        }
        user.add_plugin(&user.write_bundle());
        write(&user.plugin().binary(&user.layout), fs_err::read(OMO).unwrap());

        let started = user.start_session().says("omo bootstrap running in background");
        assert_eq!(started.json()["systemMessage"].as_str().unwrap().contains(PLAN), installs, "{started}");
        user.wait_for_bootstrap();
        assert_eq!(calls.exists(), installs, "{}", user.transcript());
    }
}
