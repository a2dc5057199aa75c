//! Where Git Bash may be, most wanted first. Paths are text here, so that the rules can be tested on any system.

use serde::{Deserialize, Serialize};
use strum::Display;

#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    #[strum(to_string = "named by OMO_CODEX_GIT_BASH_PATH")]
    Override,
    #[strum(to_string = "from Git for Windows' registry entry")]
    Registry,
    #[strum(to_string = "installed for all users")]
    MachineWide,
    #[strum(to_string = "installed for this user")]
    PerUser,
    #[strum(to_string = "from Scoop")]
    Scoop,
    #[strum(to_string = "beside a git.exe on PATH")]
    BesideGit,
    #[strum(to_string = "on PATH")]
    Path,
}

/// What the machine says. Each entry is a folder.
#[derive(Debug, Default)]
pub(super) struct Places {
    pub registered: Vec<String>,
    pub program_files: Vec<String>,
    pub local_app_data: Vec<String>,
    pub scoop: Vec<String>,
    /// The entries of PATH that hold a `git.exe`.
    pub with_git: Vec<String>,
    pub path: Vec<String>,
}

impl Places {
    pub fn candidates(&self) -> Vec<(String, Origin)> {
        let installs: Vec<String> = self.with_git.iter().filter_map(|folder| install_holding(folder)).collect();
        let mut found: Vec<(String, Origin)> = Vec::new();
        for (folders, below, origin) in [
            (&self.registered, r"bin\bash.exe", Origin::Registry),
            (&self.program_files, r"Git\bin\bash.exe", Origin::MachineWide),
            (&self.local_app_data, r"Programs\Git\bin\bash.exe", Origin::PerUser),
            (&self.scoop, r"apps\git\current\bin\bash.exe", Origin::Scoop),
            (&installs, r"bin\bash.exe", Origin::BesideGit),
            (&self.path, "bash.exe", Origin::Path),
        ] {
            for folder in folders {
                let path = format!(r"{}\{below}", backslashed(folder));
                if !is_launcher(&path) && !found.iter().any(|(earlier, _)| earlier.eq_ignore_ascii_case(&path)) {
                    found.push((path, origin));
                }
            }
        }
        found
    }
}

fn backslashed(path: &str) -> String {
    path.replace('/', r"\").trim_end_matches('\\').to_owned()
}

/// Git keeps a `git.exe` in `cmd`, in `bin` and in `<system>\bin`.
fn install_holding(folder: &str) -> Option<String> {
    let folder = backslashed(folder);
    let parent = folder.rsplit_once('\\')?.0;
    let is_system = |name: &str| ["mingw64", "mingw32", "clangarm64", "ucrt64", "usr"].contains(&&*name.to_lowercase());
    Some(parent.rsplit_once('\\').filter(|(_, name)| is_system(name)).map_or(parent, |(root, _)| root).to_owned())
}

/// Windows' own `bash.exe` starts WSL, where Windows paths mean nothing.
pub(super) fn is_launcher(path: &str) -> bool {
    path.to_lowercase()
        .split(['\\', '/'])
        .any(|part| ["system32", "sysnative", "syswow64", "windowsapps"].contains(&part))
}

/// The version in what `bash --version` printed, if that is a bash built for Windows.
pub(super) fn version_in(answer: &str) -> Option<&str> {
    let line = answer.lines().find_map(|line| line.strip_prefix("GNU bash, version "))?;
    (!line.contains("linux")).then(|| line.split(['(', ' ']).next())?
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list(folders: &[&str]) -> Vec<String> {
        folders.iter().map(|&folder| folder.to_owned()).collect()
    }

    #[test]
    fn candidates_come_in_order_once_each_and_without_launchers() {
        let places = Places {
            registered: list(&[r"E:\Dev Tools\Git\"]),
            program_files: list(&[r"C:\Program Files", r"c:\program files"]),
            local_app_data: list(&[r"C:\Users\하늘\AppData\Local"]),
            scoop: list(&["D:/scoop"]),
            with_git: list(&[r"E:\Dev Tools\Git\cmd", r"F:\Portable\cmd\", "G:/Git/MinGW64/bin", r"H:\Git\bin"]),
            path: list(&[
                r"C:\WINDOWS\system32",
                r"C:\Users\a\AppData\Local\Microsoft\WindowsApps",
                r"C:\msys64\usr\bin",
            ]),
        };
        let expected = [
            (r"E:\Dev Tools\Git\bin\bash.exe", Origin::Registry),
            (r"C:\Program Files\Git\bin\bash.exe", Origin::MachineWide),
            (r"C:\Users\하늘\AppData\Local\Programs\Git\bin\bash.exe", Origin::PerUser),
            (r"D:\scoop\apps\git\current\bin\bash.exe", Origin::Scoop),
            (r"F:\Portable\bin\bash.exe", Origin::BesideGit),
            (r"G:\Git\bin\bash.exe", Origin::BesideGit),
            (r"H:\Git\bin\bash.exe", Origin::BesideGit),
            (r"C:\msys64\usr\bin\bash.exe", Origin::Path),
        ];
        assert_eq!(places.candidates(), expected.map(|(path, origin)| (path.to_owned(), origin)));
    }

    #[test]
    fn launchers_are_known_in_any_spelling() {
        for (path, expected) in [
            (r"C:\Windows\System32\bash.exe", true),
            ("c:/WINNT/SYSTEM32//bash.exe", true),
            (r"\\?\C:\Windows\Sysnative\bash.exe", true),
            (r"C:\Users\a\AppData\Local\Microsoft/windowsapps\bash.exe", true),
            (r"C:\system32-tools\Git\bin\bash.exe", false),
        ] {
            assert_eq!(is_launcher(path), expected, "{path}");
        }
    }

    #[test]
    fn only_a_windows_bash_identifies_itself() {
        for (answer, expected) in [
            ("GNU bash, version 5.2.37(1)-release (x86_64-pc-msys)\r\nCopyright", Some("5.2.37")),
            ("GNU bash, version 5.3.9(1)-release (x86_64-pc-cygwin)", Some("5.3.9")),
            ("GNU bash, version 5.1.16(1)-release (x86_64-pc-linux-gnu)", None),
            ("Windows Subsystem for Linux has no installed distributions.", None),
        ] {
            assert_eq!(version_in(answer), expected, "{answer}");
        }
    }
}
