//! A real Codex that is older than omo needs.

use omo_bootstrap::codex::OLDEST;

use crate::support::*;

/// The marketplace route, where nothing of omo's can refuse.
fn user_with_omo_in_an_old_codex() -> User {
    let user = User::with_omo().with_codex(tools::too_old_codex());
    user.approve_hooks();
    user
}

#[test]
fn install_refuses_with_the_remedy_and_changes_nothing() {
    let user = User::new().with_codex(tools::too_old_codex());
    let before = Snapshot::of(&user.home);
    for arguments in [&["install"][..], &["install", "--dry-run"]] {
        user.omo(arguments).failed().says(&format!("Codex {OLDEST} or later")).says("0.170.0").says("codex update");
    }
    before.assert_same(&Snapshot::of(&user.home));
    assert_eq!(user.mirror.requested(), [""; 0]);
}

#[test]
fn doctor_fails_with_the_remedy_and_uninstall_still_works() {
    let user = user_with_omo_in_an_old_codex();
    user.exec("hello").ok();
    let doctor = user.omo(&["doctor"]).failed().says(&format!("Codex {OLDEST} or later")).says("0.170.0");
    doctor.says("Seen working in Codex: no");
    let check = user.doctor_check("codex");
    assert_eq!([&check["status"], &check["hint"]], ["failed", "codex update"]);

    user.omo(&["uninstall"]).ok();
    assert!(!user.layout().data().exists());
}

#[test]
fn the_user_and_the_model_are_told_that_the_gate_is_off() {
    let user = user_with_omo_in_an_old_codex();
    user.exec("ulw fix it").ok();
    assert!(user.model.last_request().text().contains("omo's gate is off"));

    let turn = user.app_server().turn("ulw fix it").ok();
    let messages = turn.system_messages();
    assert!(messages.iter().any(|message| message.contains(&format!("Codex {OLDEST} or later"))), "{messages:?}");
}

#[test]
fn the_docs_name_the_oldest_version() {
    for page in ["docs/install.md", "docs/platforms.md"] {
        assert!(read(tools::repository().join(page)).contains(&format!("Codex {OLDEST} or later")), "{page}");
    }
}
