//! Stands in for bash, winget or a program that waits. The `.answer` file beside it holds an exit code, then a reply.

use std::io::Write;
use std::process::Command;
use std::{env, fs, io};

use omo_host::lock::Lock;
use omo_host::process::{self, Tree};

fn main() -> io::Result<()> {
    let (own, arguments) = (env::current_exe()?, Vec::from_iter(env::args().skip(1)));
    let holder = || {
        let mut command = Command::new(&own);
        command.arg("hold");
        command
    };
    match arguments.first().map(String::as_str) {
        Some("detach") => process::detach(holder()),
        Some("own") => Tree::spawn(holder()).map(|_tree| wait_to_be_let_go()),
        Some("hold") => Lock::exclusive("alive.lock".as_ref()).map(|_held| wait_to_be_let_go()),
        _ => {
            let mut calls = fs::OpenOptions::new().create(true).append(true).open(own.with_extension("calls"))?;
            writeln!(calls, "{}", arguments.join(" "))?;
            let answer = fs::read_to_string(own.with_extension("answer"))?;
            let (code, reply) = answer.split_once('\n').unwrap_or_default();
            println!("{reply}");
            std::process::exit(code.parse::<u32>().map_err(io::Error::other)?.cast_signed())
        }
    }
}

fn wait_to_be_let_go() {
    for _ in (0..3000).take_while(|_| !std::path::Path::new("go").exists()) {
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
}
