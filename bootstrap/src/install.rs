//! `omo install`: makes a bundle on the spot, has Codex add it, and runs the bootstrap.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use omo_host::hint::TERMINAL;
use omo_host::lock::Lock;
use omo_host::{Layout, MARKETPLACE, PLUGIN_ID};
use serde::Serialize;

use crate::bundle::{self, PluginFiles};
use crate::codex::{Codex, Login, Trust};
use crate::config::{Config, autonomous};
use crate::lazycodex::Leftovers;
use crate::plugin::Plugin;
use crate::progress::Progress;
use crate::receipt::Receipt;
use crate::setup::{self, Step, link};
use crate::tools::{Found, Tool};
use crate::{binaries, describe_tool};

#[derive(Clone, Copy)]
pub struct Options {
    pub autonomous: bool,
}

#[derive(Debug, Serialize)]
pub struct Summary {
    pub codex: Found,
    /// `None` if Codex did not say.
    pub login: Option<Login>,
    pub changes: Vec<String>,
    pub steps: Vec<Step>,
    pub next: Vec<String>,
}

fn marketplace_folder(layout: &Layout) -> PathBuf {
    layout.data().join("marketplace")
}

/// Where the marketplace of omo's name comes from, if not from `omo install`.
pub fn other_source<'a>(layout: &Layout, config: &'a Config) -> Option<&'a str> {
    let ours = marketplace_folder(layout);
    let source = config.text_at(&["marketplaces", MARKETPLACE, "source"])?;
    (Path::new(source) != ours && !binaries::same_file(Path::new(source), &ours)).then_some(source)
}

/// What `install` would change. Writes nothing.
pub fn preview(layout: &Layout, options: Options) -> Result<Vec<String>> {
    let config = Config::read(layout)?;
    usable_codex(layout)?;
    let mut changes = Vec::new();
    let leftovers = Leftovers::find(layout);
    if !leftovers.is_empty() {
        changes.push("replace LazyCodex, which has the same plugin id".to_owned());
        changes.extend(leftovers.commands.iter().map(|path| format!("remove {}", path.display())));
        let backup = Leftovers::backup_folder(layout);
        changes.extend(leftovers.roles.iter().map(|path| format!("move {} to {}", path.display(), backup.display())));
    }
    changes.extend(
        other_source(layout, &config).map(|source| format!("replace the marketplace {MARKETPLACE} from {source}")),
    );
    changes.push(format!("write the marketplace {}", marketplace_folder(layout).display()));
    changes.push(format!("have Codex add {PLUGIN_ID} {} to {}", crate::VERSION, layout.codex_config().display()));
    let roles = PluginFiles::embedded().names_under("roles").count();
    changes.push(format!("write {roles} roles to {}", layout.roles().display()));
    changes.push(format!("link {}", link::path(layout).display()));
    for tool in Tool::ALL {
        if let Ok(None) = tool.find(layout) {
            changes.push(format!(
                "download {} {} to {}",
                tool.name(),
                tool.pinned_version(),
                tool.folder(layout).display()
            ));
        }
    }
    changes.extend(crate::git_bash::planned_install(layout));
    if options.autonomous {
        changes.extend(autonomous::missing(&config).iter().map(|setting| format!("turn off {}", setting.describe())));
    }
    Ok(changes)
}

