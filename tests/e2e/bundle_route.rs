//! The marketplace route, from a release bundle.

use omo_host::process::shell_word;
use serde_json::json;

use crate::support::*;

#[test]
fn the_first_approved_session_sets_up_with_no_node_or_rust() {
    let user = User::new();
    user.add_plugin(shared_bundle());
    user.approve_hooks();

    // The turn has to end while the download hangs.
    user.mirror.behave(Behaviour::Stall);
    let first = user.app_server().turn("hello").ok();
    assert_eq!(first.system_messages(), [NOTICE]);
    wait_until("the download", || user.mirror.requests_for("ast-grep") == 1);
    assert_eq!(user.finished_bootstraps(), 0);

    // Codex has been closed by now, and the worker goes on.
    user.mirror.behave(Behaviour::Serve);
    user.wait_for_bootstraps(1);
    user.write("a.js", "console.log(1);\nalert(2);\n");
    let found = user.sh("~/.codex/runtime/ast-grep/*/sg run --pattern 'alert($A)' a.js").ok();
    assert_eq!(found.stdout.trim(), "a.js:2:alert(2);");
    user.sh("omo --version").ok().says(env!("CARGO_PKG_VERSION"));
    assert!(user.role_files().iter().all(|role| role.is_file()));
    // The mirror has no Node, which stopped no other step.
    user.hint_for("node", "download-failed");
    assert_eq!(user.transcript().matches(" degraded ").count(), 1, "{}", user.transcript());

    user.app_server().turn("ulw fix it").ok();
    assert!(user.model.last_request().text().contains("<ultrawork-mode>"));
    user.wait_for_bootstraps(2);
}

#[test]
fn nothing_is_downloaded_or_configured_before_approval() {
    let user = User::new();
    user.add_plugin(shared_bundle());
    let before = user.snapshot();

    assert!(user.app_server().turn("ulw fix it").ok().hooks.is_empty());
    user.exec("ulw fix it").ok();

    assert!(!user.model.last_request().text().contains("<ultrawork-mode>"));
    assert_eq!(user.mirror.requested(), [""; 0]);
    // Codex starts the MCP server unasked, and that may put the bundle's checked binary in place.
    let after = user.snapshot();
    let beyond_the_binary: Vec<_> = (before.differences(&after).into_iter().map(|path| user.home.join(path)))
        .filter(|path| !path.starts_with(user.layout().binaries()) && !user.layout().binaries().starts_with(path))
        .collect();
    assert!(beyond_the_binary.is_empty(), "{beyond_the_binary:#?}");
}

#[test]
fn a_later_session_is_quiet_and_has_the_roles() {
    let user = User::with_omo();
    let plugin = Snapshot::of(&user.plugin_root());
    let turn = user.app_server().turn("hello").ok();
    assert_eq!(turn.system_messages(), [""; 0]);
    assert_eq!(turn.hooks_of("sessionStart").len(), 1);

    let request = user.model.last_request().text();
    for role in user.role_files() {
        let role: toml::Table = read(role).parse().unwrap();
        assert!(request.contains(role["name"].as_str().unwrap()), "Codex does not offer {role}");
    }
    assert_eq!(user.finished_bootstraps(), 1);
    plugin.assert_same(&Snapshot::of(&user.plugin_root()));
}

#[test]
fn a_bundle_made_by_the_script_works_from_git_in_another_codex_home() {
    let mut user = User::new().with_tools();
    user.move_codex_home("it's a \"second\" home");
    let bundle = user.scratch("bundle");
    user.set_env("OMO_BINARY", tools::omo());
    user.run(tools::repository().join("scripts/bundle"), &[bundle.to_str().unwrap()]).ok();
    let marketplace = GitMarketplace::start(&user);
    marketplace.publish(&user, &bundle);
    fs_err::remove_dir_all(bundle).unwrap();

    user.add_plugin(marketplace.url());
    user.approve_hooks();
    let turn = user.app_server().turn("ulw fix it").ok();
    assert!(turn.system_messages().contains(&NOTICE), "{turn:#?}");
    assert!(user.model.last_request().text().contains("<ultrawork-mode>"));
    user.wait_for_bootstraps(1);

    assert!(!user.transcript().contains("degraded"), "{}", user.transcript());
    assert!(!user.home.join(".codex").exists() && !user.home.join(".local").exists());
    // The command finds its own Codex home.
    user.unset_env("CODEX_HOME");
    let report = user.run(user.codex_home.join("bin/omo"), &["doctor", "--json"]).ok().json();
    assert_eq!(report["seen_working"], true, "{report:#}");
}

#[test]
fn every_declared_hook_has_a_target_that_answers() {
    let user = User::new().with_tools();
    user.add_plugin(shared_bundle());
    let declared = user.app_server().hooks();
    assert!(!declared.is_empty());
    for hook in declared {
        let event = hook["eventName"].as_str().unwrap();
        let event = event[..1].to_uppercase() + &event[1..];
        let input = json!({
            "hook_event_name": event, "session_id": "s", "cwd": user.project, "prompt": "hello", "model": "m",
            "tool_name": "apply_patch", "tool_input": {"command": ""}, "agent_id": "a", "agent_type": "default",
        });
        if let Some(line) = hook["command"].as_str() {
            let mut command = user.command("bash");
            command.args(["-c", line]).env("PLUGIN_ROOT", user.plugin_root());
            assert_eq!(feed(command, input.to_string()).ok().stderr, "", "{event}");
        } else {
            let answer = user.mcp_server().call(hook["tool"].as_str().unwrap(), input, user.hook_meta("s"));
            assert!(answer["isError"] != true && !answer.to_string().contains("skipped a hook"), "{event}: {answer}");
        }
    }
    user.wait_for_bootstraps(1);
}

#[test]
fn a_binary_that_the_plugin_does_not_name_never_runs() {
    let user = User::new().with_tools();
    let bundle = user.bundle_of_version("1.0.0");
    let binary = omo_host::files::children(&bundle.join("dist")).remove(0).join("omo");
    let ran = user.scratch("ran");
    write_program(&binary, &format!("touch {}", shell_word(&ran)));
    user.add_plugin(&bundle);
    user.approve_hooks();

    let turn = user.app_server().turn("hello").ok();
    assert!(matches!(turn.system_messages()[..], [message] if message != NOTICE), "{turn:#?}");
    assert!(!ran.exists() && !user.binary().exists());
    let hint = user.hint_for("binary", "sha256-mismatch");
    assert_eq!(user.doctor_check("mcp")["status"], "failed");

    fs_err::copy(tools::omo(), binary).unwrap();
    user.sh(&hint).ok();
    assert_eq!(user.app_server().turn("hello").ok().system_messages(), [NOTICE]);
    user.wait_for_bootstraps(1);
}

#[test]
fn a_bundle_for_another_platform_says_so_and_codex_carries_on() {
    let user = User::new();
    let bundle = user.scratch("bundle");
    let binary = format!("win32-arm64={}", user.project.join("README.md").display());
    user.omo(&["bundle", "--out", bundle.to_str().unwrap(), "--binary", &binary]).ok();
    user.add_plugin(bundle);
    user.approve_hooks();

    assert_eq!(user.app_server().turn("ulw fix it").ok().system_messages().len(), 1);
    user.hint_for("binary", "no-binary");
}

#[test]
fn bundling_refuses_a_folder_that_holds_other_files() {
    let user = User::new();
    let before = user.snapshot();
    user.omo(&["bundle", "--out", "."]).failed().says("holds other files");
    before.assert_same(&user.snapshot());
}
