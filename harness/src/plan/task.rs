//! One task, from its box and the lines under it.

use std::collections::HashSet;

use super::command::{self, Reading};
use super::fault::quoted;
use super::labels::{self, Field, Label};
use super::lines::{Kind, Line, single_spaced};
use super::values::{self, Reference};
use super::{Fault, FaultCode, Spec};
use crate::pattern::pattern;

/// A task whose dependencies are not yet looked up.
#[derive(Default)]
pub struct Draft {
    pub spec: Spec,
    /// Each with its line.
    pub references: Vec<(usize, Reference)>,
    pub faults: Vec<Fault>,
    /// Lines that were read as checks, so that a box on one is no lost task.
    pub check_lines: HashSet<usize>,
}

/// `heading` is what follows the id on the box's line.
pub fn read(id: String, line: &Line, heading: &str, body: &[Line]) -> Draft {
    let mut draft = Draft::default();
    draft.spec.id = id;
    draft.spec.details = details(body);
    let segments = labels::segments(heading);
    draft.read_title(line.number, segments[0]);
    for field in segments[1..].iter().filter_map(|segment| labels::field(segment)) {
        draft.read_field(line, &field, &[]);
    }
    let mut rest = body;
    while let Some((line, below)) = rest.split_first() {
        rest = below;
        let fields = labels::on_line(line);
        for (number, field) in (1..).zip(&fields) {
            let used = draft.read_field(line, field, if number == fields.len() { below } else { &[] });
            rest = &below[used..];
        }
    }
    for list in [&mut draft.spec.checks, &mut draft.spec.inputs] {
        let mut seen = HashSet::new();
        list.retain(|entry| seen.insert(entry.clone()));
    }
    draft
}

fn details(body: &[Line]) -> String {
    let margin = body.iter().filter(|line| !line.is_blank()).map(|line| line.indent).min().unwrap_or(0);
    let lines = body.iter().map(|line| {
        let indent = if line.is_blank() { 0 } else { line.indent - margin };
        " ".repeat(indent) + &line.text
    });
    lines.collect::<Vec<_>>().join("\n").trim_matches('\n').to_owned()
}

impl Draft {
    fn read_title(&mut self, line: usize, title: &str) {
        let note = || {
            pattern!(
                r"(?i)[(（](?<before>[^()]*,\s*)?(?:depends[\s_-]on|blocked[\s_-]by)\s*[:：]",
                r"(?<value>[^()）]*?)(?<after>,\s*\w+\s*:[^()]*)?[)）]",
            )
        };
        let mut title = title.to_owned();
        if let Some(found) = title.contains([':', '：']).then(|| note().captures(&title)).flatten() {
            self.read_value(line, Label::BlockedBy, &found["value"]);
            if found.name("before").or(found.name("after")).is_none() {
                title = title.replacen(&found[0], "", 1);
            }
        }
        let title = single_spaced(&title);
        let bold = title.strip_prefix("**").and_then(|rest| rest.strip_suffix("**"));
        self.spec.title =
            bold.filter(|inside| !inside.is_empty() && !inside.contains('*')).unwrap_or(&title).trim().to_owned();
    }

    /// Returns how many of the lines below belong to the field.
    fn read_field(&mut self, line: &Line, field: &Field, below: &[Line]) -> usize {
        match field.label {
            Label::Other => 0,
            Label::Verify | Label::Acceptance => self.read_checks(line, field, below),
            Label::Qa if field.value.is_empty() => {
                // The steps of a scenario may have labels of their own, which are not the task's.
                let steps = below.iter().take_while(|step| step.indent > line.indent || !has_known_label(step));
                let steps = &below[..steps.count()];
                let first = steps.iter().find(|step| !step.is_blank());
                self.spec.manual_qa |= first.is_some_and(|step| {
                    let is_beside =
                        step.indent <= line.indent && step.list_entry().is_some() == line.list_entry().is_some();
                    !(is_beside && is_other_topic(step) || step.kind == Kind::Text && values::is_none(&step.text))
                });
                steps.len()
            }
            label if field.value.is_empty() => {
                let entries: Vec<_> = below.iter().map_while(|entry| sub_entry(line, entry)).collect();
                self.read_value(line.number, label, &entries.join(", "));
                entries.len()
            }
            label => {
                let (value, used) = match label {
                    Label::BlockedBy | Label::Inputs if field.value.ends_with(',') => wrapped(field.value, below),
                    _ => (field.value.to_owned(), 0),
                };
                self.read_value(line.number, label, &value);
                used
            }
        }
    }

    fn read_value(&mut self, line: usize, label: Label, value: &str) {
        if values::is_none(value) {
            return;
        }
        let spec = &mut self.spec;
        let (what, outcome) = match label {
            Label::Tier => ("a tier", values::tier(value).and_then(|tier| set_once(&mut spec.tier, tier))),
            Label::Timeout => {
                ("a timeout", values::timeout_secs(value).and_then(|secs| set_once(&mut spec.timeout_secs, secs)))
            }
            Label::Inputs => ("inputs", values::inputs(value).map(|globs| spec.inputs.extend(globs))),
            Label::BlockedBy => {
                let found = values::references(value);
                ("dependencies", found.map(|found| self.references.extend(found.into_iter().map(|one| (line, one)))))
            }
            Label::Qa => return spec.manual_qa = true,
            Label::Verify | Label::Acceptance | Label::Other => return,
        };
        if let Err(remedy) = outcome {
            let code = if label == Label::BlockedBy { FaultCode::UnknownDependency } else { FaultCode::BadValue };
            self.faults.push(Fault::new(line, code, format!("{} cannot be used as {what}", quoted(value)), remedy));
        }
    }

