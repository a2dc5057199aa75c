//! Ends the processes that leave a command's process group, as daemons do.
//!
//! Two copies of omo stand above the command. The first leads the group and dies with it. The second steps out of the
//! group, adopts every orphan below it, and kills them all when the command or the first copy ends.
//! Only Linux lets a process adopt orphans.

#[cfg(target_os = "linux")]
pub use linux::{command, run_if_asked};

#[cfg(not(target_os = "linux"))]
pub fn command(program: impl AsRef<std::ffi::OsStr>) -> std::io::Result<std::process::Command> {
    Ok(std::process::Command::new(program))
}

#[cfg(not(target_os = "linux"))]
pub fn run_if_asked() -> Option<std::process::ExitCode> {
    None
}

#[cfg(target_os = "linux")]
mod linux {
    use std::env::{self, ArgsOs};
    use std::ffi::OsStr;
    use std::os::unix::process::ExitStatusExt;
    use std::process::{Command, ExitCode, ExitStatus};
    use std::time::Duration;
    use std::{fs, thread};

    use anyhow::{Context, Result};
    use rustix::process::{
        Pid, Signal, WaitOptions, getpid, getppid, kill_process, set_child_subreaper, setpgid, wait,
    };

    const LEAD: &str = "--lead-process-group";
    const ADOPT: &str = "--adopt-orphans";
    const POLL: Duration = Duration::from_millis(100);
    /// What a shell answers for a command that it cannot start.
    const NOT_STARTED: u8 = 127;

    /// Like `Command::new`, but nothing that the program starts outlives it.
    pub fn command(program: impl AsRef<OsStr>) -> std::io::Result<Command> {
        let mut command = Command::new(env::current_exe()?);
        command.arg(LEAD).arg(program);
        Ok(command)
    }

    /// `None` unless this process is one of the two copies.
    pub fn run_if_asked() -> Option<ExitCode> {
        let mut arguments = env::args_os();
        let ended = match arguments.nth(1)?.to_str()? {
            LEAD => lead(arguments),
            ADOPT => adopt(arguments),
            _ => return None,
        };
        Some(ExitCode::from(match ended {
            Ok(status) => status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8,
            Err(error) => {
                eprintln!("omo: {error:#}");
                NOT_STARTED
            }
        }))
    }

    fn lead(arguments: ArgsOs) -> Result<ExitStatus> {
        Ok(Command::new(env::current_exe()?).arg(ADOPT).args(arguments).status()?)
    }

    fn adopt(mut arguments: ArgsOs) -> Result<ExitStatus> {
        let program = arguments.next().context("no program to run")?;
        let (leader, group) = (getppid(), rustix::process::getpgrp());
        set_child_subreaper(Some(getpid()))?;
        setpgid(None, None)?;
        let mut command = Command::new(&program);
        std::os::unix::process::CommandExt::process_group(&mut command, group.as_raw_pid());
        let child = command.args(arguments).spawn().with_context(|| format!("cannot start {}", program.display()))?;
        let child = Pid::from_child(&child);
        // The command itself may leave the group.
        thread::spawn(move || {
            while getppid() == leader {
                thread::sleep(POLL);
            }
            kill_children();
        });
        let status = loop {
            if let Some((ended, status)) = wait(WaitOptions::empty())?
                && ended == child
            {
                break ExitStatus::from_raw(status.as_raw());
            }
        };
        // Each death hands us that process's children.
        while kill_children() > 0 {
            wait(WaitOptions::empty())?;
        }
        Ok(status)
    }

    /// Returns how many there were, less those that are not ours to kill, such as one under `sudo`.
    fn kill_children() -> usize {
        let listed = fs::read_to_string(format!("/proc/self/task/{}/children", getpid())).unwrap_or_default();
        let children = listed.split_whitespace().filter_map(|id| Pid::from_raw(id.parse().ok()?));
        children.filter(|child| kill_process(*child, Signal::KILL).is_ok()).count()
    }
}
