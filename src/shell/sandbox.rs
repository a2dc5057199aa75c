//! A Codex thread's sandbox, entered through `codex sandbox`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use omo_bootstrap::codex::OLDEST;
use omo_harness::check::{STARTED, Shell};
use omo_host::{Layout, locked, process};
use serde_json::{Map, Value, json};
use url::Url;

use super::codex_process::{self, CodexProcess};
use super::environment::{self, Environment, Ids};
use super::network::{self, Network};
use super::permissions::{Access, Permissions};
use super::{git_bash, keeper};

const START_LIMIT: Duration = Duration::from_secs(60);
const REHEARSAL_HOLDS: Duration = Duration::from_secs(30);

/// Codex's own warnings are dropped, while the command's stderr goes round it on another descriptor.
const SET_STDERR_ASIDE: &str = r#"exec "$@" 3>&2 2>/dev/null"#;
const TAKE_STDERR_BACK: &str = "exec 2>&3 3>&-";

const SWAP_CODEX_HOME: &str = r#"export OMO_CODEX_HOME="${CODEX_HOME-}" CODEX_HOME="$0"; exec "$@""#;
const RESTORE_CODEX_HOME: &str =
    r#"CODEX_HOME=$OMO_CODEX_HOME; unset OMO_CODEX_HOME; [ -n "$CODEX_HOME" ] || unset CODEX_HOME"#;

const REHEARSAL: &str = r#"echo "entered, proxy=${CODEX_NETWORK_PROXY_ACTIVE-}""#;
/// A restricted token can deny Git Bash its own pipes and shared memory.
const GIT_BASH_DENIED: &str = "Win32 error 5";

/// The way in that last worked, and when.
static LAST_REHEARSAL: Mutex<Option<(String, Instant)>> = Mutex::new(None);

/// Good for the call that it came from: the user can change a thread's permissions between calls.
#[derive(Clone)]
pub struct Sandbox {
    layout: Layout,
    executable: PathBuf,
    state: Value,
    permissions: Arc<Permissions>,
    cwd: PathBuf,
    ids: Ids,
    /// Worked out for the first command, and shared with clones.
    launch: Arc<OnceLock<Result<Launch, String>>>,
}

struct Launch {
    environment: Environment,
    environment_flags: Vec<String>,
    network: Network,
}

impl Sandbox {
    /// From an MCP call's `_meta`. Does no I/O.
    pub fn of_call(layout: &Layout, meta: &Map<String, Value>) -> Result<Self> {
        let text = |key: &str| meta.get(key).and_then(Value::as_str).map(str::to_owned);
        let read = || {
            let state = meta.get("codex/sandbox-state").filter(|state| state["permissionProfile"].is_object())?;
            Some(Self {
                layout: layout.clone(),
                executable: meta.get("codex/sandbox-launcher")?["codexExecutable"].as_str()?.into(),
                cwd: Url::parse(state["sandboxCwd"].as_str()?).ok()?.to_file_path().ok()?,
                state: state.clone(),
                permissions: Arc::new(Permissions::read(&state["permissionProfile"])),
                ids: Ids { thread: text("threadId"), session: text("sessionId") },
                launch: Arc::default(),
            })
        };
        read().with_context(|| {
            format!(
                "this call does not say which local sandbox it came from, so omo ran nothing; \
                 use Codex {OLDEST} or later and start a new session, or run `omo verify` in a terminal"
            )
        })
    }

    /// What `of_workers` needs, from inside the server that a thread has called.
    pub fn describe(layout: &Layout, meta: &Map<String, Value>) -> String {
        let codex = Self::of_call(layout, meta).ok().and_then(|sandbox| CodexProcess::parent(&sandbox.executable));
        json!({ "meta": meta, "listens": codex.and_then(|codex| network::listens(codex.id)) }).to_string()
    }

    /// The sandbox of a Codex that this process starts with `flags`, and so in this process's environment.
    pub fn of_workers(layout: &Layout, described: &Value, flags: &[String]) -> Result<Self> {
        let mut sandbox = Self::of_call(layout, described["meta"].as_object().unwrap_or(&Map::new()))?;
        // That link goes with the Codex that made it. Without one, `codex sandbox` uses its own.
        sandbox.state["codexLinuxSandboxExe"].take();
        let flags = codex_process::environment_flags(flags.iter().map(String::as_str));
        let _ = sandbox.launch.set(Ok(sandbox.prepare(None, flags, || described["listens"].as_bool())?));
        Ok(sandbox)
    }

