//! JSON-RPC over a child's stdin and stdout, one message to a line.

use std::io::{BufRead, BufReader, Write};
use std::process::{ChildStdin, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use omo_host::process::Tree;
use serde_json::{Value, json};

use super::{PATIENCE, wait_for};

pub struct Rpc {
    stdin: Option<ChildStdin>,
    child: Tree,
    lines: Receiver<String>,
    last_id: u64,
    /// Every message read so far, oldest first.
    pub received: Vec<Value>,
    pub patience: Duration,
}

impl Rpc {
    pub fn start(mut command: Command) -> Self {
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = Tree::spawn(command).unwrap();
        let (sender, lines) = mpsc::channel();
        let stdout = BufReader::new(child.stdout().unwrap());
        thread::spawn(move || stdout.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Self { stdin: child.stdin(), child, lines, last_id: 0, received: Vec::new(), patience: PATIENCE }
    }

    pub fn process_id(&self) -> u32 {
        self.child.id()
    }

    /// The result. An error fails the test.
    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.begin(method, params);
        let response = self.response(id);
        assert!(response["error"].is_null(), "{method} failed: {}", response["error"]);
        response["result"].clone()
    }

    /// For benchmarks: the parameters are JSON already, and earlier messages are forgotten.
    pub fn request_encoded(&mut self, method: &str, params: &str) -> Value {
        self.received.clear();
        self.last_id += 1;
        let line =
            format!("{{\"jsonrpc\":\"2.0\",\"id\":{},\"method\":\"{method}\",\"params\":{params}}}\n", self.last_id);
        self.stdin.as_mut().unwrap().write_all(line.as_bytes()).unwrap();
        self.response(self.last_id)
    }

    /// Sends a request and returns its id, without waiting.
    pub fn begin(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.send(json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}));
        self.last_id
    }

    /// The whole message, with `result` or `error`.
    #[track_caller]
    pub fn response(&mut self, id: u64) -> Value {
        self.wait(0, &format!("response {id}"), |message| message["id"] == id && message["method"].is_null())
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({"jsonrpc": "2.0", "method": method, "params": params}));
    }

    pub fn send(&mut self, message: Value) {
        self.stdin.as_mut().unwrap().write_all(format!("{message}\n").as_bytes()).unwrap();
    }

    /// The first message that is wanted, from position `from` of `received` on.
    #[track_caller]
    pub fn wait(&mut self, from: usize, what: &str, wanted: impl Fn(&Value) -> bool) -> Value {
        if let Some(message) = self.received[from..].iter().find(|message| wanted(message)) {
            return message.clone();
        }
        loop {
            let line = match self.lines.recv_timeout(self.patience) {
                Ok(line) => line,
                Err(error) => panic!("no {what} ({error}) after {:#?}", self.received.last_chunk::<1>()),
            };
            let message: Value = serde_json::from_str(&line).unwrap_or_else(|_| panic!("not JSON: {line}"));
            self.received.push(message.clone());
            if wanted(&message) {
                return message;
            }
        }
    }

    /// Closes the child's input and waits for it to leave.
    pub fn close(mut self) -> ExitStatus {
        self.stdin = None;
        wait_for("the program to exit", PATIENCE, || self.child.exit_status().unwrap())
    }
}
