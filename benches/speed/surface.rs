//! Every command and tool that no other group times, in a usual project and in one ten times its size.

use std::cell::RefCell;
use std::time::Instant;

use serde_json::{Value, json};

use crate::measure::print_row;
use crate::support::{McpClient, User, write_program};

const RUNS: usize = 9;

struct Project {
    user: User,
    server: RefCell<McpClient>,
}

pub fn run() {
    for scale in [1, 10] {
        println!("  {} files, {} tasks, {} rules:", 300 * scale, 12 * scale, 20 * scale);
        let project = Project::new(scale);
        reading(&project);
        language_servers(&project);
        plans(&project);
        loops(&project, scale);
        notes(&project);
        amendments(&project);
    }
    let user = User::new().with_tools();
    let (install, uninstall) =
        (|| drop(user.omo(&["install", "--no-tui"]).ok()), || drop(user.omo(&["uninstall"]).ok()));
    time("omo install, with no download", uninstall, |_| install());
    time("omo bootstrap", || (), |_| drop(user.omo(&["bootstrap"]).ok()));
    time("omo uninstall", install, |_| uninstall());
}

fn reading(project: &Project) {
    for line in ["version", "completions bash", "survey", "rules", "rules src/1/m1.ts", "comments", "sg langs"] {
        project.command(line);
    }
    project.command("sg search console.log($A) -l ts");
    project.command("sg replace console.log($A) log($A) -l ts");
    project.command("visual image-diff a.png b.png");
    project.tool("repo_survey", json!({}));
    project.tool("rules_explain", json!({"path": "src/1/m1.ts"}));
    project.tool("ast_grep_search", json!({"pattern": "console.log($A)", "lang": "ts"}));
    project.tool("ast_grep_replace", json!({"pattern": "console.log($A)", "rewrite": "log($A)", "lang": "ts"}));
    project.tool("image_diff", json!({"reference": "a.png", "actual": "b.png"}));
    project.tool("tui_check", json!({"capture": "screen.txt"}));
}

/// A command starts its own server, and a tool finds one warm.
fn language_servers(project: &Project) {
    for line in ["status", "diagnostics src/1/m1.ts", "goto-definition src/1/m1.ts 1 rate", "symbols src/1/m1.ts"] {
        project.command(&format!("lsp {line}"));
    }
    project.tool("lsp_status", json!({}));
    for tool in ["lsp_diagnostics", "lsp_symbols"] {
        project.tool(tool, json!({"filePath": "src/1/m1.ts"}));
    }
    for tool in ["lsp_goto_definition", "lsp_find_references", "lsp_prepare_rename"] {
        project.tool(tool, json!({"filePath": "src/1/m1.ts", "line": 1, "symbol": "rate"}));
    }
    time(
        "lsp_rename",
        || (),
        |run| {
            project.call(
                "lsp_rename",
                json!({"filePath": "src/1/m1.ts", "line": 3, "character": 16, "newName": format!("n{run}")}),
            );
        },
    );
}

fn plans(project: &Project) {
    let start = || project.prompt("$start-work work");
    project.command("plan new");
    project.command("plan check work");
    project.tool("plan_check", json!({"plan": "work"}));
    let autopilot = || {
        project.user.omo(&["cancel"]);
        project.prompt("$autopilot");
    };
    time("plan_start", autopilot, |_| project.call("plan_start", json!({"plan": "work"})));
    start();
    for tool in ["task_start", "task_verify"] {
        let edit = || project.user.write("src/new.ts", fastrand::u64(..).to_string());
        time(&format!("{tool}, running `true` after an edit"), edit, |_| project.call(tool, json!({"task": "1"})));
    }
    project.tool("task_attest", json!({"task": "1", "gate": "cleanup", "note": "nothing is left"}));
    project.tool("run_status", json!({}));
    for line in ["status", "hud", "plan accept", "verify work"] {
        project.command(line);
    }
    time("run_end", start, |_| project.call("run_end", json!({"ending": "blocked", "reason": "no device"})));
    time("omo cancel", start, |_| project.omo("cancel"));
}

fn loops(project: &Project, scale: usize) {
    let goals: Vec<_> =
        (0..12 * scale).map(|number| json!({"title": format!("Goal {number}"), "checks": ["true"]})).collect();
    let start = || project.prompt("$ulw-loop tidy up");
    time("goals_declare", start, |_| project.call("goals_declare", json!({"goals": goals})));
    project.tool("goals_steer", json!({"kind": "annotate_ledger", "evidence": "a log", "rationale": "for later"}));
    let listed: String = (0..12 * scale).map(|number| format!(" --goal Goal{number}")).collect();
    time("omo ulw-loop create-goals", || (), |_| project.omo(&format!("ulw-loop create-goals --force Tidy{listed}")));
    for line in ["status", "complete-goals", "criteria --goal-id G001", "add-goal --title More --objective More"] {
        project.command(&format!("ulw-loop {line}"));
    }
    project.command("ulw-loop steer --kind annotate_ledger --evidence log --rationale later");
}

