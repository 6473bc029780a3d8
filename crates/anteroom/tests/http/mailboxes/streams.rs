//! What all transports share, and what streams add.

use std::{io::Write, net::TcpStream};

use anteroom_testkit::BrowserScript;

use super::*;

#[test]
fn a_token_with_no_family_is_told_so_on_every_transport() {
    let server = serve(&[]);
    let (none, many) = (token(&server, "mailboxes/m:send"), token(&server, "mailboxes/m*:read"));
    for transport in TRANSPORTS {
        Line::open(&server, transport, &none, "ack=").refused(403, "no_mailbox");
        Line::open(&server, transport, &many, "ack=").refused(403, "ambiguous_mailbox");
        Line::open(&server, transport, "wrong", "ack=").refused(401, "unauthorized");
    }
}

#[test]
fn a_bad_cursor_or_frame_is_named_and_acknowledges_nothing() {
    let server = serve(&["--max-payload", "1000"]);
    let (api, reader) = (server.admin(), token(&server, "mailboxes/m:read"));
    let message = api.send_message("m", json!(1));
    let own = text(&api.poll("m", "ack=")["cursor"]).to_owned();
    let theirs = api.send_message("other", json!(1));
    let foreign = text(&api.poll("other", "ack=")["cursor"]).to_owned();
    for cursor in ["nonsense", &foreign, &own[..own.len() - 1], &message] {
        for transport in TRANSPORTS {
            assert_eq!(
                Line::open(&server, transport, &reader, &format!("ack={cursor}")).refused(422, "invalid")["field"],
                "ack"
            );
        }
    }
    let frames = [
        ("{".to_owned(), 400, "malformed"),
        (json!({}).to_string(), 422, "invalid"),
        (json!({"ack": foreign}).to_string(), 422, "invalid"),
        (json!({"ack": own, "id": message}).to_string(), 422, "invalid"),
        (json!({"ack": own, "surprise": 1}).to_string(), 422, "unknown_field"),
        (json!({"id": message, "reply": string_of(5000)}).to_string(), 413, "too_large"),
    ];
    // Its next delivery is a second away, and each of these would push it further.
    api.poll("m", "ack=");
    for (frame, status, code) in frames {
        let mut line = Line::open(&server, Transport::WebSocket, &reader, "ack=");
        line.say(frame).unwrap();
        let problem = std::iter::repeat_with(|| line.next()).find(|frame| frame.get("deliveries").is_none()).unwrap();
        assert_eq!((&problem["code"], &line.next()["closed"]), (&json!(code), &json!(4000 + status)));
    }
    Line::open(&server, Transport::WebSocket, &reader, "ack=").say(json!({"id": theirs})).unwrap();
    let mut onlooker = Line::open(&server, Transport::WebSocket, &reader, "peek=true");
    onlooker.next();
    onlooker.say(json!({"id": message})).unwrap();
    onlooker.refused(422, "invalid");
    assert_eq!(api.send("HEAD", &format!("/v1/mailboxes/m/messages?ack={own}"), "").status, 405);
    assert_eq!([state(&server, &message), state(&server, &theirs)], ["delivered", "delivered"]);
}

