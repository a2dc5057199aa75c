//! How far a picture is from its reference, and where.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use image::RgbaImage;
use omo_host::digest;
use serde::Serialize;

use super::pixels::{self, Cell};
use super::{decode, picture};
use crate::engine::Caller;
use crate::text;
use crate::workspace::Workspace;

const HOTSPOTS_IN_TEXT: usize = 8;

/// Where the diff picture goes.
pub enum Picture {
    Nowhere,
    At(PathBuf),
    /// Under `.omo/evidence/`, if the caller may write there.
    InEvidence,
}

#[derive(Serialize)]
#[serde(tag = "command", rename = "image-diff", rename_all = "camelCase")]
pub struct ImageDiff {
    dimensions_match: bool,
    reference: Size,
    actual: Size,
    total_pixels: u64,
    diff_pixels: u64,
    diff_ratio: f64,
    similarity_score: u8,
    alpha_channel_intact: bool,
    hotspots: Vec<Hotspot>,
    summary: String,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
struct Size {
    width: u32,
    height: u32,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Hotspot {
    grid_x: usize,
    grid_y: usize,
    x: usize,
    y: usize,
    width: usize,
    height: usize,
    diff_ratio: f64,
}

pub fn image_diff(caller: &Caller, reference: &Path, actual: &Path, picture: Picture) -> Result<ImageDiff> {
    let inputs = [caller.resolve(reference)?, caller.resolve(actual)?];
    let out = match picture {
        Picture::Nowhere => None,
        Picture::InEvidence => Some(Workspace::around(caller.cwd)?.root().join(evidence_name(&inputs))),
        Picture::At(ref path) => {
            let name = path.display();
            let is_png = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png"));
            ensure!(is_png, "the diff picture is a PNG, so {name} must end in .png");
            ensure!(
                !inputs.contains(&caller.resolve_for_writing(path)?),
                "{name} is being compared; give the diff another name"
            );
            Some(path.clone())
        }
    };
    let (reference, actual) = decode::pair(caller, reference, actual)?;
    let mut diff = ImageDiff::of(&reference, &actual);
    if let Some(out) = out {
        let written = picture::png(&reference, &actual).and_then(|png| Ok(caller.write_file(&out, &png)?));
        diff.summary += &match (written, picture) {
            (Ok(()), _) => format!(" Diff picture: {}. {}", out.display(), picture::LEGEND),
            (Err(error), Picture::InEvidence) => format!(" There is no diff picture: {error:#}."),
            (Err(error), _) => return Err(error),
        };
    }
    Ok(diff)
}

/// One name for each pair, since captures in different folders often share theirs.
fn evidence_name(inputs: &[PathBuf; 2]) -> String {
    let stem = text::slug(&inputs[1].file_stem().unwrap_or_default().to_string_lossy(), 40);
    format!(".omo/evidence/visual/diff-{stem}-{}.png", &digest::of_bytes(format!("{inputs:?}"))[..8])
}

impl ImageDiff {
    fn of(reference: &RgbaImage, actual: &RgbaImage) -> Self {
        let mut cells = pixels::cells(reference, actual);
        let sum = |count: fn(&Cell) -> u64| cells.iter().map(count).sum::<u64>();
        let (total_pixels, diff_pixels, faint) = (sum(Cell::area), sum(|cell| cell.differing), sum(|cell| cell.faint));
        cells.retain(|cell| cell.differing > 0);
        cells.sort_by(|one, other| (other.differing * one.area()).cmp(&(one.differing * other.area())));
        let score = (100.0 * (1.0 - diff_pixels as f64 / total_pixels as f64)).round() as u8;
        let size = |image: &RgbaImage| Size { width: image.width(), height: image.height() };
        let diff = Self {
            dimensions_match: size(reference) == size(actual),
            reference: size(reference),
            actual: size(actual),
            total_pixels,
            diff_pixels,
            diff_ratio: ratio(diff_pixels, total_pixels),
            // A changed word in a screenshot would round to 100.
            similarity_score: if diff_pixels == 0 { 100 } else { score.min(99) },
            alpha_channel_intact: !pixels::has_transparency(reference) || pixels::has_transparency(actual),
            hotspots: cells.iter().map(Hotspot::of).collect(),
            summary: String::new(),
        };
        Self { summary: diff.summarise(faint), ..diff }
    }

    fn summarise(&self, faint: u64) -> String {
        let Self { reference, actual, diff_pixels, total_pixels, similarity_score, .. } = self;
        let sizes = format!(
            "The sizes differ: the reference is {reference} and the actual {actual}, so only their overlap is compared. "
        );
        let sizes = if self.dimensions_match { "" } else { &sizes };
        let faint = if faint > 0 { format!(", {faint} of them faintly") } else { String::new() };
        let alpha =
            if self.alpha_channel_intact { "" } else { " The reference has transparency and the actual has none." };
        format!(
            "{sizes}Similarity {similarity_score}/100: {diff_pixels} of {total_pixels} pixels differ{faint}.{alpha}"
        )
    }
}

impl Hotspot {
    fn of(cell: &Cell) -> Self {
        let Cell { grid: (grid_x, grid_y), ref columns, ref rows, differing, .. } = *cell;
        let (x, y, width, height) = (columns.start, rows.start, columns.len(), rows.len());
        Self { grid_x, grid_y, x, y, width, height, diff_ratio: ratio(differing, cell.area()) }
    }
}

fn ratio(part: u64, whole: u64) -> f64 {
    (part as f64 / whole as f64 * 10_000.0).round() / 10_000.0
}

impl fmt::Display for Size {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}x{}", self.width, self.height)
    }
}

impl fmt::Display for ImageDiff {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.summary)?;
        if !self.hotspots.is_empty() {
            let all = self.hotspots.len();
            write!(formatter, "\nHotspots, worst first ({} of {all}):", all.min(HOTSPOTS_IN_TEXT))?;
        }
        for Hotspot { x, y, width, height, diff_ratio, .. } in self.hotspots.iter().take(HOTSPOTS_IN_TEXT) {
            write!(formatter, "\n  {:6.2}% of {width}x{height} at x={x}, y={y}", diff_ratio * 100.0)?;
        }
        Ok(())
    }
}
