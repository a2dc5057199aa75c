//! Which platforms this machine can build, and how.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use omo_host::{files, process};

use super::platform::{Platform, System};
use crate::bundle::this_platform;

const ZIG: &str = "cargo-zigbuild";
const MINGW: &str = "x86_64-w64-mingw32-gcc";
const MUSL: &str = "musl-gcc";

pub struct Machine {
    platform: Option<Platform>,
    programs: Vec<&'static str>,
    /// The folders of the toolchain's `rustlib`: one for each installed target, and `src`.
    rustlib: Vec<String>,
    has_apple_sdk: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Recipe {
    system: System,
    cargo: &'static str,
    target: String,
    builds_std: bool,
}

impl Machine {
    pub fn survey(source: &Path) -> Result<Self> {
        let mut rustc = Command::new("rustc");
        rustc.args(["--print", "sysroot"]).current_dir(source);
        let sysroot = process::run(rustc, Duration::from_secs(60))?;
        ensure!(sysroot.succeeded(), "rustc does not run: {}", sysroot.complaint());
        let rustlib = files::children(&Path::new(&sysroot.stdout_text()).join("lib/rustlib"));
        Ok(Self {
            platform: this_platform().parse().ok(),
            programs: [ZIG, MINGW, MUSL].into_iter().filter(|name| which::which(name).is_ok()).collect(),
            rustlib: rustlib.iter().filter_map(|path| Some(path.file_name()?.to_str()?.to_owned())).collect(),
            has_apple_sdk: env::var_os("SDKROOT").is_some(),
        })
    }

    /// `Err` says what is missing.
    pub fn recipe(&self, platform: Platform) -> Result<Recipe, String> {
        let system = platform.system();
        let is_native = self.platform.map(Platform::system) == Some(system);
        let has = |program| self.programs.contains(&program);
        let (cargo, suffix) = match system {
            System::Linux if has(ZIG) => (ZIG, "unknown-linux-musl"),
            System::Linux if has(MUSL) && self.platform == Some(platform) => ("cargo", "unknown-linux-musl"),
            System::Linux => return Err(format!("a static build needs {ZIG}")),
            System::Mac if is_native => ("cargo", "apple-darwin"),
            System::Mac if has(ZIG) && self.has_apple_sdk => (ZIG, "apple-darwin"),
            System::Mac => return Err(format!("it needs a Mac, or {ZIG} and Apple's SDK in SDKROOT")),
            System::Windows if is_native => ("cargo", "pc-windows-msvc"),
            System::Windows if platform == Platform::Win32Arm64 => return Err("it needs Windows".to_owned()),
            System::Windows if has(MINGW) => ("cargo", "pc-windows-gnu"),
            System::Windows => return Err(format!("it needs Windows, or {MINGW}")),
        };
        let target = format!("{}-{suffix}", platform.architecture());
        let builds_std = !self.rustlib.contains(&target);
        if builds_std && !self.rustlib.iter().any(|folder| folder == "src") {
            return Err(format!("it needs `rustup target add {target}`"));
        }
        Ok(Recipe { system, cargo, target, builds_std })
    }
}

impl Recipe {
    /// Builds in the checkout `source`, with cargo's progress on stderr, and returns the binary.
    pub fn build(&self, source: &Path) -> Result<PathBuf> {
        let folder = std::path::absolute(env::var_os("CARGO_TARGET_DIR").map_or(source.join("target"), PathBuf::from))?;
        let mut cargo = Command::new(self.cargo);
        cargo.args(["rustc", "--release", "--locked", "--package", "omo", "--bin", "omo", "--target", &self.target]);
        cargo.arg("--target-dir").arg(&folder).current_dir(source).env("MACOSX_DEPLOYMENT_TARGET", "11.0");
        if self.target.ends_with("msvc") {
            // Windows comes without the C runtime's DLL.
            cargo.env("RUSTFLAGS", "-Ctarget-feature=+crt-static");
        }
        if self.builds_std {
            cargo.arg("-Zbuild-std").env("RUSTC_BOOTSTRAP", "1");
            if self.system == System::Linux {
                // The start-up objects come only with an installed target.
                cargo.args(["--", "-Clink-self-contained=no"]);
            }
        }
        let status = cargo.status().with_context(|| format!("cannot start {}", self.cargo))?;
        ensure!(status.success(), "the build for {} failed; mend it, or give that binary with --binary", self.target);
        let name = if self.system == System::Windows { "omo.exe" } else { "omo" };
        Ok(folder.join(&self.target).join("release").join(name))
    }
}

#[cfg(test)]
mod tests {
    use strum::IntoEnumIterator;

    use super::*;

    fn machine(platform: Platform, programs: &[&'static str], rustlib: &[&str]) -> Machine {
        let rustlib = rustlib.iter().map(ToString::to_string).collect();
        Machine { platform: Some(platform), programs: programs.to_vec(), rustlib, has_apple_sdk: false }
    }

    fn targets(machine: &Machine) -> Vec<String> {
        Platform::iter().filter_map(|platform| machine.recipe(platform).ok()).map(|recipe| recipe.target).collect()
    }

    #[test]
    fn each_machine_builds_what_its_tools_allow() {
        assert_eq!(targets(&machine(Platform::LinuxX64, &[], &["src"])), [""; 0]);
        assert_eq!(targets(&machine(Platform::LinuxArm64, &[MUSL], &["src"])), ["aarch64-unknown-linux-musl"]);
        assert_eq!(
            targets(&machine(Platform::LinuxX64, &[ZIG, MINGW], &["src"])),
            ["x86_64-unknown-linux-musl", "aarch64-unknown-linux-musl", "x86_64-pc-windows-gnu"]
        );
        assert_eq!(
            targets(&machine(Platform::Win32X64, &[], &["x86_64-pc-windows-msvc", "aarch64-pc-windows-msvc"])),
            ["x86_64-pc-windows-msvc", "aarch64-pc-windows-msvc"]
        );
    }

    #[test]
    fn a_missing_target_is_named() {
        let mac = machine(Platform::DarwinArm64, &[], &["aarch64-apple-darwin"]);
        assert!(!mac.recipe(Platform::DarwinArm64).unwrap().builds_std);
        assert_eq!(mac.recipe(Platform::DarwinX64).unwrap_err(), "it needs `rustup target add x86_64-apple-darwin`");
    }
}
