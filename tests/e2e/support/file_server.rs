//! A loopback web server for downloads and git, which misbehaves on request.
//!
//! It works on the bare socket, because an HTTP library will not send a broken response.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

use fs_err::File;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Behaviour {
    Serve,
    /// Answers 503.
    Refuse,
    /// Sends half of the file, then nothing, until the behaviour changes.
    Stall,
    /// Sends half of the file and hangs up.
    CutOff,
    /// Sends the right number of bytes, one of them wrong.
    Corrupt,
}

pub struct FileServer {
    address: SocketAddr,
    site: Arc<Site>,
}

struct Site {
    root: PathBuf,
    behaviour: Mutex<Behaviour>,
    requested: Mutex<Vec<String>>,
    closed: AtomicBool,
}

impl FileServer {
    /// Serves `root`, also as an HTTP proxy and at the addresses that an npm registry gives to tarballs.
    pub fn start(root: impl Into<PathBuf>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let site = Arc::new(Site {
            root: root.into(),
            behaviour: Behaviour::Serve.into(),
            requested: Mutex::default(),
            closed: false.into(),
        });
        let served = site.clone();
        thread::spawn(move || {
            while let Ok((stream, _)) = listener.accept()
                && !served.closed.load(Ordering::SeqCst)
            {
                let site = served.clone();
                thread::spawn(move || site.answer(stream));
            }
        });
        Self { address, site }
    }

    /// With no slash at the end.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn behave(&self, behaviour: Behaviour) {
        *self.site.behaviour.lock().unwrap() = behaviour;
    }

    /// The target of each request so far. A request to a proxy has a whole URL.
    pub fn requested(&self) -> Vec<String> {
        self.site.requested.lock().unwrap().clone()
    }

    pub fn requests_for(&self, part_of_target: &str) -> usize {
        self.requested().iter().filter(|target| target.contains(part_of_target)).count()
    }
}

impl Drop for FileServer {
    fn drop(&mut self) {
        self.behave(Behaviour::Refuse);
        self.site.closed.store(true, Ordering::SeqCst);
        // Wakes the listener, so that it sees the flag.
        let _ = TcpStream::connect(self.address);
    }
}

impl Site {
    fn answer(&self, mut stream: TcpStream) -> io::Result<()> {
        let head: Vec<_> =
            BufReader::new(&stream).lines().map_while(Result::ok).take_while(|it| !it.is_empty()).collect();
        let Some(target) = head.first().and_then(|line| line.split(' ').nth(1)) else { return Ok(()) };
        let behaviour = self.behaviour();
        self.requested.lock().unwrap().push(target.to_owned());
        if behaviour == Behaviour::Refuse {
            return send_head(&mut stream, "503 Service Unavailable", 0);
        }
        let path = file_for(&self.root, target);
        if !path.is_file() {
            return send_head(&mut stream, "404 Not Found", 0);
        }

        let mut file = File::open(path)?;
        let length = file.metadata()?.len();
        send_head(&mut stream, "200 OK", length)?;
        io::copy(&mut (&mut file).take(length / 2), &mut stream)?;
        match behaviour {
            Behaviour::CutOff => return Ok(()),
            Behaviour::Stall => {
                while self.behaviour() == Behaviour::Stall {
                    thread::sleep(std::time::Duration::from_millis(10));
                }
            }
            Behaviour::Corrupt => {
                let mut byte = [0];
                file.read_exact(&mut byte)?;
                stream.write_all(&[!byte[0]])?;
            }
            Behaviour::Serve | Behaviour::Refuse => {}
        }
        io::copy(&mut file, &mut stream).map(drop)
    }

    fn behaviour(&self) -> Behaviour {
        *self.behaviour.lock().unwrap()
    }
}

fn send_head(stream: &mut TcpStream, status: &str, length: u64) -> io::Result<()> {
    stream.write_all(format!("HTTP/1.1 {status}\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n").as_bytes())
}

fn file_for(root: &Path, target: &str) -> PathBuf {
    let target = target.split('?').next().unwrap_or_default();
    let path = target.trim_start_matches("http://").split_once('/').map_or("", |(_host, path)| path);
    match path.split('/').collect::<Vec<_>>()[..] {
        [.., scope, _package, "-", file] => root.join(format!("{}-{file}", scope.trim_start_matches('@'))),
        _ => root.join(path),
    }
}
