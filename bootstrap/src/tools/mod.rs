//! Finds Node, ast-grep and Codex, and provisions a pinned copy of one that is missing.

mod download;
pub(crate) mod identify;
mod lookup;
mod pins;
mod platform;
mod provision;
mod settings;
mod source;
mod store;
mod unpack;

use std::io;
use std::path::PathBuf;

use omo_host::Layout;
use serde::{Deserialize, Serialize};
use strum::Display;

pub use pins::{Limits, Pin};
pub use platform::{Arch, Os, Platform};
pub use settings::Settings;
pub(crate) use settings::variable;

use crate::fault::Fault;
use crate::progress::Progress;
use store::Store;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    Node,
    AstGrep,
    Codex,
}

/// A tool that has just run and identified itself.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Found {
    pub path: PathBuf,
    /// A bare semantic version, such as `24.22.3`.
    pub version: String,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    #[strum(to_string = "named by an override")]
    Override,
    #[strum(to_string = "on this machine")]
    Machine,
    #[strum(to_string = "from the Codex App")]
    CodexApp,
    #[strum(to_string = "pinned by omo")]
    Pinned,
}

impl Tool {
    /// Node comes first, because its npm says where the others are downloaded from.
    pub const ALL: [Tool; 3] = [Tool::Node, Tool::AstGrep, Tool::Codex];

    pub fn name(self) -> &'static str {
        match self {
            Self::Node => "Node",
            Self::AstGrep => "ast-grep",
            Self::Codex => "Codex",
        }
    }

    pub fn folder(self, layout: &Layout) -> PathBuf {
        layout.runtime().join(self.name().to_lowercase())
    }

    /// Uses no network and writes nothing. An error is a bad override, which is never passed over.
    pub fn find(self, layout: &Layout) -> Result<Option<Found>, Fault> {
        self.find_with(layout, &Settings::from_env())
    }

    pub fn find_with(self, layout: &Layout, settings: &Settings) -> Result<Option<Found>, Fault> {
        let pinned = || self.pin(Platform::current().ok()?).ok()?.installed(layout);
        Ok(lookup::users_own(self, settings)?.or_else(pinned))
    }

    /// Finds the tool, or else installs the pinned one.
    pub fn ensure(self, layout: &Layout, progress: &dyn Progress) -> Result<Found, Fault> {
        self.ensure_with(layout, &Settings::from_env(), progress)
    }

    pub fn ensure_with(self, layout: &Layout, settings: &Settings, progress: &dyn Progress) -> Result<Found, Fault> {
        match lookup::users_own(self, settings)? {
            Some(found) => {
                Store::of(self, layout).tidy(None);
                Ok(found)
            }
            None => self.pin(Platform::current()?)?.ensure(layout, settings, progress),
        }
    }

    /// Removes what omo put in the tool's folder, then the folder if that leaves it empty.
    pub fn remove(self, layout: &Layout) -> io::Result<()> {
        Store::of(self, layout).clear()
    }
}
