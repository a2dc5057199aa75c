//! A person with a home folder of their own, a git project, and Codex set up to use the scripted model.

use std::collections::BTreeMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use fs_err::os::unix::fs::symlink;
use omo_host::process::shell_word;
use serde_json::json;
use tempfile::TempDir;

use super::{AppServer, FileServer, Model, Ran, run, tools, write};

/// What any Unix has. Node and Rust are left out on purpose.
const SYSTEM_PROGRAMS: &str = "awk basename bash cat chmod cmp cp cut date dd diff dirname echo env expr false find \
    flock git grep gzip head id kill ln ls mkdir mkfifo mktemp mv nice nohup od perl printf ps pwd readlink realpath \
    rm rmdir sed seq setsid sh sha256sum shasum sleep sort stat tail tar tee test touch tr true uname uniq wc xargs";

pub struct User {
    pub home: PathBuf,
    pub codex_home: PathBuf,
    /// A trusted git repository with one commit. Commands start here.
    pub project: PathBuf,
    pub model: Model,
    /// Stands in for the npm registry and Node's site. It has the real ast-grep and Codex, and no Node.
    pub mirror: FileServer,
    pub(super) codex: PathBuf,
    environment: BTreeMap<String, OsString>,
    /// The HTTPS proxy, which has nothing to offer: no call leaves the machine, with or without a network namespace.
    dead_end: FileServer,
    root: TempDir,
}

impl User {
    /// Has Codex on PATH, and no omo, Node or Rust.
    pub fn new() -> Self {
        let root = tempfile::Builder::new().prefix("user-").tempdir_in(tools::scratch()).unwrap();
        let home = root.path().join("Zoë 하늘");
        let mut user = Self {
            codex_home: home.join(".codex"),
            project: home.join("project"),
            home,
            model: Model::start(),
            mirror: FileServer::start(tools::tarballs()),
            codex: tools::codex(),
            environment: BTreeMap::new(),
            dead_end: FileServer::start(root.path().join("nothing")),
            root,
        };
        for folder in [&user.project, &user.scratch("programs"), &user.scratch("tmp")] {
            fs_err::create_dir_all(folder).unwrap();
        }
        user.link_program("codex", &user.codex);
        user.set_up_environment();
        write(user.config_path(), user.starting_config());
        write(
            user.home.join(".gitconfig"),
            "[user]\nname = test\nemail = test@localhost\n[init]\ndefaultBranch = main\n",
        );
        user.write("README.md", "# Project\n");
        user.sh("git init -q --template= && git add . && git commit -qm Start").ok();
        user
    }

    /// Swaps Codex for another, on PATH too.
    pub fn with_codex(mut self, program: PathBuf) -> Self {
        self.remove_program("codex");
        self.link_program("codex", &program);
        self.codex = program;
        self
    }

    /// Puts this machine's Node and npm on PATH.
    pub fn with_node(self) -> Self {
        for name in ["node", "npm"] {
            self.link_program(name, tools::system(name));
        }
        self
    }

    /// Puts the real language servers for TypeScript, Python and C on PATH. The first two need Node.
    pub fn with_language_servers(self) -> Self {
        let typescript = tools::language_server("typescript-language-server/lib/cli.mjs");
        self.link_program("typescript-language-server", typescript);
        self.link_program("pyright-langserver", tools::language_server("pyright/langserver.index.js"));
        self.link_program("clangd", tools::system("clangd"));
        self
    }

    /// Puts this machine's Rust and C compiler on PATH, with the crates that it has already fetched.
    pub fn with_rust(mut self) -> Self {
        for name in ["cargo", "rustc", "rustdoc", "cc", "ar", "as", "ld"] {
            self.link_program(name, tools::system(name));
        }
        for (name, default) in [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")] {
            self.set_env(name, env::var_os(name).unwrap_or_else(|| env::home_dir().unwrap().join(default).into()));
        }
        self.set_env("CARGO_NET_OFFLINE", "true");
        self
    }

    /// Puts a program on PATH under `name`.
    pub fn link_program(&self, name: &str, program: impl AsRef<Path>) {
        symlink(program, self.program(name)).unwrap();
    }

    pub fn remove_program(&self, name: &str) {
        fs_err::remove_file(self.program(name)).unwrap();
    }

    /// Where a program of that name goes, to be first on PATH.
    pub fn program(&self, name: &str) -> PathBuf {
        self.scratch("programs").join(name)
    }

    pub fn set_env(&mut self, name: &str, value: impl AsRef<OsStr>) {
        self.environment.insert(name.to_owned(), value.as_ref().to_owned());
    }

    pub fn unset_env(&mut self, name: &str) {
        self.environment.remove(name);
    }

