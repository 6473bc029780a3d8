//! A webhook receiver on loopback, which may misbehave in any way that its test writes.

use std::{
    collections::BTreeMap,
    io::{self, BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::{Arc, Mutex, Weak},
    thread,
    time::{Duration, Instant},
};

use rustix::net;

use crate::{Port, eventually};

/// One request, as it arrived.
#[derive(Clone, Debug)]
pub struct Received {
    /// How many requests came before it.
    pub place: usize,
    pub at: Instant,
    /// Such as `POST /hook HTTP/1.1`.
    pub line: String,
    /// By lower-case name.
    pub headers: BTreeMap<String, String>,
    pub body: String,
}

#[derive(Default)]
struct Seen {
    connections: usize,
    requests: Vec<Received>,
}

/// Stops accepting when it is dropped.
pub struct Receiver {
    socket: TcpListener,
    seen: Arc<Mutex<Seen>>,
}

impl Receiver {
    /// Refuses connections until [`open`](Self::open). It holds its port meanwhile, so nobody else can get them.
    pub fn down() -> Self {
        Self { socket: Port::reserve().socket.into(), seen: Arc::default() }
    }

    /// Answers each request through `answer`, on a thread of its own, and then closes the connection.
    pub fn start(answer: impl Fn(&Received, &mut TcpStream) -> io::Result<()> + Send + Sync + 'static) -> Self {
        let receiver = Self::down();
        receiver.open(answer);
        receiver
    }

    /// Answers every request with this status.
    pub fn answering(status: u16) -> Self {
        Self::start(move |_, stream| respond(stream, status, &[]))
    }

    pub fn open(&self, answer: impl Fn(&Received, &mut TcpStream) -> io::Result<()> + Send + Sync + 'static) {
        net::listen(&self.socket, 128).unwrap();
        self.socket.set_nonblocking(true).unwrap();
        let (socket, seen, answer) = (self.socket.try_clone().unwrap(), Arc::downgrade(&self.seen), Arc::new(answer));
        thread::spawn(move || {
            while let Some(shared) = seen.upgrade() {
                let Ok((mut stream, _)) = socket.accept() else {
                    thread::sleep(Duration::from_millis(2));
                    continue;
                };
                shared.lock().unwrap().connections += 1;
                let (seen, answer) = (seen.clone(), answer.clone());
                // An error means that the sender hung up, which is its right.
                thread::spawn(move || answer(&receive(&stream, &seen)?, &mut stream));
            }
        });
    }

    pub fn port(&self) -> u16 {
        self.socket.local_addr().unwrap().port()
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/hook", self.port())
    }

    pub fn connections(&self) -> usize {
        self.seen.lock().unwrap().connections
    }

    pub fn requests(&self) -> Vec<Received> {
        self.seen.lock().unwrap().requests.clone()
    }

    /// Waits for the request at this place, counted from 0.
    #[track_caller]
    pub fn request(&self, place: usize) -> Received {
        eventually("the receiver gets a request", || self.seen.lock().unwrap().requests.get(place).cloned())
    }
}

fn receive(stream: &TcpStream, seen: &Weak<Mutex<Seen>>) -> io::Result<Received> {
    stream.set_nonblocking(false)?;
    let mut reader = BufReader::new(stream);
    let mut lines = reader.by_ref().lines();
    let line = lines.next().ok_or(io::ErrorKind::UnexpectedEof)??;
    let mut headers = BTreeMap::new();
    for header in lines {
        let header = header?;
        let Some((name, value)) = header.split_once(':') else { break };
        headers.insert(name.to_lowercase(), value.trim().to_owned());
    }
    let length = headers.get("content-length").map_or(0, |length| length.parse().unwrap());
    let body = io::read_to_string(reader.take(length))?;
    let seen = seen.upgrade().ok_or(io::ErrorKind::NotConnected)?;
    let requests = &mut seen.lock().unwrap().requests;
    let request = Received { place: requests.len(), at: Instant::now(), line, headers, body };
    requests.push(request.clone());
    Ok(request)
}

/// Writes an answer without a body.
pub fn respond(stream: &mut TcpStream, status: u16, headers: &[(&str, &str)]) -> io::Result<()> {
    let headers: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    let answer = format!("HTTP/1.1 {status} Status\r\n{headers}Content-Length: 0\r\nConnection: close\r\n\r\n");
    stream.write_all(answer.as_bytes())
}
