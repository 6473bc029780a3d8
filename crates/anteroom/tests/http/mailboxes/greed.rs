//! Clients that take more than their share.

use std::{io::Write, net::TcpStream};

use super::*;

const MIB: usize = 1 << 20;

/// Another family's large command goes out and is answered.
fn assert_others_are_served(server: &Server) {
    let other = server.admin().user("neighbour", &["mailboxes/other:manage"]);
    let sent = other.send_message("me", string_of(MIB));
    assert_eq!(ids(items(&other.poll("me", "ack=auto&wait=25s")["messages"])), [sent]);
}

#[test]
#[cfg(target_os = "linux")]
fn readers_that_never_read_cost_bounded_memory_and_hold_nobody_else_up() {
    let server = serve(&[]);
    for _ in 0..15 {
        server.admin().send_message("m", string_of(MIB));
    }
    let (watcher, before) = (token(&server, "mailboxes/m:watch"), server.peak_memory());
    // Together they ask for 3 GiB.
    let _deaf: Vec<_> = (0..100)
        .flat_map(|_| [Transport::Events, Transport::WebSocket])
        .map(|transport| Line::open(&server, transport, &watcher, "peek=true"))
        .collect();
    until("answers are piling up", || server.peak_memory() > before + 30 * MIB);
    (0..10).for_each(|_| assert_others_are_served(&server));
    assert!(server.peak_memory() < before + 300 * MIB, "{} MiB", server.peak_memory() / MIB);
}

#[test]
#[ignore = "needs a minute of real time"]
fn streams_that_take_nothing_or_answer_no_ping_are_closed() {
    let server = serve(&[]);
    let api = server.admin();
    api.put("/v1/mailboxes/*", json!({"offline_after": "1s"})).expect(201);
    let mut silent = Line::open(&server, Transport::WebSocket, &token(&server, "mailboxes/silent:read"), "ack=");
    for _ in 0..15 {
        api.send_message("m", string_of(MIB));
    }
    let mut blocked = Line::open(&server, Transport::Events, &token(&server, "mailboxes/m:read"), "ack=");
    until("the silent reader is offline", || api.get("/v1/mailboxes/silent").json()["online"] == false);
    assert!(std::iter::from_fn(|| blocked.try_next().ok()).count() < 15);
    assert_eq!(silent.block().unwrap(), ": ping");
    assert_eq!(api.get("/v1/mailboxes/m").json()["depth"], 15);
}

#[test]
fn idle_and_half_sent_connections_make_way_and_waiting_readers_do_not() {
    let server = serve(&["--max-connections", "130"]);
    let readers = TRANSPORTS.map(|transport| {
        let line = Line::open(&server, transport, &token(&server, &format!("mailboxes/{transport:?}:read")), "ack=");
        await_online(&server, &format!("{transport:?}"));
        (transport, line)
    });
    let sender = token(&server, "mailboxes/m:send");
    let half = format!(
        "POST /v1/mailboxes/m/messages HTTP/1.1\r\nAuthorization: Bearer {sender}\r\nContent-Length: 99\r\n\r\n{{"
    );
    let starts = ["", &half[..20], &half, "GET /healthz HTTP/1.1\r\n\r\n"];
    let _held: Vec<_> = starts
        .iter()
        .cycle()
        .take(600)
        .map(|start| {
            let mut stream = TcpStream::connect(server.address()).unwrap();
            stream.write_all(start.as_bytes()).unwrap();
            stream
        })
        .collect();
    // A new connection comes after all of those, and would otherwise wait until they had timed out.
    assert!(read_answer(write_request(&server, "GET /v1/mailboxes/m", "\r\n")).contains(r#""depth":0"#));
    for (transport, mut line) in readers {
        let rest = "Content-Length: 13\r\n\r\n{\"payload\":1}";
        read_answer(write_request(&server, &format!("POST /v1/mailboxes/{transport:?}/messages"), rest));
        assert_eq!(line.next()["payload"], 1);
    }
}

#[test]
fn connections_that_fall_silent_after_an_export_make_way_too() {
    let server = serve(&["--max-connections", "20"]);
    let export = format!("GET /v1/export HTTP/1.1\r\nAuthorization: Bearer {}\r\n\r\n", server.admin_token());
    let open = |_| {
        let mut stream = TcpStream::connect(server.address()).unwrap();
        stream.set_read_timeout(Some(std::time::Duration::from_secs(30))).unwrap();
        stream.write_all(export.as_bytes()).unwrap();
        let mut lines = std::io::BufRead::lines(std::io::BufReader::new(&stream));
        assert!(lines.any(|line| line.unwrap() == "0"), "the last chunk is missing");
        stream
    };
    let _held: Vec<_> = (0..25).map(open).collect();
}

#[test]
fn a_flood_from_one_token_meets_its_own_limits_and_leaves_room_for_others() {
    let server = serve(&["--max-waiting", "20", "--max-request", "2MiB"]);
    let greedy = token(&server, "mailboxes/m:manage");
    let api = server.anonymous().with_token(&greedy);
    let (mut streams, mut half_sent) = (Vec::new(), Vec::new());
    until("its waiting requests are refused", || {
        streams.push(Line::open(&server, Transport::WebSocket, &greedy, "peek=true"));
        api.get("/v1/mailboxes/m/messages?peek=true&wait=1ms").status == 429
    });

    let head = format!(
        "POST /v1/mailboxes/m/messages HTTP/1.1\r\nAuthorization: Bearer {greedy}\r\nContent-Length: {}\r\n\r\n",
        2 * MIB
    );
    let large = " ".repeat(2 * MIB - 1);
    until("its large requests are refused", || {
        let mut stream = TcpStream::connect(server.address()).unwrap();
        // It may have been refused already.
        let _ = stream.write_all((head.clone() + &large).as_bytes());
        half_sent.push(stream);
        api.send("POST", "/v1/mailboxes/x/messages", &large).status == 503
    });
    assert_others_are_served(&server);

    let flood = (0..100).map(|_| api.post("/v1/mailboxes/m/messages", json!(vec![json!({}); 100])));
    assert_eq!(flood.filter(|reply| reply.status == 201).count(), 10);
}
