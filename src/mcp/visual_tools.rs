//! The model's tools for measuring screenshots and terminal captures.

use std::path::PathBuf;

use anyhow::Result;
use omo_harness::visual::{self, Picture};
use schemars::JsonSchema;
use serde::Deserialize;

use super::tool::Tool;
use crate::thread::Thread;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Images {
    reference: PathBuf,
    actual: PathBuf,
    /// Where the diff picture goes. Default: under .omo/evidence/visual/.
    out: Option<PathBuf>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Capture {
    /// A text file, with or without colour codes.
    capture: PathBuf,
    /// The terminal's width. Default: 80.
    cols: Option<usize>,
}

pub fn all() -> Vec<Tool> {
    vec![
        Tool::new("image_diff", "Compare two PNG or JPEG files, and draw where they differ.", image_diff),
        Tool::new("tui_check", "Find overflow and crooked borders in a terminal capture.", tui_check).read_only(),
    ]
}

fn image_diff(thread: &Thread, Images { reference, actual, out }: Images) -> Result<String> {
    let picture = out.map_or(Picture::InEvidence, Picture::At);
    Ok(visual::image_diff(&thread.turn()?.caller, &reference, &actual, picture)?.to_string())
}

fn tui_check(thread: &Thread, Capture { capture, cols }: Capture) -> Result<String> {
    Ok(visual::tui_check(&thread.turn()?.caller, &capture, cols.unwrap_or(visual::DEFAULT_COLUMNS))?.to_string())
}
