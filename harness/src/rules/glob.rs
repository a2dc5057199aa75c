//! A rule's glob, in picomatch's bash dialect, as one or more of globset's.

use std::sync::OnceLock;

use globset::{Candidate, GlobBuilder, GlobSet};

const MAX_BYTES: usize = 1024;

pub struct Glob {
    pub written: String,
    pub is_veto: bool,
    /// Begins with `/`, so it is not tried on a file's bare name.
    pub is_anchored: bool,
    pieces: Vec<Piece>,
}

/// globset cannot negate or repeat, so such a group is matched on its own stretch of the path.
struct Piece {
    kind: Kind,
    glob: globset::Glob,
    /// The plain text that it starts with. That rules out most paths, and spares compiling it.
    start: String,
    /// Compiled at the first edit: the start of a thread needs none.
    matcher: OnceLock<Option<GlobSet>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Once,
    Not,
    OneOrMore,
    ZeroOrMore,
}

impl Glob {
    pub fn new(written: &str) -> Result<Self, String> {
        let refused = |why: String| format!("the glob `{}` {why}", crate::text::line(written, 80));
        if written.len() > MAX_BYTES {
            return Err(refused(format!("is longer than {MAX_BYTES} bytes; split it")));
        }
        let veto = written.strip_prefix('!').filter(|rest| !rest.starts_with('('));
        let pattern = veto.unwrap_or(written);
        let whole_folder = if pattern.ends_with('/') { "**" } else { "" };
        let relative = format!("{}{whole_folder}", pattern.trim_start_matches("./").trim_start_matches('/'));
        let piece = |(kind, text): (Kind, String)| {
            let glob = GlobBuilder::new(&text).backslash_escape(true).empty_alternates(true).build();
            let glob = glob.map_err(|error| format!("is not valid: {}", error.kind()))?;
            let start =
                text.split(['*', '?', '[', '{', '\\']).next().unwrap_or_default().trim_end_matches('/').to_owned();
            Ok(Piece { kind, glob, start, matcher: OnceLock::new() })
        };
        let pieces =
            translate(&relative).and_then(|pieces| pieces.into_iter().map(piece).collect()).map_err(refused)?;
        Ok(Self { written: written.to_owned(), is_veto: veto.is_some(), is_anchored: pattern.starts_with('/'), pieces })
    }

    pub fn matches(&self, path: &str) -> bool {
        if let [only @ Piece { kind: Kind::Once, .. }] = &self.pieces[..] {
            return only.matches(path);
        }
        let mut reached = vec![false; path.len() + 1];
        reached[0] = true;
        self.pieces.iter().fold(reached, |reached, piece| piece.advance(path, &reached))[path.len()]
    }
}

impl Piece {
    fn matches(&self, text: &str) -> bool {
        let matcher = || self.matcher.get_or_init(|| GlobSet::new([&self.glob]).ok());
        text.starts_with(&self.start)
            && matcher().as_ref().is_some_and(|matcher| matcher.is_match_candidate(&Candidate::from_bytes(text)))
    }

    /// Where in `path` this piece can end, given where it can start.
    fn advance(&self, path: &str, starts: &[bool]) -> Vec<bool> {
        let repeats = matches!(self.kind, Kind::OneOrMore | Kind::ZeroOrMore);
        let mut ends = if self.kind == Kind::ZeroOrMore { starts.to_vec() } else { vec![false; starts.len()] };
        for start in 0..starts.len() {
            if !(starts[start] || repeats && ends[start]) {
                continue;
            }
            for (end, is_end) in ends.iter_mut().enumerate().skip(start).filter(|(_, is_end)| !**is_end) {
                *is_end = path.get(start..end).is_some_and(|stretch| match self.kind {
                    Kind::Not => !stretch.contains('/') && !self.matches(stretch),
                    _ => self.matches(stretch),
                });
            }
        }
        ends
    }
}

