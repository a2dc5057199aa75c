//! Lays out a marketplace that carries its own binaries.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use include_dir::{Dir, DirEntry, include_dir};
use omo_host::{digest, files};

use crate::plugin::{self, LAUNCHER, MANIFEST, RELEASE_FILE};

static PLUGIN: Dir = include_dir!("$CARGO_MANIFEST_DIR/../plugin");
const LISTING: &str = include_str!("../../marketplace.json");
/// What a bundle's folder holds.
pub(crate) const ENTRIES: [&str; 5] = ["marketplace.json", "dist", ".agents", ".gitattributes", "plugin"];

/// A plugin's files, by their paths with forward slashes.
pub struct PluginFiles(BTreeMap<String, Vec<u8>>);

impl PluginFiles {
    /// The plugin that this binary was built with.
    pub fn embedded() -> Self {
        let mut found = BTreeMap::new();
        let mut pending: Vec<_> = PLUGIN.entries().iter().collect();
        while let Some(entry) = pending.pop() {
            pending.extend(entry.children());
            if let DirEntry::File(file) = entry {
                found.insert(slashed(file.path()), file.contents().to_vec());
            }
        }
        Self(found)
    }

    pub fn read(folder: &Path) -> Result<Self> {
        let mut found = BTreeMap::new();
        for entry in walkdir::WalkDir::new(folder) {
            let entry = entry?;
            if entry.file_type().is_file() {
                found.insert(slashed(entry.path().strip_prefix(folder)?), fs_err::read(entry.path())?);
            }
        }
        Ok(Self(found))
    }

    pub fn names_under<'a>(&'a self, folder: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.keys().filter_map(move |path| path.strip_prefix(folder)?.strip_prefix('/'))
    }

    pub fn digest(&self) -> String {
        digest::of_bytes(self.0.iter().map(|(path, bytes)| digest::of_bytes(bytes) + path).collect::<String>())
    }

    /// Names the binaries inside the plugin, so that approving the hooks approves them too.
    fn stamp(&mut self, checksums: &str) -> Result<String> {
        let version = plugin::version_in(self.0.get(MANIFEST).context("the plugin has no manifest")?)?;
        self.0.remove(RELEASE_FILE);
        let release = format!("{version}-{}", &digest::of_bytes(self.digest() + checksums)[..12]);
        self.0.insert(RELEASE_FILE.to_owned(), format!("{release}\n{checksums}").into_bytes());
        Ok(release)
    }
}

pub(crate) fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace('\\', "/")
}

/// This machine, as `dist/` names it.
pub fn this_platform() -> String {
    let os = match std::env::consts::OS {
        "macos" => "darwin",
        "windows" => "win32",
        other => other,
    };
    let arch = match std::env::consts::ARCH {
        "x86_64" => "x64",
        "aarch64" => "arm64",
        other => other,
    };
    format!("{os}-{arch}")
}

/// Refuses a folder where a bundle would replace something else.
pub fn check_folder(out: &Path) -> Result<()> {
    let is_empty = files::optional(fs_err::read_dir(out))?.is_none_or(|mut entries| entries.next().is_none());
    let is_bundle =
        out.join("dist").is_dir() && !out.join("Cargo.toml").exists() && out.join("marketplace.json").exists();
    ensure!(is_empty || is_bundle, "{} holds other files; name an empty folder or an earlier bundle", out.display());
    Ok(())
}

/// Writes the marketplace and returns its release id. `binaries` is keyed by platform.
pub fn write(out: &Path, mut plugin: PluginFiles, binaries: &BTreeMap<String, PathBuf>) -> Result<String> {
    check_folder(out)?;
    let parent = std::path::absolute(out)?.parent().context("the bundle needs a parent folder")?.to_owned();
    fs_err::create_dir_all(&parent)?;
    let staging = tempfile::Builder::new().prefix(files::STAGED).tempdir_in(parent)?;
    let put = |path: &str, bytes: &[u8]| -> Result<PathBuf> {
        let target = staging.path().join(path);
        fs_err::create_dir_all(target.parent().unwrap_or(staging.path()))?;
        fs_err::write(&target, bytes)?;
        Ok(target)
    };

    let mut checksums = String::new();
    for (platform, source) in binaries {
        let bytes = fs_err::read(source)?;
        let name = if platform.starts_with("win32") { "omo.exe" } else { "omo" };
        files::make_executable(&put(&format!("dist/{platform}/{name}"), &bytes)?)?;
        checksums += &format!("{}  {platform}\n", digest::of_bytes(&bytes));
    }
    let release = plugin.stamp(&checksums)?;
    for (path, bytes) in &plugin.0 {
        put(&format!("plugin/{path}"), bytes)?;
    }
    files::make_executable(&staging.path().join("plugin").join(LAUNCHER))?;
    // Git must convert no line end, whatever `core.autocrlf` says.
    put(".gitattributes", b"* -text -filter\n")?;
    put("marketplace.json", LISTING.as_bytes())?;
    put(".agents/plugins/marketplace.json", LISTING.as_bytes())?;

    // Entry by entry, so that a bundle kept in git keeps its `.git`.
    fs_err::create_dir_all(out)?;
    for name in ENTRIES {
        files::optional(files::rename(&out.join(name), &staging.path().join(format!("old-{name}"))))?;
        files::rename(&staging.path().join(name), &out.join(name))?;
    }
    Ok(release)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_two_listings_are_equal() {
        assert_eq!(LISTING, include_str!("../../.agents/plugins/marketplace.json"));
    }

    #[test]
    fn the_plugin_has_the_version_of_the_binary() {
        let plugin = PluginFiles::embedded();
        assert_eq!(plugin::version_in(&plugin.0[MANIFEST]).unwrap(), crate::VERSION);
        assert_eq!(plugin.0[RELEASE_FILE], format!("{}\n", crate::VERSION).into_bytes());
    }

    #[test]
    fn the_plugin_stays_cheap_for_codex_to_hash() {
        let plugin = PluginFiles::embedded();
        assert!(plugin.0.len() < 200 && plugin.0.values().map(Vec::len).sum::<usize>() < 1_000_000);
    }
}
