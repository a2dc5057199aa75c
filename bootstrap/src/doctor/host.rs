//! Checks on Codex and on how it sees the plugin.

use anyhow::Result;
use omo_host::PLUGIN_ID;

use super::Status::{Degraded, Failed, Ok as Fine, Pending};
use super::{Check, Facts};
use crate::codex::{Codex, Login, Survey, Trust};
use crate::fault::Fault;
use crate::{activity, describe_tool};

pub(super) fn checks(
    facts: &Facts,
    codex: &Result<Option<Codex>, Fault>,
    survey: Option<&Result<Survey>>,
) -> Vec<Check> {
    let typed = codex.as_ref().ok().and_then(Option::as_ref).map_or_else(|| "codex".to_owned(), Codex::typed);
    let asked = |id, check: &dyn Fn(&Survey) -> Check| match survey {
        Some(Ok(survey)) => check(survey),
        Some(Err(error)) => Degraded
            .check(id, format!("unknown, because Codex could not be asked: {error:#}"))
            .hint(format!("{typed} doctor")),
        None => Pending.check(id, "unknown until Codex is set up").hint(facts.omo("install")),
    };
    vec![
        match codex {
            Ok(Some(codex)) => match codex.too_old() {
                Some((detail, update)) => Failed.check("codex", detail).hint(update),
                None => Fine.check("codex", describe_tool(&codex.found)),
            },
            Ok(None) => Failed.check("codex", "Codex was not found, and omo runs inside it").hint(facts.omo("install")),
            Err(fault) => Failed.check("codex", &fault.detail).hint(facts.omo("install")),
        },
        asked("login", &|survey| match survey.login {
            Login::LoggedOut => {
                Pending.check("login", "not logged in, so Codex cannot reach a model").hint(format!("{typed} login"))
            }
            login => Fine.check("login", login.to_string()),
        }),
        config(facts, &typed),
        plugin(facts, &typed),
        asked("hooks", &|survey| hooks(facts, survey, &typed)),
        seen(facts, &typed),
    ]
}

fn config(facts: &Facts, codex: &str) -> Check {
    let config = match &facts.config {
        Ok(config) => config,
        Err(fault) => {
            return Failed
                .check("config", format!("Codex cannot start: {}", fault.detail))
                .hint(fault.hint.clone().unwrap_or_default());
        }
    };
    if let Some(feature) =
        ["hooks", "plugins"].into_iter().find(|name| config.flag_at(&["features", name]) == Some(false))
    {
        let detail = format!("features.{feature} is false, so Codex runs none of omo's hooks");
        return Failed.check("config", detail).hint(format!("{codex} features enable {feature}"));
    }
    if config.flag_at(&["plugins", PLUGIN_ID, "mcp_servers", "omo", "enabled"]) == Some(false) {
        let detail = "omo's MCP server has `enabled = false`, and its hooks go through that server";
        return Failed.check("config", detail).hint(crate::config::edit_command(facts.layout));
    }
    Fine.check("config", facts.layout.codex_config().display().to_string())
}

fn plugin(facts: &Facts, codex: &str) -> Check {
    let Some(plugin) = &facts.plugin else {
        return Failed
            .check("plugin", format!("omo is not in Codex's plugin cache as {PLUGIN_ID}"))
            .hint(facts.omo("install"));
    };
    let switched_off = facts.config.as_ref().is_ok_and(|config| {
        config.get(&["plugins", PLUGIN_ID]).is_none()
            || config.flag_at(&["plugins", PLUGIN_ID, "enabled"]) == Some(false)
    });
    if switched_off {
        return Failed
            .check("plugin", "cached, but not enabled, so Codex does not load it")
            .hint(format!("{codex} plugin add {PLUGIN_ID}"));
    }
    Fine.check("plugin", format!("{} in {}", plugin.version, plugin.root.display()))
}

fn hooks(facts: &Facts, survey: &Survey, codex: &str) -> Check {
    let ours = survey.our_hooks();
    let count = |trust| ours.iter().filter(|hook| hook.trust_status == trust).count();
    let (total, review) = (ours.len(), "start Codex and approve them under \"Hooks need review\"");
    if facts.plugin.is_none() {
        Pending.check("hooks", "there are none until the plugin is installed").hint(facts.omo("install"))
    } else if ours.is_empty() {
        let problems: String = survey.at_home.problems.iter().map(|problem| format!("; {problem}")).collect();
        Failed
            .check("hooks", format!("Codex loads none of omo's hooks{problems}"))
            .hint(format!("{codex} plugin add {PLUGIN_ID}"))
    } else if let modified @ 1.. = count(Trust::Modified) {
        Degraded
            .check(
                "hooks",
                format!("{modified} of {total} modified since you approved them, so Codex skips them; {review}"),
            )
            .hint(codex)
    } else if let unreviewed @ 1.. = count(Trust::Untrusted) {
        Pending
            .check("hooks", format!("{unreviewed} of {total} never reviewed, so Codex skips them; {review}"))
            .hint(codex)
    } else if let disabled @ 1.. = ours.iter().filter(|hook| !hook.enabled).count() {
        Degraded
            .check("hooks", format!("{disabled} of {total} switched off; start Codex and switch them on under /hooks"))
            .hint(codex)
    } else {
        Fine.check("hooks", format!("all {total} approved"))
    }
}

fn seen(facts: &Facts, codex: &str) -> Check {
    match facts.plugin.as_ref().and_then(|plugin| activity::last_hook(facts.layout, &plugin.release)) {
        Some(time) => Fine.check("seen", format!("a hook last ran at {}", time.strftime("%Y-%m-%dT%H:%M:%SZ"))),
        None => Pending.check("seen", "Codex has not yet run a hook of this release; send a prompt").hint(codex),
    }
}
