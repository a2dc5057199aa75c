//! Running other programs, with a time limit and no survivors.

use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use process_wrap::std::{ChildWrapper, CommandWrap};

const POLL: Duration = Duration::from_millis(20);
const MAX_CAPTURED: usize = 64 << 20;
const KILL: &str = "kill -s KILL 0";
const WARN_THEN_KILL: &str = "kill -s TERM 0; sleep 1; kill -s KILL 0";

/// A child and everything that it starts. Dropping it ends them all, and so does this process's death.
#[derive(Debug)]
pub struct Tree {
    child: Box<dyn ChildWrapper>,
    watchdog: Option<Child>,
}

impl Tree {
    pub fn spawn(command: Command) -> io::Result<Self> {
        Self::spawn_watched(command, KILL)
    }

    fn spawn_watched(command: Command, at_our_death: &str) -> io::Result<Self> {
        let program = command.get_program().to_string_lossy().into_owned();
        let mut wrapped = CommandWrap::from(command);
        #[cfg(unix)]
        wrapped.wrap(process_wrap::std::ProcessGroup::leader());
        #[cfg(windows)]
        wrapped.wrap(process_wrap::std::KillOnDrop).wrap(process_wrap::std::JobObject);
        let named = |error: io::Error| io::Error::new(error.kind(), format!("cannot start {program}: {error}"));
        let child = wrapped.spawn().map_err(named)?;
        Ok(Self { watchdog: watchdog(child.id(), at_our_death), child })
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn stdin(&mut self) -> Option<ChildStdin> {
        self.child.stdin().take()
    }

    pub fn stdout(&mut self) -> Option<ChildStdout> {
        self.child.stdout().take()
    }

    /// The first process's status, whatever its children still do.
    pub fn exit_status(&mut self) -> io::Result<Option<ExitStatus>> {
        self.child.inner_mut().try_wait()
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        // Both fail only when nothing is left to end.
        let _ = self.child.start_kill();
        let _ = self.child.inner_mut().wait();
        let _ = self.watchdog.as_mut().map(Child::wait);
    }
}

/// Joins a process group and kills it when a pipe from us closes, which even SIGKILL does.
/// `None` if the group has ended already.
#[cfg(unix)]
fn watchdog(group: u32, kill: &str) -> Option<Child> {
    use std::os::unix::process::CommandExt;
    let mut command = Command::new("/bin/sh");
    command.args(["-c", &format!("trap '' HUP INT TERM; read -r _; {kill}")]).env_clear().current_dir("/");
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    command.process_group(group.try_into().ok()?).spawn().ok()
}

#[cfg(not(unix))]
fn watchdog(_: u32, _: &str) -> Option<Child> {
    None
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Finished(ExitStatus),
    TimedOut,
    Cancelled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pipe {
    Stdout,
    Stderr,
}

#[derive(Debug)]
pub struct Output {
    pub exit: Exit,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl Output {
    pub fn succeeded(&self) -> bool {
        matches!(self.exit, Exit::Finished(status) if status.success())
    }

    pub fn stdout_text(&self) -> String {
        String::from_utf8_lossy(&self.stdout).trim().to_owned()
    }

    pub fn stderr_text(&self) -> String {
        String::from_utf8_lossy(&self.stderr).trim().to_owned()
    }

    /// Why it did not succeed, in the program's own words where it gave any.
    pub fn complaint(&self) -> String {
        match (self.exit, self.stderr_text()) {
            (Exit::TimedOut, _) => "it did not answer in time".to_owned(),
            (Exit::Cancelled, _) => "it was cancelled".to_owned(),
            (Exit::Finished(status), text) if text.is_empty() => status.to_string(),
            (Exit::Finished(_), text) => text,
        }
    }
}

/// Runs a program with no input and collects what it prints. `Err` means that it did not start, or flooded us.
pub fn run(command: Command, limit: Duration) -> io::Result<Output> {
    collect(start(command, Stdio::null())?, limit)
}

/// What a started program prints until it ends.
pub fn collect(tree: Tree, limit: Duration) -> io::Result<Output> {
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let flooded = std::cell::Cell::new(false);
    let exit = follow(tree, limit, &|| flooded.get(), |pipe, bytes| {
        let sink = if pipe == Pipe::Stdout { &mut stdout } else { &mut stderr };
        sink.extend_from_slice(bytes);
        flooded.set(flooded.get() || sink.len() > MAX_CAPTURED);
    })?;
    if flooded.get() {
        return Err(io::Error::other(format!("the program printed more than {} MB", MAX_CAPTURED >> 20)));
    }
    Ok(Output { exit, stdout, stderr })
}

/// Runs a program with no input, passing on its output as it comes.
pub fn stream(
    command: Command,
    limit: Duration,
    cancelled: &dyn Fn() -> bool,
    on_output: impl FnMut(Pipe, &[u8]),
) -> io::Result<Exit> {
    follow(start(command, Stdio::null())?, limit, cancelled, on_output)
}

/// Starts a program for `follow`.
pub fn start(command: Command, input: Stdio) -> io::Result<Tree> {
    start_watched(command, input, KILL)
}

/// Like `start`, for a program that holds lock files. If this process dies, it gets a second to remove them.
pub fn start_gently(command: Command, input: Stdio) -> io::Result<Tree> {
    start_watched(command, input, WARN_THEN_KILL)
}

fn start_watched(mut command: Command, input: Stdio, at_our_death: &str) -> io::Result<Tree> {
    command.stdin(input).stdout(Stdio::piped()).stderr(Stdio::piped());
    Tree::spawn_watched(command, at_our_death)
}

/// Input for a program that may read it late or never. Unlike an argument, it has no size limit and is not public.
pub fn input(bytes: &[u8]) -> io::Result<Stdio> {
    let mut file = tempfile::tempfile()?;
    file.write_all(bytes)?;
    file.rewind()?;
    Ok(file.into())
}

/// Passes on a started program's output until it ends.
pub fn follow(
    mut tree: Tree,
    limit: Duration,
    cancelled: &dyn Fn() -> bool,
    mut on_output: impl FnMut(Pipe, &[u8]),
) -> io::Result<Exit> {
    let started = Instant::now();
    let (sender, chunks) = mpsc::sync_channel(16);
    forward(tree.stdout(), Pipe::Stdout, sender.clone());
    forward(tree.child.stderr().take(), Pipe::Stderr, sender);

    let mut pause = Duration::from_micros(50);
    let exit = loop {
        match chunks.recv_timeout(POLL) {
            Ok((pipe, bytes)) => on_output(pipe, &bytes),
            Err(RecvTimeoutError::Timeout) => {}
            // The pipes close just before the exit shows, so look again soon.
            Err(RecvTimeoutError::Disconnected) => {
                thread::sleep(pause);
                pause = (pause * 2).min(POLL);
            }
        }
        if let Some(status) = tree.exit_status()? {
            break Exit::Finished(status);
        } else if cancelled() {
            break Exit::Cancelled;
        } else if started.elapsed() > limit {
            break Exit::TimedOut;
        }
    };
    drop(tree);
    // A process that left the tree may hold the pipes for ever.
    let deadline = Instant::now() + Duration::from_secs(1);
    while let Some(left) = deadline.checked_duration_since(Instant::now())
        && let Ok((pipe, bytes)) = chunks.recv_timeout(left)
    {
        on_output(pipe, &bytes);
    }
    Ok(exit)
}

fn forward(reader: Option<impl Read + Send + 'static>, pipe: Pipe, sender: SyncSender<(Pipe, Vec<u8>)>) {
    let Some(mut reader) = reader else { return };
    thread::spawn(move || {
        let mut buffer = vec![0; 64 * 1024];
        while let Ok(length @ 1..) = reader.read(&mut buffer) {
            if sender.send((pipe, buffer[..length].to_vec())).is_err() {
                break;
            }
        }
    });
}

/// Starts a program that outlives this one and holds none of its pipes.
pub fn detach(mut command: Command) -> io::Result<()> {
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    #[cfg(unix)]
    CommandWrap::from(command).wrap(process_wrap::std::ProcessSession).spawn()?;
    #[cfg(windows)]
    crate::windows::detach(command)?;
    Ok(())
}

/// It exists, and has not ended unreaped.
pub fn is_alive(id: u32) -> bool {
    use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System};
    let (mut system, pid) = (System::new(), Pid::from_u32(id));
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, ProcessRefreshKind::nothing());
    system.process(pid).is_some_and(|process| process.status() != ProcessStatus::Zombie)
}

/// A path as one word for sh, or for Git Bash. Commands for a terminal come from `hint`.
pub fn shell_word(path: &Path) -> String {
    shell_words::quote(&path.to_string_lossy()).into_owned()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn sh(script: &str) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", script]);
        command
    }

