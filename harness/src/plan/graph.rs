//! Dependencies between tasks.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::ops::Range;

use super::fault::{MOST_NAMES, quoted};
use super::values::Reference;
use super::{Fault, FaultCode, Item, Spec};
use crate::text::joined;

/// Indexes into `specs`: each after those it depends on, and otherwise as given. Unknown ids are ignored, and tasks
/// that a cycle holds up come last.
pub fn order(specs: &[&Spec]) -> Vec<usize> {
    let (mut order, stuck) = sort(&edges(specs));
    order.extend((0..specs.len()).filter(|at| stuck[*at]));
    order
}

/// For each task, those it depends on.
fn edges(specs: &[&Spec]) -> Vec<Vec<usize>> {
    let index: HashMap<_, _> = specs.iter().enumerate().rev().map(|(at, spec)| (&spec.id, at)).collect();
    specs.iter().map(|spec| spec.blocked_by.iter().filter_map(|id| index.get(id).copied()).collect()).collect()
}

/// The tasks that can be ordered, and for each task whether it cannot.
fn sort(edges: &[Vec<usize>]) -> (Vec<usize>, Vec<bool>) {
    let mut waiting: Vec<_> = edges.iter().map(Vec::len).collect();
    let mut dependents = vec![Vec::new(); edges.len()];
    for (task, needs) in edges.iter().enumerate() {
        needs.iter().for_each(|need| dependents[*need].push(task));
    }
    let mut ready: BinaryHeap<_> = (0..edges.len()).filter(|task| waiting[*task] == 0).map(Reverse).collect();
    let mut order = Vec::with_capacity(edges.len());
    while let Some(Reverse(task)) = ready.pop() {
        order.push(task);
        for &dependent in &dependents[task] {
            waiting[dependent] -= 1;
            if waiting[dependent] == 0 {
                ready.push(Reverse(dependent));
            }
        }
    }
    (order, waiting.into_iter().map(|count| count > 0).collect())
}

/// One fault for each cycle, leaving out those that share a task with one already named.
pub fn cycles(items: &[Item]) -> Vec<Fault> {
    let edges = edges(&items.iter().map(|item| &item.spec).collect::<Vec<_>>());
    let (_, mut unexplored) = sort(&edges);
    let mut untried: Vec<_> = edges.iter().map(|needs| needs.iter()).collect();
    let mut depth_of = vec![None; items.len()];
    let mut faults = Vec::new();
    for start in 0..items.len() {
        let mut path = Vec::from_iter(unexplored[start].then_some(start));
        while let Some(&task) = path.last() {
            depth_of[task] = Some(path.len() - 1);
            let Some(&need) = untried[task].find(|need| unexplored[**need]) else {
                unexplored[task] = false;
                path.pop();
                continue;
            };
            let Some(depth) = depth_of[need] else {
                path.push(need);
                continue;
            };
            let ids: Vec<_> = path[depth..].iter().chain([&need]).map(|at| &items[*at].spec.id).collect();
            let cause = format!("these tasks wait for each other: {}", joined(&ids, " -> ", MOST_NAMES));
            faults.push(Fault::new(items[need].line, FaultCode::Cycle, cause, "remove one of these dependencies"));
            path.drain(depth..).for_each(|task| unexplored[task] = false);
        }
    }
    faults
}

/// A plan's ids in natural order (`2`, `10`, `F1`), so that a range of tasks is a slice.
pub struct Ids(Vec<(Key, String)>);

/// The letters in front, the numbers, and the letter behind.
type Key = (String, Vec<u64>, String);

fn key(id: &str) -> Key {
    let numbered = id.trim_start_matches(char::is_alphabetic);
    let numbers = numbered.trim_end_matches(char::is_alphabetic);
    match numbers.split('.').map(str::parse).collect() {
        Ok(parsed) => (id[..id.len() - numbered.len()].to_owned(), parsed, numbered[numbers.len()..].to_owned()),
        Err(_) => (String::new(), Vec::new(), id.to_owned()),
    }
}

pub fn is_final(id: &str) -> bool {
    id.strip_prefix('F').is_some_and(|number| number.starts_with(char::is_numeric))
}

impl Ids {
    pub fn of(items: &[Item]) -> Self {
        let mut ids: Vec<_> = items.iter().map(|item| (key(&item.spec.id), item.spec.id.clone())).collect();
        ids.sort();
        ids.dedup();
        Self(ids)
    }

    /// The ids that task `own` names, each once.
    pub fn resolve(&self, own: &str, references: &[(usize, Reference)], faults: &mut Vec<Fault>) -> Vec<String> {
        let (mut spans, mut every_todo) = (Vec::new(), false);
        for (line, reference) in references {
            match reference {
                Reference::EveryTodo => every_todo = true,
                Reference::Span(first, last) => match self.span(first, last) {
                    Ok(span) => spans.push(span),
                    Err(cause) => {
                        let remedy = "name a task that is counted, or remove the dependency";
                        faults.push(Fault::new(*line, FaultCode::UnknownDependency, cause, remedy));
                    }
                },
            }
        }
        spans.sort_by_key(|span| Reverse(span.start));
        let mut covered = 0;
        let named = self.0.iter().enumerate().filter(|(at, (_, id))| {
            while let Some(span) = spans.pop_if(|span| span.start <= *at) {
                covered = covered.max(span.end);
            }
            *at < covered || every_todo && id != own && !is_final(id)
        });
        named.map(|(_, (_, id))| id.clone()).collect()
    }

    fn span(&self, first: &str, last: &str) -> Result<Range<usize>, String> {
        let start = self.position(first)?;
        let letters = |at: usize| &self.0[at].0.0;
        let end = self.position(&format!("{}{last}", letters(start))).or_else(|_| self.position(last))?;
        if start > end || letters(start) != letters(end) {
            return Err(format!("{} is no range of tasks", quoted(&format!("{first}-{last}"))));
        }
        Ok(start..end + 1)
    }

    /// `1` also finds `T1`, and the reverse.
    fn position(&self, id: &str) -> Result<usize, String> {
        let find = |id: &str| {
            let wanted = key(id);
            self.0.binary_search_by(|(key, _)| key.cmp(&wanted)).ok()
        };
        let other = || id.strip_prefix('T').map_or_else(|| format!("T{id}"), str::to_owned);
        find(id).or_else(|| find(&other())).ok_or_else(|| format!("no task has the id {}", quoted(id)))
    }
}
