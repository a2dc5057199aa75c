//! Text and JSON that a command takes from a flag, a file or stdin.

use std::fs::File;
use std::io::{self, Read};

use anyhow::{Context, Result, ensure};
use omo_harness::text;
use omo_host::saved::as_unix_text;
use serde::de::DeserializeOwned;

const MAX_INPUT: usize = 256 * 1024;

pub fn read_text(source: impl Read) -> Result<String> {
    let mut bytes = Vec::new();
    source.take(MAX_INPUT as u64 + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() <= MAX_INPUT, "it is longer than {} KB", MAX_INPUT / 1024);
    let text = io::read_to_string(bytes.as_slice()).ok().context("it is not UTF-8 text; save it as UTF-8")?;
    Ok(as_unix_text(&text))
}

pub fn read_file(path: &str) -> Result<String> {
    let text = File::open(path).map_err(Into::into).and_then(read_text);
    text.with_context(|| format!("cannot read {}", text::line(path, 200)))
}

pub fn json_flag<T: DeserializeOwned + Default>(flag: &str, value: Option<&str>) -> Result<T> {
    let Some(value) = value else { return Ok(T::default()) };
    let text = if value.trim_start().starts_with(['{', '[']) { Ok(value.to_owned()) } else { read_file(value) };
    let parsed = text.and_then(|text| Ok(serde_json::from_str(&text)?));
    parsed.with_context(|| format!("{flag} takes JSON, or the path of a JSON file"))
}
