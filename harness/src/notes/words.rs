//! Keyword search that needs no dictionary, and so works in any language.

use anyhow::{Result, ensure};
use rayon::prelude::*;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// The terms of a query.
pub struct Words(Vec<String>);

impl Words {
    pub fn new(query: &str) -> Result<Self> {
        let folded: Vec<char> = fold(&super::bounded("the query", query, 500)?).chars().collect();
        let mut terms = Vec::<String>::new();
        for word in folded.split(|letter| !letter.is_alphanumeric() && !is_combining_mark(*letter)) {
            for run in word.chunk_by(|left, right| runs_on(*left) == runs_on(*right)) {
                terms.push(run.iter().collect());
                if runs_on(run[0]) {
                    terms.extend(run.windows(2).map(String::from_iter));
                }
            }
        }
        terms.sort();
        terms.dedup();
        ensure!(!terms.is_empty(), "the query has no words; give it a letter or a digit to look for");
        Ok(Self(terms))
    }

    /// The items that hold any term, best first. `fields` gives an item's folded texts with their weights, and a term counts
    /// for more the fewer items hold it.
    pub fn rank<T: Sync, const N: usize>(
        &self,
        items: Vec<T>,
        fields: impl Fn(&T) -> [(u8, String); N] + Sync,
    ) -> Vec<T> {
        let weigh = |item: &T| -> Vec<u8> {
            let fields = fields(item);
            let weight = |term| fields.iter().filter(|(_, text)| holds(text, term)).map(|(weight, _)| weight).sum();
            self.0.iter().map(|term| weight(term)).collect()
        };
        let weights: Vec<_> = items.par_iter().map(weigh).collect();
        let holders = |term: usize| weights.iter().filter(|item| item[term] > 0).count().max(1);
        let rarity: Vec<_> =
            (0..self.0.len()).map(|term| (items.len() as f64 / holders(term) as f64).ln_1p()).collect();
        let score = |item: &Vec<u8>| item.iter().zip(&rarity).map(|(weight, rare)| f64::from(*weight) * rare).sum();
        let mut ranked: Vec<(T, f64)> = items.into_iter().zip(weights.iter().map(score)).collect();
        ranked.retain(|(_, score)| *score > 0.0);
        ranked.sort_by(|left, right| right.1.total_cmp(&left.1));
        ranked.into_iter().map(|(item, _)| item).collect()
    }

    /// How many of the terms a text holds.
    pub fn count_in(&self, text: &str) -> usize {
        let folded = fold(text);
        self.0.iter().filter(|term| holds(&folded, term)).count()
    }
}

/// Without the differences that a search should ignore: case, accents, width and Unicode form.
pub fn fold(text: &str) -> String {
    let (mut folded, mut rest) = (String::with_capacity(text.len()), text);
    // Run by run, because most text is ASCII, which needs none of the tables.
    while !rest.is_empty() {
        let (ascii, after) = rest.split_at(rest.bytes().position(|byte| !byte.is_ascii()).unwrap_or(rest.len()));
        let (other, after) = after.split_at(after.bytes().position(|byte| byte.is_ascii()).unwrap_or(after.len()));
        folded += &ascii.to_ascii_lowercase();
        let plain = other.nfkd().filter(|letter| !('\u{300}'..='\u{36f}').contains(letter));
        // Through capitals, which join ß with ss, ς with σ, and ı with i.
        folded.extend(plain.flat_map(char::to_uppercase).flat_map(char::to_lowercase).nfc());
        rest = after;
    }
    folded
}

/// A short term must start a word, or `ui` would find `build`.
fn holds(folded: &str, term: &str) -> bool {
    if term.len() > 3 || !term.is_ascii() {
        return folded.contains(term);
    }
    folded.match_indices(term).any(|(at, _)| !folded[..at].ends_with(|before: char| before.is_ascii_alphanumeric()))
}

/// Thai, Lao, Burmese, Khmer, Japanese, Chinese and Korean join words or particles with no space, so they are also
/// searched by pairs of letters.
fn runs_on(letter: char) -> bool {
    matches!(letter, '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{3040}'..='\u{9fff}'
        | '\u{ac00}'..='\u{d7af}' | '\u{20000}'..='\u{323af}')
}
