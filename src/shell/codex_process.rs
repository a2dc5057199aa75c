//! The Codex process that started this server. It knows what an MCP call leaves out.

use std::ffi::OsString;
use std::path::Path;
use std::sync::OnceLock;

use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

/// The settings that decide which variables a command sees, and which of Windows' sandboxes it gets.
/// Trust decides whether a project's own settings count.
const ENVIRONMENT_SETTINGS: [&str; 3] = ["shell_environment_policy", "projects", "windows"];

/// Not `Debug`: it holds the user's secrets.
pub struct CodexProcess {
    pub id: u32,
    pub variables: Vec<(String, String)>,
    /// Its flags that bear on a command's environment, as `codex sandbox` takes them.
    pub environment_flags: Vec<String>,
    /// A client of the app server can give each thread settings that are written nowhere.
    pub serves_clients: bool,
}

impl CodexProcess {
    /// `None` if our parent is not that program, or may not be read.
    pub fn parent(executable: &Path) -> Option<&'static Self> {
        static PARENT: OnceLock<Option<CodexProcess>> = OnceLock::new();
        PARENT.get_or_init(|| Self::read(parent_id()?, executable)).as_ref()
    }

    fn read(id: u32, executable: &Path) -> Option<Self> {
        let (mut system, pid, always) = (System::new(), Pid::from_u32(id), UpdateKind::Always);
        let wanted = ProcessRefreshKind::nothing().without_tasks().with_exe(always).with_cmd(always);
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, wanted.with_environ(always));
        let process = system.process(pid)?;
        // By name, because an upgrade moves the running program's folder.
        if process.exe()?.file_name() != executable.file_name() {
            return None;
        }
        let arguments: Vec<_> = process.cmd().iter().map(|it| it.to_string_lossy()).collect();
        let options = || arguments.iter().skip(1).map(AsRef::as_ref).take_while(|it: &&str| *it != "--");
        Some(Self {
            id,
            variables: process.environ().iter().filter_map(variable).collect(),
            environment_flags: environment_flags(options()),
            serves_clients: options().any(|it| it == "app-server"),
        })
    }
}

#[cfg(unix)]
fn parent_id() -> Option<u32> {
    Some(std::os::unix::process::parent_id())
}

/// The launcher's shell stays between Codex and us.
#[cfg(not(unix))]
fn parent_id() -> Option<u32> {
    const LAUNCHERS: [&str; 3] = ["cmd.exe", "powershell.exe", "pwsh.exe"];
    let mut system = System::new();
    system.refresh_processes_specifics(ProcessesToUpdate::All, false, ProcessRefreshKind::nothing());
    let own = system.process(Pid::from_u32(std::process::id()));
    let mut above = std::iter::successors(own, |process| system.process(process.parent()?)).skip(1).take(4);
    let parent = above.find(|process| !LAUNCHERS.iter().any(|name| process.name().eq_ignore_ascii_case(name)))?;
    Some(parent.pid().as_u32())
}

fn variable(entry: &OsString) -> Option<(String, String)> {
    let (name, value) = entry.to_str()?.split_once('=').filter(|(name, _)| !name.is_empty())?;
    Some((name.to_owned(), value.to_owned()))
}

/// Before `--`, Codex takes no prompt and no value that begins with a dash, so neither is mistaken for a flag.
pub fn environment_flags<'a>(mut options: impl Iterator<Item = &'a str>) -> Vec<String> {
    let (mut flags, mut profile) = (Vec::new(), None);
    while let Some(option) = options.next() {
        let mut value_of = |short: &str, long: &str| match option.strip_prefix(short).or(option.strip_prefix(long))? {
            "" => options.next(),
            joined => joined.strip_prefix('=').or(option.starts_with(short).then_some(joined)),
        };
        if let Some(setting) = value_of("-c", "--config") {
            if ENVIRONMENT_SETTINGS.iter().any(|key| setting.trim_start().starts_with(key)) {
                flags.push(format!("--config={setting}"));
            }
        } else if let Some(name) = value_of("-p", "--profile") {
            profile = Some(format!("--profile={name}"));
        }
    }
    flags.extend(profile);
    flags
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_a_flag_in_each_spelling() {
        let setting = "shell_environment_policy.inherit=none";
        for line in ["-c $ -p work", "--config $ --profile work", "--config=$ --profile=work", "-pwork exec -c$"] {
            let flags = environment_flags(line.replace('$', setting).split(' '));
            assert_eq!(flags, [format!("--config={setting}"), "--profile=work".to_owned()], "{line}");
        }
    }

    #[test]
    fn leaves_out_the_prompt_and_other_settings() {
        let options = ["exec", "--color", "never", "-c", "model=x", "try -c shell_environment_policy.inherit=all"];
        assert!(environment_flags(options.into_iter()).is_empty());
    }
}
