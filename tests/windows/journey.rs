//! From `omo install` to `omo uninstall`.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};

use omo_bootstrap::progress::Unwatched;
use omo_bootstrap::tools::{Pin, Platform, Settings, Tool};
use omo_host::digest;
use omo_host::lock::Lock;
use zip::write::SimpleFileOptions;

use crate::file_server::FileServer;
use crate::git_bash::BASH;
use crate::ran;
use crate::user::{OMO, User, assert_says, tool, wait_until, write};

/// Starts the MCP server through the launcher, and waits for its first answer.
fn start_server(user: &User) -> Child {
    let mut command = user.command(user.plugin().launcher());
    command.arg("mcp").current_dir(user.plugin().root).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut server = command.spawn().unwrap();
    let hello = r#"{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"0"}}"#;
    writeln!(server.stdin.as_mut().unwrap(), r#"{{"jsonrpc":"2.0","id":1,"method":"initialize","params":{hello}}}"#)
        .unwrap();
    let answer = BufReader::new(server.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
    assert_says(&answer, r#""name":"omo""#);
    server
}

#[test]
fn omo_is_installed_offline_mended_upgraded_and_removed() {
    let mut user = User::new();
    user.path.push(tool("codex-windows/vendor/x86_64-pc-windows-msvc/bin"));
    user.program(r"Local\Programs\Git\bin\bash.exe", BASH, 0);
    user.run(OMO, &["install", "--no-tui"]).ok().says("added omo@sisyphuslabs").says("$env:PATH = '");
    for component in ["node", "ast_grep"] {
        assert_says(&user.transcript(), &format!("degraded component={component} reason=download-failed"));
    }
    let [plugin, mcp, bootstrap, link, bash] = user.doctor(["plugin", "mcp", "bootstrap", "link", "git_bash"]);
    assert_says(&plugin, "ok: ");
    assert_says(&mcp, "ok: the server answers");
    assert_says(&bootstrap, &format!("hint=& '{}' bootstrap", user.plugin().binary(&user.layout).display()));
    assert_says(&link, "omo.cmd is not on PATH");
    assert_says(&bash, "ok: ");

    // The next session's worker finds the registry up.
    let registry = FileServer::start(tool("tarballs"));
    user.variables.push(("npm_config_registry", registry.url()));
    user.start_session().says("retrying the set-up of node, ast_grep");
    wait_until("the worker finishes", || {
        user.transcript().contains("finished with 1 faults")
            && !Lock::is_held(&omo_bootstrap::setup::lock_path(&user.layout))
    });
    assert_says(&user.transcript(), "ast_grep: 0.51.3, pinned by omo");
    let sg = Tool::AstGrep.find_with(&user.layout, &Settings::default()).unwrap().unwrap().path;
    write(&user.home.join("a.js"), "log(40 + 2);\n");
    user.run(sg, &["run", "-p", "log($A)", "a.js"]).ok().says("log(40 + 2)");

    let shim = user.home.join(r".local\bin\omo.cmd");
    assert!(fs_err::read(&shim).unwrap().is_ascii());
    for script in [&shim, &user.plugin().launcher()] {
        user.run(script, &["--version"]).ok().says(omo_bootstrap::VERSION);
        assert_eq!(user.run(script, &["no-such-command"]).code, user.run(OMO, &["no-such-command"]).failed().code);
    }

    // Another binary makes another release.
    let (old, mut server) = (user.plugin().binary(&user.layout), start_server(&user));
    let newer = user.home.join("omo.exe");
    write(&newer, [fs_err::read(OMO).unwrap(), vec![0]].concat());
    user.run(&newer, &["install", "--no-tui"]).ok().says("added omo@sisyphuslabs");
    assert!(old.exists() && user.plugin().binary(&user.layout) != old);
    assert_says(&fs_err::read_to_string(&shim).unwrap(), &user.plugin().release);

    ran::run(user.cmd(&format!("\"{}\" uninstall", shim.display()))).says("Removed");
    for path in [shim, user.layout.data(), user.layout.plugin_cache(), user.layout.runtime()] {
        assert!(!path.exists(), "{} is left", path.display());
    }
    assert_eq!(server.try_wait().unwrap(), None);
    server.wait().unwrap();
}

/// The real node.exe, in a zip laid out like the official one, whose own checksum it cannot have.
#[test]
fn node_is_unpacked_from_a_zip() {
    let (user, official) = (User::new(), Tool::Node.pin(Platform::current().unwrap()).unwrap());
    let archive = user.home.join("mirror").join(&official.archive);
    write(&archive, "");
    let mut zip = zip::ZipWriter::new(fs_err::File::create(&archive).unwrap());
    let stored = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    for (name, bytes) in [("node.exe", fs_err::read(tool("node-windows/bin/node.exe")).unwrap()), ("npm.cmd", vec![])] {
        zip.start_file(format!("{}/{name}", official.keep), stored).unwrap();
        zip.write_all(&bytes).unwrap();
    }
    zip.finish().unwrap();
    let mirror = FileServer::start(user.home.join("mirror"));
    let settings = Settings { node_mirror: Some(mirror.url()), ..Settings::default() };
    let pin = Pin { sha256: digest::of_file(&archive).unwrap(), ..official };
    let node = pin.ensure(&user.layout, &settings, &Unwatched).unwrap().path;
    assert_eq!(node, user.home.join(r".codex\runtime\node\node-v24.22.3-win-x64\node.exe"));
    user.run(node, &["--version"]).ok().says("v24.22.3");
}
