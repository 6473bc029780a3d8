//! Each limit at its default, and through its flag.

use crate::support::*;

const JOBS: &str = "/v1/queues/q/jobs";
const MESSAGES: &str = "/v1/mailboxes/m/messages";
const MIB: usize = 1 << 20;

/// Runs `check` on a server with the default of a limit, and on one where the flag sets it.
fn at_default_and_flag(default: usize, flag: &str, lowered: usize, check: impl Fn(&Server, usize)) {
    check(&serve(&[]), default);
    check(&serve(&[flag, &lowered.to_string()]), lowered);
}

#[test]
fn a_payload_or_result_may_reach_the_limit_but_not_pass_it() {
    at_default_and_flag(MIB, "--max-payload", 1000, |server, limit| {
        let api = server.admin();
        for path in [JOBS, MESSAGES] {
            let problem = api.post(path, json!({"payload": string_of(limit + 1)})).problem(413, "too_large");
            assert_eq!(problem["field"], "payload");
            api.post(path, json!({"payload": string_of(limit)})).expect(201);
        }
        let complete = format!("/v1/leases/{}/complete", api.lease("q"));
        api.post(&complete, json!({"result": string_of(limit + 1)})).problem(413, "too_large");
        api.post(&complete, json!({"result": string_of(limit)})).expect(200);
    });
}

#[test]
fn a_request_may_reach_the_limit_but_not_pass_it() {
    at_default_and_flag(16 * MIB, "--max-request", 2 * MIB, |server, limit| {
        let padded = |length: usize| "{}".to_owned() + &" ".repeat(length - 2);
        server.admin().send("POST", JOBS, padded(limit + 1)).problem(413, "too_large");
        let chunked =
            format!("Transfer-Encoding: chunked\r\n\r\n{:x}\r\n{}\r\n0\r\n\r\n", limit + 1, padded(limit + 1));
        assert!(read_answer(write_request(server, &format!("POST {JOBS}"), &chunked)).starts_with("HTTP/1.1 413"));
        server.admin().send("POST", JOBS, padded(limit)).expect(201);
        assert_eq!(server.admin().counts("q")["ready"], 1);
    });
}

