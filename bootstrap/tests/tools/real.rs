//! The real Node, npm, ast-grep and Codex, served from loopback.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use flate2::Compression;
use flate2::write::GzEncoder;
use omo_bootstrap::progress::Unwatched;
use omo_bootstrap::tools::{Found, Origin, Pin, Tool};
use omo_host::digest;
use tar::{EntryType, Header};

use crate::environment::{act_if_child, ensure_in_child};
use crate::fixture::{Home, assert_says, from, good, real_pin};
use crate::server::{Reply, Server};

fn stdout_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

/// Provisions a tool from its makers' tarball, against the checksum that omo ships.
fn provision(home: &Home, tool: Tool, scope: &str) -> Found {
    let default = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../target/test-tools");
    let tarballs = env::var_os("OMO_TEST_TOOLS").map_or_else(default, PathBuf::from).join("tarballs");
    let archive = real_pin(tool).archive;
    let tarball = fs_err::read(tarballs.join(format!("{scope}-{}", archive.rsplit('/').next().unwrap())));
    let server = Server::new(Reply::Whole(tarball.expect("run scripts/test, which downloads it")));
    let found = tool.ensure_with(&home.layout, &from(&server.url), &Unwatched).unwrap();
    assert_eq!((found.version.as_str(), found.origin), (tool.pinned_version(), Origin::Pinned));
    assert_eq!(tool.find_with(&home.layout, &from(&server.url)).unwrap().as_ref(), Some(&found));
    assert_says(&server.requests()[0], &format!("GET /@{scope}/"));
    found
}

#[test]
fn ast_grep_is_verified_and_searches() {
    let home = Home::new();
    let sg = provision(&home, Tool::AstGrep, "ast-grep").path;
    assert!(sg.ends_with("sg"));
    fs_err::write(home.path("a.js"), "// log(1)\nlog(40 + 2);\n").unwrap();
    let matches = stdout_of(Command::new(sg).args(["run", "--json", "-p", "log($A)"]).arg(home.path("a.js")));
    let matches: Vec<serde_json::Value> = serde_json::from_str(&matches).unwrap();
    assert_eq!(matches.iter().map(|found| &found["text"]).collect::<Vec<_>>(), ["log(40 + 2)"]);
}

#[test]
fn codex_is_verified_and_keeps_its_siblings() {
    let home = Home::new();
    let codex = provision(&home, Tool::Codex, "openai").path;
    let ripgrep = codex.ancestors().nth(2).unwrap().join("codex-path/rg");
    assert_says(&stdout_of(Command::new(ripgrep).arg("--version")), "ripgrep");
}

/// This machine's Node and npm, laid out like an official archive.
fn pack_node(root: &str) -> Vec<u8> {
    let node = stdout_of(Command::new("node").args(["-p", "process.execPath"]));
    let npm_cli = fs_err::canonicalize(which::which("npm").expect("the tests need npm on PATH")).unwrap();
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::none()));
    archive.append_path_with_name(node, format!("{root}/bin/node")).unwrap();
    archive.append_dir_all(format!("{root}/lib/node_modules/npm"), npm_cli.ancestors().nth(2).unwrap()).unwrap();
    let mut link = Header::new_gnu();
    link.set_entry_type(EntryType::Symlink);
    link.set_size(0);
    archive.append_link(&mut link, format!("{root}/bin/npm"), "../lib/node_modules/npm/bin/npm-cli.js").unwrap();
    archive.into_inner().unwrap().finish().unwrap()
}

#[test]
fn node_comes_from_a_mirror_and_its_npm_names_the_users_registry() {
    act_if_child();
    let (home, official) = (Home::new(), real_pin(Tool::Node));
    let archive = pack_node(&official.keep);
    let version = stdout_of(Command::new("node").args(["-p", "process.versions.node"]));
    let pin = Pin { version, sha256: digest::of_bytes(&archive), ..official };
    let mirror = Server::new(Reply::Whole(archive));
    let node = home.ensure(&pin, &from(&format!("{}/dist/", mirror.url))).unwrap().path;
    assert_says(&mirror.requests()[0], "GET /dist/v24.22.3/node-v24.22.3-");
    assert_eq!(node, home.layout.runtime().join("node").join(&pin.folder).join("bin/node"));
    assert_eq!(stdout_of(Command::new(node).args(["-p", "6 * 7"])), "42");

    // The child has no PATH, and runs in a project that names a registry of its own.
    let (users, projects) = (Server::new(Reply::Whole(good().1)), Server::new(Reply::Status(500)));
    let user = Home::new();
    fs_err::write(user.path(".npmrc"), format!("registry={}\r\n", users.url)).unwrap();
    fs_err::write(home.path(".npmrc"), format!("registry={}\n", projects.url)).unwrap();
    fs_err::write(home.path("package.json"), "{}").unwrap();
    // The proxy keeps the test on loopback even if npm were to answer with its default registry.
    ensure_in_child(&home, &[("HOME", user.path("").to_str().unwrap()), ("HTTPS_PROXY", &projects.url)]).unwrap();
    assert_eq!((users.requests().len(), projects.requests().len()), (1, 0));
}
