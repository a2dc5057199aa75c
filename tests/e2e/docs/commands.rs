//! Command lines and flags, against the binary's own help.

use std::collections::BTreeMap;

use regex::Regex;

use super::assert_none;
use super::page::Page;
use crate::support::User;

/// Flags that a page names on their own, and that belong to a prompt or to another program.
const NOT_OF_THE_CLI: &str = "--completion-promise --strategy --no-review --make-pr --ship \
    --config --enable --disable --sandbox --model --profile --image --oss --ephemeral --ignore-user-config --ref \
    --print --output-format --test-name-pattern --binary";

struct Cli {
    user: User,
    /// By the words after `omo`.
    helps: BTreeMap<Vec<String>, String>,
}

impl Cli {
    fn new() -> Self {
        let mut cli = Self { user: User::new(), helps: BTreeMap::new() };
        let mut unread = vec![Vec::new()];
        while let Some(path) = unread.pop() {
            let help = cli.help(&path, &[]).unwrap();
            let list = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
            let verbs = list.filter_map(|line| line.split_whitespace().next()).filter(|verb| *verb != "help");
            unread.extend(verbs.map(|verb| [path.as_slice(), &[verb.to_owned()]].concat()));
            cli.helps.insert(path, help);
        }
        cli
    }

    /// `None` if a word is unknown. A flag may take the first `--help` as its value, so nothing runs.
    fn help(&self, path: &[String], more: &[&str]) -> Option<String> {
        let words: Vec<_> = path.iter().map(String::as_str).chain(more.iter().copied()).chain(["--help"; 2]).collect();
        let ran = self.user.omo(&words);
        (ran.code == Some(0) || ran.stderr.contains("a value is required")).then_some(ran.stdout)
    }

    fn shows(&self, path: &[String], flag: &str) -> bool {
        self.helps.get(path).is_some_and(|help| help.split([' ', ',', ']', '\n']).any(|word| word == flag))
    }

    /// Hidden flags and aliases count too, but not where any flag would pass as text.
    fn takes(&self, path: &[String], flag: &str) -> bool {
        self.shows(path, flag) || (self.help(path, &[flag]).is_some() && self.help(path, &["--made-up"]).is_none())
    }

    /// The words of a command line that the CLI does not know.
    fn unknown_words<'a>(&self, words: &'a [String]) -> Vec<&'a String> {
        let (mut path, mut unknown) = (Vec::new(), Vec::new());
        let mut may_be_verb = true;
        for word in words {
            let longer = [path.as_slice(), std::slice::from_ref(word)].concat();
            let needs_verb = self.helps.get(&path).is_some_and(|help| help.contains("[OPTIONS] <COMMAND>"));
            if word.starts_with('-') {
                unknown.extend((word != "-" && !self.takes(&path, word)).then_some(word));
            } else if may_be_verb && self.helps.contains_key(&longer) {
                path = longer;
            } else if may_be_verb && needs_verb && word.starts_with(|it: char| it.is_ascii_lowercase()) {
                unknown.extend(self.help(&longer, &[]).is_none().then_some(word));
                path = longer;
            } else {
                may_be_verb = false;
            }
        }
        unknown
    }
}

/// The words after each `omo` that starts a command, without quoted text, comments, brackets and Codex's arguments.
fn command_lines(page: &Page) -> Vec<Vec<String>> {
    let quoted = Regex::new(r#"'[^']*'|"[^"$]*"|<[^<>]*>"#).unwrap();
    let command = Regex::new(r"(?:^|[|&] |\$\()(?:omo|cargo run --release --) ([^#&;>)]*)").unwrap();
    let words = |line: &str| {
        let words = line.split([' ', '[', ']']).filter(|word| !word.is_empty());
        words.take_while(|word| !["--", "|"].contains(word)).map(String::from).collect()
    };
    let in_code = |code| command.captures_iter(&quoted.replace_all(code, "X")).map(|it| words(&it[1])).collect();
    page.code().flat_map::<Vec<_>, _>(in_code).collect()
}

/// Pages show omo's messages as code too.
fn is_message(words: &[String]) -> bool {
    words.get(1).is_some_and(|word| word == "running")
}

fn unknown_commands(cli: &Cli, page: &Page) -> Vec<String> {
    let lines = command_lines(page).into_iter().filter(|words| !is_message(words));
    let fault = |words: Vec<String>| {
        let unknown = cli.unknown_words(&words);
        (!unknown.is_empty()).then(|| format!("{}: `omo {}` has the unknown {unknown:?}", page.name, words.join(" ")))
    };
    lines.filter_map(fault).collect()
}

/// A flag on its own must belong to a command that the page names.
fn unknown_flags(cli: &Cli, page: &Page) -> Vec<String> {
    let named: Vec<_> = command_lines(page).into_iter().filter_map(|words| words.into_iter().next()).collect();
    let paths = || cli.helps.keys().filter(|path| path.first().is_none_or(|command| named.contains(command)));
    let is_known = |flag: &str| {
        NOT_OF_THE_CLI.split_whitespace().any(|other| other == flag)
            || paths().any(|path| cli.shows(path, flag))
            || paths().any(|path| cli.takes(path, flag))
    };
    let flags = page.spans.iter().filter_map(|span| span.split([' ', '=']).next());
    let flags = flags.filter(|word| word.strip_prefix("--").is_some_and(|name| name.starts_with(char::is_alphabetic)));
    flags
        .filter(|flag| !is_known(flag))
        .map(|flag| format!("{}: none of its commands takes {flag}", page.name))
        .collect()
}

#[test]
fn the_manual_has_every_command_and_only_real_ones() {
    let cli = Cli::new();
    let wrong = ["statsu", "plan chek", "status --chek", "team status --budget", "sg search X --apply"];
    for line in wrong {
        let words: Vec<_> = line.split(' ').map(String::from).collect();
        assert_eq!(cli.unknown_words(&words), [words.last().unwrap()], "{line}");
    }

    let listed = command_lines(&Page::read("docs/cli.md"));
    let missing = cli.helps.keys().filter(|path| !listed.iter().any(|words| words.starts_with(path)));
    let mut faults: Vec<_> = missing.map(|path| format!("docs/cli.md lacks `omo {}`", path.join(" "))).collect();
    for page in Page::all() {
        faults.extend([unknown_commands(&cli, &page), unknown_flags(&cli, &page)].concat());
    }
    assert_none(faults);
}
