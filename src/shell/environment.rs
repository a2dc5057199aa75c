//! The shell and the variables that the model's commands get.
//!
//! Codex starts from its own environment, applies `shell_environment_policy`, adds a few variables, and loads a
//! snapshot of the user's login shell. `codex sandbox` does only the first two steps.

use std::path::{Path, PathBuf};
use std::{env, fs};

use omo_harness::check::script_word;
use omo_host::files;

use super::codex_process::CodexProcess;
use super::is_posix_like;

const ADDED_BY_CODEX: &str = "NO_COLOR=1 TERM=dumb COLORTERM= PAGER=cat GIT_PAGER=cat GH_PAGER=cat CODEX_CI=1 \
    LANG=C.UTF-8 LC_CTYPE=C.UTF-8 LC_ALL=C.UTF-8";

/// What `codex sandbox` needs to find its settings and its helpers.
const ALWAYS_PASSED: [&str; 3] = ["HOME", "CODEX_HOME", "PATH"];

/// The thread that made a call, and the root thread above it.
#[derive(Clone, Debug, Default)]
pub struct Ids {
    pub thread: Option<String>,
    pub session: Option<String>,
}

impl Ids {
    fn exports(&self) -> impl Iterator<Item = String> {
        [("CODEX_THREAD_ID", &self.thread), ("CODEX_SESSION_ID", &self.session)].into_iter().filter_map(|(name, id)| {
            Some(format!("export {name}={}", script_word(id.as_ref().or(self.thread.as_ref())?.as_ref())))
        })
    }
}

/// One line that sets all that Codex adds, where there is no login shell to load.
pub fn exports(ids: &Ids) -> String {
    [format!("export {ADDED_BY_CODEX}")].into_iter().chain(ids.exports()).collect::<Vec<_>>().join("; ")
}

/// Not `Debug`: it holds the user's secrets.
pub struct Environment {
    /// For `codex sandbox`, which applies the policy to them.
    pub variables: Vec<(String, String)>,
    shell: PathBuf,
    snapshot: Option<Snapshot>,
    /// The programs that come with Codex, such as `rg`.
    bundled_programs: Option<PathBuf>,
}

impl Environment {
    pub fn find(codex_home: &Path, executable: &Path, codex: Option<&CodexProcess>, ids: &Ids) -> Self {
        let snapshot = [&ids.thread, &ids.session].into_iter().flatten().find_map(|id| Snapshot::of(codex_home, id));
        let snapshot = snapshot.filter(|_| cfg!(unix));
        let mut variables = match codex {
            Some(codex) if snapshot.is_some() || !codex.serves_clients => codex.variables.clone(),
            // Nothing says what this thread hides, so only the few that Codex gave to this server are passed on.
            _ => env::vars_os()
                .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
                .filter(|(name, _)| !crate::notify::is_for_sending(name))
                .collect(),
        };
        // A snapshot has been through the thread's own policy, which `codex sandbox` may not know.
        if let Some(snapshot) = &snapshot {
            variables.retain(|(name, _)| ALWAYS_PASSED.contains(&name.as_str()) || snapshot.exports.contains(name));
        }
        let bundled_programs = executable.ancestors().nth(2).map(|it| it.join("codex-path")).filter(|it| it.is_dir());
        Self { variables, shell: login_shell(), snapshot, bundled_programs }
    }

    /// Only a snapshot needs the user's shell this early. With the network off, bash would also read `.bashrc`.
    pub fn prelude_shell(&self) -> &Path {
        if self.snapshot.is_some() { &self.shell } else { Path::new("/bin/sh") }
    }

