//! A bad receiver costs its own queue alone, and its jobs end dead and can be sent again.

use std::{
    io::{self, Read, Write},
    net::TcpStream,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::Duration,
};

use anteroom_testkit::{Receiver, respond};

use super::*;

/// More than one queue may deliver at once.
const JOBS: usize = 20;

/// Fills a queue for `bad`, sees a neighbour served meanwhile, and after `mend` has every job delivered.
/// Returns the last error of one job.
fn outlive(bad: &Receiver, mend: impl FnOnce()) -> String {
    let server = serve_with_loopback_allowed();
    let (api, good) = (server.admin(), Receiver::answering(200));
    webhook_queue(&api, "bad", &bad.url(), json!({"timeout": "500ms", "max_attempts": 2}));
    webhook_queue(&api, "good", &good.url(), json!({"max_attempts": 1}));
    let jobs = ids(items(&api.post("/v1/queues/bad/jobs", json!(vec![json!({}); JOBS])).expect(201)));
    for _ in 0..5 {
        assert_eq!(api.ended_job(&api.put_job("good", json!(1)))["state"], "done");
    }
    let mut causes: Vec<_> = jobs.iter().map(|job| cause_of_death(&api, job)).collect();

    mend();
    api.put("/v1/queues/bad", json!({"timeout": null})).expect(200);
    api.post("/v1/queues/bad/retry", json!({})).expect(202);
    until("all are delivered", || api.counts("bad")["done"] == JOBS);
    causes.remove(0)
}

fn outlive_answers(misbehave: impl Fn(&mut TcpStream) -> io::Result<()> + Send + Sync + 'static) -> String {
    let mended = Arc::new(AtomicBool::new(false));
    let is_mended = mended.clone();
    let bad = Receiver::start(move |_, stream| match is_mended.load(Ordering::SeqCst) {
        true => respond(stream, 200, &[]),
        false => misbehave(stream),
    });
    outlive(&bad, || mended.store(true, Ordering::SeqCst))
}

/// Writes `start`, then `piece` until the sender hangs up.
fn without_end(stream: &mut TcpStream, start: &str, piece: &[u8]) -> io::Result<()> {
    stream.write_all(start.as_bytes())?;
    loop {
        stream.write_all(piece)?;
        thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn one_that_is_down() {
    let bad = Receiver::down();
    let cause = outlive(&bad, || bad.open(|_, stream| respond(stream, 200, &[])));
    assert!(cause.contains("refused"), "{cause}");
}

#[test]
fn one_that_never_answers() {
    let cause = outlive_answers(|stream| stream.read(&mut [0]).map(drop));
    assert!(cause.contains("time"), "{cause}");
}

#[test]
fn one_that_hangs_up_or_speaks_no_http() {
    assert!(!outlive_answers(|_| Ok(())).is_empty());
    assert!(!outlive_answers(|stream| stream.write_all(b"220 ready\r\n\xff\0")).is_empty());
}

#[test]
fn one_that_redirects() {
    let elsewhere = Receiver::answering(200);
    for status in [302, 307] {
        let location = elsewhere.url();
        let cause = outlive_answers(move |stream| respond(stream, status, &[("Location", &location)]));
        assert!(cause.contains(&status.to_string()), "{cause}");
    }
    assert_eq!(elsewhere.connections(), 0);
}

#[test]
fn one_whose_headers_never_end() {
    let cause = outlive_answers(|stream| without_end(stream, "HTTP/1.1 200 OK\r\nX-Slow: ", b"a"));
    assert!(cause.contains("time"), "{cause}");
}

#[test]
fn one_whose_body_never_ends() {
    for start in ["HTTP/1.1 500 Error\r\n\r\n", "HTTP/1.1 200 OK\r\n\r\n"] {
        let cause = outlive_answers(move |stream| without_end(stream, start, &[b'a'; 16 << 10]));
        assert!(cause.len() < 10_000, "an error of {} bytes was kept", cause.len());
    }
}

#[test]
fn receivers_that_hold_every_slot_of_their_queues_delay_no_other() {
    let server = serve_with_loopback_allowed();
    let api = server.admin();
    let (stuck, good) = (Receiver::start(|_, stream| stream.read(&mut [0]).map(drop)), Receiver::answering(200));
    for queue in ["a", "b", "c", "d"] {
        webhook_queue(&api, queue, &stuck.url(), json!({"timeout": "1h"}));
        api.post(&format!("/v1/queues/{queue}/jobs"), json!(vec![json!({}); JOBS])).expect(201);
    }
    stuck.request(4 * 16 - 1);
    webhook_queue(&api, "good", &good.url(), json!({}));
    assert_eq!(api.ended_job(&api.put_job("good", json!(1)))["state"], "done");
    assert_eq!(api.counts("a")["running"], 16);
}
