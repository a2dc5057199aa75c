//! What omo adds to a language server, and what it costs where there is none.

use std::io::{BufReader, Write};
use std::process::{ChildStdin, ChildStdout, Stdio};

use lsp_server::{Message, Notification, Request};
use omo_host::process::Tree;
use serde_json::{Value, json};

use crate::measure::{compare, time};
use crate::support::{Editor, User, tools};

const SOURCE: &str = "int one;\nint get(void) { return one; }\n";

pub fn run() {
    let user = User::with_omo().with_language_servers();
    let mut editor = Editor::new(&user);
    editor.prompt();
    print_memory("Idle MCP server", &user);
    for file in ["notes.txt", "main.go"] {
        time(&format!("Edit of {file}, with no server: both hooks and the write"), 300, || {
            drop(editor.patch(&[(file, "x")]))
        });
    }

    editor.patch_and_wait(&[("a.c", SOURCE)]);
    let uri = url::Url::from_file_path(user.project.join("a.c")).unwrap().to_string();
    let mut direct = Direct::open(&user, &uri);
    let position = json!({"textDocument": {"uri": uri}, "position": {"line": 1, "character": 23}});
    let mut ask_directly = || assert!(direct.request("textDocument/definition", position.clone())[0].is_object());
    let mut ask_omo = || {
        let at = json!({"filePath": "a.c", "line": 2, "character": 23});
        assert!(editor.server.call("lsp_goto_definition", at, editor.meta.clone()).to_string().contains("a.c:1"));
    };
    compare(
        300,
        &mut [("Definition from a warm clangd, directly", &mut ask_directly), ("The same through omo", &mut ask_omo)],
    );

    for (file, error) in [("b.c", "int a = missing"), ("b.ts", "missing"), ("b.py", "missing")] {
        editor.patch_and_wait(&[(file, "\n")]);
        let mut edits = 0;
        time(&format!("Edit that adds an error to {file}, with a warm server"), 30, || {
            edits += 1;
            editor.patch(&[(file, &format!("{error}{edits};\n"))]);
        });
    }
}

fn print_memory(name: &str, user: &User) {
    let (system, binary) = (sysinfo::System::new_all(), user.binary());
    let server = system.processes().values().find(|process| process.exe() == Some(&binary)).unwrap();
    println!("  {name:<62}{:>10.2} MB resident", server.memory() as f64 / 1e6);
}

/// clangd with nothing in between.
struct Direct {
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    _process: Tree,
}

impl Direct {
    fn open(user: &User, uri: &str) -> Self {
        let mut command = user.command(tools::system("clangd"));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut tree = Tree::spawn(command).unwrap();
        let mut direct =
            Self { input: tree.stdin().unwrap(), output: BufReader::new(tree.stdout().unwrap()), _process: tree };
        direct.request("initialize", json!({"capabilities": {}}));
        let document = json!({"textDocument": {"uri": uri, "languageId": "c", "version": 1, "text": SOURCE}});
        direct.send(Notification::new("textDocument/didOpen".into(), document).into());
        direct
    }

    fn send(&mut self, message: Message) {
        let mut bytes = Vec::new();
        message.write(&mut bytes).unwrap();
        self.input.write_all(&bytes).unwrap();
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(Request::new(1.into(), method.into(), params).into());
        loop {
            if let Message::Response(response) = Message::read(&mut self.output).unwrap().unwrap() {
                return response.response_result.unwrap();
            }
        }
    }
}