    /// Shell code that takes the remaining steps inside the sandbox, then runs the script `$2` in the folder `$1`.
    /// It goes on a command line, so it holds no variable's value.
    pub fn prelude(&self, ids: &Ids, proxied: bool) -> String {
        let mut lines = vec![r#"cd -- "$1" || exit; unset OLDPWD"#.to_owned(), format!("export {ADDED_BY_CODEX}")];
        if let Some(snapshot) = &self.snapshot {
            // The user's own proxy must not replace the sandbox's.
            let kept = || snapshot.exports.iter().filter(|name| proxied && name.to_lowercase().contains("proxy"));
            lines.extend(kept().map(|name| format!("omo_kept_{name}=${{{name}-}}")));
            let path = script_word(&snapshot.path);
            lines.push(format!("if [ -r {path} ] && . {path} >/dev/null 2>&1; then :; fi"));
            lines.extend(kept().map(|name| format!(r#"export {name}="$omo_kept_{name}""#)));
            let bundled = self.bundled_programs.iter().map(|folder| script_word(folder));
            lines.extend(bundled.map(|folder| format!(r#"export PATH={folder}"${{PATH:+:$PATH}}""#)));
        }
        lines.extend(ids.exports());
        let flags = if self.snapshot.is_some() { "-c" } else { "-lc" };
        lines.push(format!(r#"exec {} {flags} -- "$2""#, script_word(&self.shell)));
        lines.join("\n")
    }
}

/// Codex's record of a thread's login shell, as shell code.
struct Snapshot {
    path: PathBuf,
    exports: Vec<String>,
}

impl Snapshot {
    /// Named `<thread>.<time>.sh`.
    fn of(codex_home: &Path, thread: &str) -> Option<Self> {
        let prefix = format!("{thread}.");
        let files = fs::read_dir(codex_home.join("shell_snapshots")).ok()?.flatten();
        let named = |name: &str| name.starts_with(&prefix) && name.ends_with(".sh");
        let path = files.filter(|file| file.file_name().to_str().is_some_and(named)).map(|file| file.path()).max()?;
        let exports = exported_names(&String::from_utf8_lossy(&files::read(&path, files::STATE_MEGABYTES).ok()?));
        Some(Self { path, exports })
    }
}

fn exported_names(snapshot: &str) -> Vec<String> {
    // Functions come first, and may export anything.
    let exports = snapshot.lines().skip_while(|line| !line.starts_with("# exports"));
    let names = exports.filter_map(|line| {
        let mut words = line.split(' ');
        words.next().filter(|word| ["declare", "export", "typeset"].contains(word))?;
        words.find(|word| !word.starts_with('-'))?.split('=').next()
    });
    let is_name = |name: &&str| !name.is_empty() && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
    names.filter(is_name).map(str::to_owned).collect()
}

/// Codex goes by the user's account, not by `$SHELL`.
fn login_shell() -> PathBuf {
    #[cfg(unix)]
    let own = {
        use uzers::os::unix::UserExt;
        uzers::get_user_by_uid(uzers::get_current_uid()).map(|user| user.shell().to_owned())
    };
    #[cfg(not(unix))]
    let own = None::<PathBuf>;
    let usual = if cfg!(target_os = "macos") { "/bin/zsh" } else { "/bin/bash" };
    let mut shells = own.into_iter().filter(|shell| is_posix_like(shell)).chain([usual.into()]);
    shells.find(|shell| shell.is_file()).unwrap_or_else(|| "/bin/sh".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_exports_of_each_shell_and_not_those_in_functions() {
        let snapshot = "# Functions\nf () {\nexport HIDDEN=1\n}\n# exports (native declarations)\n\
            declare -x BASH_ONE=\"a b=c\"\nexport SH_ONE='x'\nexport -T PATH path=( /bin )\ndeclare -x $(x)=1\n";
        assert_eq!(exported_names(snapshot), ["BASH_ONE", "SH_ONE", "PATH"]);
    }

    #[cfg(unix)]
    #[test]
    fn passes_on_only_what_the_threads_snapshot_shows() {
        let home = tempfile::tempdir().unwrap();
        fs::create_dir(home.path().join("shell_snapshots")).unwrap();
        fs::write(home.path().join("shell_snapshots/root.1.sh"), "# exports\nexport SHOWN=s3cret\n").unwrap();
        let variables = ["SHOWN", "HIDDEN"].map(|name| (name.to_owned(), "s3cret".to_owned())).to_vec();
        let codex = CodexProcess { id: 0, variables, environment_flags: Vec::new(), serves_clients: true };
        let passed = |session: &str| {
            let ids = Ids { thread: Some("child".to_owned()), session: Some(session.to_owned()) };
            let environment = Environment::find(home.path(), Path::new("codex"), Some(&codex), &ids);
            assert!(!environment.prelude(&ids, true).contains("s3cret"));
            let from_codex = environment.variables.into_iter().filter(|(_, value)| value == "s3cret");
            from_codex.map(|(name, _)| name).collect::<Vec<_>>()
        };
        assert_eq!(passed("root"), ["SHOWN"]);
        assert!(passed("one with no snapshot").is_empty());
    }
}
