//! Which files an `apply_patch` call touches.

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileEdit {
    pub path: String,
    pub moved_to: Option<String>,
    pub deleted: bool,
}

impl FileEdit {
    /// Where the file is afterwards, unless it is gone.
    pub fn result(&self) -> Option<&str> {
        (!self.deleted).then(|| self.moved_to.as_deref().unwrap_or(&self.path))
    }
}

/// Codex takes an indented header as a header in some places, so this may name more files than it edits, never fewer.
pub fn parse(patch: &str) -> Vec<FileEdit> {
    let mut edits: Vec<FileEdit> = Vec::new();
    for (verb, path) in patch.lines().filter_map(|line| line.trim().strip_prefix("*** ")?.split_once(':')) {
        let path = path.trim().to_owned();
        match (verb, edits.last_mut()) {
            ("Move to", Some(edit)) if edit.moved_to.is_none() => edit.moved_to = Some(path),
            ("Add File" | "Update File" | "Delete File" | "Move to", _) => {
                edits.push(FileEdit { path, moved_to: None, deleted: verb == "Delete File" });
            }
            _ => {}
        }
    }
    edits
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_header_is_read_and_added_text_is_not() {
        let patch = "*** Begin Patch\r\n*** Add File: a b.txt\r\n+*** Delete File: no\r\n*** Update File: C:\\old.rs\n*** Move to: new.rs\n\
                     @@\n-x\n+y\n*** Delete File: gone\n*** End Patch";
        let edits = parse(patch);
        assert_eq!(edits.iter().map(FileEdit::result).collect::<Vec<_>>(), [Some("a b.txt"), Some("new.rs"), None]);
        assert_eq!(edits[1].path, "C:\\old.rs");
    }
}
