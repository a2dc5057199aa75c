#[cfg(unix)]
use std::os::unix::fs::symlink;
use std::time::Duration;

use super::glob::Glob;
use super::*;

struct Place {
    _folder: tempfile::TempDir,
    root: PathBuf,
    cwd: PathBuf,
    home: PathBuf,
    seen: Seen,
}

impl Place {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let (root, home) = (folder.path().join("repo"), folder.path().join("home"));
        let place = Self { _folder: folder, cwd: root.clone(), root, home, seen: Seen::default() };
        place.write(".git/HEAD", "");
        place
    }

    fn write(&self, path: &str, text: impl AsRef<[u8]>) {
        let path = path.strip_prefix("~/").map_or(self.root.join(path), |inside| self.home.join(inside));
        fs_err::create_dir_all(path.parent().unwrap()).unwrap();
        fs_err::write(path, text).unwrap();
    }

    fn rule(&self, path: &str, matter: &str, body: &str) {
        self.write(path, format!("---\n{matter}\n---\n{body}\n"));
    }

    fn rules(&self) -> Rules<'static> {
        let mut rules = Rules::new(&self.cwd, Some(&self.home), &|path| !path.ends_with("denied.md"));
        rules.switches = Switches::read(|_| None);
        rules
    }

    fn start(&mut self) -> Delivery {
        self.rules().standing(&mut self.seen)
    }

    fn edit(&mut self, files: &[&str]) -> Delivery {
        let files: Vec<_> = files.iter().map(|file| self.root.join(file)).collect();
        self.rules().for_files(&files, &mut self.seen)
    }
}

/// The bodies in these tests begin with `=`.
fn bodies(delivery: &Delivery) -> String {
    let lines = delivery.context.iter().flat_map(|context| context.lines());
    lines.filter_map(|line| line.strip_prefix('=')).collect::<Vec<_>>().join(" ")
}

#[test]
fn globs_follow_the_bash_dialect() {
    for (glob, matching, other) in [
        ("*.ts", "a.ts src/deep/a.ts .hidden/.a.ts", "a.TS a.tsx"),
        ("src/*.ts", "src/a.ts src/b/a.ts", "lib/src/a.ts"),
        ("src/**/*.{ts,tsx}", "src/a.ts src/b/c/a.tsx", "src/a.js srca.ts"),
        ("**/test/**", "test/a b/test/c/d", "contest/a"),
        ("{**/a,b/{c, d}}.rs", "a.rs x/a.rs b/d.rs", "xa.rs b/e.rs"),
        ("./docs/", "docs/a/b.md", "docs2/a"),
        ("*.@(js|ts)?(x)", "a.js a.tsx", "a.tsxx a.rs"),
        ("*.(js|ts)", "a.js", "a.rs"),
        ("**/!(*.test|*.spec).ts", "a.ts é/b.ts", "a.test.ts x/a.spec.ts a.js"),
        ("src/!(vendor)/**", "src/app/a src/vendors/a", "src/vendor/a src/vendor/x/a"),
        ("!(*.md)", "a.rs", "a.md"),
        ("v+([0-9]).*(a|b)x", "v1.x v12.abax", "v.x v1.cx"),
        ("app/(auth)/[id]/*", "app/(auth)/[id]/a app/(auth)/i/a", "app/auth/i/a"),
        ("[[...slug]]/{{name}}/[!a]", "[[...slug]]/{{name}}/b", "[[...slug]]/{{name}}/a"),
        (r"\[id\]", "[id]", "i"),
    ] {
        let compiled = Glob::new(glob).unwrap();
        matching.split(' ').for_each(|path| assert!(compiled.matches(path), "{glob} on {path}"));
        other.split(' ').for_each(|path| assert!(!compiled.matches(path), "{glob} on {path}"));
    }
    for (glob, cause) in
        [("{a,b", "`}`"), ("{1..3}", "range"), ("[[:alpha:]]", "POSIX"), ("{a,!(b)}", "inside"), (r"src\*.ts", "`/`")]
    {
        assert!(Glob::new(glob).err().unwrap().contains(cause), "{glob}");
    }
}

#[test]
fn no_text_makes_the_parsers_panic() {
    let mut random = fastrand::Rng::with_seed(1);
    let signs: Vec<_> = "*?!+@(){}[]|,/\\.-é\"# a\n:".chars().collect();
    for _ in 0..20_000 {
        let text: String = (0..random.usize(..10)).map(|_| signs[random.usize(..signs.len())]).collect();
        let parsed = Rule::parse(&format!("---\nglobs: {text}\n---\nbody"));
        assert!(parsed.is_err() || parsed.is_ok_and(|rule| rule.body.ends_with("body")), "{text}");
    }
}

