//! A loopback server that can misbehave, as a mirror, a registry or a proxy.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

pub enum Reply {
    Whole(Vec<u8>),
    /// With no `Content-Length`.
    Unsized(Vec<u8>),
    /// In 15 pieces, over three seconds.
    Trickle(Vec<u8>),
    CutOff(Vec<u8>),
    StallHalfway(Vec<u8>),
    Silence,
    Status(u16),
}

pub struct Server {
    pub url: String,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Server {
    pub fn new(reply: Reply) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { url: format!("http://{}", listener.local_addr().unwrap()), requests: Arc::default() };
        let requests = server.requests.clone();
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                requests.lock().unwrap().push(head.join("\n"));
                // The client hangs up on a reply that it refuses.
                let _ = reply.send(&mut stream);
            }
        });
        server
    }

    /// The head of each request so far.
    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}

impl Reply {
    fn send(&self, stream: &mut TcpStream) -> io::Result<()> {
        let head = |status: u16, length: usize| format!("HTTP/1.1 {status} X\r\nContent-Length: {length}\r\n\r\n");
        match self {
            Self::Whole(body) => stream.write_all(&[head(200, body.len()).as_bytes(), body].concat())?,
            Self::Unsized(body) => stream.write_all(&[b"HTTP/1.1 200 X\r\n\r\n", &body[..]].concat())?,
            Self::Trickle(body) => {
                stream.write_all(head(200, body.len()).as_bytes())?;
                for piece in body.chunks(body.len() / 15) {
                    thread::sleep(Duration::from_millis(200));
                    stream.write_all(piece)?;
                }
            }
            Self::CutOff(body) | Self::StallHalfway(body) => {
                stream.write_all(&[head(200, body.len()).as_bytes(), &body[..body.len() / 2]].concat())?;
            }
            Self::Status(status) => stream.write_all(head(*status, 0).as_bytes())?,
            Self::Silence => {}
        }
        if matches!(self, Self::StallHalfway(_) | Self::Silence) {
            io::copy(stream, &mut io::sink())?;
        }
        Ok(())
    }
}

/// A port that refuses connections. It is one end of a live connection, so no other test can listen on it.
pub struct ClosedPort {
    pub address: String,
    _held: (TcpListener, TcpStream),
}

impl ClosedPort {
    pub fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let stream = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        Self { address: stream.local_addr().unwrap().to_string(), _held: (listener, stream) }
    }
}
