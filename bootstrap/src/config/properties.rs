//! What holds of the editor for any config. Each case comes from a seed, which a failure prints.

use fastrand::Rng;
use omo_host::Layout;

use super::{Config, autonomous, spelling};
use crate::fault::Reason;
use crate::receipt::Receipt;

const ROOT: [&str; 7] = [
    "approval_policy   =   'on-request'   # mine",
    "\"sandbox_mode\"=\"read-only\"",
    "default_permissions = \"work\"",
    "notes = '''\napproval_policy = \"never\"\n[two]'''",
    "# sandbox_mode = \"x\", 注释",
    "tui.a = 1\nother = 2\ntui . b = 3",
    "",
];
const TABLES: [&str; 3] = ["[profiles.p]\napproval_policy = 'untrusted'", "# why\n[ features ]\nx=true", "# the end"];

fn config(rng: &mut Rng) -> String {
    let mut some_of = |all: &[&'static str]| {
        let mut chosen: Vec<_> = all.iter().copied().filter(|_| rng.bool()).collect();
        rng.shuffle(&mut chosen);
        chosen
    };
    let lines = [vec!["model = 'm'"], some_of(&ROOT), some_of(&TABLES)].concat().join("\n");
    let text = [["", "\u{feff}"][rng.usize(..2)], lines.trim_end(), ["", "\n"][rng.usize(..2)]].concat();
    text.replace('\n', ["\n", "\r\n"][rng.usize(..2)])
}

fn home_with(bytes: &[u8]) -> (tempfile::TempDir, Layout) {
    let home = tempfile::tempdir().unwrap();
    let layout = Layout::new(home.path());
    fs_err::write(layout.codex_config(), bytes).unwrap();
    (home, layout)
}

#[test]
fn an_edit_changes_only_its_keys_is_made_once_and_is_taken_back_to_the_byte() {
    for seed in 0..200 {
        let text = config(&mut Rng::with_seed(seed));
        let (_home, layout) = home_with(text.as_bytes());
        let saved = || fs_err::read_to_string(layout.codex_config()).unwrap();
        let mut receipt = Receipt::default();
        let settings = autonomous::apply(&layout, &mut receipt).unwrap();
        let edited = saved();

        let mut expected: toml::Table = spelling::plain(&text).parse().unwrap();
        expected.extend(settings.iter().map(|setting| (setting.key.to_owned(), setting.value.into())));
        assert_eq!(spelling::plain(&edited).parse::<toml::Table>().unwrap(), expected, "seed {seed}");
        assert!(autonomous::apply(&layout, &mut receipt).unwrap().is_empty(), "seed {seed}");
        assert_eq!(saved(), edited, "seed {seed}");

        let mut config = Config::read(&layout).unwrap();
        assert_eq!(autonomous::revert(&mut config, &receipt).len(), 2, "seed {seed}");
        config.save().unwrap();
        assert_eq!(saved(), text, "seed {seed}");
    }
}

#[test]
fn a_damaged_config_is_named_and_left_alone() {
    for seed in 0..300 {
        let mut rng = Rng::with_seed(seed);
        let mut bytes = config(&mut rng).into_bytes();
        bytes.insert(rng.usize(..=bytes.len()), [0, 0xff, 0x1b][rng.usize(..3)]);
        let (_home, layout) = home_with(&bytes);
        let Err(fault) = autonomous::apply(&layout, &mut Receipt::default()) else { panic!("seed {seed}") };
        assert!(fault.reason == Reason::ConfigUnparsable && fault.detail.contains("config.toml"), "seed {seed}");
        assert_eq!(fs_err::read(layout.codex_config()).unwrap(), bytes, "seed {seed}");
    }
}
