//! The server cannot open one more file or socket.

use std::net::TcpStream;

use rustix::process::{Resource, Rlimit, getrlimit, prlimit};

use super::*;

/// What is open stays so, and nothing else can be opened meanwhile.
fn without_descriptors(server: &Server, work: impl FnOnce()) {
    let none = Rlimit { current: Some(3), ..getrlimit(Resource::Nofile) };
    let before = prlimit(Some(server.pid()), Resource::Nofile, none).unwrap();
    work();
    prlimit(Some(server.pid()), Resource::Nofile, before).unwrap();
}

#[test]
fn running_out_of_descriptors_under_load_loses_nothing_and_passes() {
    let server = launch().on_sqlite().start();
    let mut load = Load::new(&server.admin(), seed());
    for _ in 0..count(2, 10) {
        load.during(&[server.admin()], |rng| {
            dawdle(rng);
            without_descriptors(&server, || dawdle(rng));
        });
        load.check(&server.admin());
    }
    load.finish(&server);
}

#[test]
fn without_a_free_descriptor_an_open_connection_is_served_and_no_document_is_blamed() {
    let mut server = launch().on_sqlite().start();
    server.admin().set_documents(json!({"paused": true, "max_attempts": 1}));
    let document = server.admin().upload("", files::pdf(&["waits"]));
    server.admin().put_job("q", json!("on disk alone"));
    server.restart();
    let api = server.admin();
    api.counts("q");
    without_descriptors(&server, || {
        api.put_job("q", json!("new"));
        assert_eq!(column(&api.claim("q", 2), "payload"), json!(["on disk alone", "new"]));
        api.set_documents(json!({"paused": false}));
        until("the conversion has been tried", || server.log().contains("a conversion waits for"));
        api.try_upload("", "refused").problem(503, "unavailable");
    });
    assert_eq!(api.ended_document(&document)["state"], "ready");
}

#[test]
fn idle_connections_make_way_when_namespaces_have_taken_the_spare_descriptors() {
    let mut server = launch().on_sqlite().start();
    server.restart_under(&["sh", "-c", r#"ulimit -n 128 && exec "$@""#, "sh"]);
    (0..20).for_each(|number| drop(server.admin().namespace(&format!("n{number}"))));
    let _idle: Vec<_> = (0..100).map(|_| TcpStream::connect(server.address()).unwrap()).collect();
    // It comes after all of those, and would otherwise wait until they had timed out.
    assert!(read_answer(write_request(&server, "POST /v1/queues/q/jobs", "\r\n")).starts_with("HTTP/1.1 201"));
    assert!(server.log().contains("Too many open files"));
}
