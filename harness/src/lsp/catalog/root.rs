//! The folder that a server takes for a file's project.

use std::path::Path;

use omo_host::files::{children, repository_root};

use super::Server;

/// From the file's folder up to its repository's root. Outside git, up to `cwd` if the file lies under it.
pub fn folders_above<'a>(file: &'a Path, cwd: &Path) -> Vec<&'a Path> {
    let folder = file.parent().unwrap_or(file);
    let top = repository_root(folder).unwrap_or(if folder.starts_with(cwd) { cwd } else { folder });
    folder.ancestors().take_while(|above| above.starts_with(top)).collect()
}

pub fn marked<'a>(server: &Server, folders: &[&'a Path]) -> Option<&'a Path> {
    let outwards = || folders.iter().copied();
    outwards()
        .find(|folder| holding(&server.workspace, folder))
        .or_else(|| outwards().rfind(|folder| holding(&server.outermost, folder)))
        .or_else(|| outwards().find(|folder| holding(&server.roots, folder)))
}

pub fn holding(markers: &str, folder: &Path) -> bool {
    markers.split_whitespace().any(|marker| holds(folder, marker))
}

fn holds(folder: &Path, marker: &str) -> bool {
    match marker.strip_prefix("*.") {
        Some(extension) => children(folder).iter().any(|child| child.extension().is_some_and(|it| it == extension)),
        None => folder.join(marker).exists(),
    }
}
