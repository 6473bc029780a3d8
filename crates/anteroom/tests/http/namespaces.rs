//! Making, choosing and deleting namespaces. Their isolation is tested over the route table.

use crate::support::*;

#[test]
fn one_name_means_a_different_queue_in_each_namespace_across_a_kill() {
    let mut server = serve(&[]);
    server.admin().put_job("q", json!("default"));
    let tenant = server.admin().namespace("tenant").issue("ann", &["admin"]);
    server.admin().put("/v1/namespaces/tenant", json!({})).expect(200);
    server.anonymous().with_token(text(&tenant["token"])).put_job("q", json!("tenant"));
    server.restart();
    assert_eq!(column(&server.admin().list("/v1/namespaces?limit=1"), "name"), json!(["default", "tenant"]));
    for name in ["default", "tenant"] {
        let api = server.admin().with_header("Anteroom-Namespace", name);
        assert_eq!(column(&api.claim("q", 10), "payload"), json!([name]));
    }
    server.anonymous().with_token(text(&tenant["token"])).get("/v1/queues/q").expect(200);
}

#[test]
fn a_namespace_is_not_made_by_naming_it_in_the_header() {
    let server = serve(&[]);
    let typo = server.admin().with_header("Anteroom-Namespace", "tpyo");
    let problem = typo.post("/v1/queues/q/jobs", json!({})).problem(404, "not_found");
    assert!(text(&problem["detail"]).contains("tpyo"), "{problem}");
    assert_eq!(server.admin().list("/v1/namespaces").len(), 1);
    assert!(server.admin().list("/v1/queues").is_empty());
}

#[test]
fn names_that_mean_something_to_a_file_system_stay_inside_the_folder() {
    let mut server = serve(&[]);
    let longest = "é".repeat(100);
    let names = ["../outside", "a/b", "Default", "default.db", "default.db-wal", "a b%", "租户", &longest];
    let mut tokens = Vec::new();
    for name in names {
        let escaped: String = name.bytes().map(|byte| format!("%{byte:02X}")).collect();
        server.admin().put(&format!("/v1/namespaces/{escaped}"), json!({})).expect(201);
        // Written by hand, since the HTTP library sends only ASCII in headers.
        let body = r#"{"grants": ["admin"]}"#;
        let rest = format!("Anteroom-Namespace: {name}\r\nContent-Length: {}\r\n\r\n{body}", body.len());
        let answer = read_answer(write_request(&server, "POST /v1/tokens", &rest));
        let token = raw(answer.split_once("\r\n\r\n").unwrap().1, "token").replace('"', "");
        server.anonymous().with_token(&token).put_job("q", json!(name));
        tokens.push(token);
    }
    server.restart();
    for (name, token) in names.iter().zip(&tokens) {
        assert_eq!(column(&server.anonymous().with_token(token).claim("q", 10), "payload"), json!([name]));
    }
    assert!(!server.data().join("outside.db").exists());
}

#[test]
fn deleting_a_namespace_ends_its_requests_and_its_tokens_for_good() {
    let mut server = serve(&[]);
    let admin = server.admin();
    let tenant = admin.namespace("tenant");
    let issued = tenant.issue("ann", &["admin"]);
    let ann = server.anonymous().with_token(text(&issued["token"]));
    let claim = park_claim(&tenant, &ann, "q");
    admin.delete("/v1/namespaces/tenant").expect(200);
    let ended = claim.answer();
    assert!(ended.status >= 400 || ended.json()["jobs"] == json!([]), "{ended}");
    ann.get("/v1/queues").problem(401, "unauthorized");

    server.restart();
    server.admin().get("/v1/namespaces/tenant").problem(404, "not_found");
    assert!(server.admin().namespace("tenant").list("/v1/queues").is_empty());
    server.anonymous().with_token(text(&issued["token"])).get("/v1/queues").problem(401, "unauthorized");
}

#[test]
fn the_default_namespace_cannot_be_deleted() {
    let server = serve(&[]);
    let job = server.admin().put_job("q", json!(1));
    let refused = server.admin().delete("/v1/namespaces/default");
    assert!(matches!(refused.status, 409 | 422) && refused.body.contains("default"), "{refused}");
    server.admin().job(&job);
}
