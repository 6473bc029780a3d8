//! One connection of a reader or onlooker, on any transport.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    net::TcpStream,
};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio_tungstenite::tungstenite::{self, Message, WebSocket};

use crate::support::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Transport {
    Poll,
    Events,
    WebSocket,
}

pub const TRANSPORTS: [Transport; 3] = [Transport::Poll, Transport::Events, Transport::WebSocket];

pub enum Line {
    /// With the part of the body that has not been given out.
    Http {
        input: BufReader<TcpStream>,
        head: String,
        unread: String,
    },
    WebSocket(Box<WebSocket<TcpStream>>),
}

impl Line {
    /// Reads the mailbox `me`. A poll takes one message, and waits for longer than a test would.
    #[track_caller]
    pub fn open(server: &Server, transport: Transport, token: &str, query: &str) -> Self {
        Self::try_open(server.address(), transport, &format!("me/messages?token={token}&{query}"), "").unwrap()
    }

    pub fn try_open(address: &str, transport: Transport, target: &str, headers: &str) -> io::Result<Self> {
        let files = getrlimit(Resource::Nofile);
        let _ = setrlimit(Resource::Nofile, Rlimit { current: files.maximum, ..files });
        let mut stream = TcpStream::connect(address)?;
        stream.set_read_timeout(Some(PATIENCE))?;
        let target = format!("/v1/mailboxes/{target}");
        let (query, accept) = match transport {
            Transport::Poll => ("&wait=120s&max=1", "*/*"),
            Transport::Events => ("", "text/event-stream"),
            Transport::WebSocket => {
                let opened = tungstenite::client(format!("ws://{address}{target}"), stream);
                return Ok(Self::WebSocket(Box::new(opened.map_err(|error| io::Error::other(error.to_string()))?.0)));
            }
        };
        stream.write_all(
            format!("GET {target}{query} HTTP/1.1\r\nHost: x\r\nAccept: {accept}\r\n{headers}\r\n").as_bytes(),
        )?;
        Ok(Self::Http { input: BufReader::new(stream), head: String::new(), unread: String::new() })
    }

    /// The status line and headers, in lower case.
    pub fn head(&mut self) -> io::Result<&str> {
        let Self::Http { input, head, .. } = self else { panic!("this is a WebSocket") };
        while !head.ends_with("\r\n\r\n") {
            *head += &read_line(input)?.to_lowercase();
        }
        Ok(head)
    }

    /// The next event of a stream, whole; or all of another body; or a frame's text.
    pub fn block(&mut self) -> io::Result<String> {
        if let Self::WebSocket(socket) = self {
            return Ok(match socket.read().map_err(io::Error::other)? {
                Message::Close(frame) => json!({"closed": frame.map(|frame| u16::from(frame.code))}).to_string(),
                Message::Text(text) => text.to_string(),
                _ => ": ping".to_owned(),
            });
        }
        let length = self.head()?.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
        let Self::Http { input, unread, .. } = self else { unreachable!() };
        if let Some(length) = length {
            return read_text(input, length);
        }
        while !unread.contains("\n\n") {
            match usize::from_str_radix(read_line(input)?.trim(), 16).unwrap() {
                0 => return Err(io::ErrorKind::UnexpectedEof.into()),
                length => *unread += &read_text(input, length + 2)?[..length],
            }
        }
        Ok(unread.drain(..unread.find("\n\n").unwrap() + 2).collect())
    }

    /// The next message with its cursor, or gap, or problem.
    pub fn try_next(&mut self) -> io::Result<Value> {
        loop {
            let block = self.block()?;
            let data: Vec<_> = block.lines().filter_map(|line| line.strip_prefix("data: ")).collect();
            let Ok(mut value) =
                serde_json::from_str::<Value>(&if data.is_empty() { block.clone() } else { data.join("\n") })
            else {
                continue;
            };
            if let Some(mut message) = value.pointer_mut("/messages/0").map(Value::take) {
                message["cursor"] = value["cursor"].take();
                return Ok(message);
            }
            return Ok(value);
        }
    }

    #[track_caller]
    pub fn next(&mut self) -> Value {
        self.try_next().unwrap()
    }

    pub fn say(&mut self, frame: impl ToString) -> io::Result<()> {
        let Self::WebSocket(socket) = self else { panic!("this is not a WebSocket") };
        socket.send(Message::text(frame.to_string())).map_err(io::Error::other)
    }

    /// Expects a problem, and on a WebSocket the close that goes with it.
    #[track_caller]
    pub fn refused(&mut self, status: u16, code: &str) -> Value {
        let problem = self.next();
        assert!(problem["status"] == status && problem["code"] == code, "expected `{code}`: {problem}");
        if matches!(self, Self::WebSocket(_)) {
            assert_eq!(self.next()["closed"], 4000 + status);
        }
        problem
    }
}

fn read_line(input: &mut impl BufRead) -> io::Result<String> {
    let mut line = String::new();
    input.read_line(&mut line)?;
    if line.ends_with('\n') { Ok(line) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}

fn read_text(input: &mut impl Read, length: usize) -> io::Result<String> {
    let mut bytes = vec![0; length];
    input.read_exact(&mut bytes)?;
    String::from_utf8(bytes).map_err(io::Error::other)
}
