//! `Label (note): value`, alone on a line or between bars.

use super::lines::{Kind, Line, code_spans, folded};
use crate::pattern::pattern;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Label {
    Verify,
    /// As `Verify`, but what stands outside backticks is always prose.
    Acceptance,
    BlockedBy,
    Inputs,
    Tier,
    Timeout,
    Qa,
    /// One that is only for readers, such as `References`.
    Other,
}

pub struct Field<'a> {
    pub label: Label,
    pub note: &'a str,
    pub value: &'a str,
}

impl Label {
    pub fn is_check(self) -> bool {
        matches!(self, Self::Verify | Self::Acceptance)
    }

    fn named(name: &str) -> Self {
        match folded(name).replace([' ', '_', '-'], "").as_str() {
            "verify" | "check" | "checks" => Self::Verify,
            "acceptancecriteria" | "acceptancecriterion" | "acceptance" | "verification" => Self::Acceptance,
            "blockedby" | "dependson" => Self::BlockedBy,
            "inputs" => Self::Inputs,
            "tier" => Self::Tier,
            "timeout" => Self::Timeout,
            "qa" | "qascenarios" | "qascenario" | "qaplan" | "manualqa" => Self::Qa,
            _ => Self::Other,
        }
    }
}

pub fn on_line<'a>(line: &'a Line) -> Vec<Field<'a>> {
    if line.kind != Kind::Text {
        return Vec::new();
    }
    segments(line.list_entry().unwrap_or(&line.text)).into_iter().filter_map(field).collect()
}

/// Splits at each bar that a label follows. Any other bar may be a shell's pipe.
pub fn segments(text: &str) -> Vec<&str> {
    if !text.contains(['|', '｜']) {
        return vec![text];
    }
    let spans = code_spans(text);
    let in_code = |at: usize| {
        spans.get(spans.partition_point(|(span, _)| span.end <= at)).is_some_and(|(span, _)| span.start <= at)
    };
    let bars: Vec<_> = text.match_indices(['|', '｜']).filter(|(at, _)| !in_code(*at)).collect();
    let ends = bars.iter().skip(1).map(|(at, _)| *at).chain([text.len()]);
    let (mut segments, mut start) = (Vec::new(), 0);
    for ((at, bar), end) in bars.iter().zip(ends) {
        let next = &text[at + bar.len()..end];
        let name = next.trim_start_matches(|mark: char| mark.is_whitespace() || matches!(mark, '*' | '_'));
        let is_titled =
            || name.starts_with(char::is_uppercase) || pattern!(r"^(?:blocks|commit|references)\b").is_match(name);
        if field(next).is_some_and(|field| field.label != Label::Other || is_titled()) {
            segments.push(&text[start..*at]);
            start = at + bar.len();
        }
    }
    segments.push(&text[start..]);
    segments
}

pub fn field(text: &str) -> Option<Field<'_>> {
    let label = pattern!(
        r"^\s*(?<open>[*_]*)(?<name>[[:alpha:][:^ascii:]--\s][[:alpha:][:^ascii:]\s_/-]*?)(?<early>[*_]*)\s*",
        r"(?:[(（](?<note>[^)）]*)[)）])?(?<late>[*_]*)\s*[:：]",
    );
    let found = label.captures(text)?;
    if found["name"].contains(|part: char| !(part.is_ascii() || part.is_alphabetic() || part.is_whitespace())) {
        return None;
    }
    let mut value = text[found[0].len()..].trim();
    if found["early"].is_empty() && found["late"].is_empty() {
        let open = &found["open"];
        value = value.strip_prefix(open).or_else(|| value.strip_suffix(open)).unwrap_or(value).trim();
    }
    Some(Field {
        label: Label::named(&found["name"]),
        note: found.name("note").map_or("", |note| note.as_str()),
        value,
    })
}
