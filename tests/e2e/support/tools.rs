//! The programs and downloads that `scripts/test` installs, and files that all tests share.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// Not the system's temporary folder, which Codex's sandbox can write.
pub fn scratch() -> &'static Path {
    Path::new(env!("CARGO_TARGET_TMPDIR"))
}

/// `OMO_TEST_BINARY` puts another build under test, such as a release's.
pub fn omo() -> &'static Path {
    static BINARY: LazyLock<PathBuf> =
        LazyLock::new(|| env::var_os("OMO_TEST_BINARY").unwrap_or_else(|| env!("CARGO_BIN_EXE_omo").into()).into());
    &BINARY
}

/// `OMO_TEST_CODEX` names a version to use in place of the pinned one.
pub fn codex() -> PathBuf {
    let version = env::var("OMO_TEST_CODEX").ok().filter(|version| !version.is_empty());
    version.map_or_else(pinned_codex, |version| codex_in(&format!("codex-{version}")))
}

pub fn pinned_codex() -> PathBuf {
    codex_in("codex")
}

/// The last release before the oldest that omo works with.
pub fn too_old_codex() -> PathBuf {
    codex_in("codex-0.170.0")
}

fn codex_in(folder: &str) -> PathBuf {
    let target = fs_err::read_dir(installed(folder).join("vendor")).unwrap().next().expect("Codex for one target");
    target.unwrap().path().join("bin/codex")
}

pub fn ast_grep() -> PathBuf {
    installed("ast-grep/ast-grep")
}

/// A file of the npm packages that hold the language servers.
pub fn language_server(file: &str) -> PathBuf {
    installed(&format!("language-servers/node_modules/{file}"))
}

/// The real npm tarballs of ast-grep, Codex and the language servers, named as `npm pack` names them.
pub fn tarballs() -> PathBuf {
    installed("tarballs")
}

/// `None` on a machine where `scripts/test` has said that it skips PowerShell.
pub fn powershell() -> Option<PathBuf> {
    Some(installed("").join("powershell/bin/pwsh")).filter(|pwsh| pwsh.exists())
}

/// A program of this machine.
pub fn system(name: &str) -> PathBuf {
    which::which(name).unwrap_or_else(|_| panic!("the tests need `{name}` on PATH"))
}

/// A folder that is filled once and then only read, by every test and every later run.
pub fn shared(name: &str, fill: impl FnOnce(&Path)) -> PathBuf {
    let folder = scratch().join("shared").join(name);
    fs_err::create_dir_all(folder.parent().unwrap()).unwrap();
    let lock = std::fs::File::create(folder.with_file_name(format!("{name}.lock"))).unwrap();
    lock.lock().unwrap();
    if !folder.exists() {
        let stage = tempfile::tempdir_in(scratch()).unwrap();
        fill(stage.path());
        fs_err::rename(stage.path(), &folder).unwrap();
    }
    folder
}

pub fn installed(name: &str) -> PathBuf {
    let tools = env::var_os("OMO_TEST_TOOLS").map_or_else(|| repository().join("target/test-tools"), PathBuf::from);
    let path = tools.join(name);
    assert!(path.exists(), "{} is missing; run the tests with scripts/test", path.display());
    path
}
