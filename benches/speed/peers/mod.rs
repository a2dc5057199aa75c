//! omo beside bare Codex, LazyCodex and oh-my-codex, each through the real Codex.

mod hooks;
mod set_up;
mod turns;

use crate::measure::compare;
use crate::support::{User, run as run_to_end, say, tools};
use set_up::{Contender, LAUNCH};

pub fn run() {
    let all = [
        Contender::bare(),
        Contender::omo(),
        Contender::lazycodex(),
        Contender::oh_my_codex(),
        Contender::idle_oh_my_codex(),
    ];
    let [bare, omo, ..] = &all;
    let plan = omo.user.omo(&["plan", "new"]).ok().stdout;
    for (prompt, contenders) in [("fix the test", &all[1..4]), ("$omo:start-work", &all[1..3])] {
        for Contender { name, user } in contenders {
            user.write(".omo/plans/work.md", &plan);
            let added = first_request(user, prompt) - first_request(&bare.user, prompt);
            println!("  {:<62}{added:>10} bytes", format!("Added to the first request, {prompt}: {name}"));
            fs_err::remove_dir_all(user.project.join(".omo")).unwrap();
        }
    }
    turns::run(&all);
}

pub fn run_alone() {
    let all = [Contender::omo(), Contender::lazycodex(), Contender::oh_my_codex(), Contender::idle_oh_my_codex()];
    hooks::run(&all);
    let [omo, .., omx] = &all;
    compare(
        15,
        &mut [
            ("omo doctor", &mut || drop(omo.user.omo(&["doctor"]).ok())),
            ("omx doctor", &mut || drop(omx.user.run("omx", &["doctor"]).says("Codex"))),
        ],
    );
}

/// In bytes, as it would be for a user whose home is `/home/user`.
fn first_request(user: &User, prompt: &str) -> usize {
    let earlier = user.model.requests().len();
    user.model.script([say("done")]);
    exec(user, prompt);
    user.model.requests()[earlier].body.to_string().replace(user.home.to_str().unwrap(), "/home/user").len()
}

fn exec(user: &User, prompt: &str) {
    let mut codex = user.command(tools::codex());
    codex.args(["exec", "--json", "--", prompt]).env(LAUNCH, fastrand::u64(..).to_string());
    run_to_end(codex).ok();
}