/// Into globset's syntax.
fn translate(pattern: &str) -> Result<Vec<(Kind, String)>, String> {
    let (mut pieces, mut plain, mut rest) = (Vec::new(), String::new(), pattern);
    while let Some(first) = rest.chars().next() {
        let after = &rest[first.len_utf8()..];
        let starts_name = pattern[..pattern.len() - rest.len()].chars().next_back().is_none_or(|last| last == '/');
        rest = match first {
            '*' if starts_name && rest.starts_with("**/") => {
                plain.push_str("{*/,}");
                &rest[3..]
            }
            '@' | '?' | '!' | '+' | '*' if after.starts_with('(') => {
                let (inside, rest) = group(after, ')')?;
                let choices = choices(inside, '|')?;
                match first {
                    '@' => plain.push_str(&format!("{{{choices}}}")),
                    '?' => plain.push_str(&format!("{{{choices},}}")),
                    _ => {
                        let kind = match first {
                            '!' => Kind::Not,
                            '+' => Kind::OneOrMore,
                            _ => Kind::ZeroOrMore,
                        };
                        pieces.extend([(Kind::Once, std::mem::take(&mut plain)), (kind, format!("{{{choices}}}"))]);
                    }
                }
                rest
            }
            '*' => {
                plain.push('*');
                after.trim_start_matches('*')
            }
            '{' | '(' => {
                let (closer, separator) = if first == '{' { ('}', ',') } else { (')', '|') };
                let (inside, rest) = group(rest, closer)?;
                let choices = choices(inside, separator)?;
                if split_outside_groups(inside, separator).len() > 1 {
                    plain.push_str(&format!("{{{choices}}}"));
                } else if first == '{' && inside.contains("..") {
                    return Err("has a range in braces, which is not supported; write `[1-3]` or `{1,2,3}`".to_owned());
                } else {
                    // No choice, so a name such as `{{project}}` or `(auth)`.
                    plain.push_str(&format!("\\{first}{choices}\\{closer}"));
                }
                rest
            }
            '[' if after.starts_with("[:") => {
                return Err("has a POSIX class, which is not supported; write a range such as `[a-z]`".to_owned());
            }
            '[' => {
                let (inside, rest) = group(rest, ']')?;
                plain.push_str(&class_or_name(inside));
                rest
            }
            '\\' => {
                let escaped = after.chars().next().filter(|next| "[]{}()!?+@,|#".contains(*next));
                let escaped = escaped.ok_or("has a backslash; separate folders with `/`")?;
                plain.extend(['\\', escaped]);
                &after[1..]
            }
            _ => {
                plain.extend(matches!(first, ',' | '}').then_some('\\').into_iter().chain([first]));
                after
            }
        };
    }
    pieces.push((Kind::Once, plain));
    pieces.retain(|(_, text)| !text.is_empty());
    Ok(pieces)
}

/// `[id]` is a class, and also the name of a folder in many web frameworks.
fn class_or_name(inside: &str) -> String {
    let name: String = format!("[{inside}]").chars().flat_map(|found| ['\\', found]).collect();
    let class = format!("[{inside}]");
    if inside.contains('[') || globset::Glob::new(&class).is_err() { name } else { format!("{{{class},{name}}}") }
}

fn choices(inside: &str, separator: char) -> Result<String, String> {
    let choice = |text: &str| match &mut translate(text.trim())?[..] {
        [] => Ok(String::new()),
        [(Kind::Once, plain)] => Ok(std::mem::take(plain)),
        _ => {
            Err("has `!(…)`, `+(…)` or `*(…)` inside another group, which is not supported; write two globs".to_owned())
        }
    };
    Ok(split_outside_groups(inside, separator).into_iter().map(choice).collect::<Result<Vec<_>, String>>()?.join(","))
}

/// What the bracket that opens `text` holds, and what follows it.
fn group(text: &str, closer: char) -> Result<(&str, &str), String> {
    let end = outside_groups(text).find(|(_, found)| *found == closer);
    end.map(|(at, _)| (&text[1..at], &text[at + 1..])).ok_or_else(|| format!("lacks a closing `{closer}`"))
}

pub fn split_outside_groups(text: &str, separator: char) -> Vec<&str> {
    let ends = outside_groups(text).filter(|(_, found)| *found == separator).map(|(at, _)| at).chain([text.len()]);
    ends.scan(0, |start, end| Some(&text[std::mem::replace(start, end + 1)..end])).collect()
}

/// The unescaped characters after which no bracket is open.
fn outside_groups(text: &str) -> impl Iterator<Item = (usize, char)> {
    let (mut depth, mut is_escaped) = (0_usize, false);
    text.char_indices().filter(move |(_, found)| {
        if std::mem::take(&mut is_escaped) {
            return false;
        }
        match found {
            '\\' => is_escaped = true,
            '{' | '(' | '[' => depth += 1,
            '}' | ')' | ']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0
    })
}
