//! Refusals, backlogs and stray bytes, none of which may cost a message.

use std::{io::Write, net::Shutdown};

use super::*;

#[test]
fn a_refused_send_keeps_its_status_though_it_accepts_event_streams() {
    let server = serve(&["--max-waiting", "0"]);
    let api = server.admin().with_header("Accept", "application/json, text/event-stream");
    api.post("/v1/mailboxes/m/messages?wait=1s", json!({})).problem(503, "overloaded");
    let message = api.send_message("m", json!(1));
    api.get(&format!("/v1/messages/{message}?wait=1s")).problem(503, "overloaded");
}

#[test]
fn a_stream_is_refused_before_it_takes_over_and_keeps_its_place_while_it_is_written_to() {
    for (flags, status, code) in [
        (["--max-waiting", "1", "--max-waiting-per-token", "9"], 503, "overloaded"),
        (["--max-waiting", "9", "--max-waiting-per-token", "1"], 429, "too_many_waiting"),
    ] {
        let server = serve(&flags);
        let (api, reader) = (server.admin(), token(&server, "mailboxes/m:read"));
        // More than the sockets hold, so that the first round is still being written.
        let sent: Vec<_> = (0..12).map(|_| api.send_message("m", string_of(1 << 20))).collect();
        let mut first = Line::open(&server, Transport::WebSocket, &reader, "ack=");
        for transport in [Transport::Events, Transport::WebSocket] {
            Line::open(&server, transport, &reader, "ack=").refused(status, code);
        }
        assert!(sent.iter().all(|message| id(&first.next()) == *message));
        api.send_message("m", json!("next"));
        assert_eq!(first.next()["payload"], "next");
        drop(first);
        until("the place is free", || {
            Line::open(&server, Transport::WebSocket, &reader, "peek=true&max=1").next().get("id").is_some()
        });
    }
}

#[test]
fn a_device_that_replies_to_each_message_gets_through_a_backlog() {
    let server = serve(&[]);
    let (api, large) = (server.admin(), string_of(100_000));
    api.post("/v1/mailboxes/m/messages", json!(vec![json!({"payload": large}); 120])).expect(201);
    let mut line = Line::open(&server, Transport::WebSocket, &token(&server, "mailboxes/m:read"), "ack=");
    let Line::WebSocket(socket) = &line else { unreachable!() };
    socket.get_ref().set_write_timeout(Some(PATIENCE)).unwrap();
    rustix::net::sockopt::set_socket_send_buffer_size(socket.get_ref(), 32 << 10).unwrap();
    for _ in 0..120 {
        let message = id(&line.next());
        line.say(json!({"id": message, "reply": large})).unwrap();
    }
    until("all are acknowledged", || api.get("/v1/mailboxes/m").json()["depth"] == 0);
}

#[test]
fn a_reply_to_a_deleted_message_leaves_the_websocket_open() {
    let server = serve(&[]);
    let api = server.admin();
    let mut line = Line::open(&server, Transport::WebSocket, &token(&server, "mailboxes/m:read"), "ack=");
    let deleted = api.send_message("m", json!(0));
    line.next();
    api.delete("/v1/mailboxes/m").expect(202);
    until("it is gone", || api.get(&format!("/v1/messages/{deleted}")).status == 404);
    line.say(json!({"id": deleted, "reply": 1})).unwrap();
    for number in 1..3 {
        let sent = api.send_message("m", json!(number));
        assert_eq!(id(&line.next()), sent);
        line.say(json!({"id": sent})).unwrap();
        until("it is acknowledged", || state(&server, &sent) == "acked");
    }
}

#[test]
fn a_poll_that_leaves_after_stray_bytes_takes_no_message() {
    let server = serve(&[]);
    let mut poll = write_request(&server, "GET /v1/mailboxes/m/messages?ack=auto&wait=120s", "\r\n");
    await_online(&server, "m");
    poll.write_all(b"\r\n").unwrap();
    poll.shutdown(Shutdown::Write).unwrap();
    assert_eq!(read_answer(poll), "");
    let message = server.admin().send_message("m", json!(1));
    assert_eq!(state(&server, &message), "queued");
}

#[test]
fn a_request_that_arrives_behind_a_parked_poll_is_answered_after_it() {
    let server = serve(&[]);
    let Line::Http { input, .. } = Line::open(&server, Transport::Poll, &token(&server, "mailboxes/m:read"), "ack=")
    else {
        unreachable!()
    };
    let mut stream = input.into_inner();
    await_online(&server, "m");
    stream.write_all(b"\r\nGET /healthz HTTP/1.1\r\nHost: x\r\nConnection: close\r\n\r\n").unwrap();
    let message = server.admin().send_message("m", json!(1));
    let answers = read_answer(stream);
    assert!(answers.contains(&message) && answers.matches("HTTP/1.1 200").count() == 2, "{answers}");
}
