//! `omo lsp setup`, against a loopback registry that holds the real packages.

use serde_json::{Value, json};

use crate::support::{Behaviour, FileServer, Snapshot, User, read, tools, write};

fn with_registry(user: &mut User) -> FileServer {
    let folder = user.scratch("registry");
    let registry = FileServer::start(&folder);
    for name in ["typescript-language-server", "typescript", "pyright"] {
        let mut package: Value =
            serde_json::from_str(&read(tools::language_server(&format!("{name}/package.json")))).unwrap();
        let version = package["version"].as_str().unwrap().to_owned();
        package["dist"] = json!({"tarball": format!("{}/{name}-{version}.tgz", user.mirror.url())});
        write(
            folder.join(name),
            json!({"name": name, "dist-tags": {"latest": version}, "versions": {&version: package}}).to_string(),
        );
    }
    user.set_env("npm_config_registry", registry.url());
    user.set_env("NO_PROXY", "127.0.0.1");
    user.set_env("npm_config_fetch_retries", "0");
    for (name, text) in [("a.ts", "export function a() {}\n"), ("b.py", "def b(): ...\n"), ("c.go", "package c\n")] {
        user.write(name, text);
    }
    registry
}

fn outcomes(report: &Value) -> Vec<String> {
    let word = |value: &Value| value.as_str().unwrap().to_owned();
    report["servers"].as_array().unwrap().iter().map(|row| word(&row["id"]) + " " + &word(&row["status"])).collect()
}

#[test]
fn it_installs_and_proves_what_the_project_needs_and_uninstall_takes_it_back() {
    let mut user = User::with_omo();
    let registry = with_registry(&mut user);
    let (project, servers) = (Snapshot::of(&user.project), user.layout().language_servers());

    let plan = user.omo(&["lsp", "setup", "--dry-run", "--json"]).ok().json();
    assert_eq!(outcomes(&plan), ["typescript planned", "pyright planned", "gopls missing"]);
    assert!(registry.requested().is_empty() && !servers.exists());

    let report = user.omo(&["lsp", "setup", "--json"]).ok().says("found 1 symbol in b.py").says("go install").json();
    assert_eq!(outcomes(&report), ["typescript ok", "pyright ok", "gopls missing"]);
    project.assert_same(&Snapshot::of(&user.project));

    registry.behave(Behaviour::Refuse);
    user.omo(&["lsp", "setup", "typescript"]).failed().says("npm failed");
    user.omo(&["lsp", "setup"]).ok().says("found 1 symbol in a.ts");

    user.omo(&["uninstall"]).ok();
    assert!(!user.layout().runtime().exists());
}

#[test]
fn only_the_user_installs() {
    let mut user = User::new().with_node();
    let registry = with_registry(&mut user);
    user.omo(&["lsp", "setup", "typo"]).failed().says("there is no server `typo`");
    user.set_env("CODEX_THREAD_ID", "t");
    user.omo(&["lsp", "setup"]).failed().says("only the user");
    assert!(registry.requested().is_empty());
}
