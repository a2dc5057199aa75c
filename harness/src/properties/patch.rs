use fastrand::Rng;

use super::{for_seeds, noise, pick, resaved};
use crate::patch::{FileEdit, parse};

fn path(rng: &mut Rng) -> String {
    pick(rng, &["a.rs", "src/b c.ts", "C:\\x\\y.py", "../하늘.md", "/tmp/a:b", "*** odd"]).to_owned()
}

fn patch(rng: &mut Rng) -> (String, Vec<FileEdit>) {
    let (mut text, mut edits) = ("*** Begin Patch\n".to_owned(), Vec::new());
    for _ in 0..rng.usize(..6) {
        let (verb, file) = (pick(rng, &["Add", "Update", "Delete"]), path(rng));
        text += &format!("{}*** {verb} File: {file}\n", pick(rng, &["", " ", "\t"]));
        let moved_to = (verb == "Update" && rng.bool()).then(|| path(rng));
        text.extend(moved_to.iter().map(|to| format!("*** Move to: {to}\n")));
        for line in (noise(rng, 20) + "\n*** Delete File: quoted").lines() {
            text.extend([pick(rng, &["+", "-"]), line, "\n"]);
        }
        edits.push(FileEdit { path: file, moved_to, deleted: verb == "Delete" });
    }
    (text + "*** End Patch\n", edits)
}

#[test]
fn a_patch_names_exactly_its_files_however_it_is_saved() {
    for_seeds(2000, |rng| {
        let (text, edits) = patch(rng);
        assert_eq!(parse(&text), edits);
        assert_eq!(parse(&resaved(rng, &text)), edits);
    });
}

#[test]
fn junk_between_the_lines_hides_no_file_from_the_guards() {
    for_seeds(2000, |rng| {
        let (text, edits) = patch(rng);
        let junk = |rng: &mut Rng| noise(rng, 4) + pick(rng, &["", "\n*** Move to: junk"]);
        let found = parse(&text.lines().map(|line| format!("{}\n{line}\n", junk(rng))).collect::<String>());
        let paths = |edits: Vec<FileEdit>| edits.into_iter().flat_map(|it| [Some(it.path), it.moved_to]).flatten();
        let named: Vec<_> = paths(found).collect();
        assert!(paths(edits).all(|path| named.contains(&path)));
    });
}
