//! How a server's process ends.

use std::thread;
use std::time::{Duration, Instant};

use lsp_server::{Notification, Request, RequestId};
use omo_host::locked;
use omo_host::process::Tree;

use super::{Documents, End, Heard, START_LIMIT, Server, Watch};

/// Requests in a row that time out before a server counts as hung.
const MAX_UNANSWERED: u32 = 2;
/// What a stopped server gets to remove its temporary files in.
const GRACE: Duration = Duration::from_millis(500);

impl Server {
    /// Holds the process until it is idle, hung or gone.
    pub(super) fn keep(&self, mut process: Tree, idle_limit: Duration) {
        let mut state = self.state();
        while state.ended.is_none() {
            let never_started = state.heard.capabilities.is_none() && self.started.elapsed() > START_LIMIT;
            if never_started || state.unanswered >= MAX_UNANSWERED || self.outbox.is_clogged() {
                state.ended = Some(End::Failed("hung, so omo ended it".to_owned()));
            } else if state.queue.is_empty() && state.last_used.unwrap_or(self.started).elapsed() > idle_limit {
                state.ended = Some(End::Stopped);
            } else {
                state = self.pause(state, Duration::from_secs(1));
            }
        }
        let is_listening = state.heard.capabilities.is_some() && state.unanswered == 0;
        let may_tidy_up = is_listening && matches!(state.ended, Some(End::Stopped));
        drop(state);
        self.changed.notify_all();
        if may_tidy_up {
            self.ask_to_exit(&mut process);
        }
        drop(process);
        *locked(&self.documents) = Documents::default();
        *locked(&self.watch) = Watch::default();
        self.change(|state| (state.heard, state.is_gone) = (Heard::default(), true));
    }

    fn ask_to_exit(&self, process: &mut Tree) {
        let until = Instant::now() + GRACE;
        let mut is_over = || Instant::now() > until || !matches!(process.exit_status(), Ok(None));
        let id = RequestId::from(self.state().next_id());
        self.state().replies.insert(id.clone(), None);
        self.outbox.send(Request::new(id.clone(), "shutdown".to_owned(), ()));
        while !is_over() {
            if self.state().replies.get_mut(&id).and_then(Option::take).is_some() {
                self.outbox.send(Notification::new("exit".to_owned(), ()));
                // Some servers stay for as long as their input is open.
                self.outbox.close();
            }
            thread::sleep(Duration::from_millis(1));
        }
    }

    /// For a server that has been ended, so the wait is `GRACE` at most.
    pub fn wait_until_gone(&self) {
        drop(self.changed.wait_timeout_while(self.state(), 2 * GRACE, |state| !state.is_gone));
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::super::{Launch, Patience};
    use super::*;

    #[test]
    fn a_server_with_no_user_stops() {
        let (id, script, language_id) = Default::default();
        let launch = Launch { id, script, root: std::env::temp_dir(), language_id, initialization: None };
        let mut command = Command::new("sh");
        command.args(["-c", "sleep 600"]);
        let server = Server::start(command, launch, Duration::ZERO).unwrap();
        let ended = server.wait(Patience::new(START_LIMIT, &|| false), |_| None::<()>).unwrap_err();
        assert!(ended.to_string().contains("was stopped"), "{ended}");
    }
}
