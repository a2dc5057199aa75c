//! What the comment checker adds to an edit.

use std::time::{Duration, Instant};

use omo_harness::comments::check;

use crate::measure::time;

pub fn run() {
    let function = |number| {
        format!(
            "/// Waits for `delay_{number}`.\nfn wait_{number}(delay_{number}: u32) -> u32 {{\n    \
             // The server closes idle sockets.\n    ping({number});\n    sleep(delay_{number})\n}}\n\n"
        )
    };
    let file = |functions| (0..functions).map(function).collect::<String>();
    let (usual, huge, nested) = (file(43), file(3000), "f({[(\n".repeat(80_000));
    let narrated = |text: &str| format!("{text}// NEW: more\n");
    for (name, runs, before, after) in [
        ("300 lines, an edit with no suspect", 1000, &usual, usual.replace("ping(20)", "pong(20)")),
        ("300 lines, a new comment that narrates", 300, &usual, narrated(&usual)),
        ("300 lines, a rename that leaves a comment stale", 300, &usual, usual.replace("(delay_20", "(millis")),
        ("21,000 lines, an edit with no suspect", 100, &huge, huge.replace("ping(20)", "pong(20)")),
        ("21,000 lines, every comment stale", 10, &huge, huge.replace("(delay_", "(millis_")),
        ("480 KB of open brackets, with a suspect", 10, &nested, narrated(&nested)),
    ] {
        time(name, runs, || drop(check("a.rs".as_ref(), before, &after, Instant::now() + Duration::from_millis(250))));
    }
}
