//! The languages of the pinned ast-grep.

/// Each name, and the extensions of the files that it covers.
pub const ALL: [(&str, &[&str]); 29] = [
    ("bash", &["sh", "bash", "zsh", "ksh", "bats"]),
    ("c", &["c", "h"]),
    ("cpp", &["cpp", "cc", "cxx", "c++", "hpp", "hh", "cu", "ino"]),
    ("csharp", &["cs"]),
    ("css", &["css", "scss"]),
    ("dart", &["dart"]),
    ("elixir", &["ex", "exs"]),
    ("go", &["go"]),
    ("haskell", &["hs"]),
    ("hcl", &["hcl", "tf"]),
    ("html", &["html", "htm", "xhtml"]),
    ("java", &["java"]),
    ("javascript", &["js", "jsx", "mjs", "cjs"]),
    ("json", &["json"]),
    ("kotlin", &["kt", "kts"]),
    ("lua", &["lua"]),
    ("markdown", &["md", "markdown"]),
    ("nix", &["nix"]),
    ("php", &["php"]),
    ("python", &["py", "pyi"]),
    ("ruby", &["rb", "gemspec"]),
    ("rust", &["rs"]),
    ("scala", &["scala", "sc", "sbt"]),
    ("solidity", &["sol"]),
    ("swift", &["swift"]),
    ("tsx", &["tsx"]),
    ("typescript", &["ts", "mts", "cts"]),
    ("yaml", &["yaml", "yml"]),
    ("zig", &["zig"]),
];

const ALIASES: [(&str, &str); 4] = [("shell", "bash"), ("c#", "csharp"), ("golang", "go"), ("terraform", "hcl")];

/// ast-grep's name for a language or an extension. Any other word passes, since the user's copy may know more.
pub(super) fn name_of(typed: &str) -> &str {
    let typed = typed.trim().trim_start_matches('.');
    let is_typed = |word: &&str| word.eq_ignore_ascii_case(typed);
    let known = ALL.iter().find(|(name, extensions)| is_typed(name) || extensions.iter().any(is_typed));
    let aliased = || ALIASES.iter().find(|(alias, _)| is_typed(alias)).map(|(_, name)| *name);
    known.map(|(name, _)| *name).or_else(aliased).unwrap_or(typed)
}
