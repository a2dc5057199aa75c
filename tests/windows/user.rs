//! A scratch Windows user, whose name has a space and letters outside ASCII.

use std::env;
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use omo_bootstrap::bundle::{self, PluginFiles};
use omo_bootstrap::plugin::Plugin;
use omo_host::Layout;
use omo_host::lock::Lock;
use serde_json::{Value, json};

use crate::ran::{self, Ran};

pub const OMO: &str = env!("CARGO_BIN_EXE_omo");
const CREATE_NO_WINDOW: u32 = 0x0800_0000;

pub fn tool(name: &str) -> PathBuf {
    let default = || Path::new(env!("CARGO_MANIFEST_DIR")).join("target/test-tools");
    let path =
        std::path::absolute(env::var_os("OMO_TEST_TOOLS").map_or_else(default, PathBuf::from).join(name)).unwrap();
    assert!(path.exists(), "{} is missing; run the tests with scripts/test-windows", path.display());
    path
}

pub fn write(path: &Path, contents: impl AsRef<[u8]>) {
    omo_host::files::write_atomic(path, contents).unwrap();
}

#[track_caller]
pub fn wait_until(what: &str, done: impl Fn() -> bool) {
    let deadline = Instant::now() + crate::PATIENCE;
    while !done() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

pub struct User {
    pub home: PathBuf,
    pub layout: Layout,
    pub path: Vec<PathBuf>,
    pub variables: Vec<(&'static str, String)>,
    _scratch: tempfile::TempDir,
}

impl User {
    pub fn new() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let home = dunce::canonicalize(scratch.path()).unwrap().join("Zoë 하늘");
        fs_err::create_dir_all(home.join(".codex")).unwrap();
        // Nothing listens on the discard port, and no test may reach further.
        let variables =
            ["OMO_NODE_MIRROR", "npm_config_registry"].map(|name| (name, "http://127.0.0.1:9".into())).into();
        Self { layout: Layout::new(home.join(".codex")), home, path: Vec::new(), variables, _scratch: scratch }
    }

    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        let kept = ["SYSTEMROOT", "COMSPEC", "PATHEXT", "TEMP", "TMP"];
        let is_kept = |name: &str| kept.contains(&&*name.to_uppercase()) || name.starts_with("WINE");
        command.env_clear().envs(env::vars().filter(|(name, _)| is_kept(name))).current_dir(&self.home);
        command.env("PATH", env::join_paths(&self.path).unwrap()).env("USERPROFILE", &self.home);
        command.env("CODEX_HOME", self.layout.codex_home()).env("LOCALAPPDATA", self.home.join("Local"));
        command.envs(self.variables.clone());
        command
    }

    pub fn run(&self, program: impl AsRef<Path>, arguments: &[&str]) -> Ran {
        let mut command = self.command(program);
        command.args(arguments);
        ran::run(command)
    }

    pub fn cmd(&self, line: &str) -> Command {
        let mut command = self.command(env::var_os("COMSPEC").unwrap());
        // With no console at all, PowerShell under wine ends without running its script.
        command.raw_arg(format!("/d /c \"{line}\"")).creation_flags(CREATE_NO_WINDOW);
        command
    }

    /// A release marketplace that carries the binary under test.
    pub fn write_bundle(&self) -> PathBuf {
        let market = self.home.join("market");
        bundle::write(&market, PluginFiles::embedded(), &[("win32-x64".into(), OMO.into())].into()).unwrap();
        market
    }

    pub fn add_plugin(&self, market: &Path) {
        let codex = tool("codex-windows/vendor/x86_64-pc-windows-msvc/bin/codex.exe");
        self.run(&codex, &["plugin", "marketplace", "add", market.to_str().unwrap()]).ok();
        self.run(&codex, &["plugin", "add", "omo@sisyphuslabs"]).ok();
    }

    /// Waits for the end of the first bootstrap.
    #[track_caller]
    pub fn wait_for_bootstrap(&self) {
        wait_until("the bootstrap finishes", || {
            self.transcript().contains("finished") && !Lock::is_held(&omo_bootstrap::setup::lock_path(&self.layout))
        });
    }

    pub fn plugin(&self) -> Plugin {
        Plugin::installed(&self.layout).unwrap()
    }

    /// Runs the SessionStart hook's own command line, and waits for its pipes to close.
    pub fn start_session(&self) -> Ran {
        let root = self.plugin().root;
        let hooks: Value = serde_json::from_slice(&fs_err::read(root.join("hooks/hooks.json")).unwrap()).unwrap();
        let mut command = self.cmd(hooks["hooks"]["SessionStart"][0]["hooks"][0]["commandWindows"].as_str().unwrap());
        command.env("PLUGIN_ROOT", root);
        let event = json!({
            "hook_event_name": "SessionStart", "session_id": "s1", "cwd": self.home, "padding": "测".repeat(20_000),
        });
        ran::feed(command, event.to_string()).ok()
    }

    pub fn transcript(&self) -> String {
        fs_err::read_to_string(self.layout.bootstrap().join("ps-bootstrap.log")).unwrap_or_default()
    }

    /// Doctor's status and detail for each of these checks.
    pub fn doctor<const N: usize>(&self, ids: [&str; N]) -> [String; N] {
        let report = self.run(OMO, &["doctor", "--json"]).json();
        ids.map(|id| {
            let check = report["checks"].as_array().unwrap().iter().find(|check| check["id"] == id).unwrap();
            format!("{}: {}", check["status"].as_str().unwrap(), check["detail"].as_str().unwrap())
        })
    }

    /// Puts a stand-in program at `relative`, which prints `answer` and exits with `code`.
    pub fn program(&self, relative: &str, answer: &str, code: u32) -> PathBuf {
        let path = self.home.join(relative);
        fs_err::create_dir_all(path.parent().unwrap()).unwrap();
        fs_err::copy(stand_in(), &path).unwrap();
        write(&path.with_extension("answer"), format!("{code}\n{answer}"));
        path
    }
}

pub fn stand_in() -> PathBuf {
    let path = Path::new(OMO).with_file_name("examples").join("stand_in.exe");
    assert!(path.exists(), "{} is missing; run scripts/test-windows --no-run first", path.display());
    path
}

#[track_caller]
pub fn assert_says(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in {text:?}");
}
