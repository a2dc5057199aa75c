//! Stands in for Discord, Slack and Telegram, on loopback.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Instant;

use serde_json::Value;
use tiny_http::{Header, Response, Server};

use super::wait_until;

#[derive(Clone, Debug)]
pub struct Posted {
    pub target: String,
    pub user_agent: String,
    pub body: Value,
    pub at: Instant,
}

pub enum Reaction {
    /// A status, a header line or nothing, and a body.
    Answer(u16, String, String),
    /// Keeps the request open for as long as the server lives.
    Stall,
}

pub struct Chat {
    server: Arc<Server>,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    script: VecDeque<Reaction>,
    posted: Vec<Posted>,
}

impl Chat {
    /// Reacts as scripted, and after that confirms every message.
    pub fn start(script: impl IntoIterator<Item = Reaction>) -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let state = Arc::new(Mutex::new(State { script: script.into_iter().collect(), posted: Vec::new() }));
        let chat = Self { server: server.clone(), state: state.clone() };
        thread::spawn(move || {
            let mut stalled = Vec::new();
            for mut request in server.incoming_requests() {
                let body = serde_json::from_reader(request.as_reader()).unwrap_or_default();
                let user_agent = request.headers().iter().find(|header| header.field.equiv("user-agent"));
                let user_agent = user_agent.map(|header| header.value.to_string()).unwrap_or_default();
                let mut state = state.lock().unwrap();
                state.posted.push(Posted { target: request.url().to_owned(), user_agent, body, at: Instant::now() });
                match state.script.pop_front().unwrap_or(Reaction::answer(200, "", r#"{"ok":true}"#)) {
                    Reaction::Stall => stalled.push(request),
                    Reaction::Answer(status, header, body) => {
                        let mut response = Response::from_string(body).with_status_code(status);
                        header.parse::<Header>().into_iter().for_each(|header| response.add_header(header));
                        let _ = request.respond(response);
                    }
                }
            }
        });
        chat
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.server.server_addr())
    }

    pub fn posted(&self) -> Vec<Posted> {
        self.state.lock().unwrap().posted.clone()
    }

    #[track_caller]
    pub fn wait_for(&self, count: usize) -> Vec<Posted> {
        wait_until("a notification", || self.posted().len() >= count);
        self.posted()
    }
}

impl Reaction {
    pub fn answer(status: u16, header: &str, body: &str) -> Self {
        Self::Answer(status, header.to_owned(), body.to_owned())
    }
}

impl Drop for Chat {
    fn drop(&mut self) {
        self.server.unblock();
    }
}