    /// A path beside the home folder, removed with it.
    pub fn scratch(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    /// Moves Codex's home, and names it in `CODEX_HOME`.
    pub fn move_codex_home(&mut self, name: &str) {
        let moved = self.home.join(name);
        fs_err::rename(&self.codex_home, &moved).unwrap();
        self.set_env("CODEX_HOME", &moved);
        self.codex_home = moved;
    }

    pub fn config_path(&self) -> PathBuf {
        self.codex_home.join("config.toml")
    }

    pub fn config(&self) -> String {
        super::read(self.config_path())
    }

    pub fn edit_config(&self, edit: impl FnOnce(String) -> String) {
        write(self.config_path(), edit(self.config()));
    }

    /// Writes a file of the project.
    pub fn write(&self, relative: &str, contents: impl AsRef<[u8]>) {
        write(self.project.join(relative), contents);
    }

    /// Reads a file of the project.
    #[track_caller]
    pub fn read(&self, relative: &str) -> String {
        super::read(self.project.join(relative))
    }

    /// A command with this user's environment and nothing else, in the project.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.environment).current_dir(&self.project);
        command
    }

    #[track_caller]
    pub fn run(&self, program: impl AsRef<OsStr>, arguments: &[&str]) -> Ran {
        let mut command = self.command(program);
        command.args(arguments);
        run(command)
    }

    /// A line typed in a terminal.
    #[track_caller]
    pub fn sh(&self, line: &str) -> Ran {
        self.run("/bin/sh", &["-c", line])
    }

    /// The binary under test.
    #[track_caller]
    pub fn omo(&self, arguments: &[&str]) -> Ran {
        self.run(tools::omo(), arguments)
    }

    #[track_caller]
    pub fn codex(&self, arguments: &[&str]) -> Ran {
        self.run(&self.codex, arguments)
    }

    /// One turn of `codex exec --json`, in a new session.
    #[track_caller]
    pub fn exec(&self, prompt: &str) -> Ran {
        self.codex(&["exec", "--json", "--", prompt])
    }

    /// One more turn of the latest session.
    #[track_caller]
    pub fn resume(&self, prompt: &str) -> Ran {
        self.codex(&["exec", "--json", "resume", "--last", "--", prompt])
    }

    /// Opens Codex. Dropping the result closes it.
    pub fn app_server(&self) -> AppServer {
        AppServer::start(self)
    }

    fn set_up_environment(&mut self) {
        let path =
            env::join_paths([self.scratch("programs"), self.home.join(".local/bin"), system_programs()]).unwrap();
        // The model's commands run in a login shell, where the system's profile resets PATH.
        write(self.home.join(".profile"), format!("export PATH={}\n", shell_word(Path::new(&path))));
        self.set_env("PATH", path);
        self.set_env("HOME", self.home.clone());
        self.set_env("TMPDIR", self.scratch("tmp"));
        self.set_env("SHELL", tools::system("bash"));
        self.set_env("LANG", "C.UTF-8");
        self.set_env("GIT_CONFIG_NOSYSTEM", "1");
        // The scratch folder lies inside omo's own repository.
        self.set_env("GIT_CEILING_DIRECTORIES", tools::scratch());
        self.set_env("npm_config_registry", self.mirror.url());
        self.set_env("OMO_NODE_MIRROR", self.mirror.url());
        self.set_env("HTTPS_PROXY", self.dead_end.url());
    }

    fn starting_config(&self) -> String {
        let (model, project) = (json!(self.model.url()), json!(self.project));
        // A checkout under /tmp would otherwise leave the whole home writable from the sandbox.
        let exclude_slash_tmp = self.home.starts_with("/tmp");
        format!(
            r#"model_provider = "scripted"
check_for_update_on_startup = false

[model_providers.scripted]
name = "scripted"
base_url = {model}
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0

[analytics]
enabled = false

[features]
apps = false
remote_plugin = false
daemon_auto_start = false

[sandbox_workspace_write]
exclude_slash_tmp = {exclude_slash_tmp}

[projects.{project}]
trust_level = "trusted"
"#
        )
    }
}

impl Drop for User {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.root.disable_cleanup(true);
            eprintln!("the user's files are kept in {}", self.root.path().display());
        }
    }
}

fn system_programs() -> PathBuf {
    let list = omo_host::digest::of_bytes(SYSTEM_PROGRAMS);
    tools::shared(&format!("programs-{}", &list[..8]), |folder| {
        for name in SYSTEM_PROGRAMS.split_whitespace() {
            // Some exist only on Linux, or only on macOS.
            if let Ok(program) = which::which(name) {
                symlink(program, folder.join(name)).unwrap();
            }
        }
    })
}
