//! One language server's process: its start and its answers. Every wait here has a deadline.

mod keeper;

use std::collections::{HashMap, VecDeque};
use std::io::{self, BufReader, Read};
use std::process::{Command, Stdio};
use std::sync::mpsc::Receiver;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use lsp_server::{ErrorCode, Notification, Request, RequestId};
use omo_host::locked;
use omo_host::process::Tree;
use serde_json::{Value, json};

use super::Phase;
use super::catalog::Launch;
use super::documents::Documents;
use super::incoming::{Answer, Incoming, Reply};
use super::protocol::{self, Heard};
use super::watch::Watch;
use super::wire::{self, Outbox};
use crate::text;

pub const REQUEST_LIMIT: Duration = Duration::from_secs(15);
pub const START_LIMIT: Duration = Duration::from_secs(60);
pub const MALFORMED: &str = "the language server's answer is malformed";
const POLL: Duration = Duration::from_millis(25);
const INITIALIZE: i32 = 0;
const WORTH_A_RETRY: [ErrorCode; 3] =
    [ErrorCode::ContentModified, ErrorCode::ServerCancelled, ErrorCode::RequestCanceled];

pub struct Server {
    pub launch: Launch,
    pub started: Instant,
    pub documents: Mutex<Documents>,
    pub watch: Mutex<Watch>,
    outbox: Outbox,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
pub struct State {
    pub heard: Heard,
    /// It has loaded the project once.
    pub is_warm: bool,
    /// It kept an edit waiting, and has not been quick since.
    pub is_slow: bool,
    pub last_used: Option<Instant>,
    pub ended: Option<End>,
    last_id: i32,
    is_gone: bool,
    replies: HashMap<RequestId, Option<Reply>>,
    unanswered: u32,
    queue: VecDeque<i32>,
}

pub enum End {
    Stopped,
    Failed(String),
}

#[derive(Clone, Copy)]
pub struct Patience<'a> {
    pub until: Instant,
    pub cancelled: &'a dyn Fn() -> bool,
}

impl<'a> Patience<'a> {
    pub fn new(limit: Duration, cancelled: &'a dyn Fn() -> bool) -> Self {
        Self { until: Instant::now() + limit, cancelled }
    }

    pub fn at_most(self, limit: Duration) -> Self {
        Self { until: self.until.min(Instant::now() + limit), ..self }
    }
}

/// A place in a server's queue. A baseline shows the server old text for a moment, so its users take turns.
pub struct Ticket {
    pub server: Arc<Server>,
    number: i32,
}

impl Ticket {
    pub fn new(server: &Arc<Server>) -> Self {
        let mut state = server.state();
        let number = state.next_id();
        state.queue.push_back(number);
        Self { server: server.clone(), number }
    }

    pub fn wait(&self, patience: Patience) -> Result<()> {
        let is_served = |state: &mut State| state.heard.capabilities.is_some() && state.queue[0] == self.number;
        self.server.wait(patience, |state| is_served(state).then_some(()))?.with_context(|| self.server.not_ready())
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.server.change(|state| {
            state.queue.retain(|number| *number != self.number);
            state.last_used = Some(Instant::now());
        });
    }
}

impl State {
    fn next_id(&mut self) -> i32 {
        self.last_id += 1;
        self.last_id
    }

    pub fn phase(&self) -> Phase {
        match self.ended {
            Some(_) => Phase::Failed,
            None if self.unanswered > 0 => Phase::Unresponsive,
            None if self.is_warm => Phase::Ready,
            None => Phase::Starting,
        }
    }
}

