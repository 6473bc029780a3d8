//! Stand-ins for what lies between a client and its server.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::{Arc, Mutex},
    thread,
};

/// A loopback listener that takes one request per connection.
pub struct Peer {
    pub url: String,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Peer {
    /// `answer` gets each request with its number from 0. An empty answer cuts the connection.
    pub fn start(answer: impl Fn(usize, &str) -> String + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let peer = Self { url: format!("http://{}", listener.local_addr().unwrap()), requests: Arc::default() };
        let requests = peer.requests.clone();
        thread::spawn(move || {
            for (number, connection) in listener.incoming().enumerate() {
                let mut connection = connection.unwrap();
                let request = read_request(&connection);
                requests.lock().unwrap().push(request.clone());
                let _ = connection.write_all(answer(number, &request).as_bytes());
            }
        });
        peer
    }

    /// Passes requests on to the server at `address`, and loses the answers for which `loses` holds.
    pub fn lossy(address: &str, loses: impl Fn(usize) -> bool + Send + 'static) -> Self {
        let address = address.to_owned();
        Self::start(move |number, request| {
            let answer = forward(&address, request);
            if loses(number) { String::new() } else { answer }
        })
    }

    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}

/// The answer of the server at `address`.
pub fn forward(address: &str, request: &str) -> String {
    let mut server = TcpStream::connect(address).unwrap();
    server.write_all(request.replacen("\r\n", "\r\nconnection: close\r\n", 1).as_bytes()).unwrap();
    std::io::read_to_string(server).unwrap()
}

/// `head` is the status, and any further header lines.
pub fn answer(head: &str, body: &str) -> String {
    format!("HTTP/1.1 {head}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}", body.len())
}

fn read_request(connection: &TcpStream) -> String {
    let mut reader = BufReader::new(connection);
    let mut request = String::new();
    while !request.ends_with("\r\n\r\n") && reader.read_line(&mut request).unwrap() > 0 {}
    let length = request.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    reader.take(length.unwrap_or(0)).read_to_string(&mut request).unwrap();
    request
}
