//! Keys of `omo.toml`, and environment variables.

use std::collections::BTreeSet;

use omo_settings::{KEYS, Settings};
use regex::Regex;

use super::assert_none;
use super::page::Page;
use crate::support::{read, tools};

const CONFIGURATION: &str = "docs/configuration.md";
const OUR_VARIABLE: &str = r"(?:OMO|CODEX|LSP_TOOLS)_[A-Z_]*[A-Z]";

#[test]
fn the_page_has_every_key_and_no_other() {
    let page = Page::read(CONFIGURATION);
    assert_none(page.lacks_rows(KEYS.map(|(key, _)| key)));

    let is_variable = |name: &str| name == name.to_uppercase() || name.starts_with("npm_");
    let keys = page.row_heads.iter().filter(|name| !is_variable(name));
    let problems = keys.flat_map(|key| Settings::default().apply(&format!("{} = 'x'", key.replace("<name>", "work"))));
    assert_none(problems.filter(|problem| problem.contains("unknown key") || problem.contains("not valid TOML")));
}

#[test]
fn the_documented_defaults_are_the_defaults() {
    let text = read(Page::read(CONFIGURATION).path());
    let row = Regex::new(r"(?m)^\| `([a-z_.]+)` \| `([^`]+)` \|").unwrap();
    let file: String = row.captures_iter(&text).map(|it| format!("{} = {}\n", &it[1], &it[2])).collect();
    assert!(file.contains("caps.spawns"), "{file}");
    let mut settings = Settings::default();
    assert_none(settings.apply(&file));
    assert_eq!(settings, Settings::default());
}

#[test]
fn toml_examples_load() {
    assert_none(Page::all().iter().flat_map(|page| {
        let problems = page.blocks("toml").flat_map(|example| {
            if example.starts_with("# config.toml") {
                return Vec::from_iter(example.parse::<toml::Table>().err().map(|error| error.to_string()));
            }
            Settings::default().apply(example)
        });
        problems.map(|problem| format!("{}: {problem}", page.name))
    }));
}

/// The first group of each match in the files under `folders`, less their unit tests.
fn found_in(folders: &[&str], pattern: &str) -> BTreeSet<String> {
    let pattern = Regex::new(pattern).unwrap();
    let entries = folders.iter().flat_map(|folder| walkdir::WalkDir::new(tools::repository().join(folder)));
    let entries = entries.map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().is_file() && entry.file_name() != "tests.rs");
    let in_file = |file: walkdir::DirEntry| {
        let text = read(file.path());
        let code = text.split("\nmod tests {").next().unwrap();
        pattern.captures_iter(code).map(|it| it[1].to_owned()).collect::<Vec<_>>()
    };
    files.flat_map(in_file).collect()
}

fn variables_that_omo_reads() -> BTreeSet<String> {
    let sources = ["src", "bootstrap/src", "harness/src", "host/src", "settings/src"];
    let mut names = found_in(&sources, &format!(r#""({OUR_VARIABLE})""#));
    names.extend(found_in(&sources, r#"env::var(?:_os)?\("([A-Z_]+)"\)"#));
    // The second is a mark in LazyCodex's scripts.
    names.retain(|name| !name.starts_with("OMO_TEST_") && name != "OMO_GENERATED_RUNTIME_WRAPPER");
    names
}

#[test]
fn the_page_has_every_variable_and_no_page_has_another() {
    let mut known = variables_that_omo_reads();
    assert!(known.contains("CODEX_RULES_MODE") && known.contains("NO_COLOR"), "{known:?}");
    assert_none(Page::read(CONFIGURATION).lacks_rows(&known));

    known.extend(found_in(&["scripts", "tests/e2e/support", "benches"], &format!("({OUR_VARIABLE})")));
    // Not a pattern such as `OMO_TELEGRAM_*`.
    let variable = Regex::new(&format!(r"\b{OUR_VARIABLE}\b")).unwrap();
    // That page also lists the peers' variables.
    assert_none(Page::all().iter().filter(|page| page.name != "docs/switching.md").flat_map(|page| {
        let names = page.code().flat_map(|code| variable.find_iter(code)).map(|it| it.as_str());
        names.filter(|name| !known.contains(*name)).map(|name| format!("{}: nothing reads {name}", page.name))
    }));
}
