//! Every documented bound on a request, at its last allowed value and at the next, on a server with capped memory and
//! processor time. Limits on what builds up, and their flags, are in `limits.rs`.

use std::{
    io::{self, Read, Write},
    net::TcpStream,
};

use crate::support::*;

const MIB: u64 = 1 << 20;
const CENTURY: u64 = 36_525 * 86_400;
const U32: u64 = u32::MAX as u64;
const HOOK: &str = r#""paused": true, "webhook": {"url": "http://hook.invalid/"#;

/// A request, its smallest and largest allowed `N`, and the field that a refusal names.
///
/// `<N>` is the number, `<x>` so many letters, `<json>` a JSON string of so many bytes, `<nested>` arrays so deep,
/// `<secret>` a webhook secret of so many bytes, and `<each ITEM>` so many items, with `@` for each one's number.
#[rustfmt::skip]
const BOUNDS: &[(&str, u64, u64, &str)] = &[
    (r#"POST queues/q/jobs {"payload": <json>}"#, 0, MIB, "payload"),
    (r#"POST queues/q/jobs {"payload": <nested>}"#, 0, 128, "payload"),
    (r#"POST queues/q/jobs [<each {}>]"#, 0, 1000, ""),
    (r#"POST queues/n<x>/jobs"#, 0, 199, "queue"),
    (r#"POST queues/q/jobs {"key": "<x>"}"#, 1, 200, "key"),
    (r#"POST queues/q/jobs {"group": "<x>"}"#, 1, 200, "group"),
    (r#"POST queues/q/jobs {"order_key": "<x>"}"#, 1, 200, "order_key"),
    (r#"POST queues/q/jobs {"delay": <N>}"#, 0, CENTURY, "delay"),
    (r#"POST queues/q/jobs {"timeout": <N>}"#, 1, CENTURY, "timeout"),
    (r#"POST queues/q/jobs {"at": "9999-12-<N>T00:00Z"}"#, 0, 30, "at"),
    (r#"POST queues/q/jobs {"priority": <N>}"#, 0, i32::MAX as u64, "priority"),
    (r#"POST queues/q/jobs {"priority": -<N>}"#, 0, 1 << 31, "priority"),
    (r#"POST queues/q/jobs {"max_attempts": <N>}"#, 1, 65_535, "max_attempts"),
    (r#"POST queues/q/claim?wait=<N>"#, 0, 120, "wait"),
    (r#"POST queues/q/claim {"lease": <N>}"#, 1, CENTURY, "lease"),
    (r#"POST queues/q/claim {"max": <N>}"#, 0, 1000, "max"),
    (r#"POST queues/q/claim {"complete": [<each "000000000000000000000000">]}"#, 0, 1000, "complete"),
    (r#"POST leases/LEASE/heartbeat {"progress": <json>}"#, 0, 4096, "progress"),
    (r#"POST leases/LEASE/heartbeat {"progress": <nested>}"#, 0, 128, "progress"),
    (r#"POST leases/LEASE/complete {"result": <json>}"#, 0, MIB, "result"),
    (r#"POST leases/LEASE/complete {"then": [<each {"queue": "q"}>]}"#, 0, 1000, "then"),
    (r#"POST leases/LEASE/complete {"then": [{"queue": "q", "payload": <json>}]}"#, 0, MIB, "then[0].payload"),
    (r#"POST leases/LEASE/fail {"error": "<x>", "retry": false}"#, 0, MIB, "error"),
    (r#"POST leases/LEASE/fail {"retry_in": <N>}"#, 0, CENTURY, "retry_in"),
    (r#"GET queues/q/jobs?limit=<N>"#, 1, 1000, "limit"),
    (r#"PUT queues/q {"concurrency": <N>}"#, 1, U32, "concurrency"),
    (r#"PUT queues/q {"group_concurrency": <N>}"#, 1, U32, "group_concurrency"),
    (r#"PUT queues/q {"rate": {"max": <N>, "per": 1}}"#, 1, U32, "rate.max"),
    (r#"PUT queues/q {"rate": {"max": 1, "per": <N>}}"#, 1, CENTURY, "rate.per"),
    (r#"PUT queues/hook {HOOK<x>"}}"#, 0, 4096 - "http://hook.invalid/".len() as u64, "webhook.url"),
    (r#"PUT queues/hook {HOOK", "headers": {"x": "<x>"}}}"#, 0, 4095, "webhook.headers"),
    (r#"PUT queues/hook {HOOK", "secret": "<secret>"}}"#, 24, 64, "webhook.secret"),
    (r#"PUT queues/hook {HOOK", "secret": [<each "whsec_AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA">]}}"#, 1, 4, "webhook.secret"),

    (r#"POST mailboxes/m/messages {"payload": <json>}"#, 0, MIB, "payload"),
    (r#"POST mailboxes/m/messages {"ttl": <N>}"#, 1, CENTURY, "ttl"),
    (r#"POST mailboxes/m/messages {"max_deliveries": <N>}"#, 1, 65_535, "max_deliveries"),
    (r#"POST messages [<each {"mailbox": "m@"}>]"#, 0, 1000, ""),
    (r#"GET mailboxes/m/messages?ack=&max=<N>"#, 1, 1000, "max"),
    (r#"POST messages/MESSAGE/ack {"reply": <json>}"#, 0, MIB, "reply"),
    (r#"POST messages/MESSAGE/ack {"error": "<x>"}"#, 0, MIB, "error"),
    (r#"PUT mailboxes/<x>*"#, 0, 200, "mailbox"),
    (r#"PUT mailboxes/m {"max_depth": <N>}"#, 1, U32, "max_depth"),

    (r#"PUT pools/p {"resources": [<each {"name": "r@"}>]}"#, 0, 1000, "resources"),
    (r#"POST pools/p/tickets {"count": <N>}"#, 1, 1000, "count"),
    (r#"POST pools/p/tickets [<each {}>]"#, 0, 1000, ""),
    (r#"PUT pools/p {"per_user": <N>}"#, 1, 1000, "per_user"),
    (r#"PUT pools/p {"alive_timeout": <N>}"#, 1, CENTURY, "alive_timeout"),
    (r#"PUT pools/p/resources/r0000 {"data": <json>}"#, 0, 4096, "data"),
    (r#"PUT pools/p/resources/r0000 {"link": "/<x>"}"#, 0, 4095, "link"),
    (r#"PUT pools/p/resources/r0000 {"labels": {<each "@": "four">}}"#, 0, 4096 / 8, "labels"),
    (r#"PUT pools/p/resources/r0000 {"labels": {"a": "<x>"}}"#, 1, 200, "labels.a"),

    (r#"PUT schedules/a {"target": {"queue": "q"}, "steps": [<each {"name": "@", "delay": "36525d"}>]}"#, 1, 100, "steps"),
    (r#"PUT schedules/b {"target": {"queue": "q"}, "delay": 9, "payload": <json>}"#, 0, MIB, "payload"),
    (r#"PUT schedules/c {"target": {"queue": "q"}, "every": "<N>ms"}"#, 10, CENTURY * 1000, "every"),
    (r#"PUT schedules/d {"target": {"queue": "q"}, "time_zone": "UTC", "cron": "0 0 0 1 1 * <N>"}"#, 0, 5000, "cron"),
    (r#"PUT schedules/e {"target": {"queue": "q"}, "time_zone": "UTC", "cron": "0 0 * * <each 1>"}"#, 1, 246, "cron"),
    (r#"PUT setup {"queues": {<each "q@": {}>}}"#, 0, 1000, "queues.q1000"),

    (r#"POST documents?name=<x> text"#, 1, 1024, "name"),
    (r#"POST documents?data=%22<x>%22 text"#, 0, 4094, "data"),
    (r#"PUT settings/documents {"max_attempts": <N>}"#, 1, 65_535, "max_attempts"),

    (r#"POST tokens {"grants": [<each "queues/q@:put">]}"#, 0, 100, "grants"),
    (r#"POST tokens {"expires_in": <N>}"#, 1, CENTURY, "expires_in"),
    (r#"POST tokens [<each {}>]"#, 0, 1000, ""),
    (r#"GET samples?kind=queues&limit=<N>"#, 1, 240, "limit"),
    (r#"PUT namespaces/n<x>"#, 0, 199, "name"),
];

/// Runs `check` on a server that converts nothing, and makes sure that it has come through well.
fn capped(check: impl FnOnce(&Server, &Client)) {
    let server = serve(&[]);
    // The allocator reserves a gibibyte that it may never touch, so what is resident is checked apart.
    server.cap(2048 * MIB, 60);
    server.admin().put("/v1/settings/documents", json!({"paused": true})).expect(200);
    check(&server, &server.admin());
    assert!(server.peak_memory() < 256 << 20, "{} MiB were resident", server.peak_memory() >> 20);
    assert!(!server.log().contains("panicked"));
}

fn fill(api: &Client, request: &str, number: u64) -> String {
    let mut request = request.replace("HOOK", HOOK);
    if request.contains("LEASE") {
        api.put_job("leased", json!(1));
        request = request.replace("LEASE", &api.lease("leased"));
    }
    if request.contains("MESSAGE") {
        let mailbox = format!("own-{}-{number}", request.len());
        request = request.replace("MESSAGE", &api.send_message(&mailbox, json!(1)));
        api.poll(&mailbox, "ack=");
    }
    let (before, rest) = request.split_once('<').unwrap();
    let ((kind, after), length) = (rest.split_once('>').unwrap(), number as usize);
    let value = match kind {
        "N" => number.to_string(),
        "x" => "x".repeat(length),
        "json" => string_of(length).to_string(),
        "nested" => nested(length),
        "secret" => format!("whsec_{}", "A".repeat((4 * length).div_ceil(3))),
        _ => {
            let item = |place| kind["each ".len()..].replace('@', &format!("{place:04}"));
            (0..length).map(item).collect::<Vec<_>>().join(",")
        }
    };
    [before, &value, after].concat()
}

#[test]
fn each_bound_is_allowed_and_the_next_value_is_refused_by_name() {
    capped(|_, api| {
        let mut faults = Vec::new();
        for &(request, least, most, field) in BOUNDS {
            let lower = (least > 0).then(|| [(least - 1, false), (least, true)]).into_iter().flatten();
            for (number, is_allowed) in lower.chain([(most + 1, false), (most, true)]) {
                let filled = fill(api, request, number);
                let mut parts = filled.splitn(3, ' ');
                let [method, path, body] = [(); 3].map(|()| parts.next().unwrap_or_default());
                let reply = api.send(method, &format!("/v1/{path}"), body);
                let is_right = match reply.status {
                    200 | 201 => is_allowed,
                    413 | 422 => !is_allowed && reply.json()["field"].as_str().unwrap_or_default() == field,
                    _ => false,
                };
                faults.extend((!is_right).then(|| format!("{request} with {number}: {reply}")));
            }
        }
        assert!(faults.is_empty(), "{}", faults.join("\n"));
        // Each of those values can also be written out and read back.
        api.namespace("restored").send("POST", "/v1/import", api.get("/v1/export").bytes).expect(200);
    });
}

#[test]
fn keys_passwords_issuers_and_depths_have_their_bounds_too() {
    capped(|server, api| {
        let keyed = |bytes| api.with_header("Idempotency-Key", &"k".repeat(bytes)).post("/v1/queues/q/jobs", json!({}));
        keyed(256).problem(422, "invalid");
        keyed(255).expect(201);

        let document = id(&api.send("POST", "/v1/documents", "text").expect(201));
        let retry =
            |bytes| api.post(&format!("/v1/documents/{document}/retry"), json!({"password": "p".repeat(bytes)}));
        assert_eq!(retry(1025).problem(422, "invalid")["field"], "password");
        retry(1024).problem(409, "wrong_state");
        for (width, status) in [(15, 422), (16, 409), (16_384, 409), (16_385, 422)] {
            api.get(&format!("/v1/documents/{document}/pages/1?width={width}")).expect(status);
        }

        let deepest = (0..8).fold(server.admin(), |issuer, _| issuer.user("u", &["tokens:issue"]));
        deepest.post("/v1/tokens", json!({})).problem(403, "forbidden");

        let resources: Vec<_> = (1..1000).map(|number| json!({"name": number.to_string()})).collect();
        api.put("/v1/pools/large", json!({"resources": resources})).expect(201);
        api.put("/v1/pools/large/resources/last", json!({})).expect(201);
        api.put("/v1/pools/large/resources/more", json!({})).problem(413, "too_large");

        api.make_pool("p");
        api.join("p");
        for (path, batches, code) in [("mailboxes/m/messages", 1, "mailbox_full"), ("pools/p/tickets", 10, "line_full")]
        {
            let post = |count| api.post(&format!("/v1/{path}"), json!(vec![json!({}); count]));
            (0..batches).for_each(|_| drop(post(1000).expect(201)));
            post(1).problem(429, code);
        }
    });
}

#[test]
fn the_largest_request_costs_little_memory_whatever_it_is_full_of() {
    capped(|_, api| {
        let full = |head: &str, item: &str, tail: &str| {
            [head, &item.repeat((16 * MIB as usize - head.len() - tail.len()) / item.len()), tail].concat()
        };
        for (method, path, body) in [
            ("POST", "queues/q/jobs", full("[", "{},", "{}]")),
            ("POST", "queues/q/jobs", full(r#"{"payload":"#, "[", "")),
            ("POST", "queues/q/jobs", full(r#"{"delay":""#, "1", r#""}"#)),
            ("POST", "queues/q/jobs", full(r#"{"at":""#, "1 ", r#""}"#)),
            ("POST", "queues/q/jobs", full(r#"{""#, "\u{7f}", r#"":1}"#)),
            ("POST", "queues/q/jobs", full(r#"{"priority":""#, "\u{7f}", r#""}"#)),
            ("POST", "queues/q/jobs", full(r#"{"on_conflict":""#, "\u{7f}", r#""}"#)),
            ("PUT", "queues/q", full(r#"{"rate":""#, "\u{7f}", r#""}"#)),
            ("PUT", "pools/p", full(r#"{"resources":[{"labels":{"#, r#""a":"b","#, r#""a":"b"}}]}"#)),
        ] {
            let reply = api.send(method, &format!("/v1/{path}"), body);
            assert!(matches!(reply.status, 400 | 413 | 422) && reply.body.len() < 2000, "{reply}");
        }
    });
}

#[test]
fn an_upload_may_have_200_mib_and_no_more() {
    capped(|server, _| {
        let announce =
            |bytes: u64| write_request(server, "POST /v1/documents", &format!("Content-Length: {bytes}\r\n\r\n"));
        assert!(read_answer(announce(200 * MIB + 1)).starts_with("HTTP/1.1 413"));
        let mut upload = announce(200 * MIB);
        io::copy(&mut io::repeat(b'x').take(200 * MIB), &mut io::BufWriter::with_capacity(1 << 20, &mut upload))
            .unwrap();
        assert!(read_answer(upload).starts_with("HTTP/1.1 201"));
    });
}

#[test]
fn a_head_that_is_too_long_or_is_no_http_gets_a_problem() {
    capped(|server, _| {
        let send = |head: &str| {
            let mut stream = TcpStream::connect(server.address()).unwrap();
            stream.write_all(head.as_bytes()).unwrap();
            read_answer(stream)
        };
        let with = |headers: &str| format!("GET /healthz HTTP/1.1\r\nConnection: close\r\n{headers}\r\n");
        let of_length = |bytes: usize| with(&format!("A: {}\r\n", "a".repeat(bytes - with("A: \r\n").len())));
        for head in [of_length(32 << 10), with(&"A: a\r\n".repeat(99))] {
            assert!(send(&head).starts_with("HTTP/1.1 200"));
        }
        for (head, status, code) in [
            (of_length((32 << 10) + 1), 431, "headers_too_large"),
            (with(&"A: a\r\n".repeat(100)), 431, "headers_too_large"),
            (format!("GET /{} HTTP/1.1\r\n\r\n", "a".repeat(70_000)), 431, "headers_too_large"),
            (with("No colon\r\n"), 400, "malformed"),
            (with("Content-Length: 1\r\nContent-Length: 2\r\n"), 400, "malformed"),
            ("GET /v1/queues/two words HTTP/1.1\r\n\r\n".to_owned(), 400, "malformed"),
            ("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n".to_owned(), 400, "malformed"),
        ] {
            let answer = send(&head);
            let (headers, body) = answer.split_once("\r\n\r\n").unwrap();
            assert!(headers.starts_with(&format!("HTTP/1.1 {status}")) && headers.contains("problem+json"), "{answer}");
            assert_eq!(serde_json::from_str::<Value>(body).unwrap()["code"], code);
        }
    });
}
