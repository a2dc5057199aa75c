//! The arguments of `$start-work` and `$ulw-loop`. They are prose with a few flags, so a shell's quoting rules do not fit.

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

/// What follows counts such as `3:executor`, which the model reads in the prompt.
pub fn without_head_counts(rest: &str) -> &str {
    let (word, after) = rest.trim_start_matches(' ').split_once(' ').unwrap_or((rest.trim(), ""));
    let is_count = word.split_once(':').is_some_and(|(count, role)| {
        count.parse::<u8>().is_ok()
            && role.starts_with(|first: char| first.is_ascii_alphabetic())
            && !role.contains('\n')
    });
    if is_count { without_head_counts(after) } else { rest }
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
