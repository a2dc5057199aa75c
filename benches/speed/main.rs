//! Times the release binary through the interfaces that users call. Run it with `scripts/bench [group]...`.

mod comments;
mod gate;
mod lsp;
mod measure;
mod start_up;
#[path = "../../tests/e2e/support/mod.rs"]
mod support;
mod visual;
mod voice;

const GROUPS: &[(&str, fn())] = &[
    ("start-up", start_up::run),
    ("gate", gate::run),
    ("voice", voice::run),
    ("lsp", lsp::run),
    ("comments", comments::run),
    ("visual", visual::run),
];

fn main() {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    for (name, run) in GROUPS.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|word| word == name)) {
        println!("\n{name:<64}{:>10}{:>10}{:>10}{:>6}", "median ms", "p10", "p90", "runs");
        run();
    }
}
