//! The command line.

mod ask;
mod bundle;
mod comments;
mod decisions;
mod doctor;
mod hud;
mod input;
mod lsp;
mod mission;
mod notify;
mod output;
mod plan;
mod progress;
mod rules;
mod runs;
mod session;
mod setup;
mod sg;
mod survey;
mod team;
mod ulw_loop;
mod visual;
mod wiki;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use omo_bootstrap::VERSION;
use omo_bootstrap::fault::Fault;
use omo_host::Layout;
use serde_json::json;

use output::Output;
use runs::Here;

#[derive(Parser)]
#[command(name = "omo", version, about)]
struct Cli {
    /// Print the result as JSON
    #[arg(long, global = true)]
    json: bool,
    /// Same as after `install` or `uninstall`
    #[arg(long, hide = true)]
    dry_run: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Add the plugin to Codex and set up its tools
    Install(setup::Install),
    /// Take back what omo wrote, sparing what you have edited since
    #[command(alias = "cleanup")]
    Uninstall(setup::Uninstall),
    /// Run the set-up again, in the foreground
    Bootstrap(setup::Bootstrap),
    /// Say what is set up, what is missing and how to mend it
    Doctor {
        /// Also run and time the approved SessionStart hooks that are not omo's
        #[arg(long)]
        run_hooks: bool,
    },
    /// Show this project's runs and their evidence
    Status(runs::Status),
    /// Show runs, tasks, workers and the failing check on one screen
    Hud(hud::Hud),
    /// Run a plan's checks here, outside any sandbox; the receipts count for its open run
    Verify(runs::Verify),
    /// End an open run
    Cancel(runs::RunName),
    /// Write, check and accept plans
    #[command(subcommand)]
    Plan(plan::PlanCommand),
    /// Work through goals that close only when their checks pass
    #[command(visible_alias = "ultragoal")]
    UlwLoop(Box<ulw_loop::UlwLoop>),
    /// Have several Codex workers carry out a plan, each in a worktree, and merge what passes its checks
    Team(team::Team),
    /// Have one Codex worker go through a checklist, line by line
    Mission(mission::Mission),
    /// Explain which rules apply to a file and why, or list them all
    Rules(rules::Explain),
    /// Ask a language server for errors, definitions, references or a rename
    #[command(subcommand)]
    Lsp(lsp::LspCommand),
    /// Flag comments that a change made stale, and new ones that say nothing
    Comments(comments::Comments),
    /// Rank the folders where an AGENTS.md would help
    Survey,
    /// Search and rewrite code by its syntax tree
    #[command(subcommand)]
    Sg(sg::SgCommand),
    /// Compare screenshots, and check terminal captures
    #[command(subcommand)]
    Visual(visual::VisualCommand),
    /// Test notifications to Discord, Slack and Telegram, and see what was sent
    #[command(subcommand)]
    Notify(notify::NotifyCommand),
    /// Search Codex's earlier sessions
    #[command(subcommand)]
    Session(session::SessionCommand),
    /// Put a question to your own Claude or Gemini CLI, and save the answer
    Ask(ask::Ask),
    /// Record and recall this project's decisions
    #[command(subcommand)]
    Decisions(decisions::DecisionsCommand),
    /// Keep and search this project's Markdown notes
    #[command(subcommand)]
    Wiki(wiki::WikiCommand),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Print the version
    Version,
    /// Make a release marketplace
    #[command(hide = true)]
    Bundle(bundle::Bundle),
    /// Answer one Codex hook event, read from stdin
    #[command(hide = true)]
    Hook,
    /// Serve MCP on stdin and stdout
    #[command(hide = true)]
    Mcp,
}

pub fn main() -> ExitCode {
    let cli = match parse() {
        Ok(cli) => cli,
        // Not clap's exit code 2, which tells Codex to block.
        Err(usage) if ulw_loop::print_usage_as_json(&usage) => return ExitCode::FAILURE,
        Err(usage) => return exit_code(usage.print().is_ok() && !usage.use_stderr()),
    };
    match run(cli) {
        Ok(succeeded) => exit_code(succeeded),
        Err(error)
            if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error:#}");
            if let Some(hint) = error.downcast_ref::<Fault>().and_then(|fault| fault.hint.as_ref()) {
                eprintln!("hint: {hint}");
            }
            ExitCode::FAILURE
        }
    }
}

/// Codex waits for two of the commands, so they are spared the building of all the others' parsers.
fn parse() -> Result<Cli, clap::Error> {
    let command = match &std::env::args_os().collect::<Vec<_>>()[..] {
        [_, word] if word == "hook" => Command::Hook,
        [_, word] if word == "mcp" => Command::Mcp,
        _ => return Cli::try_parse(),
    };
    Ok(Cli { json: false, dry_run: false, command })
}

fn exit_code(succeeded: bool) -> ExitCode {
    if succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn print_completions(shell: clap_complete::Shell) -> Result<()> {
    // Through a buffer, because the generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "omo", &mut script);
    Ok(io::stdout().write_all(&script)?)
}

/// Returns whether the command succeeded.
fn run(Cli { json, dry_run, command }: Cli) -> Result<bool> {
    let output = Output { json };
    let layout = Layout::discover()?;
    match command {
        Command::Install(install) => install.run(&layout, dry_run, output),
        Command::Uninstall(uninstall) => uninstall.run(&layout, dry_run, output),
        _ if dry_run => anyhow::bail!("a leading --dry-run goes with `install` or `uninstall`; nothing was done"),
        Command::Bootstrap(bootstrap) => bootstrap.run(&layout, output),
        Command::Doctor { run_hooks } => doctor::run(&layout, run_hooks, output),
        Command::Status(status) => status.run(&Here::new(&layout)?, output),
        Command::Hud(hud) => hud.run(&Here::new(&layout)?, output),
        Command::Verify(verify) => verify.run(&Here::new(&layout)?, output),
        Command::Cancel(name) => name.cancel(&Here::new(&layout)?, output),
        Command::Plan(plan) => plan.run(&Here::new(&layout)?, output),
        Command::UlwLoop(verb) => verb.run(&Here::new(&layout)?, output),
        Command::Team(team) => team.run(&Here::new(&layout)?, output),
        Command::Mission(mission) => mission.run(&Here::new(&layout)?, output),
        Command::Rules(rules) => rules.run(&layout, output),
        Command::Lsp(verb) => verb.run(&Here::new(&layout)?.caller(), output),
        Command::Comments(comments) => comments.run(&Here::new(&layout)?, output),
        Command::Survey => survey::run(output),
        Command::Sg(sg) => sg.run(&Here::new(&layout)?, output),
        Command::Visual(visual) => visual.run(&Here::new(&layout)?, output),
        Command::Notify(verb) => verb.run(&Here::new(&layout)?, output),
        Command::Session(session) => session.run(&Here::new(&layout)?, output),
        Command::Ask(ask) => ask.run(&Here::new(&layout)?, output),
        Command::Decisions(verb) => verb.run(&Here::new(&layout)?, output),
        Command::Wiki(verb) => verb.run(&Here::new(&layout)?, output),
        Command::Completions { shell } => print_completions(shell).map(|()| true),
        Command::Version => output.print(&json!({ "version": VERSION }), |_| format!("omo {VERSION}")).map(|()| true),
        Command::Bundle(bundle) => bundle.run(output),
        Command::Hook => crate::hook::run_command(&layout).map(|()| true),
        Command::Mcp => crate::mcp::serve(layout).map(|()| true),
    }
}
