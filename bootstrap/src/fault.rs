//! What went wrong in a step, in the transcript's terms.

use std::fmt;
use std::io;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter};

/// The parts of the set-up that can fail on their own. The names are also doctor's check ids.
#[derive(Clone, Copy, Debug, Display, EnumIter, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Component {
    Binary,
    Codex,
    Lazycodex,
    Config,
    Roles,
    Link,
    Node,
    AstGrep,
    GitBash,
}

/// Every code has a row in `docs/troubleshooting.md`.
#[derive(Clone, Copy, Debug, Display, EnumIter, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Reason {
    DownloadFailed,
    DownloadStalled,
    Sha256Mismatch,
    TooLarge,
    ExtractFailed,
    UnsafeArchive,
    CannotRun,
    UnsupportedPlatform,
    BadOverride,
    NotFound,
    NoRegistry,
    WriteFailed,
    ConfigUnparsable,
    PluginMissing,
    // The launcher writes these three.
    NoBinary,
    NoCargo,
    BuildFailed,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fault {
    pub reason: Reason,
    /// The cause, for a person.
    pub detail: String,
    /// A command that mends it. `None` means running the bootstrap again.
    pub hint: Option<String>,
}

impl Fault {
    pub fn new(reason: Reason, detail: impl fmt::Display) -> Self {
        // The alternate form prints an `anyhow` error with its causes.
        Self { reason, detail: format!("{detail:#}"), hint: None }
    }

    pub fn with_hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} ({})", self.detail, self.reason)
    }
}

impl std::error::Error for Fault {}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::new(Reason::WriteFailed, error)
    }
}
