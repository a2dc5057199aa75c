//! `omo doctor`.

use serde_json::{Value, json};

use crate::support::*;

#[track_caller]
fn expect(user: &User, id: &str, status: &str, words: &str) -> String {
    let check = user.doctor_check(id);
    assert!(check["status"] == status && check["detail"].as_str().unwrap().contains(words), "{check:#}");
    check["hint"].as_str().unwrap().to_owned()
}

/// Runs the check's hint exactly as it is printed.
#[track_caller]
fn mend(user: &User, id: &str, status: &str, words: &str) {
    user.sh(&expect(user, id, status, words)).ok();
    expect(user, id, "ok", "");
}

fn checks(report: &Value) -> &[Value] {
    report["checks"].as_array().unwrap()
}

#[test]
fn installed_and_seen_working_are_separate_answers() {
    let user = User::with_omo();
    let report = user.omo(&["doctor", "--json"]).ok().json();
    assert_eq!([&report["installed"], &report["seen_working"]], [true, false]);
    for id in ["codex", "plugin", "hooks", "mcp", "roles", "config", "node", "ast_grep", "git_bash"] {
        assert!(checks(&report).iter().any(|check| check["id"] == id && check["status"] == "ok"), "{id}: {report:#}");
    }
    assert!(user.model.requests().is_empty());

    user.exec("hello").ok();
    let version = user.codex(&["--version"]).ok().stdout.replace("codex-cli", "");
    user.omo(&["doctor"]).ok().says(version.trim()).says("Seen working in Codex: yes");
}

#[test]
fn hooks_are_never_reviewed_then_approved_then_modified() {
    let user = User::new().with_tools();
    user.add_plugin(shared_bundle());
    expect(&user, "hooks", "pending", "never reviewed");
    user.approve_hooks();
    expect(&user, "hooks", "ok", "approved");

    let hooks = user.plugin_root().join("hooks/hooks.json");
    write(&hooks, read(&hooks).replace(r#"\" hook""#, r#"\" hook --json""#));
    expect(&user, "hooks", "degraded", "modified");
    assert_eq!(user.omo(&["doctor", "--json"]).ok().json()["seen_working"], false);
}

#[test]
fn with_nothing_installed_it_fails_writes_nothing_and_its_hint_installs() {
    let user = User::new().with_tools();
    let before = user.snapshot();
    let report = user.omo(&["doctor", "--json"]).failed().json();
    assert_eq!(report["installed"], false);
    assert!(checks(&report).iter().all(|check| (check["status"] == "ok") == (check["hint"] == "")), "{report:#}");
    before.assert_same(&user.snapshot());
    mend(&user, "plugin", "failed", "omo@sisyphuslabs");
}

#[test]
fn it_works_with_no_codex_and_no_codex_home() {
    let user = User::new();
    user.remove_program("codex");
    fs_err::remove_dir_all(&user.codex_home).unwrap();
    expect(&user, "codex", "failed", "not found");
    assert!(!user.codex_home.exists());
}

#[test]
fn each_hint_mends_what_it_names() {
    let mut user = User::new().with_tools();
    // Hints have to carry a Codex home that the user's terminal does not know.
    user.move_codex_home("another $home");
    user.omo(&["install"]).ok();
    user.approve_hooks();
    let role = user.role_files().remove(0);

    fs_err::remove_file(&role).unwrap();
    mend(&user, "roles", "degraded", "missing");

    write(user.binary(), "not a program");
    mend(&user, "mcp", "failed", "server");

    user.edit_config(|config| config.replace("[features]\n", "[features]\nhooks = false\n"));
    mend(&user, "config", "failed", "features.hooks");

    user.edit_config(|config| config.replace("sisyphuslabs\"]\nenabled = true", "sisyphuslabs\"]\nenabled = false"));
    mend(&user, "plugin", "failed", "not enabled");

    user.remove_program("ast-grep");
    let hint = expect(&user, "ast_grep", "degraded", "missing");
    user.sh(&format!("unset CODEX_HOME; {hint}")).ok();
    expect(&user, "ast_grep", "ok", "pinned");
}

#[test]
fn it_works_on_broken_state_and_a_bootstrap_heals_it() {
    let user = User::with_omo();
    for file in omo_host::files::children(&user.layout().bootstrap()) {
        write(file, b"\xff\0{ torn");
    }
    mend(&user, "bootstrap", "pending", "");
    expect(&user, "roles", "ok", "");

    user.edit_config(|config| config + "[unclosed\n");
    let report = user.omo(&["doctor", "--json"]).failed().json();
    assert!(checks(&report).iter().any(|check| check["id"] == "mcp" && check["status"] == "ok"), "{report:#}");
    expect(&user, "config", "failed", "config.toml");
}

#[test]
fn the_last_faults_are_shown_and_do_not_fail_it() {
    let user = User::with_omo();
    user.remove_program("node");
    user.bootstrap().failed();
    user.omo(&["doctor"]).ok().says("component=node reason=download-failed");
    expect(&user, "node", "degraded", "language servers");

    user.link_program("node", tools::system("node"));
    mend(&user, "bootstrap", "degraded", "download-failed");
}

#[test]
fn conflicts_are_named() {
    let user = User::with_omo();
    user.edit_config(|config| format!("sandbox_mode = \"danger-full-access\"\n{config}"));
    expect(&user, "sandbox", "degraded", "sandbox_mode");

    let hook = json!({"type": "command", "command": "node /opt/oh-my-codex/dist/hook.js"});
    write(user.codex_home.join("hooks.json"), json!({"hooks": {"Stop": [{"hooks": [hook]}]}}).to_string());
    expect(&user, "oh_my_codex", "degraded", "hooks.json");

    user.sh("ln -s ~/.codex/plugins/cache/sisyphuslabs/omo/4.19.4/cli.js ~/.local/bin/ulw").ok();
    mend(&user, "lazycodex", "degraded", "ulw");
}
