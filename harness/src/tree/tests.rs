use std::process::Command;
use std::time::Duration;

use tempfile::TempDir;

use super::*;

const GIT: &str = "git init -q;";

/// A scratch folder with the project in `work`.
struct Project(TempDir);

impl Project {
    fn new(script: &str) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        fs_err::create_dir(project.path("")).unwrap();
        project.sh(script);
        project
    }

    fn path(&self, inner: &str) -> PathBuf {
        self.0.path().join("work").join(inner)
    }

    fn sh(&self, script: &str) {
        let prelude = r#"put() { for f; do mkdir -p "$(dirname "$f")"; echo "$f" >> "$f"; done; }
            commit() { git add -A; git -c user.name=t -c user.email=t@example.test commit -qm change; }"#;
        let mut command = Command::new("sh");
        command.args(["-ec", &format!("{prelude}\n{script}")]).current_dir(self.path(""));
        let output = command
            .env_clear()
            .envs(std::env::vars_os().filter(|(name, _)| name.eq_ignore_ascii_case("PATH")))
            .output()
            .unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    }

    fn tree(&self, folder: &str) -> Tree {
        Tree::new(&self.path(folder), &self.0.path().join("cache"), Some(&self.path("plan.md")))
    }

    fn fingerprint(&self) -> String {
        self.tree("").snapshot().unwrap().fingerprint(&[])
    }

    fn paths(&self, folder: &str) -> String {
        let changes = self.tree(folder).snapshot().unwrap().changes_since(&Snapshot::new(Vec::new(), Name::new()));
        changes.into_iter().map(|change| change.path).collect::<Vec<_>>().join(" ")
    }

    fn changes(&self, script: &str) -> bool {
        let before = self.fingerprint();
        self.sh(script);
        before != self.fingerprint()
    }
}

#[test]
fn only_content_counts() {
    for start in [GIT, ""] {
        let link = if cfg!(unix) { "ln -s a link" } else { "" };
        let project = Project::new(&format!("{start} put a src/b; echo '*.log' > .gitignore; {link}"));
        for same in ["touch a", "cp a ../a; put a; cp ../a a", "put x.log .omo/x src/.omo/x plan.md", "mkdir empty"] {
            assert!(!project.changes(same), "{start}{same}");
        }
        assert!(start.is_empty() || !project.changes("commit"));
        let on_unix = ["chmod +x a", "ln -sf src/b link"].into_iter().filter(|_| cfg!(unix));
        for different in on_unix.chain(["put a", "mv src/b src/c", "rm a", "put src/plan.md"]) {
            assert!(project.changes(different), "{start}{different}");
        }
    }
}

#[test]
fn git_decides_what_belongs_through_nested_repositories() {
    let project = Project::new(
        "git init -q; put kept.log was_file; (git init -q module; cd module; put m; commit); commit
        echo '*.log' > .gitignore; rm was_file; put new.log was_file/a was_file/a.log module/n
        git init -q nested; put nested/n nested/out; echo out > nested/.git/info/exclude",
    );
    assert_eq!(project.paths(""), ".gitignore kept.log module/m module/n nested/n was_file/a");
    project.sh("echo broken > module/.git/HEAD; echo broken > nested/.git/index");
    assert!(project.changes("put module/m") && project.changes("put nested/n"));
    project.sh("echo broken > .git/index");
    assert!(project.tree("").snapshot().unwrap_err().to_string().contains("git cannot list"));
}

#[test]
fn a_folder_that_its_repository_ignores_stands_alone() {
    let project = Project::new("git init -q; echo '*' > .gitignore; put other code/app/a");
    assert_eq!(project.paths("code/app"), "a");
}

#[test]
fn outside_git_generated_folders_are_left_out() {
    let project = Project::new(
        r"mkdir .git; put a node_modules/x s/__pycache__/x env/pyvenv.cfg target/CACHEDIR.TAG x.log s/y.log s/z.log
        printf '\357\273\277*.log\r\n' > .gitignore; echo '!y.log' > s/.ignore; git init -q inner; put inner/i",
    );
    assert_eq!(project.paths(""), ".gitignore a inner/i s/.ignore s/y.log");
    let error = walk::list(&Root::open(&project.path("")).unwrap(), b"", 2).unwrap_err().to_string();
    assert!(error.contains("more than 2 files") && error.contains(".gitignore"), "{error}");
}

#[cfg(unix)]
#[test]
fn links_are_not_followed_and_pipes_not_opened() {
    let project = Project::new("git init -q; put src/a pipe ../outside/a; commit");
    project.sh("rm -r src pipe; ln -s ../outside src; ln -s ../outside/a link; mkfifo pipe");
    assert_eq!(project.paths(""), "link src");
    assert!(!project.changes("put ../outside/a"));
    project.sh("rm -rf .git; mkfifo .gitignore; echo '*' > ../rules; ln -s ../rules .ignore");
    assert_eq!(project.paths(""), ".ignore link src");
}

#[test]
fn repository_config_runs_nothing_and_moves_nothing() {
    let project = Project::new(
        r#"git init -q; put a ../outside/b; commit; git config core.fsmonitor "touch $PWD/ran #"
        put new; git config core.worktree "$PWD/../outside""#,
    );
    assert_eq!(project.paths(""), "a new");
    assert!(!project.path("ran").exists());
}

