//! What goes wrong with other long-poll servers.

use std::{collections::BTreeSet, thread, time::Duration};

use anteroom_testkit::{Nginx, count};
use rand::{RngExt, SeedableRng, rngs::StdRng};

use super::*;

fn park(server: &Server, token: &str, mailbox: usize) -> Line {
    Line::try_open(server.address(), Transport::Poll, &format!("m{mailbox}/messages?ack=&token={token}"), "").unwrap()
}

#[test]
fn messages_written_to_a_line_that_died_silently_come_again() {
    for transport in TRANSPORTS {
        let server = serve(&[]);
        let (api, reader) = (server.admin(), token(&server, "mailboxes/m:read"));
        let _dead = Line::open(&server, transport, &reader, "ack=");
        await_online(&server, "m");
        let sent = [1, 2].map(|number| api.send_message("m", json!(number)));
        let first = api.poll("m", "ack=&wait=25s");
        let second = api.poll("m", &format!("wait=25s&ack={}", text(&first["cursor"])));
        assert_eq!([first, second].map(|delivery| ids(items(&delivery["messages"]))).concat(), sent);
    }
}

#[test]
fn numbered_messages_all_arrive_in_order_despite_pauses_between_polls() {
    let (server, total) = (serve(&[]), count(1000, 10_000));
    let api = server.admin();
    api.put("/v1/mailboxes/m", json!({"max_depth": total})).expect(201);
    let (mut rng, mut cursor, mut received) = (StdRng::seed_from_u64(1), String::new(), Vec::new());
    thread::scope(|scope| {
        scope.spawn(|| (0..total).for_each(|number| drop(api.send_message("m", json!(number)))));
        while received.len() < total {
            let delivery = api.poll("m", &format!("wait=60s&max={}&ack={cursor}", rng.random_range(1..40)));
            assert_ne!(delivery["messages"], json!([]));
            received.extend(items(&delivery["messages"]).iter().map(|message| message["payload"].clone()));
            cursor = text(&delivery["cursor"]).to_owned();
            thread::sleep(Duration::from_micros(rng.random_range(0..8000)));
        }
    });
    assert_eq!(json!(received), json!((0..total).collect::<Vec<_>>()));
}

#[test]
fn sends_that_race_new_polls_never_wait_for_the_timeout() {
    let server = serve(&[]);
    let (api, reader, start) = (server.admin(), token(&server, "mailboxes/*:read"), std::sync::Barrier::new(2));
    let mailboxes = 0..count(300, 3000);
    let polls: Vec<_> = thread::scope(|scope| {
        scope.spawn(|| {
            for mailbox in mailboxes.clone() {
                start.wait();
                api.send_message(&format!("m{mailbox}"), json!(mailbox));
            }
        });
        mailboxes.clone().inspect(|_| _ = start.wait()).map(|mailbox| park(&server, &reader, mailbox)).collect()
    });
    for (mailbox, mut poll) in polls.into_iter().enumerate() {
        assert_eq!(poll.next()["payload"], mailbox);
    }
}

#[test]
#[ignore = "needs nginx"]
fn behind_stock_nginx_a_25_s_wait_ends_well_and_events_and_pings_come_at_once() {
    let server = serve(&[]);
    let nginx = Nginx::start(&format!("location / {{ proxy_pass {}; }}", server.url()));
    let poll =
        nginx.client().with_token(&server.admin_token()).begin("GET", "/v1/mailboxes/quiet/messages?ack=&wait=25s", "");
    let target = format!("me/messages?ack=auto&token={}", token(&server, "mailboxes/m:read"));
    let mut stream = Line::try_open(nginx.address(), Transport::Events, &target, "").unwrap();
    for number in 0..3 {
        server.admin().send_message("m", json!(number));
        assert_eq!(stream.next()["payload"], number);
    }
    assert_eq!(stream.block().unwrap(), ": ping\n\n");
    assert_eq!(poll.answer().expect(200)["messages"], json!([]));

    // Stock nginx drops `Upgrade`.
    let refusal = nginx.client().with_header("Sec-WebSocket-Key", "x").get(&format!("/v1/mailboxes/{target}"));
    assert!(text(&refusal.problem(400, "malformed")["detail"]).contains("proxy"));
}

