use std::path::Path;

use fastrand::Rng;
use omo_host::Layout;

use super::{damaged, for_seeds, noise};
use crate::engine::{Slot, Store};
use crate::run::{EventKind, Loop, Run, Source};
use crate::turn::Session;

/// A run with one event for each message.
fn stored_run(rng: &mut Rng, home: &Path) -> (Slot, Vec<String>) {
    let source = Source::Loop(Loop { brief: noise(rng, 30), ..Loop::default() });
    let run = Run::new("r", home.to_owned(), source, jiff::Timestamp::now());
    let slot = Store::of(&Layout::new(home), home).create(&run).unwrap();
    let mut messages = Vec::new();
    for _ in 0..rng.usize(2..6) {
        let log = |run: &mut Run| run.log(EventKind::Noted, None, noise(rng, 12));
        slot.update(log, |_, events| messages.extend(events.iter().map(|event| event.message.clone()))).unwrap();
    }
    (slot, messages)
}

fn assert_names(error: Option<anyhow::Error>, file: &str) {
    let said = format!("{:#}", error.expect("damage was read as success"));
    assert!(said.contains(&format!("{file} is damaged")), "{said}");
}

#[test]
fn a_run_comes_back_as_saved_and_a_damaged_one_is_named_and_left_alone() {
    for_seeds(150, |rng| {
        let home = tempfile::tempdir().unwrap();
        let (slot, _) = stored_run(rng, home.path());
        let (_, saved) = slot.update(|run| run.reason = noise(rng, 30), |_, _| ()).unwrap();
        assert_eq!(serde_json::json!(slot.load().unwrap()), serde_json::json!(saved));

        let file = slot.file("run.json");
        let bytes = damaged(rng, &fs_err::read(&file).unwrap());
        fs_err::write(&file, &bytes).unwrap();
        assert_names(slot.load().err(), "run.json");
        assert_names(slot.update(|_| (), |_, _| ()).err(), "run.json");
        assert_eq!(fs_err::read(&file).unwrap(), bytes);
    });
}

#[test]
fn a_cut_ledger_gives_every_event_or_names_the_damage() {
    for_seeds(150, |rng| {
        let home = tempfile::tempdir().unwrap();
        let (slot, messages) = stored_run(rng, home.path());
        let file = slot.file("events.jsonl");
        let ledger = fs_err::read_to_string(&file).unwrap();
        let starts: Vec<_> = ledger.trim_end().match_indices('\n').map(|(at, _)| at + 1).collect();
        let cut = if rng.bool() { *rng.choice(&starts).unwrap() } else { rng.usize(..=ledger.len()) };
        fs_err::write(&file, &ledger.as_bytes()[..cut]).unwrap();
        // run.json carries the last append.
        if cut >= starts[starts.len() - 1] {
            assert_eq!(slot.events().unwrap().into_iter().map(|event| event.message).collect::<Vec<_>>(), messages);
        } else {
            assert_names(slot.events().err(), "events.jsonl");
        }
    });
}

#[test]
fn a_session_comes_back_as_saved_and_a_damaged_one_is_reported_once_and_kept() {
    for_seeds(200, |rng| {
        let home = tempfile::tempdir().unwrap();
        let (layout, id) = (Layout::new(home.path()), format!("../{}", noise(rng, 8)));
        let restricted = (0..rng.usize(..4)).map(|_| (noise(rng, 5), noise(rng, 5))).collect();
        let saved = Session { ultrawork: rng.bool(), turn: Some(noise(rng, 9)), restricted, ..Session::default() };
        Session::update(&layout, &id, |session| *session = saved.clone()).unwrap();
        assert_eq!(Session::read(&layout, &id).unwrap(), saved);

        let file = omo_host::files::children(&layout.data().join("threads"))[0].join("session.json");
        let bytes = damaged(rng, &fs_err::read(&file).unwrap());
        fs_err::write(&file, &bytes).unwrap();
        assert_names(Session::read(&layout, &id).err(), "session.json");
        assert_eq!(Session::read(&layout, &id).unwrap(), Session::default());
        assert_eq!(fs_err::read(file.with_extension("unreadable")).unwrap(), bytes);
    });
}
