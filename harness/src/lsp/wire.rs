//! A server's three pipes, each on a thread of its own, so that a server that stops reading blocks nobody.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use lsp_server::Message;

use super::incoming::Incoming;
use crate::text;

const MAX_MESSAGE: usize = 32 << 20;
const MAX_UNREAD: usize = 256 << 20;
const MAX_HEADER_LINE: u64 = 4096;
const LAST_WORDS: usize = 400;

pub struct Outbox {
    queue: Sender<Vec<u8>>,
    unread: Arc<AtomicUsize>,
}

impl Outbox {
    pub fn to(mut pipe: impl Write + Send + 'static) -> Self {
        let (queue, queued) = mpsc::channel::<Vec<u8>>();
        let outbox = Self { queue, unread: Arc::default() };
        let unread = outbox.unread.clone();
        thread::spawn(move || {
            for bytes in queued.iter().take_while(|bytes| !bytes.is_empty() && pipe.write_all(bytes).is_ok()) {
                unread.fetch_sub(bytes.len(), Ordering::Relaxed);
            }
        });
        outbox
    }

    /// Never waits. A broken pipe shows on the reading side.
    pub fn send(&self, message: impl Into<Message>) {
        let mut bytes = Vec::new();
        if message.into().write(&mut bytes).is_ok() && !self.is_clogged() {
            self.unread.fetch_add(bytes.len(), Ordering::Relaxed);
            let _ = self.queue.send(bytes);
        }
    }

    /// Closes the pipe, once all that is queued has been written.
    pub fn close(&self) {
        let _ = self.queue.send(Vec::new());
    }

    pub fn is_clogged(&self) -> bool {
        self.unread.load(Ordering::Relaxed) > MAX_UNREAD
    }
}

/// `None` at the end. Skips what a login shell prints first, and refuses a length before anything is allocated for it.
pub fn read(pipe: &mut impl BufRead) -> io::Result<Option<Incoming>> {
    let mut length = None;
    let length = loop {
        let mut line = Vec::new();
        if pipe.by_ref().take(MAX_HEADER_LINE).read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
        let line = String::from_utf8_lossy(&line).to_lowercase();
        match length {
            Some(length) if line.trim().is_empty() => break length,
            Some(_) => {}
            None => length = line.split_once("content-length:").and_then(|(_, length)| length.trim().parse().ok()),
        }
    };
    if length > MAX_MESSAGE {
        return Err(io::Error::other(format!("a message over the limit of {} MB", MAX_MESSAGE >> 20)));
    }
    let mut body = vec![0; length];
    pipe.read_exact(&mut body)?;
    Ok(Some(Incoming::parse(body)?))
}

/// Drains a log, and yields its end once it closes.
pub fn last_words(pipe: impl Read + Send + 'static) -> Receiver<String> {
    let (sender, words) = mpsc::channel();
    thread::spawn(move || {
        let mut tail = std::collections::VecDeque::new();
        for byte in BufReader::new(pipe).bytes().map_while(Result::ok) {
            if tail.len() == LAST_WORDS {
                tail.pop_front();
            }
            tail.push_back(byte);
        }
        sender.send(text::line(&String::from_utf8_lossy(tail.make_contiguous()), LAST_WORDS))
    });
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_greeting_is_skipped_and_a_huge_length_is_refused() {
        let mut pipe =
            &b"Welcome\n\xffhiContent-Length: 14\r\nContent-Type: a/b\r\n\r\n{\"method\":\"a\"}Content-Length: 99999999999\r\n\r\n"[..];
        assert!(matches!(read(&mut pipe).unwrap(), Some(Incoming::Notification(it)) if it.method == "a"));
        assert!(read(&mut pipe).err().unwrap().to_string().contains("32 MB"));
    }
}