impl Server {
    /// Returns at once. The process ends when it has had no user for `idle_limit`.
    pub fn start(mut command: Command, launch: Launch, idle_limit: Duration) -> Result<Arc<Self>> {
        let (log, log_input) = io::pipe()?;
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(log_input);
        let mut tree = Tree::spawn(command)?;
        let (input, output) = tree.stdin().zip(tree.stdout()).context("the server has no pipes")?;
        let server = Arc::new(Self {
            launch,
            started: Instant::now(),
            documents: Mutex::default(),
            watch: Mutex::default(),
            outbox: Outbox::to(input),
            state: Mutex::default(),
            changed: Condvar::new(),
        });
        server.outbox.send(Request::new(INITIALIZE.into(), "initialize".into(), protocol::initialize(&server.launch)));
        let (listener, keeper) = (server.clone(), server.clone());
        thread::spawn(move || listener.listen(output, &wire::last_words(log)));
        thread::spawn(move || keeper.keep(tree, idle_limit));
        Ok(server)
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        locked(&self.state)
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.state());
        self.changed.notify_all();
    }

    fn pause<'a>(&self, state: MutexGuard<'a, State>, limit: Duration) -> MutexGuard<'a, State> {
        self.changed.wait_timeout(state, limit).unwrap_or_else(PoisonError::into_inner).0
    }

    pub fn end(&self, end: End) {
        self.change(|state| _ = state.ended.get_or_insert(end));
    }

    pub fn name(&self) -> String {
        format!("the {} language server", self.launch.id)
    }

    pub fn not_ready(&self) -> String {
        format!("{} is still starting or busy, and did not answer in time; try again shortly", self.name())
    }

    /// `None` if patience ran out. `Err` if the server ended, or the caller gave up.
    pub fn wait<T>(&self, patience: Patience, mut look: impl FnMut(&mut State) -> Option<T>) -> Result<Option<T>> {
        let mut state = self.state();
        loop {
            match &state.ended {
                Some(End::Failed(how)) => bail!("{} {how}; `omo lsp setup` tests it", self.name()),
                Some(End::Stopped) => bail!("{} was stopped; try again", self.name()),
                None => ensure!(!(patience.cancelled)(), "cancelled"),
            }
            let found = look(&mut state);
            if found.is_some() || Instant::now() >= patience.until {
                return Ok(found);
            }
            state = self.pause(state, POLL);
        }
    }

    pub fn notify(&self, method: &str, params: Value) {
        self.post(Notification { method: method.to_owned(), params });
    }

    /// Under the lock, since nothing but `exit` may follow `shutdown`.
    fn post(&self, message: impl Into<lsp_server::Message>) {
        let state = self.state();
        if state.ended.is_none() {
            self.outbox.send(message);
        }
    }

    pub fn request(&self, method: &str, params: &Value, patience: Patience) -> Result<Value> {
        Ok(self.answer(method, params, patience)?.read().context(MALFORMED)?.unwrap_or_default())
    }

    pub fn answer(&self, method: &str, params: &Value, patience: Patience) -> Result<Answer> {
        loop {
            let error = match self.ask(method, params, patience)? {
                Ok(result) => return Ok(result),
                Err(error) => error,
            };
            ensure!(error.code != ErrorCode::MethodNotFound as i32, "{} does not support {method}", self.name());
            let is_final = error.data.is_some_and(|data| data["retriggerRequest"] == false);
            let may_pass = !is_final && WORTH_A_RETRY.iter().any(|code| *code as i32 == error.code);
            ensure!(may_pass, "{} refused: {}", self.name(), text::line(&error.message, 400));
            ensure!(Instant::now() + POLL < patience.until, self.not_ready());
            thread::sleep(POLL);
        }
    }

    fn ask(&self, method: &str, params: &Value, patience: Patience) -> Result<Reply> {
        let id = RequestId::from(self.state().next_id());
        self.state().replies.insert(id.clone(), None);
        self.post(Request { id: id.clone(), method: method.to_owned(), params: params.clone() });
        let waited = self.wait(patience, |state| state.replies.get_mut(&id)?.take());
        self.state().replies.remove(&id);
        if !matches!(waited, Ok(Some(_))) {
            self.notify("$/cancelRequest", json!({"id": id}));
        }
        waited?.with_context(|| {
            self.change(|state| state.unanswered += 1);
            format!("{} did not answer in time; try again, and omo restarts it if it stays silent", self.name())
        })
    }

    fn listen(&self, output: impl Read, last_words: &Receiver<String>) {
        let mut output = BufReader::new(output);
        let how = loop {
            match wire::read(&mut output) {
                Ok(Some(message)) => self.change(|state| self.receive(state, message)),
                Ok(None) => match last_words.recv_timeout(Duration::from_millis(200)) {
                    Ok(words) if !words.is_empty() => break format!("crashed ({words})"),
                    _ => break "crashed".to_owned(),
                },
                Err(error) => break format!("sent what omo cannot read ({})", text::line(&error.to_string(), 200)),
            }
        };
        self.end(End::Failed(how));
    }

    fn receive(&self, state: &mut State, message: Incoming) {
        state.unanswered = 0;
        match message {
            Incoming::Request(request) => self.outbox.send(state.heard.answer(request, &self.launch)),
            Incoming::Notification(notification) => state.heard.note(notification),
            Incoming::Reply(id, reply) if id == Some(INITIALIZE.into()) => match reply {
                Ok(answer) => {
                    self.outbox.send(Notification::new("initialized".to_owned(), json!({})));
                    let settings = json!({"settings": protocol::settings(&self.launch)});
                    self.outbox.send(Notification::new("workspace/didChangeConfiguration".to_owned(), settings));
                    state.heard.begin(&answer.read().ok().flatten().unwrap_or_default());
                }
                Err(error) => {
                    state.ended = Some(End::Failed(format!("did not start ({})", text::line(&error.message, 400))));
                }
            },
            Incoming::Reply(id, reply) => {
                if let Some(slot) = id.and_then(|id| state.replies.get_mut(&id)) {
                    *slot = Some(reply);
                }
            }
        }
    }
}
