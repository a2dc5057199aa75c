//! Every key, and how its value is taken. One bad key costs only itself.

use omo_host::saved::as_unix_text;
use serde::de::DeserializeOwned;
use toml::{Table, Value};

use crate::Settings;
use crate::notify::{address, bot_token, chat_id};
use crate::routing::CATALOG;

type Setter = fn(&mut Settings, Value) -> Result<(), String>;

/// Besides these, `routing.<profile or role>.model` and `.effort`.
pub const KEYS: [(&str, Setter); 20] = [
    ("auto_continue", |it, value| typed(value).map(|value| it.auto_continue = value)),
    ("agreement", |it, value| typed(value).map(|text| it.agreement.push(text))),
    ("rules", |it, value| typed(value).map(|value| it.rules = value)),
    ("diagnostics", |it, value| typed(value).map(|value| it.diagnostics = value)),
    ("comments", |it, value| typed(value).map(|value| it.comments = value)),
    ("caps.continuations", |it, value| count(value).map(|value| it.caps.continuations = value)),
    ("caps.ultrawork_continuations", |it, value| count(value).map(|value| it.caps.ultrawork_continuations = value)),
    ("caps.same_stops", |it, value| count(value).map(|value| it.caps.same_stops = value)),
    ("caps.review_rounds", |it, value| count(value).map(|value| it.caps.review_rounds = value)),
    ("caps.spawns", |it, value| count(value).map(|value| it.caps.spawns = value)),
    ("caps.check_minutes", |it, value| count(value).map(|value| it.caps.check_minutes = value)),
    ("gates.required", |it, value| typed(value).map(|gates| it.required_gates = gates)),
    ("gates.loop_review", |it, value| typed(value).map(|value| it.loop_review = value)),
    ("skills.enabled", |it, value| skills(value).map(|names| it.enabled_skills = Some(names))),
    ("skills.disabled", |it, value| skills(value).map(|names| it.disabled_skills.extend(names))),
    ("notify.discord.webhook_url", |it, value| address(value).map(|url| it.notify.discord = Some(url))),
    ("notify.slack.webhook_url", |it, value| address(value).map(|url| it.notify.slack = Some(url))),
    ("notify.telegram.bot_token", |it, value| bot_token(value).map(|token| it.notify.telegram_token = Some(token))),
    ("notify.telegram.chat_id", |it, value| chat_id(value).map(|chat| it.notify.telegram_chat = Some(chat))),
    ("notify.telegram.api_base", |it, value| address(value).map(|url| it.notify.telegram_api = Some(url))),
];
const ROUTE_KEYS: [&str; 2] = ["model", "effort"];
const MAX_COUNT: u32 = 10_000;
const MAX_PROBLEMS: usize = 10;

impl Settings {
    /// Lays the text of the user's file over these settings. Returns its problems.
    pub fn apply(&mut self, text: &str) -> Vec<String> {
        self.apply_file(text, true)
    }

    pub(crate) fn apply_file(&mut self, text: &str, is_users: bool) -> Vec<String> {
        let text = as_unix_text(text);
        let table: Table = match text.parse() {
            Ok(table) => table,
            Err(error) => {
                let line = error
                    .span()
                    .map_or(1, |span| text.bytes().take(span.start).filter(|byte| *byte == b'\n').count() + 1);
                let has_odd_space = text.lines().nth(line - 1).is_some_and(|line| line.contains('\u{a0}'));
                let hint = if has_odd_space { "; it holds a no-break space, so retype its spaces" } else { "" };
                return vec![format!("ignored, because line {line} is not valid TOML: {}{hint}", error.message())];
            }
        };
        let mut leaves = Vec::new();
        flatten("", table, &mut leaves);
        let problem = |(key, value): (String, Value)| {
            if !is_users && key.split('.').next() == Some("notify") {
                let why = "a project cannot set up notifications; only your own $CODEX_HOME/omo.toml can";
                return Some(format!("`{}` is ignored: {why}", key.escape_debug()));
            }
            self.set(&key, value).err()
        };
        let problems: Vec<_> = leaves.into_iter().filter_map(problem).collect();
        problems.into_iter().take(MAX_PROBLEMS).collect()
    }

