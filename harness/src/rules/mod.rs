//! Rule files: which of them apply, and what a thread is told of them.

mod budget;
mod explain;
mod front_matter;
mod glob;
#[cfg(test)]
mod properties;
mod rule;
mod scan;
mod sources;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use explain::{Broken, Explanation, Judged};
use rule::{Rule, fingerprint};
use scan::{Found, Project, Scan};
use sources::Switches;

use crate::text;

/// In bytes. Codex cuts a hook's whole context at 10,000.
pub const STANDING_BUDGET: usize = 6000;
pub const EDIT_BUDGET: usize = 4000;
/// More than a budget can show. The rest are counted, and come with the next edit.
const MOST_RULES: usize = 200;
const MOST_PROBLEMS: usize = 10;
const DENIED: &str = "this thread's sandbox does not allow reading it";

/// Fingerprints of what one thread has been given or told.
#[derive(Debug, Default, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Seen {
    rules: BTreeSet<u64>,
    problems: BTreeSet<u64>,
}

impl Seen {
    /// After compaction the model needs its rules again, but the user still knows the problems.
    pub fn forget_rules(&mut self) {
        self.rules.clear();
    }
}

#[derive(Debug, Default)]
pub struct Delivery {
    /// For the model.
    pub context: Option<String>,
    /// For the user.
    pub problems: Vec<String>,
}

pub struct Rules<'a> {
    cwd: PathBuf,
    home: Option<PathBuf>,
    can_read: &'a dyn Fn(&Path) -> bool,
    switches: Switches,
}

impl<'a> Rules<'a> {
    pub fn new(cwd: &Path, home: Option<&Path>, can_read: &'a dyn Fn(&Path) -> bool) -> Self {
        let switches = Switches::read(|name| std::env::var(name).ok());
        Self { cwd: cwd.to_owned(), home: home.map(Path::to_owned), can_read, switches }
    }

    /// Takes the `rules` setting.
    pub fn enabled(mut self, enabled: bool) -> Self {
        if !enabled {
            self.switches.turn_off("`rules = false` in omo.toml");
        }
        self
    }

    /// The rules that hold for all work from the thread's folder.
    pub fn standing(&self, seen: &mut Seen) -> Delivery {
        if !self.switches.standing {
            return Delivery::default();
        }
        let project = self.project();
        let scan = project.scan(project.folders_from(&project.cwd), &self.switches);
        let heading = "Standing rules, nearest first. Follow them in all your work here.";
        self.deliver(&project, &scan, |found, rule| found.is_standing(rule), heading, STANDING_BUDGET, seen)
    }

    /// The rules for files that were just edited.
    pub fn for_files(&self, edited: &[PathBuf], seen: &mut Seen) -> Delivery {
        if !self.switches.after_edits || edited.is_empty() {
            return Delivery::default();
        }
        let project = self.project();
        let targets: Vec<_> = edited.iter().map(|file| project.target(file)).collect();
        let folders = targets.iter().flat_map(|target| project.folders_from(target.folder()));
        let scan = project.scan(folders, &self.switches);
        let applies = |found: &Found, rule: &Rule| targets.iter().any(|target| found.judge(rule, target).applies());
        let heading = "Rules for the files you just edited, nearest first. Check that edit against them, and follow them from now on.";
        self.deliver(&project, &scan, applies, heading, EDIT_BUDGET, seen)
    }

    fn project(&self) -> Project {
        Project::around(&self.cwd, self.home.as_deref())
    }

    fn deliver(
        &self,
        project: &Project,
        scan: &Scan,
        applies: impl Fn(&Found, &Rule) -> bool,
        heading: &str,
        budget: usize,
        seen: &mut Seen,
    ) -> Delivery {
        let problem = |found: &Found, why: &str| format!("the rule {} is ignored: {why}", project.show(&found.path));
        let mut problems = self.switches.problems.clone();
        let (mut bodies, mut due, mut waiting) = (HashSet::new(), Vec::new(), 0);
        for found in &scan.found {
            match found.rule.as_ref() {
                Err(why) => problems.push(problem(found, if (self.can_read)(&found.real) { why } else { DENIED })),
                Ok(rule) if rule.body.is_empty() || seen.rules.contains(&rule.id) || bodies.contains(&rule.id) => {}
                Ok(rule) if !applies(found, rule) || scan.is_codex_guidance(found, rule) => {}
                Ok(_) if due.len() < MOST_RULES && !(self.can_read)(&found.real) => {
                    problems.push(problem(found, DENIED));
                }
                Ok(rule) => {
                    bodies.insert(rule.id);
                    if due.len() < MOST_RULES { due.push((project.show(&found.path), rule)) } else { waiting += 1 }
                }
            }
        }
        let context = (!due.is_empty()).then(|| {
            let (context, told) = budget::fit(heading, &due, waiting, budget);
            seen.rules.extend(told);
            context
        });
        Delivery { context, problems: untold(problems, seen) }
    }
}

/// Those past the limit are named the next time.
fn untold(problems: Vec<String>, seen: &mut Seen) -> Vec<String> {
    let mut new = problems.iter().filter(|problem| seen.problems.insert(fingerprint(problem)));
    let mut named: Vec<_> = new.by_ref().take(MOST_PROBLEMS).map(|problem| text::line(problem, 600)).collect();
    match problems.iter().filter(|problem| !seen.problems.contains(&fingerprint(problem))).count() {
        0 => {}
        more => named.push(format!("{more} more rule files are ignored; `omo rules` lists them")),
    }
    named
}
