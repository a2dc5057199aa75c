//! `session search`.

use anyhow::Result;
use clap::Subcommand;
use omo_harness::sessions::{self, Request};

use super::output::Output;
use super::runs::Here;

#[derive(Subcommand)]
pub enum SessionCommand {
    /// Find what was said and done in Codex's transcripts, newest first
    Search {
        /// Literal text. Put `--` before text that starts with a dash
        #[arg(required = true)]
        text: Vec<String>,
        /// An age such as 7d or 24h, or a date
        #[arg(long)]
        since: Option<String>,
        /// `current`, `all`, or a part of a folder's path
        #[arg(long, default_value = "all")]
        project: String,
        /// A session's id, or a part of it
        #[arg(long)]
        session: Option<String>,
        /// The most hits to show [default: 10]
        #[arg(long)]
        limit: Option<usize>,
        /// Characters to show on each side of a match [default: 80]
        #[arg(long)]
        context: Option<usize>,
        /// Tell upper case from lower
        #[arg(long)]
        case_sensitive: bool,
    },
}

impl SessionCommand {
    pub fn run(self, here: &Here, output: Output) -> Result<bool> {
        let Self::Search { text, since, project, session, limit, context, case_sensitive } = self;
        let request =
            Request { query: text.join(" "), since, project: Some(project), session, limit, context, case_sensitive };
        let found = sessions::search(&here.caller(), &request)?;
        output.print(&found, ToString::to_string)?;
        found.warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
        Ok(true)
    }
}
