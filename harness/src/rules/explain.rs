//! Which rules apply to a file and why, for `omo rules` and `rules_explain`.

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::rule::{Rule, Target, Verdict};
use super::scan::{Found, Project, Scan};
use super::{DENIED, Rules};
use crate::text;

#[derive(Debug, Default, Serialize)]
pub struct Explanation {
    pub root: String,
    /// `None` in the list of all rules.
    pub file: Option<String>,
    /// In the order of delivery.
    pub rules: Vec<Judged>,
    pub broken: Vec<Broken>,
    pub notes: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Judged {
    pub path: String,
    pub source: &'static str,
    pub description: String,
    pub globs: Vec<String>,
    pub bytes: usize,
    /// To the file; with no file, to any.
    pub applies: bool,
    pub why: String,
}

#[derive(Debug, Serialize)]
pub struct Broken {
    pub path: String,
    pub problem: String,
}

impl Rules<'_> {
    /// `file` is absolute or from the thread's folder, and need not exist.
    pub fn explain(&self, file: &Path) -> Explanation {
        let project = self.project();
        let target = project.target(file);
        let scan = project.scan(project.folders_from(target.folder()), &self.switches);
        let mut explanation = self.explanation(&project, &scan, Some(&target));
        if !target.is_inside {
            explanation.notes.push("The file is outside the project, so only the user's own rules count.".to_owned());
        }
        if target.path.is_dir() {
            explanation.notes.push("This is a folder, and globs are tried on files: name a file in it.".to_owned());
        }
        explanation
    }

    /// Every rule in the project, and the user's own.
    pub fn list(&self) -> Explanation {
        let project = self.project();
        let folders = project.all_folders();
        let folders = folders.iter().map(PathBuf::as_path).chain(project.folders_from(&project.cwd));
        self.explanation(&project, &project.scan(folders, &self.switches), None)
    }

    fn explanation(&self, project: &Project, scan: &Scan, target: Option<&Target>) -> Explanation {
        let skipped = scan
            .skipped
            .iter()
            .map(|folder| format!("{} is skipped for its name; rename it if it holds rules.", project.show(folder)));
        let mut explanation = Explanation {
            root: project.root.display().to_string(),
            file: target.map(|target| target.name.clone()),
            notes: self.switches.notes.iter().chain(&self.switches.problems).cloned().chain(skipped).collect(),
            ..Explanation::default()
        };
        let mut first_with_body = HashMap::new();
        for found in &scan.found {
            let path = project.show(&found.path);
            let rule = match (found.rule.as_ref(), (self.can_read)(&found.real)) {
                (Ok(rule), true) => rule,
                (rule, is_readable) => {
                    let problem = rule.as_ref().err().filter(|_| is_readable).map_or(DENIED, String::as_str).to_owned();
                    explanation.broken.push(Broken { path, problem });
                    continue;
                }
            };
            let (mut applies, mut why) = reason(scan, found, rule, target);
            if applies && target.is_some() {
                let first = first_with_body.entry(rule.id).or_insert_with(|| path.clone());
                if *first != path {
                    (applies, why) = (false, format!("the same text as {first}, which is sent"));
                }
            }
            explanation.rules.push(Judged {
                path,
                source: found.source.name,
                description: rule.description.clone(),
                globs: rule.globs.iter().map(|glob| glob.written.clone()).collect(),
                bytes: rule.body.len(),
                applies,
                why,
            });
        }
        explanation
    }
}

fn reason(scan: &Scan, found: &Found, rule: &Rule, target: Option<&Target>) -> (bool, String) {
    let never = |why: &str| (false, why.to_owned());
    if rule.body.is_empty() {
        return never("it has no text");
    }
    if scan.is_codex_guidance(found, rule) {
        return never("it has the text of an AGENTS.md, which is Codex's to load");
    }
    if !found.is_standing(rule) && rule.globs.iter().all(|glob| glob.is_veto) {
        return never("it names no files; add `globs: <pattern>` or `alwaysApply: true` to its front matter");
    }
    let globs = text::listed(rule.globs.iter().map(|glob| format!("`{}`", glob.written)), 8);
    let scope = found.scope.as_deref().filter(|scope| !scope.is_empty());
    let under = scope.map(|scope| format!(" under {scope}")).unwrap_or_default();
    let verdict = target.map(|target| found.judge(rule, target));
    let why = match &verdict {
        None if !found.is_standing(rule) => format!("after an edit of {globs}{under}"),
        None | Some(Verdict::Always) => format!("always{under}"),
        Some(Verdict::Matched(glob, form)) => format!("`{}` matches {form}", glob.written),
        Some(Verdict::Vetoed(glob, form)) => format!("`{}` excludes {form}", glob.written),
        Some(Verdict::NoMatch) => format!("no match for {globs}"),
        Some(Verdict::Elsewhere) => format!("only{under}"),
    };
    (verdict.is_none_or(|verdict| verdict.applies()), why)
}

impl fmt::Display for Explanation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rules = |applies| {
            let chosen = self.rules.iter().filter(move |rule| rule.applies == applies);
            chosen.map(|rule| (&rule.path, &rule.why)).collect::<Vec<_>>()
        };
        let broken = self.broken.iter().map(|broken| (&broken.path, &broken.problem)).collect();
        let (subject, sent, unsent) = match &self.file {
            Some(file) => (format!("for {} in {}", text::line(file, 600), self.root), "Apply", "Do not apply"),
            None => (format!("in {}", self.root), "In use", "Never sent"),
        };
        if self.rules.is_empty() && self.broken.is_empty() {
            writeln!(out, "No rules {subject}. Add one as .omo/rules/<name>.md.")?;
        } else {
            writeln!(out, "Rules {subject}")?;
        }
        self.notes.iter().try_for_each(|note| writeln!(out, "{}", text::line(note, 600)))?;
        for (heading, rows) in [(sent, rules(true)), ("Broken, so ignored", broken), (unsent, rules(false))] {
            if !rows.is_empty() {
                writeln!(out, "\n{heading}:")?;
            }
            rows.iter().try_for_each(|(path, why)| writeln!(out, "  {path}: {}", text::line(why, 600)))?;
        }
        Ok(())
    }
}