#[test]
fn every_front_matter_form_gives_the_same_rule() {
    for matter in [
        "globs: *.{ts,js}, src/**",
        "applyTo: \"*.{ts,js},src/**\"",
        "paths: ['*.{ts,js}', \"src/**\"] # both",
        "paths: [\n  \"*.{ts,js}\",\n  \"src/**\",\n]",
        "paths:\n  - \"*.{ts,js}\" # scripts\n\n  # and\n  - src/**",
        "Globs :\n- *.{ts,js}\nother:\n  globs: no\napply_to: “src/**”\nalwaysApply: False",
        "description: >\n  globs: no\nglobs:*.{ts,js}\npaths: src/**\napplyTo:",
    ] {
        let clean = format!("---\n{matter}\n---\n\nOne\n---\nTwo\n");
        for text in [format!("\u{feff}\r\n{}", clean.replace('\n', " \r\n")), clean.replace('\n', "\r"), clean] {
            let rule = Rule::parse(&text).unwrap();
            let globs: Vec<_> = rule.globs.iter().map(|glob| glob.written.as_str()).collect();
            assert_eq!(
                (globs, &*rule.body, rule.always),
                (vec!["*.{ts,js}", "src/**"], "One\n---\nTwo", false),
                "{text}"
            );
        }
    }
}

#[test]
fn standing_rules_come_nearest_first_from_inside_a_member() {
    let mut place = Place::new();
    place.write("app/Cargo.toml", "");
    place.cwd = place.root.join("app");
    for (path, body) in [
        ("~/.claude/rules/a.md", "=off"),
        ("~/.opencode/rules/a.md", "=9"),
        ("~/.omo/rules/a.md", "=8"),
        (".github/instructions/a.instructions.md", "=5"),
        (".cursor/rules/copy.mdc", "=2"),
        (".cursor/rules/deep/a.mdc", "=4"),
        (".claude/rules/a.md", "=3"),
        (".omo/rules/a.md", "=2"),
        (".omo/rules/node_modules/a.md", "=skipped"),
        ("app/.cursor/rules/a.md", "=1"),
        ("other/.omo/rules/a.md", "=other"),
    ] {
        place.rule(path, "alwaysApply: true", body);
    }
    place.write(".github/copilot-instructions.md", "=6");
    place.write("CONTEXT.md", "=7");
    place.write(".omo/rules/plain.md", "=never");
    assert_eq!(bodies(&place.start()), "1 2 3 4 5 6 7 8 9");
    assert_eq!(place.start().context, None);
    assert_eq!(bodies(&place.edit(&["app/a.rs", "other/new/a.rs"])), "other");
    place.seen.forget_rules();
    assert_eq!(bodies(&place.start()), "1 2 3 4 5 6 7 8 9");
}

#[test]
fn file_rules_use_three_path_forms_and_vetoes() {
    let mut place = Place::new();
    place.rule("app/.omo/rules/a.md", "globs: app/src/*", "=root");
    place.rule("app/.omo/rules/b.md", "globs: src/*", "=scope");
    place.rule("app/.omo/rules/c.md", "globs: main.rs", "=bare");
    place.rule("app/.omo/rules/d.md", "globs: /main.rs", "=anchored");
    place.rule(".omo/rules/a.md", "globs: *.rs, !app/**", "=vetoed");
    place.rule("~/.omo/rules/a.md", "globs: *.rs", "=user");
    assert_eq!(bodies(&place.edit(&["../outside/main.rs"])), "user");
    assert_eq!(bodies(&place.edit(&["app/README.md", "apple/main.txt"])), "");
    assert_eq!(bodies(&place.edit(&["app/src/main.rs"])), "root scope bare");
    assert_eq!(bodies(&place.edit(&["app/README.md", "main.rs"])), "vetoed");
}

