//! Places in files, as the short list that every verb answers with.

use std::fmt;
use std::path::Path;

use gen_lsp_types::Position;
use serde::Serialize;

use crate::engine::Caller;
use crate::text::{self, counted};

pub const MAX_PLACES: usize = 200;
/// Codex cuts the middle out of a much longer reply.
const MAX_BYTES: usize = 24_000;

#[derive(Debug, Default, Serialize)]
pub struct Listing {
    pub summary: String,
    pub places: Vec<Place>,
    pub left_out: usize,
    pub notes: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Place {
    pub path: String,
    /// From 1.
    pub line: u32,
    /// From 0, in UTF-16 units, as the verbs take it.
    pub character: u32,
    pub text: String,
}

impl Place {
    pub fn new(caller: &Caller, path: &Path, Position { line, character }: Position, words: &str) -> Self {
        Self { path: shown(caller, path), line: line.saturating_add(1), character, text: text::line(words, 300) }
    }
}

impl Listing {
    /// Takes as many of the `total` places as fit.
    pub fn new(noun: &str, total: usize, places: impl IntoIterator<Item = Place>) -> Self {
        let mut bytes = 0;
        let fits = |place: &Place| {
            bytes += place.path.len() + place.text.len() + 10;
            bytes <= MAX_BYTES
        };
        let places: Vec<_> = places.into_iter().take(MAX_PLACES).take_while(fits).collect();
        Self {
            summary: counted(total, noun, &format!("{noun}s")),
            left_out: total - places.len(),
            places,
            notes: Vec::new(),
        }
    }
}

impl fmt::Display for Listing {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", self.summary)?;
        for Place { path, line, character, text } in &self.places {
            write!(out, "\n{path}:{line}:{character}: {text}")?;
        }
        if self.left_out > 0 {
            write!(out, "\n{} more left out.", self.left_out)?;
        }
        self.notes.iter().try_for_each(|note| write!(out, "\n{note}"))
    }
}

/// Relative to the caller's folder, if it lies under it.
pub fn shown(caller: &Caller, path: &Path) -> String {
    path.strip_prefix(caller.cwd).unwrap_or(path).to_string_lossy().replace(char::is_control, "?")
}
