//! What to tell someone whose pattern, language or rewrite cannot do what they meant.

use std::collections::BTreeSet;

use anyhow::{Result, bail};

use super::languages;
use crate::pattern::pattern;
use crate::text;

const REGEX: &str = "The pattern looks like a regex, but a pattern is code: write `$A` for any one node and `$$$A` \
    for any number, as in `log($$$A)`. For text or part of a name, use rg.";
const WHOLE_NODE: &str = "A pattern is one complete piece of code, with its brackets closed and its body in place, \
    as in `if ($A) { $$$B }`. Some languages need a statement's `;`.";

/// Why nothing matched, where the pattern is the likely cause. `complaint` is what ast-grep said of it as `language`.
pub fn about_pattern(pattern: &str, language: &str, complaint: &str) -> Option<String> {
    let regex_syntax = pattern!(
        r"\\[wdsbWDS.(\[{]|\.[*+]|\[\^|\[[a-zA-Z0-9]-[a-zA-Z0-9]|\(\?[:i]|^\^|[a-z)]\$$",
        r"|^\(?[0-9A-Za-z_.]+(\|[0-9A-Za-z_.]+)+\)?$",
    );
    if regex_syntax.is_match(pattern) {
        return Some(REGEX.to_owned());
    }
    let fault = if complaint.contains("Multiple AST nodes") {
        "is more than one node in"
    } else if complaint.contains("ERROR node") || complaint.contains("Cannot parse query") {
        "does not parse as"
    } else {
        return None;
    };
    Some(format!("The pattern {fault} {language}. {WHOLE_NODE}"))
}

/// Why ast-grep stopped with an error.
pub fn about_failure(pattern: &str, language: &str, complaint: &str) -> String {
    if complaint.contains("for '--lang") {
        let names = languages::ALL.map(|(name, _)| name);
        let nearest = omo_settings::nearest(language, names).unwrap_or_default();
        let (language, names) = (text::line(language, 40), names.join(", "));
        format!(
            "ast-grep has no language `{language}`; the nearest is `{nearest}`. For other files use rg. It has: {names}"
        )
    } else if complaint.contains("memory allocation of") {
        "ast-grep ran out of memory, as it does on minified files; leave them out with a glob such as `!*.min.js`"
            .into()
    } else {
        let hint = complaint.contains("Cannot parse query").then(|| about_pattern(pattern, language, complaint));
        hint.flatten().unwrap_or_else(|| format!("ast-grep failed: {}", text::line(complaint, 600)))
    }
}

/// ast-grep puts nothing in place of a variable that the pattern did not capture, which would delete code.
pub fn check_variables(pattern: &str, rewrite: &str) -> Result<()> {
    let variable = pattern!(r"\$\$\$(?:[A-Z_][A-Z0-9_]*)?|\$[A-Z_][A-Z0-9_]*");
    let variables = |text| variable.find_iter(text).map(|found| found.as_str());
    let captures = |variable: &&str| variable.trim_start_matches('$').starts_with(|first| first != '_');
    let captured: BTreeSet<_> = variables(pattern).filter(captures).collect();
    if let Some(unknown) = variables(rewrite).find(|variable| !captured.contains(variable)) {
        bail!(
            "the rewrite uses `{}`, which the pattern does not capture (it captures: {}); name it in both, spelt alike",
            text::line(unknown, 60),
            text::listed(captured, 10)
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_a_regex_from_code() {
        for regex in [r"foo\(\w+\)", "get.*Name", "foo|bar", "^import", "[a-z]+Id", "(get|set)", "end$"] {
            assert_eq!(about_pattern(regex, "go", "").as_deref(), Some(REGEX), "{regex}");
        }
        for code in ["$A || $B", "$A | $B", "f($$$)", "a[i - 1]", "$A?.b", "|$X| $X + 1", r#"print("\n")"#] {
            assert_eq!(about_pattern(code, "go", ""), None, "{code}");
        }
    }

    #[test]
    fn a_rewrite_uses_only_what_was_captured() {
        assert!(check_variables("f($A, $$$REST)", "g($$$REST, $A, $el, `${x}`)").is_ok());
        for (pattern, rewrite) in [("f($A)", "g($B)"), ("f($$$A)", "g($A)"), ("f($$$)", "g($$$)"), ("f($_X)", "$_X")] {
            assert!(check_variables(pattern, rewrite).is_err(), "{pattern} to {rewrite}");
        }
    }
}
