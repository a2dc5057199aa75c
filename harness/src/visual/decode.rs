//! PNG and JPEG files, as 8-bit RGBA.

use std::io::BufReader;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, RgbaImage};

use crate::engine::Caller;

const MAX_PIXELS: u64 = 50_000_000;
const MAX_FILE_BYTES: u64 = 256 << 20;

/// Both pictures, decoded side by side.
pub fn pair(caller: &Caller, reference: &Path, actual: &Path) -> Result<(RgbaImage, RgbaImage)> {
    let (one, other) = (caller.open_file(reference)?, caller.open_file(actual)?);
    // Both headers first, so that a refusal waits for no decoding.
    for (file, path) in [(&one, reference), (&other, actual)] {
        let (width, height) = decoder(file, path)?.dimensions();
        check_size(&path.display().to_string(), width, height)?;
    }
    let (reference, actual) = rayon::join(|| decode(&one, reference), || decode(&other, actual));
    Ok((reference?, actual?))
}

pub fn check_size(what: &str, width: u32, height: u32) -> Result<()> {
    ensure!(
        u64::from(width) * u64::from(height) <= MAX_PIXELS,
        "{what} is {width}x{height}, over the limit of {} million pixels; capture a smaller part",
        MAX_PIXELS / 1_000_000
    );
    Ok(())
}

fn decoder<'a>(mut file: &'a std::fs::File, path: &Path) -> Result<impl ImageDecoder + use<'a>> {
    let name = path.display();
    ensure!(file.metadata()?.len() <= MAX_FILE_BYTES, "{name} is larger than the limit of {} MB", MAX_FILE_BYTES >> 20);
    std::io::Seek::rewind(&mut file)?;
    let reader = ImageReader::new(BufReader::with_capacity(1 << 16, file)).with_guessed_format()?;
    ensure!(
        matches!(reader.format(), Some(ImageFormat::Png | ImageFormat::Jpeg)),
        "{name} is neither a PNG nor a JPEG; save it as PNG"
    );
    reader.into_decoder().with_context(|| damaged(path))
}

fn decode(file: &std::fs::File, path: &Path) -> Result<RgbaImage> {
    let mut decoder = decoder(file, path)?;
    let (width, height) = decoder.dimensions();
    // The file may have been rewritten since its header was read.
    check_size(&path.display().to_string(), width, height)?;
    let orientation = decoder.orientation().with_context(|| damaged(path))?;
    let mut image = DynamicImage::from_decoder(decoder).with_context(|| damaged(path))?;
    image.apply_orientation(orientation);
    Ok(image.into_rgba8())
}

fn damaged(path: &Path) -> String {
    format!("{} is damaged or cut short; capture it again", path.display())
}