    fn read_checks(&mut self, line: &Line, field: &Field, below: &[Line]) -> usize {
        self.check_lines.insert(line.number);
        if command::speaks_of_failure(field.note) {
            self.add(command::meant_to_fail(line.number, field.value));
            return 0;
        }
        let (sentence, mut used) = wrapped(field.value, below);
        let is_heading = !sentence.contains('`') && command::is_lead_in(&sentence);
        // Without backticks, nothing says where a command of several lines would end.
        let bare = field.label == Label::Verify && used <= usize::from(field.value.is_empty());
        if !is_heading && !self.add(command::in_sentence(line.number, &sentence, bare)) {
            // What follows "`cat out` prints:" is output.
            return used;
        }
        let start = used;
        while let Some(at) = (used..below.len()).find(|at| !below[*at].is_blank()) {
            let (next, rest) = (&below[at], &below[at + 1..]);
            let (reading, more) = if let Kind::Fence { language, code } = &next.kind {
                if !is_heading || used > start {
                    let cause = "this block follows another check, so it may be output and is not run";
                    let remedy = "give a script a Verify: line of its own, and test output with grep -q";
                    self.faults.push(Fault::new(next.number, FaultCode::UnclearCheck, cause, remedy));
                    break;
                }
                let inside = rest.iter().take_while(|line| line.kind == Kind::Code).count();
                let (after, more) = wrapped("", &rest[inside..]);
                (command::in_fence(next.number, language, code.as_deref().unwrap_or_default(), &after), inside + more)
            } else if let Some(entry) = sub_entry(line, next).filter(|entry| is_heading || entry.starts_with('`')) {
                let (sentence, more) = wrapped(entry, rest);
                let nested = rest[more..].iter().take_while(|line| line.indent > next.indent && !line.is_blank());
                let said: Vec<_> =
                    [&sentence].into_iter().chain(nested.map(|line| &line.text)).map(String::as_str).collect();
                self.check_lines.insert(next.number);
                (command::in_sentence(next.number, &said.join(" "), false), more + said.len() - 1)
            } else {
                break;
            };
            self.add(reading);
            used = at + 1 + more;
        }
        if is_heading && used == start {
            self.add(command::no_command(line.number));
        }
        used
    }

    /// Returns whether all of it was understood.
    fn add(&mut self, reading: Reading) -> bool {
        self.spec.checks.extend(reading.commands);
        reading.fault.map(|fault| self.faults.push(fault)).is_none()
    }
}

fn set_once<T: Copy + PartialEq>(slot: &mut Option<T>, value: T) -> Result<(), String> {
    if *slot.get_or_insert(value) == value {
        Ok(())
    } else {
        Err("the task already has another, so keep one".to_owned())
    }
}

pub fn has_known_label(line: &Line) -> bool {
    labels::on_line(line).iter().any(|field| field.label != Label::Other)
}

/// A label of the usual plan layout that omo leaves to readers.
fn is_other_topic(line: &Line) -> bool {
    let topic =
        pattern!(r"(?i)^[*_]*(?:commit|references|parallelization|blocks|what to do|must not do)\b[^:：]*[:：]");
    topic.is_match(line.list_entry().unwrap_or(&line.text))
}

/// The text of `line`, if it is an entry of a list right under `label`.
fn sub_entry<'a>(label: &Line, line: &'a Line) -> Option<&'a str> {
    let is_under = line.indent > label.indent || line.indent == label.indent && label.list_entry().is_none();
    line.list_entry().filter(|_| is_under && !has_known_label(line) && !is_other_topic(line))
}

/// A sentence together with the lines it was wrapped onto, and their number.
fn wrapped(start: &str, below: &[Line]) -> (String, usize) {
    let (mut sentence, mut used) = (start.to_owned(), 0);
    let mut backticks = start.matches('`').count();
    for line in below.iter().take_while(|line| line.kind == Kind::Text && !line.is_blank()) {
        let entry = line.list_entry();
        let text = entry.unwrap_or(&line.text);
        let is_expectation = pattern!(r"(?i)^[*_]*(?:expect|exit|should\b|must (?:fail|exit|print))").is_match(text);
        let is_open = backticks % 2 == 1 || sentence.ends_with(',');
        let may_go_on = is_open
            || (backticks > 0 || start.is_empty())
                && text.starts_with(|first: char| first.is_lowercase() || first == '`');
        if !(is_expectation || may_go_on && entry.is_none() && labels::field(text).is_none()) {
            break;
        }
        sentence.extend([" ", text]);
        backticks += text.matches('`').count();
        used += 1;
    }
    (sentence.trim().to_owned(), used)
}
