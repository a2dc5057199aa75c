//! A bootstrap that is killed at any instant leaves nothing half-installed, and the next one heals it.
//!
//! Each stretch of a first start gets its share of the 100 rounds; else nearly all would hit the longest.

use std::process::Stdio;
use std::thread;
use std::time::{Duration, Instant};

use omo_host::files;
use omo_host::process::Tree;

use crate::support::*;

#[test]
fn killed_while_the_launcher_places_the_binary() {
    kill_rounds(User::new().with_tools(), 0..15, true);
}

#[test]
fn killed_while_roles_links_and_receipts_are_written() {
    kill_rounds(User::new().with_tools(), 15..80, false);
}

#[test]
fn killed_while_a_tool_is_downloaded_and_unpacked() {
    kill_rounds(User::new().with_node(), 80..100, false);
}

fn kill_rounds(user: User, seeds: std::ops::Range<u64>, from_no_binary: bool) {
    user.add_plugin(shared_bundle());
    user.run(user.launcher(), &["--version"]).ok();
    let (layout, config) = (user.layout(), user.config());
    let reset = || {
        let made = [layout.bootstrap(), layout.roles(), layout.runtime(), user.home.join(".local")];
        made.into_iter()
            .chain(from_no_binary.then(|| layout.binaries()))
            .for_each(|path| files::remove(&path).unwrap());
    };
    let made_files = || {
        let listing = walkdir::WalkDir::new(&user.home).sort_by_file_name().into_iter().map(Result::unwrap);
        listing.map(walkdir::DirEntry::into_path).collect::<Vec<_>>()
    };
    reset();
    let started = Instant::now();
    user.bootstrap().ok();
    let mut whole_pass = started.elapsed();
    let clean = made_files();

    let mut cut_short = 0;
    for seed in seeds.clone() {
        reset();
        kill_after(&user, whole_pass.mul_f64(fastrand::Rng::with_seed(seed).f64()));
        if user.finished_bootstraps() == 0 {
            cut_short += 1;
        } else {
            // The machine was busier when the pass was timed.
            whole_pass = whole_pass.mul_f64(0.8);
        }
        assert_nothing_is_half_installed(&user, seed);

        user.bootstrap().ok();
        assert_nothing_is_half_installed(&user, seed);
        let healed = made_files();
        let odd: Vec<_> = healed.iter().chain(&clean).filter(|it| healed.contains(it) != clean.contains(it)).collect();
        assert!(odd.is_empty(), "seed {seed}: {odd:#?}");
        assert_eq!(user.config(), config, "seed {seed}");
    }
    assert!(cut_short > seeds.count() / 4, "only {cut_short} kills came in time");
}

fn kill_after(user: &User, delay: Duration) {
    let mut command = user.command(user.launcher());
    command.arg("bootstrap").stdout(Stdio::null()).stderr(Stdio::null());
    let bootstrap = Tree::spawn(command).unwrap();
    thread::sleep(delay);
    drop(bootstrap);
}

fn assert_nothing_is_half_installed(user: &User, seed: u64) {
    for role in user.role_files().iter().filter(|role| role.exists()) {
        assert_eq!(read(role), read(user.plugin_root().join("roles").join(role.file_name().unwrap())), "seed {seed}");
    }
    let tools = files::children(&user.layout().runtime().join("ast-grep"));
    let tools = tools.iter().filter(|folder| !folder.file_name().unwrap().to_string_lossy().starts_with('.'));
    let own = [user.binary(), user.home.join(".local/bin/omo")].into_iter().filter(|it| it.symlink_metadata().is_ok());
    for program in own.chain(tools.map(|folder| folder.join("sg"))) {
        assert_eq!(user.run(&program, &["--version"]).code, Some(0), "seed {seed}: {}", program.display());
    }
}
