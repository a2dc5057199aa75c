//! Splits a brief into goals, for a loop that is created from a terminal.

use anyhow::{Result, ensure};
use omo_host::saved::without_bom;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::steering::Goal;

const MAX_IMPLICIT_GOALS: usize = 20;
const GOAL_HEADINGS: [&str; 3] = ["stories", "goals", "milestones"];
const OTHER_HEADINGS: [&str; 6] = ["constraint", "risk", "acceptance", "non-goal", "out of scope", "note"];

/// The outermost list items, preferring those under a heading such as "Goals"; else the paragraphs.
pub fn goals(brief: &str) -> Result<Vec<Goal>> {
    let brief = without_bom(brief);
    let (mut preferred, mut items, mut paragraphs) = (Vec::new(), Vec::new(), Vec::new());
    let (mut heading, mut depth) = (String::new(), 0);
    for (event, range) in Parser::new_ext(brief, Options::ENABLE_TASKLISTS).into_offset_iter() {
        let source = brief[range].trim();
        let skipped = OTHER_HEADINGS.iter().any(|word| heading.contains(word));
        match event {
            Event::Start(Tag::Heading { .. }) => heading = source.to_lowercase(),
            Event::Start(Tag::Item) => {
                if depth == 0 && !skipped {
                    let list = if GOAL_HEADINGS.iter().any(|word| heading.contains(word)) {
                        &mut preferred
                    } else {
                        &mut items
                    };
                    list.push(without_marker(source));
                }
                depth += 1;
            }
            Event::End(TagEnd::Item) => depth -= 1,
            Event::Start(Tag::Paragraph) if depth == 0 && !skipped => paragraphs.push(source),
            _ => {}
        }
    }
    let mut texts = [preferred, items, paragraphs].into_iter().find(|found| !found.is_empty()).unwrap_or_default();
    let mut seen = std::collections::HashSet::new();
    texts.retain(|text| !text.is_empty() && seen.insert(*text));
    ensure!(!texts.is_empty(), "the brief names no goal; give one as a line of text, or several as a list");
    ensure!(
        texts.len() <= MAX_IMPLICIT_GOALS,
        "the brief has {} items; name more than {MAX_IMPLICIT_GOALS} goals with --goal",
        texts.len()
    );
    let goal = |text: &str| Goal {
        title: text.lines().next().unwrap_or_default().to_owned(),
        objective: Some(text.lines().collect::<Vec<_>>().join("\n")),
        ..Goal::default()
    };
    Ok(texts.into_iter().map(goal).collect())
}

fn without_marker(item: &str) -> &str {
    let text = item.split_once(char::is_whitespace).map_or("", |(_, text)| text).trim_start();
    ["[ ]", "[x]", "[X]"].iter().find_map(|mark| text.strip_prefix(mark)).unwrap_or(text).trim_start()
}