    #[test]
    fn keeps_both_pipes_and_the_exit_code() {
        let output = run(sh("echo out; echo err >&2; exit 3"), Duration::from_secs(60)).unwrap();
        assert!(matches!(output.exit, Exit::Finished(status) if status.code() == Some(3)));
        assert_eq!((output.stdout_text().as_str(), output.complaint().as_str()), ("out", "err"));
    }

    #[test]
    fn a_child_that_holds_the_pipes_does_not_hold_the_caller() {
        assert!(run(sh("sleep 600 & exit 0"), Duration::from_secs(60)).unwrap().succeeded());
    }

    #[test]
    fn a_tree_ends_when_its_owner_dies() {
        let mut command = sh("sleep 600 & sleep 600");
        command.stdout(Stdio::piped());
        let mut tree = Tree::spawn(command).unwrap();
        // All that the tree sees of our death.
        drop(tree.watchdog.as_mut().unwrap().stdin.take());
        assert_eq!(tree.stdout().unwrap().read(&mut [0]).unwrap(), 0);
    }

    #[test]
    fn a_gently_started_program_tidies_up_when_its_owner_dies() {
        let script = "trap 'echo tidied; exit' TERM; echo; sleep 600 & wait";
        let mut tree = start_gently(sh(script), Stdio::null()).unwrap();
        let mut said = tree.stdout().unwrap();
        said.read_exact(&mut [0]).unwrap();
        drop(tree.watchdog.as_mut().unwrap().stdin.take());
        let mut words = [0; 6];
        said.read_exact(&mut words).unwrap();
        assert_eq!(&words, b"tidied");
    }

    #[test]
    fn a_silent_program_times_out() {
        assert_eq!(run(sh("sleep 600"), Duration::from_millis(50)).unwrap().exit, Exit::TimedOut);
    }
}
