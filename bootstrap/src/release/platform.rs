//! The platforms that a release can carry.

use std::io::Read;
use std::path::Path;

use anyhow::{Result, bail};
use strum::{Display, EnumIter, EnumString};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display, EnumIter, EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Platform {
    LinuxX64,
    LinuxArm64,
    DarwinX64,
    DarwinArm64,
    Win32X64,
    Win32Arm64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display)]
pub(super) enum System {
    Linux,
    #[strum(serialize = "macOS")]
    Mac,
    Windows,
}

impl Platform {
    pub(super) fn system(self) -> System {
        match self {
            Self::LinuxX64 | Self::LinuxArm64 => System::Linux,
            Self::DarwinX64 | Self::DarwinArm64 => System::Mac,
            Self::Win32X64 | Self::Win32Arm64 => System::Windows,
        }
    }

    /// As Rust names it.
    pub(super) fn architecture(self) -> &'static str {
        match self {
            Self::LinuxX64 | Self::DarwinX64 | Self::Win32X64 => "x86_64",
            Self::LinuxArm64 | Self::DarwinArm64 | Self::Win32Arm64 => "aarch64",
        }
    }

    /// Refuses a program of another system.
    pub fn check(self, binary: &Path) -> Result<()> {
        let mut magic = Vec::new();
        fs_err::File::open(binary)?.take(4).read_to_end(&mut magic)?;
        let system = match magic[..] {
            [0x7f, b'E', b'L', b'F'] => System::Linux,
            [0xcf, 0xfa, 0xed, 0xfe] => System::Mac,
            [b'M', b'Z', ..] => System::Windows,
            _ => return Ok(()),
        };
        if system != self.system() {
            bail!("{} is a {system} program; name one that was built for {self}", binary.display());
        }
        Ok(())
    }
}
