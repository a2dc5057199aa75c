//! Where rules are kept, and the environment variables that switch them.

pub struct Source {
    /// As `CODEX_RULES_ENABLED_SOURCES` spells it. `~/` is the home folder.
    pub name: &'static str,
    /// One file that always applies, and not a folder of rules.
    pub is_single_file: bool,
}

const fn folder(name: &'static str) -> Source {
    Source { name, is_single_file: false }
}

/// By priority.
static SOURCES: [Source; 9] = [
    folder(".omo/rules"),
    folder(".claude/rules"),
    folder(".cursor/rules"),
    folder(".github/instructions"),
    Source { name: ".github/copilot-instructions.md", is_single_file: true },
    Source { name: "CONTEXT.md", is_single_file: true },
    folder("~/.omo/rules"),
    folder("~/.opencode/rules"),
    folder(OFF_BY_DEFAULT),
];
const OFF_BY_DEFAULT: &str = "~/.claude/rules";
/// LazyCodex's lists may name its bundled rules. omo has none.
const BUNDLED: &str = "plugin-bundled";

pub struct Switches {
    pub standing: bool,
    pub after_edits: bool,
    pub sources: Vec<&'static Source>,
    /// What is switched off, and by what.
    pub notes: Vec<String>,
    pub problems: Vec<String>,
}

impl Switches {
    pub fn read(variable: impl Fn(&str) -> Option<String>) -> Self {
        let value = |name| variable(name).unwrap_or_default().trim().to_lowercase();
        let mut switches =
            Self { standing: true, after_edits: true, sources: Vec::new(), notes: Vec::new(), problems: Vec::new() };
        switches.choose_sources(&value("CODEX_RULES_ENABLED_SOURCES"));
        switches.choose_mode(&value("CODEX_RULES_MODE"));
        match value("CODEX_RULES_DISABLED").as_str() {
            "" | "0" | "false" | "no" | "off" => {}
            "1" | "true" | "yes" | "on" => switches.turn_off("CODEX_RULES_DISABLED"),
            other => switches.problems.push(format!("CODEX_RULES_DISABLED={other} is ignored: it takes 1 or 0")),
        }
        switches
    }

    pub fn turn_off(&mut self, cause: &str) {
        (self.standing, self.after_edits) = (false, false);
        self.notes.push(format!("No rule is sent, because of {cause}."));
    }

    fn choose_mode(&mut self, mode: &str) {
        match mode {
            "" | "both" => {}
            "off" => self.turn_off("CODEX_RULES_MODE=off"),
            "static" => {
                self.after_edits = false;
                self.notes.push("No rule is sent after an edit, because of CODEX_RULES_MODE=static.".to_owned());
            }
            "dynamic" => {
                self.standing = false;
                self.notes.push("No rule is sent before an edit, because of CODEX_RULES_MODE=dynamic.".to_owned());
            }
            other => self
                .problems
                .push(format!("CODEX_RULES_MODE={other} is ignored: it takes static, dynamic, both or off")),
        }
    }

    fn choose_sources(&mut self, list: &str) {
        let names: Vec<_> =
            list.split(',').map(|name| name.trim().trim_end_matches('/')).filter(|name| !name.is_empty()).collect();
        let has_defaults = names.is_empty() || names.contains(&"auto");
        let is_named = |source: &Source| names.iter().any(|name| name.eq_ignore_ascii_case(source.name));
        self.sources =
            SOURCES.iter().filter(|source| is_named(source) || has_defaults && source.name != OFF_BY_DEFAULT).collect();
        if !has_defaults {
            self.notes.push("Only the sources in CODEX_RULES_ENABLED_SOURCES are read.".to_owned());
        }
        let known = || SOURCES.iter().map(|source| source.name);
        for name in names {
            if !known().chain(["auto", BUNDLED]).any(|known| known.eq_ignore_ascii_case(name)) {
                let nearest = omo_settings::nearest(name, known()).unwrap_or_default();
                self.problems
                    .push(format!("CODEX_RULES_ENABLED_SOURCES: no source is `{name}`; the nearest is `{nearest}`"));
            }
        }
    }
}
