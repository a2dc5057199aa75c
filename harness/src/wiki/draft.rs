//! The text of a new page, or of a page with more added. Pure.

use anyhow::{Result, anyhow, ensure};
use jiff::Timestamp;
use omo_host::saved::without_bom;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::names::{self, Names};
use super::page::{self, CATEGORIES, CONFIDENCES, Page, SCHEMA_VERSION, USUAL_CATEGORY, USUAL_CONFIDENCE};
use crate::notes::{items, required};
use crate::{front_matter, text};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewPage {
    pub title: String,
    /// Markdown. Link to another page as [[Its title]].
    pub content: String,
    #[serde(default)]
    pub tags: Vec<String>,
    /// architecture, decision, pattern, debugging, environment, session-log, convention or reference (the default).
    pub category: Option<String>,
    /// high, low or medium (the default).
    pub confidence: Option<String>,
    /// Files or links that it was learnt from.
    #[serde(default)]
    pub sources: Vec<String>,
    /// If a page has this title, add to its end.
    #[serde(default)]
    pub append: bool,
}

type Fields = Vec<(&'static str, String)>;

impl NewPage {
    pub(super) fn checked(self) -> Result<Self> {
        let content = page::with_newlines(without_bom(&self.content)).replace("\r\n", "\n");
        ensure!(!content.trim().is_empty(), "the content is empty; give it some text");
        ensure!(!content.contains('\0'), "the content holds NUL bytes; give it as plain UTF-8 text");
        let title = text::line(&required("the title", &self.title, 200)?, usize::MAX);
        Ok(Self {
            title: required("the title", &title, 200)?,
            content: content.trim_start_matches('\n').trim_end().to_owned(),
            tags: items("tags", &self.tags)?,
            category: one_of("category", self.category.as_deref(), &CATEGORIES)?,
            confidence: one_of("confidence", self.confidence.as_deref(), &CONFIDENCES)?,
            sources: items("sources", &self.sources)?,
            append: self.append,
        })
    }

    pub(super) fn text(&self, names: &Names, now: Timestamp) -> String {
        let fields = [
            ("title", Value::from(&*self.title).to_string()),
            ("tags", inline_list(&self.tags)),
            ("created", format!("{now:.3}")),
            ("updated", format!("{now:.3}")),
            ("sources", inline_list(&self.sources)),
            ("links", inline_list(&merged(&[], &self.links(names)))),
            ("category", self.category.as_deref().unwrap_or(USUAL_CATEGORY).to_owned()),
            ("confidence", self.confidence.as_deref().unwrap_or(USUAL_CONFIDENCE).to_owned()),
            ("schemaVersion", SCHEMA_VERSION.to_string()),
        ];
        let matter: String = fields.iter().map(|(key, value)| format!("{key}: {value}\n")).collect();
        let heading = if self.content.starts_with("# ") { String::new() } else { format!("# {}\n\n", self.title) };
        format!("---\n{matter}---\n\n{heading}{}\n", self.content)
    }

    /// `old` with this content and these fields, and every other byte as it was. `None` if it has them already.
    pub(super) fn added_to(&self, page: &Page, old: &str, names: &Names, now: Timestamp) -> Result<Option<String>> {
        let mut fields = Fields::new();
        for (key, old, new) in [("tags", &page.tags, &self.tags), ("sources", &page.sources, &self.sources)] {
            let all = merged(old, new);
            fields.extend((all != *old).then(|| (key, inline_list(&all))));
        }
        for (key, old, new) in
            [("category", &page.category, &self.category), ("confidence", &page.confidence, &self.confidence)]
        {
            fields.extend(new.clone().filter(|new| new != old).map(|new| (key, new)));
        }
        let has_content = format!("\n\n{}", page.body).ends_with(&format!("\n\n{}", self.content));
        if has_content && fields.is_empty() {
            return Ok(None);
        }
        let links = merged(&page.links, &self.links(names));
        fields.extend((links != page.links).then(|| ("links", inline_list(&links))));
        fields.push(("updated", format!("{now:.3}")));

        let newline = ["\r\n", "\n", "\r"].into_iter().find(|newline| old.contains(newline)).unwrap_or("\n");
        let mut text = with_fields(old, fields, newline)?;
        if !has_content {
            let gap = if text.ends_with(['\n', '\r']) { "\n" } else { "\n\n" };
            text += &format!("{gap}{}\n", self.content).replace('\n', newline);
        }
        Ok(Some(text))
    }

    /// As file names, which is how oh-my-codex reads the `links` field.
    fn links(&self, names: &Names) -> Vec<String> {
        let file = |link: &String| names.find(link).map_or_else(|| names::file_for(page::stem(link)), str::to_owned);
        page::links_in(&self.content).iter().map(file).collect()
    }
}

/// Rewrites the lines of these fields alone, and adds those that are missing.
fn with_fields(old: &str, mut fields: Fields, newline: &str) -> Result<String> {
    let (mark, old) = old.split_at(old.len() - without_bom(old).len());
    let plain = page::with_newlines(old);
    let (block, _) = front_matter::split(&plain).map_err(|cause| anyhow!(cause))?;
    let start_of = |line: usize| plain.split_inclusive('\n').take(line - 1).map(str::len).sum::<usize>();
    let margin = block.fields.first().map_or("", |first| {
        let rest = &old[start_of(first.line)..];
        &rest[..rest.len() - rest.trim_start().len()]
    });
    let written = |(key, value): (&str, String)| format!("{margin}{key}: {value}{newline}");
    let Some(end) = block.end else {
        let matter: String = fields.into_iter().map(written).collect();
        return Ok(format!("{mark}---{newline}{matter}---{newline}{old}"));
    };
    let (mut text, mut kept_to) = (mark.to_owned(), 0);
    for field in &block.fields {
        if let Some(at) = fields.iter().position(|(key, _)| *key == field.key) {
            text.extend([&old[kept_to..start_of(field.line)], &written(fields.remove(at))]);
            kept_to = start_of(field.last_line + 1);
        }
    }
    text += &old[kept_to..start_of(end)];
    text.extend(fields.into_iter().map(written));
    Ok(text + &old[start_of(end)..])
}

fn merged(old: &[String], new: &[String]) -> Vec<String> {
    let mut seen: std::collections::HashSet<_> = old.iter().collect();
    old.iter().chain(new.iter().filter(|item| seen.insert(item))).cloned().collect()
}

fn inline_list(items: &[String]) -> String {
    format!("[{}]", items.iter().map(|item| Value::from(&**item).to_string()).collect::<Vec<_>>().join(", "))
}

pub(super) fn one_of(name: &str, typed: Option<&str>, known: &[&str]) -> Result<Option<String>> {
    let Some(value) = typed.map(names::key) else { return Ok(None) };
    ensure!(known.contains(&&*value), "`{}` is no {name}; use one of {}", text::clip(&value, 40), known.join(", "));
    Ok(Some(value))
}
