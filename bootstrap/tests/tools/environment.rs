//! Proxies and other variables. They belong to a whole process, so each case runs its test again as a child.

use std::env;
use std::path::Path;
use std::process::Command;
use std::thread;

use omo_bootstrap::fault::{Fault, Reason};
use omo_bootstrap::progress::Unwatched;
use omo_bootstrap::tools::{Found, Settings};
use omo_host::Layout;

use crate::fixture::{Home, assert_says, good};
use crate::server::{ClosedPort, Reply, Server};

const CHILD_HOME: &str = "OMO_TEST_CHILD_HOME";

/// Provisions the fake tool in a process that has only these variables.
pub fn ensure_in_child(home: &Home, variables: &[(&str, &str)]) -> Result<Found, Fault> {
    let mut child = Command::new(env::current_exe().unwrap());
    child.args(["--exact", thread::current().name().unwrap()]).current_dir(home.path(""));
    child.env_clear().envs(env::vars_os().filter(|(name, _)| {
        ["SSL_CERT_FILE", "SSL_CERT_DIR", "SystemRoot"].iter().any(|kept| name.eq_ignore_ascii_case(kept))
    }));
    let output = child.env(CHILD_HOME, home.layout.codex_home()).envs(variables.iter().copied()).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    serde_json::from_slice(&fs_err::read(home.path("outcome.json")).unwrap()).unwrap()
}

/// In the child, does the work and exits. A test that uses `ensure_in_child` calls this first.
pub fn act_if_child() {
    let Some(home) = env::var_os(CHILD_HOME) else { return };
    let outcome = good().0.ensure(&Layout::new(&home), &Settings::from_env(), &Unwatched);
    fs_err::write(Path::new(&home).with_file_name("outcome.json"), serde_json::to_vec(&outcome).unwrap()).unwrap();
    std::process::exit(0);
}

#[test]
fn a_proxy_that_is_down_refuses_or_stalls() {
    act_if_child();
    let (port, down) = (ClosedPort::new(), ClosedPort::new());
    let (refusing, stalling) = (Server::new(Reply::Status(407)), Server::new(Reply::Silence));
    for (proxy, seconds, reason) in [
        (&format!("http://{}", down.address), "30", Reason::DownloadFailed),
        (&refusing.url, "30", Reason::DownloadFailed),
        (&stalling.url, "1", Reason::DownloadStalled),
    ] {
        let home = Home::new();
        let variables = [
            ("npm_config_registry", &*format!("https://{}", port.address)),
            ("HTTPS_PROXY", &proxy.replace("//", "//user:secret@")),
            ("OMO_DOWNLOAD_TIMEOUT_SECS", seconds),
        ];
        let detail = home.expect_fault(ensure_in_child(&home, &variables), reason);
        assert!(detail.contains("HTTPS_PROXY") && !detail.contains("secret"), "{detail}");
    }
    assert_says(&refusing.requests()[0], &format!("CONNECT {} ", port.address));
}

#[test]
fn a_proxy_that_works() {
    act_if_child();
    let (port, proxy) = (ClosedPort::new(), Server::new(Reply::Whole(good().1)));
    let registry = format!("http://{}", port.address);
    ensure_in_child(&Home::new(), &[("npm_config_registry", &registry), ("http_proxy", &proxy.url)]).unwrap();
    assert_says(&proxy.requests()[0], &format!("GET {registry}/fake.tgz "));
}

#[test]
fn empty_values_count_as_unset_and_no_proxy_is_honoured() {
    act_if_child();
    let (registry, proxy) = (Server::new(Reply::Whole(good().1)), Server::new(Reply::Status(403)));
    let empty = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "npm_config_registry", "OMO_DOWNLOAD_TIMEOUT_SECS"];
    for variables in [&empty.map(|name| (name, ""))[..], &[("HTTP_PROXY", &proxy.url), ("NO_PROXY", "127.0.0.1")]] {
        ensure_in_child(&Home::new(), &[variables, &[("NPM_CONFIG_REGISTRY", &registry.url)]].concat()).unwrap();
    }
    assert_eq!((registry.requests().len(), proxy.requests().len()), (2, 0));
}
