//! A team's workers: each is one `codex exec`.

mod arguments;
mod events;
mod failure;
mod usage;

use std::cell::RefCell;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use omo_bootstrap::rpc::Peer;
use omo_bootstrap::tools::Tool;
use omo_harness::check::Shell;
use omo_harness::team::{Agency, LOCATING_VARIABLES, Outcome, Progress, Shift, WORKER_VARIABLE};
use omo_host::Layout;
use omo_host::process::{self, Pipe};
use serde_json::json;

pub use arguments::Arguments;
use events::Events;
use usage::Usage;

use crate::shell::{Sandbox, keeper};

pub struct Codex<'a> {
    layout: &'a Layout,
    program: std::path::PathBuf,
    arguments: Arguments,
}

impl<'a> Codex<'a> {
    pub fn find(layout: &'a Layout, arguments: &[String]) -> Result<Self> {
        let found = Tool::Codex.find(layout)?.context("a team needs Codex; `omo install` fetches it")?;
        Ok(Self { layout, program: found.path, arguments: Arguments::read(layout, arguments)? })
    }

    fn command(&self, folder: &Path) -> Result<Command> {
        let mut command = keeper::command(&self.program)?;
        command.current_dir(folder).env("CODEX_HOME", self.layout.codex_home()).env(WORKER_VARIABLE, "1");
        for variable in LOCATING_VARIABLES {
            command.env_remove(variable);
        }
        Ok(command)
    }
}

impl Agency for Codex<'_> {
    /// Only an MCP call carries a sandbox's state, so a thread with the workers' settings calls omo. It has no turn.
    fn sandbox(&self, folder: &Path) -> Result<Box<dyn Shell>> {
        let ask = || {
            let mut command = self.command(folder)?;
            command.arg("app-server").args(&self.arguments.settings).arg("--config=features.shell_snapshot=false");
            let mut codex = Peer::app_server(command)?;
            let environment = json!({ "CODEX_HOME": self.layout.codex_home() });
            let server = json!({ "command": std::env::current_exe()?, "args": ["mcp"], "env": environment });
            let settings = json!({ "cwd": folder, "ephemeral": true, "config": { "mcp_servers.omo_team": server } });
            let started = codex.request("thread/start", settings)?;
            let thread = &started["thread"]["id"];
            let call = json!({ "threadId": thread, "server": "omo_team", "tool": crate::mcp::SANDBOX_TOOL });
            let answer = codex.request("mcpServer/tool/call", call)?;
            let described = serde_json::from_str(answer["content"][0]["text"].as_str().unwrap_or_default())?;
            let sandbox = Sandbox::of_workers(self.layout, &described, &self.arguments.settings)?;
            anyhow::Ok((sandbox, started["approvalPolicy"] == "untrusted"))
        };
        let hint = "Codex did not say which sandbox its workers get; see that `codex exec` works with these arguments";
        let (sandbox, asks_first) = ask().context(hint)?;
        ensure!(
            !asks_first,
            "Codex's config.toml marks this project untrusted, so each command of a worker would need an approval that \
             nobody can give. Trust the project there, and resume"
        );
        Ok(Box::new(sandbox))
    }

    fn work(&self, shift: Shift) -> Result<Outcome> {
        let mut command = self.command(shift.folder)?;
        command.args(["exec", "--json"]).args(&self.arguments.settings).args(&self.arguments.others).arg("-");
        let worker = process::start(command, process::input(shift.prompt.as_bytes())?)?;
        (shift.progress)(Progress::Started { process: worker.id() });

        let (events, usage) = (RefCell::new(Events::default()), RefCell::new(Usage::new(self.layout)));
        let report = |tokens: Option<u64>| tokens.into_iter().for_each(|new| (shift.progress)(Progress::Tokens(new)));
        let cancelled = || {
            report(usage.borrow_mut().now_and_then(&events.borrow()));
            // A worker that has answered is about to end, and its work is whole.
            !events.borrow().has_ended() && (shift.cancelled)()
        };
        let exit = process::follow(worker, shift.limit, &cancelled, |pipe, bytes| match pipe {
            Pipe::Stdout => events.borrow_mut().read(bytes),
            Pipe::Stderr => events.borrow_mut().read_errors(bytes),
        })?;
        report(usage.borrow_mut().new_tokens(&events.borrow()));
        Ok(events.into_inner().outcome(exit))
    }
}
