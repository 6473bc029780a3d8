//! What all routes share: bodies, names, times, problems, batches, settings and lists.

use std::{io::Write, net::TcpStream, time::Duration};

use crate::support::*;

const JOBS: &str = "/v1/queues/q/jobs";

#[test]
fn a_body_is_json_whatever_its_content_type_and_may_be_empty() {
    let server = serve(&[]);
    let api = server.admin();
    for content_type in ["application/json; charset=utf-8", "application/x-www-form-urlencoded", "text/plain"] {
        api.with_header("Content-Type", content_type).post(JOBS, json!({"payload": "a=b&c"})).expect(201);
    }
    api.send("POST", JOBS, "").expect(201);
    let nulls = json!({"payload": null, "at": null, "delay": null, "priority": null, "key": null, "timeout": null});
    api.post(JOBS, nulls).expect(201);
    let chunked = "Transfer-Encoding: chunked\r\n\r\n5\r\n{\"pay\r\n8\r\nload\":7}\r\n0\r\n\r\n";
    assert!(read_answer(write_request(&server, &format!("POST {JOBS}"), chunked)).starts_with("HTTP/1.1 201"));
    assert_eq!(column(&api.claim("q", 10), "payload"), json!(["a=b&c", "a=b&c", "a=b&c", null, null, 7]));
}

