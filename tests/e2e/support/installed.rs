//! Getting omo into a user's Codex, and looking at what it keeps there.

use std::ffi::OsStr;
use std::path::PathBuf;

use omo_host::{Layout, PLUGIN_ID};
use serde_json::Value;

use super::{McpClient, Ran, Snapshot, User, shared_bundle, tools, wait_until};

pub const NOTICE: &str = "omo bootstrap running in background — restart the session when it completes";

/// What Codex keeps in its home for itself, besides its databases.
const CODEX_STATE: &[&str] = &[
    ".hook-trust",
    ".tmp",
    "tmp",
    "log",
    "sessions",
    "skills",
    "shell_snapshots",
    "installation_id",
    "thread-writer-locks",
    ".sandbox_migration",
];

impl User {
    /// omo is installed from a bundle, approved and bootstrapped. Node is on PATH, and nothing was downloaded.
    pub fn with_omo() -> Self {
        let user = Self::new().with_tools();
        user.add_plugin(shared_bundle());
        user.approve_hooks();
        // Linked, which spares each test the launcher's copying and hashing of a large binary.
        let bundled = shared_bundle().join("dist").join(omo_bootstrap::bundle::this_platform()).join("omo");
        fs_err::create_dir_all(user.binary().parent().unwrap()).unwrap();
        fs_err::hard_link(bundled, user.binary()).unwrap();
        user.bootstrap().ok();
        user
    }

    /// Has Node and ast-grep already, so that a bootstrap needs no download.
    pub fn with_tools(self) -> Self {
        self.link_program("ast-grep", tools::ast_grep());
        self.with_node()
    }

    /// The two commands of the marketplace route. `marketplace` is a folder or a git URL.
    pub fn add_plugin(&self, marketplace: impl AsRef<OsStr>) {
        self.codex(&["plugin", "marketplace", "add", marketplace.as_ref().to_str().unwrap()]).ok();
        self.codex(&["plugin", "add", PLUGIN_ID]).ok();
    }

    pub fn approve_hooks(&self) {
        self.app_server().approve_hooks();
    }

    pub fn layout(&self) -> Layout {
        Layout::new(&self.codex_home)
    }

    /// Codex's copy of the plugin.
    #[track_caller]
    pub fn plugin_root(&self) -> PathBuf {
        let mut versions = fs_err::read_dir(self.layout().plugin_cache()).unwrap();
        versions.next().expect("the plugin is not installed").unwrap().path()
    }

    pub fn launcher(&self) -> PathBuf {
        self.plugin_root().join("bin/omo")
    }

    /// Where the installed plugin's binary belongs.
    pub fn binary(&self) -> PathBuf {
        let release = super::read(self.plugin_root().join("bin/release"));
        self.layout().binaries().join(release.lines().next().unwrap()).join("omo")
    }

    /// The role files that the plugin ships, at the paths where Codex reads them.
    pub fn role_files(&self) -> Vec<PathBuf> {
        let shipped = omo_host::files::children(&tools::repository().join("plugin/roles"));
        shipped.iter().map(|role| self.layout().roles().join(role.file_name().unwrap())).collect()
    }

    /// A pass in the foreground, through the launcher.
    #[track_caller]
    pub fn bootstrap(&self) -> Ran {
        self.run(self.launcher(), &["bootstrap"])
    }

    /// omo's MCP server, started as Codex starts it.
    pub fn mcp_server(&self) -> McpClient {
        let mut command = self.command(self.launcher());
        command.arg("mcp").current_dir(self.plugin_root());
        McpClient::start(command)
    }

    /// The home folder, less Codex's own state.
    pub fn snapshot(&self) -> Snapshot {
        let is_state = |name: &str| CODEX_STATE.contains(&name) || name.contains(".sqlite");
        Snapshot::without(&self.home, |path| path.strip_prefix(".codex/").is_some_and(is_state))
    }

    /// The hint of the component's newest fault, which must have this reason.
    #[track_caller]
    pub fn hint_for(&self, component: &str, reason: &str) -> String {
        let transcript = self.transcript();
        let line = transcript.lines().rfind(|line| line.contains(&format!("Z degraded component={component} ")));
        let line = line.filter(|line| line.contains(&format!(" reason={reason} ")));
        let (_, hint) = line
            .and_then(|line| line.rsplit_once(" hint="))
            .unwrap_or_else(|| panic!("no {component} {reason} in:\n{transcript}"));
        hint.to_owned()
    }

    /// Empty until a bootstrap has begun.
    pub fn transcript(&self) -> String {
        fs_err::read_to_string(self.layout().bootstrap().join("bootstrap.log")).unwrap_or_default()
    }

    pub fn finished_bootstraps(&self) -> usize {
        self.transcript().lines().filter(|line| line.split(' ').nth(1) == Some("finished")).count()
    }

    #[track_caller]
    pub fn wait_for_bootstraps(&self, count: usize) {
        wait_until("the bootstrap to finish", || self.finished_bootstraps() >= count);
    }

    /// One check of `omo doctor`: `status`, `detail` and `hint`.
    #[track_caller]
    pub fn doctor_check(&self, id: &str) -> Value {
        let report = self.omo(&["doctor", "--json"]).json();
        let check = report["checks"].as_array().unwrap().iter().find(|check| check["id"] == id);
        check.unwrap_or_else(|| panic!("no check `{id}` in {report:#}")).clone()
    }
}
