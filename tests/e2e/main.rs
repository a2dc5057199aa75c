//! The real binary and the real Codex, driven by a scripted model. Run them with `scripts/test`.
#![cfg(unix)]

mod rig;
mod support;
