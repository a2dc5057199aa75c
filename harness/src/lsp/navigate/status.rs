//! Which servers run, which are installed, and which the project lacks.

use std::fmt;

use serde::Serialize;

use crate::engine::Caller;
use crate::lsp::catalog::Catalog;
use crate::lsp::setup::{Need, needs};
use crate::lsp::{Running, running};
use crate::text::{self, counted};

#[derive(Serialize)]
pub struct Status {
    pub project: Vec<Need>,
    /// In this process.
    pub running: Vec<Running>,
    pub installed: Vec<String>,
    pub disabled: Vec<String>,
}

pub fn status(caller: &Caller) -> Status {
    let catalog = Catalog::load(caller);
    Status {
        project: needs(caller, &catalog),
        running: running(),
        installed: catalog.servers().filter(|it| it.is_installed(caller)).map(|it| it.id.clone()).collect(),
        disabled: catalog.disabled().map(|server| server.id.clone()).collect(),
    }
}

impl fmt::Display for Status {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for Need { id, files, hint, .. } in &self.project {
            let state = hint.as_ref().map_or("installed".to_owned(), |hint| format!("not installed: {hint}"));
            writeln!(out, "{id} ({}): {state}", counted(*files, "file", "files"))?;
        }
        if self.project.is_empty() {
            writeln!(out, "No file here has a known language server.")?;
        }
        for Running { id, root, state } in &self.running {
            writeln!(out, "Running: {id} in {} ({state})", root.display())?;
        }
        if !self.disabled.is_empty() {
            writeln!(out, "Disabled: {}", text::listed(&self.disabled, 50))?;
        }
        write!(out, "Installed: {}", text::listed(&self.installed, 50))
    }
}