#[test]
fn an_answer_stops_at_the_limit_and_the_rest_comes_next() {
    at_default_and_flag(16 * MIB, "--max-answer", 2 * MIB, |server, limit| {
        let api = server.admin();
        let total = limit / MIB + 2;
        for _ in 0..total {
            api.put_job("q", string_of(MIB));
            api.send_message("m", string_of(MIB));
        }
        for (method, path, body, field) in [
            ("POST", "/v1/queues/q/claim", r#"{"max": 100}"#, "jobs"),
            ("GET", "/v1/mailboxes/m/messages?ack=auto", "", "messages"),
        ] {
            let mut received = 0;
            while received < total {
                let answer = api.send(method, path, body).body;
                let handed_out = raw_items(raw(&answer, field)).len();
                assert!(answer.len() <= limit && handed_out > 0, "{handed_out} {field} in {} bytes", answer.len());
                received += handed_out;
            }
        }
    });
}

#[test]
fn a_payload_may_nest_as_deep_as_the_limit_but_no_deeper() {
    at_default_and_flag(128, "--max-nesting", 5, |server, limit| {
        let put = |depth| server.admin().send("POST", JOBS, format!(r#"{{"payload": {}}}"#, nested(depth)));
        let refused = put(limit + 1);
        assert!(matches!(refused.status, 413 | 422) && refused.body.contains(&limit.to_string()), "{refused}");
        put(limit).expect(201);
    });
}

#[test]
fn progress_data_and_headers_are_small() {
    at_default_and_flag(4096, "--max-field", 100, |server, limit| {
        let api = server.admin();
        api.put_job("q", json!(1));
        let heartbeat = format!("/v1/leases/{}/heartbeat", api.lease("q"));
        api.make_pool("p");
        for (method, path, field) in [("POST", &*heartbeat, "progress"), ("PUT", "/v1/pools/p/resources/bench", "data")]
        {
            let send = |bytes| api.send(method, path, json!({field: string_of(bytes)}).to_string());
            assert_eq!(send(limit + 1).problem(413, "too_large")["field"], field);
            send(limit).expect(200);
        }
        let webhook = json!({"paused": true, "webhook": {"url": "http://hook.invalid/", "headers": {"X-Long": "x".repeat(limit)}}});
        assert_eq!(api.put("/v1/queues/hooks", webhook).problem(413, "too_large")["field"], "webhook.headers");
    });
}

#[test]
fn a_job_keeps_its_latest_errors() {
    at_default_and_flag(10, "--max-errors", 3, |server, limit| {
        let api = server.admin();
        let job = api.put_job("q", json!(1));
        let errors: Vec<_> = (1..=12).map(|attempt| format!("error {attempt}")).collect();
        for error in &errors {
            api.post(&format!("/v1/leases/{}/fail", api.lease("q")), json!({"error": error, "retry_in": 0}))
                .expect(200);
        }
        assert_eq!(column(items(&api.job(&job)["errors"]), "error"), json!(errors[12 - limit..]));
    });
}

#[test]
fn waiting_requests_are_bounded_per_token_and_per_server() {
    let mut server = serve(&["--max-waiting", "3", "--max-waiting-per-token", "2"]);
    let admin = server.admin();
    let [ann, bob] = ["ann", "bob"].map(|user| admin.user(user, &["admin"]));
    let wait = |client: &Client| client.post("/v1/queues/empty/claim?wait=1ms", json!({}));

    let (first, _second) = (park_claim(&admin, &ann, "a"), park_claim(&admin, &ann, "b"));
    wait(&ann).problem(429, "too_many_waiting");
    ann.post("/v1/queues/refused/jobs?wait=1s", json!({})).problem(429, "too_many_waiting");
    wait(&bob).expect(200);
    let _third = park_claim(&admin, &bob, "c");
    wait(&bob).problem(503, "overloaded");
    wait(&admin.namespace("other")).problem(503, "overloaded");
    bob.post("/v1/queues/refused/jobs?wait=1s", json!({})).problem(503, "overloaded");
    admin.get("/v1/queues/refused").problem(404, "not_found");

    ann.put_job("a", json!("requests that do not wait still pass"));
    first.answer().expect(200);
    wait(&ann).expect(200);
    // The two requests that are still open get their answers.
    server.terminate();
}

#[test]
fn only_the_newest_finished_jobs_are_kept_with_dead_ones_and_those_that_a_key_names() {
    let server = serve(&["--keep-jobs", "5"]);
    let api = server.admin();
    let dead = api.dead_job("q");
    let keyed = api.with_header("Idempotency-Key", "k");
    let named = keyed.put_job("q", json!(1));
    let jobs = ids(items(&api.post(JOBS, json!(vec![json!({}); 20])).expect(201)));
    for job in api.claim("q", 100) {
        api.complete(text(&job["lease"]));
    }
    until("old jobs are trimmed", || api.counts("q")["done"].as_u64() <= Some(6));
    let kept = ids(&api.list(JOBS));
    assert!(kept.starts_with(&[dead, named.clone()]) && kept.ends_with(&jobs[16..]), "{kept:?}");
    assert_eq!(id(&keyed.post(JOBS, json!({"payload": 1})).json()), named);
}

#[test]
fn only_the_newest_ended_messages_are_kept() {
    let server = serve(&["--keep-messages", "5"]);
    let api = server.admin();
    let messages = ids(items(&api.post(MESSAGES, json!(vec![json!({}); 20])).expect(201)));
    api.poll("m", "ack=auto&max=18");
    until("old messages are trimmed", || api.list("/v1/messages?mailbox=m").len() <= 7);
    assert_eq!(ids(&api.list("/v1/messages?mailbox=m")), messages[13..]);
}

#[test]
fn a_full_disk_refuses_new_work_and_lets_accepted_work_finish() {
    let mut server = Launch::new(BINARY).on_sqlite().start();
    let api = server.admin();
    api.make_pool("p");
    let (job, message, ticket) = (api.put_job("q", json!(1)), api.send_message("m", json!(1)), api.join("p"));
    server.restart_with(&["--min-free-disk", "1000000GiB"]);
    let api = server.admin();
    for path in [JOBS, MESSAGES, "/v1/pools/p/tickets"] {
        api.post(path, json!({})).problem(429, "disk_full");
    }
    assert_eq!(id(&api.complete(&api.lease("q"))), job);
    assert_eq!(ids(items(&api.poll("m", "ack=auto")["messages"])), [message]);
    api.delete(&format!("/v1/tickets/{ticket}")).expect(200);
    api.delete("/v1/queues/q").expect(202);
}

#[test]
fn full_memory_refuses_new_work_until_accepted_work_has_finished() {
    let server = serve(&["--memory", "8MiB"]);
    let api = server.admin();
    let dead = api.dead_job("q");
    let batch = json!(vec![json!({}); 1000]).to_string();
    let put = || api.send("POST", JOBS, &batch);
    let mut attempts = (0..300).map(|batches| (batches, put()));
    let (accepted, refusal) = attempts.find(|(_, reply)| reply.status != 201).expect("300,000 jobs fit in 8 MiB");
    refusal.problem(429, "memory_full");
    assert!(accepted > 0);

    for _ in 0..accepted {
        let leases = column(&api.claim("q", 1000), "lease");
        assert_eq!(items(&leases).len(), 1000);
        assert_eq!(
            api.post("/v1/queues/q/claim", json!({"max": 0, "complete": leases})).expect(200)["refused"],
            json!([])
        );
    }
    until("finished jobs have made room", || put().status == 201);
    assert_eq!(api.job(&dead)["state"], "dead");
}
