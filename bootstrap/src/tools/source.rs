//! Where a tool's archive is downloaded from.

use std::env;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use omo_host::Layout;
use reqwest::Url;

use super::identify::{self, one_line};
use super::settings::{NODE_MIRROR, REGISTRY};
use super::{Pin, Platform, Settings, Tool, lookup};
use crate::fault::{Fault, Reason};

const NODE_RELEASES: &str = "https://nodejs.org/dist";

pub(super) fn address(pin: &Pin, layout: &Layout, settings: &Settings) -> Result<Url, Fault> {
    let chosen = |variable: &str, value: &str| {
        // The value is not repeated, because it may hold a password.
        let detail = format!("{variable} is not an http or https address; correct it or unset it");
        web_address(value).ok_or_else(|| Fault::new(Reason::BadOverride, detail))
    };
    let mut address = match (pin.tool, &settings.registry) {
        (Tool::Node, _) => chosen(NODE_MIRROR, settings.node_mirror.as_deref().unwrap_or(NODE_RELEASES))?,
        (_, Some(registry)) => chosen(REGISTRY, registry)?,
        (_, None) => npms_registry(layout, settings).map_err(|cause| {
            let name = pin.tool.name();
            let detail = format!("{name} comes from npm's registry, but {cause:#}; set {REGISTRY} to its address");
            Fault::new(Reason::NoRegistry, detail)
        })?,
    };
    address.set_path(&format!("{}/{}", address.path().trim_end_matches('/'), pin.archive));
    Ok(address)
}

fn web_address(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|address| matches!(address.scheme(), "http" | "https"))
}

/// Asks the machine's npm, and then the pinned Node's.
fn npms_registry(layout: &Layout, settings: &Settings) -> Result<Url> {
    let pinned_node = Platform::current().and_then(|platform| Tool::Node.pin(platform)).ok();
    let pinned_npm = pinned_node.and_then(|pin| lookup::npm_beside(&pin.program_in(&pin.home(layout))));
    let mut first_failure = None;
    for npm in lookup::programs("npm", &settings.search_path).take(1).chain(pinned_npm) {
        match ask(&npm, settings).with_context(|| format!("{} did not name it", npm.display())) {
            Ok(registry) => return Ok(registry),
            Err(failure) => first_failure = first_failure.or(Some(failure)),
        }
    }
    Err(first_failure.unwrap_or_else(|| anyhow!("there is no npm to name it")))
}

fn ask(npm: &Path, settings: &Settings) -> Result<Url> {
    // npm is a script that looks for `node` on PATH.
    let search_path = npm.parent().into_iter().chain(settings.search_path.iter().map(AsRef::as_ref));
    // With `--global`, the open project's `.npmrc` has no say in which address omo calls.
    let arguments = ["config", "get", "registry", "--global", "--no-update-notifier", "--logs-max=0"];
    let output = identify::ask(npm, &arguments, Some(("PATH", env::join_paths(search_path)?)))?;
    ensure!(output.succeeded(), "{}", one_line(&without_addresses(&output.complaint())));
    output.stdout_text().lines().rev().find_map(web_address).context("its answer is not an http or https address")
}

/// Other programs' messages go to a log, and an address in them may hold a password.
pub(super) fn without_addresses(message: &str) -> String {
    let words = message.split_whitespace().map(|word| if word.contains("://") { "<address>" } else { word });
    words.collect::<Vec<_>>().join(" ")
}
