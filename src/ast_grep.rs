//! Where ast-grep is, for the tools and the commands.

use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::{Result, bail};
use omo_bootstrap::binaries::command_for;
use omo_bootstrap::tools::Tool;
use omo_host::Layout;
use omo_host::locked;

/// Finding it runs it, so the answer is kept while the file lasts. Its absence is not kept: a bootstrap may be under way.
pub fn program(layout: &Layout) -> Result<PathBuf> {
    static KNOWN: Mutex<Option<PathBuf>> = Mutex::new(None);
    let mut known = locked(&KNOWN);
    if let Some(path) = known.as_ref().filter(|path| path.is_file()) {
        return Ok(path.clone());
    }
    let Some(found) = Tool::AstGrep.find(layout)? else {
        let omo = command_for(layout, "omo", &std::env::current_exe()?);
        bail!("ast-grep is missing; to install it, run `{omo} bootstrap` in a terminal");
    };
    Ok(known.insert(found.path).clone())
}
