//! The wiki's replies, as data and as text.

use std::fmt;

use serde::Serialize;

use super::Unreadable;
use super::lint::{Issue, Severity};
use super::page::Page;
use super::search::Match;
use crate::notes::{self, MODEL_BUDGET};
use crate::text::{clip, counted, line, listed};

/// Twice the size at which lint calls a page oversized.
const PAGE_BUDGET: usize = 20_480;

#[derive(Serialize)]
pub struct Added {
    pub page: String,
    pub path: String,
    pub action: Action,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Created,
    Updated,
    Unchanged,
}

impl fmt::Display for Added {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = line(&self.path, 300);
        match self.action {
            Action::Created => write!(formatter, "Created {path}."),
            Action::Updated => write!(formatter, "Added to {path}."),
            Action::Unchanged => write!(formatter, "{path} says that already; nothing was written."),
        }
    }
}

#[derive(Serialize)]
pub struct Found {
    pub wiki: &'static str,
    pub total: usize,
    pub pages: Vec<Match>,
    pub unreadable: Vec<Unreadable>,
}

impl Found {
    pub fn for_person(&self) -> String {
        self.worded(String::new(), usize::MAX)
    }

    pub fn for_model(&self) -> String {
        let warning = self.warning().map(|warning| format!("Warning: {warning}\n")).unwrap_or_default();
        self.worded(format!("{}\n{warning}", notes::notice(self.wiki)), MODEL_BUDGET)
    }

    pub fn warning(&self) -> Option<String> {
        let first = &self.unreadable.first()?.cause;
        let pages = listed(self.unreadable.iter().map(|it| &it.page), 5);
        Some(format!("left out as unreadable: {pages}. {first}"))
    }

    fn worded(&self, opening: String, budget: usize) -> String {
        let part =
            if self.pages.len() < self.total { format!("The first {} of ", self.pages.len()) } else { String::new() };
        let entry = |Match { page, snippet }: &Match| {
            let snippet = snippet.iter().filter(|it| !it.is_empty()).map(|snippet| format!("\n  {snippet}"));
            format!("{}  {}{}", line(&page.page, 300), described(page), snippet.collect::<String>())
        };
        let head = format!("{opening}{part}{} in {}.", counted(self.total, "page", "pages"), self.wiki);
        notes::fit(head, self.pages.iter().map(entry), budget)
    }
}

fn described(page: &Page) -> String {
    let tags = if page.tags.is_empty() { String::new() } else { format!("; tags: {}", listed(&page.tags, 8)) };
    let day = page.updated.as_ref().map(|time| format!("; updated {}", line(time.get(..10).unwrap_or(time), 30)));
    let (title, category, confidence) = (line(&page.title, 800), line(&page.category, 30), line(&page.confidence, 30));
    format!("{title} ({category}; {confidence} confidence{}{tags})", day.unwrap_or_default())
}

#[derive(Serialize)]
pub struct Opened {
    pub path: String,
    #[serde(flatten)]
    pub page: Page,
    pub content: String,
}

impl Opened {
    pub fn for_person(&self) -> String {
        let content = self.content.replace(|found: char| found.is_control() && !"\n\t".contains(found), "\u{fffd}");
        let sources = Some(&self.page.sources).filter(|sources| !sources.is_empty());
        let sources = sources.map(|sources| format!("\nSources: {}", listed(sources, 20))).unwrap_or_default();
        format!("{}{sources}\n\n{content}", described(&self.page))
    }

    pub fn for_model(&self) -> String {
        let (path, text) = (line(&self.path, 300), self.for_person());
        let rest = if text.len() > PAGE_BUDGET { format!("\nThe rest is in {path}.") } else { String::new() };
        format!("{}\n{}{rest}", notes::notice(&path), clip(&text, PAGE_BUDGET))
    }
}

#[derive(Serialize)]
pub struct Linted {
    pub wiki: &'static str,
    pub total: usize,
    pub issues: Vec<Issue>,
}

impl Linted {
    pub fn has_errors(&self) -> bool {
        self.issues.iter().any(|issue| issue.severity == Severity::Error)
    }

    pub fn worded(&self, budget: usize) -> String {
        let (issues, pages) = (counted(self.issues.len(), "issue", "issues"), counted(self.total, "page", "pages"));
        let entry = |Issue { page, severity, kind, message }: &Issue| {
            format!("{severity:<7} {} {kind}: {message}", line(page, 300))
        };
        notes::fit(format!("{issues} in {pages} of {}.", self.wiki), self.issues.iter().map(entry), budget)
    }
}
