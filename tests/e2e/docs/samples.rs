//! Sample plans are accepted, and sample output is what omo prints.

use regex::Regex;

use super::assert_none;
use super::page::Page;
use crate::gate::project::{PLAN, fix, tick_all, user_with};
use crate::support::say;

/// The sample's lines stand in the output, in order and with nothing between them but where the sample has `…`.
#[track_caller]
fn assert_printed(sample: &str, output: &str) {
    let time = Regex::new(r"\d+\.\d s\)").unwrap();
    let output = format!("\n{}\n", time.replace_all(output, "TIME"));
    let mut rest = output.as_str();
    for part in time.replace_all(sample, "TIME").split("…\n").filter(|part| !part.is_empty()) {
        let at = rest.find(&format!("\n{part}")).unwrap_or_else(|| panic!("omo does not print\n{part}\nin{output}"));
        rest = &rest[at + part.len()..];
    }
}

#[test]
fn the_readme_and_the_walk_through_show_real_output() {
    let (readme, walk) = (Page::read("README.md"), Page::read("docs/walkthrough.md"));
    assert_eq!(Vec::from_iter(walk.blocks("md")), [PLAN]);
    let user = user_with(PLAN);
    let checked = user.omo(&["plan", "check", "quoting"]).ok().stdout;
    user.model.script([tick_all(), say("Done."), fix(), say("Fixed.")]);
    let turn = user.app_server().turn("$start-work quoting").ok();
    let entries = turn.hooks_of("stop").into_iter().flat_map(|hook| hook.run["entries"].as_array().unwrap());
    let shown = entries.map(|entry| entry["text"].as_str().unwrap()).collect::<Vec<_>>().join("\n");

    assert_printed(readme.blocks("text").next().unwrap(), &shown);
    let outputs = [checked, shown, user.omo(&["status", "--check"]).ok().stdout];
    assert_eq!(walk.blocks("text").count(), outputs.len());
    walk.blocks("text").zip(outputs).for_each(|(sample, output)| assert_printed(sample, &output));
}

#[test]
fn sample_plans_have_no_faults() {
    assert_none(Page::all().iter().flat_map(|page| {
        let plans = page.blocks("md").filter(|text| text.contains("## Todos"));
        let faults = plans.flat_map(|plan| omo_harness::plan::parse(plan).faults);
        faults.map(|fault| format!("{}: {fault:?}", page.name))
    }));
}
