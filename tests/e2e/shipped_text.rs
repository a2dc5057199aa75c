//! Whatever the skills and roles name exists, and their examples are accepted.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use regex::Regex;
use serde_json::{Map, Value, json};

use crate::gate::marker::{Direct, marker_user};
use crate::support::{User, js, read, say, tools};

fn plugin() -> PathBuf {
    tools::repository().join("plugin")
}

fn texts() -> Vec<(PathBuf, String)> {
    let files = ["skills", "roles"].into_iter().flat_map(|folder| walkdir::WalkDir::new(plugin().join(folder)));
    let files = files.map(Result::unwrap).filter(|entry| entry.file_type().is_file());
    files.map(|entry| (entry.path().to_owned(), read(entry.path()))).collect()
}

/// The first group of each match, and the file that it is in.
fn named(pattern: &str) -> BTreeSet<(String, PathBuf)> {
    let pattern = Regex::new(pattern).unwrap();
    let in_file = |(path, text): (PathBuf, String)| {
        pattern.captures_iter(&text).map(|it| (it[1].to_owned(), path.clone())).collect::<Vec<_>>()
    };
    let found: BTreeSet<_> = texts().into_iter().flat_map(in_file).collect();
    assert!(!found.is_empty(), "nothing matches {pattern}");
    found
}

#[track_caller]
fn assert_all(pattern: &str, exists: impl Fn(&str, &Path) -> bool) {
    let missing: Vec<_> = named(pattern).into_iter().filter(|(name, file)| !exists(name, file)).collect();
    assert_eq!(missing, []);
}

#[test]
fn each_skill_is_short_and_has_a_short_description() {
    let mut total = 0;
    for folder in omo_host::files::children(&plugin().join("skills")) {
        let (name, text) = (folder.file_name().unwrap().to_str().unwrap(), read(folder.join("SKILL.md")));
        let description =
            text.strip_prefix(&format!("---\nname: {name}\ndescription: ")).and_then(|rest| rest.lines().next());
        assert!(description.is_some_and(|line| (1..=40).contains(&line.len())) && text.len() <= 5000, "{name}");
        total += description.map_or(0, str::len);
    }
    assert!(total <= 800, "the descriptions take {total} bytes of a catalogue that all plugins share");
}

#[test]
fn the_guard_accepts_every_spawn_example() {
    let user = marker_user();
    let mut omo = Direct::new(&user);
    let field = Regex::new(r#"(\w+): "([^"]*)""#).unwrap();
    for prompt in ["hello", "$start-work"] {
        omo.prompt(prompt);
        for (example, file) in named(r"(?s)spawn_agent\((\{.*?\})\)") {
            let input: Map<_, _> = field.captures_iter(&example).map(|it| (it[1].to_owned(), it[2].into())).collect();
            assert!(input.contains_key("agent_type") && input.contains_key("message"), "{example}");
            let call = json!({"tool_name": "collaborationspawn_agent", "tool_input": input, "cwd": user.project, "model": "m"});
            let answer = omo.hook("PreToolUse", call);
            let is_refused = answer["hookSpecificOutput"]["permissionDecision"] == "deny";
            assert!(!is_refused && answer["systemMessage"].is_null(), "{}: {answer}", file.display());
        }
    }
}

#[test]
fn roles_skills_and_files_exist() {
    assert_all(r"\b(omo-[a-z]+(?:-[a-z]+)*)", |role, _| {
        role == "omo-sisyphuslabs" || plugin().join(format!("roles/{role}.toml")).is_file()
    });
    assert_all(r"`\$(?:omo:)?([a-z]+(?:-[a-z]+)*)[` ]", |skill, _| {
        skill == "cancel" || plugin().join("skills").join(skill).is_dir()
    });
    assert_all(r"`((?:references|\.\./[a-z-]+|\.\./\.\./bin)/[\w./-]+)", |path, file| {
        file.ancestors().skip(1).take(2).any(|folder| folder.join(path).is_file())
    });
}

#[test]
fn commands_exist() {
    let user = User::new();
    assert_all(r#"(?:`|bin/)omo"? ([a-z][a-z-]*(?: [a-z][a-z-]*)?)"#, |words, _| {
        let arguments: Vec<_> = words.split(' ').chain(["--help"]).collect();
        user.omo(&arguments).code == Some(0)
    });
}

#[test]
fn example_plans_have_no_faults() {
    assert_all(r"(?s)```md\n( *## Todos.*?)```", |plan, _| {
        let indent = plan.len() - plan.trim_start().len();
        let plan: String = plan.lines().map(|line| format!("{}\n", line.get(indent..).unwrap_or_default())).collect();
        // An excerpt may wait on a task that it does not show.
        omo_harness::plan::parse(&plan.replace("Blocked by: 1", "")).faults.is_empty()
    });
}

#[test]
fn tools_exist_and_accept_the_examples() {
    let user = User::with_omo();
    let listed: Vec<Value> = user.mcp_server().tools();
    assert_all(r"mcp__omo__(\w+)", |name, _| listed.iter().any(|tool| tool["name"] == name));

    let examples: BTreeSet<_> = named(r"(?s)`(mcp__omo__\w+\(\{.*?\}\))`").into_iter().map(|(call, _)| call).collect();
    let shorthands = "const task = '1', title = 't', checks = ['true'], gate = 'cleanup', artifact = 'a', note = 'n', plan = 'p', \
                      path = 'p', ending = 'blocked', reason = 'r';";
    user.model
        .script(examples.iter().map(|call| js(format!("{shorthands} text(await tools.{call});"))).chain([say("done")]));
    user.exec("try the examples").ok();
    let outputs = user.model.last_request().tool_outputs();
    assert_eq!(outputs.len(), examples.len());
    for (call, output) in examples.iter().zip(outputs) {
        // With no run most are refused, but not for their form.
        assert!(output.contains("isError") && !output.contains(" takes {"), "{call}: {output}");
    }
}
