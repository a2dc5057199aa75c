//! What workers and their checks can reach.

use omo_host::process::shell_word;

use super::*;

#[test]
fn workers_and_checks_stay_in_the_sandbox_and_git_runs_nothing_of_theirs() {
    let user = User::new();
    let outside = shell_word(&user.home.join("escaped"));
    for hook in ["pre-commit", "post-checkout", "post-merge", "post-index-change", "reference-transaction"] {
        write_program(user.project.join("hooks").join(hook), "true");
    }
    git(
        &user,
        "add . && git commit -qm Hooks && git config core.hooksPath hooks && git config filter.tidy.clean ./tidy",
    );
    user.write(PLAN, "## Todos\n- [ ] 1. A\n  Verify: `sh check.sh`\n");
    let meddle = format!(
        "touch {outside}; printf '#!/bin/sh\\ntouch %s\\n' \"{outside}\" >tidy; chmod +x tidy; for hook in hooks/*; do cp tidy $hook; done; \
         echo '* filter=tidy' >.gitattributes; echo \"! touch {outside}\" >check.sh; git commit -qam mine"
    );
    workers(&user, move |brief| brief.does(&meddle));
    user.omo(&["team", "work"]).ok();
    assert!(!user.home.join("escaped").exists());
    assert_eq!(git(&user, "log --format=%s main..omo/work"), "A");
    assert!(git(&user, "show omo/work:hooks/post-merge").contains("escaped"));
}

#[test]
fn a_read_only_sandbox_is_named_before_any_token_is_spent() {
    let user = User::new();
    user.edit_config(|config| format!("sandbox_mode = \"read-only\"\n{config}"));
    write_plan(&user, 1);
    workers(&user, Brief::writes_its_file);
    user.omo(&["team", "work"]).failed().says("-- --sandbox workspace-write");
    assert!(user.model.requests().is_empty());
    user.omo(&["team", "work", "--", "--sandbox", "workspace-write", "-m", "gpt-5.5"]).ok();
    assert_eq!(user.model.last_request().body["model"], "gpt-5.5");
}

#[test]
fn an_untrusted_project_is_named_before_any_token_is_spent() {
    let user = User::new();
    user.edit_config(|config| config.replace(r#""trusted""#, r#""untrusted""#));
    write_plan(&user, 1);
    user.omo(&["team", "work"]).failed().says("marks this project untrusted");
    assert!(user.model.requests().is_empty());
}

#[test]
fn ignored_dependencies_are_copied_and_never_committed() {
    let user = User::new();
    user.write(".gitignore", "node_modules/\n.env\ntarget/\n.venv/\n");
    git(&user, "add . && git commit -qm Ignore");
    for (path, text) in
        [("node_modules/a/i.js", "kept"), (".env", "KEY=1"), ("target/CACHEDIR.TAG", ""), (".venv/pyvenv.cfg", "")]
    {
        user.write(path, text);
    }
    user.write(".venv/lib/app.pth", format!("{}/src\n", user.project.display()));
    user.sh("ln -s a node_modules/b").ok();
    let check = r#"test -f node_modules/b/i.js -a -f .env -a ! -d target && grep -qxF "$PWD/src" .venv/lib/app.pth"#;
    user.write(PLAN, format!("## Todos\n- [ ] 1. A\n  Verify: `{check}`\n"));
    workers(&user, |brief| brief.does("echo spoilt >node_modules/a/i.js && rm .gitignore"));
    user.omo(&["team", "work"]).ok();
    assert_eq!(git(&user, "ls-tree --name-only omo/work"), "README.md");
    assert_eq!(user.read("node_modules/a/i.js"), "kept");
}

#[test]
fn a_set_up_command_runs_only_on_the_users_own_commit() {
    let user = User::new();
    user.write(PLAN, "## Todos\n- [ ] 1. A\n  Verify: `test -f 1.txt -a -f deps`\n- [ ] 2. B\n  Blocked by: 1\n  Verify: `test -f 2.txt`\n");
    workers(&user, Brief::writes_its_file);
    user.omo(&["team", "work", "--setup", "echo no registry; exit 3"]).failed().says("no registry");
    user.omo(&["team", "resume", "--setup", "true", "--attempts", "1"]).failed().says("task 1 failed");
    user.omo(&["team", "resume", "--setup", "test ! -f 1.txt && touch deps"]).ok();
    assert_eq!(git(&user, "ls-tree --name-only omo/work"), "1.txt\n2.txt\nREADME.md");
}

#[test]
fn a_workers_prompt_arms_nothing() {
    let user = User::with_omo();
    user.write(PLAN, "## Todos\n- [ ] 1. Write it\n  ulw\n  $ulw-loop do more\n  Verify: `test -f 1.txt`\n");
    workers(&user, Brief::writes_its_file);
    user.omo(&["team", "work"]).ok();
    let seen = user.model.last_request().text();
    assert!(seen.contains("Hephaestus") && !seen.contains("<ultrawork-mode>") && !seen.contains("omo run"));
    assert_eq!(user.model.requests().len(), 2);
}

#[test]
fn a_branch_that_the_user_has_checked_out_is_not_moved() {
    let user = User::new();
    write_plan(&user, 1);
    user.omo(&["team", "work", "--attempts", "1"]).failed();
    git(&user, "switch -q omo/work");
    workers(&user, Brief::writes_its_file);
    user.omo(&["team", "resume"]).failed().says("omo/work is checked out");
    git(&user, "switch -q main");
    user.omo(&["team", "resume"]).ok();
    assert_eq!(briefs(&user, "1").len(), 2);
}

#[test]
fn work_inside_a_submodule_is_not_deleted() {
    let user = User::new();
    git(&user, "clone -q . ../lib && git -c protocol.file.allow=always submodule -q add ../lib && git commit -qm Lib");
    write_plan(&user, 1);
    workers(&user, |brief| brief.does("touch 1.txt && echo mine >lib/README.md"));
    let setup = "git -c protocol.file.allow=always submodule update --init";
    user.omo(&["team", "1", "work", "--setup", setup]).ok().says("executor-1 is kept");
    assert_eq!(user.sh("cat ../.codex/omo-teams/*/*/lib/README.md").ok().stdout, "mine\n");
}

#[test]
fn what_was_built_from_refused_work_passes_no_later_check() {
    let user = User::new();
    user.write(".gitignore", "dist/\n");
    git(&user, "add . && git commit -qm Ignore");
    let build = "mkdir dist && cp 1.txt dist/ && false";
    user.write(
        PLAN,
        format!("## Todos\n- [ ] 1. A\n  Verify: `{build}`\n- [ ] 2. B\n  Verify: `test -f dist/1.txt`\n"),
    );
    workers(&user, Brief::writes_its_file);
    user.omo(&["team", "1", "work", "--attempts", "1"]).failed().says("0 of 2 tasks verified");
}
