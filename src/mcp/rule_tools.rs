//! The model's tool for rules.

use std::env;
use std::path::Path;

use anyhow::Result;
use omo_harness::check::Shell;
use omo_harness::rules::Rules;
use omo_harness::text;
use schemars::JsonSchema;
use serde::Deserialize;

use super::tool::Tool;
use crate::thread::Thread;

const MAX_REPLY_BYTES: usize = 12_000;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct File {
    /// Omit it to list every rule.
    #[serde(default)]
    path: String,
}

pub fn all() -> Vec<Tool> {
    vec![Tool::new("rules_explain", "Which rule files apply to a file, and why.", explain).read_only()]
}

fn explain(thread: &Thread, File { path }: File) -> Result<String> {
    let sandbox = thread.sandbox()?;
    let can_read = |path: &Path| sandbox.can_read(path);
    let rules = Rules::new(sandbox.cwd(), env::home_dir().as_deref(), &can_read).enabled(thread.settings.rules);
    let reply = if path.is_empty() { rules.list() } else { rules.explain(Path::new(&path)) }.to_string();
    if reply.len() <= MAX_REPLY_BYTES {
        return Ok(reply);
    }
    Ok(format!("{}\n`omo rules [file]` prints the whole list.", text::clip(&reply, MAX_REPLY_BYTES)))
}
