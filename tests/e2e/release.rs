//! The forms that a release is shipped in, each used outside the checkout.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use omo_bootstrap::VERSION;
use omo_bootstrap::bundle::this_platform;
use omo_host::PLUGIN_ID;
use serde_json::Value;

use crate::gate::project::{PLAN_PATH, continuations, tick_all};
use crate::support::*;

/// From an installed plugin: approval, `ulw`, and a run whose false "done" is refused. Needs no Node.
pub fn does_the_main_job(user: &User) {
    user.approve_hooks();
    user.app_server().turn("ulw fix it").ok();
    assert!(user.model.last_request().text().contains("<ultrawork-mode>"));
    user.wait_for_bootstraps(1);

    user.write("greeting.test.sh", "grep -q hello greeting.txt\n");
    user.sh("git add . && git commit -qm 'Add a test'").ok();
    user.write(PLAN_PATH, "# Greeting\n\n## Todos\n- [ ] 1. Greet\n  Verify: `sh greeting.test.sh`\n");
    user.model.script([tick_all(), say("Done."), shell("echo hello >greeting.txt"), say("Fixed.")]);
    let turn = user.app_server().turn("$start-work quoting").ok();
    assert_eq!(continuations(user).len(), 1);
    assert!(turn.system_messages().join("\n").contains("ORCHESTRATION COMPLETE"), "{turn:#?}");
    user.sh("omo status --check").ok();
}

fn packed(name: &str) -> PathBuf {
    shared_packs().join(name)
}

fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

fn user_without_node_or_rust() -> User {
    let user = User::new();
    user.link_program("ast-grep", tools::ast_grep());
    user.sh("command -v node || command -v cargo").failed();
    user
}

/// A release whose one binary is a small file, for a platform that the tests do not run on.
fn small_release(user: &User, contents: &str) -> Value {
    write(user.scratch("omo.exe"), contents);
    let mut script = user.command(tools::repository().join("scripts/bundle"));
    script.env("OMO_BINARY", tools::omo()).env("GIT_INDEX_FILE", user.project.join(".git/index"));
    script.arg(user.scratch("small")).args(["--json", "--binary"]);
    script.arg(format!("win32-arm64={}", user.scratch("omo.exe").display()));
    run(script).ok().json()
}

#[test]
fn the_archive_needs_no_node_or_rust() {
    let user = user_without_node_or_rust();
    user.run("tar", &["-xzf", text(&packed(&format!("omo-{VERSION}.tar.gz"))), "-C", text(&user.home)]).ok();
    user.add_plugin(user.home.join(format!("omo-{VERSION}")));
    does_the_main_job(&user);
}

#[test]
fn the_branch_works_where_git_converts_line_ends() {
    let user = user_without_node_or_rust();
    let served = user.scratch("served/omo.git");
    user.run("git", &["clone", "-q", "--bare", ".", text(&served)]).ok();
    user.run("git", &["-C", text(&packed("omo.git")), "push", "-q", text(&served), "release"]).ok();
    user.run("git", &["-C", text(&served), "update-server-info"]).ok();
    let server = FileServer::start(user.scratch("served"));

    user.sh("git config --global core.autocrlf true").ok();
    user.codex(&["plugin", "marketplace", "add", &format!("{}/omo.git", server.url()), "--ref", "release"]).ok();
    user.codex(&["plugin", "add", PLUGIN_ID]).ok();
    let clone = user.codex_home.join(".tmp/marketplaces/sisyphuslabs");
    for program in ["plugin/bin/omo".to_owned(), format!("dist/{}/omo", this_platform())] {
        assert_ne!(clone.join(&program).metadata().unwrap().permissions().mode() & 0o100, 0, "{program}");
    }
    does_the_main_job(&user);
}

