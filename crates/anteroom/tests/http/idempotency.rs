//! Repeating a creation under an `Idempotency-Key`.

use crate::support::*;

const JOBS: &str = "/v1/queues/q/jobs";

fn keyed(client: &Client, key: &str) -> Client {
    client.with_header("Idempotency-Key", key)
}

#[track_caller]
fn created(reply: Reply) -> Value {
    assert!(matches!(reply.status, 200 | 201), "{reply}");
    reply.json()
}

#[test]
fn a_repeat_gets_the_same_objects_in_their_present_state_across_a_kill() {
    let mut server = serve(&[]);
    server.admin().make_pool("p");
    for (path, noun, list, ended) in [
        (JOBS, "jobs", JOBS, "cancelled"),
        ("/v1/mailboxes/m/messages", "messages", "/v1/messages?mailbox=m", "cancelled"),
        ("/v1/pools/p/tickets", "tickets", "/v1/pools/p/tickets", "ended"),
    ] {
        let first = ids(items(&keyed(&server.admin(), noun).post(path, json!([{}, {}])).expect(201)));
        server.admin().delete(&format!("/v1/{noun}/{}", first[1])).expect(200);
        server.restart();
        let repeat = created(keyed(&server.admin(), &format!("\"{noun}\"")).post(path, json!([{}, {}])));
        assert_eq!((&ids(items(&repeat)), &repeat[1]["state"]), (&first, &json!(ended)));
        assert_eq!(ids(&server.admin().list(list)), first);
    }
}

#[test]
fn concurrent_repeats_join_the_first_and_may_wait() {
    let server = serve(&[]);
    let api = keyed(&server.admin(), "k");
    let path = format!("{JOBS}?wait=120s");
    let mut repeats: Vec<_> = (0..8).map(|_| api.begin("POST", &path, "{}")).collect();
    let job = id(&created(api.send("POST", JOBS, "{}")));
    repeats.push(api.begin("POST", &path, "{}"));
    server.admin().complete(&server.admin().lease("q"));
    for repeat in repeats {
        let answer = created(repeat.answer());
        assert_eq!((&id(&answer), &answer["state"]), (&job, &json!("done")));
    }
    assert_eq!(ids(&server.admin().list(JOBS)), [job]);
}

#[test]
fn another_path_or_body_under_the_key_is_refused() {
    let server = serve(&[]);
    let api = keyed(&server.admin(), "k");
    api.post(JOBS, json!({"payload": 1})).expect(201);
    for (path, payload) in [(JOBS, 2), ("/v1/queues/other/jobs", 1), ("/v1/mailboxes/q/messages", 1)] {
        api.post(path, json!({"payload": payload})).problem(422, "idempotency_mismatch");
    }
    assert_eq!(server.admin().counts("q")["ready"], 1);
    server.admin().get("/v1/queues/other").problem(404, "not_found");
}

#[test]
fn a_key_belongs_to_its_token_and_namespace() {
    let server = serve(&[]);
    let admin = server.admin();
    let ann = || admin.user("ann", &["queues/q:put"]);
    let clients = [ann(), ann(), admin.clone(), admin.namespace("other")];
    for (number, client) in clients.iter().enumerate() {
        keyed(client, "k").post(JOBS, json!({"payload": number})).expect(201);
    }
    assert_eq!(column(&admin.claim("q", 10), "payload"), json!([0, 1, 2]));
}

#[test]
fn a_refusal_is_not_remembered() {
    let server = serve(&[]);
    let (admin, api) = (server.admin(), keyed(&server.admin(), "k"));
    admin.put("/v1/mailboxes/m", json!({"max_depth": 1})).expect(201);
    admin.send_message("m", json!(1));
    api.post("/v1/mailboxes/m/messages", json!({"ttl": "never"})).problem(422, "invalid");
    api.post("/v1/mailboxes/m/messages", json!({})).problem(429, "mailbox_full");
    admin.poll("m", "ack=auto");
    assert_eq!(api.post("/v1/mailboxes/m/messages", json!({})).expect(201)["state"], "queued");
}

#[test]
fn a_repeat_does_not_bring_back_what_was_deleted() {
    let server = serve(&[]);
    let api = keyed(&server.admin(), "k");
    let job = id(&api.post(JOBS, json!({})).expect(201));
    server.admin().delete("/v1/queues/q").expect(202);
    until("the job is gone", || server.admin().get(&format!("/v1/jobs/{job}")).status == 404);
    api.post(JOBS, json!({})).problem(410, "gone");
    assert!(server.admin().claim("q", 1).is_empty());
}

#[test]
fn a_key_that_is_empty_or_too_long_is_refused() {
    let server = serve(&[]);
    for key in ["\"\"", &"k".repeat(1000)] {
        assert_eq!(
            keyed(&server.admin(), key).post(JOBS, json!({})).problem(422, "invalid")["field"],
            "Idempotency-Key"
        );
    }
    server.admin().get("/v1/queues/q").problem(404, "not_found");
}
