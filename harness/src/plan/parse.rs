//! Which boxes are tasks, and what is wrong with the plan as a whole.

use std::collections::{HashMap, HashSet};

use super::boxes::{self, Checkbox};
use super::graph::{self, Ids};
use super::lines::{self, Kind, Line, folded};
use super::task::{self, Draft};
use super::{Fault, FaultCode, Item, MAX_BYTES, MAX_TASKS, Plan, labels};
use crate::pattern::pattern;

const EXAMPLE: &str = "\"- [ ] 1. Title\"";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Section {
    Todos,
    FinalWave,
}

/// A box that is in no other list item, with the lines under it.
struct Block<'a> {
    line: &'a Line<'a>,
    checkbox: Checkbox<'a>,
    body: &'a [Line<'a>],
    section: Option<Section>,
}

/// Reads any text, and reports all of its faults at once.
pub fn parse(text: &str) -> Plan {
    if text.len() as u64 > MAX_BYTES {
        return too_large(1, format!("the plan is larger than {} MB", MAX_BYTES >> 20));
    }
    let mut faults = Vec::new();
    let lines = lines::split(text, &mut faults);
    let has_sections = lines.iter().any(|line| line.kind == Kind::Heading(2) && section_named(line).is_some());
    let (mut items, mut references, mut explained) = (Vec::new(), Vec::new(), HashSet::new());
    for block in blocks(&lines, &mut faults) {
        let line = block.line.number;
        explained.insert(line);
        let id = match identify(&block, has_sections, items.len() + 1) {
            Ok(id) => id,
            Err((why, remedy)) => {
                faults.push(uncounted(line, why, remedy));
                continue;
            }
        };
        if items.len() == MAX_TASKS {
            return too_large(line, format!("the plan has more than {MAX_TASKS} tasks"));
        }
        let mut draft = task::read(id, block.line, &block.checkbox.rest, block.body);
        require_proof(&mut draft, &block);
        faults.append(&mut draft.faults);
        explained.extend(draft.check_lines);
        references.push(draft.references);
        items.push(Item { spec: draft.spec, ticked: block.checkbox.ticked, line, mark: block.checkbox.mark });
    }
    faults.extend(lines.iter().filter(|line| !explained.contains(&line.number)).filter_map(stray_box));
    let ids = Ids::of(&items);
    for (item, references) in items.iter_mut().zip(references) {
        item.spec.blocked_by = ids.resolve(&item.spec.id, &references, &mut faults);
    }
    faults.extend(duplicates(&items));
    faults.extend(graph::cycles(&items));
    faults.extend(nothing_to_run(&items, &faults));
    faults.sort_by_key(|fault| fault.line);
    faults.dedup();
    Plan { items, faults }
}

fn too_large(line: usize, cause: String) -> Plan {
    Plan { items: Vec::new(), faults: vec![Fault::new(line, FaultCode::TooLarge, cause, "split it into several")] }
}

fn section_named(heading: &Line) -> Option<Section> {
    let name = folded(&heading.text);
    match pattern!(r"\(.*\)").replace(&name, "").replace(|part: char| !part.is_alphabetic(), "").as_str() {
        "todos" => Some(Section::Todos),
        "finalverificationwave" => Some(Section::FinalWave),
        _ => None,
    }
}

