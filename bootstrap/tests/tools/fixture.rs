//! Scratch homes, fake tools and archives.

use std::io::Write;
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;
use omo_bootstrap::fault::{Fault, Reason};
use omo_bootstrap::progress::Unwatched;
use omo_bootstrap::tools::{Found, Origin, Pin, Platform, Settings, Tool};
use omo_host::{Layout, digest, files};
use tar::{EntryType, Header};
use tempfile::TempDir;

use crate::server::{Reply, Server};

pub const FAKE: &str = if cfg!(windows) { "@echo codex-cli 1.2.3\r\n" } else { "#!/bin/sh\necho codex-cli 1.2.3\n" };
pub const PROGRAM_PATH: &str = if cfg!(windows) { "package/bin/codex.cmd" } else { "package/bin/codex" };
pub const PROGRAM: Member = (EntryType::Regular, PROGRAM_PATH, FAKE);

/// A kind, a name, and the contents or the link's target.
pub type Member<'a> = (EntryType, &'a str, &'a str);

/// Writes names into the header directly, because the tar crate refuses to pack bad ones.
pub fn tar_gz(members: &[Member]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for &(kind, name, text) in members {
        let (contents, target) = if kind.is_file() { (text, "") } else { ("", text) };
        let mut header = Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_link_name_literal(target).unwrap();
        header.set_entry_type(kind);
        header.set_mode(0o755);
        header.set_size(contents.len() as u64);
        header.set_cksum();
        archive.append(&header, contents.as_bytes()).unwrap();
    }
    let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
    packed.write_all(&archive.into_inner().unwrap()).unwrap();
    packed.finish().unwrap()
}

pub fn real_pin(tool: Tool) -> Pin {
    tool.pin(Platform::current().unwrap()).unwrap()
}

/// Pins `archive` as Codex 1.2.3.
pub fn pin_of(archive: &[u8]) -> Pin {
    Pin {
        version: "1.2.3".into(),
        archive: "fake.tgz".into(),
        sha256: digest::of_bytes(archive),
        keep: "package".into(),
        program: PROGRAM_PATH.trim_start_matches("package/").into(),
        folder: "fake-1.2.3".into(),
        ..real_pin(Tool::Codex)
    }
}

pub fn good() -> (Pin, Vec<u8>) {
    let archive = tar_gz(&[PROGRAM]);
    (pin_of(&archive), archive)
}

/// An empty PATH, and every download from `url`.
pub fn from(url: &str) -> Settings {
    Settings { node_mirror: Some(url.into()), registry: Some(url.into()), ..Settings::default() }
}

pub fn script(path: &Path, body: &str) -> PathBuf {
    fs_err::create_dir_all(path.parent().unwrap()).unwrap();
    fs_err::write(path, format!("#!/bin/sh\n{body}\n")).unwrap();
    files::make_executable(path).unwrap();
    path.to_owned()
}

pub fn names_in(folder: &Path) -> Vec<String> {
    let entries = folder.read_dir().into_iter().flatten();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

pub struct Home {
    pub layout: Layout,
    scratch: TempDir,
}

impl Home {
    pub fn new() -> Self {
        let scratch = tempfile::Builder::new().prefix("Zoë Ångström ").tempdir().unwrap();
        Self { layout: Layout::new(scratch.path().join(".codex")), scratch }
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.scratch.path().join(relative)
    }

    /// What the fake tool's folder holds, apart from the lock.
    pub fn installed(&self) -> Vec<String> {
        names_in(&Tool::Codex.folder(&self.layout)).into_iter().filter(|name| name != ".omo-lock").collect()
    }

    pub fn ensure(&self, pin: &Pin, settings: &Settings) -> Result<Found, Fault> {
        pin.ensure(&self.layout, settings, &Unwatched)
    }

    pub fn serve(&self, pin: &Pin, reply: Reply) -> Result<Found, Fault> {
        self.ensure(pin, &from(&Server::new(reply).url))
    }

    /// Installs the good fake, which must then be all that the folder holds.
    #[track_caller]
    pub fn heal(&self) -> Found {
        let (pin, archive) = good();
        let found = self.serve(&pin, Reply::Whole(archive)).unwrap();
        assert_eq!((found.origin, fs_err::read_to_string(&found.path).unwrap().as_str()), (Origin::Pinned, FAKE));
        assert_eq!(self.installed(), [pin.folder]);
        found
    }

    /// Checks that an attempt failed for `reason` and left nothing, and that the next one works.
    #[track_caller]
    pub fn expect_fault(&self, attempt: Result<Found, Fault>, reason: Reason) -> String {
        let fault = attempt.unwrap_err();
        assert_eq!(fault.reason, reason, "{fault}");
        assert_eq!(self.installed(), [""; 0], "{fault}");
        self.heal();
        fault.detail
    }
}

/// The detail of the fault that `reply` causes in a new home.
#[track_caller]
pub fn fault_from(pin: &Pin, reply: Reply, reason: Reason) -> String {
    let home = Home::new();
    home.expect_fault(home.serve(pin, reply), reason)
}

#[track_caller]
pub fn assert_says(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in {text:?}");
}
