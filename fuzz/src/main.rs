//! One fuzzer for every parser; `TARGET` names the one to run.
//!
//! Most parsers are private, so their source files are included here, under the module paths that they expect.
#![no_main]
#![allow(dead_code, unused_imports, reason = "the targets use a part of each included file")]

mod targets;

use std::sync::LazyLock;

use omo_harness::{engine, run, text, workspace};

#[path = "../../harness/src/check"]
mod check {
    pub mod excerpt;
    pub mod lines;
    mod patterns;
    pub mod refusal;
    pub mod runners;
    pub use lines::ESCAPE;
    use patterns::any_of;
}
#[path = "../../harness/src/decisions"]
mod decisions {
    pub mod event;
    pub mod state;
}
#[path = "../../harness/src/front_matter.rs"]
mod front_matter;
#[path = "../../harness/src/team/mission.rs"]
mod mission;
#[path = "../../harness/src/wiki/page.rs"]
mod page;
#[path = "../../harness/src/patch.rs"]
mod patch;
#[path = "../../harness/src/pattern.rs"]
mod pattern;
#[path = "../../harness/src/plan/mod.rs"]
mod plan;
#[path = "../../harness/src/prompt/mod.rs"]
mod prompt;
#[path = "../../harness/src/rules"]
mod rules {
    pub mod front_matter;
    pub mod glob;
}
#[path = "../../harness/src/sessions"]
mod sessions {
    pub mod record;
    mod strings;
}
#[path = "../../bootstrap/src/config/spelling.rs"]
mod spelling;
#[path = "../../harness/src/visual"]
mod visual {
    pub mod borders;
    pub mod capture;
}

static TARGET: LazyLock<targets::Target> = LazyLock::new(|| {
    let wanted = std::env::var("TARGET").unwrap_or_default();
    let found = targets::ALL.iter().find(|(name, _)| *name == wanted);
    found.unwrap_or_else(|| panic!("set TARGET to one of {:?}", targets::ALL.map(|(name, _)| name))).1
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| TARGET(bytes));
