//! Downloads that go wrong, through the real binary. Each ends in a degraded line, and its hint heals it.

use std::fs::Permissions;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::thread;

use crate::support::*;

/// Has everything but ast-grep.
fn user() -> User {
    let user = User::new().with_node();
    user.add_plugin(shared_bundle());
    user
}

/// The folders under `runtime/ast-grep`, finished or not.
fn folders(user: &User) -> usize {
    omo_host::files::children(&user.layout().runtime().join("ast-grep")).iter().filter(|path| path.is_dir()).count()
}

/// Returns the hint.
#[track_caller]
fn assert_degraded(user: &User, pass: Ran, reason: &str) -> String {
    pass.failed();
    assert_eq!(folders(user), 0);
    assert_eq!(user.transcript().lines().last().map(|line| line.ends_with("finished with 1 faults")), Some(true));
    user.hint_for("ast_grep", reason)
}

#[track_caller]
fn assert_heals(user: &User, hint: &str) {
    user.mirror.behave(Behaviour::Serve);
    user.sh(hint).ok();
    assert_usable(user);
}

#[track_caller]
fn assert_usable(user: &User) {
    assert_eq!(folders(user), 1);
    user.sh("echo 'f(1); g(2)' | ~/.codex/runtime/ast-grep/*/sg run -l js -p 'g($A)' --stdin").ok().says("g(2)");
}

fn survives(behaviour: Behaviour, reason: &str) {
    let mut user = user();
    user.mirror.behave(behaviour);
    user.set_env("OMO_DOWNLOAD_TIMEOUT_SECS", if behaviour == Behaviour::Stall { "1" } else { "" });
    let hint = assert_degraded(&user, user.bootstrap(), reason);
    user.unset_env("OMO_DOWNLOAD_TIMEOUT_SECS");
    assert_heals(&user, &hint);
}

#[test]
fn a_wrong_checksum() {
    survives(Behaviour::Corrupt, "sha256-mismatch");
}

#[test]
fn a_cut_off_download() {
    survives(Behaviour::CutOff, "download-failed");
}

#[test]
fn a_stalled_download() {
    survives(Behaviour::Stall, "download-stalled");
}

#[test]
fn offline_the_next_session_retries_and_later_ones_back_off() {
    let mut user = user();
    user.approve_hooks();
    // The near end of a connection refuses others, and keeps its port from other tests.
    let closed = std::net::TcpStream::connect(user.mirror.url().trim_start_matches("http://")).unwrap();
    user.set_env("npm_config_registry", format!("http://{}", closed.local_addr().unwrap()));
    assert_degraded(&user, user.bootstrap(), "download-failed");

    assert!(user.app_server().turn("hello").ok().system_messages()[0].contains("ast_grep"));
    user.wait_for_bootstraps(2);
    assert_eq!(user.app_server().turn("hello").ok().system_messages(), [""; 0]);

    let record = user.layout().bootstrap().join("last-pass.json");
    let mut last_pass: serde_json::Value = serde_json::from_str(&read(&record)).unwrap();
    last_pass["finished_at"] = "2020-01-01T00:00:00Z".into();
    write(record, last_pass.to_string());
    user.set_env("npm_config_registry", user.mirror.url());
    user.exec("hello").ok();
    user.wait_for_bootstraps(3);
    assert_usable(&user);
}

#[test]
fn a_read_only_folder() {
    let user = user();
    let runtime = user.layout().runtime();
    fs_err::create_dir(&runtime).unwrap();
    fs_err::set_permissions(&runtime, Permissions::from_mode(0o555)).unwrap();
    let pass = if runtime.metadata().unwrap().uid() == 0 {
        // Root writes anywhere until it gives up that capability.
        let launcher = user.launcher();
        let arguments = ["--inh-caps=-all", "--bounding-set=-dac_override", launcher.to_str().unwrap(), "bootstrap"];
        user.run(tools::system("setpriv"), &arguments)
    } else {
        user.bootstrap()
    };
    let hint = assert_degraded(&user, pass, "write-failed");
    fs_err::set_permissions(&runtime, Permissions::from_mode(0o755)).unwrap();
    assert_heals(&user, &hint);
}

