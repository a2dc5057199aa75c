//! The `omo.cmd` that stands for the link on Windows, where links need a privilege.

use std::io;
use std::path::{Path, PathBuf};

use omo_host::files;

/// cmd goes back to the same offset in the file after each line, and the binary may have rewritten or removed it.
/// So the path comes last, and a failing `goto` ends a script that is gone.
const START: &str = concat!(
    "@setlocal DisableDelayedExpansion\r\n",
    "@goto find\r\n",
    ":run\r\n",
    "@\"%omo_binary%\" %* & if not exist \"%~f0\" goto _ 2>nul\r\n",
    "@exit /b %errorlevel%\r\n",
    ":find\r\n",
    "@set \"omo_binary=",
);
const END: &str = "\"\r\n@goto run\r\n";
const OWN_FOLDER: &str = "%~dp0";

pub(super) fn write(shim: &Path, binary: &Path) -> io::Result<()> {
    let text = text(shim.parent().unwrap_or(shim), binary).ok_or_else(|| {
        let remedy = "set CODEX_LOCAL_BIN_DIR to a folder inside Codex's home";
        io::Error::other(format!("{} cannot spell the way to {} in ASCII; {remedy}", shim.display(), binary.display()))
    })?;
    files::write_atomic(shim, text)
}

/// The binary that a shim starts, if omo wrote it.
pub(super) fn target(shim: &Path) -> Option<PathBuf> {
    let text = files::read_settings(shim).ok()?;
    let way = text.strip_prefix(START)?.strip_suffix(END)?;
    let start = shim.parent()?.join(way.strip_prefix(OWN_FOLDER).unwrap_or(way).replace("%%", "%"));
    std::path::absolute(start).ok()
}

/// cmd reads a script in the console's code page, so the path is relative, which leaves out the user's name.
fn text(folder: &Path, binary: &Path) -> Option<String> {
    let (up, way) = folder
        .ancestors()
        .enumerate()
        .find_map(|(steps, shared)| {
            Some((OWN_FOLDER.to_owned() + &r"..\".repeat(steps), binary.strip_prefix(shared).ok()?))
        })
        .unwrap_or((String::new(), binary));
    let way = way.to_str().filter(|way| way.is_ascii())?.replace('%', "%%");
    Some(format!("{START}{up}{way}{END}"))
}

#[cfg(all(test, windows))]
mod tests {
    use super::*;

    #[test]
    fn a_shim_is_ascii_or_refused() {
        for (folder, binary, expected) in [
            (r"C:\Users\하늘\.local\bin", r"C:\Users\하늘\.codex\omo.exe", Some(r"%~dp0..\..\.codex\omo.exe")),
            (r"D:\bin", r"C:\100% Ann\omo.exe", Some(r"C:\100%% Ann\omo.exe")),
            (r"C:\bin", r"C:\Users\하늘\.codex\omo.exe", None),
        ] {
            assert_eq!(text(folder.as_ref(), binary.as_ref()), expected.map(|way| format!("{START}{way}{END}")));
        }
    }
}
