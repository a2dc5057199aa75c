//! A comment that the edit left as it was, and that names what the edit removed.

use std::collections::BTreeMap;

use super::change::Change;
use super::mention::{self, Mention, bare, is_number, words};
use super::syntax::{Comment, Role, Syntax};
use super::{Flag, Kind, wording};

/// Further from its comment, an equal number is as likely to be chance.
const MAX_LINES_TO_NUMBER: usize = 8;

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
    suspects
}

/// Where lost words are named, by the comment's line and the word.
fn mentions<'a>(change: &Change, text: &'a str) -> BTreeMap<(&'a str, &'a str), Vec<(usize, Mention)>> {
    let mut found = BTreeMap::<_, Vec<_>>::new();
    for prose in change.markers.prose(text) {
        for (at, word) in words(prose.text).filter(|(_, word)| change.lost.contains(bare(word))) {
            let mention = mention::of(&prose.text[..at], word, &prose.text[at + word.len()..]);
            if let Some(mention) = mention.filter(|_| !wording::is_exempt(prose.text)) {
                found.entry((prose.text, bare(word))).or_default().push((prose.offset + at, mention));
            }
        }
    }
    found
}

impl Suspect<'_> {
    pub fn confirm(&self, old: &Syntax, new: &Syntax) -> Option<Flag> {
        let (was, is) = (old.comment_at(self.before)?, new.comment_at(self.after)?);
        if new.uses(self.name, is.scope.clone()).next().is_some() || wording::is_licence(&new.text[is.block.clone()]) {
            return None;
        }
        let had = |role| old.uses(self.name, was.scope.clone()).any(|found| found == role);
        let is_stale = match self.mention {
            Mention::Number => self.number_was_replaced((old, &was), (new, &is)),
            Mention::Opening => old.declared_name(&was) == Some(self.name) && new.declared_name(&is).is_some(),
            _ if had(Role::Parameter) => !new.takes_any_keyword(&is),
            Mention::Parameter if !self.name.contains('_') => false,
            _ => {
                let was_declared = || old.uses(self.name, 0..old.text.len()).any(|role| role == Role::Definition);
                new.uses(self.name, 0..new.text.len()).next().is_none() && (had(Role::Variable) || was_declared())
            }
        };
        is_stale.then(|| new.flag(self.after, Kind::Stale { name: self.name.to_owned() }))
    }

    /// A line of the subject is as it was, but for another number in this one's place.
    fn number_was_replaced(&self, (old, was): (&Syntax, &Comment), (new, is): (&Syntax, &Comment)) -> bool {
        let lines = |text| str::lines(text).take(MAX_LINES_TO_NUMBER).map(|line| words(line).collect::<Vec<_>>());
        let is_replaced = |(one, other): (&(usize, &str), &(usize, &str))| one.1 == self.name && is_number(other.1);
        old.uses(self.name, was.subject.clone()).any(|role| role != Role::Text)
            && lines(&old.text[was.subject.clone()]).zip(lines(&new.text[is.subject.clone()])).any(|(one, other)| {
                let mut differences = one.iter().zip(&other).filter(|(one, other)| one.1 != other.1).peekable();
                one.len() == other.len() && differences.peek().is_some() && differences.all(is_replaced)
            })
    }
}
