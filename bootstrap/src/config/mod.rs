//! Codex's `config.toml`, which is the user's file.

pub mod autonomous;
#[cfg(test)]
mod properties;
mod spelling;

use std::fs::Permissions;
use std::path::PathBuf;

use omo_host::hint::TERMINAL;
use omo_host::{Layout, files};
use toml_edit::{DocumentMut, Item};

use crate::fault::{Fault, Reason};

/// The file as it was when read.
pub struct Config {
    path: PathBuf,
    text: String,
    permissions: Option<Permissions>,
    pub document: DocumentMut,
}

impl Config {
    /// A missing file reads as an empty one.
    pub fn read(layout: &Layout) -> Result<Self, Fault> {
        let path = layout.codex_config();
        let unparsable = |cause: &dyn std::fmt::Display| {
            Fault::new(Reason::ConfigUnparsable, format!("{} was left alone: {cause}", path.display()))
                .with_hint(edit_command(layout))
        };
        let metadata = fs_err::metadata(&path).ok();
        let text =
            files::optional(files::read_settings(&path)).map_err(|error| unparsable(&error))?.unwrap_or_default();
        let document = spelling::plain(&text).parse().map_err(|error| unparsable(&error))?;
        Ok(Self { path, text, permissions: metadata.map(|file| file.permissions()), document })
    }

    pub fn get(&self, keys: &[&str]) -> Option<&Item> {
        keys.iter().try_fold(self.document.as_item(), |item, key| item.get(key))
    }

    pub fn text_at(&self, keys: &[&str]) -> Option<&str> {
        self.get(keys)?.as_str()
    }

    pub fn flag_at(&self, keys: &[&str]) -> Option<bool> {
        self.get(keys)?.as_bool()
    }

    /// Returns whether there was anything to remove.
    pub fn remove(&mut self, keys: &[&str]) -> bool {
        // Looked up first, because `get_mut` creates what is missing.
        let (Some((last, parents)), Some(_)) = (keys.split_last(), self.get(keys)) else { return false };
        let parent = parents.iter().try_fold(self.document.as_item_mut(), |item, key| item.get_mut(key));
        parent.and_then(Item::as_table_like_mut).and_then(|table| table.remove(last)).is_some()
    }

    /// Writes the edited document, keeping every byte that the edits did not touch.
    pub fn save(self) -> Result<(), Fault> {
        let text = spelling::restore(&self.text, &self.document.to_string());
        if text != self.text {
            files::write_atomic(&self.path, text)?;
        }
        Ok(())
    }

    /// Codex drops a BOM, carriage returns and the mode when it edits the file. This puts them back around its edits.
    pub fn restore_spelling(self, layout: &Layout) -> Result<(), Fault> {
        let now = Self::read(layout)?;
        let text = spelling::restore(&self.text, &now.text);
        if text != now.text {
            files::write_atomic(&self.path, text)?;
        }
        self.restore_permissions()
    }

    /// Undoes whatever was written since this was read.
    pub fn roll_back(self) -> Result<(), Fault> {
        files::write_atomic(&self.path, &self.text)?;
        self.restore_permissions()
    }

    fn restore_permissions(self) -> Result<(), Fault> {
        Ok(self.permissions.map_or(Ok(()), |permissions| fs_err::set_permissions(&self.path, permissions))?)
    }
}

/// A hint for faults that only the user can mend.
pub fn edit_command(layout: &Layout) -> String {
    TERMINAL.edit(&[layout.codex_config()])
}
