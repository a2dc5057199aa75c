//! Archives that match their checksum and are still no good.

use std::io::{Cursor, Write};

use omo_bootstrap::fault::Reason;
use omo_bootstrap::tools::Pin;
use tar::EntryType::{Fifo, Link, Regular, Symlink};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::fixture::{FAKE, Home, PROGRAM, PROGRAM_PATH, fault_from, names_in, pin_of, tar_gz};
use crate::server::Reply;

fn zip_with(name: &str, contents: &str) -> (Pin, Vec<u8>) {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    zip.add_directory("package/", SimpleFileOptions::default()).unwrap();
    for (name, contents) in [(PROGRAM_PATH, FAKE), (name, contents)] {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(contents.as_bytes()).unwrap();
    }
    let archive = zip.finish().unwrap().into_inner();
    (Pin { archive: "fake.zip".into(), ..pin_of(&archive) }, archive)
}

#[cfg(unix)]
#[test]
fn links_inside_are_kept_and_unwanted_files_are_not() {
    let archive = tar_gz(&[
        (Regular, "./package/lib/data", "text"),
        (Symlink, "package/bin/soft", "../lib/data"),
        (Link, "package/bin/hard", "package/lib/data"),
        (Regular, "README", "unwanted"),
        PROGRAM,
    ]);
    let home = Home::new();
    let program = home.serve(&pin_of(&archive), Reply::Whole(archive)).unwrap().path;
    for link in ["soft", "hard"] {
        assert_eq!(fs_err::read_to_string(program.with_file_name(link)).unwrap(), "text");
    }
    assert_eq!(names_in(program.ancestors().nth(2).unwrap()), [".omo-pin", "bin", "lib"]);
}

#[test]
fn a_zip_is_unpacked() {
    let (home, (pin, archive)) = (Home::new(), zip_with("package/bin/sibling", "text"));
    let program = home.serve(&pin, Reply::Whole(archive)).unwrap().path;
    assert_eq!(fs_err::read_to_string(program.with_file_name("sibling")).unwrap(), "text");
}

#[test]
fn nothing_escapes_a_tar() {
    let outside = tempfile::tempdir_in(if cfg!(windows) { std::env::temp_dir() } else { "/tmp".into() }).unwrap();
    let (folder, file) = (outside.path().to_str().unwrap(), &format!("{}/file", outside.path().display()));
    for members in [
        &[(Regular, "package/../../file", "")][..],
        &[(Regular, r"package/..\..\file", "")],
        &[(Regular, file, "")],
        &[(Symlink, "package/link", folder), (Regular, "package/link/file", "")],
        &[(Symlink, "package/link", "..")],
        &[(Symlink, "package/bin/up", ".."), (Symlink, "package/link", "bin/up/..")],
        &[(Symlink, "package/bin/up", ".."), (Symlink, "package/bin/up/link", "..")],
        &[(Symlink, "package/bin/up", ".."), (Link, "package/link", "package/bin/up")],
        &[(Link, "package/link", file)],
        &[(Link, "package/link", "package/../archive")],
        &[(Link, "package/link", "archive")],
        &[(Fifo, "package/pipe", "")],
    ] {
        let archive = tar_gz(&[&[PROGRAM], members].concat());
        fault_from(&pin_of(&archive), Reply::Whole(archive), Reason::UnsafeArchive);
        assert_eq!(names_in(outside.path()), [""; 0], "{members:?}");
    }
}

#[test]
fn nothing_escapes_a_zip() {
    for name in ["package/../../file", r"package\..\..\file", "C:/file"] {
        let (pin, archive) = zip_with(name, "");
        fault_from(&pin, Reply::Whole(archive), Reason::UnsafeArchive);
    }
}

#[test]
fn too_many_bytes_or_entries_once_unpacked() {
    let padding = "0".repeat(10_000);
    let tar = tar_gz(&[PROGRAM, (Regular, "package/padding", &padding)]);
    for (pin, archive) in [(pin_of(&tar), tar), zip_with("package/padding", &padding)] {
        let (mut few_bytes, mut few_entries) = (pin.clone(), pin);
        few_bytes.limits.unpacked_bytes = 10_000;
        few_entries.limits.entries = 1;
        fault_from(&few_bytes, Reply::Whole(archive.clone()), Reason::TooLarge);
        fault_from(&few_entries, Reply::Whole(archive), Reason::TooLarge);
    }
}

#[test]
fn not_an_archive_or_one_without_the_program() {
    for archive in [b"<html>".to_vec(), tar_gz(&[(Regular, "package/other", "")])] {
        fault_from(&pin_of(&archive), Reply::Whole(archive), Reason::ExtractFailed);
    }
}

#[cfg(unix)]
#[test]
fn a_program_that_cannot_run_gives_its_cause() {
    for (program, cause) in [
        ("#!/bin/sh\necho 'GLIBC_2.34 not found' >&2; exit 1", "GLIBC_2.34 not found"),
        ("#!/no/such/loader\n", "loader"),
        ("#!/bin/sh\necho something else", "something else"),
        ("#!/bin/sh\necho codex-cli 9.9.9", "9.9.9"),
    ] {
        let archive = tar_gz(&[(Regular, "package/bin/codex", program)]);
        crate::fixture::assert_says(&fault_from(&pin_of(&archive), Reply::Whole(archive), Reason::CannotRun), cause);
    }
}
