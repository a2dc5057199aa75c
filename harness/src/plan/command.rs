//! Which commands a `Verify` line asks for. A wrong guess would run a file name or pass a task on a command that was
//! meant to fail, so whatever is not plain becomes a fault.

use super::fault::quoted;
use super::lines::{code_spans, folded};
use super::{Fault, FaultCode};
use crate::pattern::{WORD, pattern};

const ONE_PER_SPAN: &str = "write only commands that must exit 0, as in Verify: `cargo test` and `test -f out.csv`";

/// Commands, and the first thing that was not understood.
#[derive(Default)]
pub struct Reading {
    pub commands: Vec<String>,
    pub fault: Option<Fault>,
}

/// A piece of code and the words after it.
struct Clause {
    code: String,
    words: String,
}

/// `bare` says whether a command may stand without backticks.
pub fn in_sentence(line: usize, sentence: &str, bare: bool) -> Reading {
    let mut spans = code_spans(sentence);
    // The `0` of "exits `0`" belongs to the words.
    spans.retain(|(_, code)| code.parse::<i64>().is_err());
    let Some((first, _)) = spans.first() else {
        return match bare_command(sentence).filter(|_| bare) {
            Some(clause) => judge(line, &[clause]),
            None => no_command(line),
        };
    };
    if !is_lead_in(&sentence[..first.start]) {
        let cause = format!("{} does not start with a command, so it is no check", quoted(sentence));
        return refusal(line, FaultCode::UnclearCheck, cause, ONE_PER_SPAN);
    }
    let ends = spans.iter().skip(1).map(|(span, _)| span.start).chain([sentence.len()]);
    let clauses = spans.iter().zip(ends).map(|((span, code), end)| Clause {
        code: with_plain_spaces(code.strip_prefix("$ ").unwrap_or(code)),
        words: words(&sentence[span.end..end]),
    });
    judge(line, &clauses.collect::<Vec<_>>())
}

/// A fenced block, and what is said right after it.
pub fn in_fence(line: usize, language: &str, code: &str, after: &str) -> Reading {
    if !pattern!("^(?:|sh|bash|zsh|shell|console|shell-session|powershell|pwsh|ps1)$").is_match(language) {
        let cause = format!("a block of {} is not a shell script, so it is no check", quoted(language));
        return refusal(line, FaultCode::UnclearCheck, cause, "put the commands in a block marked sh");
    }
    let prompted: Vec<_> = code.lines().filter_map(|line| line.strip_prefix("$ ")).collect();
    if !prompted.is_empty() && prompted.len() < code.lines().filter(|line| !line.trim().is_empty()).count() {
        let cause = "this block mixes commands with their output, so it is no check";
        return refusal(line, FaultCode::UnclearCheck, cause, "keep only the commands, and test output with grep -q");
    }
    let code = if prompted.is_empty() { code.trim().to_owned() } else { prompted.join("\n") };
    if code.lines().map(str::trim).all(|line| line.is_empty() || line.starts_with('#')) {
        return no_command(line);
    }
    judge(line, &[Clause { code, words: words(after) }])
}

pub fn no_command(line: usize) -> Reading {
    let remedy = "put one in backticks, as in Verify: `cargo test`, or move what is judged by eye to a QA: line";
    refusal(line, FaultCode::NoCommand, "this line holds no command", remedy)
}

pub fn meant_to_fail(line: usize, subject: &str) -> Reading {
    let cause = format!("{} may be meant to fail, so it is no check", quoted(subject));
    refusal(
        line,
        FaultCode::UnclearCheck,
        cause,
        "a check must exit 0, so write `! command` or `command; test $? -eq 2`",
    )
}

fn refusal(line: usize, code: FaultCode, cause: impl std::fmt::Display, remedy: &str) -> Reading {
    Reading { commands: Vec::new(), fault: Some(Fault::new(line, code, cause, remedy)) }
}

