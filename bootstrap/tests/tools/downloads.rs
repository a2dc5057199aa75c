//! Faults between the server and the checksum.

use std::sync::Mutex;

use omo_bootstrap::fault::Reason;
use omo_bootstrap::progress::Progress;
use omo_bootstrap::tools::{Pin, Settings};

use crate::fixture::{Home, assert_says, fault_from, from, good};
use crate::server::{ClosedPort, Reply, Server};

fn impatient(server: &Server, seconds: &str) -> Settings {
    Settings { timeout_secs: Some(seconds.into()), ..from(&server.url) }
}

#[test]
fn offline_names_the_server_but_none_of_its_secrets() {
    let (home, port) = (Home::new(), ClosedPort::new());
    let settings = from(&format!("http://secret-user:secret-word@{}/secret-path?secret-query", port.address));
    let detail = home.expect_fault(home.ensure(&good().0, &settings), Reason::DownloadFailed);
    assert_says(&detail, &port.address);
    assert_says(&detail, "refused");
    assert!(!detail.contains("secret"), "{detail}");
}

#[test]
fn a_registrys_path_and_password_reach_the_server() {
    let (pin, archive) = good();
    let server = Server::new(Reply::Whole(archive));
    Home::new().ensure(&pin, &from(&(server.url.replace("//", "//user:word@") + "/npm/"))).unwrap();
    assert_says(&server.requests()[0], "GET /npm/fake.tgz ");
    assert_says(&server.requests()[0], "Basic dXNlcjp3b3Jk");
}

#[test]
fn an_error_page() {
    assert_says(&fault_from(&good().0, Reply::Status(404), Reason::DownloadFailed), "404");
}

#[test]
fn a_wrong_checksum() {
    let (pin, archive) = good();
    let detail =
        fault_from(&Pin { sha256: "0".repeat(64), ..pin.clone() }, Reply::Whole(archive), Reason::Sha256Mismatch);
    assert_says(&detail, &pin.sha256);
}

#[test]
fn a_cut_off_download() {
    let (pin, archive) = good();
    fault_from(&pin, Reply::Unsized(archive[..20].to_vec()), Reason::Sha256Mismatch);
    assert_says(&fault_from(&pin, Reply::CutOff(archive), Reason::DownloadFailed), "broke off");
}

#[test]
fn a_stall_before_or_during_the_body() {
    let (pin, archive) = good();
    for reply in [Reply::Silence, Reply::StallHalfway(archive)] {
        let home = Home::new();
        let attempt = home.ensure(&pin, &impatient(&Server::new(reply), "1"));
        assert_says(&home.expect_fault(attempt, Reason::DownloadStalled), "OMO_DOWNLOAD_TIMEOUT_SECS");
    }
}

#[test]
fn a_slow_download_outlasts_the_timeout_and_reports_progress() {
    struct Recorder(Mutex<Vec<(u64, Option<u64>)>>);
    impl Progress for Recorder {
        fn download(&self, done: u64, total: Option<u64>) {
            self.0.lock().unwrap().push((done, total));
        }
    }
    let (pin, archive) = good();
    let (size, recorder) = (archive.len() as u64, Recorder(Mutex::default()));
    pin.ensure(&Home::new().layout, &impatient(&Server::new(Reply::Trickle(archive)), "2"), &recorder).unwrap();
    let reports = recorder.0.into_inner().unwrap();
    assert_eq!((reports[0], reports[reports.len() - 1]), ((0, Some(size)), (size, Some(size))));
}

#[test]
fn an_oversize_download_whether_or_not_it_says_so() {
    let (mut pin, archive) = good();
    pin.limits.packed_bytes = archive.len() as u64 - 1;
    // Only the announced size can end this one.
    fault_from(&pin, Reply::StallHalfway(archive.clone()), Reason::TooLarge);
    fault_from(&pin, Reply::Unsized(archive), Reason::TooLarge);
}

#[test]
fn a_bad_setting_is_named() {
    let server = Server::new(Reply::Status(500));
    for (settings, variable) in [
        (impatient(&server, "0"), "OMO_DOWNLOAD_TIMEOUT_SECS"),
        (impatient(&server, "30s"), "OMO_DOWNLOAD_TIMEOUT_SECS"),
        (from("user:secret@127.0.0.1"), "npm_config_registry"),
    ] {
        let home = Home::new();
        let detail = home.expect_fault(home.ensure(&good().0, &settings), Reason::BadOverride);
        assert!(detail.contains(variable) && !detail.contains("secret"), "{detail}");
    }
}
