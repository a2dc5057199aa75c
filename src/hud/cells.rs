//! Text measured in terminal cells, and short forms of numbers.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

/// Nothing in the result can steer a terminal or reorder a row.
fn inert(text: &str) -> String {
    let steers = |found: char| {
        found.is_control()
            || matches!(found, '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    text.replace(steers, " ")
}

/// Exactly `width` cells.
pub fn column(text: &str, width: usize) -> String {
    let line = fit(&Line::raw(inert(text)), width);
    format!("{line}{}", " ".repeat(width.saturating_sub(line.width())))
}

/// The width of a column that holds these, up to `most`.
pub fn widest<'a>(texts: impl Iterator<Item = &'a String>, most: usize) -> usize {
    texts.map(|text| Span::raw(inert(text)).width()).max().unwrap_or(0).min(most)
}

/// An inert line of at most `width` cells, with a mark where it was cut.
pub fn fit(line: &Line, width: usize) -> Line<'static> {
    let made_inert = |span: &Span| Span::styled(inert(&span.content), line.style.patch(span.style));
    let whole: Line = line.iter().map(made_inert).collect();
    if whole.width() <= width {
        return whole;
    }
    let mut cut = Line::default();
    let Some(mut room) = width.checked_sub(1) else { return cut };
    for grapheme in whole.styled_graphemes(Style::new()) {
        let span = Span::styled(grapheme.symbol.to_owned(), grapheme.style);
        let Some(left) = room.checked_sub(span.width()) else { break };
        room = left;
        cut.push_span(span);
    }
    cut + Span::raw("…")
}

pub fn duration(seconds: i64) -> String {
    match seconds.max(0) {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m{:02}s", seconds / 60, seconds % 60),
        seconds @ ..86_400 => format!("{}h{:02}m", seconds / 3600, seconds / 60 % 60),
        seconds => format!("{}d", seconds / 86_400),
    }
}

pub fn tokens(count: u64) -> String {
    match count {
        ..1000 => count.to_string(),
        1000..999_950 => format!("{:.1}k", count as f64 / 1e3),
        _ => format!("{:.1}M", count as f64 / 1e6),
    }
}
