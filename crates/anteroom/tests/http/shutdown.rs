//! SIGTERM.

use std::{io::Write, net::TcpStream, thread};

use crate::support::*;

#[test]
fn waiting_requests_are_answered_with_the_present_state() {
    let mut server = serve(&[]);
    let api = server.admin();
    api.make_pool("lab");
    let holder = api.join("lab");
    let (claim, poll) = (park_claim(&api, &api, "idle"), park_poll(&api, &api, "quiet"));
    let put = api.begin("POST", "/v1/queues/q/jobs?wait=120s", "");
    let send = api.begin("POST", "/v1/mailboxes/m/messages?wait=120s", "");
    let join = api.begin("POST", "/v1/pools/lab/tickets?wait=120s", "");
    until("all have arrived", || {
        api.get("/v1/queues/q").status == 200
            && api.get("/v1/mailboxes/m").expect(200)["depth"] == 1
            && api.get("/v1/pools/lab").expect(200)["counts"]["waiting"] == 1
    });

    assert!(server.terminate().success());
    assert_eq!(claim.answer().expect(200)["jobs"], json!([]));
    assert_eq!(poll.answer().expect(200)["messages"], json!([]));
    let created = [put, send, join].map(|request| request.answer().expect(201));
    assert_eq!(column(&created, "state"), json!(["ready", "queued", "waiting"]));

    server.restart();
    for (noun, object) in ["jobs", "messages", "tickets"].iter().zip(&created) {
        assert_eq!(server.admin().get(&format!("/v1/{noun}/{}", id(object))).expect(200)["state"], object["state"]);
    }
    assert_eq!(server.admin().get(&format!("/v1/tickets/{holder}")).expect(200)["state"], "holding");
}

#[test]
fn under_load_exactly_the_acknowledged_jobs_are_stored() {
    let mut server = serve(&[]);
    let api = server.admin();
    let first = api.put_job("q", json!(0));
    let put = || api.try_send("POST", "/v1/queues/q/jobs", "").ok().filter(|reply| reply.status != 503);
    let mut acknowledged: Vec<_> = thread::scope(|scope| {
        let produce = || std::iter::from_fn(put).take(50_000).map(|reply| id(&reply.expect(201))).collect::<Vec<_>>();
        let producers: Vec<_> = (0..4).map(|_| scope.spawn(produce)).collect();
        until("the load is under way", || api.counts("q")["ready"].as_u64() > Some(50));
        assert!(server.terminate().success());
        producers.into_iter().flat_map(|producer| producer.join().unwrap()).chain([first]).collect()
    });
    server.restart();
    let mut stored = ids(&server.admin().list("/v1/queues/q/jobs?limit=1000"));
    stored.sort();
    acknowledged.sort();
    assert_eq!(stored, acknowledged);
}

#[test]
fn clients_that_never_finish_their_request_do_not_keep_the_server_up() {
    let mut server = serve(&[]);
    let _silent = TcpStream::connect(server.address()).unwrap();
    let mut in_headers = TcpStream::connect(server.address()).unwrap();
    in_headers.write_all(b"GET /healthz HTTP/1.1\r\nHo").unwrap();
    let _in_body = write_request(&server, "POST /v1/queues/q/jobs", "Content-Length: 100\r\n\r\n{}");
    server.admin().get("/v1/queues").expect(200);
    assert!(server.terminate().success());
    server.restart();
    server.admin().get("/v1/queues/q").problem(404, "not_found");
}
