//! The model's tools for the project's decisions and wiki.

use anyhow::Result;
use omo_harness::decisions::{self, Filter, NewDecision, Request, Target};
use omo_harness::engine::Caller;
use omo_harness::notes::MODEL_BUDGET;
use omo_harness::wiki::{NewPage, PageName, Search, Wiki};
use schemars::JsonSchema;
use serde::Deserialize;

use super::tool::{Nothing, Tool};
use crate::thread::Thread;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Amendment {
    action: Action,
    /// The decision's id. To resolve a correction, the correction's.
    id: String,
    /// Why it is void, or what shows the defect or its fix.
    reason: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Action {
    Void,
    OpenCorrection,
    ResolveCorrection,
}

pub fn all() -> Vec<Tool> {
    vec![
        Tool::new("decisions_recall", "Project memory: what was decided before. Look before asking the user.", recall)
            .read_only(),
        Tool::new(
            "decisions_record",
            "Project memory: record a decision, or supersede one.",
            |thread, new: NewDecision| change(thread, Request::Record(new)),
        ),
        Tool::new("decisions_amend", "Project memory: void a decision, or open or resolve a correction to it.", amend),
        Tool::new("wiki_query", "Project memory: search or list the wiki's pages.", |thread, search: Search| {
            Ok(wiki(thread)?.search(&search)?.for_model())
        })
        .read_only(),
        Tool::new("wiki_read", "Project memory: read a wiki page.", |thread, PageName { page }| {
            Ok(wiki(thread)?.read(&page)?.for_model())
        })
        .read_only(),
        Tool::new("wiki_add", "Project memory: add a wiki page, or append to one.", |thread, page: NewPage| {
            Ok(Wiki::open(writer(thread)?)?.add(page)?.to_string())
        }),
        Tool::new(
            "wiki_lint",
            "Project memory: find the wiki's broken links and stale pages.",
            |thread, Nothing {}| Ok(wiki(thread)?.lint()?.worded(MODEL_BUDGET)),
        )
        .read_only(),
    ]
}

fn recall(thread: &Thread, filter: Filter) -> Result<String> {
    Ok(decisions::recall(thread.turn()?.caller, &filter)?.for_model())
}

fn amend(thread: &Thread, Amendment { action, id, reason }: Amendment) -> Result<String> {
    let request = match action {
        Action::Void => Request::Void { decision: id, reason },
        Action::OpenCorrection => {
            Request::OpenCorrection { target: Target::Decision(id), scope: None, evidence: vec![reason] }
        }
        Action::ResolveCorrection => Request::ResolveCorrection { correction: id, evidence: vec![reason] },
    };
    change(thread, request)
}

fn change(thread: &Thread, request: Request) -> Result<String> {
    let outcome = decisions::change(writer(thread)?, request)?;
    Ok(outcome.warnings.iter().fold(outcome.to_string(), |text, warning| format!("{text}\nWarning: {warning}")))
}

fn wiki<'a>(thread: &'a Thread) -> Result<Wiki<'a>> {
    Wiki::open(thread.turn()?.caller)
}

fn writer<'a>(thread: &'a Thread) -> Result<Caller<'a>> {
    let turn = thread.turn()?;
    turn.ensure_may_edit()?;
    Ok(turn.caller)
}
