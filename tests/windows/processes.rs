//! What outlives omo, and what must not.

use omo_host::lock::Lock;

use crate::ran;
use crate::user::{User, stand_in, wait_until, write};

#[test]
fn a_detached_worker_holds_none_of_the_pipes() {
    let user = User::new();
    ran::feed(user.cmd(&format!("\"{}\" detach", stand_in().display())), "").ok();
    wait_until("the worker runs on", || Lock::is_held(&user.home.join("alive.lock")));
    write(&user.home.join("go"), "");
    wait_until("the worker ends", || !Lock::is_held(&user.home.join("alive.lock")));
}

#[test]
fn a_tree_ends_when_its_owner_is_killed() {
    let user = User::new();
    let mut owner = user.command(stand_in()).arg("own").spawn().unwrap();
    wait_until("the child runs", || Lock::is_held(&user.home.join("alive.lock")));
    owner.kill().unwrap();
    owner.wait().unwrap();
    wait_until("the child ends", || !Lock::is_held(&user.home.join("alive.lock")));
}
