//! Copies the plugin's roles to where Codex reads them.

use std::path::PathBuf;

use omo_host::{Layout, files};

use crate::fault::Fault;
use crate::plugin::Plugin;
use crate::receipt::{Ownership, Receipt};

pub struct Role {
    pub name: String,
    pub file: PathBuf,
    contents: Vec<u8>,
}

impl Role {
    /// A file with the very bytes that omo would write is omo's, even if the receipt was lost.
    pub fn ownership(&self, receipt: &Receipt) -> Ownership {
        let is_current = !self.file.is_symlink() && files::holds(&self.file, &self.contents);
        if is_current { Ownership::Ours } else { receipt.ownership(&self.file) }
    }
}

pub fn shipped(layout: &Layout, plugin: &Plugin) -> std::io::Result<Vec<Role>> {
    let role = |source: PathBuf| {
        Ok(Role {
            name: source.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            file: layout.roles().join(source.file_name().unwrap_or_default()),
            contents: fs_err::read(&source)?,
        })
    };
    files::children(&plugin.root.join("roles")).into_iter().map(role).collect()
}

pub fn install(layout: &Layout, plugin: &Plugin, receipt: &mut Receipt) -> Result<String, Fault> {
    let roles = shipped(layout, plugin)?;
    let (mut written, mut notes) = (0, String::new());
    for role in &roles {
        match role.ownership(receipt) {
            Ownership::Absent | Ownership::Ours => {
                written += usize::from(receipt.write_file(layout, &role.file, &role.contents)?)
            }
            Ownership::Edited => notes += &format!("; kept {}, which you changed", role.file.display()),
            Ownership::Foreign => notes += &format!("; kept {}, which is not omo's", role.file.display()),
        }
    }
    let is_retired = |file: &&PathBuf| file.starts_with(layout.roles()) && roles.iter().all(|role| role.file != **file);
    let retired: Vec<PathBuf> = receipt.files.keys().filter(is_retired).cloned().collect();
    for file in retired {
        if receipt.ownership(&file) == Ownership::Ours {
            files::remove(&file)?;
        }
        receipt.files.remove(&file);
    }
    Ok(format!("{} in {}, {written} written{notes}", roles.len(), layout.roles().display()))
}
