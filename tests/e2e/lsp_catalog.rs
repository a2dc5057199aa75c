//! Which server a file gets. No server is started, so empty scripts stand for installed programs.

use std::path::Path;
use std::process::Command;

use omo_harness::check::Shell;
use omo_harness::engine::Caller;
use omo_harness::lsp::catalog::{Catalog, Choice, Launch};
use omo_harness::run::Actor;
use omo_settings::Settings;
use serde_json::json;

use crate::support::{User, write, write_program};

struct Confined(bool);

impl Shell for Confined {
    fn command(&self, _: &str, _: &Path) -> anyhow::Result<Command> {
        unreachable!("choosing starts nothing")
    }

    fn can_write(&self, _: &Path) -> anyhow::Result<bool> {
        Ok(!self.0)
    }

    fn identity(&self) -> String {
        self.0.to_string()
    }

    fn limits_network(&self) -> bool {
        self.0
    }
}

fn choose(user: &User, file: &str, confined: bool) -> (Choice, String) {
    let (layout, shell) = (user.layout(), Confined(confined));
    let settings = Settings::load(&layout, None);
    let caller = Caller {
        layout: &layout,
        cwd: &user.project,
        shell: &shell,
        actor: Actor::Model,
        cancelled: &|| false,
        settings: &settings,
    };
    let catalog = Catalog::load(&caller);
    (catalog.choose(&caller, Path::new(file)), catalog.problems.join("\n"))
}

#[track_caller]
fn launch(user: &User, file: &str) -> Launch {
    match choose(user, file, true).0 {
        Choice::Ready(launch) => launch,
        other => panic!("{file}: {other:?}"),
    }
}

fn with_programs(names: &[&str]) -> User {
    let user = User::new();
    names.iter().for_each(|name| write_program(user.project.join("node_modules/.bin").join(name), ""));
    user
}

#[test]
fn linters_and_deno_serve_only_the_projects_that_use_them() {
    let user = with_programs(&["typescript-language-server", "deno", "biome"]);
    user.write("biome.json", "{}");
    user.write("edge/deno.json", "{}");
    let main = launch(&user, "src/App.TSX");
    assert_eq!((&*main.id, &*main.language_id), ("typescript", "typescriptreact"));
    assert_eq!(launch(&user, "edge/main.ts").id, "deno");
    assert_eq!(choose(&user, "notes.txt", true).0, Choice::Unknown);
}

#[test]
fn the_root_is_the_files_workspace() {
    let user = with_programs(&["typescript-language-server", "rust-analyzer"]);
    for marker in ["web/yarn.lock", "web/app/package.json", "tool/tsconfig.json", "rs/Cargo.toml", "rs/a/Cargo.toml"] {
        user.write(marker, "");
    }
    write(user.home.join("Cargo.toml"), "");
    for (file, root) in [("web/app/a.ts", "web"), ("tool/src/a.ts", "tool"), ("x/a.ts", ""), ("rs/a/src/a.rs", "rs")] {
        assert_eq!(launch(&user, file).root, user.project.join(root));
    }
}

#[test]
fn a_project_tunes_servers_but_names_no_program() {
    let user = with_programs(&["typescript-language-server", "mine"]);
    let own = json!({"lsp": {"mine": {"command": ["mine", "a b"], "extensions": [".X"], "env": {"K": "$v"}}, "bash-ls": {"disabled": true}}});
    write(user.codex_home.join("lsp-client.json"), format!("\u{feff}{own:#}").replace('\n', "\r\n"));
    let tuned = json!({"command": ["mine"], "env": {"K": "v"}, "initialization": {"tsserver": {"path": "x.js"}}});
    let projects = json!({"lsp": {"typescript": tuned, "new": {"extensions": [".y"]}, "bash": {"disabled": false}}});
    user.write(".codex/lsp-client.json", projects.to_string());

    let script = launch(&user, "a.x").script;
    assert!(script.starts_with("export 'K=$v'; exec ") && script.ends_with(" 'a b'"), "{script}");
    assert_eq!([choose(&user, "a.y", true).0, choose(&user, "a.sh", true).0], [Choice::Unknown, Choice::Unknown]);
    let confined = launch(&user, "a.ts");
    assert!(confined.script.starts_with("exec ") && confined.script.contains("typescript-language-server"));
    assert_eq!(confined.initialization.unwrap()["tsserver"], json!({"useSyntaxServer": "never", "path": "x.js"}));

    let (Choice::Ready(unconfined), problems) = choose(&user, "a.ts", false) else { panic!() };
    assert!(unconfined.initialization.unwrap()["tsserver"]["path"].is_null());
    assert!(problems.contains("cannot set `command` or `env` or `initialization` outside a sandbox"), "{problems}");
    assert!(problems.contains("`new` is ignored: there is no such server"), "{problems}");

    user.write(".codex/lsp-client.json", "{\"lsp\": ");
    user.omo(&["lsp", "status"]).ok().says("project/.codex/lsp-client.json: ignored: EOF").says("Disabled: bash");
}

#[test]
fn rustups_empty_proxy_is_not_a_server() {
    let user = User::new();
    write_program(user.program("rustup"), "exit 1");
    user.link_program("rust-analyzer", "rustup");
    user.write("a.rs", "");
    user.omo(&["lsp", "status"]).ok().says("rust (1 file): not installed: rustup component add");
    write_program(user.home.join(".rustup/toolchains/stable/bin/rust-analyzer"), "");
    user.omo(&["lsp", "status"]).ok().says("rust (1 file): installed");
}
