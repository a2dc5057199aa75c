//! Getting omo into a user's Codex, and looking at what it keeps there.

use std::ffi::OsStr;
use std::path::PathBuf;

use omo_host::{Layout, PLUGIN_ID};
use serde_json::Value;

use super::{User, shared_bundle, tools, wait_until};

impl User {
    /// omo is installed from a bundle, approved and bootstrapped. Node is on PATH, and nothing was downloaded.
    pub fn with_omo() -> Self {
        let user = Self::new().with_tools();
        user.add_plugin(shared_bundle());
        user.approve_hooks();
        user.run(user.plugin_root().join("bin/omo"), &["bootstrap"]).ok();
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

    /// Empty until a bootstrap has begun.
    pub fn transcript(&self) -> String {
        fs_err::read_to_string(self.layout().bootstrap().join("bootstrap.log")).unwrap_or_default()
    }

    pub fn finished_bootstraps(&self) -> usize {
        self.transcript().lines().filter(|line| line.split(' ').any(|word| word == "finished")).count()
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
