//! The user's arguments for `codex exec`. The checks must get the sandbox that the workers get, so whatever bears on it
//! becomes a setting that both are given, and what omo does not know is refused.

use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use clap::Parser;
use omo_host::{Layout, files};
use serde_json::json;

const SANDBOX_KEYS: [&str; 8] = [
    "sandbox_mode",
    "sandbox_workspace_write",
    "default_permissions",
    "permissions",
    "shell_environment_policy",
    "network_proxy",
    "projects",
    "windows",
];

#[derive(Debug, Default)]
pub struct Arguments {
    /// For `codex exec` and `codex app-server`.
    pub settings: Vec<String>,
    /// For `codex exec` alone.
    pub others: Vec<String>,
}

#[derive(Parser)]
#[command(no_binary_name = true, disable_help_flag = true)]
struct Flags {
    #[arg(short, long)]
    config: Vec<String>,
    #[arg(long)]
    enable: Vec<String>,
    #[arg(long)]
    disable: Vec<String>,
    #[arg(short, long, value_parser = ["read-only", "workspace-write", "danger-full-access"])]
    sandbox: Option<String>,
    #[arg(long)]
    full_auto: bool,
    #[arg(long, alias = "yolo")]
    dangerously_bypass_approvals_and_sandbox: bool,
    #[arg(short, long)]
    profile: Option<String>,
    #[arg(short, long)]
    model: Option<String>,
    #[arg(short, long)]
    image: Vec<PathBuf>,
    #[arg(long)]
    local_provider: Option<String>,
    #[arg(long)]
    oss: bool,
    #[arg(long)]
    ephemeral: bool,
    #[arg(long)]
    strict_config: bool,
    #[arg(long)]
    skip_git_repo_check: bool,
    #[arg(long)]
    dangerously_bypass_hook_trust: bool,
}

impl Arguments {
    pub fn read(layout: &Layout, words: &[String]) -> Result<Self> {
        let flags = Flags::try_parse_from(words).map_err(|error| {
            let cause = error.to_string().lines().next().unwrap_or_default().trim_start_matches("error: ").to_owned();
            anyhow!(
                "{cause} after `--`. omo passes on only what it can also give the checks' sandbox: --config, --enable, \
                 --disable, --sandbox, --model, --profile, --image and --oss. Most others have a --config form"
            )
        })?;
        if let Some(name) = &flags.profile {
            let profile = files::read_settings(&layout.codex_home().join(format!("{name}.config.toml")))?;
            let key = SANDBOX_KEYS.iter().find(|key| profile.contains(*key));
            ensure!(
                key.is_none(),
                "the profile {name} sets `{}`; give its settings with --config instead",
                key.unwrap_or(&"")
            );
        }
        let unconfined = flags.dangerously_bypass_approvals_and_sandbox;
        let sandbox = unconfined.then_some("danger-full-access").or(flags.sandbox.as_deref());
        let sandbox = sandbox.or(flags.full_auto.then_some("workspace-write"));
        let settings = (flags.config.iter().cloned())
            .chain(flags.enable.iter().map(|feature| format!("features.{feature}=true")))
            .chain(flags.disable.iter().map(|feature| format!("features.{feature}=false")))
            .chain(sandbox.map(|mode| format!("sandbox_mode={}", json!(mode))))
            .chain(unconfined.then(|| r#"approval_policy="never""#.to_owned()));

        let mut others = Vec::new();
        for image in &flags.image {
            others.push(format!("--image={}", std::path::absolute(image)?.display()));
        }
        let values = [("profile", &flags.profile), ("model", &flags.model), ("local-provider", &flags.local_provider)];
        others.extend(values.iter().filter_map(|(name, value)| Some(format!("--{name}={}", value.as_ref()?))));
        let switches = [
            ("--oss", flags.oss),
            ("--ephemeral", flags.ephemeral),
            ("--strict-config", flags.strict_config),
            ("--skip-git-repo-check", flags.skip_git_repo_check),
            ("--dangerously-bypass-hook-trust", flags.dangerously_bypass_hook_trust),
        ];
        others.extend(switches.iter().filter(|(_, is_on)| *is_on).map(|(name, _)| (*name).to_owned()));
        Ok(Self { settings: settings.map(|setting| format!("--config={setting}")).collect(), others })
    }
}
