//! The part of a prompt that is the user speaking, as opposed to code and quotations.

use omo_host::saved::without_bom;

const QUOTES: [(char, char); 8] =
    [('`', '`'), ('"', '"'), ('\'', '\''), ('“', '”'), ('‘', '’'), ('«', '»'), ('「', '」'), ('„', '“')];

/// The lines outside code fences and block quotes.
pub fn spoken_lines(prompt: &str) -> impl Iterator<Item = &str> {
    let mut open_fence: Option<&str> = None;
    without_bom(prompt).lines().filter(move |line| {
        let line = line.trim_start();
        match (open_fence, fence(line)) {
            (Some(open), Some(close)) if close.starts_with(open) => open_fence = None,
            (Some(_), _) => {}
            (None, Some(open)) => open_fence = Some(open),
            (None, None) => return !line.starts_with('>'),
        }
        false
    })
}

fn fence(line: &str) -> Option<&str> {
    let mark = line.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
    let rest = line.trim_start_matches(mark);
    let run = &line[..line.len() - rest.len()];
    (run.len() >= 3 && !rest.contains(mark)).then_some(run)
}

/// The line with each quoted span reduced to a pair of quotes. A quote that never closes quotes nothing.
pub fn unquoted(line: &str) -> String {
    let mut kept = String::with_capacity(line.len());
    let mut never_closes = Vec::new();
    let mut rest = line;
    while let Some((at, open, close)) = next_opening(rest) {
        let (before, inside) = (&rest[..at], rest[at..].trim_start_matches(open));
        kept.push_str(before);
        let is_apostrophe = open == '\'' && kept.ends_with(char::is_alphanumeric);
        let end = (!is_apostrophe && !never_closes.contains(&close)).then(|| closing(inside, close));
        rest = match end {
            Some(Some(end)) => {
                kept.push_str("\"\"");
                inside[end..].trim_start_matches(close)
            }
            unclosed => {
                never_closes.extend(unclosed.map(|_| close));
                kept.push(open);
                inside
            }
        };
    }
    kept + rest
}

fn next_opening(text: &str) -> Option<(usize, char, char)> {
    text.char_indices()
        .filter(|(_, found)| !found.is_ascii_alphanumeric() && *found != ' ')
        .find_map(|(at, found)| QUOTES.iter().find(|(open, _)| *open == found).map(|&(open, close)| (at, open, close)))
}

fn closing(text: &str, close: char) -> Option<usize> {
    let is_apostrophe =
        |at: usize| matches!(close, '\'' | '’') && text[at + close.len_utf8()..].starts_with(char::is_alphabetic);
    text.match_indices(close).map(|(at, _)| at).find(|&at| !is_apostrophe(at))
}

/// Whether `line[start..end]` is a word of its own: not part of an identifier, path, flag or address.
pub fn stands_alone(line: &str, start: usize, end: usize) -> bool {
    // Chinese, Japanese and Korean put no space around a Latin word.
    let separates = |found: char| found.is_whitespace() || found >= '\u{2e80}' || matches!(found, '—' | '…');
    let mut before = line[..start].chars().rev().take(8).skip_while(|found| matches!(found, '(' | '[' | '*'));
    let mut after = line[end..].chars().take(8).skip_while(|found| ".,:;!?)]*".contains(*found));
    let follows_comma = line[..start].ends_with(',');
    (follows_comma || before.next().is_none_or(separates)) && after.next().is_none_or(separates)
}
