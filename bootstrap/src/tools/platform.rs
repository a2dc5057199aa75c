//! The platforms that tools are pinned for.

use std::env::consts;
use std::fs::File;
use std::io::Read;

use strum::Display;

use crate::fault::{Fault, Reason};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Platform {
    pub os: Os,
    pub arch: Arch,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Os {
    Linux,
    LinuxMusl,
    Mac,
    Windows,
}

#[derive(Clone, Copy, Debug, Display, PartialEq, Eq)]
#[strum(serialize_all = "lowercase")]
pub enum Arch {
    X64,
    Arm64,
}

impl Platform {
    pub fn current() -> Result<Self, Fault> {
        let unsupported = || {
            let detail = format!("omo pins no tools for {} on {}; install this one yourself", consts::OS, consts::ARCH);
            Fault::new(Reason::UnsupportedPlatform, detail)
        };
        let os = match consts::OS {
            "linux" if shell_uses_musl() => Os::LinuxMusl,
            "linux" => Os::Linux,
            "macos" => Os::Mac,
            "windows" => Os::Windows,
            _ => return Err(unsupported()),
        };
        let arch = match consts::ARCH {
            "x86_64" => Arch::X64,
            "aarch64" => Arch::Arm64,
            _ => return Err(unsupported()),
        };
        Ok(Self { os, arch })
    }
}

/// A static omo says nothing about the system's C library, but the shell's header names its loader.
fn shell_uses_musl() -> bool {
    let mut header = Vec::new();
    File::open("/bin/sh").and_then(|shell| shell.take(4096).read_to_end(&mut header)).is_ok()
        && String::from_utf8_lossy(&header).contains("/ld-musl-")
}
