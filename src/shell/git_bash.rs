//! Handing a script to Git Bash, the shell for checks on Windows.
//!
//! Git Bash splits its command line by other rules than Windows programs write it: it halves runs of backslashes,
//! expands globs and cuts long arguments short. So a script travels in short pieces that both rules read alike.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Result, anyhow, ensure};
use omo_harness::check::script_word;
use omo_host::Layout;

const DECODE_AND_RUN: &str = r#"printf -v omo_script %b "$@"; set --; eval "$omo_script""#;
/// Only Git's own launcher puts its tools on PATH.
const FIND_TOOLS: &str = "[[ :$PATH: == *:/usr/bin:* ]] || PATH=/usr/bin:$PATH";
const PLAIN: &[u8] = b" -_./=:;,$|&<>";
const PIECE_BYTES: usize = 1000;
/// Of the 32,767 characters in a command line, the rest are for the sandbox's state.
const MAX_ENCODED: usize = 24_000;

/// Finding it runs it, so the answer is kept while the file lasts.
pub fn program(layout: &Layout) -> Result<PathBuf> {
    static KNOWN: Mutex<Option<PathBuf>> = Mutex::new(None);
    let mut known = omo_host::locked(&KNOWN);
    if let Some(path) = known.as_ref().filter(|path| path.is_file()) {
        return Ok(path.clone());
    }
    let found = omo_bootstrap::git_bash::chosen(layout).map_err(|fault| {
        anyhow!(
            "commands need Git Bash: {fault}\nInstall it with `winget install --id Git.Git -e --source winget`, \
             or set OMO_CODEX_GIT_BASH_PATH to its bash.exe"
        )
    })?;
    Ok(known.insert(found.path).clone())
}

/// What follows `bash.exe`, to run `script` in `folder`.
pub fn arguments(script: &str, folder: &Path) -> Result<Vec<String>> {
    ensure!(!script.contains('\0'), "a command cannot hold a NUL character");
    let script = format!("{FIND_TOOLS}; cd -- {} || exit; {script}", script_word(folder));
    let pieces: Vec<_> = script.as_bytes().chunks(PIECE_BYTES).map(encode).collect();
    ensure!(
        pieces.iter().map(String::len).sum::<usize>() <= MAX_ENCODED,
        "the command is too long for Windows; save it as a script, and run that"
    );
    Ok(["-c", DECODE_AND_RUN, "bash"].map(str::to_owned).into_iter().chain(pieces).collect())
}

fn encode(bytes: &[u8]) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || PLAIN.contains(&byte);
    bytes.iter().map(|&byte| if is_plain(byte) { char::from(byte).into() } else { format!(r"\x{byte:02x}") }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_script_arrives_whole_in_pieces_that_need_no_quoting_rule() {
        let text = r#"a\\b\" '*' {x,y} ~ @f %PATH% é字 \c\x41 "#.repeat(100) + "\n";
        let arguments = arguments(&format!("cat <<'END'\n{text}END\necho $#"), &std::env::temp_dir()).unwrap();
        for piece in &arguments[3..] {
            assert!(piece.is_ascii() && !piece.contains(['"', '\'', '*', '\n']) && !piece.contains(r"\\"), "{piece}");
        }
        let installed = || if cfg!(windows) { program(&Layout::new("no home")).unwrap() } else { "bash".into() };
        let bash = std::env::var_os("OMO_TEST_GIT_BASH").map_or_else(installed, PathBuf::from);
        let output = std::process::Command::new(bash).args(arguments).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stdout), text + "0\n");
    }

    #[test]
    fn a_script_past_the_command_lines_limit_is_refused() {
        let refused = arguments(&"é".repeat(4000), Path::new(".")).unwrap_err();
        assert!(refused.to_string().contains("save it as a script"));
    }
}
