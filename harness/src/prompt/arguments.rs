//! The arguments of `$start-work`, `$ulw-loop` and a team. They are prose with a few flags, so a shell's quoting rules
//! do not fit.

use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::engine::LoopRequest;

const QUOTES: [(char, char); 5] = [('"', '"'), ('\'', '\''), ('“', '”'), ('`', '`'), ('<', '>')];

#[derive(Debug, PartialEq, Eq)]
pub struct StartWork {
    pub plan: String,
    pub worktree: Option<PathBuf>,
}

pub fn start_work(rest: &str) -> Result<StartWork> {
    let mut line = rest.lines().next().unwrap_or_default().to_owned();
    let worktree =
        take_value(&mut line, "--worktree")?.map(|path| match path.strip_prefix("~/").zip(std::env::home_dir()) {
            Some((inside, home)) => home.join(inside),
            None => path.into(),
        });
    let plan = without_quotes(line.trim().trim_start_matches([':', ',']).trim_end_matches(['.', '!']).trim(), &QUOTES);
    Ok(StartWork { plan: plan.to_owned(), worktree })
}

pub fn ulw_loop(rest: &str) -> Result<LoopRequest> {
    let mut text = rest.to_owned();
    let promise = take_value(&mut text, "--completion-promise")?;
    let strategy = take_value(&mut text, "--strategy")?
        .map(|name| name.parse().ok().with_context(|| format!("--strategy is `continue` or `reset`, not `{name}`")))
        .transpose()?;
    let no_review =
        flag_at(&text, "--no-review").inspect(|at| text.replace_range(*at..at + "--no-review".len(), "")).is_some();
    let brief = without_quotes(text.trim().trim_start_matches(':').trim(), &QUOTES[..3]).to_owned();
    Ok(LoopRequest { brief, promise, strategy: strategy.unwrap_or_default(), needs_oracle: !no_review })
}

/// A word such as `3:executor`, or a number with no role.
pub fn head_count(word: &str) -> Option<(usize, Option<&str>)> {
    let (count, role) = word.split_once(':').map_or((word, None), |(count, role)| (count, Some(role)));
    // Not a time or a ratio, and not the start of a sentence.
    let is_role = |role: &str| !role.contains(char::is_whitespace) && role.chars().take(1).all(char::is_alphabetic);
    Some((count.parse::<u16>().ok().filter(|_| role.is_none_or(is_role))?.into(), role))
}

/// What follows the head counts, which the model reads in the prompt. In prose, a number with no role is the task's.
pub fn without_head_counts(mut rest: &str) -> &str {
    loop {
        let line = rest.trim_start_matches([' ', '\t']);
        let (word, after) = line.split_at(line.find(char::is_whitespace).unwrap_or(line.len()));
        match head_count(word) {
            Some((_, Some(role))) if !role.is_empty() => rest = after,
            _ => return rest,
        }
    }
}

/// Outside double quotes and backticks, where it would be part of the task.
fn flag_at(text: &str, flag: &str) -> Option<usize> {
    text.match_indices(flag).map(|(at, _)| at).take(100).find(|&at| {
        let (before, after) = (&text[..at], &text[at + flag.len()..]);
        let is_quoted =
            ['"', '`'].iter().any(|quote| before.matches(*quote).count() % 2 == 1 && after.contains(*quote));
        let stands_alone = before.chars().next_back().is_none_or(char::is_whitespace)
            && after.chars().next().is_none_or(|next| next == '=' || next.is_whitespace());
        stands_alone && !is_quoted
    })
}

/// Cuts `--flag=value` or `--flag value` out of the text.
fn take_value(text: &mut String, flag: &str) -> Result<Option<String>> {
    let Some(start) = flag_at(text, flag) else { return Ok(None) };
    let after = text[start + flag.len()..].trim_start_matches(['=', ' ', '\t']);
    let quoted = QUOTES[..4].iter().find_map(|(open, close)| after.strip_prefix(*open)?.split_once(*close));
    let (value, rest) =
        quoted.unwrap_or_else(|| after.split_at(after.find(char::is_whitespace).unwrap_or(after.len())));
    anyhow::ensure!(!value.is_empty(), "{flag} needs a value");
    let (value, end) = (value.to_owned(), text.len() - rest.len());
    text.replace_range(start..end, "");
    Ok(Some(value))
}

fn without_quotes<'a>(text: &'a str, quotes: &[(char, char)]) -> &'a str {
    let inner = |(open, close): &(char, char)| {
        text.strip_prefix(*open)?.strip_suffix(*close).filter(|inner| !inner.contains(*close))
    };
    quotes.iter().find_map(inner).unwrap_or(text)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::run::Strategy;

    #[test]
    fn head_counts_end_where_the_task_begins() {
        for (words, task) in [
            (" 2:executor 1:Verifier csv", " csv"),
            (" 2:executor\r\nfix the pager", "\r\nfix the pager"),
            (" 404 pages are blank", " 404 pages are blank"),
            (" 10:30 is shown as 22:30", " 10:30 is shown as 22:30"),
            (" 1: fix it", " 1: fix it"),
        ] {
            assert_eq!(without_head_counts(words), task);
        }
        assert_eq!(
            ["3", "3:critic", "3:add a flag"].map(head_count),
            [Some((3, None)), Some((3, Some("critic"))), None]
        );
    }

    #[test]
    fn flags_are_cut_out_of_prose() {
        let expected = StartWork { plan: "csv export".into(), worktree: Some("../a b".into()) };
        assert_eq!(start_work(" \"csv export\" --worktree '../a b'\r\nmore").unwrap(), expected);

        let request =
            ulw_loop(" \"it's --strategy that fails\" --completion-promise=\"ALL DONE\" --strategy Reset").unwrap();
        assert_eq!(
            (request.brief.as_str(), request.promise.as_deref()),
            ("it's --strategy that fails", Some("ALL DONE"))
        );
        assert_eq!((request.strategy, request.needs_oracle), (Strategy::Reset, true));
        assert!(ulw_loop("x --strategy=again").unwrap_err().to_string().contains("`continue` or `reset`"));
    }
}