#[test]
#[cfg(target_os = "linux")]
fn odd_names_and_huge_files_count() {
    for start in [GIT, ""] {
        let project = Project::new(&format!("{start} truncate -s 300M image; put closed; chmod 0 closed"));
        for name in [&b"caf\xe9"[..], b"caf\xe8", b"two\nlines"] {
            let before = project.fingerprint();
            fs_err::write(project.path("").join(cursor::as_path(name)), "x").unwrap();
            assert_ne!(project.fingerprint(), before);
        }
        assert!(!project.changes("true") && project.changes("put image") && project.changes("rm -f closed"));
    }
}

#[cfg(unix)]
#[test]
fn files_may_vanish_during_a_scan() {
    let project = Project::new("put kept");
    std::thread::scope(|scope| {
        let churn = scope.spawn(|| project.sh("for i in $(seq 40); do put d/a d/e/b; rm -r d; ln -s . d; rm d; done"));
        while !churn.is_finished() {
            assert!(project.paths("").contains("kept"));
        }
    });
}

#[cfg(windows)]
#[test]
fn a_file_that_another_program_holds_still_counts() {
    use std::os::windows::fs::OpenOptionsExt;
    let project = Project::new("put held");
    let _held = std::fs::File::options().write(true).share_mode(0).open(project.path("held")).unwrap();
    assert_eq!(project.paths(""), "held");
}

#[test]
fn the_cache_hides_nothing_and_is_disposable() {
    let project = Project::new("echo one > a; touch -r a ../then");
    let cache = || omo_host::files::children(&project.0.path().join("cache")).pop();
    while cache().is_none() {
        std::thread::sleep(Duration::from_millis(50));
        project.fingerprint();
    }
    let (before, mut bytes) = (project.fingerprint(), fs_err::read(cache().unwrap()).unwrap());
    *bytes.last_mut().unwrap() ^= 1;
    fs_err::write(cache().unwrap(), bytes).unwrap();
    assert_eq!(project.fingerprint(), before);
    assert!(project.changes("echo two > a; touch -r ../then a"));
    assert!(!project.changes("rm -r ../cache; touch ../cache"));
}

#[test]
fn inputs_narrow_the_fingerprint() {
    let project = Project::new("git init -q; put app/src/a.rs app/src2/b.rs 'app/[id]/c.ts' app/d.md lib/e.rs");
    // Enough to be scanned in parallel, which under wine would take minutes.
    (0..if cfg!(windows) { 2 } else { 1100 })
        .for_each(|index| fs_err::write(project.path(&format!("app/{index}.txt")), "").unwrap());
    let cases = [
        ("src", "app/src/a.rs", "app/src2/b.rs"),
        ("./src/", "app/src/deep/new.rs", "app/d.md"),
        ("**/*.rs", "app/top.rs", "lib/e.rs"),
        ("**/a.rs d.md", "app/d.md", "app/src2/b.rs"),
        ("*.{md,ts}", "app/[id]/c.ts", "app/1.txt"),
        ("src?", "app/src2/b.rs", "app/d.md"),
        ("[id]", "app/[id]/c.ts", "app/d.md"),
        ("../lib/**", "lib/e.rs", "app/d.md"),
        (".", "app/d.md", "lib/e.rs"),
        ("src typo", "lib/e.rs", "plan.md"),
        ("../../src", "lib/e.rs", "plan.md"),
        ("{", "lib/e.rs", "plan.md"),
    ];
    for (inputs, inside, outside) in cases {
        let inputs: Vec<_> = inputs.split(' ').map(str::to_owned).collect();
        let after = |file: &str| {
            project.sh(&format!("put '{file}'"));
            project.tree("app").snapshot().unwrap().fingerprint(&inputs)
        };
        let before = after("plan.md");
        assert_eq!(after(outside), before, "{inputs:?}");
        assert_ne!(after(inside), before, "{inputs:?}");
    }
}

#[test]
fn reports_changes_from_the_folder() {
    let project = Project::new("git init -q; put app/a app/b app/tests/t.rs top");
    let tree = project.tree("app");
    let (before, stamp) = (tree.snapshot().unwrap(), tree.stamp().unwrap());
    project.sh("put plan.md; commit");
    assert_eq!(tree.stamp().unwrap(), stamp);
    project.sh("rm app/a; put app/c top; touch -t 209901010000 app/b");
    let after = tree.snapshot().unwrap();
    let expected = [("../top", ChangeKind::Modified), ("a", ChangeKind::Removed), ("c", ChangeKind::Added)];
    assert_eq!(after.changes_since(&before), expected.map(|(path, kind)| Change { path: path.to_owned(), kind }));
    assert_ne!(tree.stamp().unwrap(), stamp);
    assert!(after.newest_change(&|_| false) > after.newest_change(&|path| path == "b"));
    assert_eq!(after.newest_change(&|_| true), None);
    assert_eq!(after.test_files().into_keys().collect::<Vec<_>>(), ["tests/t.rs"]);
}
