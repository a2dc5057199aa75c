//! The grammar and the comment markers of each language.

use std::path::Path;

use tree_sitter::Language;

use super::change::Markers;
use crate::language;

const SLASHES: Markers = Markers { line: &["//"], block: &[("/*", "*/")] };
const PHP: Markers = Markers { line: &["//", "#"], ..SLASHES };
const PYTHON: Markers = Markers { line: &["#"], block: &[("\"\"\"", "\"\"\""), ("'''", "'''")] };
const RUBY: Markers = Markers { line: &["#"], block: &[("=begin", "=end")] };
const SHELL: Markers = Markers { line: &["#"], block: &[] };

pub struct Grammar {
    pub language: Language,
    pub markers: Markers,
}

impl Grammar {
    pub fn of(path: &Path) -> Option<Self> {
        let is = |extension| path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension));
        let (language, markers) = match language::of(path)? {
            "rust" => (tree_sitter_rust::LANGUAGE, SLASHES),
            "typescript" if is("tsx") => (tree_sitter_typescript::LANGUAGE_TSX, SLASHES),
            "typescript" => (tree_sitter_typescript::LANGUAGE_TYPESCRIPT, SLASHES),
            "javascript" => (tree_sitter_javascript::LANGUAGE, SLASHES),
            "python" => (tree_sitter_python::LANGUAGE, PYTHON),
            "go" => (tree_sitter_go::LANGUAGE, SLASHES),
            "java" => (tree_sitter_java::LANGUAGE, SLASHES),
            // A header may be either, and the C++ grammar reads both.
            "c" if is("c") => (tree_sitter_c::LANGUAGE, SLASHES),
            "c" | "cpp" => (tree_sitter_cpp::LANGUAGE, SLASHES),
            "csharp" => (tree_sitter_c_sharp::LANGUAGE, SLASHES),
            "php" => (tree_sitter_php::LANGUAGE_PHP, PHP),
            "ruby" => (tree_sitter_ruby::LANGUAGE, RUBY),
            "shell" => (tree_sitter_bash::LANGUAGE, SHELL),
            _ => return None,
        };
        Some(Self { language: language.into(), markers })
    }
}
