//! `bundle`, which `scripts/bundle` calls.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use omo_bootstrap::bundle::{self, PluginFiles};
use omo_bootstrap::release::build::Machine;
use omo_bootstrap::release::{self, BRANCH, Packs, Platform};
use serde::Serialize;
use strum::IntoEnumIterator;

use super::output::{Output, section};

#[derive(Args)]
pub struct Bundle {
    /// The folder to write
    #[arg(long)]
    out: PathBuf,
    /// A binary to carry, as PLATFORM=PATH (default: this one)
    #[arg(long, value_parser = platform_and_path)]
    binary: Vec<(Platform, PathBuf)>,
    /// Build each other platform that this machine can, from this checkout
    #[arg(long, value_name = "CHECKOUT")]
    build: Option<PathBuf>,
    /// Also write an archive, an npm tarball and a git repository to this folder
    #[arg(long, value_name = "FOLDER")]
    pack: Option<PathBuf>,
    /// The plugin's folder (default: the copy inside this binary)
    #[arg(long)]
    plugin: Option<PathBuf>,
}

#[derive(Serialize)]
struct Made {
    release: String,
    folder: PathBuf,
    binaries: BTreeMap<String, PathBuf>,
    /// Why each platform was not built.
    skipped: BTreeMap<String, String>,
    packs: Option<Packs>,
}

fn platform_and_path(text: &str) -> Result<(Platform, PathBuf), String> {
    text.split_once('=').and_then(|(platform, path)| Some((platform.parse().ok()?, path.into()))).ok_or_else(|| {
        let names: Vec<_> = Platform::iter().map(|platform| platform.to_string()).collect();
        format!("expected PLATFORM=PATH, with one of {}", names.join(", "))
    })
}

impl Bundle {
    pub fn run(self, output: Output) -> Result<bool> {
        bundle::check_folder(&self.out)?;
        let plugin = self.plugin.as_deref().map_or_else(|| Ok(PluginFiles::embedded()), PluginFiles::read)?;
        let mut binaries = BTreeMap::new();
        for (platform, path) in &self.binary {
            platform.check(path)?;
            let earlier = binaries.insert(platform.to_string(), path.clone());
            ensure!(earlier.is_none(), "--binary names {platform} twice; give one for each platform");
        }
        let mut skipped = self.build_the_rest(&mut binaries)?;
        let here = bundle::this_platform();
        if (self.binary.is_empty() || self.build.is_some()) && !binaries.contains_key(&here) {
            if let Some(reason) = skipped.remove(&here).filter(|_| self.build.is_some()) {
                eprintln!("warning: {here} gets this machine's own build, which older systems may not run: {reason}");
            }
            binaries.insert(here, std::env::current_exe()?);
        }
        let release = bundle::write(&self.out, plugin, &binaries)?;
        let packs = self.pack.map(|folder| release::pack(&self.out, &release, &folder)).transpose()?;
        output.print(&Made { release, folder: self.out, binaries, skipped, packs }, describe)?;
        Ok(true)
    }

    /// Returns the platforms that still have no binary, and why.
    fn build_the_rest(&self, binaries: &mut BTreeMap<String, PathBuf>) -> Result<BTreeMap<String, String>> {
        let missing: Vec<_> = Platform::iter().filter(|it| !binaries.contains_key(&it.to_string())).collect();
        let Some(checkout) = &self.build else {
            return Ok(missing.iter().map(|it| (it.to_string(), "no binary was given".to_owned())).collect());
        };
        let machine = Machine::survey(checkout)?;
        let mut skipped = BTreeMap::new();
        for platform in missing {
            match machine.recipe(platform) {
                Ok(recipe) => drop(binaries.insert(platform.to_string(), recipe.build(checkout)?)),
                Err(reason) => drop(skipped.insert(platform.to_string(), reason)),
            }
        }
        Ok(skipped)
    }
}

fn describe(made: &Made) -> String {
    let carried: Vec<_> = made.binaries.iter().map(|(name, path)| format!("{name:<13}{}", path.display())).collect();
    let skipped: Vec<_> = made.skipped.iter().map(|(name, reason)| format!("{name:<13}{reason}")).collect();
    let packed = made.packs.iter().flat_map(|packs| {
        [
            format!("archive      {}", packs.archive.display()),
            format!("npm tarball  {}", packs.npm.display()),
            format!("git branch   {BRANCH}, in {}", packs.repository.display()),
        ]
    });
    format!(
        "omo {} is in {}\n\n{}{}{}",
        made.release,
        made.folder.display(),
        section("Binaries", &carried),
        section("Skipped", &skipped),
        section("Packed", &packed.collect::<Vec<_>>())
    )
}
