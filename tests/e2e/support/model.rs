//! A stand-in for the model: it answers each request with the next step of a script, and records the request.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};
use std::thread;

use tiny_http::{Header, Method, Response, Server};

use super::{Request, Step, say};

/// Who is asking. Each lane has a script of its own; compaction takes a step of the thread's lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lane {
    Main,
    Subagent,
    /// The terminal interface, naming a thread.
    Title,
}

pub struct Model {
    server: Arc<Server>,
    state: Arc<Mutex<State>>,
}

type Policy = dyn Fn(&Request) -> Step + Send + Sync;

#[derive(Default)]
struct State {
    scripts: HashMap<Lane, VecDeque<Step>>,
    /// Answers when the script has run out.
    policy: Option<Arc<Policy>>,
    requests: Vec<Request>,
}

impl Model {
    pub fn start() -> Self {
        let model = Self { server: Arc::new(Server::http("127.0.0.1:0").unwrap()), state: Arc::default() };
        let (server, state) = (model.server.clone(), model.state.clone());
        thread::spawn(move || {
            for incoming in server.incoming_requests() {
                let state = state.clone();
                thread::spawn(move || answer(incoming, &state));
            }
        });
        model
    }

    pub fn url(&self) -> String {
        format!("http://{}/v1", self.server.server_addr())
    }

    /// Replaces the main lane's script. A lane that has run out says "done".
    pub fn script(&self, steps: impl IntoIterator<Item = Step>) {
        self.script_lane(Lane::Main, steps);
    }

    pub fn script_lane(&self, lane: Lane, steps: impl IntoIterator<Item = Step>) {
        self.state.lock().unwrap().scripts.insert(lane, steps.into_iter().collect());
    }

    /// For threads that run side by side, whose requests come in no fixed order. It may block.
    pub fn answer_with(&self, policy: impl Fn(&Request) -> Step + Send + Sync + 'static) {
        self.state.lock().unwrap().policy = Some(Arc::new(policy));
    }

    pub fn steps_left(&self, lane: Lane) -> usize {
        self.state.lock().unwrap().scripts.get(&lane).map_or(0, VecDeque::len)
    }

    /// The main lane's requests, oldest first.
    pub fn requests(&self) -> Vec<Request> {
        self.requests_in(Lane::Main)
    }

    pub fn requests_in(&self, lane: Lane) -> Vec<Request> {
        self.state.lock().unwrap().requests.iter().filter(|request| request.lane() == lane).cloned().collect()
    }

    /// It holds the whole conversation so far, less what compaction dropped.
    #[track_caller]
    pub fn last_request(&self) -> Request {
        self.requests().pop().expect("Codex has not called the model")
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn answer(mut incoming: tiny_http::Request, state: &Mutex<State>) -> std::io::Result<()> {
    if !incoming.url().ends_with("/responses") {
        return incoming.respond(Response::empty(404));
    }
    if *incoming.method() == Method::Get {
        // Codex's own provider tries a WebSocket first, and gives that up at once on this status.
        return incoming.respond(Response::empty(426));
    }
    let body = std::io::read_to_string(incoming.as_reader())?;
    let headers = incoming.headers().iter().map(|it| (it.field.to_string().to_lowercase(), it.value.to_string()));
    let request = Request { headers: headers.collect(), body: serde_json::from_str(&body)?, bytes: body.len() };
    let (step, policy) = {
        let mut state = state.lock().unwrap();
        state.requests.push(request.clone());
        (state.scripts.get_mut(&request.lane()).and_then(VecDeque::pop_front), state.policy.clone())
    };
    let reply = step.or_else(|| Some(policy?(&request))).unwrap_or_else(|| say("done")).reply(&request);
    thread::sleep(reply.delay);
    if let Some((status, body)) = &reply.refusal {
        return incoming.respond(Response::from_string(body.to_string()).with_status_code(*status));
    }
    let content_type = Header::from_bytes("Content-Type", "text/event-stream").unwrap();
    incoming.respond(Response::from_data(reply.event_stream()).with_header(content_type))
}
