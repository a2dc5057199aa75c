//! Each harness in a Codex home of its own, with its hooks approved and its telemetry and updates off.

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::support::{User, copy_tree, tools, write};

/// oh-my-codex serves the first session that comes with each value.
pub const LAUNCH: &str = "OMX_CODEX_LAUNCH_ID";

pub struct Contender {
    pub name: &'static str,
    pub user: User,
}

impl Contender {
    pub fn bare() -> Self {
        Self { name: "bare Codex", user: User::new().with_tools() }
    }

    pub fn omo() -> Self {
        Self { name: "omo", user: User::with_omo() }
    }

    pub fn lazycodex() -> Self {
        let mut user = User::new().with_tools();
        for switch in ["OMO_DISABLE_POSTHOG", "LAZYCODEX_AUTO_UPDATE_DISABLED", "LAZYCODEX_CONFIG_MIGRATION_DISABLED"] {
            user.set_env(switch, "1");
        }
        user.set_env("OMO_CODEGRAPH_ENABLED", "0");
        let (packages, plugin) = (package("oh-my-openagent").join("packages"), user.scratch("marketplace/plugin"));
        copy_tree(&packages.join("omo-codex/plugin"), &plugin);
        copy_tree(&packages.join("lsp-daemon"), &plugin.join("components/lsp-daemon"));
        write(plugin.join(".mcp.json"), json!({"mcpServers": {}}).to_string());
        write(user.layout().bootstrap().join("state.json"), json!({"completedForVersion": "4.19.4"}).to_string());
        install(&user, "omo");
        Self { name: "LazyCodex", user }
    }

    /// Under plain `codex`, each of its hooks starts Node and does nothing.
    pub fn idle_oh_my_codex() -> Self {
        let mut idle = Self::oh_my_codex();
        idle.user.unset_env("OMX_ENTRY_PATH");
        idle.name = "oh-my-codex, idle";
        idle
    }

    /// With the variables that its `omx` launcher sets, which turn its hooks on.
    pub fn oh_my_codex() -> Self {
        let mut user = User::new().with_tools();
        user.set_env("OMX_AUTO_UPDATE", "0");
        user.set_env("OMX_ENTRY_PATH", package("oh-my-codex/dist/cli/omx.js"));
        // Its SessionStart fails without the folder, which the rig's repository lacks.
        user.write(".git/info/exclude", "");
        user.link_program("omx", package(".bin/omx"));
        copy_tree(&package("oh-my-codex/plugins/oh-my-codex"), &user.scratch("marketplace/plugin"));
        install(&user, "oh-my-codex");
        Self { name: "oh-my-codex", user }
    }
}

impl Drop for Contender {
    /// LazyCodex leaves a daemon, which names this user's folder.
    fn drop(&mut self) {
        let mut system = sysinfo::System::new();
        let commands = sysinfo::ProcessRefreshKind::nothing().without_tasks().with_cmd(sysinfo::UpdateKind::Always);
        system.refresh_processes_specifics(sysinfo::ProcessesToUpdate::All, true, commands);
        for process in system.processes().values() {
            if process.cmd().iter().any(|word| Path::new(word).starts_with(&self.user.home)) {
                process.kill();
            }
        }
    }
}

fn package(path: &str) -> PathBuf {
    tools::installed("peers/node_modules").join(path)
}

fn install(user: &User, plugin: &str) {
    let listing = json!({"name": "sisyphuslabs", "plugins": [{"name": plugin, "source": "./plugin"}]});
    write(user.scratch("marketplace/.agents/plugins/marketplace.json"), listing.to_string());
    user.codex(&["plugin", "marketplace", "add", user.scratch("marketplace").to_str().unwrap()]).ok();
    user.codex(&["plugin", "add", &format!("{plugin}@sisyphuslabs")]).ok();
    user.approve_hooks();
}
