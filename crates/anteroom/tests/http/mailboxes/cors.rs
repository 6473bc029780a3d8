//! `--cors-origin`.

use super::*;

const ORIGIN: &str = "https://app.example";

#[test]
fn any_status_for_an_allowed_origin_has_cors_headers_and_is_not_cached() {
    let flags =
        ["--cors-origin", &format!("http://localhost:3000,{ORIGIN}"), "--max-payload", "100", "--max-waiting", "2"];
    let server = serve(&flags);
    let (api, messages) = (server.admin().with_header("Origin", ORIGIN), "/v1/mailboxes/m/messages");
    let anonymous = server.anonymous().with_header("Origin", ORIGIN);
    let asking = anonymous
        .with_header("Access-Control-Request-Method", "POST")
        .with_header("Access-Control-Request-Headers", "authorization");
    api.put("/v1/mailboxes/m", json!({"max_depth": 1})).expect(201);
    let displaced = park_poll(&api, &api, "a");
    let mut replies = vec![
        api.get("/v1/mailboxes/a/messages?ack=&wait=10ms"),
        api.post(messages, json!({})),
        asking.send("OPTIONS", messages, ""),
        api.send("POST", messages, "{"),
        anonymous.get(messages),
        anonymous.with_token(&token(&server, "queues/q:put")).get("/v1/mailboxes/me"),
        api.get("/nowhere"),
        api.send("HEAD", messages, ""),
        displaced.answer(),
        api.post(messages, json!({"payload": string_of(101)})),
        api.get(messages),
        api.post(messages, json!({})),
    ];
    let _full = ["b", "c"].map(|mailbox| park_poll(&api, &api, mailbox));
    replies.push(api.get("/v1/mailboxes/d/messages?ack=&wait=1s"));
    let statuses: Vec<_> = replies.iter().map(|reply| reply.status).collect();
    assert_eq!(statuses, [200, 201, 204, 400, 401, 403, 404, 405, 409, 413, 422, 429, 503]);
    for reply in &replies {
        let headers = ["access-control-allow-origin", "vary", "cache-control"].map(|name| reply.header(name));
        assert_eq!(headers, [ORIGIN, "Origin", "no-store"].map(Some), "{reply}");
    }
    assert_eq!(replies[2].header("access-control-allow-headers"), Some("authorization"));
    assert!(replies[12].header("access-control-expose-headers").unwrap().contains("Retry-After"));
    // The polls that are still open get their answers.
    { server }.terminate();
}

#[test]
fn other_origins_are_let_in_only_by_a_star() {
    for (flags, allowed) in [(&[][..], None), (&["--cors-origin", ORIGIN], None), (&["--cors-origin", "*"], Some("*"))]
    {
        let server = serve(flags);
        let api = server.admin().with_header("Origin", "https://app.example.org");
        let preflight = api.with_header("Access-Control-Request-Method", "GET").send("OPTIONS", "/v1/mailboxes", "");
        assert_eq!(preflight.status, if allowed.is_some() { 204 } else { 403 });
        assert_eq!(api.get("/v1/mailboxes").header("access-control-allow-origin"), allowed);
    }
}
