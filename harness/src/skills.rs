//! The plugin's skills. Codex loads one only when it is named with `omo:`, so omo delivers the rest.

use std::path::{Path, PathBuf};

use anyhow::Result;
use omo_host::files;
use omo_settings::Settings;

/// Other tools' names for the same jobs.
pub const ALIASES: [(&str, &str); 8] = [
    ("plan", "ulw-plan"),
    ("ralplan", "ulw-plan"),
    ("ralph", "ulw-loop"),
    ("ultragoal", "ulw-loop"),
    ("code-review", "review-work"),
    ("ai-slop-cleaner", "remove-ai-slops"),
    ("team", "teammode"),
    ("ultraresearch", "ulw-research"),
];

pub struct Skills<'a> {
    folder: PathBuf,
    settings: &'a Settings,
}

impl<'a> Skills<'a> {
    pub fn of_plugin(root: &Path, settings: &'a Settings) -> Self {
        Self { folder: root.join("skills"), settings }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Switched-off ones too.
    pub fn names(&self) -> Vec<String> {
        files::children(&self.folder)
            .iter()
            .filter_map(|folder| folder.file_name()?.to_str().map(str::to_owned))
            .collect()
    }

    pub fn is_active(&self, name: &str) -> bool {
        self.settings.skill_is_active(name)
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.join(name).join("SKILL.md")
    }

    /// One line per active skill.
    pub fn index(&self) -> String {
        let line = |name: String| {
            let text = fs_err::read_to_string(self.file(&name)).ok()?;
            Some(format!("{name}: {}", text.lines().find_map(|line| line.strip_prefix("description:"))?.trim()))
        };
        self.names().into_iter().filter(|name| self.is_active(name)).filter_map(line).collect::<Vec<_>>().join("\n")
    }

    /// Without its front matter.
    pub fn body(&self, name: &str) -> Result<String> {
        let text = fs_err::read_to_string(self.file(name))?;
        Ok(text.splitn(3, "---").last().unwrap_or_default().trim().to_owned())
    }

    pub fn delivery(&self, name: &str) -> Result<String> {
        Ok(format!(
            "<skill name=\"omo:{name}\" folder=\"{}\">\n{}\n</skill>",
            self.folder.join(name).display(),
            self.body(name)?
        ))
    }

    /// Names in the settings that are no skill.
    pub fn problems(&self) -> Vec<String> {
        let listed: Vec<_> =
            self.settings.enabled_skills.iter().flatten().chain(&self.settings.disabled_skills).collect();
        let names = if listed.is_empty() { Vec::new() } else { self.names() };
        let problem = |name: &String| {
            let nearest = omo_settings::nearest(name, names.iter().map(String::as_str))?;
            Some(format!("omo.toml: there is no skill `{}`; the nearest is `{nearest}`", name.escape_debug()))
        };
        listed.into_iter().filter(|name| !names.contains(name)).filter_map(problem).take(5).collect()
    }
}

pub fn resolve(name: &str) -> &str {
    ALIASES.iter().find(|(alias, _)| *alias == name).map_or(name, |(_, skill)| skill)
}

/// Whether the user has a skill of that name, which Codex loads for a bare `$name`.
pub fn is_users_own(name: &str, cwd: &Path, codex_home: &Path) -> bool {
    let bases = [Some(cwd.to_owned()), files::repository_root(cwd).map(Path::to_owned), std::env::home_dir()];
    let homes = bases.into_iter().flatten().flat_map(|base| [base.join(".agents"), base.join(".codex")]);
    homes.chain([codex_home.to_owned()]).any(|home| home.join("skills").join(name).join("SKILL.md").is_file())
}
