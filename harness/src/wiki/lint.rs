//! What is wrong with a wiki, in oh-my-codex's kinds and two more. Pure.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use jiff::Timestamp;
use serde::Serialize;
use strum::Display;

use super::draft::one_of;
use super::names::Names;
use super::page::{CATEGORIES, CONFIDENCES, Page, moment, stem};
use super::{Contents, Unreadable};
use crate::text::{line, listed};

const STALE_AFTER_DAYS: i64 = 30;
const OVERSIZED_BYTES: usize = 10_240;

#[derive(Serialize)]
pub struct Issue {
    pub page: String,
    pub severity: Severity,
    #[serde(rename = "type")]
    pub kind: &'static str,
    pub message: String,
}

#[derive(Clone, Copy, Display, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    Info,
}

/// The gravest first.
pub fn issues(Contents { files, pages, unreadable }: &Contents, now: Timestamp) -> Vec<Issue> {
    let mut issues = Vec::new();
    let mut add = |page: &str, severity, kind, message| {
        issues.push(Issue { page: page.to_owned(), severity, kind, message });
    };
    for Unreadable { page, cause } in unreadable {
        add(page, Severity::Error, "unreadable", cause.clone());
    }
    let (names, mut linked) = (Names::new(files, pages), HashSet::new());
    for page in pages {
        let mut missing = BTreeMap::new();
        for link in page.all_links() {
            match names.find(&link) {
                Some(target) => linked.extend((target != page.page).then_some(target)),
                None => drop(missing.insert(super::names::file_for(stem(&link)), link)),
            }
        }
        for link in missing.values() {
            add(
                &page.page,
                Severity::Error,
                "broken-ref",
                format!("`{}` is no page; add it or mend the link", line(link, 100)),
            );
        }
        for (severity, kind, message) in own_faults(page, now) {
            add(&page.page, severity, kind, message);
        }
    }
    for page in pages.iter().filter(|page| !linked.contains(&*page.page)) {
        add(&page.page, Severity::Info, "orphan", "no other page links to it".to_owned());
    }
    let mut families = BTreeMap::<Vec<_>, Vec<_>>::new();
    for page in pages {
        families.entry(stem(&page.page).split('-').take(2).collect()).or_default().push(page);
    }
    for family in families.values() {
        for (severity, message) in contradictions(family) {
            add(&family[0].page, severity, "structural-contradiction", message);
        }
    }
    issues.sort_by(|left, right| (left.severity, &left.page).cmp(&(right.severity, &right.page)));
    issues
}

fn own_faults(page: &Page, now: Timestamp) -> Vec<(Severity, &'static str, String)> {
    let mut faults = Vec::new();
    for (name, value, known) in
        [("category", &page.category, &CATEGORIES[..]), ("confidence", &page.confidence, &CONFIDENCES)]
    {
        faults.extend(
            one_of(name, Some(value), known).err().map(|it| (Severity::Warning, "front-matter", it.to_string())),
        );
    }
    if let Some(written) = page.updated.as_ref().or(page.created.as_ref()) {
        match moment(written).map(|then| now.duration_since(then).as_hours() / 24) {
            Some(..=STALE_AFTER_DAYS) => {}
            Some(days) => faults.push((Severity::Warning, "stale", format!("last updated {days} days ago"))),
            None => faults.push((
                Severity::Warning,
                "front-matter",
                format!("the date `{}` is not YYYY-MM-DD", line(written, 40)),
            )),
        }
    }
    if page.confidence == "low" {
        faults.push((Severity::Info, "low-confidence", "confirm what it says, or remove it".to_owned()));
    }
    if page.body.len() > OVERSIZED_BYTES {
        faults.push((
            Severity::Warning,
            "oversized",
            format!("{} bytes, over {OVERSIZED_BYTES}; split it", page.body.len()),
        ));
    }
    faults
}

/// A family's names begin with the same two words, so its pages are likely to be about one thing.
fn contradictions(family: &[&Page]) -> Vec<(Severity, String)> {
    let members = || listed(family.iter().map(|page| &page.page), 5);
    let mut found = Vec::new();
    if ["high", "low"].iter().all(|level| family.iter().any(|page| page.confidence == *level)) {
        found.push((Severity::Warning, format!("high and low confidence among {}", members())));
    }
    let mut categories = BTreeMap::<_, BTreeSet<_>>::new();
    for page in family {
        page.tags.iter().for_each(|tag| categories.entry(tag).or_default().extend([&page.category]));
    }
    if let Some((tag, all)) = categories.iter().find(|(_, all)| all.len() > 1) {
        found.push((
            Severity::Info,
            format!("the tag `{}` is under {} among {}", line(tag, 60), listed(all, 8), members()),
        ));
    }
    found
}