pub fn run(layout: &Layout, options: Options, progress: &dyn Progress) -> Result<Summary> {
    Config::read(layout)?;
    let found = usable_codex(layout)?;
    let mut receipt = Receipt::of(layout);
    for folder in [layout.bootstrap(), layout.plugin_cache(), layout.runtime()] {
        receipt.note_new_folders(&folder);
    }
    receipt.created_config |= !layout.codex_config().exists();
    let lock = Lock::exclusive(&setup::lock_path(layout))?;
    receipt.store(layout)?;

    let mut changes = Vec::new();
    progress.step("codex");
    let codex = Codex { found: found.map_or_else(|| fetch_codex(layout, progress, &mut changes), Ok)?, layout };
    progress.step("plugin");
    let replaced_lazycodex = Leftovers::find(layout).plugin.is_some();
    add_plugin(&codex, &mut changes)?;
    if replaced_lazycodex {
        changes.push("replaced the LazyCodex plugin, which has the same id".to_owned());
    }
    if options.autonomous {
        let settings = autonomous::apply(layout, &mut receipt)?;
        changes
            .extend(settings.iter().map(|setting| format!("turned off {}; uninstall restores it", setting.describe())));
    }
    let report = setup::pass(layout, progress, &lock)?;

    let survey = codex.survey().ok();
    let login = survey.as_ref().map(|survey| survey.login);
    let approved =
        survey.is_some_and(|survey| survey.our_hooks().iter().all(|hook| hook.trust_status == Trust::Trusted));
    let next = next_steps(&codex, login, approved);
    Ok(Summary { codex: codex.found, login, changes, steps: report.steps, next })
}

/// One that is too old is refused, not passed over for the pinned one: the user's sessions would still run it.
fn usable_codex(layout: &Layout) -> Result<Option<Found>> {
    let codex = Tool::Codex.find(layout)?.map(|found| Codex { found, layout });
    if let Some((detail, update)) = codex.as_ref().and_then(Codex::too_old) {
        bail!("{detail}.\nNothing was changed. Install omo again after: {update}");
    }
    Ok(codex.map(|codex| codex.found))
}

fn fetch_codex(layout: &Layout, progress: &dyn Progress, changes: &mut Vec<String>) -> Result<Found> {
    // Its npm names the registry. If Node cannot be had, the registry may still be known, and the pass reports it.
    let _ = Tool::Node.ensure(layout, progress);
    let found = Tool::Codex
        .ensure(layout, progress)
        .context("Codex is not installed, and the pinned one could not be fetched")?;
    changes.push(format!("found no Codex, so fetched the pinned one: {}", describe_tool(&found)));
    Ok(found)
}

fn add_plugin(codex: &Codex, changes: &mut Vec<String>) -> Result<()> {
    let layout = codex.layout;
    let folder = marketplace_folder(layout);
    let binaries = BTreeMap::from([(bundle::this_platform(), std::env::current_exe()?)]);
    let release_before = Plugin::installed(layout).map(|plugin| plugin.release);
    let release = bundle::write(&folder, PluginFiles::embedded(), &binaries)?;

    let before = Config::read(layout)?;
    let replaced = other_source(layout, &before).map(str::to_owned);
    let added = (|| {
        if replaced.is_some() {
            codex.plugin(&[&"marketplace", &"remove", &MARKETPLACE])?;
        }
        codex.plugin(&[&"marketplace", &"add", &folder])?;
        codex.plugin(&[&"add", &PLUGIN_ID])
    })();
    match added {
        Ok(()) => before.restore_spelling(layout)?,
        Err(error) => return before.roll_back().map_err(Into::into).and(Err(error)),
    }
    changes.extend(replaced.map(|source| format!("replaced the marketplace {MARKETPLACE}, which came from {source}")));
    if release_before != Some(release) {
        changes.push(format!("added {PLUGIN_ID} {} to Codex", crate::VERSION));
    }
    Ok(())
}

fn next_steps(codex: &Codex, login: Option<Login>, approved: bool) -> Vec<String> {
    let mut next = Vec::new();
    if login == Some(Login::LoggedOut) {
        next.push(format!("Log in: {} login", codex.typed()));
    }
    let link = link::path(codex.layout);
    if let Some(folder) = link.parent().filter(|_| link::is_ours(codex.layout, &link) && !link::is_on_path(&link)) {
        next.push(format!("Put omo on PATH, in your shell's profile: {}", TERMINAL.add_to_path(folder)));
    }
    let review = if approved { "" } else { ", and approve omo's hooks when it shows \"Hooks need review\"" };
    next.push(format!("Start Codex{review}: {}", codex.typed()));
    next.push("Send a prompt such as: ulw fix the failing test".to_owned());
    next
}
