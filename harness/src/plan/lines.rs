//! A plan as lines. The Markdown parser says which are headings, fenced code and comments. It is not asked for the
//! lists, since people indent and space them more loosely than Markdown allows.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use super::{Fault, FaultCode, boxes};
use crate::pattern::pattern;

pub struct Line<'a> {
    pub number: usize,
    /// Where `raw` starts in the file.
    pub offset: usize,
    pub raw: &'a str,
    /// In columns.
    pub indent: usize,
    /// Trimmed, and without comments.
    pub text: String,
    pub kind: Kind,
}

#[derive(Debug, PartialEq)]
pub enum Kind {
    Text,
    Heading(usize),
    /// The line that opens a fence.
    Fence {
        language: String,
        /// `None` if the fence is never closed.
        code: Option<String>,
    },
    /// A later line of a fence.
    Code,
}

impl Line<'_> {
    pub fn is_blank(&self) -> bool {
        self.text.is_empty()
    }

    /// What follows the bullet, if this is a list item.
    pub fn list_entry(&self) -> Option<&str> {
        let bullet = pattern!(r"^(?:[-*+•–]|[0-9]+[.)])\s+(?:\[[\sxX]?\]\s+)?").find(&self.text)?;
        (self.kind == Kind::Text).then(|| &self.text[bullet.end()..])
    }
}

pub fn split<'a>(text: &'a str, faults: &mut Vec<Fault>) -> Vec<Line<'a>> {
    let mut lines = plain_lines(text);
    let (markdown, starts) = as_markdown(&lines);
    let index_at = |offset: usize| starts.partition_point(|start| *start <= offset) - 1;
    let mut comments = Vec::new();
    for (event, range) in Parser::new(&markdown).into_offset_iter() {
        match event {
            Event::Start(Tag::Heading { level, .. }) => {
                let line = &mut lines[index_at(range.start)];
                if !boxes::looks_like_one(&line.text) {
                    line.kind = Kind::Heading(level as usize);
                }
            }
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => {
                let last = range.start + markdown[range.clone()].trim_end().len() - 1;
                faults.extend(mark_fence(&mut lines[index_at(range.start)..=index_at(last)], &info));
            }
            Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_) => {
                for found in pattern!(r"(?s)<!--(?:-?>|.*?(?:-->|\z))").find_iter(&markdown[range.clone()]) {
                    let start = range.start + found.start();
                    if found.as_str().ends_with("-->") {
                        comments.push(start..start + found.len());
                    } else {
                        let (line, cause) = (index_at(start) + 1, "this comment is never closed");
                        faults.push(Fault::new(line, FaultCode::Unclosed, cause, "end it with -->"));
                    }
                }
            }
            _ => {}
        }
    }
    for (line, visible) in lines.iter_mut().zip(without(&markdown, &comments).lines()) {
        line.text = visible.trim().to_owned();
    }
    lines
}

fn plain_lines(text: &str) -> Vec<Line<'_>> {
    let mut offset = 0;
    let raws = text.split('\n').flat_map(|ended| {
        let line = ended.trim_end_matches('\r');
        let start = offset;
        offset += ended.len() + 1;
        line.split('\r').scan(start, |at, raw| Some((std::mem::replace(at, *at + raw.len() + 1), raw)))
    });
    let lines = raws.zip(1..).map(|((offset, raw), number)| {
        let text = raw.trim_start_matches(|found: char| found.is_whitespace() || is_invisible(found));
        let indent = raw[..raw.len() - text.len()].chars().fold(0, |column, found| match found {
            '\t' => column / 4 * 4 + 4,
            '\u{3000}' => column + 2,
            _ => column + usize::from(!is_invisible(found)),
        });
        Line { number, offset, raw, indent, text: text.trim_end().to_owned(), kind: Kind::Text }
    });
    lines.collect()
}

fn is_invisible(character: char) -> bool {
    matches!(character, '\u{feff}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2060}')
}

/// The lines respelled so that Markdown reads them as their writer meant, and where each starts.
fn as_markdown(lines: &[Line]) -> (String, Vec<usize>) {
    let (mut markdown, mut starts) = (String::new(), Vec::with_capacity(lines.len()));
    for line in lines {
        starts.push(markdown.len());
        // Any deeper, and a fence under a task would be taken for prose.
        markdown.push_str(if line.indent > 0 { "  " } else { "" });
        let opening = pattern!(r"^(?:(#{2,6})\s*([^#\s].*)|(#)\s+(.*)|([-*+])\s*(\[.*))").captures(&line.text);
        match opening.map(|opening| opening.extract()) {
            Some((_, [mark, rest])) => markdown.extend([mark, " ", rest]),
            None => markdown.push_str(&line.text),
        }
        markdown.push('\n');
    }
    (markdown, starts)
}

fn mark_fence(lines: &mut [Line], info: &str) -> Option<Fault> {
    let (opening, rest) = lines.split_first_mut()?;
    let fence = pattern!("```+|~~~+").find(opening.raw)?;
    let margin = opening.raw[..fence.start()].chars().count();
    let closes = |line: &Line| {
        let text = line.text.trim_start_matches(['>', ' ']);
        text.starts_with(fence.as_str()) && text.trim_matches(['`', '~']).is_empty()
    };
    let code = rest.split_last().filter(|(last, _)| closes(last)).map(|(_, inside)| {
        let unindented = inside.iter().map(|line| {
            let spaces = line.raw.chars().take(margin).take_while(|found| found.is_whitespace());
            &line.raw[spaces.map(char::len_utf8).sum()..]
        });
        unindented.collect::<Vec<_>>().join("\n")
    });
    let fault = code.is_none().then(|| {
        let cause = "this code fence is never closed, so no box or check inside it counts";
        Fault::new(opening.number, FaultCode::Unclosed, cause, "close it, and indent all of its lines alike")
    });
    opening.kind = Kind::Fence { language: info.split_whitespace().next().unwrap_or_default().to_lowercase(), code };
    rest.iter_mut().for_each(|line| line.kind = Kind::Code);
    fault
}

/// Keeps the line breaks of what it removes.
fn without(text: &str, ranges: &[Range<usize>]) -> String {
    let (mut kept, mut from) = (String::with_capacity(text.len()), 0);
    for range in ranges {
        kept.push_str(&text[from..range.start]);
        kept.extend(text[range.clone()].matches('\n'));
        from = range.end;
    }
    kept + &text[from..]
}

/// The code spans of one line: where each stands, backticks included, and what it holds.
pub fn code_spans(text: &str) -> Vec<(Range<usize>, String)> {
    if !text.contains('`') {
        return Vec::new();
    }
    // With a word in front, the line is a paragraph however it starts.
    let paragraph = format!("a {text}");
    let spans = Parser::new(&paragraph).into_offset_iter().filter_map(|(event, range)| match event {
        Event::Code(code) => Some((range.start - 2..range.end - 2, code.trim().to_owned())),
        _ => None,
    });
    spans.collect()
}

pub fn single_spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Lower case and single-spaced, with full-width forms as ASCII. For words that omo reads, never for what it keeps.
pub fn folded(text: &str) -> String {
    let narrow = text.chars().filter(|found| !is_invisible(*found)).map(|found| match found {
        '！'..='～' => char::from((u32::from(found) - 0xfee0) as u8),
        '、' => ',',
        '。' => '.',
        '‐'..='—' | '−' => '-',
        _ => found,
    });
    single_spaced(&narrow.collect::<String>().to_lowercase())
}
