//! One page: oh-my-codex's front matter, and a Markdown body. Pure.

use std::collections::HashSet;

use anyhow::{Result, anyhow, bail, ensure};
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use omo_host::saved::without_bom;
use pulldown_cmark::{Event, LinkType, Options, Parser, Tag};
use serde::Serialize;

use crate::front_matter::{self, Field, QUOTES, uncommented, unquoted};
use crate::text;

pub const SCHEMA_VERSION: u32 = 1;
pub const CATEGORIES: [&str; 8] =
    ["architecture", "decision", "pattern", "debugging", "environment", "session-log", "reference", "convention"];
pub const CONFIDENCES: [&str; 3] = ["high", "medium", "low"];
pub const USUAL_CATEGORY: &str = "reference";
pub const USUAL_CONFIDENCE: &str = "medium";

#[derive(Clone, Default, Serialize)]
pub struct Page {
    /// The file's name.
    pub page: String,
    pub title: String,
    pub tags: Vec<String>,
    pub category: String,
    pub confidence: String,
    pub created: Option<String>,
    pub updated: Option<String>,
    pub sources: Vec<String>,
    pub links: Vec<String>,
    #[serde(skip)]
    pub body: String,
}

impl Page {
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        let text = with_newlines(without_bom(text));
        let (block, body) = front_matter::split(&text).map_err(|cause| anyhow!(cause))?;
        let body = body.trim_start_matches(['\r', '\n']).trim_end().replace("\r\n", "\n");
        let mut page = Self { page: name.to_owned(), body, ..Self::default() };
        let mut seen = HashSet::new();
        for field in &block.fields {
            ensure!(seen.insert(&field.key), "line {} repeats a key of its front matter; keep one", field.line);
            let value = || Some(scalar(&field.values.join(" "))).filter(|value| !value.is_empty());
            match field.key.as_str() {
                "title" => page.title = value().unwrap_or_default(),
                "category" => page.category = value().unwrap_or_default().to_lowercase(),
                "confidence" => page.confidence = value().unwrap_or_default().to_lowercase(),
                "created" => page.created = value(),
                "updated" => page.updated = value(),
                "tags" => page.tags = list(field),
                "sources" => page.sources = list(field),
                "links" => page.links = list(field),
                "schemaversion" => ensure_known(&value().unwrap_or_default())?,
                _ => {}
            }
        }
        let heading = page.body.lines().next().and_then(|line| line.strip_prefix("# ")).unwrap_or(stem(name));
        for (field, usual) in [
            (&mut page.title, heading.trim()),
            (&mut page.category, USUAL_CATEGORY),
            (&mut page.confidence, USUAL_CONFIDENCE),
        ] {
            if field.is_empty() {
                usual.clone_into(field);
            }
        }
        Ok(page)
    }

    /// From the front matter and the body.
    pub fn all_links(&self) -> Vec<String> {
        self.links.iter().cloned().chain(links_in(&self.body)).collect()
    }
}

/// Lone carriage returns become newlines, and every byte keeps its place.
pub fn with_newlines(text: &str) -> String {
    text.split("\r\n").map(|part| part.replace('\r', "\n")).collect::<Vec<_>>().join("\r\n")
}

/// The targets of `[[Title]]` and `[text](page.md)`, outside code.
pub fn links_in(markdown: &str) -> Vec<String> {
    let target = |event| {
        let Event::Start(Tag::Link { link_type, dest_url, .. }) = event else { return None };
        let target = dest_url.split('#').next()?.trim_start_matches("./");
        if matches!(link_type, LinkType::WikiLink { .. }) {
            return Some(dest_url.trim().to_owned()).filter(|_| !target.is_empty());
        }
        let decoded = percent_encoding::percent_decode_str(target).decode_utf8_lossy();
        (is_markdown(target) && !target.contains(['/', ':'])).then(|| decoded.into_owned())
    };
    Parser::new_ext(markdown, Options::ENABLE_WIKILINKS).filter_map(target).collect()
}

pub fn is_markdown(name: &str) -> bool {
    stem(name) != name
}

pub fn stem(name: &str) -> &str {
    name.rsplit_once('.').filter(|(_, extension)| extension.eq_ignore_ascii_case("md")).map_or(name, |(stem, _)| stem)
}

/// An ISO time, or a bare day.
pub fn moment(written: &str) -> Option<Timestamp> {
    written.parse().ok().or_else(|| TimeZone::UTC.to_timestamp(written.parse::<DateTime>().ok()?).ok())
}

fn ensure_known(version: &str) -> Result<()> {
    match version.parse::<f64>() {
        Ok(version) if version <= SCHEMA_VERSION.into() => Ok(()),
        Ok(_) => bail!("its schemaVersion is newer than {SCHEMA_VERSION}; upgrade omo to read it"),
        Err(_) => bail!("its schemaVersion is `{}`; write {SCHEMA_VERSION}", text::line(version, 20)),
    }
}

fn scalar(written: &str) -> String {
    let as_json = |text: &str| serde_json::from_str::<String>(text).ok();
    let value = uncommented(written);
    as_json(written).or_else(|| as_json(value)).unwrap_or_else(|| match value {
        "null" | "~" => String::new(),
        _ if value.starts_with('\'') => unquoted(value).replace("''", "'"),
        _ if value.starts_with(QUOTES) && value.ends_with(QUOTES) => unquoted(value).to_owned(),
        _ => value.to_owned(),
    })
}

fn list(field: &Field) -> Vec<String> {
    serde_json::from_str(&field.values.join(" ")).unwrap_or_else(|_| {
        let mut items = Vec::<String>::new();
        for part in field.comma_list().split(',') {
            let is_open = |item: &str| item.trim().strip_prefix(QUOTES).is_some_and(|rest| !rest.ends_with(QUOTES));
            match items.last_mut() {
                Some(item) if is_open(item) => item.extend([",", part]),
                _ => items.push(part.to_owned()),
            }
        }
        items.iter().map(|item| scalar(item)).filter(|item| !item.is_empty()).collect()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_names_its_file_whatever_signs_that_has() {
        assert_eq!(links_in("[a](c++.md) [b](q&a.md) [c](./x%20=%20y.md#top)"), ["c++.md", "q&a.md", "x = y.md"]);
    }
}
