//! `bundle`, which `scripts/bundle` calls.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use omo_bootstrap::bundle::{self, PluginFiles};
use serde_json::json;

use super::output::Output;

const PLATFORMS: [&str; 6] = ["linux-x64", "linux-arm64", "darwin-x64", "darwin-arm64", "win32-x64", "win32-arm64"];

#[derive(Args)]
pub struct Bundle {
    /// The folder to write
    #[arg(long)]
    out: PathBuf,
    /// A binary to carry, as PLATFORM=PATH (default: this one)
    #[arg(long, value_parser = platform_and_path)]
    binary: Vec<(String, PathBuf)>,
    /// The plugin's folder (default: the copy inside this binary)
    #[arg(long)]
    plugin: Option<PathBuf>,
}

fn platform_and_path(text: &str) -> Result<(String, PathBuf), String> {
    let parts = text.split_once('=').filter(|(platform, _)| PLATFORMS.contains(platform));
    let (platform, path) =
        parts.ok_or_else(|| format!("expected PLATFORM=PATH, with one of {}", PLATFORMS.join(", ")))?;
    Ok((platform.to_owned(), path.into()))
}

impl Bundle {
    pub fn run(self, output: Output) -> Result<bool> {
        let mut binaries = BTreeMap::from_iter(self.binary);
        if binaries.is_empty() {
            binaries.insert(bundle::this_platform(), std::env::current_exe()?);
        }
        let plugin = self.plugin.as_deref().map_or_else(|| Ok(PluginFiles::embedded()), PluginFiles::read)?;
        let release = bundle::write(&self.out, plugin, &binaries)?;
        output.print(&json!({ "release": release, "folder": self.out }), |_| {
            format!("omo {release} is in {}", self.out.display())
        })?;
        Ok(true)
    }
}
