//! What Windows needs to start a program that outlives this one.

use std::io;
use std::os::windows::process::CommandExt;
use std::process::Command;

const CREATE_NEW_PROCESS_GROUP: u32 = 0x0000_0200;
const CREATE_BREAKAWAY_FROM_JOB: u32 = 0x0100_0000;
/// A hidden console, which its children share. With no console at all, each of them would open a window.
const CREATE_NO_WINDOW: u32 = 0x0800_0000;
const HANDLE_FLAG_INHERIT: u32 = 1;
/// Handles are multiples of four, given out from the lowest.
const HIGHEST_HANDLE: usize = 0x2000;

#[link(name = "kernel32")]
unsafe extern "system" {
    fn SetHandleInformation(handle: usize, mask: u32, flags: u32) -> i32;
}

pub fn detach(mut command: Command) -> io::Result<()> {
    // A child gets every handle that we inherited, and each shell above us may have added its own copy of the pipes.
    for handle in (4..=HIGHEST_HANDLE).step_by(4) {
        // SAFETY: the call changes one flag, and fails on a number that is no handle.
        unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
    let flags = CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP;
    // A job may forbid leaving it.
    command
        .creation_flags(flags | CREATE_BREAKAWAY_FROM_JOB)
        .spawn()
        .or_else(|_| command.creation_flags(flags).spawn())?;
    Ok(())
}
