//! How much network a thread's commands have.
//!
//! The sandbox state says `enabled` both for an open network and for one behind Codex's proxy, whose rules no call
//! carries. The proxy runs inside Codex, though, so a Codex that listens on no port has none.

use super::permissions::Permissions;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Network {
    Off,
    /// The command's own ports, behind a proxy that lets nothing out.
    PrivateLoopback,
    Open,
}

impl Network {
    /// `codex_listens` answers `None` when it cannot tell.
    pub fn of(permissions: &Permissions, codex_listens: impl FnOnce() -> Option<bool>) -> Self {
        match permissions {
            Permissions::Disabled => Self::Open,
            _ if !permissions.network_enabled() => Self::Off,
            _ if codex_listens() == Some(false) => Self::Open,
            _ => Self::PrivateLoopback,
        }
    }

    /// For `codex sandbox`. Left to itself it starts the proxy that is set on disk, even with the network disabled.
    pub fn flags(self) -> &'static [&'static str] {
        match self {
            Self::Off => &["--config=features.network_proxy=false", "--sandbox-state-disable-network"],
            Self::Open => &["--config=features.network_proxy=false"],
            Self::PrivateLoopback => &[
                "--config=features.network_proxy=true",
                r#"--config=default_permissions="omo""#,
                r#"--config=permissions.omo={extends=":workspace",network={enabled=true}}"#,
            ],
        }
    }
}

/// Whether a process listens on a TCP port.
#[cfg(target_os = "linux")]
pub fn listens(process: u32) -> Option<bool> {
    use std::fs;
    let open = fs::read_dir(format!("/proc/{process}/fd")).ok()?;
    let open: Vec<_> = open.flatten().filter_map(|file| fs::read_link(file.path()).ok()).collect();
    let table = |name: &str| fs::read_to_string(format!("/proc/{process}/net/{name}"));
    // The second table is missing where IPv6 is off.
    let sockets = table("tcp").ok()? + &table("tcp6").unwrap_or_default();
    let mut listening = listening_inodes(&sockets).map(|inode| format!("socket:[{inode}]"));
    (!open.is_empty()).then(|| listening.any(|socket| open.contains(&socket.into())))
}

#[cfg(target_os = "linux")]
fn listening_inodes(table: &str) -> impl Iterator<Item = &str> {
    const LISTEN: &str = "0A";
    table.lines().filter_map(|row| {
        let mut columns = row.split_whitespace();
        columns.nth(3).filter(|state| *state == LISTEN).and(columns.nth(5))
    })
}

#[cfg(windows)]
pub fn listens(process: u32) -> Option<bool> {
    let windows = std::path::PathBuf::from(std::env::var_os("SystemRoot")?);
    let mut netstat = std::process::Command::new(windows.join(r"System32\netstat.exe"));
    netstat.arg("-ano");
    let listed = omo_host::process::run(netstat, std::time::Duration::from_secs(10)).ok()?;
    listed.succeeded().then(|| listens_in_netstat(&listed.stdout_text(), process))?
}

/// A state's name is translated, so a listener is known by having no peer. Windows itself always has some.
#[cfg(any(windows, test))]
fn listens_in_netstat(table: &str, process: u32) -> Option<bool> {
    let owner = |row: &str| match row.split_whitespace().collect::<Vec<_>>()[..] {
        ["TCP", _, "0.0.0.0:0" | "[::]:0", .., owner] => owner.parse::<u32>().ok(),
        _ => None,
    };
    let owners: Vec<_> = table.lines().filter_map(owner).collect();
    (!owners.is_empty()).then(|| owners.contains(&process))
}

#[cfg(not(any(target_os = "linux", windows)))]
pub fn listens(process: u32) -> Option<bool> {
    let mut lsof = std::process::Command::new("/usr/sbin/lsof");
    lsof.args(["-nPw", "-FT", "-p", &process.to_string()]);
    let listed = omo_host::process::run(lsof, std::time::Duration::from_secs(10)).ok()?;
    listed.succeeded().then(|| listed.stdout_text().lines().any(|line| line == "TST=LISTEN"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn network(setting: &str, codex_listens: Option<bool>) -> Network {
        let profile = json!({"type": "managed", "file_system": {"type": "unrestricted"}, "network": setting});
        Network::of(&Permissions::read(&profile), || codex_listens)
    }

    #[test]
    fn is_open_only_when_codex_is_known_to_run_no_proxy() {
        assert_eq!(network("enabled", Some(false)), Network::Open);
        assert_eq!(network("enabled", Some(true)), Network::PrivateLoopback);
        assert_eq!(network("enabled", None), Network::PrivateLoopback);
        assert_eq!(network("restricted", Some(false)), Network::Off);
        assert_eq!(network("something new", Some(false)), Network::Off);
    }

    #[test]
    fn reads_netstat_in_any_language() {
        let table =
            "  TCP  127.0.0.1:3128  0.0.0.0:0  ABHÖREN  7\r\n  TCP  10.0.0.2:5000  10.0.0.1:443  HERGESTELLT  8\r\n";
        assert_eq!([7, 8].map(|process| listens_in_netstat(table, process)), [Some(true), Some(false)]);
        assert_eq!(listens_in_netstat("Active Connections", 7), None);
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn tells_a_process_that_listens_from_one_that_does_not() {
        let _port = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let mut cat = std::process::Command::new("cat");
        let mut other = cat.stdin(std::process::Stdio::piped()).stdout(std::process::Stdio::piped()).spawn().unwrap();
        // An echo shows that it has started, and so has closed its copy of our socket.
        std::io::Write::write_all(other.stdin.as_mut().unwrap(), b"x").unwrap();
        std::io::Read::read_exact(other.stdout.as_mut().unwrap(), &mut [0]).unwrap();
        assert_eq!((listens(std::process::id()), listens(other.id())), (Some(true), Some(false)));
        other.wait().unwrap();
    }
}
