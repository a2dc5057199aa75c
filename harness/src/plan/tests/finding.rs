use super::*;
use crate::workspace::Workspace;

fn project(files: &[(&str, &str)]) -> (tempfile::TempDir, Workspace) {
    let folder = tempfile::tempdir().unwrap();
    let workspace = Workspace::open(folder.path()).unwrap();
    files.iter().for_each(|(path, text)| workspace.write(path, text.as_bytes()).unwrap());
    (folder, workspace)
}

#[test]
fn a_plan_is_found_by_path_name_or_part() {
    let (csv, old) = (".omo/plans/csv-export.md", "plans/csv-export-old.MD");
    let (_folder, workspace) =
        project(&[(csv, "- [ ] a"), (old, "- [x] a"), ("plans/a.txt", ""), ("docs/p.md", ""), ("csv-export", "")]);
    assert_eq!(list(&workspace), [csv, old]);
    let absolute = workspace.root().join("docs/p.md").display().to_string();
    for (wanted, path) in [
        ("", csv),
        ("csv-export", csv),
        ("\"CSV Export.md\"", csv),
        ("old", old),
        ("@./docs/p.md", "docs/p.md"),
        (&absolute, "docs/p.md"),
    ] {
        assert_eq!(find(&workspace, wanted).unwrap(), path, "{wanted}");
    }
    for wanted in ["csv", "missing", "docs/old.md"] {
        let error = find(&workspace, wanted).unwrap_err().to_string();
        assert!(error.ends_with(&format!("{csv}, {old}")), "{error}");
    }
}

#[test]
fn a_refusal_says_what_to_do_and_stays_short() {
    let (_folder, workspace) = project(&[]);
    let (_other, outside) = project(&[("p.md", "")]);
    let error = |wanted: &str| find(&workspace, wanted).unwrap_err().to_string();
    assert!(error("").contains("omo plan new"));
    assert!(error(outside.root().join("p.md").to_str().unwrap()).contains("is outside"));
    assert!(read(&workspace, "plans/gone.md").unwrap_err().to_string().contains("no such plan"));
    (0..50).for_each(|number| workspace.write(&format!("plans/{number}.md"), b"- [ ] a").unwrap());
    assert!(error("").starts_with("several plans have open boxes") && error("").ends_with("and 38 more"));
}
