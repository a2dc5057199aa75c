//! The plugin's skills. Codex loads one only when it is named with `omo:`, so omo delivers the rest.

use std::path::{Path, PathBuf};

use anyhow::Result;

pub struct Skills {
    folder: PathBuf,
}

impl Skills {
    pub fn of_plugin(root: &Path) -> Self {
        Self { folder: root.join("skills") }
    }

    pub fn names(&self) -> Vec<String> {
        let folders = omo_host::files::children(&self.folder);
        folders.iter().filter_map(|folder| folder.file_name()?.to_str().map(str::to_owned)).collect()
    }

    /// The skill's text as the model should get it.
    pub fn delivery(&self, name: &str) -> Result<String> {
        let folder = self.folder.join(name);
        let text = fs_err::read_to_string(folder.join("SKILL.md"))?;
        let body = text.splitn(3, "---\n").last().unwrap_or_default().trim();
        Ok(format!("<skill name=\"omo:{name}\" folder=\"{}\">\n{body}\n</skill>", folder.display()))
    }
}
