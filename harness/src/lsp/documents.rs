//! Keeping a server's copy of the project in step with the disk. Only the ticket that is being served may show text.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use omo_host::locked;
use serde_json::json;

use super::protocol::{Awaited, WATCH, uri};
use super::server::Server;
use super::watch::{Change, stamp};
use crate::engine::Caller;
use crate::tree::stat::Stat;

const MAX_OPEN: usize = 64;

#[derive(Clone)]
pub struct Source {
    pub path: PathBuf,
    pub language_id: String,
    text: Arc<str>,
    /// The file's when this text was read, where that is known.
    stamp: Option<Stat>,
}

impl Source {
    pub fn new(path: PathBuf, language_id: String, text: &str) -> Self {
        Self { path, language_id, text: text.strip_prefix('\u{feff}').unwrap_or(text).into(), stamp: None }
    }

    pub fn with_text(&self, text: &str) -> Self {
        Self::new(self.path.clone(), self.language_id.clone(), text)
    }

    pub fn text(&self) -> &str {
        &self.text
    }
}

#[derive(Default)]
pub struct Documents {
    /// Least recently used first.
    open: Vec<Open>,
    last_version: i64,
    /// Changed on disk, and not yet told.
    untold: Vec<(PathBuf, Change)>,
}

struct Open {
    source: Source,
    /// Another file has changed since this one was sent.
    is_outdated: bool,
}

/// The open files that differ on disk, read with a caller's powers. `None` is a file that cannot be read now.
pub struct Reread(Vec<(PathBuf, Option<Source>)>);

impl Server {
    /// `file` is the one that the caller is about to show.
    pub fn look_at_disk(&self, caller: &Caller, file: &Path) -> Reread {
        if self.needs_a_watch() {
            let changes = locked(&self.watch).changes(&self.launch.root, file, &|path| caller.shell.can_read(path));
            locked(&self.documents).untold.extend(changes);
        }
        let open: Vec<_> = locked(&self.documents).open.iter().map(|open| open.source.clone()).collect();
        let reread = open.into_iter().filter(|source| source.path != file).filter_map(|source| {
            let now = stamp(&source.path);
            let read = || caller.read_source(&source.path).map(|text| Source { stamp: now, ..source.with_text(&text) });
            (now.is_none() || now != source.stamp).then(|| (source.path.clone(), read().ok()))
        });
        Reread(reread.collect())
    }

    pub fn catch_up(&self, reread: Reread) {
        let mut documents = locked(&self.documents);
        let untold = std::mem::take(&mut documents.untold);
        untold.iter().for_each(|(path, _)| documents.outdate_all_but(path));
        if !untold.is_empty() && self.state().heard.has_registered(WATCH) {
            let changes: Vec<_> =
                untold.iter().map(|(path, how)| json!({"uri": uri(path), "type": *how as u8})).collect();
            self.notify(WATCH, json!({"changes": changes}));
        }
        for (path, source) in reread.0 {
            match source {
                Some(source) => self.put(&mut documents, &source),
                None => self.close(&mut documents, &path),
            }
        }
    }

    pub fn show(&self, source: &Source) {
        self.put(&mut locked(&self.documents), source);
    }

    /// Has a server that pushes its diagnostics look at a file again, if they may no longer hold.
    pub fn renew(&self, source: &Source) {
        let mut documents = locked(&self.documents);
        if documents.take(&source.path, |open| open.is_outdated).is_some() {
            // Such a server may ignore a change that changes nothing. For others, the empty list that follows a close
            // could pass for the answer.
            let reopens = self.state().heard.names_versions;
            if reopens {
                self.say_closed(&source.path);
            }
            self.send(&mut documents, source, !reopens);
        }
    }

    fn put(&self, documents: &mut Documents, source: &Source) {
        match documents.take(&source.path, |_| true) {
            Some(open) if open.source.text == source.text => {
                let stamp = source.stamp.or(open.source.stamp);
                documents.open.push(Open { source: Source { stamp, ..open.source }, ..open });
            }
            Some(open) => {
                documents.outdate_all_but(&source.path);
                self.send(documents, source, true);
                documents.open.last_mut().into_iter().for_each(|sent| sent.is_outdated = open.is_outdated);
            }
            None => {
                if documents.open.len() >= MAX_OPEN {
                    self.say_closed(&documents.open.remove(0).source.path);
                }
                self.send(documents, source, false);
            }
        }
    }

    fn send(&self, documents: &mut Documents, source: &Source, is_open: bool) {
        documents.last_version += 1;
        documents.open.push(Open { source: source.clone(), is_outdated: false });
        let (uri, version, text) = (uri(&source.path), documents.last_version, source.text());
        self.state().heard.awaited.insert(source.path.clone(), Awaited { version, published: None });
        if is_open {
            let change = json!({"textDocument": {"uri": uri, "version": version}, "contentChanges": [{"text": text}]});
            self.notify("textDocument/didChange", change);
            if self.checks_on_save() {
                self.notify("textDocument/didSave", json!({"textDocument": {"uri": uri}, "text": text}));
            }
        } else {
            let document = json!({"uri": uri, "languageId": source.language_id, "version": version, "text": text});
            self.notify("textDocument/didOpen", json!({"textDocument": document}));
        }
    }

    fn close(&self, documents: &mut Documents, path: &Path) {
        if documents.take(path, |_| true).is_some() {
            documents.outdate_all_but(path);
            self.say_closed(path);
        }
    }

    fn say_closed(&self, path: &Path) {
        self.state().heard.awaited.remove(path);
        self.notify("textDocument/didClose", json!({"textDocument": {"uri": uri(path)}}));
    }
}

impl Documents {
    fn take(&mut self, path: &Path, wanted: impl Fn(&Open) -> bool) -> Option<Open> {
        let index = self.open.iter().position(|open| open.source.path == path && wanted(open))?;
        Some(self.open.remove(index))
    }

    fn outdate_all_but(&mut self, path: &Path) {
        self.open.iter_mut().filter(|open| open.source.path != path).for_each(|open| open.is_outdated = true);
    }
}
