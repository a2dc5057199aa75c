//! Measuring what a program drew: two pictures against each other, and a terminal capture against its width.

mod borders;
mod capture;
mod decode;
mod image_diff;
mod picture;
mod pixels;
mod tui_check;

pub use image_diff::{ImageDiff, Picture, image_diff};
pub use tui_check::{DEFAULT_COLUMNS, TuiCheck, tui_check};
