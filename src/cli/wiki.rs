//! `wiki`, with plain flags or oh-my-codex's `--input <json>`.

use std::io;

use anyhow::{Context, Result, ensure};
use clap::{ArgGroup, Args, Subcommand};
use omo_harness::wiki::{NewPage, PageName, Search, Wiki};
use serde::de::DeserializeOwned;

use super::input::{json_flag, read_file, read_text};
use super::output::Output;
use super::runs::Here;

#[derive(Subcommand)]
pub enum WikiCommand {
    /// Add a page; it never replaces one
    Add(Add),
    /// Same as `add --append`
    Ingest(Add),
    /// Search titles, tags and text
    #[command(alias = "search")]
    Query {
        /// Words to look for, in any language
        #[arg(required_unless_present = "input", conflicts_with = "input")]
        words: Vec<String>,
        #[command(flatten)]
        filter: Filter,
    },
    /// Print a page
    Read {
        /// Its title, or its file's name
        #[arg(required_unless_present = "input")]
        page: Vec<String>,
        /// The same as JSON: {"page"}
        #[arg(long, value_name = "JSON", conflicts_with = "page")]
        input: Option<String>,
    },
    /// List the pages
    List(Filter),
    /// Find broken links, and stale, oversized or orphaned pages; fails on an error
    Lint {
        #[arg(long, hide = true)]
        input: Option<String>,
    },
}

#[derive(Args)]
#[command(group(ArgGroup::new("text").required(true).args(["content", "file", "input"])))]
#[command(group(ArgGroup::new("name").required(true).args(["title", "title_flag", "input"])))]
pub struct Add {
    /// The page's title
    title: Option<String>,
    /// The title, as a flag
    #[arg(long = "title", value_name = "TITLE", allow_hyphen_values = true)]
    title_flag: Option<String>,
    /// Its text, in Markdown
    #[arg(long, allow_hyphen_values = true)]
    content: Option<String>,
    /// A file that holds its text, or - for stdin
    #[arg(long)]
    file: Option<String>,
    /// Separated by commas
    #[arg(long, alias = "tag", value_delimiter = ',')]
    tags: Vec<String>,
    /// architecture, decision, pattern, debugging, environment, session-log, convention or reference (the default)
    #[arg(long)]
    category: Option<String>,
    /// high, low or medium (the default)
    #[arg(long)]
    confidence: Option<String>,
    /// A file or link that it was learnt from. Repeat it for more
    #[arg(long = "source", alias = "sources", value_name = "SOURCE")]
    sources: Vec<String>,
    /// If a page has this title, add to its end
    #[arg(long)]
    append: bool,
    /// The same as JSON: {"title", "content", "tags", "category", "confidence", "sources"}
    #[arg(long, value_name = "JSON", conflicts_with_all = ["tags", "category", "confidence", "sources"])]
    input: Option<String>,
}

#[derive(Args)]
pub struct Filter {
    /// Only pages with one of these tags, separated by commas
    #[arg(long, alias = "tag", value_delimiter = ',')]
    tags: Vec<String>,
    /// Only this category
    #[arg(long)]
    category: Option<String>,
    /// The most pages to show (default for a query: 20)
    #[arg(long)]
    limit: Option<usize>,
    /// The same as JSON: {"query", "tags", "category", "limit"}
    #[arg(long, value_name = "JSON", conflicts_with_all = ["tags", "category", "limit"])]
    input: Option<String>,
}

impl WikiCommand {
    pub fn run(self, here: &Here, output: Output) -> Result<bool> {
        let wiki = Wiki::open(here.caller())?;
        match self {
            Self::Add(add) => add.run(&wiki, output),
            Self::Ingest(add) => Add { append: true, ..add }.run(&wiki, output),
            Self::Query { words, filter } => filter.show(Some(words.join(" ")), &wiki, output),
            Self::List(filter) => filter.show(None, &wiki, output),
            Self::Read { page, input } => {
                let PageName { page } = from_json(input)?.unwrap_or(PageName { page: page.join(" ") });
                output.print(&wiki.read(&page)?, |page| page.for_person()).map(|()| true)
            }
            Self::Lint { input } => {
                let keys = from_json::<serde_json::Map<_, _>>(input)?.unwrap_or_default();
                ensure!(keys.is_empty(), "lint takes no input; leave --input out");
                let linted = wiki.lint()?;
                output.print(&linted, |linted| linted.worded(usize::MAX)).map(|()| !linted.has_errors())
            }
        }
    }
}

impl Add {
    fn run(self, wiki: &Wiki, output: Output) -> Result<bool> {
        let Self { title, title_flag, content, file, tags, category, confidence, sources, append, input } = self;
        let content = file.as_deref().map(read_content).transpose()?.or(content).unwrap_or_default();
        let typed = NewPage {
            title: title.or(title_flag).unwrap_or_default(),
            content,
            tags,
            category,
            confidence,
            sources,
            append,
        };
        let mut page = from_json(input)?.unwrap_or(typed);
        page.append |= append;
        output.print(&wiki.add(page)?, ToString::to_string).map(|()| true)
    }
}

impl Filter {
    fn show(self, query: Option<String>, wiki: &Wiki, output: Output) -> Result<bool> {
        let Self { tags, category, limit, input } = self;
        let found = wiki.search(&from_json(input)?.unwrap_or(Search { query, tags, category, limit }))?;
        found.warning().iter().for_each(|warning| eprintln!("warning: {warning}"));
        output.print(&found, |found| found.for_person()).map(|()| true)
    }
}

fn from_json<T: DeserializeOwned>(input: Option<String>) -> Result<Option<T>> {
    json_flag("--input", input.as_deref())
}

fn read_content(path: &str) -> Result<String> {
    if path == "-" { read_text(io::stdin()).context("cannot read stdin") } else { read_file(path) }
}
