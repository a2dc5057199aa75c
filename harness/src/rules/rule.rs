//! One rule, and whether it applies to a file.

use std::path::{Path, PathBuf};

use omo_host::saved::as_unix_text;
use sha2::{Digest, Sha256};

use super::front_matter::{self, FrontMatter};
use super::glob::Glob;
use super::scan::Found;

pub struct Rule {
    /// The body's fingerprint.
    pub id: u64,
    pub description: String,
    pub always: bool,
    pub globs: Vec<Glob>,
    pub body: String,
}

impl Rule {
    pub fn parse(text: &str) -> Result<Self, String> {
        if text.contains('\0') {
            return Err("it holds NUL bytes; save it as plain UTF-8 text".to_owned());
        }
        let text = as_unix_text(text);
        let text = text.split(['\n', '\r']).map(str::trim_end).collect::<Vec<_>>().join("\n");
        let (FrontMatter { description, always, globs }, body) = front_matter::split(&text)?;
        let globs = globs.iter().map(|glob| Glob::new(glob)).collect::<Result<_, _>>()?;
        let body = body.trim_matches('\n').to_owned();
        Ok(Self { id: fingerprint(&body), description, always, globs, body })
    }
}

pub fn fingerprint(text: &str) -> u64 {
    // 48 bits, which every JSON reader keeps exact.
    Sha256::digest(text).iter().take(6).fold(0, |id, byte| id << 8 | u64::from(*byte))
}

/// A file that rules are tried on.
pub struct Target {
    pub path: PathBuf,
    /// From the project's root with forward slashes, or absolute for a file outside it.
    pub name: String,
    pub is_inside: bool,
}

impl Target {
    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }
}

pub enum Verdict<'a> {
    Always,
    Matched(&'a Glob, &'a str),
    Vetoed(&'a Glob, &'a str),
    NoMatch,
    /// The file is not under the folder that the rule belongs to.
    Elsewhere,
}

impl Verdict<'_> {
    pub fn applies(&self) -> bool {
        matches!(self, Self::Always | Self::Matched(..))
    }
}

impl Found {
    pub fn is_standing(&self, rule: &Rule) -> bool {
        rule.always || self.source.is_single_file
    }

    pub fn judge<'a>(&self, rule: &'a Rule, target: &'a Target) -> Verdict<'a> {
        let from_root = target.name.as_str();
        let from_scope = match &self.scope {
            None => Some(from_root),
            Some(scope) => from_root.strip_prefix(&**scope).filter(|_| target.is_inside),
        };
        let Some(from_scope) = from_scope else { return Verdict::Elsewhere };
        if self.is_standing(rule) {
            return Verdict::Always;
        }
        let bare = from_root.rsplit('/').next().unwrap_or(from_root);
        let shorter = |form: &'a str, than: &str| (form.len() < than.len()).then_some(form);
        let forms =
            [(Some(from_root), false), (shorter(from_scope, from_root), false), (shorter(bare, from_scope), true)];
        let mut verdict = Verdict::NoMatch;
        for (form, is_bare) in forms {
            let Some(form) = form else { continue };
            let find = |is_veto| {
                let mut globs =
                    rule.globs.iter().filter(|glob| glob.is_veto == is_veto && !(is_bare && glob.is_anchored));
                globs.find(|glob| glob.matches(form))
            };
            let Some(glob) = find(false) else { continue };
            if let Some(veto) = find(true) {
                return Verdict::Vetoed(veto, form);
            }
            if !verdict.applies() {
                verdict = Verdict::Matched(glob, form);
            }
        }
        verdict
    }
}
