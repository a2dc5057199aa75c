//! Checks on what the bootstrap provides.

use std::process::Command;

use anyhow::Result;
use omo_host::hint::TERMINAL;
use omo_host::lock::Lock;
use serde_json::json;

use super::Status::{Degraded, Failed, Ok as Fine, Pending};
use super::{Check, Facts};
use crate::describe_tool;
use crate::plugin::Plugin;
use crate::receipt::Ownership;
use crate::rpc::Peer;
use crate::setup::{self, link, roles};
use crate::tools::Tool;
use crate::transcript::Transcript;

pub(super) fn checks(facts: &Facts) -> Vec<Check> {
    let with_plugin = |id, check: fn(&Facts, &Plugin) -> Check| match &facts.plugin {
        Some(plugin) => check(facts, plugin),
        None => facts.missing(id, "waits for the plugin"),
    };
    vec![
        with_plugin("mcp", mcp),
        bootstrap(facts),
        with_plugin("roles", roles),
        command_link(facts),
        tool(facts, "node", Tool::Node, "Node-based language servers and browser checks need it"),
        tool(facts, "ast_grep", Tool::AstGrep, "structural search needs it"),
        git_bash(facts),
    ]
}

fn mcp(facts: &Facts, plugin: &Plugin) -> Check {
    let relaunch = format!("{} bootstrap", TERMINAL.program(&plugin.launcher()));
    match handshake(facts, plugin) {
        Ok((name, tools)) if name == "omo" => Fine.check("mcp", format!("the server answers, with {tools} tools")),
        Ok(_) => {
            let failed_before = !Transcript::of(facts.layout).last_faults().is_empty();
            let status = if failed_before { Failed } else { Pending };
            status.check("mcp", "the omo binary is not in place, so omo does nothing in Codex yet").hint(relaunch)
        }
        Err(error) => {
            let hint = TERMINAL.remove_then(&plugin.binary(facts.layout), &relaunch);
            Failed.check("mcp", format!("omo's hooks and tools need the server, but {error:#}")).hint(hint)
        }
    }
}

/// Starts the server as Codex does. Returns its name and how many tools it lists.
fn handshake(facts: &Facts, plugin: &Plugin) -> Result<(String, usize)> {
    let mut command = Command::new(plugin.launcher());
    command.arg("mcp").current_dir(&plugin.root).env("CODEX_HOME", facts.layout.codex_home());
    let mut server = Peer::start(command)?;
    let client = json!({ "name": "omo-doctor", "version": crate::VERSION });
    let hello = server
        .request("initialize", json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client }))?;
    server.notify("notifications/initialized")?;
    let tools = server.request("tools/list", json!({}))?["tools"].as_array().map_or(0, Vec::len);
    Ok((hello["serverInfo"]["name"].as_str().unwrap_or_default().to_owned(), tools))
}

fn bootstrap(facts: &Facts) -> Check {
    let transcript = Transcript::of(facts.layout);
    let (log, faults) = (transcript.path().display(), transcript.last_faults());
    if Lock::is_held(&setup::lock_path(facts.layout)) {
        Pending.check("bootstrap", format!("running now; see {log}"))
    } else if let Some(last) = faults.last() {
        let hint = last.rsplit_once(" hint=").map_or_else(|| facts.omo("bootstrap"), |(_, hint)| hint.to_owned());
        Degraded.check("bootstrap", format!("the last faults in {log}:\n{}", faults.join("\n"))).hint(hint)
    } else if let Some(pass) = &facts.last_pass {
        Fine.check("bootstrap", format!("finished at {}; see {log}", pass.finished_at.strftime("%Y-%m-%dT%H:%M:%SZ")))
    } else {
        facts.missing("bootstrap", "has not finished for this release; the first approved session starts it")
    }
}

fn roles(facts: &Facts, plugin: &Plugin) -> Check {
    let shipped = match roles::shipped(facts.layout, plugin) {
        Ok(shipped) => shipped,
        Err(error) => return Degraded.check("roles", error.to_string()).hint(facts.omo("install")),
    };
    let having = |ownership| shipped.iter().filter(move |role| role.ownership(&facts.receipt) == ownership);
    let names = |ownership| having(ownership).map(|role| role.name.as_str()).collect::<Vec<_>>().join(", ");
    if having(Ownership::Absent).next().is_some() {
        facts.missing("roles", format!("skills cannot spawn these missing roles: {}", names(Ownership::Absent)))
    } else if let Some(role) = having(Ownership::Foreign).next() {
        Degraded
            .check("roles", format!("a file that is not omo's stands in for: {}", names(Ownership::Foreign)))
            .hint(TERMINAL.set_aside_then(&role.file, &facts.omo("bootstrap")))
    } else {
        let edited = names(Ownership::Edited);
        let note = if edited.is_empty() { edited } else { format!("; upgrades keep your changes to {edited}") };
        Fine.check("roles", format!("{} in {}{note}", shipped.len(), facts.layout.roles().display()))
    }
}

fn command_link(facts: &Facts) -> Check {
    let recorded = facts.receipt.links.iter().find(|path| link::is_ours(facts.layout, path)).cloned();
    let path = recorded.unwrap_or_else(|| link::path(facts.layout));
    if !path.exists() {
        facts.missing("link", format!("{} is missing, so there is no omo command", path.display()))
    } else if !link::is_ours(facts.layout, &path) {
        Fine.check("link", format!("{} is not omo's link, so upgrades leave it as it is", path.display()))
    } else if link::is_on_path(&path) {
        Fine.check("link", path.display().to_string())
    } else {
        Pending
            .check("link", format!("{} is not on PATH; Codex does not need it there", path.display()))
            .hint(TERMINAL.add_to_path(path.parent().unwrap_or(&path)))
    }
}

fn git_bash(facts: &Facts) -> Check {
    match cfg!(windows).then(|| crate::git_bash::chosen(facts.layout)) {
        None => Fine.check("git_bash", "only Windows needs it"),
        Some(Ok(found)) => Fine.check("git_bash", found.to_string()),
        Some(Err(fault)) => Degraded
            .check("git_bash", format!("checks cannot run: {}", fault.detail))
            .hint(fault.hint.unwrap_or_else(|| facts.omo("bootstrap"))),
    }
}

fn tool(facts: &Facts, id: &'static str, tool: Tool, why: &str) -> Check {
    match tool.find(facts.layout) {
        Ok(Some(found)) => Fine.check(id, describe_tool(&found)),
        Ok(None) => facts.missing(id, format!("{} is missing; {why}", tool.name())),
        Err(fault) => Degraded
            .check(id, format!("{}; {why}", fault.detail))
            .hint(fault.hint.unwrap_or_else(|| facts.omo("bootstrap"))),
    }
}
