//! Finds and reads rule files. The model can write the project, so no project rule may lead out of it.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, mpsc};
use std::time::SystemTime;
use std::{fs, io};

use ignore::WalkBuilder;
use omo_host::locked;

use super::rule::{Rule, Target};
use super::sources::{Source, Switches};
use crate::text;
use crate::tree::stat::{Kind, Stat};
use crate::workspace::{Workspace, repository_root};

const MAX_BYTES: u64 = 256 * 1024;
const MARKERS: [&str; 6] = ["pnpm-workspace.yaml", "package.json", "pyproject.toml", "Cargo.toml", "go.mod", ".venv"];
const SKIPPED: [&str; 7] = ["node_modules", ".git", "dist", "build", ".turbo", ".next", "coverage"];
const CODEX_GUIDANCE: [&str; 2] = ["AGENTS.md", "AGENTS.override.md"];

/// A rule, or why its file is ignored.
type Parsed = Arc<Result<Rule, String>>;

/// By resolved path. The server keeps it from one edit to the next.
static CACHE: LazyLock<Mutex<HashMap<OsString, (Stat, Parsed)>>> = LazyLock::new(Mutex::default);

pub struct Project {
    pub root: PathBuf,
    pub cwd: PathBuf,
    home: Option<PathBuf>,
    workspace: OnceCell<io::Result<Workspace>>,
    started: SystemTime,
}

pub struct Found {
    pub path: PathBuf,
    /// With links resolved.
    pub real: PathBuf,
    pub source: &'static Source,
    /// The folder that it governs, from the root and ending in `/`; empty for the root. The user's rules have none.
    pub scope: Option<Arc<str>>,
    pub rule: Parsed,
}

pub struct Scan<'a> {
    project: &'a Project,
    folders: Vec<&'a Path>,
    /// Nearest first, then by source, then by path.
    pub found: Vec<Found>,
    /// Folders among the rules that were passed over for their name.
    pub skipped: Vec<PathBuf>,
    guidance: OnceCell<HashSet<u64>>,
}

impl Project {
    pub fn around(cwd: &Path, home: Option<&Path>) -> Self {
        let cwd = resolved(cwd);
        let marked = || cwd.ancestors().find(|folder| MARKERS.iter().any(|marker| folder.join(marker).exists()));
        let root = repository_root(&cwd).or_else(marked).unwrap_or(&cwd).to_owned();
        Self { root, cwd, home: home.map(resolved), workspace: OnceCell::new(), started: SystemTime::now() }
    }

    /// The file need not exist.
    pub fn target(&self, file: &Path) -> Target {
        let file = self.cwd.join(file);
        let path = match (file.parent(), file.file_name()) {
            (Some(folder), Some(name)) => resolved(folder).join(name),
            _ => resolved(&file),
        };
        let inside = path.strip_prefix(&self.root).ok();
        Target { name: slashed(inside.unwrap_or(&path)), is_inside: inside.is_some(), path }
    }

