//! `plan`.

use std::path::Path;

use anyhow::{Context, Result};
use clap::Subcommand;
use omo_harness::plan::{self, Fault};
use omo_harness::workspace::Workspace;
use serde_json::json;

use super::output::Output;
use super::runs::{Here, RunName};

#[derive(Subcommand)]
pub enum PlanCommand {
    /// List every fault of a plan, without running anything
    Check {
        /// A path, or the name of a plan in .omo/plans or plans (default: the only open one)
        plan: Vec<String>,
    },
    /// Print a plan to start from
    New {
        /// The plan's heading
        title: Vec<String>,
    },
    /// Accept the model's changes to an open run's checks and tasks
    Accept(RunName),
}

impl PlanCommand {
    pub fn run(self, here: &Here, output: Output) -> Result<bool> {
        match self {
            Self::Accept(name) => name.accept(here, output),
            Self::Check { plan } => check(&plan.join(" "), output),
            Self::New { title } => {
                let template = plan::template(&title.join(" "));
                output.print(&json!({ "template": template }), |_| template.clone()).map(|()| true)
            }
        }
    }
}

fn check(wanted: &str, output: Output) -> Result<bool> {
    let (path, text) = load(wanted)?;
    let plan = plan::parse(&text);
    let faults = plan.faults.iter().map(|fault @ Fault { line, code, message }| {
        json!({ "line": line, "code": code, "fatal": fault.is_fatal(), "message": message })
    });
    let ok = plan.faults.is_empty();
    let report = json!({ "plan": path, "ok": ok, "faults": faults.collect::<Vec<_>>(), "tasks": plan.items });
    output.print(&report, |_| plan.verdict(&path))?;
    Ok(ok)
}

/// The path to show, and the text. A file that the user names may be anywhere.
fn load(wanted: &str) -> Result<(String, String)> {
    let typed = wanted.trim_start_matches('@');
    if typed.contains(['/', '\\', '.']) && Path::new(typed).is_file() {
        let file = Path::new(typed).canonicalize()?;
        let parts = file.parent().zip(file.file_name().and_then(|name| name.to_str()));
        let (folder, name) = parts.with_context(|| format!("{typed} leads to a name that is not UTF-8; rename it"))?;
        return Ok((typed.to_owned(), plan::read(&Workspace::open(folder)?, name)?));
    }
    let workspace = Workspace::around(Path::new("."))?;
    let path = plan::find(&workspace, wanted)?;
    let text = plan::read(&workspace, &path)?;
    Ok((path, text))
}
