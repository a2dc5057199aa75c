//! Searching a gigabyte of transcripts, beside the ripgrep that ships with Codex.

use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::measure::{compare, time};
use crate::support::{User, read, say, shell, tools, write};

const SIZE: usize = 1 << 30;
const FILLER: &str = "FILLER";
const WORDS: &str = "the error in parser returns \"value\" when src/main.rs fn test passed\n let queue é C:\\tmp ok\n";

pub fn run() {
    let user = User::with_omo();
    let template = Template::record(&user);
    template.fill(&user, 5 << 20);
    let (mut server, meta) = (user.mcp_server(), user.hook_meta("s"));
    time("session_search, 5 MB, an absent word", 50, || {
        assert!(
            server.call("session_search", json!({"query": "xylophone"}), meta.clone()).to_string().contains("No match")
        );
    });

    template.fill(&user, SIZE);
    let rg = tools::codex().parent().unwrap().with_file_name("codex-path/rg");
    let sessions = user.codex_home.join("sessions");
    for (kind, word, is_found) in [
        ("a rare word", "quagga", true),
        ("an absent word", "xylophone", false),
        ("a common word", "error", true),
        ("a word of Codex's instructions", "collaborator", false),
        ("a JSON key", "turn_id", false),
    ] {
        let mut ours = || assert_eq!(user.omo(&["session", "search", word]).ok().stdout != "No match.\n", is_found);
        // Not to /dev/null, where ripgrep may stop at the first match. Long lines are left out, in its favour.
        let mut theirs = || drop(user.run(&rg, &["--no-ignore", "-iFI", "-M1", word, sessions.to_str().unwrap()]));
        compare(7, &mut [(&format!("1 GB, {kind}: omo"), &mut ours), (&format!("1 GB, {kind}: rg"), &mut theirs)]);
        print_memory(&user, word);
    }

    let output = json!({"type": "function_call_output", "output": "an error ".repeat(12 << 20)});
    write(sessions.join("long.jsonl"), json!({"type": "response_item", "payload": output}).to_string());
    time("the same and a line of 100 MB, an absent word", 7, || {
        user.omo(&["session", "search", "xylophone"]).ok().says("passed over a line");
    });
    print_memory(&user, "xylophone");
}

fn print_memory(user: &User, word: &str) {
    let flag = if cfg!(target_os = "macos") { "-l" } else { "-v" };
    let ran = user.run("/usr/bin/time", &[flag, tools::omo().to_str().unwrap(), "session", "search", word]).ok();
    println!("    omo: {}", ran.stderr.lines().find(|line| line.contains("imum resident set size")).unwrap().trim());
}

/// A transcript that the real Codex wrote: its opening, and one turn to repeat.
struct Template {
    opening: Vec<Value>,
    turn: Vec<Value>,
}

impl Template {
    fn record(user: &User) -> Self {
        user.write("out.txt", FILLER.repeat(20));
        user.model.script([shell("cat out.txt"), say(FILLER)]);
        user.exec(FILLER).ok();
        let files = walkdir::WalkDir::new(user.codex_home.join("sessions")).into_iter().flatten();
        let file = files.into_iter().find(|entry| entry.file_type().is_file()).unwrap();
        let mut opening: Vec<Value> =
            read(file.path()).lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        let turn = opening.split_off(opening.iter().position(|record| record["type"] == "turn_context").unwrap());
        Self { opening, turn }
    }

    /// Sessions of 1 to 100 turns, a minute apart, in place of those that are there.
    fn fill(&self, user: &User, size: usize) {
        let folder = user.codex_home.join("sessions");
        fs_err::remove_dir_all(&folder).unwrap();
        let (mut random, mut written) = (fastrand::Rng::with_seed(1), 0);
        let mut now = Timestamp::now() - SignedDuration::from_hours(24 * 365);
        let words: Vec<_> = WORDS.split(' ').collect();
        let [opening, turn] = [&self.opening, &self.turn].map(|records| timeless(records));
        for number in 0.. {
            let mut text = opening.replace("TIMESTAMP", &now.to_string());
            for index in 0..random.usize(1..=100) {
                now += SignedDuration::from_mins(1);
                let mut said: Vec<_> = (0..40).map(|_| words[random.usize(..words.len())]).collect();
                said.extend((index == 0 && number % 200 == 0).then_some("quagga"));
                let said = json!(said.join(" ")).to_string();
                let said = &said[1..said.len() - 1];
                // A script's result holds the command's output as JSON within JSON.
                let twice = json!(said).to_string();
                let nested = format!("\\\"{}", FILLER.repeat(20));
                let turn = turn.replace(&nested, &format!("\\\"{}", twice[1..twice.len() - 1].repeat(20)));
                text += &turn.replace("TIMESTAMP", &now.to_string()).replace(FILLER, said);
            }
            save(&folder.join(format!("{}/rollout-{number}.jsonl", now.strftime("%Y/%m/%d"))), &text, now);
            written += text.len();
            if written >= size {
                break;
            }
        }
    }
}

fn timeless(records: &[Value]) -> String {
    let line = |mut record: Value| {
        record["timestamp"] = json!("TIMESTAMP");
        format!("{record}\n")
    };
    records.iter().cloned().map(line).collect()
}

fn save(path: &Path, text: &str, modified: Timestamp) {
    write(path, text);
    std::fs::File::open(path).unwrap().set_modified(modified.try_into().unwrap()).unwrap();
}
