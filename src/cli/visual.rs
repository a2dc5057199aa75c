//! `visual`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Subcommand;
use omo_harness::visual::{self, Picture};

use super::output::Output;
use super::runs::Here;

#[derive(Subcommand)]
pub enum VisualCommand {
    /// Compare two PNG or JPEG files
    ImageDiff {
        /// The image as it should be
        reference: PathBuf,
        /// The image as it is
        actual: PathBuf,
        /// Also draw the differences, in this PNG file
        #[arg(long)]
        out: Option<PathBuf>,
    },
    /// Find overflow and crooked borders in a terminal capture
    TuiCheck {
        /// A text file, such as the output of `tmux capture-pane -p`
        capture: PathBuf,
        /// The terminal's width
        #[arg(long, default_value_t = visual::DEFAULT_COLUMNS)]
        cols: usize,
    },
}

impl VisualCommand {
    /// Succeeds whenever it could measure: what counts as a fault is the reader's call.
    pub fn run(self, here: &Here, output: Output) -> Result<bool> {
        match self {
            Self::ImageDiff { reference, actual, out } => {
                let picture = out.map_or(Picture::Nowhere, Picture::At);
                output
                    .print(&visual::image_diff(&here.caller(), &reference, &actual, picture)?, ToString::to_string)?;
            }
            Self::TuiCheck { capture, cols } => {
                output.print(&visual::tui_check(&here.caller(), &capture, cols)?, ToString::to_string)?;
            }
        }
        Ok(true)
    }
}
