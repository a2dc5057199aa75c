//! A short conversation in JSON lines with a child process: Codex's app server, or omo's MCP server.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use omo_host::process::Tree;
use serde_json::{Value, json};

const ANSWER_LIMIT: Duration = Duration::from_secs(30);
const MAX_OUTPUT: u64 = 64 << 20;

pub struct Peer {
    input: ChildStdin,
    messages: Receiver<Value>,
    last_id: u64,
    _process: Tree,
}

impl Peer {
    pub fn start(mut command: Command) -> Result<Self> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut process = Tree::spawn(command)?;
        let (input, output) = process.stdin().zip(process.stdout()).context("it has no pipes")?;
        let (sender, messages) = mpsc::channel();
        std::thread::spawn(move || {
            let lines = BufReader::new(output.take(MAX_OUTPUT)).lines().map_while(Result::ok);
            lines.filter_map(|line| serde_json::from_str(&line).ok()).try_for_each(|message| sender.send(message))
        });
        Ok(Self { input, messages, last_id: 0, _process: process })
    }

    /// Starts Codex's app server and greets it.
    pub fn app_server(command: Command) -> Result<Self> {
        let mut server = Self::start(command)?;
        server.request("initialize", json!({ "clientInfo": { "name": "omo", "version": crate::VERSION } }))?;
        server.notify("initialized").map(|()| server)
    }

    pub fn notify(&mut self, method: &str) -> Result<()> {
        Ok(writeln!(self.input, "{}", json!({ "jsonrpc": "2.0", "method": method }))?)
    }

    pub fn request(&mut self, method: &str, params: Value) -> Result<Value> {
        self.last_id += 1;
        let request = json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params });
        let silent = || format!("it did not answer `{method}`");
        writeln!(self.input, "{request}").with_context(silent)?;
        let deadline = Instant::now() + ANSWER_LIMIT;
        loop {
            let mut message = self
                .messages
                .recv_timeout(deadline.saturating_duration_since(Instant::now()))
                .ok()
                .with_context(silent)?;
            if message["id"] == self.last_id && message.get("method").is_none() {
                if let Some(error) = message.get("error") {
                    bail!("it refused `{method}`: {}", error["message"]);
                }
                return Ok(message["result"].take());
            }
        }
    }
}
