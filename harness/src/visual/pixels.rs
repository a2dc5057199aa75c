//! Where two pictures differ, over the part that both have.

use std::ops::Range;

use image::RgbaImage;
use rayon::prelude::*;

const GRID: usize = 8;
/// No channel further apart than this: anti-aliasing, JPEG noise, or a near shade.
const FAINT: u8 = 16;

pub type Pixel = [u8; 4];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Change {
    None,
    Faint,
    Strong,
}

/// One cell of the grid.
pub struct Cell {
    pub grid: (usize, usize),
    pub columns: Range<usize>,
    pub rows: Range<usize>,
    pub differing: u64,
    pub faint: u64,
}

pub fn change(old: Pixel, new: Pixel) -> Change {
    // Encoders put what they like under full transparency.
    if old == new || (old[3] == 0 && new[3] == 0) {
        Change::None
    } else if old.iter().zip(new).all(|(old, new)| old.abs_diff(new) <= FAINT) {
        Change::Faint
    } else {
        Change::Strong
    }
}

/// Empty below the picture's last row.
pub fn row(image: &RgbaImage, y: usize) -> &[Pixel] {
    let width = image.width() as usize;
    image.as_raw().as_chunks().0.get(y * width..(y + 1) * width).unwrap_or_default()
}

pub fn has_transparency(image: &RgbaImage) -> bool {
    image.as_raw().par_chunks(1 << 16).any(|part| part.as_chunks::<4>().0.iter().fold(255, |all, it| all & it[3]) < 255)
}

pub fn cells(reference: &RgbaImage, actual: &RgbaImage) -> Vec<Cell> {
    let width = reference.width().min(actual.width()) as usize;
    let height = reference.height().min(actual.height()) as usize;
    let (across, down) = (GRID.min(width), GRID.min(height));
    let measure = |index: usize| {
        let (x, y) = (index % across, index / across);
        let (columns, rows) =
            (x * width / across..(x + 1) * width / across, y * height / down..(y + 1) * height / down);
        let (mut differing, mut faint) = (0, 0);
        let pairs = rows.clone().map(|y| (&row(reference, y)[columns.clone()], &row(actual, y)[columns.clone()]));
        for (old, new) in pairs.filter(|(old, new)| old != new) {
            for change in old.iter().zip(new).map(|(old, new)| change(*old, *new)) {
                differing += u64::from(change != Change::None);
                faint += u64::from(change == Change::Faint);
            }
        }
        Cell { grid: (x, y), columns, rows, differing, faint }
    };
    (0..across * down).into_par_iter().map(measure).collect()
}

impl Cell {
    pub fn area(&self) -> u64 {
        (self.columns.len() * self.rows.len()) as u64
    }
}