fn blocks<'a>(lines: &'a [Line<'a>], faults: &mut Vec<Fault>) -> Vec<Block<'a>> {
    let mut blocks = Vec::new();
    // The open task sections with their levels, and the indent of the list item that is open.
    let (mut sections, mut item_indent) = (Vec::new(), None);
    let mut rest = lines;
    while let Some((line, below)) = rest.split_first() {
        rest = below;
        let section = sections.last().map(|(section, _)| *section);
        if let Kind::Heading(level) = line.kind {
            sections.retain(|(_, opened)| *opened < level);
            sections.extend(section_named(line).map(|section| (section, level)));
            item_indent = None;
        } else if line.kind == Kind::Text && !line.is_blank() {
            let is_nested = item_indent.is_some_and(|indent| line.indent > indent + 1);
            if let Some(checkbox) = boxes::read(line).filter(|_| !is_nested) {
                let body;
                (body, rest) = below.split_at(body_length(line, below));
                blocks.push(Block { line, checkbox, body, section });
                item_indent = None;
                continue;
            }
            if !is_nested {
                item_indent = line.list_entry().map(|_| line.indent);
            }
            let has_check = || labels::on_line(line).iter().any(|field| field.label.is_check());
            if section.is_some() && has_check() {
                let (cause, remedy) = ("this check is under no task, so it is not run", "indent it right under a box");
                faults.push(Fault::new(line.number, FaultCode::UnclearCheck, cause, remedy));
            }
        }
    }
    blocks
}

/// What is indented belongs to the box. So does a label that is not, and whatever clings to it.
fn body_length(owner: &Line, below: &[Line]) -> usize {
    let (mut last, mut length) = (owner, 0);
    for (at, line) in below.iter().enumerate().filter(|(_, line)| !line.is_blank()) {
        let is_indented = line.indent > owner.indent;
        let is_announced = last.text.trim_end_matches(['*', '_']).ends_with([':', '：']);
        let belongs = match line.kind {
            Kind::Code => true,
            Kind::Fence { .. } => is_indented || is_announced,
            // An indented `# comment` is no heading.
            Kind::Heading(_) => is_indented && section_named(line).is_none() && !line.text.starts_with("##"),
            Kind::Text if boxes::read(line).is_some() => line.indent > owner.indent + 1,
            Kind::Text if is_indented || task::has_known_label(line) => true,
            Kind::Text if boxes::looks_like_one(&line.text) => false,
            Kind::Text => match line.list_entry() {
                Some(entry) => at == length && (entry.starts_with('`') || labels::field(entry).is_some()),
                None => at == length || last.indent == line.indent && length > 0 && labels::field(&line.text).is_some(),
            },
        };
        if !belongs {
            break;
        }
        (last, length) = (line, at + 1);
    }
    length
}

/// The task's id, or why the box is no task and what to do.
fn identify(block: &Block, has_sections: bool, position: usize) -> Result<String, (&'static str, String)> {
    let Checkbox { id, list_number, .. } = &block.checkbox;
    if !has_sections {
        return Ok(id.clone().unwrap_or_else(|| position.to_string()));
    }
    let Some(section) = block.section else {
        let remedy = "move it under \"## Todos\" or \"## Final verification wave\", or make it a plain bullet";
        return Err(("it is outside the task sections", remedy.to_owned()));
    };
    let letter = if section == Section::FinalWave { "F" } else { "" };
    let id = id.clone().or_else(|| list_number.map(|number| format!("{letter}{number}")));
    id.ok_or_else(|| ("it has no id", format!("number it, as in \"- [ ] {letter}1. Title\"")))
}

fn require_proof(draft: &mut Draft, block: &Block) {
    let spec = &mut draft.spec;
    if !spec.checks.is_empty() {
        return;
    }
    spec.manual_qa |= block.section == Some(Section::FinalWave) || graph::is_final(&spec.id);
    // A check that could not be read has a fault of its own.
    if !spec.manual_qa && draft.check_lines.is_empty() {
        let remedy = "add a line under it such as Verify: `cargo test`, or a QA: line if no command can tell";
        let cause = format!("task {} has no check", spec.id);
        draft.faults.push(Fault::new(block.line.number, FaultCode::NoCheck, cause, remedy));
    }
}

fn uncounted(line: usize, why: &str, remedy: String) -> Fault {
    Fault::new(line, FaultCode::UncountedBox, format!("this box would not be counted, because {why}"), remedy)
}

fn stray_box(line: &Line) -> Option<Fault> {
    if line.kind != Kind::Text {
        None
    } else if boxes::read(line).is_some() {
        let remedy = "unindent it to make it a task, or make it a plain bullet";
        Some(uncounted(line.number, "it is indented under another item", remedy.to_owned()))
    } else {
        let remedy = || format!("start the line as in {EXAMPLE}");
        boxes::looks_like_one(&line.text).then(|| uncounted(line.number, "it does not start a list item", remedy()))
    }
}

fn duplicates(items: &[Item]) -> impl Iterator<Item = Fault> {
    let mut first_lines = HashMap::new();
    items.iter().filter_map(move |Item { spec, line, .. }| {
        let first = *first_lines.entry(&spec.id).or_insert(*line);
        (first != *line).then(|| {
            let cause = format!("the task on line {first} also has the id {}", spec.id);
            Fault::new(*line, FaultCode::DuplicateId, cause, "give every box a number of its own")
        })
    })
}

fn nothing_to_run(items: &[Item], faults: &[Fault]) -> Option<Fault> {
    let Some(first) = items.first() else {
        let remedy = format!("write each as {EXAMPLE} under \"## Todos\" (`omo plan new` prints a template)");
        return Some(Fault::new(1, FaultCode::NoTasks, "the plan has no tasks", remedy));
    };
    let is_said = faults.iter().any(|fault| fault.code == FaultCode::NoCheck);
    (!is_said && items.iter().all(|item| item.spec.checks.is_empty())).then(|| {
        let remedy = "give at least one task a line such as Verify: `cargo test`";
        Fault::new(first.line, FaultCode::NoCheck, "no task has a check, so omo could verify nothing", remedy)
    })
}
