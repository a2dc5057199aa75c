//! Noticing that Codex has stopped running omo's hooks, which it does without telling us.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use omo_bootstrap::plugin::Plugin;
use omo_host::Layout;
use serde_json::{Map, Value};

const WARNING: &str = "Codex is not running omo's hooks, as happens after an upgrade, so nothing checks the end of a \
    turn. Tell the user to restart Codex and approve the hooks.";

#[derive(Default)]
pub struct HookWatch {
    /// The plugin's digest when Codex ran a hook, and so had approved it.
    approved: OnceLock<Option<String>>,
    has_seen_a_hook: AtomicBool,
}

impl HookWatch {
    /// Returns whether it is the first, after which `learn_plugin` is due.
    pub fn note_hook(&self) -> bool {
        !self.has_seen_a_hook.swap(true, Ordering::Relaxed)
    }

    pub fn learn_plugin(&self, layout: &Layout) -> &Option<String> {
        self.approved.get_or_init(|| digest(layout))
    }

    /// For a call of the model's, with that `_meta`.
    pub fn warning(&self, layout: &Layout, meta: &Map<String, Value>) -> Option<&'static str> {
        // The prompt's hook comes before any call from the session's own thread.
        let is_from_root = meta.get("sessionId").is_some_and(|session| meta.get("threadId") == Some(session));
        let hook_was_skipped = is_from_root && !self.has_seen_a_hook.load(Ordering::Relaxed);
        (hook_was_skipped || *self.learn_plugin(layout) != digest(layout)).then_some(WARNING)
    }
}

fn digest(layout: &Layout) -> Option<String> {
    Plugin::installed(layout)?.digest().ok()
}
