//! `comments`.

use anyhow::Result;
use clap::Args;
use omo_harness::comments::Report;

use super::output::Output;
use super::runs::Here;

#[derive(Args)]
pub struct Comments {
    /// A revision to compare the working tree with, or a range such as main..HEAD (default: HEAD)
    revisions: Option<String>,
}

impl Comments {
    /// Fails if anything is flagged.
    pub fn run(self, here: &Here, output: Output) -> Result<bool> {
        let report = Report::since(&here.caller(), self.revisions.as_deref())?;
        output.print(&report, ToString::to_string)?;
        Ok(report.flags.is_empty())
    }
}
