//! The store under concurrent writers and kills. The writers are this same test program, run again.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use omo_harness::engine::{Slot, Store};
use omo_harness::run::{Event, EventKind, Loop, Run, Source};
use omo_host::Layout;

const ACKNOWLEDGED: &str = "committed ";

fn store(home: &Path) -> Store {
    Store::of(&Layout::new(home), home)
}

fn new_run(home: &Path) -> Slot {
    let run = Run::new("r", home.to_owned(), Source::Loop(Loop::default()), jiff::Timestamp::now());
    store(home).create(&run).unwrap()
}

/// One event, and a count of them in the state.
fn write(slot: &Slot, message: &str) {
    let change = |run: &mut Run| {
        run.counters.continuations += 1;
        run.log(EventKind::Noted, None, message);
    };
    slot.update(change, |_, _| ()).unwrap();
}

#[test]
fn a_watched_run_is_read_again_only_after_a_change() {
    let home = tempfile::tempdir().unwrap();
    let slot = new_run(home.path());
    let watched = slot.watch();
    for count in 1..=3 {
        write(&slot, "change");
        assert_eq!(watched.load().unwrap().counters.continuations, count);
        // A file is trusted not to have changed once its time is behind the file system's clock.
        let is_shared = |_| {
            std::thread::sleep(Duration::from_millis(50));
            Arc::ptr_eq(&watched.load().unwrap(), &watched.load().unwrap())
        };
        assert!((0..200).any(is_shared));
    }
    slot.clone().remove().unwrap();
    assert!(watched.load().unwrap_err().to_string().contains("is gone"));
}

#[test]
#[ignore = "the other tests start it as a process"]
fn writer() {
    let Ok(job) = std::env::var("WRITER") else { return };
    let (name, count) = job.split_once(' ').unwrap();
    let slot = store(&std::env::current_dir().unwrap()).slots().remove(0);
    for number in 0..count.parse::<u32>().unwrap() {
        write(&slot, &format!("{name}-{number}"));
        std::io::stdout().write_all(format!("\n{ACKNOWLEDGED}{name}-{number}\n").as_bytes()).unwrap();
    }
}

fn start_writer(home: &Path, name: usize, count: u32) -> Child {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--ignored", "--exact", "writer"]).env("WRITER", format!("{name} {count}"));
    command.current_dir(home).stdout(Stdio::piped()).spawn().unwrap()
}

/// The state, the committed events and the ledger file all agree. Returns the events' messages.
fn consistent_messages(slot: &Slot) -> std::collections::HashSet<String> {
    write(slot, "last");
    let events = slot.events().unwrap();
    let ledger = fs_err::read_to_string(slot.file("events.jsonl")).unwrap();
    assert_eq!(ledger.lines().map(|line| serde_json::from_str(line).unwrap()).collect::<Vec<Event>>(), events);
    let messages: std::collections::HashSet<_> = events.iter().map(|event| event.message.clone()).collect();
    assert_eq!((messages.len(), slot.load().unwrap().counters.continuations as usize), (events.len(), events.len()));
    messages
}

#[test]
fn fifty_writers_lose_no_event() {
    let folder = tempfile::tempdir().unwrap();
    let home = folder.path().canonicalize().unwrap();
    let slot = new_run(&home);
    let writers: Vec<_> = (0..50).map(|name| start_writer(&home, name, 20)).collect();
    assert!(writers.into_iter().all(|writer| writer.wait_with_output().unwrap().status.success()));
    assert_eq!(consistent_messages(&slot).len(), 50 * 20 + 1);
}

#[test]
fn two_hundred_kills_lose_no_event() {
    let folder = tempfile::tempdir().unwrap();
    let home = folder.path().canonicalize().unwrap();
    let slot = new_run(&home);
    let mut rng = fastrand::Rng::with_seed(7);
    let mut acknowledged = Vec::new();
    for round in 0..200 {
        let mut writer = start_writer(&home, round, u32::MAX);
        let lines = BufReader::new(writer.stdout.take().unwrap()).lines().map(Result::unwrap);
        let mut commits = lines.filter_map(|line| line.strip_prefix(ACKNOWLEDGED).map(str::to_owned));
        acknowledged.push(commits.next().expect("the store is usable after the last kill"));
        std::thread::sleep(Duration::from_micros(rng.u64(..3000)));
        writer.kill().unwrap();
        writer.wait().unwrap();
        acknowledged.extend(commits);
        slot.load().unwrap();
    }
    let stored = consistent_messages(&slot);
    assert!(acknowledged.iter().all(|message| stored.contains(message)));
}
