//! Choosing and ranking pages. Pure.

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::draft::one_of;
use super::page::{CATEGORIES, Page};
use crate::notes::{Words, fold};
use crate::text;

const USUAL_LIMIT: usize = 20;
const SNIPPET_CHARS: usize = 160;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Search {
    /// Words to look for, in any language. Default: list every page.
    pub query: Option<String>,
    /// Only pages with one of these tags.
    #[serde(default)]
    pub tags: Vec<String>,
    /// Only this category.
    pub category: Option<String>,
    /// The most pages to return. Default for a query: 20.
    pub limit: Option<usize>,
}

#[derive(Serialize)]
pub struct Match {
    #[serde(flatten)]
    pub page: Page,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub snippet: Option<String>,
}

impl Search {
    /// The best matches, and how many there are in all.
    pub(super) fn among(&self, mut pages: Vec<Page>) -> Result<(Vec<Match>, usize)> {
        ensure!(self.limit != Some(0), "the limit is 0; give 1 or more");
        let category = one_of("category", self.category.as_deref(), &CATEGORIES)?;
        let tags: Vec<_> = self.tags.iter().map(|tag| fold(tag.trim())).collect();
        pages.retain(|page| {
            let has_tag = tags.is_empty() || page.tags.iter().any(|tag| tags.contains(&fold(tag)));
            has_tag && category.as_ref().is_none_or(|category| *category == page.category)
        });
        let words = self.query.as_deref().filter(|query| !query.trim().is_empty()).map(Words::new).transpose()?;
        if let Some(words) = &words {
            let fields = |page: &Page| [(3, fold(&page.title)), (3, fold(&page.tags.join(" "))), (1, fold(&page.body))];
            pages = words.rank(pages, fields);
        }
        let total = pages.len();
        pages.truncate(self.limit.unwrap_or(if words.is_some() { USUAL_LIMIT } else { total }));
        let found = |page: Page| Match { snippet: words.as_ref().map(|words| snippet(&page.body, words)), page };
        Ok((pages.into_iter().map(found).collect(), total))
    }
}

/// The first stretch of the text below the title that holds the most terms.
fn snippet(body: &str, words: &Words) -> String {
    let prose = if body.starts_with("# ") { body.split_once('\n').map_or("", |(_, rest)| rest) } else { body };
    let letters: Vec<char> = text::line(prose, usize::MAX).chars().collect();
    let stretch = |start: usize| letters[start..].iter().take(SNIPPET_CHARS).collect::<String>();
    let starts = (0..letters.len()).step_by(SNIPPET_CHARS / 2).rev();
    let start = starts.max_by_key(|start| words.count_in(&stretch(*start))).unwrap_or_default();
    let mark = |is_cut| if is_cut { "…" } else { "" };
    format!("{}{}{}", mark(start > 0), stretch(start).trim(), mark(start + SNIPPET_CHARS < letters.len()))
}
