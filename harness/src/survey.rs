//! Ranks the folders of a repository by how much an AGENTS.md there would help. Reads names and sizes, not code.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::workspace::Workspace;
use crate::{language, text};

const MAX_FILES: usize = 500_000;
const MAX_FOLDERS: usize = 15;
/// Less source than this is quicker to read than to describe.
const MIN_SCORE: u64 = 20;
pub(crate) const NOT_OWN_CODE: [&str; 8] =
    ["node_modules", "vendor", "third_party", "target", "dist", "build", "__pycache__", "testdata"];
const GUIDANCE: [&str; 5] = ["AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "CONTRIBUTING.md", "README.md"];
/// Each with the command that usually runs its tests.
const BUILD_FILES: [(&str, &str); 13] = [
    ("Cargo.toml", "cargo test"),
    ("package.json", "npm test"),
    ("go.mod", "go test ./..."),
    ("pyproject.toml", "pytest"),
    ("setup.py", "pytest"),
    ("pom.xml", "mvn test"),
    ("build.gradle", "gradle test"),
    ("build.gradle.kts", "gradle test"),
    ("Gemfile", "bundle exec rake test"),
    ("composer.json", "composer test"),
    ("mix.exs", "mix test"),
    ("Package.swift", "swift test"),
    ("Makefile", "make test"),
];

#[derive(Debug, Serialize)]
pub struct Survey {
    /// The root, then the others by score.
    pub folders: Vec<Folder>,
    pub ci: Vec<String>,
    /// The walk stopped at its limit.
    pub incomplete: bool,
}

/// Counts take in the folders below it, less those that are listed themselves.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Folder {
    pub path: String,
    pub score: u64,
    pub source_files: u64,
    pub source_bytes: u64,
    pub languages: BTreeMap<&'static str, u64>,
    pub build_files: Vec<&'static str>,
    /// By convention; none was run.
    pub likely_tests: Vec<&'static str>,
    pub guidance: Vec<&'static str>,
}

pub fn of(workspace: &Workspace, can_read: &dyn Fn(&Path) -> bool) -> Survey {
    let root = workspace.root();
    let mut walk = ignore::WalkBuilder::new(root);
    walk.require_git(false)
        .filter_entry(|entry| entry.depth() == 0 || !NOT_OWN_CODE.iter().any(|name| entry.file_name() == *name));
    let mut files = walk.build().flatten().filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
    let mut folders: BTreeMap<PathBuf, Folder> = BTreeMap::from([(PathBuf::new(), Folder::default())]);
    for entry in files.by_ref().take(MAX_FILES) {
        let Ok(path) = entry.path().strip_prefix(root) else { continue };
        let size = || entry.metadata().map_or(0, |file| file.len());
        folders.entry(path.parent().unwrap_or(path).to_owned()).or_default().count(path, size);
    }
    folders.retain(|path, _| path.as_os_str().is_empty() || can_read(&root.join(path)));
    let workflows = workspace.list(".github/workflows").into_iter().map(|name| format!(".github/workflows/{name}"));
    let others = [".gitlab-ci.yml", ".circleci/config.yml", ".ci", "Jenkinsfile"]
        .into_iter()
        .filter(|path| root.join(path).exists());
    Survey {
        folders: rank(folders),
        ci: workflows.chain(others.map(str::to_owned)).collect(),
        incomplete: files.next().is_some(),
    }
}

/// From the leaves up, a folder that does not earn a place gives its files to its parent.
fn rank(mut folders: BTreeMap<PathBuf, Folder>) -> Vec<Folder> {
    let mut all = Folder::default();
    folders.values().for_each(|folder| all.absorb(folder));
    let packages: Vec<_> =
        folders.iter().filter(|(_, it)| !it.build_files.is_empty()).map(|(path, _)| path.clone()).collect();
    // A package's `src` is the package.
    let is_source_of_package =
        |path: &Path| path.ends_with("src") && packages.iter().any(|package| Some(&**package) == path.parent());
    let mut ranked = Vec::new();
    while let Some((path, mut folder)) = folders.pop_last() {
        folder.score = folder.score_within(&all);
        folder.path = path.to_string_lossy().replace('\\', "/");
        match path.parent() {
            Some(parent)
                if (folder.score < MIN_SCORE || is_source_of_package(&path))
                    && !folder.guidance.contains(&"AGENTS.md") =>
            {
                folders.entry(parent.to_owned()).or_default().absorb(&folder);
            }
            Some(_) => ranked.push(folder),
            None => ranked.push(Folder { path: ".".to_owned(), ..folder }),
        }
    }
    ranked.sort_by_key(|folder| (folder.path != ".", std::cmp::Reverse(folder.score), folder.path.clone()));
    ranked.truncate(MAX_FOLDERS);
    ranked
}

