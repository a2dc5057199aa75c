//! What holds of any rule file.

use fastrand::Rng;

use super::rule::Rule;
use crate::properties::{for_seeds, noise, pick, resaved};

fn meaning(text: &str) -> Result<(bool, Vec<String>, String, u64), String> {
    Rule::parse(text).map(|it| (it.always, it.globs.into_iter().map(|glob| glob.written).collect(), it.body, it.id))
}

fn globs_field(rng: &mut Rng, globs: &[&str]) -> String {
    let quote = pick(rng, &["", "\"", "'"]);
    let quoted: Vec<_> = globs.iter().map(|glob| format!("{quote}{glob}{quote}")).collect();
    let value = match rng.u8(..4) {
        0 => quoted.join(", "),
        1 => format!("[{}] # why", quoted.join(",")),
        2 => format!("{quote}{}{quote}", globs.join(",")),
        _ => quoted.iter().map(|glob| format!("\n  - {glob}")).collect(),
    };
    format!("{}: {value}", pick(rng, &["globs", "paths", "applyTo", "Globs"]))
}

#[test]
fn every_spelling_of_a_rule_gives_its_globs_and_body() {
    for_seeds(1000, |rng| {
        let known = ["*.ts", "src/**/*.{rs,toml}", "!*.test.ts", "/docs/a b.md", "하늘/?.py"];
        let globs: Vec<_> = (0..rng.usize(1..4)).map(|_| pick(rng, &known)).collect();
        let (always, body) = (rng.bool(), format!("Start{}end", noise(rng, 20)));
        let mut fields = [globs_field(rng, &globs), format!("alwaysApply: {always}"), "# a: note".to_owned()];
        rng.shuffle(&mut fields);
        let text = format!("---\n{}\n---\n{body}\n", fields.join("\n"));

        let read = meaning(&text).unwrap();
        assert_eq!((read.0, read.1.iter().map(String::as_str).collect()), (always, globs));
        assert!(read.2.lines().eq(body.lines().map(str::trim_end)));
        assert_eq!(meaning(&resaved(rng, &text)).unwrap(), read);
    });
}

#[test]
fn junk_in_the_front_matter_gives_the_same_rule_or_fault_however_it_is_saved() {
    for_seeds(3000, |rng| {
        let key = pick(rng, &["globs: ", "alwaysApply: ", "description: ", ""]);
        let text = format!("---\n{key}{}\n{}body\n", noise(rng, 8), pick(rng, &["---\n", ""]));
        assert_eq!(meaning(&resaved(rng, &text)), meaning(&text));
        // Never a rule whose settings were taken for its text.
        assert!(!meaning(&text).is_ok_and(|(.., body, _)| !key.is_empty() && body.contains(key.trim())));
    });
}

#[test]
fn a_rule_may_have_a_thousand_globs() {
    let with_globs = |count| meaning(&format!("---\nglobs: {}\n---\nbody", "a,".repeat(count)));
    assert_eq!(with_globs(1000).unwrap().1.len(), 1000);
    assert!(with_globs(1001).unwrap_err().contains("more than 1000 globs"));
}
