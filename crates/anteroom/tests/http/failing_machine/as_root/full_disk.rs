//! A real disk with no room left.

use anteroom_testkit::Tmpfs;

use super::*;

/// The server's reserve, `--min-free-disk`, and some to work with.
const DISK_MIB: usize = 32 + 64 + 32;

/// Its log is on that disk too.
fn serve_on(disk: &Tmpfs) -> Server {
    launch().data_at(disk.path().join("data")).log_at(disk.path().join("log")).start()
}

/// One piece of unfinished work of each kind.
struct Accepted {
    job: String,
    message: String,
    tickets: [String; 2],
    document: String,
}

impl Accepted {
    fn new(api: &Client) -> Self {
        api.make_pool("p");
        let steps = json!([{"name": "due", "delay": "1h"}]);
        api.put("/v1/schedules/s", json!({"target": {"queue": "steps"}, "steps": steps})).expect(201);
        api.set_documents(json!({"paused": true}));
        Self {
            job: api.put_job("q", json!(1)),
            message: api.send_message("m", json!(1)),
            tickets: [api.join("p"), api.join("p")],
            document: api.upload("", files::pdf(&["accepted"])),
        }
    }

    fn finish(self, api: &Client) {
        let result = json!({"result": string_of(1 << 20), "then": [{"queue": "next"}]});
        assert_eq!(id(&api.post(&format!("/v1/leases/{}/complete", api.lease("q")), result).expect(200)), self.job);
        assert_eq!(ids(items(&api.poll("m", "ack=")["messages"])), [&*self.message]);
        api.post(&format!("/v1/messages/{}/ack", self.message), json!({"reply": "done"})).expect(200);
        for ticket in self.tickets.map(|ticket| format!("/v1/tickets/{ticket}")) {
            assert_eq!(api.post(&format!("{ticket}/heartbeat"), json!({})).expect(200)["state"], "holding");
            api.delete(&ticket).expect(200);
        }
        api.post("/v1/schedules/s/fire", json!({"step": "due"})).expect(200);
        api.complete(&api.lease("steps"));
        assert_eq!(api.get("/v1/schedules/s").expect(200)["state"], "ended");
        api.set_documents(json!({"paused": false}));
        let document = api.ended_document(&self.document);
        assert!(document["state"] == "ready" && document["attempt"] == 1, "{document}");
        assert!(api.file(&self.document, "text").body.contains("accepted"));
        api.delete(&format!("/v1/documents/{}", self.document)).expect(200);
    }
}

fn new_work(api: &Client) -> [Reply; 5] {
    [
        api.post("/v1/queues/new/jobs", json!({})),
        api.post("/v1/mailboxes/new/messages", json!({})),
        api.post("/v1/pools/p/tickets", json!({})),
        api.put("/v1/schedules/new", json!({"target": {"queue": "new"}, "delay": "1h"})),
        api.try_upload("", files::pdf(&["new"])),
    ]
}

#[track_caller]
fn assert_new_work_is_refused(api: &Client) {
    until("the server notices", || api.post("/v1/queues/probes/jobs", json!({})).status == 429);
    for reply in new_work(api) {
        reply.problem(429, "disk_full");
    }
}

#[track_caller]
fn assert_service_resumes(api: &Client) {
    until("the server notices", || api.post("/v1/queues/probes/jobs", json!({})).status == 201);
    assert_eq!(new_work(api).map(|reply| reply.status), [201; 5]);
}

#[test]
#[ignore = "needs root"]
fn a_server_that_fills_its_disk_refuses_new_work_finishes_the_rest_and_resumes_once_that_is_deleted() {
    let disk = Tmpfs::of_mib(DISK_MIB);
    let server = serve_on(&disk);
    let api = server.admin();
    let accepted = Accepted::new(&api);
    let large = json!({"payload": string_of(1 << 20)}).to_string();
    let put = || api.send("POST", "/v1/queues/large/jobs", &large);
    let stored = (0..DISK_MIB).take_while(|_| put().status == 201).count();
    assert_new_work_is_refused(&api);
    assert_eq!(api.counts("large")["ready"], stored);
    accepted.finish(&api);

    api.delete("/v1/queues/large").expect(202);
    until("the freed pages are used again", || put().status == 201);
    assert!(!server.log().contains("ERROR"));
}

