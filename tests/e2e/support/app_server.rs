//! A client of `codex app-server`, which is what Codex's own interfaces are. Unlike `codex exec`, it reports hooks.

use std::path::PathBuf;

use serde_json::{Map, Value, json};

use super::User;
use super::rpc::Rpc;

pub struct AppServer {
    pub rpc: Rpc,
    project: PathBuf,
    thread: Option<String>,
    turn: Value,
    /// Where the current turn's messages begin in `rpc.received`.
    turn_start: usize,
}

#[derive(Debug)]
pub struct Turn {
    /// `completed`, `interrupted` or `failed`.
    pub status: String,
    /// Subagents' hooks too.
    pub hooks: Vec<HookRun>,
    /// The completed items: messages, commands, file changes, tool calls.
    pub items: Vec<Value>,
}

#[derive(Debug)]
pub struct HookRun {
    /// `sessionStart`, `userPromptSubmit`, `stop` and so on.
    pub event: String,
    /// `completed`, `failed`, `blocked` or `stopped`.
    pub status: String,
    pub system_messages: Vec<String>,
    /// The whole record, with `entries` and `durationMs`.
    pub run: Value,
}

impl AppServer {
    pub fn start(user: &User) -> Self {
        let mut command = user.command(&user.codex);
        let log = std::fs::File::options().create(true).append(true).open(user.scratch("app-server.log"));
        command.arg("app-server").stderr(log.unwrap());
        let mut rpc = Rpc::start(command);
        let client = json!({"name": "omo-tests", "version": "1"});
        rpc.request("initialize", json!({"clientInfo": client, "capabilities": {"experimentalApi": true}}));
        rpc.notify("initialized", json!({}));
        Self { rpc, project: user.project.clone(), thread: None, turn: Value::Null, turn_start: 0 }
    }

    /// Each has `key`, `eventName`, `trustStatus` (`untrusted`, `trusted` or `modified`) and more.
    pub fn hooks(&mut self) -> Vec<Value> {
        let listed = self.rpc.request("hooks/list", json!({"cwds": [self.project]}));
        listed["data"][0]["hooks"].as_array().unwrap().clone()
    }

    /// What "Trust all and continue" does.
    pub fn approve_hooks(&mut self) {
        let approval = |hook: &Value| (text(&hook["key"]), json!({"trusted_hash": hook["currentHash"]}));
        let approvals: Map<_, _> = self.hooks().iter().map(approval).collect();
        assert!(!approvals.is_empty(), "Codex lists no hooks to approve");
        let edit = json!({"keyPath": "hooks.state", "mergeStrategy": "upsert", "value": approvals});
        self.rpc.request("config/batchWrite", json!({"edits": [edit], "reloadUserConfig": true}));
    }

    /// Makes a new thread the current one. `settings` may hold `sandbox`, `model`, `cwd`, `config` and so on.
    pub fn start_thread(&mut self, settings: Value) -> String {
        let mut params = json!({"cwd": self.project, "approvalPolicy": "never"});
        params.as_object_mut().unwrap().extend(settings.as_object().unwrap().clone());
        let id = text(&self.rpc.request("thread/start", params)["thread"]["id"]);
        self.thread.insert(id).clone()
    }

    pub fn resume_thread(&mut self, id: &str) {
        self.rpc.request("thread/resume", json!({"threadId": id}));
        self.thread = Some(id.to_owned());
    }

    /// The current thread, started with the defaults if there is none.
    pub fn thread(&mut self) -> String {
        self.thread.clone().unwrap_or_else(|| self.start_thread(json!({})))
    }

    /// Sends a prompt and waits for the turn to end.
    #[track_caller]
    pub fn turn(&mut self, prompt: &str) -> Turn {
        self.begin_turn(prompt);
        self.finish_turn()
    }

    pub fn begin_turn(&mut self, prompt: &str) {
        let params = json!({"threadId": self.thread(), "input": input(prompt)});
        self.turn_start = self.rpc.received.len();
        self.turn = self.rpc.request("turn/start", params)["turn"]["id"].clone();
    }

    /// Types a message while the turn runs.
    pub fn steer(&mut self, prompt: &str) {
        let params = json!({"threadId": self.thread(), "expectedTurnId": self.turn, "input": input(prompt)});
        self.rpc.request("turn/steer", params);
    }

    /// Presses Esc.
    pub fn interrupt(&mut self) -> Turn {
        let params = json!({"threadId": self.thread(), "turnId": self.turn});
        self.rpc.request("turn/interrupt", params);
        self.finish_turn()
    }

    /// Types `/compact`, which takes one step of the script.
    pub fn compact(&mut self) -> Turn {
        let params = json!({"threadId": self.thread()});
        self.turn_start = self.rpc.received.len();
        self.rpc.request("thread/compact/start", params);
        self.finish_turn()
    }

    /// The `params` of the current turn's first notification of that method that is wanted.
    #[track_caller]
    pub fn notification(&mut self, method: &str, wanted: impl Fn(&Value) -> bool) -> Value {
        self.rpc.wait(self.turn_start, method, |it| it["method"] == method && wanted(&it["params"]))["params"].clone()
    }

    #[track_caller]
    pub fn finish_turn(&mut self) -> Turn {
        let thread = self.thread();
        let ended = self.notification("turn/completed", |params| params["threadId"] == thread);
        let all = |method: &'static str| {
            self.rpc.received[self.turn_start..].iter().filter(move |it| it["method"] == method).map(|it| &it["params"])
        };
        Turn {
            status: text(&ended["turn"]["status"]),
            hooks: all("hook/completed").map(|params| HookRun::new(&params["run"])).collect(),
            items: all("item/completed").map(|params| params["item"].clone()).collect(),
        }
    }
}

impl Turn {
    /// The turn completed and no hook failed.
    #[track_caller]
    pub fn ok(self) -> Self {
        assert!(self.status == "completed" && self.hooks.iter().all(|hook| hook.status != "failed"), "{self:#?}");
        self
    }

    /// What the hooks showed to the user.
    pub fn system_messages(&self) -> Vec<&str> {
        self.hooks.iter().flat_map(|hook| &hook.system_messages).map(String::as_str).collect()
    }

    pub fn hooks_of(&self, event: &str) -> Vec<&HookRun> {
        self.hooks.iter().filter(|hook| hook.event == event).collect()
    }
}

impl HookRun {
    fn new(run: &Value) -> Self {
        let shown = run["entries"].as_array().unwrap().iter().filter(|entry| entry["kind"] == "warning");
        Self {
            event: text(&run["eventName"]),
            status: text(&run["status"]),
            system_messages: shown.map(|entry| text(&entry["text"])).collect(),
            run: run.clone(),
        }
    }
}

fn input(prompt: &str) -> Value {
    json!([{"type": "text", "text": prompt}])
}

#[track_caller]
fn text(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("expected a string, not {value}")).to_owned()
}