/// In "`a` and `b` pass, and `c` fails", the words after `b` also speak of `a`.
fn judge(line: usize, clauses: &[Clause]) -> Reading {
    let mut commands = Vec::new();
    let mut start = 0;
    for (at, Clause { code, words }) in clauses.iter().enumerate() {
        let is_last = at + 1 == clauses.len();
        let joint = pattern!(r"(?:(?:^|\b)(?:and|then|plus|also|run)\b|[,;.&+]|\s)*$").find(words);
        let claim = &words[..joint.map_or(words.len(), |joint| joint.start())];
        if claim.is_empty() && !is_last {
            continue;
        }
        let group = &clauses[start..=at];
        start = at + 1;
        let plain = means_success(claim) && (is_last || claim.len() < words.len());
        let refused = group.iter().find_map(|clause| not_a_command(line, &clause.code));
        let refused = refused.or_else(|| (!plain).then(|| doubt(line, code, &clauses[at..]))?);
        if let Some(refused) = refused {
            return Reading { commands, ..refused };
        }
        commands.extend(group.iter().map(|clause| clause.code.clone()));
        if !plain {
            let cause = format!("omo only tests that {} exits 0, and not the rest of this line", quoted(code));
            let remedy = "make the command test it, as in `command | grep -q ok`, or move it to a QA: line";
            return Reading { commands, ..refusal(line, FaultCode::UnclearCheck, cause, remedy) };
        }
    }
    Reading { commands, fault: None }
}

/// Why code with more said about it than "exits 0" cannot be a check at all.
fn doubt(line: usize, code: &str, rest: &[Clause]) -> Option<Reading> {
    let said = rest.iter().map(|clause| clause.words.as_str()).collect::<Vec<_>>().join(" ");
    if speaks_of_failure(&said) {
        return Some(meant_to_fail(line, code));
    }
    let runs = pattern!(
        r"^[\s,.:-]*(?:\(.*\)\.?$|→|=?>|expect|(?:(?:should|must|still|now|both|all) )*",
        r"(?:print|output|show|list|report|write|create|produce|emit|return|exit|pass|succeed|run)(?:e?s)?\b)",
    );
    (!runs.is_match(&said)).then(|| {
        let cause = format!("it is not clear that {} is a command that must exit 0, so it is no check", quoted(code));
        refusal(line, FaultCode::UnclearCheck, cause, ONE_PER_SPAN)
    })
}

pub fn speaks_of_failure(text: &str) -> bool {
    if text.is_empty() {
        return false;
    }
    let text = words(text);
    let text = pattern!(r"\b(?:no|0|zero|without) (?:errors?|fail[[:word:]]*|warnings?)").replace_all(&text, "");
    let failure = pattern!(
        r"\b(?:fail|error|reject|refus|abort|panic|crash|non-? ?zero|nothing|empty|false\b|red\b|not?\b|never)|n't|!=|≠",
        r"|\b(?:exits?|code|status)(?: with)? (?:one|two)\b",
    );
    let status = || {
        pattern!(r"\b(?:exit\w*|returns?|status|code|rc)\b(?:\W|with|code|status|is|of|0 or)*[1-9]|^\W*[1-9]\d*\W*$")
    };
    failure.is_match(&text) || text.contains(|digit| matches!(digit, '1'..='9')) && status().is_match(&text)
}

fn means_success(words: &str) -> bool {
    let success = pattern!(
        r"^(?:[\s,;.:()=>→✓✅-]|\b(?:both|all|each|still|now|must|should|is|are|and|with|it|tests?|expect(?:ed|s)?",
        r"|(?:exits?|returns?|exit[ _]?code|status|code)(?:[ :=]|with|code|status)*(?:0|zero)|exits? (?:cleanly|successfully)",
        r"|pass(?:es|ed|ing)?|succeeds?|success(?:fully)?|green|clean(?:ly)?|(?:no|without) errors)\b)*$",
    );
    success.is_match(words)
}

