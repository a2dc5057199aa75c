//! The project's wiki: one folder of Markdown pages, with no index to fall out of date.

mod draft;
mod lint;
mod names;
mod page;
mod report;
mod search;

use anyhow::{Context, Result, bail, ensure};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use draft::NewPage;
pub use report::{Added, Found, Linted, Opened};
pub use search::Search;

use crate::engine::Caller;
use crate::notes::Place;
use crate::text;
use names::Names;
use page::Page;
use report::Action;

const MAX_PAGE_MEGABYTES: u64 = 1;
const MAX_WIKI_MEGABYTES: usize = 128;
const MAX_FILES: usize = 10_000;

pub struct Wiki<'a>(Place<'a>);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PageName {
    /// Its title, or its file's name.
    pub page: String,
}

struct Contents {
    /// Every Markdown file's name, be it a page, reserved or unreadable.
    files: Vec<String>,
    pages: Vec<Page>,
    unreadable: Vec<Unreadable>,
}

#[derive(Serialize)]
pub struct Unreadable {
    page: String,
    cause: String,
}

impl<'a> Wiki<'a> {
    pub fn open(caller: Caller<'a>) -> Result<Self> {
        Place::find(caller, ".omo/wiki", "omx_wiki").map(Self)
    }

    /// Never replaces text: a title that is taken needs `append`, and a name that is taken gets a number.
    pub fn add(&self, new: NewPage) -> Result<Added> {
        let new = new.checked()?;
        let _lock = self.0.lock()?;
        let Contents { files, pages, unreadable } = self.contents()?;
        let (names, now, title) = (Names::new(&files, &pages), Timestamp::now(), names::key(&new.title));
        let twin = pages.iter().find(|page| names::key(&page.title) == title || names::key(&page.page) == title);
        let (name, action, text) = if let Some(page) = twin {
            let text = new.added_to(page, &self.text_of(&page.page)?, &names, now)?;
            ensure!(
                new.append || text.is_none(),
                "{} has that title already, so nothing was written; append to it, edit the file or choose another title",
                text::line(&self.path(&page.page), 300)
            );
            (page.page.clone(), if text.is_some() { Action::Updated } else { Action::Unchanged }, text)
        } else if let Some(broken) = unreadable.iter().find(|it| names::key(&it.page) == names::file_for(&new.title)) {
            bail!("nothing was written: {}", broken.cause)
        } else {
            ensure!(files.len() < MAX_FILES, "{} is at its limit of {MAX_FILES} pages; remove some", self.0.home);
            (names::unused(&new.title, &files), Action::Created, Some(new.text(&names, now)))
        };
        let path = self.path(&name);
        if let Some(text) = text {
            let fits = text.len() as u64 <= MAX_PAGE_MEGABYTES << 20;
            ensure!(fits, "the page would be over the limit of {MAX_PAGE_MEGABYTES} MB; split it into several");
            self.0.write(&path, text.as_bytes())?;
        }
        Ok(Added { page: name, path, action })
    }

    pub fn search(&self, search: &Search) -> Result<Found> {
        let Contents { pages, unreadable, .. } = self.contents()?;
        let (pages, total) = search.among(pages)?;
        Ok(Found { wiki: self.0.home, total, pages, unreadable })
    }

    /// By its file's name or its title.
    pub fn read(&self, typed: &str) -> Result<Opened> {
        let typed = typed.strip_prefix(&self.path("")).unwrap_or(typed);
        // A file's exact name needs no other page to be read.
        let name = if self.files()?.iter().any(|name| name == typed) {
            typed.to_owned()
        } else {
            let Contents { files, pages, .. } = self.contents()?;
            let missing =
                || format!("{} has no page `{}`; `omo wiki list` names them", self.0.home, text::line(typed, 100));
            Names::new(&files, &pages).find(typed).with_context(missing)?.to_owned()
        };
        let mut page = self.page(&name)?;
        Ok(Opened { path: self.path(&name), content: std::mem::take(&mut page.body), page })
    }

    pub fn lint(&self) -> Result<Linted> {
        let contents = self.contents()?;
        let total = contents.pages.len() + contents.unreadable.len();
        Ok(Linted { wiki: self.0.home, total, issues: lint::issues(&contents, Timestamp::now()) })
    }

    fn files(&self) -> Result<Vec<String>> {
        let mut files = self.0.list()?;
        files.retain(|name| page::is_markdown(name) && !name.starts_with('.'));
        ensure!(files.len() <= MAX_FILES, "{} is over the limit of {MAX_FILES} pages; move some out", self.0.home);
        Ok(files)
    }

    fn contents(&self) -> Result<Contents> {
        let (files, mut pages, mut unreadable, mut size) = (self.files()?, Vec::new(), Vec::new(), 0);
        for name in files.iter().filter(|name| !names::is_reserved(name)) {
            match self.page(name) {
                Ok(page) => {
                    size += page.body.len();
                    pages.push(page);
                }
                Err(cause) => {
                    unreadable.push(Unreadable { page: name.clone(), cause: text::line(&format!("{cause:#}"), 500) })
                }
            }
            let home = self.0.home;
            ensure!(
                size <= MAX_WIKI_MEGABYTES << 20,
                "{home} is over the limit of {MAX_WIKI_MEGABYTES} MB; move some pages out"
            );
        }
        Ok(Contents { files, pages, unreadable })
    }

    fn page(&self, name: &str) -> Result<Page> {
        Page::parse(name, &self.text_of(name)?).with_context(|| text::line(&self.path(name), 300))
    }

    fn text_of(&self, name: &str) -> Result<String> {
        let path = self.path(name);
        let fault = |cause| format!("{} {cause}", text::line(&path, 300));
        let bytes = self.0.read(&path, MAX_PAGE_MEGABYTES)?.with_context(|| fault("is gone, or is a broken link"))?;
        let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
        text.with_context(|| fault("holds NUL bytes or is not UTF-8 text; save it as UTF-8"))
    }

    fn path(&self, name: &str) -> String {
        format!("{}/{name}", self.0.home)
    }
}
