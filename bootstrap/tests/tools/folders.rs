//! What happens to the folder under `runtime/`: repair, upgrade and removal.

use std::thread;

use omo_bootstrap::fault::Reason;
use omo_bootstrap::tools::{Pin, Tool};
use tar::EntryType::Regular;

use crate::fixture::{FAKE, Home, PROGRAM_PATH, assert_says, from, good, pin_of, script, tar_gz};
use crate::server::{Reply, Server};

fn install_version(home: &Home, version: &str) -> Pin {
    let archive = tar_gz(&[(Regular, PROGRAM_PATH, &FAKE.replace("1.2.3", version))]);
    let pin = Pin { version: version.into(), folder: format!("fake-{version}"), ..pin_of(&archive) };
    home.serve(&pin, Reply::Whole(archive)).unwrap();
    pin
}

#[test]
fn racing_callers_download_once() {
    let (home, (pin, archive)) = (Home::new(), good());
    let server = Server::new(Reply::Whole(archive));
    thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| home.ensure(&pin, &from(&server.url)).unwrap());
        }
    });
    assert_eq!((server.requests().len(), home.installed()), (1, vec![pin.folder]));
}

#[test]
fn a_folder_that_cannot_be_written() {
    // Root ignores modes, but not a file that stands where a folder must go.
    let (home, (pin, archive)) = (Home::new(), good());
    let obstacle = script(&home.layout.runtime(), "");
    let attempt = home.serve(&pin, Reply::Whole(archive));
    fs_err::remove_file(&obstacle).unwrap();
    assert_says(&home.expect_fault(attempt, Reason::WriteFailed), obstacle.to_str().unwrap());
}

#[test]
fn a_broken_copy_heals() {
    let home = Home::new();
    let program = home.heal().path;
    for damage in [|path| _ = script(path, "exit 1"), |path| fs_err::remove_file(path).unwrap()] {
        damage(&program);
        assert_eq!(good().0.installed(&home.layout), None);
        home.heal();
    }
}

#[test]
fn staging_left_by_a_kill_is_swept_with_or_without_a_download() {
    let home = Home::new();
    for _ in 0..2 {
        script(&Tool::Codex.folder(&home.layout).join(".omo-staging-abc/tree/bin/codex"), "");
        home.heal();
    }
}

#[test]
fn an_older_version_goes_only_once_the_new_one_works() {
    let home = Home::new();
    let old = install_version(&home, "1.0.0");
    home.serve(&good().0, Reply::Status(500)).unwrap_err();
    assert!(old.installed(&home.layout).is_some());
    home.heal();
}

#[test]
fn an_older_omo_spares_a_newer_ones_tool() {
    let home = Home::new();
    install_version(&home, "1.10.0");
    install_version(&home, "1.9.0");
    assert_eq!(home.installed(), ["fake-1.10.0", "fake-1.9.0"]);
}

#[cfg(unix)]
#[test]
fn removal_takes_only_what_is_ours() {
    let home = Home::new();
    let folder = Tool::Codex.folder(&home.layout);
    Tool::Codex.remove(&home.layout).unwrap();
    assert!(!home.layout.codex_home().exists());

    script(&folder.join("fake-0.1.0/bin/codex"), "echo theirs");
    install_version(&home, "1.0.0");
    std::os::unix::fs::symlink("fake-1.0.0", folder.join("current")).unwrap();
    script(&folder.join(".omo-staging-abc/archive"), "");
    Tool::Codex.remove(&home.layout).unwrap();
    assert_eq!(crate::fixture::names_in(&folder), ["current", "fake-0.1.0"]);

    fs_err::remove_dir_all(&folder).unwrap();
    home.heal();
    Tool::Codex.remove(&home.layout).unwrap();
    assert!(!folder.exists());
}
