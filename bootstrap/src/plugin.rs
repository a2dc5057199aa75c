//! Codex's installed copy of the plugin.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use omo_host::Layout;
use serde::Deserialize;

pub const MANIFEST: &str = ".codex-plugin/plugin.json";
pub const LAUNCHER: &str = "bin/omo";
/// Its first line is the release id. A bundle adds a `<sha256>  <platform>` line per binary.
pub const RELEASE_FILE: &str = "bin/release";

#[derive(Clone, Debug)]
pub struct Plugin {
    pub root: PathBuf,
    pub version: String,
    /// Names the binary that goes with these files.
    pub release: String,
}

impl Plugin {
    /// The newest cached copy that is omo's. LazyCodex shares the id, and has no release file.
    pub fn installed(layout: &Layout) -> Option<Self> {
        cached_folders(layout)
            .into_iter()
            .filter_map(|root| Self::at(&root).ok())
            .max_by_key(|plugin| semver::Version::parse(&plugin.version).ok())
    }

    pub fn at(root: &Path) -> Result<Self> {
        let release = fs_err::read_to_string(root.join(RELEASE_FILE))?;
        Ok(Self {
            root: root.to_owned(),
            version: version_in(&fs_err::read(root.join(MANIFEST))?)?,
            release: release.lines().next().context("the release file is empty")?.to_owned(),
        })
    }

    /// Changes when Codex would ask for a new approval.
    pub fn digest(&self) -> Result<String> {
        Ok(crate::bundle::PluginFiles::read(&self.root)?.digest())
    }

    /// Whether the release file names this binary.
    pub fn names(&self, binary: &Path) -> bool {
        let listed = fs_err::read_to_string(self.root.join(RELEASE_FILE)).unwrap_or_default();
        omo_host::digest::of_file(binary).is_ok_and(|digest| listed.contains(&digest))
    }

    pub fn launcher(&self) -> PathBuf {
        self.root.join("bin").join(if cfg!(windows) { "omo.cmd" } else { "omo" })
    }

    pub fn binary(&self, layout: &Layout) -> PathBuf {
        layout.binaries().join(&self.release).join(format!("omo{}", std::env::consts::EXE_SUFFIX))
    }
}

pub fn cached_folders(layout: &Layout) -> Vec<PathBuf> {
    omo_host::files::children(&layout.plugin_cache()).into_iter().filter(|path| path.is_dir()).collect()
}

pub fn version_in(manifest: &[u8]) -> Result<String> {
    #[derive(Deserialize)]
    struct Manifest {
        version: String,
    }
    Ok(serde_json::from_slice::<Manifest>(manifest).context("cannot read the plugin's version")?.version)
}
