//! Asking a language server about one file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use gen_lsp_types::{Diagnostic, Uri};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::catalog::{self, Choice, Launch};
use super::documents::Source;
use super::server::{MALFORMED, Patience, REQUEST_LIMIT, START_LIMIT, Server, Ticket};
use super::{pool, protocol};
use crate::engine::Caller;
use crate::run::Actor;

/// A file that its server has open.
pub struct Document<'a> {
    pub uri: Uri,
    /// With links resolved.
    pub path: PathBuf,
    /// As the server has it: without a BOM.
    pub text: String,
    source: Source,
    server: Arc<Server>,
    cancelled: &'a dyn Fn() -> bool,
}

/// Starts the file's server in the caller's shell if need be, brings it up to date with the disk, and waits until it has
/// loaded the project. A server that outlasts the wait goes on loading for the next call.
pub fn open<'a>(caller: &Caller<'a>, file: &Path) -> Result<Document<'a>> {
    let (launch, source) = read(caller, file)?;
    // A typed command's server ends with it, so there is no next call.
    let limit = if caller.actor == Actor::User { START_LIMIT } else { REQUEST_LIMIT };
    let patience = Patience::new(limit, caller.cancelled);
    let ticket = pool::join(caller.shell, &launch)?;
    let server = &ticket.server;
    ticket.wait(patience)?;
    server.catch_up(server.look_at_disk(caller, &source.path));
    server.show(&source);
    server.warm_up(&source, patience)?;
    Document::new(source, server, caller.cancelled)
}

fn read(caller: &Caller, file: &Path) -> Result<(Launch, Source)> {
    let path = caller.resolve(file)?;
    let text = caller.read_source(file)?;
    let launch = match catalog::choose(caller, &path) {
        Choice::Ready(launch) => launch,
        Choice::NotInstalled { id, hint } => bail!(not_installed(&id, &hint)),
        Choice::Unknown => bail!("no language server is known for {}; lsp-client.json can add one", file.display()),
    };
    let source = Source::new(path, launch.language_id.clone(), &text);
    Ok((launch, source))
}

pub(super) fn not_installed(id: &str, hint: &str) -> String {
    format!("the {id} language server is not installed: {hint}")
}

impl<'a> Document<'a> {
    fn new(source: Source, server: &Arc<Server>, cancelled: &'a dyn Fn() -> bool) -> Result<Self> {
        let (path, text) = (source.path.clone(), source.text().to_owned());
        let uri = protocol::uri(&path).with_context(|| format!("{} has no file URL", path.display()))?;
        Ok(Self { uri, path, text, source, server: server.clone(), cancelled })
    }

    /// Opens another file in the same server, without a second look at the whole project.
    pub fn open_beside(&self, caller: &Caller, file: &Path) -> Result<Self> {
        let document = Self::new(read(caller, file)?.1, &self.server, self.cancelled)?;
        document.in_turn(|_| Ok(()))?;
        Ok(document)
    }

    /// Asks again while the server says that the content changed under it.
    pub fn request(&self, method: &str, params: Value) -> Result<Value> {
        self.in_turn(|patience| self.server.request(method, &params, patience))
    }

    /// Like `request`, for an answer that may be nothing, one item or a list.
    pub fn list<T: DeserializeOwned>(&self, method: &str, params: Value) -> Result<Vec<T>> {
        self.in_turn(|patience| self.server.answer(method, &params, patience))?.list().context(MALFORMED)
    }

    /// For this text. A server that gives no answer is an error, never an empty list.
    pub fn diagnostics(&self) -> Result<Vec<Diagnostic>> {
        self.in_turn(|patience| self.server.diagnostics(&self.source, patience))
    }

    pub fn root(&self) -> &Path {
        &self.server.launch.root
    }

    fn in_turn<T>(&self, work: impl FnOnce(Patience) -> Result<T>) -> Result<T> {
        let (ticket, patience) = (Ticket::new(&self.server), Patience::new(REQUEST_LIMIT, self.cancelled));
        ticket.wait(patience)?;
        self.server.show(&self.source);
        work(patience)
    }
}
