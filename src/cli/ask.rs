//! `ask`.

use std::io::{self, IsTerminal, Read};
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use omo_harness::ask::{Advisor, MAX_QUESTION};
use omo_harness::workspace::{Workspace, project_root};
use omo_host::saved::without_bom;
use serde_json::json;

use super::output::Output;
use super::runs::Here;

#[derive(Args)]
pub struct Ask {
    /// Whom to ask
    #[arg(ignore_case = true, value_parser = PossibleValuesParser::new(["claude", "gemini"]).try_map(|name| name.parse::<Advisor>()))]
    advisor: Advisor,
    /// The question, as one argument (default, or `-`: read it from stdin)
    #[arg(allow_hyphen_values = true)]
    question: Option<String>,
    /// Seconds to wait for the answer
    #[arg(long, default_value_t = 600, value_parser = clap::value_parser!(u64).range(1..))]
    timeout: u64,
    /// Both CLIs take this before a question, so it is accepted
    #[arg(short = 'p', hide = true)]
    print: bool,
}

impl Ask {
    pub fn run(self, here: &Here, output: Output) -> Result<bool> {
        let (caller, advisor) = (here.caller(), self.advisor);
        let question = match self.question {
            Some(question) if question != "-" => question,
            None if io::stdin().is_terminal() => String::new(),
            _ => read_stdin()?,
        };
        let workspace = Workspace::open(project_root(caller.cwd))?;
        let answer = advisor.ask(&caller, &question, Duration::from_secs(self.timeout))?;
        // An answer that cannot be saved is still shown.
        let saved = advisor.save(&workspace, &question, &answer).map(|path| workspace.root().join(path));
        let file = saved.as_ref().ok().map(|file| file.display().to_string());
        output.print(&json!({ "advisor": advisor, "answer": answer, "file": file }), |_| answer.clone())?;
        eprintln!("Saved in {}", saved.context("the answer was not saved")?.display());
        Ok(true)
    }
}

fn read_stdin() -> Result<String> {
    let mut bytes = Vec::new();
    // Past the limit even without a byte-order mark.
    io::stdin().take(MAX_QUESTION as u64 + 4).read_to_end(&mut bytes)?;
    anyhow::ensure!(!bytes.contains(&0), "the question is not UTF-8 text; save it as UTF-8");
    Ok(without_bom(&String::from_utf8_lossy(&bytes)).to_owned())
}
