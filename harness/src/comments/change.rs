//! What an edit added and lost, and where comments may be. Linear in the text: lines are counted, never aligned.

use std::collections::{HashMap, HashSet};

use super::mention::words;

/// Longer lines are minified code or data.
const MAX_LINE_BYTES: usize = 500;

#[derive(Clone, Copy)]
pub struct Markers {
    pub line: &'static [&'static str],
    /// Opener and closer.
    pub block: &'static [(&'static str, &'static str)],
}

pub struct Change<'a> {
    pub before: &'a str,
    pub after: &'a str,
    pub markers: Markers,
    /// Trimmed lines that are more frequent than they were.
    pub added: HashSet<&'a str>,
    /// Words that are less frequent than they were.
    pub lost: HashSet<&'a str>,
}

/// The part of a line that may be a comment. Strings can pass for one; the parser tells them apart.
pub struct Prose<'a> {
    pub offset: usize,
    pub text: &'a str,
    pub line: &'a str,
}

impl<'a> Change<'a> {
    pub fn between(before: &'a str, after: &'a str, markers: Markers) -> Self {
        let (old, new): (Vec<_>, Vec<_>) = (before.lines().collect(), after.lines().collect());
        let head = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
        let (old, new) = (&old[head..], &new[head..]);
        let tail = old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count();
        let mut lines = HashMap::<_, isize>::new();
        for (side, gain) in [(old, -1), (new, 1)] {
            for line in side[..side.len() - tail].iter().filter(|line| line.len() <= MAX_LINE_BYTES) {
                *lines.entry(line.trim()).or_default() += gain;
            }
        }
        let mut gains = HashMap::<_, isize>::new();
        for (&line, gain) in lines.iter().filter(|(_, gain)| **gain != 0) {
            words(line).for_each(|(_, word)| *gains.entry(word).or_default() += gain);
        }
        let added = lines.into_iter().filter(|(_, gain)| *gain > 0).map(|(line, _)| line).collect();
        let lost = gains.into_iter().filter(|(_, gain)| *gain < 0).map(|(word, _)| word).collect();
        Self { before, after, markers, added, lost }
    }
}

impl Markers {
    pub fn openers(self) -> impl Iterator<Item = &'static str> {
        self.line.iter().copied().chain(self.block.iter().map(|(opener, _)| *opener))
    }

    pub fn prose(self, text: &str) -> impl Iterator<Item = Prose<'_>> {
        let (mut line_end, mut awaited) = (0, None);
        text.split_inclusive('\n').filter_map(move |line| {
            line_end += line.len();
            let start = self.scan(Some(line).filter(|line| line.len() <= MAX_LINE_BYTES)?, &mut awaited)?;
            let text = line[start..].trim_start();
            Some(Prose { offset: line_end - text.len(), text: text.trim_end(), line })
        })
    }

    /// Where a comment may start in the line. `awaited` is the closer of the block that is open.
    fn scan(self, line: &str, awaited: &mut Option<&'static str>) -> Option<usize> {
        let (mut start, mut at) = (awaited.map(|_| 0), 0);
        loop {
            if let Some(closer) = *awaited {
                let Some(found) = line[at..].find(closer) else { return start };
                (at, *awaited) = (at + found + closer.len(), None);
            }
            let present = self.openers().filter(|opener| line[at..].contains(opener));
            let Some((found, opener)) = present.filter_map(|opener| Some((line[at..].find(opener)?, opener))).min()
            else {
                return start;
            };
            start = start.or(Some(at + found));
            at += found + opener.len();
            *awaited = self.block.iter().find(|(block, _)| *block == opener).map(|(_, closer)| *closer);
            if awaited.is_none() {
                return start;
            }
        }
    }
}
