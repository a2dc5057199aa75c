//! What the language servers found after an edit, in words.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;

use super::{Reply, Turn};
use crate::lsp::after_edit::{self, Finding, Outcome};
use crate::source::Edit;
use crate::text;

const MAX_ERRORS_SHOWN: usize = 12;
const MAX_CAUSES_SHOWN: usize = 5;

impl Turn<'_> {
    /// `unread` is how many more files the patch changed.
    pub(super) fn diagnose(&self, edits: &[Edit], unread: usize) -> Result<Vec<String>> {
        if !self.caller.settings.diagnostics {
            return Ok(Vec::new());
        }
        let mut context = self.for_model(&after_edit::check(&self.caller, self.thread, edits))?;
        if unread > 0 {
            context
                .push(format!("omo looked at this patch's first {} files, and not the other {unread}.", edits.len()));
        }
        Ok(context)
    }

    pub(super) fn late_diagnostics(&self) -> Result<Vec<String>> {
        self.for_model(&after_edit::collect(&self.caller, self.thread))
    }

    /// Tells the user what the model stopped without hearing. Never waits.
    pub(super) fn with_unheard_diagnostics(&self, mut reply: Reply) -> Reply {
        let findings = after_edit::preview(&self.caller, self.thread);
        reply.messages.extend(self.errors(&findings));
        for (cause, files) in self.gaps(&findings) {
            reply.messages.push(format!("omo has not checked {files} for errors: {cause}"));
        }
        reply
    }

    fn for_model(&self, findings: &[Finding]) -> Result<Vec<String>> {
        let mut context = Vec::from_iter(self.errors(findings));
        for (cause, files) in self.gaps(findings) {
            // A crash is one cause, whatever the server's last words were.
            let kind = cause.split_once(" crashed").map_or(cause.as_str(), |(server, _)| server);
            if context.len() < MAX_CAUSES_SHOWN && self.remember(|memory| memory.unchecked.insert(kind.to_owned()))? {
                context.push(format!(
                    "omo could not check {files} for errors: {}. This is said once; silence does not mean clean.",
                    cause.trim_end_matches('.')
                ));
            }
        }
        Ok(context)
    }

    fn errors(&self, findings: &[Finding]) -> Option<String> {
        let (mut lines, mut room, mut left_out) = (Vec::new(), MAX_ERRORS_SHOWN, 0);
        for Finding { path, outcome } in findings {
            let Outcome::Errors { errors, are_new, is_outdated } = outcome else { continue };
            let (file, shown) = (self.short(path), &errors[..errors.len().min(room)]);
            (room, left_out) = (room - shown.len(), left_out + errors.len() - shown.len());
            if !shown.is_empty() {
                let which = if *are_new { "new errors" } else { "errors, perhaps old ones," };
                let note = if *is_outdated { " (it has changed since)" } else { "" };
                lines.push(format!("omo: {which} after editing {file}{note}:"));
                lines
                    .extend(shown.iter().map(|it| format!("- {file}:{}:{} {}", it.line + 1, it.character, it.message)));
            }
        }
        lines.extend((left_out > 0).then(|| format!("and {left_out} more; mcp__omo__lsp_diagnostics lists them.")));
        (!lines.is_empty()).then(|| lines.join("\n"))
    }

    /// The files with no verdict, by cause.
    fn gaps(&self, findings: &[Finding]) -> Vec<(String, String)> {
        let mut files = BTreeMap::<_, Vec<_>>::new();
        for Finding { path, outcome } in findings {
            let cause = match outcome {
                Outcome::Errors { .. } => continue,
                Outcome::Unchecked { cause } => text::line(cause, 700),
                Outcome::Pending { server } => {
                    format!(
                        "the {server} language server has not answered yet; errors follow with a later edit or prompt"
                    )
                }
            };
            files.entry(cause).or_default().push(self.short(path));
        }
        files.into_iter().map(|(cause, files)| (cause, text::listed(files, 3))).collect()
    }

    fn short(&self, path: &Path) -> String {
        text::line(&path.strip_prefix(self.caller.cwd).unwrap_or(path).to_string_lossy(), 200)
    }
}
