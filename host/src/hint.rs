//! Commands for a person to paste: PowerShell on Windows, and POSIX sh elsewhere.

use std::path::Path;

use crate::process::shell_word;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shell {
    Posix,
    PowerShell,
}

/// The shell of this system's terminals.
pub const TERMINAL: Shell = if cfg!(windows) { Shell::PowerShell } else { Shell::Posix };

impl Shell {
    pub fn word(self, path: &Path) -> String {
        match self {
            Self::Posix => shell_word(path),
            Self::PowerShell => {
                // PowerShell takes curly quotes for straight ones.
                let is_quote = |letter| matches!(letter, '\'' | '\u{2018}'..='\u{201b}');
                let doubled = |letter| std::iter::repeat_n(letter, 1 + usize::from(is_quote(letter)));
                format!("'{}'", path.to_string_lossy().chars().flat_map(doubled).collect::<String>())
            }
        }
    }

    /// The start of a command that runs `program`.
    pub fn program(self, program: &Path) -> String {
        let text = program.to_string_lossy();
        match self {
            Self::Posix => self.word(program),
            // A bare path works in cmd too.
            Self::PowerShell if text.chars().all(|c| c.is_alphanumeric() || r"\/:._-".contains(c)) => text.into_owned(),
            Self::PowerShell => format!("& {}", self.word(program)),
        }
    }

    pub fn with_variable(self, name: &str, value: &Path, command: &str) -> String {
        match self {
            Self::Posix => format!("{name}={} {command}", self.word(value)),
            Self::PowerShell => format!("$env:{name} = {}; {command}", self.word(value)),
        }
    }

    pub fn remove_then(self, file: &Path, command: &str) -> String {
        match self {
            Self::Posix => format!("rm -f {} && {command}", self.word(file)),
            Self::PowerShell => {
                format!("Remove-Item -Force -ErrorAction Ignore -LiteralPath {}; {command}", self.word(file))
            }
        }
    }

    /// Renames a file to `<name>.mine` first.
    pub fn set_aside_then(self, file: &Path, command: &str) -> String {
        let (from, to) = (self.word(file), self.word(&file.with_added_extension("mine")));
        match self {
            Self::Posix => format!("mv {from} {to} && {command}"),
            Self::PowerShell => format!("[IO.File]::Move({from}, {to}); {command}"),
        }
    }

    pub fn edit(self, files: &[impl AsRef<Path>]) -> String {
        let words: Vec<_> = files.iter().map(|file| self.word(file.as_ref())).collect();
        match self {
            Self::Posix => format!("${{EDITOR:-vi}} {}", words.join(" ")),
            Self::PowerShell => format!("notepad {}", words.join("; notepad ")),
        }
    }

    /// For the current terminal, or for a line of the shell's profile.
    pub fn add_to_path(self, folder: &Path) -> String {
        match self {
            Self::Posix => format!("export PATH={}:\"$PATH\"", self.word(folder)),
            Self::PowerShell => format!("$env:PATH = {} + ';' + $env:PATH", self.word(folder)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_is_quoted_only_when_powershell_needs_it() {
        for (path, expected) in [
            (r"C:\Users\하늘\.codex\omo.exe", r"C:\Users\하늘\.codex\omo.exe"),
            (r"C:\Ann Lee\$x\omo.exe", r"& 'C:\Ann Lee\$x\omo.exe'"),
            (r"C:\O'Neil’s\omo.exe", r"& 'C:\O''Neil’’s\omo.exe'"),
        ] {
            assert_eq!(Shell::PowerShell.program(Path::new(path)), expected);
        }
    }
}
