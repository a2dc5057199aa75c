//! The bundle's archive and the npm package. The same files give the same bytes.

use std::path::Path;

use anyhow::Result;
use flate2::Compression;
use flate2::write::GzEncoder;
use omo_host::files;
use serde_json::json;

use super::is_program;
use crate::VERSION;

pub const NPM_NAME: &str = "omo-codex-harness";
const NPM_LAUNCHER: &str = "omo.js";
const LICENSE: &[u8] = include_bytes!("../../../LICENSE");

pub fn archive(bundle: &Path, paths: &[String], out: &Path) -> Result<()> {
    let mut tarball = Tarball::new(format!("omo-{VERSION}"));
    tarball.add("LICENSE", LICENSE)?;
    for path in paths {
        tarball.add(path, &fs_err::read(bundle.join(path))?)?;
    }
    tarball.write(out)
}

/// Holds no plugin, because each binary carries its own copy.
pub fn npm(bundle: &Path, paths: &[String], out: &Path) -> Result<()> {
    let manifest = json!({
        "name": NPM_NAME,
        "version": VERSION,
        "description": "Installs omo, a Codex plugin that runs the checks itself before it calls work done",
        "license": env!("CARGO_PKG_LICENSE"),
        "bin": { NPM_NAME: NPM_LAUNCHER },
        "engines": { "node": ">=18" },
    });
    let mut tarball = Tarball::new("package".to_owned());
    tarball.add("package.json", &serde_json::to_vec_pretty(&manifest)?)?;
    tarball.add("LICENSE", LICENSE)?;
    tarball.add(NPM_LAUNCHER, include_bytes!("../../../npm/omo.js"))?;
    for path in paths.iter().filter(|path| path.starts_with("dist/")) {
        tarball.add(path, &fs_err::read(bundle.join(path))?)?;
    }
    tarball.write(out)
}

struct Tarball {
    folder: String,
    builder: tar::Builder<GzEncoder<Vec<u8>>>,
}

impl Tarball {
    fn new(folder: String) -> Self {
        Self { folder, builder: tar::Builder::new(GzEncoder::new(Vec::new(), Compression::default())) }
    }

    fn add(&mut self, path: &str, bytes: &[u8]) -> Result<()> {
        let mut header = tar::Header::new_ustar();
        header.set_size(bytes.len() as u64);
        header.set_mode(if is_program(path) || path == NPM_LAUNCHER { 0o755 } else { 0o644 });
        header.set_uid(0);
        header.set_gid(0);
        // Any fixed time but zero, which tar warns of.
        header.set_mtime(1_000_000_000);
        Ok(self.builder.append_data(&mut header, format!("{}/{path}", self.folder), bytes)?)
    }

    fn write(self, out: &Path) -> Result<()> {
        Ok(files::write_atomic(out, self.builder.into_inner()?.finish()?)?)
    }
}
