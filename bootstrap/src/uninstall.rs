//! `omo uninstall`: takes back what the receipt lists, and spares what the user has edited since.

use std::path::Path;

use anyhow::Result;
use omo_host::lock::Lock;
use omo_host::{Layout, MARKETPLACE, PLUGIN_ID, files};
use serde::Serialize;

use crate::config::{Config, autonomous};
use crate::install::other_source;
use crate::lazycodex::Leftovers;
use crate::receipt::{Ownership, Receipt};
use crate::setup::{self, link};
use crate::tools::{Platform, Tool};

#[derive(Debug, Default, Serialize)]
pub struct Summary {
    pub removed: Vec<String>,
    pub kept: Vec<String>,
}

/// With `dry_run`, only says what it would do.
pub fn run(layout: &Layout, dry_run: bool) -> Result<Summary> {
    anyhow::ensure!(
        Leftovers::find(layout).plugin.is_none(),
        "{PLUGIN_ID} here is LazyCodex, not omo; remove it with its own uninstall command, or replace it with `omo install`"
    );
    let lock_path = setup::lock_path(layout);
    let no_pass_meanwhile = (!dry_run && lock_path.exists()).then(|| Lock::exclusive(&lock_path)).transpose()?;
    if let Some(held) = &no_pass_meanwhile {
        setup::sweep(layout, held);
    }
    let receipt = Receipt::of(layout);
    let mut removal = Removal { dry_run, summary: Summary::default() };

    removal.config_entries(layout, &receipt)?;
    for file in receipt.files.keys() {
        match receipt.ownership(file) {
            Ownership::Ours => removal.path(file)?,
            Ownership::Edited => removal.summary.kept.push(format!("{}, which you changed", file.display())),
            Ownership::Absent | Ownership::Foreign => {}
        }
    }
    for path in receipt.links.iter().filter(|path| link::is_ours(layout, path)) {
        removal.path(path)?;
    }
    for tool in Tool::ALL {
        let folder = tool.folder(layout);
        // Other installers use the same folder.
        if Platform::current().and_then(|platform| tool.pin(platform)).is_ok_and(|pin| folder.join(pin.folder).exists())
        {
            removal.summary.removed.push(format!("omo's {} in {}", tool.name(), folder.display()));
        }
        if !dry_run {
            tool.remove(layout)?;
        }
    }
    removal.path(&layout.language_servers())?;
    removal.path(&layout.plugin_cache())?;
    // Last, because it holds the receipt: an uninstall that is cut short can be run again.
    removal.path(&layout.data())?;
    if !dry_run {
        // Children sort after their parents. A folder that holds anything else stays.
        for folder in receipt.folders.iter().rev() {
            let _ = fs_err::remove_dir(folder);
        }
    }
    Ok(removal.summary)
}

struct Removal {
    dry_run: bool,
    summary: Summary,
}

impl Removal {
    fn path(&mut self, path: &Path) -> std::io::Result<()> {
        if fs_err::symlink_metadata(path).is_ok() {
            if !self.dry_run {
                files::evict_running(path);
                files::remove(path)?;
            }
            self.summary.removed.push(path.display().to_string());
        }
        Ok(())
    }

    fn config_entries(&mut self, layout: &Layout, receipt: &Receipt) -> Result<()> {
        let mut config = Config::read(layout)?;
        let file = layout.codex_config();
        let mut entries: Vec<String> =
            autonomous::revert(&mut config, receipt).iter().map(|key| format!("omo's value of {key}")).collect();
        if config.remove(&["plugins", PLUGIN_ID]) {
            entries.push(format!("the plugin {PLUGIN_ID}"));
        }
        if other_source(layout, &config).is_some() {
            let command = format!("codex plugin marketplace remove {MARKETPLACE}");
            self.summary.kept.push(format!("the marketplace that you added; to remove it: {command}"));
        } else if config.remove(&["marketplaces", MARKETPLACE]) {
            entries.push(format!("the marketplace {MARKETPLACE}"));
        }
        self.summary.removed.extend(entries.iter().map(|entry| format!("{entry} in {}", file.display())));

        if self.dry_run {
            Ok(())
        } else if receipt.created_config && config.document.to_string().trim().is_empty() {
            Ok(files::remove(&file)?)
        } else {
            Ok(config.save()?)
        }
    }
}