fn notes(project: &Project) {
    project.omo("wiki add Layout --content text");
    project.omo("decisions record Cents --rationale exact");
    write_program(project.user.program("claude"), "echo An answer");
    for line in ["wiki list", "wiki read layout", "decisions list", "notify log", "ask claude why"] {
        project.command(line);
    }
    project.tool("wiki_read", json!({"page": "layout"}));
}

/// What changes an earlier record, so each run gets a new one.
fn amendments(project: &Project) {
    for line in ["find-references src/1/m1.ts 1 rate", "prepare-rename src/1/m1.ts 1 rate"] {
        project.command(&format!("lsp {line}"));
    }
    let renamed = |run| project.omo(&format!("lsp rename src/2/m2.ts 3 f{} f{}", run * 100, run * 100 + 100));
    time("omo lsp rename", || (), renamed);
    project.command("wiki ingest Layout --content more");

    let ids = RefCell::new(Vec::new());
    let record = || {
        let ran = project.user.omo(&["decisions", "record", &fastrand::u64(..).to_string(), "--why", "x", "--json"]);
        ids.borrow_mut().push(ran.ok().json()["id"].as_str().unwrap().to_owned());
    };
    let id = || ids.borrow_mut().pop().unwrap();
    time("omo decisions void", record, |_| project.omo(&format!("decisions void {} --reason x", id())));
    let two = || (0..2).for_each(|_| record());
    time("omo decisions supersede", two, |_| project.omo(&format!("decisions supersede {} {} --reason x", id(), id())));
    time("decisions_amend", record, |_| {
        project.call("decisions_amend", json!({"action": "void", "id": id(), "reason": "x"}))
    });
}

/// `prepare` is not timed, and neither is the first run.
fn time(name: &str, prepare: impl Fn(), work: impl Fn(usize)) {
    let samples = (0..=RUNS).map(|run| {
        prepare();
        let started = Instant::now();
        work(run);
        started.elapsed()
    });
    print_row(&format!("  {name}"), samples.collect::<Vec<_>>().split_off(1));
}

impl Project {
    fn new(scale: usize) -> Self {
        let user = User::with_omo().with_language_servers();
        let function = |name: usize| {
            format!("// In cents.\nexport function f{name}(count: number) {{\n  return count * rate;\n}}\n")
        };
        let module = format!(
            "import {{ rate }} from '../rate';\n{}console.log(rate);\n",
            (0..30).map(function).collect::<String>()
        );
        (0..300 * scale).for_each(|number| user.write(&format!("src/{}/m{number}.ts", number % (15 * scale)), &module));
        user.write("src/rate.ts", "export const rate = 250;\n");
        user.write("tsconfig.json", "{}");
        for number in 0..20 * scale {
            user.write(
                &format!(".omo/rules/{number}.md"),
                format!("---\nglobs: src/{number}/**\n---\nRule {number}.\n"),
            );
        }
        let task = |number| format!("- [ ] {number}. Task {number}\n  References: src/{number}\n  Verify: `true`\n");
        user.write(".omo/plans/work.md", format!("## Todos\n{}", (1..=12 * scale).map(task).collect::<String>()));
        user.write("screen.txt", "│ a row of the screen │\n".repeat(24 * scale));
        for (name, shade) in [("a.png", 0), ("b.png", 1)] {
            let pixel = |x, y| image::Rgb([(x / 8) as u8, (y / 8) as u8, if x < 100 { shade } else { 9 }]);
            image::RgbImage::from_fn(1280, 720 * scale as u32, pixel).save(user.project.join(name)).unwrap();
        }
        user.sh("git add . && git -c gc.auto=0 -c maintenance.auto=false commit -qm Files").ok();
        for number in 0..5 * scale {
            user.write(&format!("src/{number}/m{number}.ts"), module.replace("count", "amount"));
        }
        Self { server: RefCell::new(user.mcp_server()), user }
    }

    #[track_caller]
    fn omo(&self, line: &str) {
        self.user.omo(&line.split(' ').collect::<Vec<_>>()).ok();
    }

    fn call(&self, tool: &str, arguments: Value) {
        let reply = self.server.borrow_mut().call(tool, arguments, self.user.hook_meta("s"));
        assert_ne!(reply["isError"], true, "{tool}: {reply}");
    }

    fn prompt(&self, prompt: &str) {
        self.call("hook", json!({"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": prompt}));
    }

    fn command(&self, line: &str) {
        time(&format!("omo {line}"), || (), |_| self.omo(line));
    }

    fn tool(&self, tool: &str, arguments: Value) {
        time(tool, || (), |_| self.call(tool, arguments.clone()));
    }
}
