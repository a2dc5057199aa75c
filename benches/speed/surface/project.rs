//! The project that is timed, and rows that hold every answer to what it should say.

use std::cell::RefCell;
use std::time::Instant;

use serde_json::{Value, json};

use crate::measure::print_row;
use crate::support::{McpClient, User};

pub const RUNS: usize = 9;

pub struct Project {
    pub user: User,
    /// 1 for the usual size.
    pub scale: usize,
    server: RefCell<McpClient>,
}

/// `prepare` is not timed, and neither is the first run.
pub fn time<T>(name: &str, prepare: impl Fn() -> T, work: impl Fn(T)) {
    let samples = (0..=RUNS).map(|_| {
        let prepared = prepare();
        let started = Instant::now();
        work(prepared);
        started.elapsed()
    });
    print_row(&format!("  {name}"), samples.collect::<Vec<_>>().split_off(1));
}

impl Project {
    pub fn new(scale: usize) -> Self {
        println!("  {} files, {} tasks, {} rules:", 300 * scale, 12 * scale, 20 * scale);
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
        Self { server: RefCell::new(user.mcp_server()), user, scale }
    }

    #[track_caller]
    pub fn omo(&self, line: &str, expected: &str) {
        self.user.omo(&line.split(' ').collect::<Vec<_>>()).ok().says(expected);
    }

    #[track_caller]
    pub fn call(&self, tool: &str, arguments: Value, expected: &str) {
        let reply = self.server.borrow_mut().call(tool, arguments, self.user.hook_meta("s"));
        let text = reply["content"][0]["text"].as_str().unwrap();
        assert!(reply["isError"] != true && text.contains(expected), "{tool}: expected {expected:?} in {reply}");
    }

    pub fn prompt(&self, prompt: &str) {
        self.call(
            "hook",
            json!({"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": prompt}),
            "additionalContext",
        );
    }

    #[track_caller]
    pub fn command(&self, line: &str, expected: &str) {
        time(&format!("omo {line}"), || (), |()| self.omo(line, expected));
    }

    #[track_caller]
    pub fn tool(&self, tool: &str, arguments: Value, expected: &str) {
        time(tool, || arguments.clone(), |arguments| self.call(tool, arguments, expected));
    }
}
