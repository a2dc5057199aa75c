//! Other harnesses, and what they leave switched off.

use omo_host::files;
use omo_host::hint::TERMINAL;
use toml_edit::Item;

use super::Status::{Degraded, Ok as Fine};
use super::{Check, Facts};
use crate::codex::Survey;
use crate::config::{self, autonomous};
use crate::lazycodex::Leftovers;

pub(super) fn checks(facts: &Facts, survey: Option<&Survey>) -> Vec<Check> {
    vec![oh_my_codex(facts, survey), lazycodex(facts), sandbox(facts)]
}

fn oh_my_codex(facts: &Facts, survey: Option<&Survey>) -> Check {
    const ID: &str = "oh_my_codex";
    let clash = |place: &str| {
        Degraded.check(ID, format!("oh-my-codex is active ({place}); both would steer and continue the same turn"))
    };
    let plugins = facts.config.as_ref().ok().and_then(|config| config.get(&["plugins"])?.as_table_like());
    let is_on = |entry: &Item| entry.get("enabled").and_then(Item::as_bool) != Some(false);
    if let Some((id, _)) = plugins
        .into_iter()
        .flat_map(|table| table.iter())
        .find(|(id, entry)| id.starts_with("oh-my-codex@") && is_on(entry))
    {
        return clash(&format!("plugin {id}")).hint(format!("codex plugin remove {}", TERMINAL.word(id.as_ref())));
    }
    let mut hooks = survey.into_iter().flat_map(|survey| &survey.at_home.loaded);
    if let Some(hook) =
        hooks.find(|hook| hook.enabled && hook.command.as_ref().is_some_and(|command| command.contains("oh-my-codex")))
    {
        return clash(&format!("a hook in {}", hook.source_path.display())).hint("omx uninstall");
    }
    let guidance = facts.layout.codex_home().join("AGENTS.md");
    if files::read_settings(&guidance).is_ok_and(|text| text.contains("<!-- OMX:AGENTS:START -->")) {
        return clash(&format!("its section of {}", guidance.display())).hint("omx uninstall");
    }
    Fine.check(ID, "not active")
}

fn lazycodex(facts: &Facts) -> Check {
    let found = Leftovers::find(facts.layout);
    let paths: Vec<_> = found.plugin.iter().chain(&found.commands).chain(&found.roles).chain(&found.data).collect();
    let Some(first) = paths.first() else { return Fine.check("lazycodex", "nothing left of it") };
    let detail = format!(
        "{} leftovers of LazyCodex, such as {}; it can reinstall itself over omo",
        paths.len(),
        first.display()
    );
    Degraded.check("lazycodex", detail).hint(facts.omo(if facts.plugin.is_some() && found.plugin.is_none() {
        "bootstrap"
    } else {
        "install"
    }))
}

fn sandbox(facts: &Facts) -> Check {
    match facts.config.as_ref().ok().and_then(autonomous::sandbox_switch) {
        None => Fine.check("sandbox", "nothing in config.toml turns it off"),
        Some(setting) if facts.receipt.config.contains_key(setting.key) => {
            Fine.check("sandbox", format!("you turned off {} with --codex-autonomous", setting.describe()))
        }
        Some(setting) => {
            let detail = format!(
                "config.toml turns off {}, so commands and checks have your full access; LazyCodex's installer sets this unasked",
                setting.describe()
            );
            Degraded.check("sandbox", detail).hint(config::edit_command(facts.layout))
        }
    }
}
