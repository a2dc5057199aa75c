//! `omo lsp setup`: which servers a project needs, installing those that run on Node, and proving each.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use omo_host::lock::Lock;
use omo_host::{Layout, files, process};

use super::catalog::{Catalog, Choice, Server};
use super::navigate::listing::shown;
use super::navigate::{self, MAX_WALKED, Scope, files_under};
use super::open;
use crate::engine::Caller;
use crate::text::{self, counted};
use crate::workspace::project_root;

const INSTALL_LIMIT: Duration = Duration::from_secs(600);

/// A server that some of the project's files call for.
#[derive(serde::Serialize)]
pub struct Need {
    pub id: String,
    pub files: usize,
    /// The first of them.
    pub sample: PathBuf,
    /// How to install it, if it is missing.
    pub hint: Option<String>,
}

/// The most used first.
pub fn needs(caller: &Caller, catalog: &Catalog) -> Vec<Need> {
    let mut needs: Vec<Need> = Vec::new();
    let mut choices = HashMap::new();
    for file in files_under(project_root(caller.cwd)).take(MAX_WALKED).filter(|file| caller.shell.can_read(file)) {
        let kind = (file.parent().map(Path::to_owned), file.extension().or(file.file_name()).map(ToOwned::to_owned));
        let (id, hint) = match choices.entry(kind).or_insert_with(|| catalog.choose(caller, &file)).clone() {
            Choice::Ready(launch) => (launch.id, None),
            Choice::NotInstalled { id, hint } => (id, Some(hint)),
            Choice::Unknown => continue,
        };
        match needs.iter_mut().find(|need| need.id == id) {
            Some(need) => need.files += 1,
            None => needs.push(Need { id, files: 1, sample: file, hint }),
        }
    }
    needs.sort_by_key(|need| Reverse(need.files));
    needs
}

/// Installs a server's packages with the npm that goes with `node`. A failure leaves any earlier copy in place.
pub fn install(layout: &Layout, node: &Path, server: &Server) -> Result<()> {
    let folder = layout.language_servers();
    let _only_installer = Lock::exclusive(&folder.join(".lock"))?;
    files::sweep_staged(&folder);
    let stage = folder.join(format!("{}{}", files::STAGED, server.id));
    files::write_atomic(&stage.join("package.json"), r#"{"private": true}"#)?;

    let inherited = env::var_os("PATH").unwrap_or_default();
    let inherited = env::split_paths(&inherited).filter(|folder| folder.is_absolute());
    let path = env::join_paths(node.parent().map(Path::to_owned).into_iter().chain(inherited))?;
    let mut npm = Command::new(which::which_in("npm", Some(&path), &stage).context("there is no npm beside Node")?);
    // In a folder of its own, where no project's `.npmrc` names the registry.
    npm.current_dir(&stage).env("PATH", path).args(["install", "--prefix", ".", "--cache", "cache"]);
    npm.args(["--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error"]);
    npm.args(server.npm.split_whitespace());
    let installed = process::run(npm, INSTALL_LIMIT).map_err(Into::into).and_then(|output| {
        // An address may hold a password.
        let complaint = output.complaint();
        let words = complaint.split_whitespace().map(|word| if word.contains("://") { "<address>" } else { word });
        ensure!(output.succeeded(), "npm failed: {}", text::clip(&words.collect::<Vec<_>>().join(" "), 400));
        let target = folder.join(&server.id);
        files::remove(&stage.join("cache"))?;
        files::optional(fs_err::rename(&target, folder.join(format!("{}old", files::STAGED))))?;
        Ok(fs_err::rename(&stage, target)?)
    });
    files::sweep_staged(&folder);
    installed
}

/// Starts the file's server, and says what it answered.
pub fn prove(caller: &Caller, file: &Path) -> Result<String> {
    let document = open(caller, file)?;
    let answer = match navigate::symbols(caller, file, Scope::Document, None, None) {
        Ok(listing) => listing.summary,
        // A linter has no outline.
        Err(_) => counted(document.diagnostics()?.len(), "diagnostic", "diagnostics"),
    };
    Ok(format!("found {answer} in {}", shown(caller, file)))
}