    /// Names the root thread, whose shell a subagent shares. A hook's call leaves it out of `_meta`.
    pub fn in_session(mut self, session: &str) -> Self {
        self.ids.session = Some(session.to_owned());
        Self { launch: Arc::default(), ..self }
    }

    pub fn cwd(&self) -> &Path {
        &self.cwd
    }

    fn launch(&self) -> Result<&Launch> {
        let launch = self.launch.get_or_init(|| {
            let codex = CodexProcess::parent(&self.executable);
            let flags = codex.map(|codex| codex.environment_flags.clone()).unwrap_or_default();
            self.prepare(codex, flags, || network::listens(codex?.id)).map_err(|error| format!("{error:#}"))
        });
        launch.as_ref().map_err(|cause| not_started(cause))
    }

    fn prepare(
        &self,
        codex: Option<&CodexProcess>,
        environment_flags: Vec<String>,
        codex_listens: impl FnOnce() -> Option<bool>,
    ) -> Result<Launch> {
        let mut launch = Launch {
            environment: Environment::find(self.layout.codex_home(), &self.executable, codex, &self.ids),
            environment_flags,
            network: Network::of(&self.permissions, codex_listens),
        };
        // On Windows the sandbox's accounts belong to the user's Codex home, so a blank one cannot stand in for it.
        if launch.network == Network::PrivateLoopback
            && (cfg!(windows) || !self.rehearse(&launch).is_ok_and(|proxied| proxied))
        {
            launch.network = Network::Off;
        }
        if launch.network != Network::PrivateLoopback {
            self.rehearse_now_and_then(&launch)?;
        }
        Ok(launch)
    }

    /// Entering costs as much as a quick tool, so a burst of calls with one sandbox shares a rehearsal.
    /// A check does not rely on it, and shows for itself that it started.
    fn rehearse_now_and_then(&self, launch: &Launch) -> Result<()> {
        let way_in = format!("{} {} {:?}", self.executable.display(), self.state, launch.network);
        let is_fresh =
            locked(&LAST_REHEARSAL).as_ref().is_some_and(|(way, at)| *way == way_in && at.elapsed() < REHEARSAL_HOLDS);
        if !(is_fresh && self.executable.exists()) {
            self.rehearse(launch)?;
            *locked(&LAST_REHEARSAL) = Some((way_in, Instant::now()));
        }
        Ok(())
    }

    /// Enters the sandbox once, so that a fault of Codex's is not taken for a command's.
    /// Returns whether its proxy was on.
    fn rehearse(&self, launch: &Launch) -> Result<bool> {
        let mut command = Command::new(&self.executable);
        self.enter(launch, &mut command)?;
        if cfg!(windows) {
            command.args(git_bash::arguments(REHEARSAL, &self.cwd)?);
        } else {
            command.arg(REHEARSAL);
        }
        let output = process::run(command, START_LIMIT)?;
        ensure!(
            output.succeeded() || !output.complaint().contains(GIT_BASH_DENIED),
            "Git Bash cannot run under this sandbox's restricted token ({GIT_BASH_DENIED}); \
             it needs a thread with full access"
        );
        let said = output.stdout_text();
        ensure!(output.succeeded() && said.contains("entered, proxy="), output.complaint());
        Ok(said.ends_with("proxy=1"))
    }

    /// `on_entering` is shell code that runs first, whatever becomes of the login shell and the script.
    fn command_after(&self, on_entering: &str, script: &str, folder: &Path) -> Result<Command> {
        let folder = self.cwd.join(folder);
        ensure!(folder.is_dir(), "cannot run a command in {}: there is no such folder", folder.display());
        if cfg!(windows) {
            // Asked first, so that its absence is not blamed on the sandbox.
            git_bash::program(&self.layout)?;
            let arguments =
                git_bash::arguments(&format!("{}\n{on_entering}\n{script}", environment::exports(&self.ids)), &folder)?;
            let mut command = Command::new(&self.executable);
            self.enter(self.launch()?, &mut command)?;
            command.args(arguments);
            return Ok(command);
        }
        let launch = self.launch()?;
        let proxied = launch.network == Network::PrivateLoopback;
        let restore = if proxied { RESTORE_CODEX_HOME } else { "" };
        let prelude =
            [TAKE_STDERR_BACK, on_entering, restore, &launch.environment.prelude(&self.ids, proxied)].join("\n");

        let mut command = keeper::command("/bin/sh")?;
        command.args(["-c", SET_STDERR_ASIDE, "sh"]).arg(&self.executable);
        self.enter(launch, &mut command)?;
        command.arg(prelude).arg("omo").arg(folder).arg(script);
        Ok(command)
    }

