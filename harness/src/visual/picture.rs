//! The diff picture: the actual one, faded, with the differences in colour.

use anyhow::Result;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{ExtendedColorType, ImageEncoder, RgbaImage};
use rayon::prelude::*;

use super::decode::check_size;
use super::pixels::{Change, Pixel, change, row};

pub const LEGEND: &str = "Red is darker than the reference, blue is lighter, orange differs faintly, yellow surrounds \
    a difference, and purple stripes are in one picture only.";

type Colour = [u8; 3];

const DARKER: Colour = [220, 0, 0];
const LIGHTER: Colour = [0, 80, 255];
const FAINT: Colour = [255, 160, 40];
const STRIPES: [Colour; 2] = [[170, 110, 220], [230, 210, 250]];
/// Along the longer side. A tinted tile stays visible when a viewer scales the picture down, and one pixel does not.
const TILES: usize = 100;

pub fn png(reference: &RgbaImage, actual: &RgbaImage) -> Result<Vec<u8>> {
    let (width, height) = (reference.width().max(actual.width()), reference.height().max(actual.height()));
    check_size("the diff picture", width, height)?;
    let tile = (width.max(height) as usize / TILES).clamp(4, 48);
    let mut canvas = vec![[0; 3]; width as usize * height as usize];
    canvas.par_chunks_mut(width as usize * tile).enumerate().for_each(|(band, canvas)| {
        let rows = (band * tile..(band + 1) * tile).map(|y| (y, row(reference, y), row(actual, y)));
        let mut tinted = vec![false; (width as usize).div_ceil(tile)];
        for (_, old, new) in rows.clone() {
            for ((old, new), tinted) in old.chunks(tile).zip(new.chunks(tile)).zip(&mut tinted) {
                *tinted =
                    *tinted || old != new && old.iter().zip(new).any(|(old, new)| change(*old, *new) != Change::None);
            }
        }
        for ((y, old, new), canvas) in rows.zip(canvas.chunks_mut(width as usize)) {
            let (shared, rest) = canvas.split_at_mut(old.len().min(new.len()));
            let tiles = shared.chunks_mut(tile).zip(old.chunks(tile).zip(new.chunks(tile)));
            tiles.zip(&tinted).for_each(|((canvas, (old, new)), tinted)| paint(canvas, old, new, *tinted));
            (shared.len()..).zip(rest).for_each(|(x, colour)| *colour = STRIPES[(x + y) / 8 % 2]);
        }
    });
    let mut png = Vec::new();
    let encoder = PngEncoder::new_with_quality(&mut png, CompressionType::Fast, FilterType::Up);
    encoder.write_image(canvas.as_flattened(), width, height, ExtendedColorType::Rgb8)?;
    Ok(png)
}

/// One row of one tile.
fn paint(canvas: &mut [Colour], old: &[Pixel], new: &[Pixel], tinted: bool) {
    let faded = |pixel| 170 + lightness(pixel) / 3;
    if !tinted {
        return canvas.iter_mut().zip(new).for_each(|(colour, new)| *colour = [faded(*new); 3]);
    }
    for ((colour, old), new) in canvas.iter_mut().zip(old).zip(new) {
        *colour = match change(*old, *new) {
            Change::None => [faded(*new), faded(*new) - 10, faded(*new) - 130],
            Change::Faint => FAINT,
            Change::Strong if lightness(*new) > lightness(*old) => LIGHTER,
            Change::Strong => DARKER,
        };
    }
}

/// As seen on white.
fn lightness(pixel: Pixel) -> u8 {
    let [red, green, blue, alpha] = pixel.map(u16::from);
    let darkness = 255 - ((77 * red + 150 * green + 29 * blue) >> 8);
    (255 - darkness * alpha / 255) as u8
}
