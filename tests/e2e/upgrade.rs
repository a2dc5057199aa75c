//! A new release arrives through Codex.

use serde_json::json;

use crate::support::*;

fn role(name: &str, instructions: &str) -> String {
    format!("name = \"{name}\"\ndescription = \"For a test\"\ndeveloper_instructions = \"{instructions}\"\n")
}

#[test]
fn the_next_approved_session_takes_over_and_clears_what_nothing_uses() {
    let user = User::new().with_tools();
    let guidance = [user.codex_home.join("AGENTS.md"), user.project.join("AGENTS.md")];
    guidance.iter().for_each(|file| write(file, "My\nown\nwords\n"));
    let marketplace = GitMarketplace::start(&user);
    let release = |version: &str, roles: &[&str]| {
        let bundle = user.edited_bundle(version, |plugin| {
            roles.iter().for_each(|name| write(plugin.join(format!("roles/{name}.toml")), role(name, version)));
        });
        marketplace.publish(&user, &bundle);
    };
    let role_file = |name: &str| user.layout().roles().join(format!("{name}.toml"));

    release("1.0.0", &["updated", "edited", "retired"]);
    user.add_plugin(marketplace.url());
    user.approve_hooks();
    user.bootstrap().ok();
    write(role_file("edited"), role("edited", "mine"));
    let (old_binary, old_plugin) = (user.binary(), user.plugin_root());
    let mut running = user.app_server();
    running.turn("hello").ok();

    release("1.1.0", &["updated", "edited"]);
    // The running Codex upgrades in the background too, and the command fails if that one gets there first.
    wait_until("the upgrade", || {
        user.codex(&["plugin", "marketplace", "upgrade", "sisyphuslabs"]).code == Some(0) && !old_plugin.exists()
    });
    assert!(user.doctor_check("hooks")["detail"].as_str().unwrap().contains("modified"));
    user.exec("before the new approval").ok();
    assert_eq!(user.finished_bootstraps(), 1);
    assert_eq!(user.home.join(".local/bin/omo").read_link().unwrap(), old_binary);

    user.approve_hooks();
    assert_eq!(user.app_server().turn("hello").ok().system_messages(), [NOTICE]);
    user.wait_for_bootstraps(2);
    assert_eq!(user.home.join(".local/bin/omo").read_link().unwrap(), user.binary());
    assert_eq!(read(role_file("updated")), role("updated", "1.1.0"));
    assert_eq!(read(role_file("edited")), role("edited", "mine"));
    assert!(!role_file("retired").exists());

    // The session that was open all along still has its server, and so its binary.
    assert!(old_binary.exists() && old_binary != user.binary());
    let thread = running.thread();
    let event = json!({"hook_event_name": "UserPromptSubmit", "session_id": thread, "prompt": "ulw fix it"});
    let call = json!({"threadId": thread, "server": "omo", "tool": "hook", "arguments": event});
    assert!(running.rpc.request("mcpServer/tool/call", call).to_string().contains("<ultrawork-mode>"));

    running.rpc.close();
    wait_until("the old binary to be cleared", || {
        user.bootstrap().ok();
        !old_binary.exists()
    });
    user.omo(&["uninstall"]).ok();
    assert_eq!(guidance.map(read), ["My\nown\nwords\n"; 2]);
}

#[test]
fn a_release_that_nothing_runs_is_cleared_by_the_first_pass_of_the_next() {
    let user = User::new().with_tools();
    user.add_plugin(user.bundle_of_version("0.0.1"));
    user.bootstrap().ok();
    let old_binary = user.binary();

    user.omo(&["install"]).ok();
    assert!(!old_binary.exists());
    user.sh("omo --version").ok();
}
