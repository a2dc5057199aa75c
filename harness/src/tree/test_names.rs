//! Which paths are tests, by the conventions of the common languages.

use std::sync::LazyLock;

use regex::bytes::Regex;

static TEST: LazyLock<Regex> = LazyLock::new(|| {
    let conventions = [
        r"(^|/)((?i:tests?)|spec|e2e|__tests__|__snapshots__|testdata|[^/]*([a-z]Test|\.(Unit|Integration)?Test|Tests))/",
        r"(^|/)(tests?\.\w+|test[_-][^/]+\.\w+|conftest\.py)$",
        r"[._-](tests?|spec|cy|unittest)\.([cm]?[jt]sx?|py|go|rs|rb|exs|dart|c|cc|cpp|lua|sh|cljs?|php|zig)$",
        r"[a-z0-9](Tests?|TestCase|Spec|IT)\.(java|kt|scala|groovy|cs|fs|php|swift|m|cpp|hs)$",
        r"\.(bats|feature|t)$",
    ];
    Regex::new(&format!("(?-u){}", conventions.join("|"))).expect("the patterns are fixed")
});

pub fn is_test(name: &[u8]) -> bool {
    TEST.is_match(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_tests_from_their_lookalikes() {
        let tests = "tests/cli.rs src/tests.rs a/test_csv.py conftest.py a/csv_test.go a.test.tsx a.spec.mjs \
            src/__tests__/a.js spec/a_spec.rb src/test/java/A.java CsvTest.php App.Tests/A.cs app/src/androidTest/A.kt";
        let others = "src/contest.py latest.js src/attest/a.go Latest.java testing.md api-spec.md src/inspect.rs";
        for (names, expected) in [(tests, true), (others, false)] {
            for name in names.split_whitespace() {
                assert_eq!(is_test(name.as_bytes()), expected, "{name}");
            }
        }
    }
}