#[test]
fn any_json_value_comes_back_byte_for_byte_after_a_restart() {
    let mut server = serve(&[]);
    let payloads = [ODD_JSON, "0", "-0.0E+0", "false", r#""""#, "[ ]", "{\r\n\t}", r#""\ud800\u0000""#];
    let batch: Vec<_> = payloads.iter().map(|payload| format!(r#"{{"payload":{payload}}}"#)).collect();
    server.admin().send("POST", JOBS, format!("[{}]", batch.join(","))).expect(201);
    server.restart();
    let claimed = server.admin().post("/v1/queues/q/claim", json!({"max": 100})).body;
    let returned: Vec<_> = raw_items(raw(&claimed, "jobs")).iter().map(|job| raw(job, "payload")).collect();
    assert_eq!(returned, payloads);
}

#[test]
fn names_may_hold_any_printable_text() {
    let mut server = serve(&[]);
    let longest = "é".repeat(100);
    let names = ["a/b", "../up", "50% + more?", "队列 #1", "Case", "case", "'; --", &longest];
    let escaped = |name: &str| name.bytes().map(|byte| format!("%{byte:02X}")).collect::<String>();
    for name in names {
        server.admin().put_job(&escaped(name), json!(name));
    }
    server.restart();
    let api = server.admin();
    for name in names {
        assert_eq!(api.get(&format!("/v1/queues/{}", escaped(name))).expect(200)["name"], name);
        assert_eq!(column(&api.claim(&escaped(name), 10), "payload"), json!([name]));
    }
    assert_eq!(api.list("/v1/queues?limit=1").len(), names.len());
    for reserved in ["me", "%2E", "%2E%2E"] {
        assert_eq!(api.put(&format!("/v1/queues/{reserved}"), json!({})).problem(422, "invalid")["field"], "queue");
    }
}

#[test]
fn what_the_server_hands_out_is_safe_in_a_url() {
    let server = serve(&[]);
    let api = server.admin();
    let job = api.put_job("%3F%3F%3E", json!(1));
    api.put_job("z", json!(1));
    api.send_message("m", json!(1));
    for value in [
        json!(job),
        json!(api.lease("z")),
        api.job(&job)["version"].clone(),
        api.get("/v1/queues?limit=1").expect(200)["next"].clone(),
        api.poll("m", "ack=")["cursor"].clone(),
        api.issue("ann", &[])["token"].clone(),
    ] {
        assert!(text(&value).chars().all(|c| c.is_ascii_alphanumeric() || "-_.~".contains(c)), "{value}");
    }
}

#[test]
fn durations_and_times_are_read_in_every_documented_form() {
    let server = serve(&[]);
    let api = server.admin();
    for form in [json!("5400s"), json!("1h 30m"), json!("PT90M"), json!(5400)] {
        assert_eq!(api.post(JOBS, json!({"timeout": form})).expect(201)["timeout"], "1h 30m");
    }
    for job in [
        json!({"at": "2077-03-01T01:00:00Z"}),
        json!({"at": "2077-03-01T09:00+08:00"}),
        json!({"at": "2077-03-01 09:00", "time_zone": "Asia/Shanghai"}),
    ] {
        assert_eq!(api.post(JOBS, job).expect(201)["due_at"], "2077-03-01T01:00:00.000Z");
    }
    let problem = api.post(JOBS, json!({"at": "2077-03-01 09:00"})).problem(422, "invalid");
    assert!(problem["field"] == "at" && text(&problem["detail"]).contains("time_zone"), "{problem}");
}

#[test]
fn routing_errors_are_problems_too() {
    let server = serve(&[]);
    let api = server.admin();
    for path in ["/v1/qeues", "/v2/queues", "/v1/queues/q/jobs/more"] {
        api.get(path).problem(404, "no_route");
    }
    let refused = api.send("PATCH", JOBS, "{}");
    refused.problem(405, "method_not_allowed");
    assert!(refused.header("allow").is_some_and(|allow| allow.contains("GET") && allow.contains("POST")));
    api.get("/v1/jobs/nonsense").problem(404, "not_found");
    api.get("/v1/queues/absent").problem(404, "not_found");
}

#[test]
fn a_value_out_of_range_is_refused_with_what_was_given_and_what_is_allowed() {
    let server = serve(&[]);
    let api = server.admin();
    for (reply, field, given, allowed) in [
        (api.post("/v1/queues/q/claim", json!({"max": 1001})), "max", "1001", "1000"),
        (api.get("/v1/queues?limit=1001"), "limit", "1001", "1000"),
        (api.get("/v1/mailboxes/m/messages?ack=&max=1001"), "max", "1001", "1000"),
        (api.post("/v1/queues/q/claim?wait=3m", json!({})), "wait", "3m", "2m"),
    ] {
        let problem = reply.problem(422, "invalid");
        let detail = text(&problem["detail"]).replace(',', "").replace("120", "2m");
        assert!(problem["field"] == field && detail.contains(given) && detail.contains(allowed), "{reply}");
    }
}

#[test]
fn json_answers_have_a_length_and_are_never_cached() {
    let server = serve(&[]);
    let api = server.admin();
    api.put_job("q", string_of(500_000));
    for reply in [
        api.post(JOBS, json!({})),
        api.post("/v1/queues/q/claim", json!({})),
        api.get("/v1/mailboxes/m/messages?ack=&wait=10ms"),
        api.get("/v1/queues?t=1&_=2"),
        api.get("/v1/nowhere"),
        server.anonymous().get("/v1/queues"),
    ] {
        assert_eq!(reply.header("content-length"), Some(reply.body.len().to_string().as_str()), "{reply}");
        assert_eq!(reply.header("cache-control"), Some("no-store"), "{reply}");
        let expected = if reply.status < 400 { "application/json" } else { "application/problem+json" };
        assert_eq!(reply.header("content-type"), Some(expected), "{reply}");
    }
}

#[test]
fn a_batch_is_applied_wholly_and_in_order_or_not_at_all() {
    let server = serve(&[]);
    let api = server.admin();
    api.make_pool("p");
    // Each flaw passes the reader of JSON, and is caught by a rule.
    for (path, list, flawed) in [
        (JOBS, "/v1/queues/q/jobs?limit=1000", json!({"max_attempts": 0})),
        ("/v1/mailboxes/m/messages", "/v1/messages?mailbox=m&limit=1000", json!({"max_deliveries": 0})),
        ("/v1/pools/p/tickets", "/v1/pools/p/tickets?limit=1000", json!({"user": ""})),
    ] {
        let problem = api.post(path, json!([{}, {}, flawed])).problem(422, "invalid");
        assert!(text(&problem["field"]).starts_with("[2]."), "{problem}");
        api.post(path, json!(vec![json!({}); 1001])).problem(413, "too_large");
        let created = api.post(path, json!(vec![json!({}); 1000])).expect(201);
        assert_eq!(ids(&api.list(list)), ids(items(&created)));
        assert_eq!(items(&created).len(), 1000);
    }
    assert_eq!(items(&api.post(JOBS, json!([{}])).expect(201)).len(), 1);
}

#[test]
fn a_batch_that_would_overfill_is_refused_whole() {
    let server = serve(&[]);
    let api = server.admin();
    api.put("/v1/mailboxes/m", json!({"max_depth": 2})).expect(201);
    api.post("/v1/mailboxes/m/messages", json!([{}, {}, {}])).problem(429, "mailbox_full");
    assert_eq!(api.get("/v1/mailboxes/m").expect(200)["depth"], 0);
    api.put("/v1/pools/p", json!({"max_waiting": 2, "resources": [{"name": "r"}]})).expect(201);
    api.post("/v1/pools/p/tickets", json!([{}, {}, {}, {}])).problem(429, "line_full");
    assert!(api.list("/v1/pools/p/tickets").is_empty());
}

#[test]
fn a_put_changes_only_the_settings_given_and_null_resets_one() {
    let mut server = serve(&[]);
    for (path, number, default, duration) in [
        ("/v1/queues/q", "max_attempts", 20, "timeout"),
        ("/v1/mailboxes/m", "max_depth", 1000, "keep_done"),
        ("/v1/pools/p", "max_waiting", 10_000, "alive_timeout"),
    ] {
        server.admin().put(path, json!({number: 7})).expect(201);
        assert_eq!(server.admin().put(path, json!({duration: "3m"})).expect(200)[number], 7);
        server.admin().put(path, json!({number: null})).expect(200);
        server.restart();
        let settings = server.admin().get(path).expect(200);
        assert_eq!((&settings[number], &settings[duration]), (&json!(default), &json!("3m")));
    }
}

#[test]
fn pages_hold_each_item_once_without_payloads_while_the_list_changes() {
    let server = serve(&[]);
    let api = server.admin();
    let jobs = ids(items(&api.post(JOBS, json!(vec![json!({"payload": "heavy"}); 250])).expect(201)));
    let first = api.get(JOBS).expect(200);
    assert_eq!(ids(items(&first["items"])), jobs[..100]);
    assert!(!first.to_string().contains("heavy"));

    let mut page = api.get(&format!("{JOBS}?state=ready&limit=7")).expect(200);
    let mut seen = Vec::new();
    loop {
        assert!(items(&page["items"]).len() <= 7);
        seen.extend(ids(items(&page["items"])));
        // The item that the cursor was made from leaves the list.
        api.delete(&format!("/v1/jobs/{}", seen.last().unwrap())).expect(200);
        match page.get("next").expect("`next` is always there") {
            Value::Null => break,
            next => page = api.get(&format!("{JOBS}?state=ready&limit=7&cursor={}", text(next))).expect(200),
        }
    }
    assert_eq!(seen, jobs);
}

#[test]
fn work_on_many_jobs_covers_those_of_that_moment_and_survives_a_kill() {
    let mut server = serve(&[]);
    let api = server.admin();
    for _ in 0..20 {
        api.post(JOBS, json!(vec![json!({"delay": "1h"}); 1000])).expect(201);
    }
    api.delete(&format!("{JOBS}?state=scheduled")).expect(202);
    let later = api.post(JOBS, json!({"delay": "1h"})).expect(201);
    server.restart();
    let api = server.admin();
    until("the sweep is over", || api.get("/v1/queues/q").expect(200)["sweeping"] == false);
    assert_eq!(ids(&api.list(&format!("{JOBS}?state=scheduled"))), [id(&later)]);

    api.delete("/v1/queues/q").expect(202);
    let newest = api.put_job("q", json!("same name, new queue"));
    server.restart();
    let api = server.admin();
    until("the old jobs are gone", || api.get("/v1/namespaces/default").expect(200)["records"].as_u64() < Some(10));
    assert_eq!(ids(&api.list(JOBS)), [newest]);
}

#[test]
fn a_refusal_before_the_body_arrives_does_not_break_the_next_request() {
    let server = serve(&["--max-request", "2MiB"]);
    let admin = server.admin_token();
    for (path, token, length) in [(JOBS, "wrong", 2), ("/v1/nowhere", &admin, 2), (JOBS, &admin, 3 << 20)] {
        let mut stream = TcpStream::connect(server.address()).unwrap();
        let head = format!("Host: a\r\nAuthorization: Bearer {token}\r\nContent-Length: {length}\r\n");
        write!(stream, "POST {path} HTTP/1.1\r\n{head}\r\n").unwrap();
        // Gives the server the chance to answer early. It may as well wait for the body.
        stream.set_read_timeout(Some(Duration::from_millis(200))).unwrap();
        let _ = stream.peek(&mut [0]);
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        let rest = " ".repeat(length) + "GET /healthz HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n";
        stream.write_all(rest.as_bytes()).unwrap();
        let answers = read_answer(stream).to_lowercase();
        assert!(answers.contains("connection: close"), "closed without a word after:\n{answers}");
    }
}

#[test]
fn a_streamed_answer_ends_as_the_version_of_http_allows_and_the_next_request_follows_it() {
    let server = serve(&[]);
    let export = |version: &str, next: &str| {
        let mut stream = TcpStream::connect(server.address()).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        let head = format!("Authorization: Bearer {}\r\nConnection: keep-alive\r\n", server.admin_token());
        stream.write_all(format!("GET /v1/export HTTP/{version}\r\n{head}\r\n{next}").as_bytes()).unwrap();
        read_answer(stream)
    };
    let old = export("1.0", "");
    assert!(
        old.contains("\r\n\r\n{\"anteroom_export\"") && old.ends_with("\"}\n") && !old.contains("chunked"),
        "{old}"
    );
    let both = export("1.1", "GET / HTTP/1.1\r\nConnection: close\r\n\r\n");
    assert!(both.contains("\"}\n\r\n0\r\n\r\nHTTP/1.1 307") && both.contains("location: console\r\n"), "{both}");
}

#[test]
fn a_client_that_is_slow_to_send_a_refused_body_still_hears_why() {
    let server = serve(&["--max-request", "2MiB"]);
    let mut stream = write_request(&server, &format!("POST {JOBS}"), "Content-Length: 9000000\r\n\r\n");
    // For longer than the 2 s after which a silent one is cut.
    for _ in 0..24 {
        std::thread::sleep(Duration::from_millis(100));
        stream.write_all(&[b' '; 1000]).unwrap();
    }
    assert!(read_answer(stream).starts_with("HTTP/1.1 413"));
}
