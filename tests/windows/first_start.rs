//! The marketplace route: Codex adds the plugin, and the launcher finds no binary yet.

use std::path::{Path, PathBuf};

use omo_bootstrap::plugin::RELEASE_FILE;
use omo_host::digest;
use serde_json::json;

use crate::git_bash::BASH;
use crate::ran::{self, Ran};
use crate::user::{OMO, User, assert_says, stand_in, wait_until, write};

const NOTICE: &str = "omo bootstrap running in background — restart the session when it completes";

fn user_with_bundle() -> (User, PathBuf) {
    let mut user = User::new();
    user.variables.push(("POWERSHELL_TELEMETRY_OPTOUT", "1".into()));
    user.program(r"Local\Programs\Git\bin\bash.exe", BASH, 0);
    let market = user.write_bundle();
    (user, market)
}

fn launch(user: &User, verb: &str, input: &str) -> Ran {
    ran::feed(user.cmd(&format!("\"{}\" {verb}", user.plugin().launcher().display())), input)
}

/// The name of the server that answers through the launcher.
fn server_name(user: &User) -> String {
    let hello = json!({
        "jsonrpc": "2.0", "id": 1, "method": "initialize",
        "params": { "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "test", "version": "0" } },
    });
    let answer = launch(user, "mcp", &format!("{hello}\n")).ok().json();
    answer["result"]["serverInfo"]["name"].as_str().unwrap().to_owned()
}

fn notice(user: &User) -> String {
    user.start_session().json()["systemMessage"].as_str().unwrap().to_owned()
}

fn is_omo(binary: &Path) -> bool {
    digest::of_file(binary).unwrap() == digest::of_file(Path::new(OMO)).unwrap()
}

#[test]
fn whatever_starts_first_places_the_bundles_binary_and_runs_it() {
    let (user, market) = user_with_bundle();
    user.add_plugin(&market);
    let binary = user.plugin().binary(&user.layout);

    let refusal = launch(&user, "no-such-command", "").failed().says("no-such-command");
    assert_eq!(refusal.code, user.run(OMO, &["no-such-command"]).code);
    assert!(is_omo(&binary));

    fs_err::remove_file(&binary).unwrap();
    assert_eq!(server_name(&user), "omo");

    fs_err::remove_file(&binary).unwrap();
    assert_says(&notice(&user), NOTICE);
    user.wait_for_bootstrap();
    assert_says(&user.transcript(), "degraded component=node reason=download-failed");
}

#[test]
fn a_binary_that_the_plugin_does_not_name_is_refused() {
    let (user, market) = user_with_bundle();
    user.add_plugin(&market);
    fs_err::copy(stand_in(), market.join(r"dist\win32-x64\omo.exe")).unwrap();

    assert_says(&notice(&user), r"Zoë 하늘\market\dist\win32-x64\omo.exe is not the binary that this plugin names");
    assert_says(&user.transcript(), "degraded component=binary reason=sha256-mismatch");
    launch(&user, "doctor", "").failed().says("hint: codex plugin add omo@sisyphuslabs");
    assert!(!user.plugin().binary(&user.layout).exists());
}

#[test]
fn source_is_built_in_the_background_and_then_set_up() {
    let (user, market) = user_with_bundle();
    let cargo = user.program(r".cargo\bin\cargo.exe", "", 0);
    fs_err::rename(market.join(r"dist\win32-x64\omo.exe"), cargo.with_extension("built")).unwrap();
    write(&market.join("Cargo.toml"), "");
    write(&market.join("plugin").join(RELEASE_FILE), format!("{}\n", omo_bootstrap::VERSION));
    user.add_plugin(&market);
    let (binary, calls) = (user.plugin().binary(&user.layout), cargo.with_extension("calls"));

    // Cargo waits for `go`, so the hook's pipes close while it runs.
    assert_eq!(notice(&user), NOTICE);
    wait_until("cargo starts", || calls.exists());
    assert_eq!(notice(&user), NOTICE);
    assert_eq!(server_name(&user), "omo-placeholder");
    assert!(!binary.exists());

    write(&market.join("go"), "");
    user.wait_for_bootstrap();
    assert_eq!(fs_err::read_to_string(calls).unwrap(), "build --release --locked --bin omo\n");
    assert!(is_omo(&binary));
    assert_eq!(server_name(&user), "omo");
}
