//! Reason codes, skills, roles and the model's tools.

use omo_bootstrap::fault::Reason;
use omo_harness::skills::ALIASES;
use strum::IntoEnumIterator;

use super::assert_none;
use super::page::Page;
use crate::support::{User, tools};

fn shipped(folder: &str) -> Vec<String> {
    let files = omo_host::files::children(&tools::repository().join("plugin").join(folder));
    files.iter().map(|file| file.file_stem().unwrap().display().to_string()).collect()
}

#[test]
fn every_reason_code_skill_and_role_has_a_row() {
    assert_none(Page::read("docs/troubleshooting.md").lacks_rows(Reason::iter()));
    assert_none(Page::read("docs/skills.md").lacks_rows(shipped("skills")));
    assert_none(Page::read("docs/roles.md").lacks_rows(shipped("roles")));
}

#[test]
fn every_skill_that_the_manual_has_you_type_exists() {
    let aliases = ALIASES.iter().map(|(alias, _)| *alias);
    // `$name` stands for any skill, and `$cancel` has no text.
    let known: Vec<_> = aliases.chain(["name", "cancel"]).map(String::from).chain(shipped("skills")).collect();
    let typed = regex::Regex::new(r"^\$(?:omo:)?([a-z][a-z-]*)").unwrap();
    assert_none(Page::all().iter().flat_map(|page| {
        let names = page.spans.iter().filter_map(|span| Some(typed.captures(span)?[1].to_owned()));
        names.filter(|name| !known.contains(name)).map(|name| format!("{}: there is no ${name}", page.name))
    }));
}

#[test]
fn every_tool_and_every_check_of_doctor_is_explained() {
    let user = User::with_omo();
    let checks = user.omo(&["doctor", "--json"]).json()["checks"].take();
    let ids = checks.as_array().unwrap().iter().map(|check| check["id"].as_str().unwrap());
    assert_none(Page::read("docs/troubleshooting.md").lacks_rows(ids));

    let (pages, listed) = (Page::all(), user.mcp_server().tools());
    let is_named = |tool: &str| pages.iter().flat_map(|page| &page.spans).any(|it| it.split('(').next() == Some(tool));
    let missing = listed.iter().map(|tool| tool["name"].as_str().unwrap()).filter(|tool| !is_named(tool));
    assert_none(missing.map(|tool| format!("no page names the tool `{tool}`")));
}
