//! The tests that the table of field reports names.

use crate::support::{read, tools};

#[test]
fn every_field_report_names_tests_that_exist() {
    let page = read(tools::repository().join("docs/field-reports.md"));
    let link = regex::Regex::new(r"\[`(\w+)`\]\(\.\./([^)]+)\)").unwrap();
    let rows: Vec<_> = page.lines().filter(|line| line.starts_with("| ")).skip(1).collect();
    assert_eq!(rows.len(), 34);
    for row in rows {
        assert!(link.is_match(row), "{row}");
        for (_, [test, file]) in link.captures_iter(row).map(|it| it.extract()) {
            let code = read(tools::repository().join(file)).split_whitespace().collect::<Vec<_>>().join(" ");
            // The second form is a row of the `shortcuts!` table.
            assert!(
                code.contains(&format!("#[test] fn {test}(")) || code.contains(&format!("; {test}: ")),
                "{test} in {file}"
            );
        }
    }
}
