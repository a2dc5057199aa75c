//! The places that Codex installs omo from.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::{Value, json};

use super::{FileServer, User, copy_tree, read, run, tools, write};

/// A release bundle of the binary under test. All tests share it, so none may change it.
pub fn shared_bundle() -> &'static Path {
    static BUNDLE: LazyLock<PathBuf> = LazyLock::new(|| {
        let build = omo_host::digest::of_file(tools::omo()).unwrap();
        let folder = tools::shared(&format!("bundle-{}", &build[..16]), |stage| {
            remove_older_bundles();
            let mut command = Command::new(tools::omo());
            command.args(["bundle", "--out"]).arg(stage.join("bundle"));
            run(command).ok();
        });
        folder.join("bundle")
    });
    &BUNDLE
}

/// The archive, npm tarball and git repository that `scripts/bundle` makes of the binary under test.
pub fn shared_packs() -> PathBuf {
    let bundle_name = shared_bundle().parent().unwrap().file_name().unwrap();
    let folder = tools::shared(&format!("{}-release", bundle_name.display()), |stage| {
        let mut command = Command::new(tools::repository().join("scripts/bundle"));
        command.arg(stage.join("bundle")).env("OMO_BINARY", tools::omo());
        run(command).ok();
    });
    folder.join("bundle-packs")
}

fn remove_older_bundles() {
    for entry in fs_err::read_dir(tools::scratch().join("shared")).unwrap().map(Result::unwrap) {
        if entry.file_name().to_string_lossy().starts_with("bundle-") && entry.path().is_dir() {
            fs_err::remove_dir_all(entry.path()).unwrap();
        }
    }
}

impl User {
    /// A bundle of the binary under test, with the plugin's version replaced.
    pub fn bundle_of_version(&self, version: &str) -> PathBuf {
        self.edited_bundle(version, |_| {})
    }

    /// The same, after `edit` has changed the plugin's folder.
    pub fn edited_bundle(&self, version: &str, edit: impl FnOnce(&Path)) -> PathBuf {
        let (plugin, bundle) = (self.scratch(&format!("plugin-{version}")), self.scratch(&format!("bundle-{version}")));
        copy_tree(&tools::repository().join("plugin"), &plugin);
        let manifest_path = plugin.join(".codex-plugin/plugin.json");
        let mut manifest: Value = serde_json::from_str(&read(&manifest_path)).unwrap();
        manifest["version"] = json!(version);
        write(manifest_path, manifest.to_string());
        edit(&plugin);
        self.omo(&["bundle", "--out", bundle.to_str().unwrap(), "--plugin", plugin.to_str().unwrap()]).ok();
        bundle
    }
}

/// A git repository served over loopback HTTP.
pub struct GitMarketplace {
    repository: PathBuf,
    server: FileServer,
}

impl GitMarketplace {
    pub fn start(user: &User) -> Self {
        let repository = user.scratch("served/marketplace.git");
        user.run("git", &["init", "-q", "--bare", repository.to_str().unwrap()]).ok();
        Self { repository, server: FileServer::start(user.scratch("served")) }
    }

    pub fn url(&self) -> String {
        format!("{}/marketplace.git", self.server.url())
    }

    /// Commits the contents of `tree` in place of what was there.
    pub fn publish(&self, user: &User, tree: &Path) {
        let mut command = user.command("sh");
        command.current_dir(tree).env("GIT_DIR", &self.repository).env("GIT_WORK_TREE", tree);
        command.args(["-c", "git -c core.compression=0 add -A && git commit -qm Release && git update-server-info"]);
        run(command).ok();
    }
}
