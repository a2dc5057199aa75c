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

    /// Refuses a program of another system or processor.
    pub fn check(self, binary: &Path) -> Result<()> {
        let mut head = Vec::new();
        fs_err::File::open(binary)?.take(4096).read_to_end(&mut head)?;
        let word = |at: usize| Some(u16::from_le_bytes(*head.get(at..)?.first_chunk()?));
        // Each format's number for the processor, and its numbers for x64 and arm64.
        let (system, processor, [x64, arm64]) = match head[..] {
            [0x7f, b'E', b'L', b'F', ..] => (System::Linux, word(18), [62, 183]),
            [0xcf, 0xfa, 0xed, 0xfe, ..] => (System::Mac, word(4), [7, 12]),
            [b'M', b'Z', ..] => {
                (System::Windows, word(60).and_then(|header| word(usize::from(header) + 4)), [0x8664, 0xaa64])
            }
            _ => return Ok(()),
        };
        let expected = if self.architecture() == "x86_64" { x64 } else { arm64 };
        if system != self.system() || processor.is_some_and(|processor| processor != expected) {
            bail!("{} is for another system or processor; name a program that was built for {self}", binary.display());
        }
        Ok(())
    }
}