#[test]
fn a_proxy_is_honoured_whether_it_refuses_stalls_or_works() {
    let mut user = user();
    let proxy = FileServer::start(tools::tarballs());
    user.set_env("HTTP_PROXY", proxy.url());
    user.set_env("OMO_DOWNLOAD_TIMEOUT_SECS", "1");
    proxy.behave(Behaviour::Stall);
    assert_degraded(&user, user.bootstrap().says("HTTP_PROXY"), "download-stalled");
    user.unset_env("OMO_DOWNLOAD_TIMEOUT_SECS");
    proxy.behave(Behaviour::Refuse);
    let hint = assert_degraded(&user, user.bootstrap().says("HTTP_PROXY"), "download-failed");
    proxy.behave(Behaviour::Serve);
    assert_heals(&user, &hint);
    assert_eq!((proxy.requests_for("ast-grep"), user.mirror.requests_for("ast-grep")), (3, 0));

    fs_err::remove_dir_all(user.layout().runtime()).unwrap();
    user.set_env("HTTP_PROXY", "");
    assert_heals(&user, &hint);
    assert_eq!(user.mirror.requests_for("ast-grep"), 1);
}

#[test]
fn an_https_address_goes_through_the_https_proxy() {
    let mut user = user();
    let proxy = FileServer::start(tools::tarballs());
    proxy.behave(Behaviour::Refuse);
    user.set_env("HTTPS_PROXY", proxy.url());
    user.set_env("npm_config_registry", user.mirror.url().replace("http:", "https:"));
    assert_degraded(&user, user.bootstrap().says("HTTPS_PROXY"), "download-failed");
    assert_eq!(proxy.requested(), [user.mirror.url().replace("http://", "")]);

    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    user.set_env("HTTPS_PROXY", format!("http://{}", silent.local_addr().unwrap()));
    user.set_env("OMO_DOWNLOAD_TIMEOUT_SECS", "1");
    assert_degraded(&user, user.bootstrap().says("HTTPS_PROXY"), "download-stalled");
}

// Elsewhere certificates come from the system alone.
#[cfg(target_os = "linux")]
#[test]
fn https_goes_through_a_connect_proxy_once_its_certificate_is_trusted() {
    use std::io::{BufRead, BufReader};

    let mut user = user();
    for name in ["site", "other"] {
        let request = format!(
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout {name}.key -out {name}.pem \
             -subj /CN={name} -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
        );
        user.run(tools::system("openssl"), &request.split(' ').collect::<Vec<_>>()).ok();
    }
    let mirror = user.mirror.url();
    let mut node = user.command(tools::system("node"));
    node.arg(tools::repository().join("tests/e2e/support/tls_proxy.js")).stdout(std::process::Stdio::piped());
    node.args(["site.key", "site.pem", mirror.rsplit(':').next().unwrap()]);
    let mut proxy = omo_host::process::Tree::spawn(node).unwrap();
    user.set_env("HTTPS_PROXY", BufReader::new(proxy.stdout().unwrap()).lines().next().unwrap().unwrap());
    // The mirror itself has no TLS, so only the tunnel leads to it.
    user.set_env("npm_config_registry", mirror.replace("http:", "https:"));

    user.set_env("SSL_CERT_FILE", user.project.join("other.pem"));
    let hint = assert_degraded(&user, user.bootstrap().says("certificate"), "download-failed");
    assert_eq!(user.mirror.requests_for("ast-grep"), 0);
    user.set_env("SSL_CERT_FILE", user.project.join("site.pem"));
    assert_heals(&user, &hint);
    assert_eq!(user.mirror.requests_for("ast-grep"), 1);
}

#[test]
fn the_registry_is_the_users_and_not_the_projects() {
    let mut user = user();
    let projects = FileServer::start(tools::tarballs());
    user.unset_env("npm_config_registry");
    write(user.home.join(".npmrc"), format!("registry={}/\n", user.mirror.url()));
    user.write("package.json", "{}");
    user.write(".npmrc", format!("registry={}/\n", projects.url()));
    user.bootstrap().ok();
    assert_eq!((user.mirror.requests_for("ast-grep"), projects.requested().len()), (1, 0));
}

#[test]
fn twenty_first_starts_at_once_download_once() {
    let user = user();
    thread::scope(|scope| {
        for _ in 0..20 {
            scope.spawn(|| user.bootstrap().ok());
        }
    });
    assert_usable(&user);
    assert_eq!(user.mirror.requests_for("ast-grep"), 1);
    assert_eq!(user.finished_bootstraps(), 20);
    assert_eq!(omo_host::files::children(&user.layout().binaries()), [user.binary().parent().unwrap()]);
}