#[test]
#[ignore = "needs nginx"]
fn the_documented_nginx_settings_carry_every_transport() {
    let server = serve(&[]);
    let manual = include_str!("../../../../../docs/mailboxes.md");
    let settings = manual.split("```nginx").nth(1).unwrap().split("```").next().unwrap();
    let nginx = Nginx::start(&settings.replace("http://127.0.0.1:7117", server.url()));
    for (number, transport) in TRANSPORTS.into_iter().enumerate() {
        let target = format!("me/messages?ack=&token={}", token(&server, &format!("mailboxes/m{number}:read")));
        let mut line = Line::try_open(nginx.address(), transport, &target, "").unwrap();
        await_online(&server, &format!("m{number}"));
        let sent = server.admin().send_message(&format!("m{number}"), json!(1));
        assert_eq!(id(&line.next()), sent);
    }
}

#[test]
fn tokens_in_urls_and_payloads_reach_no_log_or_error() {
    let mut server = Launch::new(BINARY).env("ANTEROOM_LOG", "trace").start();
    let reader = token(&server, "mailboxes/m:read");
    let secret = reader.rsplit('.').next().unwrap();
    server.admin().send_message("m", json!("confidential"));
    for transport in TRANSPORTS {
        for (token, query) in
            [(&*reader, "peek=true"), (&reader, "ack=bad"), (&reader, "x=1"), (&format!("{reader}x"), "ack=")]
        {
            assert!(!Line::open(&server, transport, token, query).next().to_string().contains(secret));
        }
    }
    server.terminate();
    assert!(
        server.log().contains("answered") && !server.log().contains(secret) && !server.log().contains("confidential")
    );
}

#[test]
fn a_restart_under_many_polls_spreads_the_retry_hints_and_raises_no_offline_events() {
    // By default a node of a cluster keeps half of its descriptors for forwarding.
    let (mut server, readers) = (serve(&["--max-connections", "15000"]), count(300, 10_000));
    let reader = token(&server, "mailboxes/*:read");
    server
        .admin()
        .put("/v1/mailboxes/m*", json!({"notify": {"queue": "events"}, "offline_after": count(5, 30)}))
        .expect(201);
    let park_all = |server: &Server| (0..readers).map(|mailbox| park(server, &reader, mailbox)).collect::<Vec<_>>();
    let polls = park_all(&server);
    until("all are online", || server.admin().get("/v1/queues/events").json()["counts"]["ready"] == readers);
    server.restart();
    drop(polls);
    let mut polls = park_all(&server);
    drop(polls.pop());
    let events = || server.admin().counts("events")["ready"].take();
    until("the one that left is offline", || events() != readers);
    assert_eq!(events(), readers + 1);

    server.restart_with(&["--max-waiting", "0"]);
    let message = server.admin().send_message("x", json!(1));
    let (mut seconds, mut milliseconds) = (BTreeSet::new(), BTreeSet::new());
    for _ in 0..60 {
        let refusal = server.admin().get("/v1/mailboxes/x/messages?ack=&wait=25s");
        seconds.insert(refusal.header("retry-after").unwrap().to_owned());
        let mut stream =
            Line::try_open(server.address(), Transport::Events, &format!("x/messages?ack=&token={reader}"), "")
                .unwrap();
        assert!(stream.head().unwrap().starts_with("http/1.1 200"));
        milliseconds.insert(stream.block().unwrap().strip_prefix("retry: ").unwrap().to_owned());
        stream.refused(503, "overloaded");
    }
    assert!(seconds.len() > 1 && milliseconds.len() > 30, "{seconds:?} {milliseconds:?}");
    assert_eq!(state(&server, &message), "queued");
}