    /// Up to the root. None from outside the project.
    pub fn folders_from<'a>(&self, start: &'a Path) -> impl Iterator<Item = &'a Path> {
        start.ancestors().take_while(|folder| folder.starts_with(&self.root))
    }

    /// Every folder that git would look in.
    pub fn all_folders(&self) -> Vec<PathBuf> {
        let mut walk = WalkBuilder::new(&self.root);
        walk.require_git(false).hidden(false).filter_entry(|entry| is_folder(entry) && !is_skipped(entry));
        walk.build().flatten().map(ignore::DirEntry::into_path).collect()
    }

    /// A path that opens from the thread's folder.
    pub fn show(&self, path: &Path) -> String {
        let shown = slashed(path.strip_prefix(&self.cwd).unwrap_or(path));
        shown.replace(char::is_control, "?")
    }

    pub fn scan<'a>(&'a self, folders: impl Iterator<Item = &'a Path>, switches: &Switches) -> Scan<'a> {
        let mut folders: Vec<_> = folders.collect::<BTreeSet<_>>().into_iter().collect();
        folders.sort_by_key(|folder| std::cmp::Reverse(folder.components().count()));
        let mut scan = Scan {
            project: self,
            folders: folders.clone(),
            found: Vec::new(),
            skipped: Vec::new(),
            guidance: OnceCell::new(),
        };
        for folder in folders {
            let scope = slashed(folder.strip_prefix(&self.root).unwrap_or(folder));
            let scope: Arc<str> = if scope.is_empty() { scope } else { scope + "/" }.into();
            for source in switches.sources.iter().filter(|source| !source.name.starts_with("~/")) {
                scan.add_source(folder.join(source.name), source, Some(scope.clone()));
            }
        }
        for source in &switches.sources {
            if let Some((home, name)) = self.home.as_ref().zip(source.name.strip_prefix("~/")) {
                scan.add_source(home.join(name), source, None);
            }
        }
        scan
    }

    /// The user's own rules may lead anywhere, unless the project holds them.
    fn resolve(&self, path: &Path) -> Result<PathBuf, String> {
        let real = dunce::canonicalize(path).map_err(|error| format!("it leads nowhere: {error}"))?;
        if path.starts_with(&self.root) && !real.starts_with(&self.root) {
            return Err("it is a link to outside the project; copy it in, or move it to ~/.omo/rules".to_owned());
        }
        Ok(real)
    }

    fn load(&self, real: &Path) -> Parsed {
        let stat = match fs::symlink_metadata(real) {
            Ok(found) => Stat::of(&cap_std::fs::Metadata::from_just_metadata(found)),
            Err(error) => return Arc::new(Err(error.to_string())),
        };
        if !matches!(stat.kind, Kind::File | Kind::Executable) {
            return Arc::new(Err("not a regular file".to_owned()));
        }
        let cache = || locked(&CACHE);
        if let Some((_, parsed)) = cache().get(real.as_os_str()).filter(|(known, _)| *known == stat) {
            return parsed.clone();
        }
        let text = self.read(real);
        let may_keep = text.is_ok() && stat.settled_by(self.started);
        let parsed = Arc::new(text.and_then(|text| Rule::parse(&text)));
        if may_keep {
            cache().insert(real.into(), (stat, parsed.clone()));
        }
        parsed
    }

    /// Through a workspace, so that a link swapped in since `resolve` still leads nowhere.
    fn read(&self, real: &Path) -> Result<String, String> {
        let own_folder;
        let (workspace, name) = match real.strip_prefix(&self.root) {
            Ok(inside) => (self.workspace.get_or_init(|| Workspace::open(&self.root)), inside),
            Err(_) => {
                own_folder = Workspace::open(real.parent().unwrap_or(real));
                (&own_folder, Path::new(real.file_name().unwrap_or_default()))
            }
        };
        let name = name.to_str().ok_or("its name is not UTF-8; rename it")?;
        let text = workspace.as_ref().map_err(io::Error::to_string)?.read_text(name, MAX_BYTES);
        let text = text.map_err(|error| error.to_string().trim_start_matches(&format!("{name}: ")).to_owned())?;
        text.ok_or_else(|| "it has just been removed".to_owned())
    }
}

