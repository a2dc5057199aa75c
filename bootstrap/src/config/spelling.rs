//! Carries a TOML file's own spelling over to an edited copy.
//!
//! A TOML writer drops the BOM and carriage returns, gathers dotted keys, and deletes the comments above a
//! table along with it.

use std::collections::{BTreeSet, HashMap, VecDeque};

use diffy::{DiffOptions, Line};
use toml_edit::DocumentMut;

const BOM: &str = "\u{feff}";

/// Without a BOM, and with every line ended by a line feed.
pub fn plain(text: &str) -> String {
    text.trim_start_matches(BOM).lines().flat_map(|line| [line, "\n"]).collect()
}

/// Text that means what `edited` means, spelled as `original` is wherever the two agree.
pub fn restore(original: &str, edited: &str) -> String {
    let edited = plain(edited);
    let meaning = |text: &str| plain(text).parse::<toml::Table>().ok().map(|table| table.to_string());
    splice(original, &edited).filter(|text| meaning(text) == meaning(&edited)).unwrap_or(edited)
}

/// Finds the edits against what a writer prints for the unedited file, and makes them in the original's lines.
fn splice(original: &str, edited: &str) -> Option<String> {
    let body = original.trim_start_matches(BOM);
    let printed = plain(&plain(body).parse::<DocumentMut>().ok()?.to_string());
    let patch = DiffOptions::new().set_context_len(printed.len() + edited.len()).create_patch(&printed, edited);
    let Some(whole_file) = patch.hunks().first() else { return Some(original.to_owned()) };

    let own_lines: Vec<&str> = body.split_inclusive('\n').collect();
    let mut origins = origins(body, &printed)?.into_iter();
    let (mut lines, mut furthest) = (Vec::new(), None);
    for line in whole_file.lines() {
        if let Line::Insert(new) = line {
            lines.push((furthest, new.trim_end_matches('\n')));
            continue;
        }
        let origin = origins.next()?;
        furthest = furthest.max(Some(origin));
        if matches!(line, Line::Context(_)) || is_lost_comment(own_lines[origin], edited) {
            lines.push((Some(origin), own_lines[origin]));
        }
    }
    lines.sort_by_key(|(place, _)| *place);

    let newline = if body.matches("\r\n").count() * 2 > body.matches('\n').count() { "\r\n" } else { "\n" };
    let mut text = original[..original.len() - body.len()].to_owned();
    text.extend(lines.into_iter().flat_map(|(_, line)| [line, if line.ends_with('\n') { "" } else { newline }]));
    if !body.is_empty() && !body.ends_with('\n') {
        text.truncate(text.trim_end_matches(['\r', '\n']).len());
    }
    Some(text)
}

/// For each printed line, the number of the original line that it came from.
fn origins(original: &str, printed: &str) -> Option<Vec<usize>> {
    let mut unclaimed: HashMap<&str, VecDeque<usize>> = HashMap::new();
    for (number, line) in original.lines().enumerate() {
        unclaimed.entry(line).or_default().push_back(number);
    }
    let matched: Vec<_> = printed.lines().map(|line| unclaimed.get_mut(line)?.pop_front()).collect();
    // What the writer respelled keeps its order.
    let mut respelled: BTreeSet<usize> = unclaimed.into_values().flatten().collect();
    matched.into_iter().map(|origin| origin.or_else(|| respelled.pop_first())).collect()
}

fn is_lost_comment(line: &str, after: &str) -> bool {
    line.trim_start().starts_with('#') && !after.contains(line.trim())
}

#[cfg(test)]
mod tests {
    use super::*;

    const ROOT: [&str; 7] = [
        "model   =   'x'   # mine",
        "developer_instructions = \"\"\"\n# one\n[two]\nthree\"\"\"",
        "# a note, 注释",
        "",
        "tui.a = 1\nother = 2\n\"tui\" . b = 3",
        "list = [\n  1, # first\n  2,\n]",
        "\tinline = { a = 1,b=2 }",
    ];
    const TABLES: [&str; 4] = [
        "[ features ]\nx=true",
        "# about profiles\n[profiles.\"a b\"]\nk = 1",
        "[[skills.config]]\npath = 'p'",
        "# the end",
    ];

    fn edit(text: &str, change: impl FnOnce(&mut DocumentMut)) -> String {
        let mut document: DocumentMut = plain(text).parse().unwrap();
        change(&mut document);
        let restored = restore(text, &document.to_string());
        assert_eq!(plain(&restored).parse::<toml::Table>().unwrap(), document.to_string().parse().unwrap());
        restored
    }

    #[test]
    fn adding_and_removing_a_table_gives_back_every_byte() {
        for seed in 0..500 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let (mut root, mut tables) = (ROOT.to_vec(), TABLES.to_vec());
            rng.shuffle(&mut root);
            rng.shuffle(&mut tables);
            let lines = [&root[..rng.usize(..=root.len())], &tables[..rng.usize(..=tables.len())]].concat().join("\n");
            let crlf_share = [0, 50, 100][rng.usize(..3)];
            let mut text = if rng.bool() { BOM.to_owned() } else { String::new() };
            text.extend(lines.lines().flat_map(|line| [line, if rng.u8(..100) < crlf_share { "\r\n" } else { "\n" }]));
            if rng.bool() {
                text.truncate(text.trim_end().len());
            }

            assert_eq!(edit(&text, |_| {}), text, "seed {seed}");
            let added = edit(&text, |document| {
                document["ours"] = toml_edit::table();
                document["ours"]["enabled"] = toml_edit::value(true);
            });
            assert_eq!(edit(&added, |document| drop(document.remove("ours"))), text, "seed {seed}");
        }
    }

    #[test]
    fn a_comment_above_a_removed_table_stays() {
        let edited = edit("a = 1\r\n# why\r\n[ours]\r\nb = 2\r\n", |document| drop(document.remove("ours")));
        assert_eq!(edited, "a = 1\r\n# why\r\n");
    }
}