    pub(crate) fn set(&mut self, key: &str, value: Value) -> Result<(), String> {
        let ignored = |why: String| format!("`{}` is ignored: {why}", key.escape_debug());
        if let Some((_, set)) = KEYS.iter().find(|(known, _)| *known == key) {
            return set(self, value).map_err(ignored);
        }
        let route = key.strip_prefix("routing.").and_then(|rest| rest.rsplit_once('.'));
        if let Some((name, field)) = route.filter(|(_, field)| ROUTE_KEYS.contains(field)) {
            if CATALOG.names().all(|known| known != name) {
                let near = nearest(name, CATALOG.names()).unwrap_or_default();
                return Err(ignored(format!("no profile or role has that name; the nearest is `{near}`")));
            }
            let text: String = typed(value).map_err(ignored)?;
            if text.trim().is_empty() {
                return Err(ignored("it is empty; write a name, or \"inherit\"".to_owned()));
            }
            let route = self.routing.entry(name.to_owned()).or_default();
            *(if field == "model" { &mut route.model } else { &mut route.effort }) = Some(text.trim().to_owned());
            return Ok(());
        }
        let routes = ROUTE_KEYS.map(|field| format!("routing.{}.{field}", route.map_or("work", |(name, _)| name)));
        let known = KEYS.iter().map(|(known, _)| *known).chain(routes.iter().map(String::as_str));
        Err(format!(
            "unknown key `{}`; the nearest is `{}`",
            key.escape_debug(),
            nearest(key, known).unwrap_or_default()
        ))
    }
}

/// The known name that a misspelt or misplaced one most likely means.
pub fn nearest<'a>(unknown: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let unknown: String = unknown.to_lowercase().chars().take(100).collect();
    let last = |name: &str| name.rsplit('.').next().unwrap_or_default().to_owned();
    let likeness = |name: &str| {
        strsim::normalized_damerau_levenshtein(&unknown, name)
            + strsim::normalized_damerau_levenshtein(&last(&unknown), &last(name))
    };
    known.into_iter().max_by(|one, other| likeness(one).total_cmp(&likeness(other)))
}

fn flatten(prefix: &str, table: Table, leaves: &mut Vec<(String, Value)>) {
    for (key, value) in table {
        match value {
            Value::Table(inner) => flatten(&format!("{prefix}{key}."), inner, leaves),
            leaf => leaves.push((format!("{prefix}{key}"), leaf)),
        }
    }
}

fn typed<T: DeserializeOwned>(value: Value) -> Result<T, String> {
    value.try_into().map_err(|error: toml::de::Error| error.message().to_owned())
}

fn count(value: Value) -> Result<u32, String> {
    typed(value)
        .ok()
        .filter(|count| (1..=MAX_COUNT).contains(count))
        .ok_or_else(|| format!("it takes a whole number from 1 to {MAX_COUNT}, without quotes"))
}

/// A skill may be written as it is typed in a prompt.
fn skills(value: Value) -> Result<Vec<String>, String> {
    let plain = |name: String| name.trim().to_lowercase().trim_start_matches('$').trim_start_matches("omo:").to_owned();
    Ok(typed::<Vec<String>>(value)?.into_iter().map(plain).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_later_file_overrides_and_adds() {
        let mut settings = Settings::default();
        let user = "\u{feff}agreement = 'a'\r\n[caps]\r\nspawns = 5\r\nsame_stops = 4\r\n[routing.work]\r\nmodel = 'm'";
        let project =
            "agreement = 'b'\ncaps.spawns = 7\nskills.disabled = ['$omo:Frontend']\nrouting.work.effort = 'low'";
        assert_eq!([settings.apply(user), settings.apply(project)].concat(), [""; 0]);
        assert_eq!(
            (settings.agreement.join(""), settings.caps.spawns, settings.caps.same_stops),
            ("ab".to_owned(), 7, 4)
        );
        assert_eq!(settings.routing["work"], crate::Route { model: Some("m".into()), effort: Some("low".into()) });
        assert!(!settings.skill_is_active("frontend") && settings.skill_is_active("debugging"));
    }

    #[test]
    fn text_as_editors_save_it_is_read_or_explained() {
        let mut settings = Settings::default();
        assert_eq!(settings.apply("agreement = '''\r\na\r\nb'''\r\n"), [""; 0]);
        assert_eq!(settings.agreement, ["a\nb"]);
        assert!(settings.apply("\nrules\u{a0}= false")[0].contains("no-break space"));
    }

    #[test]
    fn a_bad_key_is_named_and_costs_only_itself() {
        for (text, named) in [
            ("autoContinue = false", "`auto_continue`"),
            ("spawns = 3", "`caps.spawns`"),
            ("[Caps]\ncontinuations = 3", "`caps.continuations`"),
            ("[routing.explore]\nmodle = 'x'", "`routing.explore.model`"),
            ("routing.oracle.model = 'x'", "`omo-oracle`"),
            ("routing.work.model = ' '", "empty"),
            ("caps.spawns = 0", "from 1 to"),
            ("gates.required = ['qa']", "manual_qa"),
        ] {
            let mut settings = Settings::default();
            let problems = settings.apply(&format!("rules = false\n{text}"));
            assert!(problems.len() == 1 && problems[0].contains(named), "{problems:?}");
            assert_eq!(settings, Settings { rules: false, ..Settings::default() });
        }
        assert!(Settings::default().apply("rules = true\nx = ")[0].contains("line 2"));
    }
}
