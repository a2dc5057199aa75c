//! What omo offers a server, and what it makes of the messages that a server sends unasked.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::Instant;

use gen_lsp_types::Uri;
use lsp_server::{ErrorCode, Notification, Request, Response};
use serde_json::{Value, json};

use super::catalog::Launch;

pub const PULL: &str = "textDocument/diagnostic";
pub const WATCH: &str = "workspace/didChangeWatchedFiles";
/// rust-analyzer's word on whether it has loaded the project.
const STATUS: &str = "experimental/serverStatus";
/// Unless it is told that we know them all, a server calls a struct a class.
const SYMBOL_KINDS: u8 = 26;

/// What a server has said of itself and of the open files.
#[derive(Default)]
pub struct Heard {
    /// `None` until it has answered `initialize`.
    pub capabilities: Option<Value>,
    /// Each method and id, with the identifier that a pull must carry.
    registered: HashMap<(&'static str, String), Option<String>>,
    pub work_in_progress: HashSet<String>,
    /// Whether it says which version of a file its diagnostics are for.
    pub names_versions: bool,
    /// By open file. Nothing is kept for others.
    pub awaited: HashMap<PathBuf, Awaited>,
}

pub struct Awaited {
    pub version: i64,
    pub published: Option<(Instant, Value)>,
}

pub fn uri(path: &Path) -> Option<Uri> {
    let mut uri = Uri::from_file_path(path).ok()?;
    // Browsers leave these as they are, but the protocol follows RFC 3986, and so do strict servers.
    let escape = |path: String, mark: char| path.replace(mark, &format!("%{:02X}", mark as u8));
    uri.set_path(&"[]^|".chars().fold(uri.path().to_owned(), escape));
    Some(uri)
}

fn folders(launch: &Launch) -> Value {
    json!([{"uri": uri(&launch.root), "name": launch.root.file_name().unwrap_or_default().to_string_lossy()}])
}

pub fn initialize(launch: &Launch) -> Value {
    let kinds = json!({"valueSet": Vec::from_iter(1..=SYMBOL_KINDS)});
    json!({
        // In the sandbox our id names no process, and a server that cannot find it exits.
        "processId": null,
        "clientInfo": {"name": "omo"},
        "rootUri": uri(&launch.root),
        "workspaceFolders": folders(launch),
        "initializationOptions": settings(launch),
        "capabilities": {
            "general": {"positionEncodings": ["utf-16"]},
            "window": {"workDoneProgress": true},
            "experimental": {"serverStatusNotification": true},
            "workspace": {
                "configuration": true,
                "workspaceFolders": true,
                "workspaceEdit": {"documentChanges": true},
                "didChangeWatchedFiles": {"dynamicRegistration": true},
                "symbol": {"symbolKind": kinds},
            },
            "textDocument": {
                "synchronization": {"didSave": true},
                "publishDiagnostics": {"versionSupport": true},
                "diagnostic": {"dynamicRegistration": true},
                "definition": {},
                "references": {},
                "rename": {"prepareSupport": true},
                "documentSymbol": {"hierarchicalDocumentSymbolSupport": true, "symbolKind": kinds},
            },
        },
    })
}

pub fn settings(launch: &Launch) -> Value {
    launch.initialization.clone().unwrap_or_else(|| json!({}))
}

impl Heard {
    /// Takes the answer to `initialize`.
    pub fn begin(&mut self, result: &Value) {
        self.capabilities = Some(result["capabilities"].clone());
        if let Some(options) = self.capability("/diagnosticProvider").cloned() {
            self.register(PULL, &options["id"], &options);
        }
    }

    fn register(&mut self, method: &'static str, id: &Value, options: &Value) {
        self.registered.insert((method, id.to_string()), options["identifier"].as_str().map(str::to_owned));
    }

    pub fn has_registered(&self, method: &str) -> bool {
        self.registered.keys().any(|(registered, _)| *registered == method)
    }

    /// A server may split a file's diagnostics among several sources, and each is pulled by its identifier.
    pub fn diagnostic_sources(&self) -> BTreeSet<Option<String>> {
        self.registered.iter().filter(|((method, _), _)| *method == PULL).map(|(_, source)| source.clone()).collect()
    }

    pub fn capability(&self, pointer: &str) -> Option<&Value> {
        self.capabilities.as_ref()?.pointer(pointer).filter(|value| !value.is_null() && **value != false)
    }

    pub fn answer(&mut self, Request { id, method, params }: Request, launch: &Launch) -> Response {
        let each = |list: &str| params[list].as_array().into_iter().flatten();
        let followed = |it: &Value| [PULL, WATCH].into_iter().find(|method| it["method"] == *method);
        let result = match method.as_str() {
            "workspace/configuration" => {
                let settings = settings(launch);
                let section = |item: &Value| {
                    let names = item["section"].as_str().unwrap_or_default().split_terminator('.');
                    names.fold(&settings, |table, name| &table[name]).clone()
                };
                each("items").map(section).collect()
            }
            "client/registerCapability" => {
                for (method, it) in each("registrations").filter_map(|it| Some((followed(it)?, it))) {
                    self.register(method, &it["id"], &it["registerOptions"]);
                }
                Value::Null
            }
            "client/unregisterCapability" => {
                // The protocol's own spelling.
                for (method, it) in each("unregisterations").filter_map(|it| Some((followed(it)?, it))) {
                    self.registered.remove(&(method, it["id"].to_string()));
                }
                Value::Null
            }
            "workspace/workspaceFolders" => folders(launch),
            "workspace/applyEdit" => json!({"applied": false, "failureReason": "omo applies only edits it asked for"}),
            "window/workDoneProgress/create" | "window/showMessageRequest" => Value::Null,
            refresh if refresh.ends_with("/refresh") => Value::Null,
            _ => return Response::new_err(id, ErrorCode::MethodNotFound as i32, format!("omo has no {method}")),
        };
        Response::new_ok(id, result)
    }

    pub fn note(&mut self, Notification { method, params }: Notification) {
        match (method.as_str(), params["value"]["kind"].as_str()) {
            ("$/progress", Some("begin")) => self.set_working(params["token"].to_string(), true),
            ("$/progress", Some("end")) => self.set_working(params["token"].to_string(), false),
            (STATUS, _) => self.set_working(method, params["quiescent"] == false),
            ("textDocument/publishDiagnostics", _) => self.note_published(params),
            _ => {}
        }
    }

    fn set_working(&mut self, token: String, is_working: bool) {
        if is_working {
            self.work_in_progress.insert(token);
        } else {
            self.work_in_progress.remove(&token);
        }
    }

    fn note_published(&mut self, mut params: Value) {
        let version = params["version"].as_i64();
        self.names_versions |= version.is_some();
        let path = params["uri"].as_str().and_then(|uri| Uri::parse(uri).ok()?.to_file_path().ok());
        if let Some(awaited) = path.and_then(|path| self.awaited.get_mut(&path))
            && version.map_or(!self.names_versions, |version| version == awaited.version)
        {
            awaited.published = Some((Instant::now(), params["diagnostics"].take()));
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_uri_holds_only_what_rfc_3986_allows() {
        let path = Path::new("/app/[id]/a|b^ 100%#é.ts");
        let uri = uri(path).unwrap();
        assert_eq!(uri.as_str(), "file:///app/%5Bid%5D/a%7Cb%5E%20100%25%23%C3%A9.ts");
        assert_eq!(uri.to_file_path().unwrap(), path);
    }
}