#[test]
fn npx_takes_the_verbs_and_flags_of_lazycodex() {
    let user = User::new().with_tools();
    let package = format!("file:{}", packed(&format!("omo-codex-harness-{VERSION}.tgz")).display());
    let npx = |words: &[&str]| user.run(tools::system("npx"), &[&["--yes", "--offline", &package], words].concat());
    npx(&["version"]).ok().says(VERSION);
    npx(&["--dry-run", "install", "--codex-autonomous"]).ok().says("turn off");
    npx(&["doctor"]).failed();

    npx(&["install", "--no-tui", "--no-codex-autonomous"]).ok();
    assert!(!user.config().contains("danger-full-access"));
    fs_err::remove_dir_all(user.home.join(".npm")).unwrap();
    does_the_main_job(&user);

    assert_eq!(npx(&["doctor", "--json"]).ok().json()["seen_working"], true);
    npx(&["cleanup"]).ok();
    npx(&["uninstall"]).ok().says("nothing to remove");
    assert!(!user.layout().data().exists());
}

#[test]
fn a_release_names_what_it_lacks_and_npx_does_too() {
    let user = User::new().with_node();
    let made = small_release(&user, "MZ");
    assert_eq!(made["skipped"].as_object().unwrap().len(), 5, "{made:#}");
    let package = format!("file:{}", made["packs"]["npm"].as_str().unwrap());
    let ran = user.run(tools::system("npx"), &["--yes", "--offline", &package, "install"]);
    ran.failed().says(&format!("no omo binary for {}, only for win32-arm64", this_platform()));
}

#[test]
fn the_branch_grows_by_one_commit_a_release_and_spares_the_checkout() {
    let user = User::new();
    user.sh("git config --global core.autocrlf true").ok();
    let before = Snapshot::of(&user.project);
    let made = ["MZ 1", "MZ 1", "MZ\r\n2\n"].map(|contents| small_release(&user, contents));
    before.assert_same(&Snapshot::of(&user.project));

    let repository = made[2]["packs"]["repository"].as_str().unwrap();
    user.run("git", &["clone", "-q", repository, "clone"]).ok();
    assert_eq!(user.sh("git -C clone rev-list --count release").ok().stdout.trim(), "2");
    assert_eq!(user.read("clone/dist/win32-arm64/omo.exe"), "MZ\r\n2\n");
}

/// The compilers are scripted, since a real release build takes minutes.
#[test]
fn what_is_not_given_is_built_or_skipped_with_a_reason() {
    let user = User::new();
    user.write("sysroot/lib/rustlib/aarch64-unknown-linux-musl/lib", "");
    write_program(user.program("rustc"), "echo \"$PWD/sysroot\"");
    let folder = "target/aarch64-unknown-linux-musl/release";
    write_program(user.program("cargo-zigbuild"), &format!("mkdir -p {folder} && echo \"$*\" >{folder}/omo"));
    let bundle = || user.omo(&["bundle", "--out", "bundle", "--build", ".", "--binary", "linux-x64=README.md"]);

    bundle().ok().says("win32-arm64  it needs Windows");
    assert!(user.read("bundle/dist/linux-arm64/omo").contains("--target aarch64-unknown-linux-musl"));

    let before = Snapshot::of(&user.project);
    write_program(user.program("cargo-zigbuild"), "exit 101");
    bundle().failed().says("aarch64-unknown-linux-musl failed");
    before.assert_same(&Snapshot::of(&user.project));
}

#[test]
fn a_binary_of_another_system_or_processor_is_refused() {
    let user = User::new();
    for platform in ["win32-x64", "linux-x64", "linux-arm64"].into_iter().filter(|it| *it != this_platform()) {
        let binary = format!("{platform}={}", tools::omo().display());
        user.omo(&["bundle", "--out", "bundle", "--binary", &binary]).failed().says(&format!("built for {platform}"));
    }
    assert!(!user.project.join("bundle").exists());
}

#[test]
fn bash_completes_commands_and_flags() {
    let user = User::new();
    user.write("omo.bash", user.omo(&["completions", "bash"]).ok().stdout);
    let complete = |words: &str, last: &str| {
        let line = format!(
            r#". ./omo.bash; COMP_WORDS=({words} {last}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _omo omo {last} ""; echo "${{COMPREPLY[@]}}""#
        );
        user.run("bash", &["-c", &line]).ok().stdout
    };
    assert_eq!(complete("omo", "doc"), "doctor\n");
    assert_eq!(complete("omo install", "--no-t"), "--no-tui\n");
    user.omo(&["completions", "cmd"]).failed().says("powershell");
}
