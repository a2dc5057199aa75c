//! What a prompt with no command in it wants.

/// Only this much of each end of a prompt is looked at.
const REACH: usize = 400;

const QUESTION_WORDS: [&str; 9] = ["what", "what's", "why", "how", "where", "which", "who", "explain", "summarize"];
const POLITE_REQUESTS: [&str; 4] = ["can you", "could you", "would you", "will you"];
const GO_ON: [&str; 7] = ["continue", "resume", "proceed", "go on", "keep going", "carry on", "继续"];
const FILLERS: [&str; 8] = ["ok", "okay", "yes", "please", "now", "done", "fixed", "ulw"];
const PLAN_ONLY: [&str; 4] = ["plan only", "only plan", "just plan", "no implementation"];
/// With any other object, as in "don't implement caching", these only narrow the work.
const NO_WORK: [&str; 3] = ["do not implement", "don't implement", "without implementing"];
const ALL_OF_IT: [&str; 5] = ["it", "anything", "yet", "this", "any"];

fn words(text: &str) -> Vec<String> {
    let start: String = text.chars().take(REACH).collect::<String>().to_lowercase().replace('’', "'");
    start
        .split(|found: char| !found.is_alphanumeric() && found != '\'')
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect()
}

fn opening(prompt: &str) -> String {
    words(prompt)
        .into_iter()
        .skip_while(|word| FILLERS.contains(&word.as_str()))
        .take(3)
        .map(|word| word + " ")
        .collect()
}

/// It wants an answer, not work. "Can you fix it?" wants work.
pub fn is_question(prompt: &str) -> bool {
    let opening = opening(prompt);
    let opens_with = |phrases: &[&str]| {
        phrases.iter().any(|phrase| opening.strip_prefix(phrase).is_some_and(|rest| rest.starts_with(' ')))
    };
    let prompt = prompt.trim_end();
    if opens_with(&POLITE_REQUESTS) {
        ["explain", "tell", "say", "describe"].iter().any(|verb| opening.contains(verb))
    } else {
        prompt.ends_with(['?', '？']) || (opens_with(&QUESTION_WORDS) && !prompt.contains(['?', '\n']))
    }
}

pub fn says_go_on(prompt: &str) -> bool {
    let opening = opening(prompt);
    GO_ON.iter().any(|phrase| opening.strip_prefix(phrase).is_some_and(|rest| rest.starts_with(' ')))
        && !is_question(prompt)
}

pub fn is_plan_only(prompt: &str) -> bool {
    let start = &prompt[..prompt.floor_char_boundary(REACH)];
    let end = &prompt[prompt.ceil_char_boundary(prompt.len().saturating_sub(REACH))..];
    let says_so = |clause: &str| {
        let clause = format!(" {} ", words(clause).join(" "));
        let after = |phrase: &&str| {
            clause.split_once(&format!(" {phrase} ")).map(|(_, after)| after.split(' ').next().unwrap_or_default())
        };
        PLAN_ONLY.iter().any(|phrase| after(phrase).is_some())
            || NO_WORK.iter().filter_map(after).any(|object| object.is_empty() || ALL_OF_IT.contains(&object))
    };
    [start, end].into_iter().flat_map(|part| part.split(['.', ',', ';', ':', '!', '\n'])).any(says_so)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn planning_only_is_told_from_narrowing_the_work() {
        for prompt in ["ulw plan only: add a cache", "Design it. Don’t implement.", "do not implement anything yet"] {
            assert!(is_plan_only(prompt), "{prompt}");
        }
        for prompt in ["ulw fix it, don't implement caching", "adjust planning", "follow the plan, only faster"] {
            assert!(!is_plan_only(prompt), "{prompt}");
        }
    }

    #[test]
    fn questions_and_go_ahead() {
        for (prompt, question, go_on) in [
            ("which task are you on?", true, false),
            ("why did it fail", true, false),
            ("can you explain the plan?", true, false),
            ("can you also fix the docs?", false, false),
            ("Why does it crash? Fix it.", false, false),
            ("Continue.", false, true),
            ("ok, please keep going", false, true),
            ("continue?", true, false),
            ("continued fractions are wrong", false, false),
        ] {
            assert_eq!((is_question(prompt), says_go_on(prompt)), (question, go_on), "{prompt}");
        }
    }
}