#[test]
fn a_payload_arrives_as_it_was_written_and_cannot_forge_an_event() {
    let server = serve(&[]);
    let payload = format!("[\n\n{ODD_JSON},\n \"\\n\\nevent: problem\"]");
    server.admin().send("POST", "/v1/mailboxes/m/messages", format!(r#"{{"payload": {payload}}}"#)).expect(201);
    let watcher = token(&server, "mailboxes/m:watch");
    assert_eq!(
        raw(&Line::open(&server, Transport::WebSocket, &watcher, "peek=true").block().unwrap(), "payload"),
        payload
    );
    let mut stream = Line::open(&server, Transport::Events, &watcher, "peek=true");
    assert!(stream.block().unwrap().starts_with("retry: "));
    let data: Vec<_> =
        stream.block().unwrap().lines().filter_map(|line| Some(line.strip_prefix("data: ")?.to_owned())).collect();
    assert_eq!(raw(&data.join("\n"), "payload"), payload);
}

#[test]
fn a_reader_is_told_when_it_is_displaced_its_token_is_revoked_or_the_server_stops() {
    for transport in TRANSPORTS {
        let mut server = serve(&[]);
        let issued = server.admin().issue("gateway", &["mailboxes/m:read"]);
        let mut old = Line::open(&server, transport, text(&issued["token"]), "ack=");
        await_online(&server, "m");
        let mut new = Line::open(&server, transport, text(&issued["token"]), "ack=");
        old.refused(409, "superseded");
        server.admin().delete(&format!("/v1/tokens/{}", id(&issued))).expect(200);
        new.refused(401, "unauthorized");

        let mut last = Line::open(&server, transport, &token(&server, "mailboxes/n:read"), "ack=");
        await_online(&server, "n");
        assert!(server.terminate().success());
        match transport {
            Transport::Poll => assert_eq!(last.next()["messages"], json!([])),
            _ => drop(last.refused(503, "unavailable")),
        }
        assert!(!server.log().contains("did not finish"));
    }
}

#[test]
fn last_event_id_resumes_a_peek_and_acknowledges_nothing() {
    let server = serve(&[]);
    let (api, reader) = (server.admin(), token(&server, "mailboxes/m:read"));
    let [first, _] = [1, 2].map(|number| api.send_message("m", json!(number)));
    let resume = |query: &str| {
        let cursor = Line::open(&server, Transport::Events, &reader, query).next()["cursor"].take();
        let (target, header) =
            (format!("m/messages?token={reader}&{query}"), format!("Last-Event-ID: {}\r\n", text(&cursor)));
        Line::try_open(server.address(), Transport::Events, &target, &header).unwrap().next()["payload"].take()
    };
    assert_eq!([resume("peek=true"), resume("ack=")], [2, 1]);
    assert_eq!(state(&server, &first), "delivered");

    let before = api.poll("m", "peek=true&max=1")["cursor"].take();
    api.delete("/v1/mailboxes/m").expect(202);
    for transport in TRANSPORTS {
        assert_eq!(
            Line::open(&server, transport, &reader, &format!("peek=true&after={}", text(&before))).next()["gap"],
            true
        );
    }
}

#[test]
fn requests_around_a_parked_poll_on_one_connection_are_answered_in_order() {
    let server = serve(&[]);
    server.admin().send_message("large", string_of(1 << 20));
    let request = |target: &str, more: &str| {
        format!("GET {target} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {}\r\n{more}\r\n", server.admin_token())
    };
    let requests = request("/v1/mailboxes/large/messages?peek=true", "").repeat(8)
        + &request("/v1/mailboxes/m/messages?ack=&wait=50ms", "")
        + &request("/healthz", "")
        + &request("/v1/mailboxes/m/messages?ack=&wait=50ms", "Connection: close\r\n");
    let mut stream = TcpStream::connect(server.address()).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    stream.write_all(requests.as_bytes()).unwrap();
    let answers = read_answer(stream);
    let bodies = answers.split("HTTP/1.1 200 OK").skip(1).map(|answer| answer.split_once("\r\n\r\n").unwrap().1);
    let counts = bodies.map(|body| serde_json::from_str::<Value>(body).unwrap()["messages"].as_array().map(Vec::len));
    assert_eq!(json!(counts.collect::<Vec<_>>()), json!([1, 1, 1, 1, 1, 1, 1, 1, 0, null, 0]));
}

#[test]
#[ignore = "needs Chromium"]
fn a_page_on_another_origin_reads_by_event_stream_and_websocket() {
    let mut server = serve(&[]);
    let pages = serve(&[]);
    server.restart_with(&["--cors-origin", pages.url()]);
    let tokens = ["mailboxes/m:read", "mailboxes/m:send"].map(|grant| token(&server, grant));
    let input = json!({"page": format!("{}/healthz", pages.url()), "url": server.url(), "reader": tokens[0], "sender": tokens[1]});
    BrowserScript::new("tests/http/mailboxes/browser.js", "streams").run_with(input, |_| {
        server.restart();
        Value::Null
    });
}
