//! Which of the user's own programs count.

use omo_bootstrap::fault::Reason;
use omo_bootstrap::progress::Unwatched;
use omo_bootstrap::tools::{Found, Origin, Settings, Tool};

use crate::fixture::{Home, assert_says, from, good, script};
use crate::server::{Reply, Server};

fn searching(home: &Home, folders: &[&str]) -> Settings {
    Settings { search_path: folders.iter().map(|folder| home.path(folder)).collect(), ..Settings::default() }
}

#[test]
fn node_must_be_new_enough_and_have_npm() {
    let home = Home::new();
    let find = || Tool::Node.find_with(&home.layout, &searching(&home, &["old", "new"])).unwrap();
    script(&home.path("old/node"), "echo v18.20.0");
    let path = script(&home.path("new/node"), "echo v20.0.0");
    assert_eq!(find(), None);
    script(&home.path("new/npm"), "");
    assert_eq!(find(), Some(Found { path, version: "20.0.0".into(), origin: Origin::Machine }));
    assert!(!home.layout.codex_home().exists());
}

#[test]
fn ast_grep_must_identify_itself_and_be_new_enough() {
    let (home, server) = (Home::new(), Server::new(Reply::Status(500)));
    script(&home.path("a/sg"), "echo 'Usage: sg group [[-c] command]' >&2; exit 1");
    script(&home.path("b/sg"), "echo sg from util-linux 2.41.0");
    script(&home.path("b/ast-grep"), "echo ast-grep 0.9.0");
    let path = script(&home.path("c/sg"), "echo ast-grep 0.40.0");
    let settings = Settings { registry: Some(server.url.clone()), ..searching(&home, &["a", "b", "c"]) };
    assert_eq!(Tool::AstGrep.ensure_with(&home.layout, &settings, &Unwatched).unwrap().path, path);
    assert!(server.requests().is_empty() && !home.layout.codex_home().exists());
}

#[test]
fn an_override_wins_and_a_bad_one_is_never_passed_over() {
    let home = Home::new();
    script(&home.path("bin/ast-grep"), "echo ast-grep 0.51.3");
    let find = |path| {
        Tool::AstGrep.find_with(&home.layout, &Settings { ast_grep_path: Some(path), ..searching(&home, &["bin"]) })
    };
    assert_eq!(find(script(&home.path("mine"), "echo ast-grep 0.50.0")).unwrap().unwrap().origin, Origin::Override);
    for bad in [home.path("missing"), home.path("bin"), script(&home.path("other"), "echo hello")] {
        let fault = find(bad).unwrap_err();
        assert_eq!(fault.reason, Reason::BadOverride);
        assert_says(&fault.detail, "OMO_AST_GREP_SG_PATH");
    }
}

#[test]
fn codex_on_path_comes_before_the_apps() {
    let home = Home::new();
    let app_programs = vec![home.path("missing"), script(&home.path("app/codex"), "echo codex-cli 0.178.0-alpha.1")];
    let settings = Settings { app_programs, ..searching(&home, &["bin"]) };
    let origin = || Tool::Codex.find_with(&home.layout, &settings).unwrap().unwrap().origin;
    assert_eq!(origin(), Origin::CodexApp);
    script(&home.path("bin/codex"), "echo codex-cli 0.100.0");
    assert_eq!(origin(), Origin::Machine);
}

#[test]
fn the_registry_setting_comes_before_npms_answer() {
    let (pin, archive) = good();
    let (chosen, npms) = (Server::new(Reply::Whole(archive.clone())), Server::new(Reply::Whole(archive)));
    let home = Home::new();
    script(&home.path("bin/npm"), &format!("echo {}/", npms.url));
    let with_npm = searching(&home, &["bin"]);
    Home::new().ensure(&pin, &Settings { search_path: with_npm.search_path.clone(), ..from(&chosen.url) }).unwrap();
    assert_eq!((chosen.requests().len(), npms.requests().len()), (1, 0));
    home.ensure(&pin, &with_npm).unwrap();
    assert_eq!(npms.requests().len(), 1);
}

#[test]
fn with_no_answer_from_npm_there_is_no_registry() {
    for (npm, cause) in [
        (None, "no npm"),
        (Some("echo undefined"), "not an http"),
        (Some("echo 'bad config http://user:secret@127.0.0.1' >&2; exit 1"), "bad config"),
    ] {
        let home = Home::new();
        if let Some(body) = npm {
            script(&home.path("bin/npm"), body);
        }
        let detail = home.expect_fault(home.ensure(&good().0, &searching(&home, &["bin"])), Reason::NoRegistry);
        assert!(detail.contains(cause) && !detail.contains("secret"), "{detail}");
    }
}
