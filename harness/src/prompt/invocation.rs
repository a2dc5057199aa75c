//! Skills and commands that a prompt names with `$`.

use super::prose;
use super::usage::{Switch, use_at};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Invocation<'a> {
    /// In lower case.
    pub name: String,
    /// Written exactly as `$omo:name`, so Codex loads the skill itself.
    pub loaded_by_codex: bool,
    /// The rest of the prompt.
    pub rest: &'a str,
}

/// Also common names for variables, so they count only at the start of a line.
const PLAIN_WORDS: [&str; 3] = ["plan", "team", "cancel"];

/// The first use of each known name, in order. A name that opens a line is a command whatever follows it.
pub fn find(prompt: &str, is_known: impl Fn(&str) -> bool) -> Vec<Invocation<'_>> {
    let mut found: Vec<Invocation> = Vec::new();
    for line in prose::spoken_lines(prompt).filter(|line| line.contains('$')) {
        let mut spoken = None;
        let mut judged = Vec::new();
        for (dollar, _) in line.match_indices('$') {
            let after = &line[dollar + 1..];
            let prefix = if after.get(..4).is_some_and(|prefix| prefix.eq_ignore_ascii_case("omo:")) { 4 } else { 0 };
            let length =
                after[prefix..].bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(byte)).count();
            let (token, end) = (&line[dollar..dollar + 1 + prefix + length], dollar + 1 + prefix + length);
            let name = token[1 + prefix..].to_ascii_lowercase();
            // `$PLAN` and `$TEAM` are shell variables.
            let is_variable =
                prefix == 0 && !token.contains('-') && !token.bytes().any(|byte| byte.is_ascii_lowercase());
            if is_variable || !is_known(&name) || judged.contains(&name) || found.iter().any(|other| other.name == name)
            {
                continue;
            }
            judged.push(name.clone());
            // The Codex App writes a chosen skill as a Markdown link.
            let link_end =
                line[end..].strip_prefix("](").and_then(|target| target.find(')')).map(|close| end + close + 3);
            let opens_line = line[..dollar].trim_start().is_empty()
                && prose::stands_alone(line, dollar, end)
                && !line[end..].trim_start().starts_with('=');
            let mut is_asked_for = || {
                let spoken: &String = spoken.get_or_insert_with(|| prose::unquoted(line).to_ascii_lowercase());
                let token = token.to_ascii_lowercase();
                spoken.match_indices(&token).any(|(at, _)| use_at(spoken, at, at + token.len()) == Some(Switch::On))
            };
            if link_end.is_some()
                || opens_line
                || ((prefix > 0 || !PLAIN_WORDS.contains(&name.as_str())) && is_asked_for())
            {
                let line_start = line.as_ptr().addr() - prompt.as_ptr().addr();
                let loaded_by_codex = token.strip_prefix("$omo:") == Some(&name);
                found.push(Invocation { name, loaded_by_codex, rest: &prompt[line_start + link_end.unwrap_or(end)..] });
            }
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rest_of(prompt: &str) -> Option<&str> {
        find(prompt, |name| ["start-work", "plan"].contains(&name)).first().map(|found| found.rest)
    }

    #[test]
    fn a_command_is_told_from_a_mention() {
        for (prompt, rest) in [
            ("$start-work csv", Some(" csv")),
            ("\u{feff}  $OMO:Start-Work\r\nbe careful", Some("\r\nbe careful")),
            ("$start-work csv, ok?", Some(" csv, ok?")),
            ("looks good, now $start-work", Some("")),
            ("[$omo:start-work](/a b/SKILL.md) csv", Some(" csv")),
            ("don't $start-work yet", None),
            ("what does $start-work do?", None),
            ("the docs say `$start-work csv`", None),
            ("```\n$start-work\n```", None),
            ("$start-workers", None),
            ("echo $PLAN", None),
            ("set $plan to null", None),
            ("$plan = new Plan();", None),
            ("$plan_dir is unset", None),
        ] {
            assert_eq!(rest_of(prompt), rest, "{prompt:?}");
        }
    }
}
