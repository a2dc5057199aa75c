//! Unusual edits, by a worker to its files and by the user to the plan.

use super::*;

#[test]
fn files_folders_and_links_may_take_each_others_place() {
    let user = User::new();
    user.sh("mkdir d e && touch f d/x e/x e/y && git add . && git commit -qm Files").ok();
    user.write(PLAN, "## Todos\n- [ ] 1. A\n  Verify: `test -x d -a -L e`\n");
    workers(&user, |brief| brief.does("rm -r d e f && mkdir f && touch d f/x && chmod +x d && ln -s f e"));
    user.omo(&["team", "work"]).ok();
    assert_eq!(git(&user, "ls-tree -r --name-only omo/work"), "README.md\nd\ne\nf/x");
}

#[test]
fn a_task_that_replaces_another_inherits_neither_its_work_nor_its_being_done() {
    let user = User::new();
    workers(&user, |brief| {
        let title = brief.text.split_once(&format!("{}: ", brief.task)).unwrap().1.lines().next().unwrap();
        brief.does(&format!("touch {title}"))
    });
    user.write("m.md", "done Verify: `true`\nbad Verify: `false`\n");
    user.omo(&["mission", "m.md", "--attempts", "1"]).failed();
    user.write("m.md", "new Verify: `true`\ngood Verify: `test -f good`\n");
    user.omo(&["mission", "resume"]).ok();
    assert_eq!(git(&user, "ls-tree --name-only omo/m"), "README.md\ndone\ngood\nnew");
    git(&user, "show omo-tasks/m/task-002:bad");
}