#[test]
fn a_changed_or_new_rule_counts_at_the_next_edit() {
    let mut place = Place::new();
    place.rule(".omo/rules/a.md", "globs: *", "=1");
    // Old enough to be cached.
    std::thread::sleep(Duration::from_millis(150));
    assert_eq!([(); 2].map(|()| bodies(&place.edit(&["a"]))), ["1", ""]);
    for body in ["2", "3"] {
        place.rule(".omo/rules/a.md", "globs: *", &format!("={body}"));
        assert_eq!(bodies(&place.edit(&["a"])), body);
    }
    place.rule(".omo/rules/new/b.md", "globs: *", "=4");
    assert_eq!(bodies(&place.edit(&["a"])), "4");
}

#[cfg(unix)]
#[test]
fn agents_md_is_never_sent() {
    let mut place = Place::new();
    place.write("AGENTS.md", "=agents\r\n");
    place.write("docs/AGENTS.md", "=docs");
    symlink("AGENTS.md", place.root.join("CONTEXT.md")).unwrap();
    place.rule(".omo/rules/copy.md", "alwaysApply: true", "=agents");
    place.rule(".github/instructions/agents.md", "alwaysApply: true", "=about");
    symlink("../docs/AGENTS.md", place.root.join(".github/copilot-instructions.md")).unwrap();
    assert_eq!(bodies(&place.start()), "about");
}

#[cfg(unix)]
#[test]
fn broken_files_are_named_once_and_stop_nothing() {
    let mut place = Place::new();
    let rules = place.root.join(".omo/rules");
    place.rule(".omo/rules/good.md", "alwaysApply: true", "=good");
    place.rule(".omo/rules/denied.md", "alwaysApply: true", "=denied");
    place.rule(".omo/rules/maybe.md", "alwaysApply: maybe", "=maybe");
    place.rule(".omo/rules/huge.md", "alwaysApply: true", &"=huge\n".repeat(50_000));
    place.write(".omo/rules/open.md", "---\nalwaysApply: true");
    place.write(".omo/rules/wide.md", b"\xff\xfe-\0");
    place.rule("~/private/a.md", "alwaysApply: true", "=private");
    place.rule("shared/a.md", "alwaysApply: true", "=shared");
    symlink(place.home.join("private/a.md"), rules.join("out.md")).unwrap();
    symlink(place.home.join("private"), rules.join("away")).unwrap();
    symlink(place.root.join("shared"), rules.join("linked")).unwrap();
    symlink(".", rules.join("loop")).unwrap();
    assert!(std::process::Command::new("mkfifo").arg(rules.join("pipe.md")).status().unwrap().success());

    let first = place.start();
    assert_eq!(bodies(&first), "good shared");
    let named = ["away", "denied.md", "huge.md", "maybe.md", "open.md", "out.md", "pipe.md", "wide.md"];
    assert_eq!(first.problems.len(), named.len(), "{first:?}");
    assert!(first.problems.iter().zip(named).all(|(problem, name)| problem.contains(name)), "{first:?}");
    assert_eq!(place.edit(&["a"]).problems, [""; 0]);

    // The user's own rules may be links to anywhere.
    fs_err::create_dir(place.home.join(".omo")).unwrap();
    symlink(place.home.join("private"), place.home.join(".omo/rules")).unwrap();
    assert_eq!(bodies(&place.start()), "private");
}

#[test]
fn budgets_hold_and_no_rule_is_lost() {
    for (count, lines) in [(1, 5000), (3, 400), (40, 20), (1100, 1)] {
        let mut place = Place::new();
        for number in 0..count {
            place.rule(
                &format!(".omo/rules/r{number}.md"),
                "alwaysApply: true",
                &format!("é {number} é\n").repeat(lines),
            );
        }
        let mut all = place.start().context.unwrap();
        assert!((STANDING_BUDGET / 2..=STANDING_BUDGET).contains(&all.len()), "{all}");
        assert!(all.contains("Cut here") || all.contains("did not fit"));
        // Lets the cache keep them.
        std::thread::sleep(Duration::from_millis(150));
        while let Some(context) = place.edit(&["a"]).context {
            assert!(context.len() <= EDIT_BUDGET);
            all += &context;
        }
        assert!((0..count).all(|number| all.contains(&format!("/r{number}.md"))));
    }
}

#[test]
fn outside_git_the_root_is_the_nearest_marker() {
    let mut place = Place::new();
    fs_err::remove_dir_all(place.root.join(".git")).unwrap();
    place.write("CONTEXT.md", "=above");
    place.write("app/go.mod", "");
    place.write("app/CONTEXT.md", "=app");
    place.write("app/src/a.go", "");
    place.cwd = place.root.join("app/src");
    assert_eq!(bodies(&place.start()), "app");
}
