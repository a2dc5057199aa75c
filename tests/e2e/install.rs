//! The one-command route.

use crate::support::*;

#[test]
fn one_command_installs_and_only_the_user_approves() {
    let user = User::new().with_node();
    // As after `cargo install`: the binary is all there is, and it may go away again.
    let download = user.scratch("omo");
    fs_err::hard_link(tools::omo(), &download).unwrap();
    user.run(&download, &["install", "--no-tui"]).ok().says("Login:").says("Hooks need review");
    fs_err::remove_file(download).unwrap();

    assert_eq!(user.mirror.requests_for("ast-grep"), 1);
    user.sh("~/.codex/runtime/ast-grep/*/sg --version").ok().says("0.51.3");
    assert!(user.app_server().hooks().iter().all(|hook| hook["trustStatus"] == "untrusted"));

    user.approve_hooks();
    assert!(!user.app_server().turn("ulw fix it").ok().system_messages().contains(&NOTICE));
    assert!(user.model.last_request().text().contains("<ultrawork-mode>"));
    let report = user.sh("omo doctor --json").ok().json();
    assert!(report["checks"].as_array().unwrap().iter().all(|check| check["status"] == "ok"), "{report:#}");
}

#[test]
fn installing_again_changes_nothing_and_keeps_the_approval() {
    let user = User::new().with_tools();
    user.omo(&["install"]).ok();
    user.approve_hooks();
    let before = user.snapshot();

    // The second of these runs the installed binary, which replaces the bundle that it came from.
    for again in [user.omo(&["install", "--json"]), user.sh("omo install --json")] {
        assert_eq!(again.ok().json()["changes"], serde_json::json!([]));
    }
    let after = user.snapshot();
    assert!(
        before.differences(&after).iter().all(|path| path.contains("/bootstrap/")),
        "{:#?}",
        before.differences(&after)
    );
    assert_eq!(user.doctor_check("hooks")["status"], "ok");
}

#[test]
fn a_dry_run_names_the_changes_and_makes_none() {
    let user = User::new();
    let before = Snapshot::of(&user.home);
    let trailing = user.omo(&["install", "--dry-run", "--codex-autonomous"]).ok();
    let leading = user.omo(&["--dry-run", "install", "--codex-autonomous"]).ok();
    assert_eq!(trailing.stdout, leading.stdout);
    trailing.says("omo@sisyphuslabs").says("ast-grep 0.51.3").says("Node 24.22.3").says("sandbox");
    user.omo(&["--dry-run", "bootstrap"]).failed();

    before.assert_same(&Snapshot::of(&user.home));
    assert_eq!(user.mirror.requested(), [""; 0]);
}

#[test]
fn with_no_codex_the_pinned_one_is_fetched_and_works() {
    // Hooks are approved with the version that then runs them.
    let user = User::new().with_tools().with_codex(tools::pinned_codex());
    user.remove_program("codex");
    user.mirror.behave(Behaviour::Refuse);
    user.omo(&["install"]).failed().says("Codex is not installed").says("503");

    user.mirror.behave(Behaviour::Serve);
    let summary = user.omo(&["install", "--json"]).ok().json();
    assert_eq!([&summary["codex"]["origin"], &summary["codex"]["version"]], ["pinned", "0.177.4"]);
    assert!(summary["changes"].to_string().contains("pinned"), "{summary:#}");

    user.approve_hooks();
    user.model.script([shell("echo $((6 * 7)) >answer")]);
    user.run(summary["codex"]["path"].as_str().unwrap(), &["exec", "ulw fix it"]).ok();
    assert!(user.model.last_request().text().contains("<ultrawork-mode>"));
    assert_eq!(user.read("answer"), "42\n");

    user.omo(&["uninstall"]).ok();
    assert!(!user.layout().runtime().exists());
}

#[test]
fn it_replaces_an_install_from_another_marketplace() {
    let user = User::with_omo();
    user.omo(&["install"]).ok().says("replaced the marketplace");
    assert!(!user.config().contains(shared_bundle().to_str().unwrap()));
    assert_eq!(user.doctor_check("mcp")["status"], "ok");
}

#[test]
fn the_link_goes_where_the_user_says_and_a_folder_off_path_is_named() {
    let mut user = User::new().with_tools();
    let folder = user.home.join("my tools");
    user.set_env("CODEX_LOCAL_BIN_DIR", &folder);
    user.omo(&["install"]).ok().says("not on PATH");
    assert!(folder.join("omo").is_symlink() && !user.home.join(".local").exists());

    let hint = user.doctor_check("link")["hint"].as_str().unwrap().to_owned();
    user.sh(&format!("{hint}; omo --version")).ok();
}

#[test]
fn files_that_are_not_ours_are_kept_and_reported() {
    let user = User::new().with_tools();
    let theirs = [user.home.join(".local/bin/omo"), user.role_files().remove(0)];
    theirs.iter().for_each(|file| write(file, "# mine\n"));
    let kept = |file: &std::path::Path| format!("kept {}", file.display());

    user.omo(&["install"]).ok().says(&kept(&theirs[0])).says(&kept(&theirs[1]));
    user.omo(&["uninstall"]).ok();
    assert_eq!(theirs.map(read), ["# mine\n"; 2]);
}