impl Folder {
    fn count(&mut self, file: &Path, size: impl Fn() -> u64) {
        let is_named = |name: &str| file.file_name().is_some_and(|own| own == name);
        self.guidance.extend(GUIDANCE.into_iter().find(|name| is_named(name)));
        if let Some((name, tests)) = BUILD_FILES.into_iter().find(|(name, _)| is_named(name)) {
            self.build_files.push(name);
            self.likely_tests.push(tests);
        }
        if let Some(language) = language::of(file) {
            self.source_files += 1;
            self.source_bytes += size();
            *self.languages.entry(language).or_default() += 1;
        }
    }

    fn absorb(&mut self, other: &Self) {
        self.source_files += other.source_files;
        self.source_bytes += other.source_bytes;
        other.languages.iter().for_each(|(language, files)| *self.languages.entry(language).or_default() += files);
    }

    fn main_language(&self) -> Option<&str> {
        self.languages.iter().max_by_key(|(_, files)| **files).map(|(language, _)| *language)
    }

    /// Its share of the code, and more where it has a build or a language of its own.
    fn score_within(&self, all: &Self) -> u64 {
        if self.source_files < 3 {
            return 0;
        }
        // In a small repository even half of the code needs no guide.
        let share = 100 * self.source_files / all.source_files.max(100);
        let own_build = if self.build_files.is_empty() { 0 } else { MIN_SCORE };
        let own_language = if self.main_language() != all.main_language() && self.source_files >= 10 { 15 } else { 0 };
        share + own_build + own_language
    }
}

impl fmt::Display for Survey {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            out,
            "A score is a folder's percentage of the code, plus 20 for its own build and 15 for its own language."
        )?;
        for folder in &self.folders {
            let (path, size) = (text::line(&folder.path, 200), folder.source_bytes.div_ceil(1024));
            let languages = text::listed(folder.languages.iter().map(|(name, files)| format!("{name} {files}")), 6);
            writeln!(
                out,
                "{path}  score {}, {} source files, {size} KB ({languages})",
                folder.score, folder.source_files
            )?;
            for (label, items) in
                [("build", &folder.build_files), ("likely tests", &folder.likely_tests), ("guidance", &folder.guidance)]
            {
                if !items.is_empty() || label == "guidance" {
                    writeln!(out, "  {label}: {}", text::listed(items, 10))?;
                }
            }
        }
        writeln!(out, "CI: {}", text::listed(&self.ci, 10))?;
        if self.incomplete { writeln!(out, "Only the first {MAX_FILES} files were counted.") } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packages_and_large_folders_rank_and_the_rest_fold_into_the_root() {
        let folder = tempfile::tempdir().unwrap();
        let workspace = Workspace::open(folder.path()).unwrap();
        let many =
            |pattern: &'static str, count| (0..count).map(move |number: u32| pattern.replace('#', &number.to_string()));
        let sources = many("core/#.rs", 60).chain(many("web/src/#.ts", 12)).chain(many("util/#.rs", 4));
        for path in sources
            .chain(many("node_modules/x/#.js", 90))
            .chain(many("out/#.rs", 90))
            .chain(["web/package.json".into()])
        {
            workspace.write(&path, b"x").unwrap();
        }
        workspace.write(".gitignore", b"out/").unwrap();

        let survey = of(&workspace, &|_| true);
        let found: Vec<_> = survey.folders.iter().map(|folder| (folder.path.as_str(), folder.source_files)).collect();
        assert_eq!(found, [(".", 4), ("core", 60), ("web", 12)]);
        assert_eq!(survey.folders[2].likely_tests, ["npm test"]);
    }
}