    /// Adds what follows Codex's own path, up to the `-c` of a shell in the sandbox, or up to Git Bash.
    fn enter(&self, launch: &Launch, command: &mut Command) -> Result<()> {
        command.current_dir(&self.cwd).env_clear().envs(launch.environment.variables.iter().cloned());
        command.env_remove("CODEX_NETWORK_PROXY_ACTIVE");
        if Layout::default_codex_home().as_deref() != Some(self.layout.codex_home()) {
            command.env("CODEX_HOME", self.layout.codex_home());
        }
        command.arg("sandbox").args(&launch.environment_flags);
        if launch.network == Network::PrivateLoopback {
            // Flags cannot take away the hosts that the user's settings allow. So one Codex reads those settings only to
            // filter the environment, and starts another that has none.
            let blank_home = self.layout.data().join("blank-codex-home");
            fs::create_dir_all(&blank_home).with_context(|| format!("cannot create {}", blank_home.display()))?;
            let mut unconfined = self.state.clone();
            unconfined["permissionProfile"] = json!({"type": "disabled"});
            command.args(Network::Open.flags()).arg(state_flag(&unconfined));
            command.args(["--", "/bin/sh", "-c", SWAP_CODEX_HOME]).arg(blank_home).arg(&self.executable).arg("sandbox");
        }
        command.args(launch.network.flags()).arg(state_flag(&self.state));
        if cfg!(windows) {
            command.arg("--").arg(git_bash::program(&self.layout)?);
        } else {
            command.arg("--").arg(launch.environment.prelude_shell()).arg("-c");
        }
        Ok(())
    }
}

impl Shell for Sandbox {
    fn command(&self, script: &str, folder: &Path) -> Result<Command> {
        self.command_after("", script, folder)
    }

    fn check_command(&self, script: &str, folder: &Path) -> Result<Command> {
        self.command_after(&format!("echo '{STARTED}'"), script, folder)
    }

    /// Codex's complaint was dropped with its warnings, so it is asked for again.
    fn why_not_started(&self) -> Option<anyhow::Error> {
        *locked(&LAST_REHEARSAL) = None;
        let fault = self.launch().and_then(|launch| self.rehearse(launch)).err();
        Some(not_started(
            &fault.map_or("it never reached the check, and gave no reason".to_owned(), |it| format!("{it:#}")),
        ))
    }

    fn identity(&self) -> String {
        self.state.to_string()
    }

    fn can_write(&self, folder: &Path) -> Result<bool> {
        Ok(self.permissions.access(&self.cwd.join(folder)) == Access::Write)
    }

    fn can_read(&self, path: &Path) -> bool {
        self.permissions.reads_everything() || self.permissions.access(&self.cwd.join(path)) != Access::Deny
    }

    fn limits_network(&self) -> bool {
        !self.launch().is_ok_and(|launch| launch.network == Network::Open)
    }
}

fn not_started(cause: &str) -> anyhow::Error {
    anyhow!("Codex's sandbox did not start: {cause}\nMend that, or run `omo verify` in a terminal")
}

fn state_flag(state: &Value) -> String {
    format!("--sandbox-state-json={state}")
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn sandbox(executable: &str, cwd: &str) -> Result<Sandbox> {
        let meta = json!({
            "codex/sandbox-state": {"permissionProfile": {"type": "disabled"}, "sandboxCwd": cwd},
            "codex/sandbox-launcher": {"codexExecutable": executable},
        });
        Sandbox::of_call(&Layout::new("/no/such/home"), meta.as_object().unwrap())
    }

    #[test]
    fn takes_the_workspace_from_the_call() {
        assert_eq!(sandbox("codex", "file:///my%20repo").unwrap().cwd(), Path::new("/my repo"));
    }

    #[test]
    fn a_call_with_no_local_sandbox_gets_the_remedy() {
        for refused in [Sandbox::of_call(&Layout::new("/"), &Map::new()), sandbox("codex", "ssh://host/repo")] {
            assert!(refused.err().unwrap().to_string().contains("omo verify"));
        }
    }

    #[test]
    fn a_codex_that_runs_nothing_is_neither_a_pass_nor_a_failure() {
        for executable in ["/usr/bin/true", "/usr/bin/false", "/no/such/codex"] {
            let refused = sandbox(executable, "file:///").unwrap().command("true", Path::new("/")).err().unwrap();
            assert!(refused.to_string().starts_with("Codex's sandbox did not start"), "{refused}");
        }
    }
}
