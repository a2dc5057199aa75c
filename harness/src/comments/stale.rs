//! A comment that the edit left as it was, and that names what the edit removed.

use std::collections::BTreeMap;

use super::change::Change;
use super::mention::{self, Mention, bare, is_number, words};
use super::nodes::{Role, role};
use super::syntax::{Comment, Syntax};
use super::{Flag, Kind, wording};

/// Further from its comment, an equal number is as likely to be chance.
const MAX_LINES_TO_NUMBER: usize = 8;
const MAX_LINES_TO_DEFINITION: usize = 100;

pub struct Suspect<'a> {
    name: &'a str,
    mention: Mention,
    before: usize,
    after: usize,
}

pub fn suspects<'a>(change: &Change<'a>) -> Vec<Suspect<'a>> {
    if change.lost.is_empty() {
        return Vec::new();
    }
    let now = mentions(change, change.after);
    let earlier = if now.is_empty() { BTreeMap::new() } else { mentions(change, change.before) };
    let mut suspects = Vec::new();
    for (key @ (_, name), places) in now {
        // Equal lines pair up in order, unless the edit added or removed one.
        let Some(old) = earlier.get(&key).filter(|old| old.len() == places.len()) else { continue };
        let pairs = old.iter().zip(places);
        suspects.extend(pairs.map(|(&(before, _), (after, mention))| Suspect { name, mention, before, after }));
    }
    suspects.sort_by_key(|suspect| suspect.after);
    suspects
}

/// Where lost words are named, by the comment's line and the word.
fn mentions<'a>(change: &Change, text: &'a str) -> BTreeMap<(&'a str, &'a str), Vec<(usize, Mention)>> {
    let mut found = BTreeMap::<_, Vec<_>>::new();
    for prose in change.markers.prose(text) {
        for (at, word) in words(prose.text).filter(|(_, word)| change.lost.contains(bare(word))) {
            let mention = mention::of(&prose.text[..at], word, &prose.text[at + word.len()..]);
            let counts = |it: &Mention| *it == Mention::Parameter || !wording::is_exempt(prose.text);
            if let Some(mention) = mention.filter(counts).filter(|_| !wording::tells_history(prose.text)) {
                found.entry((prose.text, bare(word))).or_default().push((prose.offset + at, mention));
            }
        }
    }
    found
}

/// One flag for each comment and name, at the first line that has it.
pub fn confirm<'a>(suspects: impl Iterator<Item = Suspect<'a>>, old: &Syntax, new: &Syntax) -> Vec<Flag> {
    let mut flags = BTreeMap::new();
    for suspect in suspects {
        let Some((was, is)) = old.comment_at(suspect.before).zip(new.comment_at(suspect.after)) else { continue };
        let key = (is.block.start, suspect.name);
        if !flags.contains_key(&key) && suspect.is_stale((old, &was), (new, &is)) {
            flags.insert(key, new.flag(suspect.after, Kind::Stale { name: suspect.name.to_owned() }));
        }
    }
    flags.into_values().collect()
}

impl Suspect<'_> {
    fn is_stale(&self, (old, was): (&Syntax, &Comment), (new, is): (&Syntax, &Comment)) -> bool {
        if new.uses(self.name, is.scope.clone()).next().is_some() || wording::is_licence(&new.text[is.block.clone()]) {
            return false;
        }
        let had = |role| old.declares(self.name, role, was);
        match self.mention {
            Mention::Number => self.number_was_replaced((old, was), (new, is)),
            Mention::Opening => old.declared_name(was) == Some(self.name) && new.declared_name(is).is_some(),
            _ if had(Role::Parameter) => !new.takes_unnamed_parameters(is),
            Mention::Parameter if !self.name.contains('_') => false,
            _ => {
                (had(Role::Variable) || self.was_defined_nearby(old))
                    && new.uses(self.name, 0..new.text.len()).next().is_none()
            }
        }
    }

    fn was_defined_nearby(&self, old: &Syntax) -> bool {
        let line = old.line_of(self.before);
        let mut definitions = old.uses(self.name, 0..old.text.len()).filter(|leaf| role(*leaf) == Role::Definition);
        definitions.any(|leaf| old.line_of(leaf.start_byte()).abs_diff(line) <= MAX_LINES_TO_DEFINITION)
    }

    /// A line of the subject is as it was, but for another number in this one's place.
    fn number_was_replaced(&self, (old, was): (&Syntax, &Comment), (new, is): (&Syntax, &Comment)) -> bool {
        let lines = |text| str::lines(text).take(MAX_LINES_TO_NUMBER).map(|line| words(line).collect::<Vec<_>>());
        let is_replaced = |(one, other): (&(usize, &str), &(usize, &str))| one.1 == self.name && is_number(other.1);
        old.uses(self.name, was.subject.clone()).any(|leaf| role(leaf) != Role::Text)
            && lines(&old.text[was.subject.clone()]).zip(lines(&new.text[is.subject.clone()])).any(|(one, other)| {
                let mut differences = one.iter().zip(&other).filter(|(one, other)| one.1 != other.1).peekable();
                one.len() == other.len() && differences.peek().is_some() && differences.all(is_replaced)
            })
    }
}
