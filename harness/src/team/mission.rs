//! A mission file: one task on each line.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use omo_host::saved::as_unix_text;

use crate::pattern::pattern;
use crate::plan::{self, FaultCode, Spec};
use crate::workspace::Workspace;

const MAX_LINES: usize = 2000;

/// `file` has no link in it.
pub fn read(file: &Path) -> Result<Vec<Spec>> {
    let (folder, name) = file.parent().zip(file.file_name()).context("a mission is a file")?;
    let name = name.to_string_lossy();
    parse(&plan::read(&Workspace::open(folder)?, &name)?).with_context(|| format!("{name} cannot be run"))
}

/// A check follows its task as ``Verify: `command` ``, on the same line or the next.
pub fn parse(text: &str) -> Result<Vec<Spec>> {
    let marker = pattern!(r"^(?:(?:[-*+•]|[0-9]+[.)])\s+)?(?:\[[ xX\u{a0}]?\](?:\s+|$))?");
    let label = pattern!(r"(?i)(?:^|[\s|(])[*_]*verify[*_]*\s*[:：][*_]*\s*");
    let comments = pattern!(r"(?ms)^[ \t]*<!--.*?-->");
    let keep_lines = |found: &regex::Captures| "\n".repeat(found[0].matches('\n').count());
    let text = as_unix_text(text).replace('\r', "\n");
    let mut specs: Vec<Spec> = Vec::new();
    for (number, line) in (1..).zip(comments.replace_all(&text, keep_lines).lines()) {
        let is_indented = line.starts_with(char::is_whitespace);
        let line = marker.replace(line.trim(), "");
        if line.starts_with('#') || !line.chars().any(char::is_alphanumeric) {
            continue;
        }
        // "Verify: the docs are right" is a task.
        let is_check = |at: &regex::Match| line[at.end()..].starts_with('`') || (is_indented && at.start() == 0);
        let (task, check) = match label.find_iter(&line).find(is_check) {
            Some(at) => (line[..at.start()].trim_end_matches([' ', '|', '-', '—']), Some(&line[at.end()..])),
            None => (line.as_ref(), None),
        };
        if !task.is_empty() {
            ensure!(specs.len() < MAX_LINES, "it has more than {MAX_LINES} tasks; split it");
            specs.push(Spec { id: task_id(specs.len() + 1), title: task.to_owned(), ..Spec::default() });
        }
        if let Some(check) = check {
            let Some(spec) = specs.last_mut() else { bail!("line {number}: a check with no task; put it after one") };
            spec.checks.extend(commands(check).map_err(|why| anyhow::anyhow!("line {number}: {why}"))?);
        }
    }
    ensure!(!specs.is_empty(), "it has no task; write one on each line");
    Ok(specs)
}

pub(super) fn task_id(number: usize) -> String {
    format!("task-{number:03}")
}

/// As a plan would read them.
fn commands(check: &str) -> Result<Vec<String>, String> {
    let plan = plan::parse(&format!("## Todos\n- [ ] 1. Task\n  Verify: {check}\n"));
    match plan.faults.into_iter().find(|fault| fault.code != FaultCode::NoCheck) {
        Some(fault) => Err(fault.message),
        None => Ok(plan.items.into_iter().flat_map(|item| item.spec.checks).collect()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MISSION: &str = "# Tidy\n\n<!-- two\nlines -->\n- [ ] List what is unused\n- [x] Drop it | Verify: `make`\n\
        3) Test (verify: `a` and `b`)\n---\nVerify: that the docs are right\n  - **Verify:** `c`\n";

    fn read(text: &str) -> Vec<String> {
        parse(text).unwrap().iter().map(|spec| format!("{} {} {:?}", spec.id, spec.title, spec.checks)).collect()
    }

    #[test]
    fn each_line_is_a_task_and_may_have_checks() {
        let expected = [
            "task-001 List what is unused []",
            r#"task-002 Drop it ["make"]"#,
            r#"task-003 Test ["a", "b"]"#,
            r#"task-004 Verify: that the docs are right ["c"]"#,
        ];
        assert_eq!(read(MISSION), expected);
        assert_eq!(read(&format!("\u{feff}{}", MISSION.replace('\n', " \r\n"))), expected);
    }

    #[test]
    fn a_fault_names_its_line() {
        for (text, said) in [("# Only\n", "no task"), ("\nVerify: `a`", "line 2"), ("a\nb Verify: `c` fails", "line 2")]
        {
            assert!(parse(text).unwrap_err().to_string().contains(said), "{text}");
        }
    }
}