#[test]
#[ignore = "needs root"]
fn when_another_program_takes_the_last_byte_accepted_work_finishes_and_service_resumes_with_room() {
    let disk = Tmpfs::of_mib(DISK_MIB);
    let server = serve_on(&disk);
    let api = server.admin();
    let (mut load, accepted) = (Load::new(&api, seed()), Accepted::new(&api));
    load.during(&[server.admin()], |rng| {
        dawdle(rng);
        disk.fill();
        assert_new_work_is_refused(&api);
    });
    accepted.finish(&api);

    disk.make_room();
    assert_service_resumes(&api);
    load.check(&api);
    load.finish(&server);
    assert_eq!(server.data().join("namespaces/reserve").metadata().unwrap().len(), 32 << 20);
}

#[test]
#[ignore = "needs root"]
fn a_server_starts_on_a_full_disk_and_lets_accepted_work_finish() {
    for was_killed in [false, true] {
        let disk = Tmpfs::of_mib(DISK_MIB);
        let mut server = serve_on(&disk);
        let accepted = Accepted::new(&server.admin());
        if was_killed {
            server.kill();
            // The test kit would remove it, and so make room.
            fs::remove_file(server.data().join("address")).unwrap();
        } else {
            server.terminate();
        }
        disk.fill();
        server.restart();
        assert_new_work_is_refused(&server.admin());
        accepted.finish(&server.admin());
        disk.make_room();
        assert_service_resumes(&server.admin());
    }
}

#[test]
#[ignore = "needs root"]
fn when_the_reserve_is_taken_too_the_cause_is_named_nothing_is_lost_and_no_document_is_blamed() {
    let disk = Tmpfs::of_mib(DISK_MIB);
    let mut server = serve_on(&disk);
    let api = server.admin();
    let (mut load, accepted) = (Load::new(&api, seed()), Accepted::new(&api));
    load.during(&[server.admin()], dawdle);
    let leases = [(); 3].map(|()| api.put_job("doomed", json!(1))).map(|_| api.lease("doomed"));
    // Leaves a write-ahead log with no room of its own. A server that had yet to notice the full disk would let it grow.
    stop_without_log(&mut server);
    disk.fill();
    server.restart();
    let api = server.admin();
    assert_new_work_is_refused(&api);
    assert!(!server.data().join("namespaces/reserve").exists());
    disk.fill();
    api.try_send("PUT", "/v1/settings/documents", r#"{"paused": false}"#).unwrap();
    let complete =
        |api: &Client, lease| api.post(&format!("/v1/leases/{lease}/complete"), json!({"result": string_of(1 << 20)}));
    for lease in &leases {
        let reply = complete(&api, lease);
        assert!(reply.status == 503, "{reply}");
    }
    server.terminate();
    disk.fill();
    // This one's log is elsewhere, and so can be read.
    let refusal = launch().data_at(server.data()).refusal();
    assert!(refusal.log.contains("disk is full") || refusal.log.contains("No space left"), "{refusal:?}");

    disk.make_room();
    server.restart();
    let api = server.admin();
    leases.iter().for_each(|lease| drop(complete(&api, lease).expect(200)));
    accepted.finish(&api);
    load.check(&api);
    load.finish(&server);
}

#[test]
#[ignore = "needs root"]
fn a_server_whose_every_freed_byte_is_taken_comes_back_by_itself() {
    let disk = Tmpfs::of_mib(DISK_MIB);
    let server = serve_on(&disk);
    let api = server.admin();
    let (mut load, accepted) = (Load::new(&api, seed()), Accepted::new(&api));
    load.during(&[server.admin()], |rng| {
        for _ in 0..count(5, 20) {
            dawdle(rng);
            disk.fill();
        }
    });
    disk.make_room();
    until("the server is back", || api.post("/v1/queues/probes/jobs", json!({})).status == 201);
    accepted.finish(&api);
    load.check(&api);
    load.finish(&server);
}
