//! The research skill's names, which work without `$`.

use omo_host::saved::without_bom;

use super::usage::{self, Switch};

const WORDS: [&str; 2] = ["ulw-research", "ultraresearch"];

/// Research is usually asked for with a question, so a prompt that opens with the word always counts.
pub fn requested(prompt: &str) -> bool {
    let opening = without_bom(prompt).trim_start();
    let opens = |word: &&str| {
        opening.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word))
            && super::prose::stands_alone(opening, 0, word.len())
    };
    WORDS.iter().any(opens) || usage::of_words(prompt, &WORDS) == Some(Switch::On)
}
