//! Times the release binary through the interfaces that users call. Run it with `scripts/bench [group]...`.

#[cfg(unix)]
mod comments;
#[cfg(unix)]
mod endurance;
#[cfg(unix)]
mod gate;
#[cfg(unix)]
mod lsp;
#[cfg(unix)]
mod measure;
#[cfg(unix)]
mod memory;
#[cfg(unix)]
mod peers;
#[cfg(unix)]
mod sessions;
#[cfg(unix)]
mod start_up;
#[cfg(unix)]
#[path = "../../tests/e2e/support/mod.rs"]
mod support;
#[cfg(unix)]
mod surface;
#[cfg(unix)]
mod team;
#[cfg(unix)]
mod visual;
#[cfg(unix)]
mod voice;

#[cfg(unix)]
const GROUPS: &[(&str, fn())] = &[
    ("peers", peers::run),
    ("peers-alone", peers::run_alone),
    ("start-up", start_up::run),
    ("gate", gate::run),
    ("voice", voice::run),
    ("lsp", lsp::run),
    ("comments", comments::run),
    ("visual", visual::run),
    ("surface", surface::run),
    ("surface-lsp", surface::run_language_servers),
    ("team", team::run),
    ("team-verbs", team::run_verbs),
    ("sessions", sessions::run),
    ("memory", memory::run),
    ("endurance", endurance::run),
];

#[cfg(unix)]
fn main() {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    for (name, run) in GROUPS.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|word| word == name)) {
        println!("\n{name:<64}{:>10}{:>10}{:>10}{:>6}", "median ms", "p10", "p90", "runs");
        run();
    }
}

#[cfg(not(unix))]
fn main() {
    eprintln!("omo benchmarks: skipped, because they use the rig of tests/e2e, which needs Unix");
}
