//! `omo uninstall` takes back exactly what omo wrote.

use crate::support::*;

#[test]
fn the_home_is_as_it_was_before_the_install() {
    let user = User::new().with_node();
    write(user.codex_home.join("AGENTS.md"), "My\nown\nwords\n");
    write(user.layout().roles().join("mine.toml"), "name = \"mine\"\n");
    write(user.layout().runtime().join("ast-grep/someone-elses/sg"), "");
    let before = user.snapshot();

    user.omo(&["install"]).ok();
    let installed = user.snapshot();
    for dry_run in [["uninstall", "--dry-run"], ["--dry-run", "uninstall"]] {
        user.omo(&dry_run).ok().says(user.role_files()[0].to_str().unwrap());
    }
    installed.assert_same(&user.snapshot());

    // The installed binary removes itself too.
    user.sh("omo uninstall").ok();
    before.assert_same(&user.snapshot());
    assert_eq!(user.omo(&["uninstall", "--json"]).ok().json()["removed"], serde_json::json!([]));
    before.assert_same(&user.snapshot());
}

#[test]
fn a_config_that_the_install_created_goes_too() {
    let user = User::new().with_tools();
    fs_err::remove_file(user.config_path()).unwrap();
    let before = user.snapshot();
    user.omo(&["install", "--codex-autonomous"]).ok();
    user.omo(&["uninstall"]).ok();
    before.assert_same(&user.snapshot());
}

#[test]
fn after_the_marketplace_route_codex_runs_without_omo_and_edits_are_spared() {
    let user = User::with_omo();
    let role = user.role_files().remove(0);
    let edited = read(&role) + "# my note\n";
    write(&role, &edited);

    let summary = user.omo(&["uninstall", "--json"]).ok().json();
    assert!(summary["kept"].to_string().contains(role.file_name().unwrap().to_str().unwrap()), "{summary:#}");
    assert_eq!(read(&role), edited);
    assert!(!user.home.join(".local").exists());
    // The user added the marketplace, so it is theirs to remove.
    assert!(user.config().contains("[marketplaces.sisyphuslabs]"));

    assert!(user.app_server().turn("ulw fix it").ok().hooks.is_empty());
    assert!(!user.layout().data().exists() && !user.layout().plugin_cache().exists());
}

#[test]
fn it_cleans_up_after_codex_has_removed_the_plugin() {
    let user = User::with_omo();
    user.codex(&["plugin", "remove", "omo@sisyphuslabs"]).ok();
    user.sh("omo uninstall").ok();
    assert!(!user.layout().data().exists() && !user.layout().roles().exists());
}
