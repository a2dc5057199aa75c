//! Stands in for bash, winget, cargo or a program that waits. The `.answer` file beside it holds an exit code, then a
//! reply. The `.built` file is what it builds.

use std::io::Write;
use std::path::Path;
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
            if arguments.first().is_some_and(|verb| verb == "build") {
                build(&own.with_extension("built"))?;
            }
            let answer = fs::read_to_string(own.with_extension("answer"))?;
            let (code, reply) = answer.split_once('\n').unwrap_or_default();
            println!("{reply}");
            std::process::exit(code.parse::<u32>().map_err(io::Error::other)?.cast_signed())
        }
    }
}

fn build(result: &Path) -> io::Result<()> {
    wait_to_be_let_go();
    let folder = Path::new(&env::var("CARGO_TARGET_DIR").map_err(io::Error::other)?).join("release");
    fs::create_dir_all(&folder)?;
    fs::rename(result, folder.join("omo.exe"))
}

fn wait_to_be_let_go() {
    for _ in (0..3000).take_while(|_| !Path::new("go").exists()) {
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
}
