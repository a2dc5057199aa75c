//! The user has sent a prompt. Only this starts or resumes execution.

use std::path::Path;

use anyhow::Result;

use super::session::{Question, Session, Unwatched};
use super::{Reply, Turn, delivery};
use crate::engine::{Caller, Started, Store, wording};
use crate::prompt::invocation::Invocation;
use crate::prompt::ultrawork::{self, Switch};
use crate::prompt::{arguments, intent};
use crate::run::{Actor, State};
use crate::skills::Skills;
use crate::text;
use crate::tree::Tree;

/// Of these, only the first in a prompt counts.
pub(super) const COMMANDS: [&str; 7] =
    ["ulw-plan", "start-work", "ulw-loop", "teammode", "autoresearch", "autopilot", "cancel"];

impl<'a> Turn<'a> {
    pub fn prompt(&self, prompt: &str, turn_id: &str, log: Option<&Path>, skills: &Skills) -> Result<Reply> {
        if self.from_subagent {
            return Ok(Reply::default());
        }
        let turn = Turn { caller: Caller { actor: Actor::User, ..self.caller }, ..*self };
        let mut reply = Reply { context: self.late_diagnostics()?, ..Reply::default() };
        let invoked = self.invoked_skills(prompt, skills, &mut reply);
        let command = invoked.iter().find(|it| COMMANDS.contains(&it.name.as_str()));
        let only_plans = command.is_some_and(|it| it.name == "ulw-plan") || intent::is_plan_only(prompt);

        turn.forget_spawns()?;
        let switch = ultrawork::requested(prompt)
            .filter(|switch| *switch == Switch::Off || (!only_plans && skills.is_active("ultrawork")));
        turn.note_loaded_by_codex(&invoked)?;
        turn.switch_ultrawork(switch, skills, &mut reply)?;
        turn.switch_autopilot(command.map(|it| it.name == "autopilot"), only_plans)?;
        let obeyed = match command.filter(|it| !["ulw-plan", "autopilot"].contains(&it.name.as_str())) {
            Some(command) => turn.obey(command, log, &mut reply),
            None => turn.carry_on(prompt, turn_id, only_plans, &mut reply),
        };
        let is_wanted = |it: &&Invocation| obeyed.is_ok() || Some(*it) != command;
        reply.context.extend(turn.deliver(invoked.iter().filter(is_wanted), skills)?);
        if let Err(error) = obeyed {
            reply.messages.push(format!("omo: {error:#}"));
            reply.context.push(format!(
                "omo has no run under way for this prompt. Start no work for it; tell the user this:\n{error:#}"
            ));
            // The user is told of one fault, not of two.
            let _ = turn.expect_only_an_answer(turn_id);
            return Ok(reply);
        }
        let wants_work = switch == Some(Switch::On) || !(only_plans || intent::is_question(prompt));
        turn.begin_turn(prompt, turn_id, wants_work && command.is_none())?;
        Ok(reply)
    }

    fn switch_ultrawork(&self, switch: Option<Switch>, skills: &Skills, reply: &mut Reply) -> Result<()> {
        match switch {
            Some(Switch::On) => {
                self.update_session(|session| session.ultrawork = true)?;
                reply.context.push(self.remember(|memory| delivery::ultrawork(skills, memory))?);
                reply.messages.push("omo: ultrawork is on (`ulw off` ends it)".to_owned());
            }
            Some(Switch::Off) if self.read_session()?.ultrawork => {
                self.update_session(|session| (session.ultrawork, session.unwatched) = (false, None))?;
                reply.context.push("The user turned ultrawork off. Its rules no longer apply.".to_owned());
                reply.messages.push("omo: ultrawork is off".to_owned());
            }
            Some(Switch::Off) | None => {}
        }
        Ok(())
    }

    /// It outlasts the answers to its interview, and ends at any other command or a request to plan only.
    fn switch_autopilot(&self, command_is_autopilot: Option<bool>, only_plans: bool) -> Result<()> {
        let was_on = self.read_session()?.autopilot;
        let is_on = command_is_autopilot.unwrap_or(was_on) && !only_plans;
        if is_on == was_on { Ok(()) } else { self.update_session(|session| session.autopilot = is_on) }
    }

