//! Switching from LazyCodex, which has the same plugin id. The stand-in has its layout and none of its code.

use fs_err::os::unix::fs::symlink;
use serde_json::json;

use crate::support::*;

const OWN_ROLE: &str = "name = \"plan\"\ndescription = \"Mine\"\ndeveloper_instructions = \"My own\"\n";

fn user_with_lazycodex() -> User {
    let user = User::new().with_tools();
    let marketplace = user.scratch("lazycodex");
    let listing = json!({"name": "sisyphuslabs", "plugins": [{"name": "omo", "source": "./plugins/omo"}]});
    write(marketplace.join(".agents/plugins/marketplace.json"), listing.to_string());
    write(marketplace.join("plugins/omo/.codex-plugin/plugin.json"), r#"{"name": "omo", "version": "4.19.4"}"#);
    write(marketplace.join("plugins/omo/components/rules/cli.js"), "");
    user.add_plugin(marketplace);

    let bin = user.home.join(".local/bin");
    write_program(bin.join("omo"), "# OMO_GENERATED_RUNTIME_WRAPPER");
    symlink(user.plugin_root().join("components/rules/cli.js"), bin.join("omo-rules")).unwrap();
    symlink(user.layout().plugin_cache().join("4.0.0/cli.js"), bin.join("ulw-loop")).unwrap();
    write_program(bin.join("ulw"), "echo my own command");
    write(user.layout().bootstrap().join("state.json"), r#"{"completedForVersion": "4.19.4"}"#);
    write(user.layout().bootstrap().join("bootstrap.log"), "{\"event\":\"worker-finished\"}\n");
    write(user.layout().roles().join("plan.toml"), OWN_ROLE);
    for name in ["lazycodex-worker", "momus"] {
        write(user.layout().roles().join(format!("{name}.toml")), OWN_ROLE.replace("plan", name));
        user.edit_config(|config| format!("{config}\n[agents.{name}]\nconfig_file = \"./agents/{name}.toml\"\n"));
    }
    user.edit_config(|config| config + "\n[plugins.\"omo@sisyphuslabs\".mcp_servers.context7]\nenabled = true\n");
    user
}

fn assert_replaced(user: &User) {
    assert_eq!(Snapshot::of(&user.home.join(".local/bin")).paths(), ["", "omo", "ulw"]);
    user.sh("omo --version; ulw").ok().says(env!("CARGO_PKG_VERSION")).says("my own command");
    assert!(!user.layout().plugin_cache().join("4.19.4").exists());
    assert_eq!(read(user.layout().roles().join("plan.toml")), OWN_ROLE);
    for name in ["lazycodex-worker.toml", "momus.toml"] {
        assert!(!user.layout().roles().join(name).exists());
        assert!(user.codex_home.join("lazycodex-backup").join(name).exists());
    }
    assert!(!user.config().contains("[agents.") && !user.config().contains("context7"), "{}", user.config());
    assert_eq!(user.doctor_check("lazycodex")["status"], "ok");

    user.codex(&["exec", "--strict-config", "ulw fix it"]).ok();
    assert!(user.model.last_request().text().contains("<ultrawork-mode>"));
}

#[test]
fn install_says_so_and_replaces_it() {
    let user = user_with_lazycodex();
    let before = user.snapshot();
    assert_eq!(user.doctor_check("lazycodex")["status"], "degraded");
    user.omo(&["install", "--dry-run"]).ok().says("LazyCodex").says("ulw-loop");
    user.omo(&["uninstall"]).failed().says("LazyCodex");
    before.assert_same(&user.snapshot());

    user.omo(&["install"]).ok().says("LazyCodex");
    user.approve_hooks();
    assert_replaced(&user);
}

#[test]
fn the_marketplace_route_replaces_it_too() {
    let user = user_with_lazycodex();
    user.codex(&["plugin", "marketplace", "remove", "sisyphuslabs"]).ok();
    user.add_plugin(shared_bundle());
    user.approve_hooks();
    user.exec("hello").ok();
    user.wait_for_bootstraps(1);
    assert!(user.transcript().contains("LazyCodex"));
    assert_replaced(&user);
}
