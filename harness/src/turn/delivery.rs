//! Skills, rules and references, each given to a thread once.

use std::path::{Path, PathBuf};

use anyhow::Result;
use omo_settings::Settings;

use super::memory::Memory;
use super::prompt::COMMANDS;
use super::{Reply, Turn};
use crate::language;
use crate::prompt::invocation::{self, Invocation};
use crate::prompt::research;
use crate::rules::{Delivery, Rules};
use crate::skills::{self, Skills};

const ULTRAWORK: &str = "ultrawork";

pub(super) fn standing_rules(
    cwd: &Path,
    settings: &Settings,
    can_read: &dyn Fn(&Path) -> bool,
    memory: &mut Memory,
    reply: &mut Reply,
) {
    if !std::mem::replace(&mut memory.briefed, true) && settings.rules {
        reply.add(Rules::new(cwd, std::env::home_dir().as_deref(), can_read).standing(&mut memory.rules));
    }
}

/// The whole playbook the first time, and after that a reminder.
pub(super) fn ultrawork(skills: &Skills, memory: &mut Memory) -> String {
    let playbook = memory.skills.insert(ULTRAWORK.to_owned()).then(|| skills.body(ULTRAWORK).ok()).flatten();
    let text =
        playbook.unwrap_or_else(|| "Ultrawork is on: follow the omo:ultrawork playbook for this request.".to_owned());
    format!("<ultrawork-mode>\n{text}\n</ultrawork-mode>")
}

impl Reply {
    fn add(&mut self, rules: Delivery) {
        self.context.extend(rules.context);
        self.messages.extend(rules.problems.into_iter().map(|problem| format!("omo: {problem}")));
    }
}

impl Turn<'_> {
    pub(super) fn remember<T>(&self, change: impl FnOnce(&mut Memory) -> T) -> Result<T> {
        Memory::update(self.caller.layout, self.session, self.thread, change)
    }

    /// The active skills that a prompt names, under omo's own names.
    pub(super) fn invoked_skills<'p>(
        &self,
        prompt: &'p str,
        skills: &Skills,
        reply: &mut Reply,
    ) -> Vec<Invocation<'p>> {
        let names = std::cell::LazyCell::new(|| skills.names());
        let exists = |name: &str| COMMANDS.contains(&name) || names.iter().any(|known| known == name);
        let mut named = invocation::find(prompt, |name| exists(skills::resolve(name)));
        let is_users_own = |it: &Invocation| {
            let is_ours = it.loaded_by_codex || ["ulw-plan", "start-work", "ulw-loop"].contains(&it.name.as_str());
            !is_ours && skills::is_users_own(&it.name, self.caller.cwd, self.caller.layout.codex_home())
        };
        named.retain(|it| !is_users_own(it));
        named.extend(research::requested(prompt).then(|| Invocation {
            name: "ulw-research".to_owned(),
            loaded_by_codex: false,
            rest: "",
        }));

        let mut invoked: Vec<Invocation> = Vec::new();
        for it in named {
            let name = skills::resolve(&it.name).to_owned();
            if name != "cancel" && !skills.is_active(&name) {
                reply.messages.push(format!("omo: the skill {name} is switched off in omo.toml"));
            } else if invoked.iter().all(|earlier| earlier.name != name) {
                if it.name == "ralplan" {
                    reply.context.push("With $ralplan the user asks for the plan to be criticised.".to_owned());
                }
                invoked.push(Invocation {
                    loaded_by_codex: it.loaded_by_codex && name == it.name,
                    name,
                    rest: it.rest,
                });
            }
        }
        invoked
    }

    pub(super) fn note_loaded_by_codex(&self, invoked: &[Invocation]) -> Result<()> {
        let loaded: Vec<_> = invoked.iter().filter(|it| it.loaded_by_codex).map(|it| it.name.clone()).collect();
        if loaded.is_empty() { Ok(()) } else { self.remember(|memory| memory.skills.extend(loaded)) }
    }

    pub(super) fn deliver<'i>(
        &self,
        invoked: impl Iterator<Item = &'i Invocation<'i>>,
        skills: &Skills,
    ) -> Result<Vec<String>> {
        let deliver =
            |Invocation { name, .. }: &Invocation| match self.remember(|memory| memory.skills.insert(name.clone()))? {
                true => skills.delivery(name),
                false => Ok(format!("Follow the skill omo:{name}, which you were given earlier.")),
            };
        invoked
            .filter(|it| !it.loaded_by_codex && !["cancel", ULTRAWORK].contains(&it.name.as_str()))
            .map(deliver)
            .collect()
    }

    fn can_read(&self) -> impl Fn(&Path) -> bool {
        |path| self.caller.shell.can_read(path)
    }

    /// A subagent gets the standing rules, and nothing of the root's agreement, mode or run.
    pub(super) fn brief_subagent(&self) -> Result<Reply> {
        let mut reply = Reply::default();
        self.remember(|memory| {
            standing_rules(self.caller.cwd, self.caller.settings, &self.can_read(), memory, &mut reply)
        })?;
        Ok(reply)
    }

    /// SessionStart follows the root's compaction, and nothing follows a subagent's.
    pub fn compacted(&self) -> Result<Reply> {
        if self.from_subagent {
            self.remember(Memory::forget)?;
        }
        Ok(Reply::default())
    }

    pub(super) fn guidance_for(&self, files: &[PathBuf], skills: &Skills) -> Result<Reply> {
        let (cwd, settings, can_read) = (self.caller.cwd, self.caller.settings, self.can_read());
        let mut reply = Reply::default();
        self.remember(|memory| {
            standing_rules(cwd, settings, &can_read, memory, &mut reply);
            if settings.rules {
                reply.add(
                    Rules::new(cwd, std::env::home_dir().as_deref(), &can_read).for_files(files, &mut memory.rules),
                );
            }
            for language in
                files.iter().filter_map(|file| language::of(file)).filter(|_| skills.is_active("programming"))
            {
                let reference = skills.folder().join("programming").join("references").join(format!("{language}.md"));
                if !memory.languages.contains(language) && reference.is_file() {
                    memory.languages.insert(language.to_owned());
                    reply.context.push(format!(
                        "If more than a few lines of {language} remain to write, first read {}.",
                        reference.display()
                    ));
                }
            }
        })?;
        Ok(reply)
    }
}