    fn obey(&self, command: &Invocation, log: Option<&Path>, reply: &mut Reply) -> Result<()> {
        let open_run = || {
            self.read_session().and_then(|session| self.own_run(&session)).ok()?.filter(|(_, run)| run.state.is_open())
        };
        let is_team = command.name == "teammode";
        let rest = if is_team { arguments::without_head_counts(command.rest) } else { command.rest };
        let started = match command.name.as_str() {
            "cancel" => {
                let driver = open_run().map_or_else(|| self.caller.find_run(None), |(driver, _)| Ok(driver))?;
                driver.cancel()?;
                let (_, run) = driver.update(|run| run.unannounced = false)?;
                reply.messages.push(wording::ending(&run));
                reply.context.push(format!("{}\nSay so, and do no more work on it.", wording::ending(&run)));
                return Ok(());
            }
            name if name == "start-work" || (is_team && self.team_has_a_plan(rest, log)?) => {
                let arguments = arguments::start_work(rest)?;
                match open_run().filter(|_| arguments.plan.is_empty() && arguments.worktree.is_none()) {
                    Some((driver, _)) => driver.resume_for(self.session)?,
                    None => self.caller.start_plan(self.session, &arguments.plan, arguments.worktree.as_deref())?,
                }
            }
            _ => match arguments::ulw_loop(rest)? {
                request if request.brief.is_empty() => self.caller.resume_loop(self.session)?,
                request => self.caller.start_loop(Some(self.session), request)?,
            },
        };
        self.take_on(&started)?;
        if is_team {
            self.update_session(|session| session.leads_a_team = true)?;
        }
        tell_of(&started, reply);
        Ok(())
    }

    /// A prompt with no command, in a session that may have a run.
    fn carry_on(&self, prompt: &str, turn_id: &str, only_plans: bool, reply: &mut Reply) -> Result<()> {
        let session = self.read_session()?;
        let Some((driver, run)) = self.own_run(&session)?.filter(|(_, run)| run.state.is_open() || run.unannounced)
        else {
            return Ok(());
        };
        let is_mid_turn = session.turn.as_deref() == Some(turn_id);
        if !is_mid_turn && run.state.is_open() {
            // A turn that never reached its stop, or a subagent that outlived it, may have left these edits.
            let model_was_idle = session.turn.is_none() && !session.has_live_subagents();
            let (synced, _) = driver.sync(if model_was_idle { Actor::User } else { Actor::Model })?;
            if !synced.taken.is_empty() {
                reply.messages.push(format!("omo took your edits to the plan: {}", text::listed(synced.taken, 8)));
            }
        }
        let resumes =
            !only_plans && (run.state == State::NeedsDecision || (run.state.is_open() && intent::says_go_on(prompt)));
        if run.state == State::Active && only_plans {
            reply.messages.push(wording::ending(&driver.pause("you asked for planning only")?));
        } else if run.state != State::Active && resumes {
            let ((), run) = driver.update(|run| run.resume())?;
            tell_of(&Started { driver, run, resumed: true, notes: Vec::new() }, reply);
        } else if run.unannounced && !is_mid_turn {
            driver.update(|run| run.unannounced = false)?;
            reply.context.push(wording::ending(&run));
        }
        if intent::is_question(prompt) { self.expect_only_an_answer(turn_id) } else { Ok(()) }
    }

    /// The next stop of an active run then runs no check.
    fn expect_only_an_answer(&self, turn_id: &str) -> Result<()> {
        let session = self.read_session()?;
        if self.active_run(&session)?.is_none() {
            return Ok(());
        }
        let is_mid_turn = session.turn.as_deref() == Some(turn_id);
        let question = if is_mid_turn { Question::MidTurn } else { Question::BetweenTurns };
        self.update_session(|session| session.question = Some(question))
    }

    fn begin_turn(&self, prompt: &str, turn_id: &str, may_open_a_run: bool) -> Result<()> {
        let session = self.read_session()?;
        if session == Session::default() || session.turn.as_deref() == Some(turn_id) {
            return Ok(());
        }
        let is_unwatched = session.ultrawork && may_open_a_run && self.active_run(&session)?.is_none();
        // A folder too large to fingerprint can hold no run either.
        let stamp = is_unwatched.then(|| self.project_tree().stamp().ok()).flatten();
        self.update_session(|session| {
            session.turn = Some(turn_id.to_owned());
            session.told_to_wait = false;
            session.unwatched =
                stamp.map(|stamp| Unwatched { brief: text::clip(prompt, 4000), stamp, asked_for_checks: false });
        })
    }

    pub(super) fn project_tree(&self) -> Tree {
        Tree::new(self.caller.cwd, &Store::tree_cache(self.caller.layout), None)
    }
}

fn tell_of(started: &Started, reply: &mut Reply) {
    let verb = if started.resumed { "resumed" } else { "started" };
    reply
        .messages
        .push(format!("omo {verb} the run {}; it ends when omo has run its checks", text::line(&started.run.name, 80)));
    reply.messages.extend(started.notes.iter().cloned());
    reply.context.push(wording::briefing(&started.run));
    if !started.notes.is_empty() {
        reply.context.push(format!("The user was also told:\n{}", text::clip(&started.notes.join("\n"), 800)));
    }
}
