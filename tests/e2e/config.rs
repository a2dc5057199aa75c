//! Codex's `config.toml` is the user's file.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;

use crate::support::*;

const OWN_SETTINGS: &str = r#"# my settings, 设置
developer_instructions = """
one
[two]
three"""
approval_policy   =   'on-request'   # ask me
"#;

const OWN_TABLES: &str = r#"
[features.multi_agent_v2]
enabled = true

# left by an earlier tool
[plugins."other@elsewhere".mcp_servers.lsp]
enabled = false
"#;

fn user_with_own_config() -> User {
    let user = User::new().with_tools();
    user.edit_config(|config| format!("{OWN_SETTINGS}{config}{OWN_TABLES}"));
    user
}

fn setting(user: &User, key: &str) -> Option<String> {
    let config: toml::Table = user.config().trim_start_matches('\u{feff}').parse().unwrap();
    Some(config.get(key)?.as_str()?.to_owned())
}

#[test]
fn every_byte_survives_however_the_file_was_saved() {
    let spellings: [fn(String) -> String; 3] =
        [|text| text, |text| format!("\u{feff}{}", text.replace('\n', "\r\n")), |text| text.trim_end().to_owned()];
    for spell in spellings {
        let user = user_with_own_config();
        user.edit_config(spell);
        let original = user.config();

        user.omo(&["install"]).ok();
        let installed = user.config();
        let mut lines = installed.split_inclusive('\n');
        for line in original.split_inclusive('\n') {
            assert!(lines.any(|kept| kept.starts_with(line)), "{line:?} is gone from {installed:?}");
        }
        user.omo(&["install"]).ok();
        assert_eq!(user.config(), installed);

        user.omo(&["install", "--codex-autonomous"]).ok();
        user.codex(&["exec", "--strict-config", "hello"]).ok();
        user.omo(&["uninstall"]).ok();
        assert_eq!(user.config(), original);
    }
}

#[test]
fn a_table_under_the_plugins_own_entry_is_not_doubled() {
    let user = User::new().with_tools();
    user.edit_config(|config| config + "\n[plugins.\"omo@sisyphuslabs\".mcp_servers.lsp]\nenabled = true\n");
    let configs = [(); 3].map(|()| {
        user.omo(&["install"]).ok();
        user.config()
    });
    assert!(configs[0] == configs[1] && configs[1] == configs[2], "{configs:#?}");
    user.codex(&["exec", "--strict-config", "hello"]).ok();
}

#[test]
fn sessions_and_their_bootstrap_change_no_setting() {
    let user = user_with_own_config();
    user.add_plugin(shared_bundle());
    user.approve_hooks();
    let before = user.config();
    for _ in 0..2 {
        user.exec("hello").ok();
        user.wait_for_bootstraps(1);
    }
    assert_eq!(user.config(), before);
}

#[test]
fn an_empty_home_gets_only_keys_that_strict_loading_accepts() {
    let user = User::new().with_tools();
    let scripted = user.config();
    fs_err::remove_dir_all(&user.codex_home).unwrap();
    let summary = user.omo(&["install", "--json"]).ok().json();
    assert_eq!(summary["login"], "logged_out");
    let written: toml::Table = user.config().parse().unwrap();
    assert_eq!(written.keys().collect::<Vec<_>>(), ["marketplaces", "plugins"]);

    user.edit_config(|config| scripted + &config);
    user.codex(&["exec", "--strict-config", "hello"]).ok();
    user.edit_config(|config| format!("no_such_key = 1\n{config}"));
    user.codex(&["exec", "--strict-config", "hello"]).failed().says("no_such_key");
}

#[test]
fn a_linked_config_stays_linked_and_keeps_its_mode() {
    let user = user_with_own_config();
    let (original, real) = (user.config().replace('\n', "\r\n"), user.home.join("dotfiles/codex.toml"));
    write(&real, &original);
    fs_err::set_permissions(&real, Permissions::from_mode(0o640)).unwrap();
    user.sh("ln -sf ../dotfiles/codex.toml ~/.codex/config.toml").ok();
    let before = user.snapshot();

    user.omo(&["install", "--codex-autonomous"]).ok();
    assert!(user.config_path().is_symlink() && read(&real).contains("omo@sisyphuslabs"));
    user.omo(&["uninstall"]).ok();
    before.assert_same(&user.snapshot());
}

#[test]
fn a_file_that_does_not_parse_is_reported_and_left_alone() {
    let user = User::new().with_tools();
    user.edit_config(|config| format!("model = \"unclosed\n{config}"));
    let before = Snapshot::of(&user.home);
    for arguments in [&["install"][..], &["install", "--dry-run"], &["uninstall"]] {
        user.omo(arguments).failed().says("config.toml").says("line 1");
    }
    before.assert_same(&Snapshot::of(&user.home));
}

#[test]
fn a_broken_config_stops_no_other_step() {
    let user = User::with_omo();
    user.edit_config(|config| config + "[unclosed\n");
    let (broken, role) = (user.config(), user.role_files().remove(0));
    fs_err::remove_file(&role).unwrap();

    user.bootstrap().failed();
    assert!(role.exists());
    assert_eq!(user.config(), broken);
    let hint = user.hint_for("config", "config-unparsable");
    assert_eq!(user.sh(&format!("EDITOR=cat; {hint}")).ok().stdout, broken);
}

#[test]
fn only_the_autonomous_flag_turns_the_sandbox_off_and_uninstall_restores_it() {
    let profile = "default_permissions = \"mine\"\npermissions.mine.extends = \":workspace\"\n";
    for permissions in ["", "sandbox_mode = \"workspace-write\"\n", profile] {
        let user = user_with_own_config();
        user.edit_config(|config| format!("{permissions}{config}"));
        let model_can_write_the_home = || {
            user.model.script([shell("touch ~/outside")]);
            user.exec("go").ok();
            fs_err::remove_file(user.home.join("outside")).is_ok()
        };
        let original = user.config();

        user.omo(&["install"]).ok();
        assert!(!model_can_write_the_home());
        user.omo(&["install", "--codex-autonomous"]).ok().says("the sandbox").says("approval prompts");
        assert!(model_can_write_the_home(), "{permissions}");
        assert_eq!(setting(&user, "approval_policy").unwrap(), "never");
        assert_eq!(user.doctor_check("sandbox")["status"], "ok");

        user.omo(&["uninstall"]).ok();
        assert_eq!(user.config(), original);
    }
}

#[test]
fn uninstall_spares_a_permission_that_the_user_changed_since() {
    let user = user_with_own_config();
    user.omo(&["install", "--codex-autonomous"]).ok();
    user.edit_config(|config| config.replace("danger-full-access", "read-only"));
    user.omo(&["uninstall"]).ok();
    assert_eq!(setting(&user, "sandbox_mode").unwrap(), "read-only");
    assert_eq!(setting(&user, "approval_policy").unwrap(), "on-request");
}
