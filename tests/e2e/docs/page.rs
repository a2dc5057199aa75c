//! A page of the manual, as the parts that can be checked.

use std::path::PathBuf;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use crate::support::{read, tools};

#[derive(Default)]
pub struct Page {
    /// From the repository's root.
    pub name: String,
    /// Inline code.
    pub spans: Vec<String>,
    /// The inline code in the first column of tables.
    pub row_heads: Vec<String>,
    /// Images too.
    pub links: Vec<String>,
    pub headings: Vec<String>,
    /// Each fenced block's language and text.
    blocks: Vec<(String, String)>,
}

impl Page {
    pub fn all() -> Vec<Self> {
        let files = omo_host::files::children(&tools::repository().join("docs"));
        let pages = files.iter().filter(|file| file.extension().is_some_and(|it| it == "md"));
        let names = pages.map(|file| format!("docs/{}", file.file_name().unwrap().display()));
        names.chain(["README.md", "CHANGELOG.md"].map(String::from)).map(|name| Self::read(&name)).collect()
    }

    pub fn read(name: &str) -> Self {
        let mut page = Self { name: name.to_owned(), ..Self::default() };
        let (mut column, mut text) = (None, String::new());
        for event in Parser::new_ext(&read(page.path()), Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::TableRow) => column = Some(0),
                Event::End(TagEnd::TableCell) => column = column.map(|it| it + 1),
                Event::End(TagEnd::TableRow) => column = None,
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.into_string());
                }
                Event::Start(Tag::Heading { .. }) => text.clear(),
                Event::End(TagEnd::Heading(_)) => page.headings.push(text.clone()),
                Event::Start(Tag::CodeBlock(kind)) => {
                    let language = if let CodeBlockKind::Fenced(it) = kind { it.into_string() } else { String::new() };
                    page.blocks.push((language, String::new()));
                    text.clear();
                }
                Event::End(TagEnd::CodeBlock) => page.blocks.last_mut().unwrap().1 = text.clone(),
                Event::Text(more) => text.push_str(&more),
                Event::Code(code) => {
                    text.push_str(&code);
                    page.row_heads.extend((column == Some(0)).then(|| code.to_string()));
                    page.spans.push(code.into_string());
                }
                _ => {}
            }
        }
        page
    }

    pub fn path(&self) -> PathBuf {
        tools::repository().join(&self.name)
    }

    pub fn blocks(&self, language: &str) -> impl Iterator<Item = &str> {
        self.blocks.iter().filter(move |(it, _)| it == language).map(|(_, text)| text.as_str())
    }

    /// Inline code, and each line of the shell examples.
    pub fn code(&self) -> impl Iterator<Item = &str> {
        self.spans.iter().map(String::as_str).chain(self.blocks("sh").flat_map(str::lines))
    }

    /// A fault for each of `names` that no table of this page has a row for.
    pub fn lacks_rows(&self, names: impl IntoIterator<Item = impl ToString>) -> Vec<String> {
        let missing = names.into_iter().map(|name| name.to_string()).filter(|name| !self.row_heads.contains(name));
        missing.map(|name| format!("{} has no row for `{name}`", self.name)).collect()
    }
}
