//! What the standards of HTTP, event streams and WebSockets ask, and common clients do not show.

use std::{
    io::{Read, Write},
    net::{Shutdown, TcpStream},
};

use super::*;

#[test]
fn a_client_that_shuts_its_side_after_its_last_request_gets_the_answer() {
    let server = serve(&[]);
    for _ in 0..10 {
        let stream = write_request(&server, "POST /v1/mailboxes/m/messages", "Content-Length: 2\r\n\r\n{}");
        stream.shutdown(Shutdown::Write).unwrap();
        assert!(read_answer(stream).starts_with("HTTP/1.1 201"));
    }
}

#[test]
fn a_resumed_event_stream_repeats_its_last_id_before_its_first_empty_line() {
    let server = serve(&[]);
    let cursor = server.admin().poll("m", "peek=true")["cursor"].take();
    let target = format!("m/messages?peek=true&token={}", token(&server, "mailboxes/m:watch"));
    let opening = |id: &str| {
        let header = format!("Last-Event-ID: {id}\r\n");
        Line::try_open(server.address(), Transport::Events, &target, &header).unwrap().block().unwrap()
    };
    assert!(opening(text(&cursor)).ends_with(&format!("\nid: {}\n\n", text(&cursor))));
    assert!(opening("").starts_with("retry: ") && !opening("").contains("id:"));
}

#[test]
fn a_reader_that_refuses_event_streams_gets_none() {
    let server = serve(&[]);
    let reader = server.admin().with_header("Accept", "application/json, text/event-stream; q=0");
    assert_eq!(reader.poll("m", "ack=")["messages"], json!([]));
}

fn shake_hands(server: &Server, version: u8) -> (String, TcpStream) {
    let rest = format!(
        "Connection: keep-alive, Upgrade\r\nUpgrade: WebSocket\r\nSec-WebSocket-Version: {version}\r\n\
         Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\nSec-WebSocket-Extensions: permessage-deflate\r\n\r\n"
    );
    let (mut stream, mut head) = (TcpStream::connect(server.address()).unwrap(), String::new());
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    let token = token(server, "mailboxes/m:read");
    write!(stream, "GET /v1/mailboxes/m/messages?ack=&token={token} HTTP/1.1\r\nHost: x\r\n{rest}").unwrap();
    while !head.ends_with("\r\n\r\n") {
        head.push(take(&mut stream, 1)[0].into());
    }
    (head, stream)
}

fn take(stream: &mut TcpStream, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    stream.read_exact(&mut bytes).unwrap();
    bytes
}

#[test]
fn a_websocket_of_another_version_is_told_which_one_is_spoken() {
    let (head, _) = shake_hands(&serve(&[]), 8);
    assert!(head.starts_with("HTTP/1.1 400") && head.contains("sec-websocket-version: 13\r\n"), "{head}");
}

#[test]
fn a_websocket_takes_fragments_with_a_ping_between_them_and_returns_a_close() {
    let server = serve(&[]);
    let (head, mut stream) = shake_hands(&server, 13);
    assert!(head.contains("s3pPLMBiTxaQ9kYGzzhZRbK+xOo=") && !head.contains("deflate"), "{head}");
    let message = server.admin().send_message("m", json!(1));
    let length = take(&mut stream, 2)[1];
    assert!(length < 126 && String::from_utf8(take(&mut stream, length.into())).unwrap().contains(&message));

    // A mask of zeros leaves the bytes as they are.
    let frame = |first: u8, bytes: &[u8]| [&[first, 0x80 | bytes.len() as u8, 0, 0, 0, 0], bytes].concat();
    let rest = format!(r#": "{message}"}}"#);
    stream.write_all(&[frame(0x01, br#"{"id""#), frame(0x89, b"hi"), frame(0x80, rest.as_bytes())].concat()).unwrap();
    assert_eq!(take(&mut stream, 4), b"\x8a\x02hi");
    until("it is acknowledged", || state(&server, &message) == "acked");

    stream.write_all(&frame(0x88, &1000u16.to_be_bytes())).unwrap();
    let mut last = Vec::new();
    stream.read_to_end(&mut last).unwrap();
    assert_eq!(last, b"\x88\x02\x03\xe8");
}
