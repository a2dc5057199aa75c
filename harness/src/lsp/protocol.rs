//! What omo offers a server, and what it makes of the messages that a server sends unasked.

use std::collections::{HashMap, HashSet};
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

/// What a server has said of itself and of the open files.
#[derive(Default)]
pub struct Heard {
    /// `None` until it has answered `initialize`.
    pub capabilities: Option<Value>,
    pub registered: HashSet<String>,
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
    Uri::from_file_path(path).ok()
}

fn folders(launch: &Launch) -> Value {
    json!([{"uri": uri(&launch.root), "name": launch.root.file_name().unwrap_or_default().to_string_lossy()}])
}

pub fn initialize(launch: &Launch) -> Value {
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
                "symbol": {},
            },
            "textDocument": {
                "synchronization": {"didSave": true},
                "publishDiagnostics": {"versionSupport": true},
                "diagnostic": {"dynamicRegistration": true},
                "definition": {},
                "references": {},
                "rename": {"prepareSupport": true},
                "documentSymbol": {"hierarchicalDocumentSymbolSupport": true},
            },
        },
    })
}

pub fn settings(launch: &Launch) -> Value {
    launch.initialization.clone().unwrap_or_else(|| json!({}))
}

impl Heard {
    pub fn capability(&self, pointer: &str) -> Option<&Value> {
        self.capabilities.as_ref()?.pointer(pointer).filter(|value| !value.is_null() && **value != false)
    }

    pub fn answer(&mut self, Request { id, method, params }: Request, launch: &Launch) -> Response {
        let each = |list: &str| params[list].as_array().into_iter().flatten();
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
                let methods = each("registrations").filter_map(|it| it["method"].as_str());
                self.registered.extend(methods.filter(|it| [PULL, WATCH].contains(it)).map(str::to_owned));
                Value::Null
            }
            "workspace/workspaceFolders" => folders(launch),
            "workspace/applyEdit" => json!({"applied": false, "failureReason": "omo applies only edits it asked for"}),
            "client/unregisterCapability" | "window/workDoneProgress/create" | "window/showMessageRequest" => {
                Value::Null
            }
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
