//! What holds of the readers for any input. Each case comes from a seed, which a failure prints.

mod patch;
mod peers;
mod state;

use fastrand::Rng;

pub fn for_seeds(count: u64, case: impl Fn(&mut Rng)) {
    for seed in 0..count {
        let passed = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| case(&mut Rng::with_seed(seed))));
        assert!(passed.is_ok(), "seed {seed}");
    }
}

pub fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

/// Up to `most` pieces, each of which means something to one of the readers.
pub fn noise(rng: &mut Rng, most: usize) -> String {
    let pieces = ["a", "é", "하늘", " ", "\t", "\n", "\"", "\\", "---", "*** ", ":", "#", "{", "]", "\u{2028}", "🙂"];
    (0..rng.usize(..=most)).map(|_| pick(rng, &pieces)).collect()
}

/// As an editor on Windows might save it.
pub fn resaved(rng: &mut Rng, text: &str) -> String {
    pick(rng, &["", "\u{feff}"]).to_owned() + &text.replace('\n', pick(rng, &["\n", "\r\n", " \r\n"]))
}

/// What a crash or a full disk leaves of a JSON file: cut short, zeroed in part, or written over a longer one.
fn damaged(rng: &mut Rng, json: &[u8]) -> Vec<u8> {
    let at = rng.usize(..json.trim_ascii_end().len());
    match rng.u8(..3) {
        0 => json[..at].to_vec(),
        1 => [&json[..at], b"\0", &json[at + 1..]].concat(),
        _ => [json, b"\"old\"}"].concat(),
    }
}
