//! From a title or a link to a file's name. Pure.

use std::collections::{HashMap, HashSet};

use unicode_normalization::UnicodeNormalization;

use super::page::{Page, stem};
use crate::text;

/// oh-my-codex writes these itself. They can be read and linked to, but are not pages.
const RESERVED: [&str; 3] = ["index", "log", "environment"];

pub fn is_reserved(name: &str) -> bool {
    RESERVED.contains(&stem(name).to_lowercase().as_str())
}

/// Equal for titles or names that differ only in case, spacing or Unicode form.
pub fn key(text: &str) -> String {
    text::line(text, 1000).to_lowercase().nfc().collect()
}

pub fn file_for(title: &str) -> String {
    format!("{}.md", slug(title))
}

/// A name for a new page that no file has, even where case is ignored, and that Windows can check out.
pub fn unused(title: &str, files: &[String]) -> String {
    let (slug, taken) = (slug(title), files.iter().map(|name| key(name)).collect::<HashSet<_>>());
    let is_numbered_device = slug.len() == 4 && ["com", "lpt"].contains(&slug.trim_end_matches(char::is_numeric));
    let is_barred = is_numbered_device || ["con", "prn", "aux", "nul"].contains(&&*slug) || is_reserved(&slug);
    let numbered = (2..).map(|number| format!("{slug}-{number}.md"));
    let mut names = (!is_barred).then(|| file_for(title)).into_iter().chain(numbered);
    names.find(|name| !taken.contains(name)).expect("the numbers do not run out")
}

fn slug(title: &str) -> String {
    Some(text::slug(&key(title), 50)).filter(|slug| !slug.is_empty()).unwrap_or_else(|| "page".to_owned())
}

/// Finds the file that a link or a typed name means.
pub struct Names<'a>(HashMap<String, &'a str>);

impl<'a> Names<'a> {
    pub fn new(files: &'a [String], pages: &'a [Page]) -> Self {
        let stems = files.iter().map(|name| (key(stem(name)), name.as_str()));
        let titles = pages.iter().map(|page| (key(&page.title), page.page.as_str()));
        // Later entries win: a file's whole name, then a title, then a name without `.md`.
        Self(stems.chain(titles).chain(files.iter().map(|name| (key(name), name.as_str()))).collect())
    }

    pub fn find(&self, typed: &str) -> Option<&'a str> {
        let page = typed.split('#').next().unwrap_or(typed);
        let keys = [key(typed), key(page), text::slug(&key(stem(page)), 80)];
        keys.iter().find_map(|key| self.0.get(key).copied())
    }
}
