//! Programming languages, by file extension.

use std::path::Path;

const EXTENSIONS: [(&str, &[&str]); 21] = [
    ("rust", &["rs"]),
    ("typescript", &["ts", "tsx", "mts", "cts"]),
    ("javascript", &["js", "jsx", "mjs", "cjs"]),
    ("python", &["py", "pyi"]),
    ("go", &["go"]),
    ("java", &["java"]),
    ("kotlin", &["kt", "kts"]),
    ("swift", &["swift"]),
    ("c", &["c", "h"]),
    ("cpp", &["cc", "cpp", "cxx", "hh", "hpp", "hxx"]),
    ("csharp", &["cs"]),
    ("ruby", &["rb"]),
    ("php", &["php"]),
    ("shell", &["sh", "bash"]),
    ("scala", &["scala"]),
    ("dart", &["dart"]),
    ("elixir", &["ex", "exs"]),
    ("lua", &["lua"]),
    ("sql", &["sql"]),
    ("vue", &["vue"]),
    ("svelte", &["svelte"]),
];

pub fn of(path: &Path) -> Option<&'static str> {
    let extension = path.extension()?.to_str()?;
    EXTENSIONS
        .iter()
        .find(|(_, known)| known.iter().any(|known| known.eq_ignore_ascii_case(extension)))
        .map(|(name, _)| *name)
}