impl Scan<'_> {
    /// Whether it is an AGENTS.md, which Codex loads itself, or has the text of one.
    pub fn is_codex_guidance(&self, found: &Found, rule: &Rule) -> bool {
        let project = self.project;
        let texts = self.guidance.get_or_init(|| {
            let codex_home = std::env::var_os("CODEX_HOME").filter(|home| !home.is_empty()).map(PathBuf::from);
            let codex_home = codex_home.or_else(|| Some(project.home.as_ref()?.join(".codex")));
            let folders = self.folders.iter().copied().chain(project.folders_from(&project.cwd));
            let files =
                folders.chain(codex_home.as_deref()).flat_map(|folder| CODEX_GUIDANCE.map(|name| folder.join(name)));
            let parsed =
                files.filter(|file| file.exists()).filter_map(|file| Some(project.load(&project.resolve(&file).ok()?)));
            parsed.filter_map(|parsed| parsed.as_ref().as_ref().ok().map(|rule| rule.id)).collect()
        });
        texts.contains(&rule.id) || CODEX_GUIDANCE.iter().any(|name| found.real.ends_with(name))
    }

    fn add_source(&mut self, path: PathBuf, source: &'static Source, scope: Option<Arc<str>>) {
        if fs::symlink_metadata(&path).is_err() {
            return;
        }
        let (project, first) = (self.project, self.found.len());
        let mut add = |path, real, rule| self.found.push(Found { path, real, source, scope: scope.clone(), rule });
        let (mut unresolved, mut walked) = (vec![(path.clone(), path.clone())], HashSet::new());
        let (skip, skipped) = mpsc::channel();
        // A link is judged by where it really lies: the user's folder may itself be a link into the project.
        while let Some((next, place)) = unresolved.pop() {
            let real = match project.resolve(&place) {
                Ok(real) => real,
                Err(why) => {
                    add(next.clone(), next, Arc::new(Err(why)));
                    continue;
                }
            };
            if source.is_single_file || !real.is_dir() {
                if is_rule_name(&next) {
                    add(next, real.clone(), project.load(&real));
                } else if next == path {
                    add(next, real, Arc::new(Err("it must be a folder of .md or .mdc files".to_owned())));
                }
                continue;
            }
            if !walked.insert(real.clone()) {
                continue;
            }
            let skip = skip.clone();
            let mut walk = WalkBuilder::new(&real);
            walk.standard_filters(false)
                .filter_entry(move |entry| !is_skipped(entry) || skip.send(entry.path().to_owned()).is_err());
            let is_linked = next != real;
            let as_named = |entry: &Path| match is_linked.then(|| entry.strip_prefix(&real)) {
                Some(Ok(inside)) => next.join(inside),
                _ => entry.to_owned(),
            };
            for entry in walk.build() {
                match entry {
                    Err(error) => add(next.clone(), real.clone(), Arc::new(Err(text::line(&error.to_string(), 300)))),
                    Ok(entry) if is_folder(&entry) => {
                        walked.insert(entry.into_path());
                    }
                    // An editor's lock file is a link to nowhere.
                    Ok(entry) if entry.file_name().as_encoded_bytes().starts_with(b".#") => {}
                    Ok(entry) if entry.path_is_symlink() => {
                        unresolved.push((as_named(entry.path()), entry.into_path()))
                    }
                    Ok(entry) if is_rule_name(entry.path()) => {
                        let rule = project.load(entry.path());
                        add(as_named(entry.path()), entry.into_path(), rule);
                    }
                    Ok(_) => {}
                }
            }
        }
        self.skipped.extend(skipped.try_iter());
        self.found[first..].sort_unstable_by(|one, other| one.path.as_os_str().cmp(other.path.as_os_str()));
    }
}

fn is_folder(entry: &ignore::DirEntry) -> bool {
    entry.file_type().is_some_and(|kind| kind.is_dir())
}

fn is_skipped(entry: &ignore::DirEntry) -> bool {
    is_folder(entry) && SKIPPED.iter().any(|name| entry.file_name() == *name)
}

/// macOS leaves `._name` files on some volumes.
fn is_rule_name(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("md") || ending.eq_ignore_ascii_case("mdc"))
        && !path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"._"))
}

/// Resolves the links in as much of a path as exists.
fn resolved(path: &Path) -> PathBuf {
    let existing =
        path.ancestors().find_map(|part| Some((dunce::canonicalize(part).ok()?, path.strip_prefix(part).ok()?)));
    let Some((mut real, rest)) = existing else { return path.to_owned() };
    for part in rest.components() {
        if part == Component::ParentDir {
            real.pop();
        } else {
            real.push(part);
        }
    }
    real
}

fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}
