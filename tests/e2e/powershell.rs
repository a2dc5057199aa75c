//! The Windows scripts and hints, through a real PowerShell 7. Shell scripts stand in for Windows programs.

use std::path::{Path, PathBuf};
use std::process::Command;

use omo_host::digest;
use omo_host::hint::Shell::PowerShell;
use serde_json::{Value, json};

use crate::support::{Ran, User, copy_tree, feed, read, run, tools, write, write_program};

const SESSION_START: &str = r#"{"hook_event_name":"SessionStart"}"#;

struct Machine {
    user: User,
    pwsh: PathBuf,
    home: PathBuf,
}

impl Machine {
    /// A Codex home with the plugin's scripts in it, and a local marketplace.
    fn new() -> Option<Self> {
        let (pwsh, user) = (tools::powershell()?, User::new());
        let machine = Self { home: user.scratch("O'Neil [하늘] $x"), user, pwsh };
        for folder in ["cached/bin", "market/plugin/bin"] {
            copy_tree(&tools::repository().join("plugin/bin"), &machine.home.join(folder));
        }
        let source = Value::from(machine.home.join("market").to_str());
        write(
            machine.home.join("config.toml"),
            format!("\u{feff}[marketplaces.sisyphuslabs]\r\nsource = {source}\r\n"),
        );
        Some(machine)
    }

    fn command(&self, line: &str) -> Command {
        let mut command = self.pwsh();
        command.args(["-Command", line]);
        command
    }

    fn pwsh(&self) -> Command {
        let mut command = self.user.command(&self.pwsh);
        command.arg("-NoProfile");
        command.env("POWERSHELL_TELEMETRY_OPTOUT", "1").env("POWERSHELL_UPDATECHECK", "Off");
        command.env("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1");
        command
    }

    fn binary(&self) -> PathBuf {
        self.home.join("plugins/data/omo-sisyphuslabs/bin/r1/omo.exe")
    }

    fn transcript(&self) -> String {
        read(self.home.join("plugins/data/omo-sisyphuslabs/bootstrap/ps-bootstrap.log"))
    }

    /// As `omo.cmd` calls it.
    fn first_start(&self, stage: &str, verb: &str, input: &str) -> Ran {
        let mut command = self.pwsh();
        command.args(["-NonInteractive", "-File"]).arg(self.home.join("cached/bin/first-start.ps1")).arg(stage);
        command.env("omo_home", &self.home).env("omo_binary", self.binary()).env("omo_release", "r1");
        command.env("omo_verb", verb).env("CARGO_HOME", self.home.join("cargo"));
        feed(command, input)
    }
}

#[test]
fn the_hook_command_passes_bytes_and_keeps_the_exit_code() {
    let Some(machine) = Machine::new() else { return };
    write_program(machine.home.join("cached/bin/omo.cmd"), "echo \"$*\"; cat; exit 7");
    let hooks: Value = serde_json::from_str(&read(tools::repository().join("plugin/hooks/hooks.json"))).unwrap();
    let mut command =
        machine.command(hooks["hooks"]["SessionStart"][0]["hooks"][0]["commandWindows"].as_str().unwrap());
    command.env("PLUGIN_ROOT", machine.home.join("cached"));
    let input = "测".repeat(20_000) + "\r\nno line end";
    let ran = feed(command, input.clone());
    assert!(ran.code == Some(7) && ran.stdout == format!("hook\n{input}"), "{ran}");
}

#[test]
fn only_the_binary_that_the_plugin_names_is_placed() {
    let Some(machine) = Machine::new() else { return };
    let shipped = machine.home.join("market/dist/win32-x64/omo.exe");
    write_program(&shipped, "exit 0");
    let release = format!("r1\r\n{}  win32-x64\r\n", digest::of_file(&shipped).unwrap());
    write(machine.home.join("cached/bin/release"), release);

    write_program(&shipped, "exit 0 # changed");
    let notice = machine.first_start("stand-in", "hook", SESSION_START).ok();
    assert!(notice.stdout.is_ascii() && notice.json()["systemMessage"].as_str().unwrap().contains("하늘"), "{notice}");
    assert!(machine.transcript().contains("Z degraded component=binary reason=sha256-mismatch detail=\""));
    assert!(!machine.binary().exists());

    write_program(&shipped, "exit 0");
    assert_eq!(machine.first_start("place", "mcp", "").ok().stdout, "");
    assert_eq!(read(machine.binary()), read(shipped));
}

#[test]
fn source_is_built_by_a_command_and_never_by_the_server() {
    let Some(machine) = Machine::new() else { return };
    write(machine.home.join("market/Cargo.toml"), "");
    machine.first_start("stand-in", "hook", SESSION_START).ok().says("building it needs Rust");

    let build = r#"mkdir -p "$CARGO_TARGET_DIR/release" && cp "$0.built" "$CARGO_TARGET_DIR/release/omo.exe""#;
    write_program(machine.home.join("cargo/bin/cargo.exe"), build);
    write_program(machine.home.join("cargo/bin/cargo.exe.built"), "exit 0");
    machine.first_start("place", "mcp", "").ok();
    let requests = [(Some(1), "initialize"), (None, "notifications/initialized"), (Some(2), "tools/list")];
    let lines = requests.map(|(id, method)| format!("{}\n", json!({ "id": id, "method": method })));
    let answers = machine.first_start("stand-in", "mcp", &lines.concat()).ok().json_lines();
    assert_eq!(answers[0]["result"]["serverInfo"]["name"], "omo-placeholder");
    assert_eq!(answers[1..], [json!({ "jsonrpc": "2.0", "id": 2, "result": { "tools": [] } })]);
    assert!(!machine.binary().exists());

    machine.first_start("place", "doctor", "").ok().says("Building omo r1");
    assert!(machine.binary().exists(), "{}", machine.transcript());
}

#[test]
fn hints_work_as_printed() {
    let Some(machine) = Machine::new() else { return };
    let [program, removed, moved] = ["it’s", "removed", "moved"].map(|name| machine.home.join(name));
    write_program(&program, "echo \"$CODEX_HOME\"");
    write(&removed, "");
    write(&moved, "mine");
    let hint = PowerShell.with_variable("CODEX_HOME", &machine.home, &PowerShell.program(&program));
    let hint = PowerShell.remove_then(&removed, &PowerShell.set_aside_then(&moved, &hint));
    assert_eq!(Path::new(run(machine.command(&hint)).ok().stdout.trim()), machine.home);
    assert!(!removed.exists() && read(moved.with_extension("mine")) == "mine");
}

#[test]
fn scripts_are_ascii_and_a_clone_has_the_same_line_ends_anywhere() {
    let user = User::new();
    let (origin, clone) = (user.scratch("origin"), user.scratch("clone"));
    copy_tree(&tools::repository().join("plugin/bin"), &origin);
    write(origin.join(".gitattributes"), read(tools::repository().join(".gitattributes")));
    let git = |arguments: &[&str]| {
        let mut command = user.command(tools::system("git"));
        command.args(["-c", "core.autocrlf=true", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]);
        command.args(arguments).current_dir(&origin);
        run(command).ok()
    };
    for arguments in [&["init"][..], &["add", "."], &["commit", "-m", "Add"], &["clone", ".", clone.to_str().unwrap()]]
    {
        git(arguments);
    }
    for file in omo_host::files::children(&tools::repository().join("plugin/bin")) {
        let cloned = read(clone.join(file.file_name().unwrap()));
        assert!(cloned.is_ascii() && cloned == read(&file), "{}", file.display());
        assert_eq!(cloned.contains('\r'), file.ends_with("omo.cmd"), "{}", file.display());
    }
}
