//! What omo costs a session that asks nothing of it.

use std::io::Write;
use std::process::Stdio;

use serde_json::json;

use crate::measure::{compare, time};
use crate::support::{McpClient, User};

pub fn run() {
    let user = User::with_omo();
    let launcher = |verb: &str| {
        let mut command = user.command(user.plugin_root().join("bin/omo"));
        command.arg(verb);
        command
    };

    let event = json!({"hook_event_name": "SessionStart", "session_id": "s", "cwd": user.project, "source": "startup"});
    time("SessionStart hook, through the launcher", 300, || {
        let mut hook = launcher("hook").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        hook.stdin.take().unwrap().write_all(event.to_string().as_bytes()).unwrap();
        assert!(hook.wait_with_output().unwrap().status.success());
    });
    time("MCP server: launch, initialize, list tools", 100, || drop(McpClient::start(launcher("mcp")).tools()));
    time("omo doctor", 10, || drop(user.omo(&["doctor"]).ok()));

    let bare = User::new();
    compare(
        20,
        &mut [
            ("codex exec turn, without omo", &mut || drop(bare.exec("hello").ok())),
            ("codex exec turn, with omo", &mut || drop(user.exec("hello").ok())),
        ],
    );
}
