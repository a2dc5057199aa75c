//! The `ulw` keyword.

use super::usage;
pub use super::usage::Switch;

const KEYWORDS: [&str; 2] = ["ulw", "ultrawork"];

/// What the prompt asks of ultrawork. Any refusal outweighs any request.
pub fn requested(prompt: &str) -> Option<Switch> {
    usage::of_words(prompt, &KEYWORDS)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(expected: Option<Switch>, prompts: &[&str]) {
        for prompt in prompts {
            assert_eq!(requested(prompt), expected, "{prompt:?}");
        }
    }

    #[test]
    fn the_word_turns_it_on() {
        check(
            Some(Switch::On),
            &[
                "ulw fix it",
                "ULW",
                "\u{feff}UltraWork: fix it\r\n",
                "fix the parser. ulw",
                "fix it (ulw)",
                "**ulw** fix it",
                "$ultrawork fix it",
                "$omo:ultrawork fix it",
                "it's broken and I can't see why, ulw",
                "the tests don't pass ulw",
                "ulw don't touch the tests",
                "ulw off by one in the pager",
                "use the ultrawork mode for this",
                "```\ncode\n```\nulw fix that",
                "make the 5\" icon bigger ulw",
                "Why does it crash? ulw fix it.",
                "请用ulw修复",
                "ulw can you fix the login bug?",
                "ulw fix the pager. Does that make sense?",
            ],
        );
    }

    #[test]
    fn a_mention_does_not() {
        check(
            None,
            &[
                "tidy up MyStatefulWidget",
                "a bulwark",
                "rename ulw_count",
                "open src/ulw/mod.rs and ulw.rs",
                "pass --ulw",
                "call ulw() twice",
                "$omo:ulw-plan rename one flag",
                "$ulw-loop \"x\"",
                "ulw-research the options",
                "grep for \"ulw fix it\"",
                "it prints 'use ulw now' twice",
                "see `ulw`",
                "see ``ulw``",
                "he wrote “ulw fix it”",
                "```sh\nulw fix it\n```",
                "> ulw fix it",
                "what is ulw?",
                "ulw why is the build slow?",
                "can you explain how to use ulw?",
                "should I use ultrawork here?",
                "explain ultrawork",
                "the ulw trigger misfires",
                "ultrawork is slow",
            ],
        );
    }

    #[test]
    fn a_refusal_turns_it_off() {
        check(
            Some(Switch::Off),
            &[
                "Don't use ulw, just fix the typo",
                "don’t use ULW",
                "fix it without ultrawork",
                "no need for ulw",
                "ulw off",
                "ultrawork mode off",
                "turn off ultrawork",
                "stop ulw",
                "不要用ulw",
            ],
        );
    }
}