/// Words that may stand before the first command.
pub fn is_lead_in(text: &str) -> bool {
    let lead_in = pattern!(
        r"^(?:[\s,:$-]|\b(?:run|running|execute|the|these|this|following|commands?|script|both|all|of|first",
        r"|tests?|pass(?:es)?|with|via|by|using)\b)*$",
    );
    lead_in.is_match(&words(text))
}

fn words(text: &str) -> String {
    folded(&text.replace(['*', '`'], ""))
}

fn not_a_command(line: usize, code: &str) -> Option<Reading> {
    let has_blank = || pattern!(r"^[^'\x22\n]*(?:^|\s)<[A-Za-z][\w -]*\w>(?:\s|$)").is_match(code);
    if matches!(code.to_lowercase().as_str(), "" | "..." | "…" | "todo" | "tbd") || code.contains('<') && has_blank()
    {
        let cause = format!("{} is a placeholder", quoted(code));
        return Some(refusal(line, FaultCode::Placeholder, cause, "write the real command"));
    }
    if code.contains(' ') || !code.contains(['/', '.']) {
        return None;
    }
    let is_file = pattern!(r"^[\w./\\*-]*(?:/|\.[A-Za-z]\w*)(?::[\d-]+)?$").is_match(code);
    let is_script = pattern!(r"\.(?:sh|bash|bats|bat|cmd|ps1|exe)$|^\.[/\\].*\.(?:py|rb|pl|[cm]?js)$").is_match(code);
    (is_file && !is_script).then(|| {
        refusal(
            line,
            FaultCode::UnclearCheck,
            format!("{} is a file's name, not a command", quoted(code)),
            ONE_PER_SPAN,
        )
    })
}

/// `cargo test` and `cargo test passes`, but not `the page looks right`.
fn bare_command(sentence: &str) -> Option<Clause> {
    let sentence = with_plain_spaces(sentence.strip_prefix("$ ").unwrap_or(sentence));
    let verdict =
        pattern!(r"\s(?:exits|passes|succeeds|fails|prints|outputs|returns|should|must|→)(?:[\s.][^'\x22]*)?$");
    let (code, said) = sentence.split_at(verdict.find(&sentence).map_or(sentence.len(), |found| found.start()));
    let unquoted = pattern!(r#"'[^']*'|"[^"]*""#).replace_all(code, "_");
    let starts_as_one = pattern!(r"^(?:[a-z./~$!\[(<][!-~]*|[A-Z_]+=\S*|[A-Z][a-z]+-[A-Z]", WORD, r"+)(?:\s|$)");
    let is_prose = pattern!(
        r"^(?:a|an|all|no|none|n/?a|nothing|manual|by|see|run|open|look|check|ensure|confirm|verify|tests|same|make sure)(?:\s|$)",
        r"|(?:^|\s)(?:the|that|it|is|are|was|has|have|and|or|with|when|manually|visually|works?|looks?|pass|exists?",
        r"|matches|contains|shows|loads|renders|appears|correctly)(?:\s|$)|[`'\x22]|\\$",
        &format!(r"|[{WORD})][.,]$|{WORD}, |\s\([{WORD}\s]*\)$"),
    );
    let command = starts_as_one.is_match(code) && !is_prose.is_match(&unquoted);
    command.then(|| Clause { code: code.trim().to_owned(), words: words(said) })
}

/// A shell would take a no-break or full-width space for a letter. Inside quotes it may be meant.
fn with_plain_spaces(code: &str) -> String {
    let mut quote = None;
    let plain = code.chars().map(|found| {
        match (quote, found) {
            (None, '\'' | '"') => quote = Some(found),
            (None, _) if found.is_whitespace() => return ' ',
            (Some(open), _) if open == found => quote = None,
            _ => {}
        }
        found
    });
    plain.collect()
}
