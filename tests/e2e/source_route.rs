//! The routes that start from a plain clone of this repository.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use omo_host::process::shell_word;

use crate::release::does_the_main_job;
use crate::support::*;

const BUILD_LIMIT: Duration = Duration::from_secs(1200);

/// What a commit of the working tree would hold.
fn checkout(user: &User) -> PathBuf {
    let mut git = Command::new("git");
    git.current_dir(tools::repository()).args(["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
    let clone = user.scratch("clone");
    for name in run(git).ok().stdout.split_terminator('\0').filter(|name| tools::repository().join(name).is_file()) {
        fs_err::create_dir_all(clone.join(name).parent().unwrap()).unwrap();
        fs_err::copy(tools::repository().join(name), clone.join(name)).unwrap();
    }
    clone
}

fn build_folder() -> PathBuf {
    tools::scratch().join("source-build")
}

/// Gives one test the build folder. It starts as a copy of the tests' own build, and is kept between runs.
fn hold_build_folder() -> File {
    let lock = File::create(build_folder().with_extension("lock")).unwrap();
    lock.lock().unwrap();
    let debug = build_folder().join("debug");
    if !debug.exists() {
        omo_host::files::remove(&build_folder()).unwrap();
        fs_err::create_dir_all(&debug).unwrap();
        fs_err::os::unix::fs::symlink("debug", build_folder().join("release")).unwrap();
        let mut copy = Command::new("cp");
        copy.current_dir(tools::omo().parent().unwrap()).args(["-pR", "build", "deps", ".fingerprint"]).arg(&debug);
        feed(copy, "").ok();
    }
    // Cargo would take omo's own crates as fresh too, whatever the clone holds.
    remove_named(&debug.join(".fingerprint"), "omo-");
    lock
}

/// The real cargo, less `--release`: it reuses compiled dependencies only under the profile that made them.
fn user_with_rust() -> User {
    let mut user = User::new().with_tools().with_rust();
    user.set_env("CARGO_TARGET_DIR", build_folder());
    user.remove_program("cargo");
    let without_release = r#"for word; do shift; [ "$word" = --release ] || set -- "$@" "$word"; done"#;
    let cargo = shell_word(&tools::system("cargo"));
    write_program(user.program("cargo"), &format!("{without_release}\nexec {cargo} \"$@\""));
    user
}

/// Stands in for cargo where a test has to choose when a build ends, and how. Each call adds a line to `builds`.
fn script_cargo(user: &User, first: &str) {
    let (scratch, omo) = (shell_word(&user.scratch("")), shell_word(tools::omo()));
    let finish = format!(r#"for target; do :; done; mkdir -p "$target/release" && cp {omo} "$target/release/omo""#);
    write_program(user.program("cargo"), &format!("cd {scratch}; echo >>builds\n{first}\n{finish}"));
}

fn builds(user: &User) -> usize {
    fs_err::read(user.scratch("builds")).map_or(0, |lines| lines.len())
}

#[test]
fn cargo_really_builds_a_clone_for_both_routes() {
    let _held = hold_build_folder();
    let user = user_with_rust();
    let marketplace = GitMarketplace::start(&user);
    marketplace.publish(&user, &checkout(&user));
    user.add_plugin(marketplace.url());
    user.approve_hooks();

    assert_eq!(user.app_server().turn("hello").ok().system_messages(), [NOTICE]);
    let ended = || user.finished_bootstraps() > 0 || user.transcript().contains("degraded");
    wait_for("the build", BUILD_LIMIT, || ended().then_some(()));
    assert!(!user.transcript().contains("degraded"), "{}", user.transcript());
    user.app_server().turn("ulw fix it").ok();
    assert!(user.model.last_request().text().contains("<ultrawork-mode>"));

    let other = user_with_rust();
    let mut cargo = other.command("cargo");
    cargo.current_dir(user.codex_home.join(".tmp/marketplaces/sisyphuslabs"));
    cargo.args(["run", "--release", "--", "install"]);
    feed(cargo, "").ok();
    other.approve_hooks();
    other.exec("ulw fix it").ok();
    assert!(other.model.last_request().text().contains("<ultrawork-mode>"));
}

#[test]
fn cargo_installs_from_a_git_url() {
    let _held = hold_build_folder();
    let user = user_with_rust();
    let repository = user.scratch("omo-under-test");
    fs_err::rename(checkout(&user), &repository).unwrap();
    user.sh(&format!("cd {} && git init -q && git add . && git commit -qm Source", shell_word(&repository))).ok();
    let install = |package: &str, offline: &str| {
        let mut cargo = user.command("cargo");
        cargo.args(["install", "--locked", "--git", url::Url::from_file_path(&repository).unwrap().as_str(), package]);
        cargo.args(["--profile", "dev", "--root"]).arg(user.scratch("installed")).env("CARGO_NET_OFFLINE", offline);
        feed(cargo, "")
    };
    // Offline, cargo clones not even a local URL; online, it asks the registry. So this call only clones.
    let cloned = install("no-such-package", "false");
    let installed = install("omo", "true");
    // Cargo's home is the real one, for its crates, so the clone is taken out again.
    let cargo_home = PathBuf::from(user.sh(r#"printf %s "$CARGO_HOME""#).stdout);
    for folder in ["git/db", "git/checkouts"] {
        remove_named(&cargo_home.join(folder), "omo-under-test-");
    }
    cloned.says("could not find `no-such-package`");
    installed.ok().says("Compiling omo-harness");

    user.run(user.scratch("installed/bin/omo"), &["install", "--no-tui"]).ok();
    does_the_main_job(&user);
}

fn remove_named(folder: &Path, prefix: &str) {
    for child in omo_host::files::children(folder) {
        if child.file_name().unwrap().to_string_lossy().starts_with(prefix) {
            fs_err::remove_dir_all(child).unwrap();
        }
    }
}

#[test]
fn the_build_waits_for_approval_runs_once_and_fails_no_hook() {
    let user = User::new().with_tools();
    script_cargo(&user, "until [ -e go ] || [ ! -e builds ]; do sleep 0.05; done");
    user.add_plugin(checkout(&user));
    user.exec("hello").ok();
    assert_eq!(builds(&user), 0);
    assert!(!user.layout().data().exists());

    user.approve_hooks();
    let mut codex = user.app_server();
    assert_eq!(codex.turn("hello").ok().system_messages(), [NOTICE]);
    wait_until("the build", || builds(&user) == 1);
    let later = codex.turn(r#"ulw say "id": 1 and "initialize""#).ok();
    assert!(!later.hooks.is_empty() && later.system_messages().is_empty(), "{later:#?}");
    assert_eq!(user.app_server().turn("hello").ok().system_messages(), [NOTICE]);
    assert_eq!(user.doctor_check("mcp")["status"], "pending");

    write(user.scratch("go"), "");
    user.wait_for_bootstraps(1);
    assert_eq!(user.app_server().turn("hello").ok().system_messages(), [""; 0]);
    assert_eq!(builds(&user), 1);
    assert!(!user.layout().data().join("build").exists());
}

#[test]
fn a_commit_outside_the_plugin_starts_no_build() {
    let user = User::new().with_tools();
    script_cargo(&user, "");
    let (marketplace, clone) = (GitMarketplace::start(&user), checkout(&user));
    marketplace.publish(&user, &clone);
    user.add_plugin(marketplace.url());
    user.approve_hooks();
    user.bootstrap().ok();

    write(clone.join("src/main.rs"), "fn main() {}\n");
    marketplace.publish(&user, &clone);
    user.codex(&["plugin", "marketplace", "upgrade", "sisyphuslabs"]).ok();
    let turn = user.app_server().turn("hello").ok();
    assert!(!turn.hooks.is_empty() && turn.system_messages().is_empty(), "{turn:#?}");
    assert_eq!(builds(&user), 1);
}

#[test]
fn without_rust_or_after_a_failed_build_the_hint_mends_it() {
    let user = User::new().with_tools();
    user.add_plugin(checkout(&user));
    user.approve_hooks();
    let turn = user.app_server().turn("hello").ok();
    assert!(turn.system_messages()[0].contains(&user.hint_for("binary", "no-cargo")), "{turn:#?}");

    script_cargo(&user, "echo 'linker not found' >&2; exit 101");
    user.app_server().turn("hello").ok();
    wait_until("the build to fail", || user.transcript().contains("build-failed"));
    assert!(read(user.layout().bootstrap().join("build.log")).contains("linker not found"));
    let hint = user.hint_for("binary", "build-failed");
    let turn = user.app_server().turn("hello").ok();
    assert!(turn.system_messages()[0].contains(&hint), "{turn:#?}");
    assert_eq!(builds(&user), 1, "a failed build is not tried again at once");

    script_cargo(&user, "");
    user.sh(&hint).ok();
    assert_eq!(user.doctor_check("mcp")["status"], "ok");
}
