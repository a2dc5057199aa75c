//! Exactly which archive is downloaded for each tool and platform.

use super::{Arch, Os, Platform, Tool};
use crate::fault::{Fault, Reason};

/// One download, and how it becomes a folder.
#[derive(Clone, Debug)]
pub struct Pin {
    pub tool: Tool,
    pub version: String,
    /// The archive's path under the mirror or registry.
    pub archive: String,
    pub sha256: String,
    pub limits: Limits,
    /// The part of the archive to keep: a folder, or one file that is saved as `program`.
    pub keep: String,
    /// The installed folder's name.
    pub folder: String,
    /// The executable's path in that folder.
    pub program: String,
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub packed_bytes: u64,
    pub unpacked_bytes: u64,
    pub entries: usize,
}

impl Limits {
    const fn megabytes(packed: u64, unpacked: u64) -> Self {
        Self { packed_bytes: packed * 1_000_000, unpacked_bytes: unpacked * 1_000_000, entries: 50_000 }
    }
}

impl Tool {
    pub fn pinned_version(self) -> &'static str {
        match self {
            Self::Node => "24.22.3",
            Self::AstGrep => "0.51.3",
            Self::Codex => "0.177.4",
        }
    }

    pub fn pin(self, platform: Platform) -> Result<Pin, Fault> {
        let (tool, version, arch) = (self, self.pinned_version(), platform.arch);
        let exe = if platform.os == Os::Windows { ".exe" } else { "" };
        let (archive, keep, folder, program, limits);
        match tool {
            Self::Node => {
                let (os, libc, format, bin) = match platform.os {
                    Os::Linux => ("linux", "", "tar.gz", "bin/"),
                    Os::LinuxMusl => ("linux", "-musl", "tar.gz", "bin/"),
                    Os::Mac => ("darwin", "", "tar.gz", "bin/"),
                    Os::Windows => ("win", "", "zip", ""),
                };
                folder = format!("node-v{version}-{os}-{arch}{libc}");
                archive = format!("v{version}/{folder}.{format}");
                keep = folder.clone();
                program = format!("{bin}node{exe}");
                limits = Limits::megabytes(150, 600);
            }
            Self::AstGrep => {
                let target = match platform.os {
                    Os::Linux => format!("linux-{arch}-gnu"),
                    Os::LinuxMusl => format!("linux-{arch}-musl"),
                    Os::Mac => format!("darwin-{arch}"),
                    Os::Windows => format!("win32-{arch}-msvc"),
                };
                folder = format!("ast-grep-{version}-{target}");
                archive = format!("@ast-grep/cli-{target}/-/cli-{target}-{version}.tgz");
                // The package's own `sg` is a deprecated shim.
                keep = format!("package/ast-grep{exe}");
                program = format!("sg{exe}");
                limits = Limits::megabytes(50, 250);
            }
            Self::Codex => {
                let (os, system) = match platform.os {
                    Os::Linux | Os::LinuxMusl => ("linux", "unknown-linux-musl"),
                    Os::Mac => ("darwin", "apple-darwin"),
                    Os::Windows => ("win32", "pc-windows-msvc"),
                };
                let processor = if arch == Arch::X64 { "x86_64" } else { "aarch64" };
                folder = format!("codex-{version}-{os}-{arch}");
                archive = format!("@openai/codex/-/{folder}.tgz");
                keep = format!("package/vendor/{processor}-{system}");
                program = format!("bin/codex{exe}");
                limits = Limits::megabytes(300, 1000);
            }
        }
        let Some(sha256) = checksum(&archive) else {
            let detail = format!("there is no pinned {folder}; install {} with the system's packages", tool.name());
            return Err(Fault::new(Reason::UnsupportedPlatform, detail));
        };
        Ok(Pin { tool, version: version.to_owned(), archive, sha256, limits, keep, folder, program })
    }
}

fn checksum(archive: &str) -> Option<String> {
    let file = archive.rsplit('/').next()?;
    let mut rows = include_str!("SHA256SUMS").lines().filter_map(|line| line.split_once("  "));
    rows.find(|(_, name)| *name == file).map(|(sum, _)| sum.to_owned())
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn every_checksum_is_used_and_only_one_build_is_missing() {
        let (mut sums, mut missing) = (BTreeSet::new(), Vec::new());
        for tool in Tool::ALL {
            for os in [Os::Linux, Os::LinuxMusl, Os::Mac, Os::Windows] {
                for arch in [Arch::X64, Arch::Arm64] {
                    match tool.pin(Platform { os, arch }) {
                        Ok(pin) => _ = sums.insert(<[u8; 32] as hex::FromHex>::from_hex(pin.sha256).unwrap()),
                        Err(fault) => missing.push((tool, os, arch, fault.reason)),
                    }
                }
            }
        }
        assert_eq!(missing, [(Tool::Node, Os::LinuxMusl, Arch::Arm64, Reason::UnsupportedPlatform)]);
        assert_eq!(sums.len(), include_str!("SHA256SUMS").lines().count());
    }
}
