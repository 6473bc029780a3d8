//! Issuing, changing and revoking tokens. What each grant opens is tested over the route table.

use crate::support::*;

fn holder(server: &Server, issued: &Value) -> Client {
    server.anonymous().with_token(text(&issued["token"]))
}

fn path(issued: &Value) -> String {
    format!("/v1/tokens/{}", id(issued))
}

#[test]
fn a_token_is_shown_once_and_its_changes_survive_a_kill() {
    let mut server = serve(&[]);
    let admin = server.admin();
    let (kept, revoked) = (admin.issue("ann", &["queues/a:put"]), admin.issue("bob", &["admin"]));
    for reply in
        [admin.get(&path(&kept)), admin.get("/v1/tokens"), admin.put(&path(&kept), json!({"grants": ["queues/b:put"]}))]
    {
        assert!(reply.status == 200 && !reply.body.contains(text(&kept["token"])), "{reply}");
    }
    admin.delete(&path(&revoked)).expect(200);
    server.restart();
    holder(&server, &kept).post("/v1/queues/a/jobs", json!({})).problem(403, "forbidden");
    assert_eq!(holder(&server, &kept).post("/v1/queues/b/jobs", json!({})).expect(201)["user"], "ann");
    holder(&server, &revoked).get("/v1/queues").problem(401, "unauthorized");
}

#[test]
fn a_token_with_any_character_changed_is_refused() {
    let server = serve(&[]);
    let issued = server.admin().issue("ann", &["admin"]);
    for token in [text(&issued["token"]), &server.admin_token()] {
        for place in 0..token.len() {
            let mut wrong = token.to_owned();
            wrong.replace_range(place..=place, if &token[place..=place] == "a" { "w" } else { "a" });
            server.anonymous().with_token(&wrong).get("/v1/queues").problem(401, "unauthorized");
        }
        server.anonymous().with_token(&token[..token.len() - 1]).get("/v1/queues").problem(401, "unauthorized");
        server.anonymous().with_header("Authorization", &format!("bearer {token}")).get("/v1/queues").expect(200);
    }
}

#[test]
fn a_grant_matches_one_name_or_a_prefix() {
    let server = serve(&[]);
    let ann = server.admin().user("ann", &["queues/mail:put", "queues/img-*:put"]);
    for (queue, status) in [("mail", 201), ("mail2", 403), ("Mail", 403), ("img-", 201), ("img-a", 201), ("img", 403)] {
        ann.post(&format!("/v1/queues/{queue}/jobs"), json!({})).expect(status);
    }
}

#[test]
fn an_expired_token_is_refused_and_its_open_request_ends() {
    let server = serve(&[]);
    let issued = server.admin().post("/v1/tokens", json!({"grants": ["admin"], "expires_in": "1s"})).expect(201);
    let brief = holder(&server, &issued);
    brief.begin("POST", "/v1/queues/q/claim?wait=120s", "").answer().problem(401, "unauthorized");
    brief.get("/v1/queues").problem(401, "unauthorized");
}

#[test]
fn revoking_ends_the_open_requests_of_a_token_and_of_those_it_issued() {
    let server = serve(&[]);
    let admin = server.admin();
    let grants = ["tokens:issue", "queues/*:work", "mailboxes/*:read"];
    let issued = admin.issue("parent", &grants);
    let parent = holder(&server, &issued);
    let grandchild = parent.user("child", &grants).user("grandchild", &grants[1..]);
    let open = [park_claim(&admin, &parent, "q"), park_poll(&admin, &grandchild, "m")];

    admin.delete(&path(&issued)).expect(200);
    let (job, message) = (admin.put_job("q", json!(1)), admin.send_message("m", json!(1)));
    for request in open {
        request.answer().problem(401, "unauthorized");
    }
    assert_eq!(admin.job(&job)["state"], "ready");
    assert_eq!(admin.get(&format!("/v1/messages/{message}")).expect(200)["deliveries"], 0);
    assert!(admin.list("/v1/tokens").is_empty());
}

#[test]
fn keep_issued_spares_the_tokens_that_it_issued() {
    let server = serve(&[]);
    let issued = server.admin().issue("parent", &["tokens:issue", "queues/q:put"]);
    let child = holder(&server, &issued).user("child", &["queues/q:put"]);
    server.admin().delete(&format!("{}?keep_issued=true", path(&issued))).expect(200);
    holder(&server, &issued).post("/v1/queues/q/jobs", json!({})).problem(401, "unauthorized");
    child.put_job("q", json!(1));
}

#[test]
fn losing_a_grant_ends_only_the_requests_that_needed_it() {
    let server = serve(&[]);
    let admin = server.admin();
    let issued = admin.issue("ann", &["queues/*:work"]);
    let [lost, kept] = ["lost", "kept"].map(|queue| park_claim(&admin, &holder(&server, &issued), queue));
    admin.put(&path(&issued), json!({"grants": ["queues/kept:work"]})).expect(200);
    lost.answer().problem(403, "forbidden");
    let job = admin.put_job("kept", json!(1));
    assert_eq!(id(&kept.answer().expect(200)["jobs"][0]), job);
}

#[test]
fn an_issuer_makes_nothing_stronger_or_longer_lived_than_itself() {
    let server = serve(&[]);
    let own = json!({"user": "app", "grants": ["tokens:issue", "queues/a*:put", "pools/p:manage"], "expires_in": "1h"});
    let issued = server.admin().post("/v1/tokens", own).expect(201);
    let issuer = holder(&server, &issued);
    let child = issuer.issue("ann", &["queues/ab*:put", "pools/p:join"]);
    assert_eq!(child["expires_at"], issued["expires_at"]);

    for stronger in ["admin", "queues/*:put", "queues/a:work", "queues/a:manage", "pools/p*:join", "mailboxes/a:send"] {
        let grants = json!({"grants": [stronger]});
        issuer.post("/v1/tokens", grants.clone()).problem(403, "forbidden");
        issuer.put(&path(&child), grants.clone()).problem(403, "forbidden");
        assert!(matches!(issuer.put(&path(&issued), grants).status, 403 | 404));
    }
    let longer = issuer.post("/v1/tokens", json!({"grants": [], "expires_in": "2h"}));
    assert!(matches!(longer.status, 403 | 422) && longer.json()["field"] == "expires_in", "{longer}");
    issuer.delete(&path(&child)).expect(200);
    assert_eq!(server.admin().list("/v1/tokens").len(), 1);
}

#[test]
fn a_token_in_the_url_works_only_on_get_and_never_for_an_admin() {
    let server = serve(&[]);
    let (admin, anonymous) = (server.admin(), server.anonymous());
    let job = admin.put_job("q", json!(1));
    let manager = admin.issue("ann", &["queues/q:manage"]);
    let in_url = format!("/v1/jobs/{job}?token={}", text(&manager["token"]));
    anonymous.get(&in_url).expect(200);
    anonymous.delete(&in_url).problem(401, "unauthorized");
    for token in [&server.admin_token(), text(&admin.issue("bob", &["admin"])["token"])] {
        anonymous.get(&format!("/v1/jobs/{job}?token={token}")).problem(401, "unauthorized");
    }
    assert_eq!(admin.job(&job)["state"], "ready");
}

#[test]
fn a_key_conflict_shows_only_the_id_and_state_of_another_users_job_and_cannot_replace_it() {
    let server = serve(&[]);
    let [ann, bob] = ["ann", "bob"].map(|user| server.admin().user(user, &["queues/q:put"]));
    let job = id(&ann.post("/v1/queues/q/jobs", json!({"key": "k", "group": "g", "payload": "hers"})).expect(201));
    let mut shown = bob.post("/v1/queues/q/jobs", json!({"key": "k"})).expect(200);
    shown.as_object_mut().unwrap().retain(|_, value| !value.is_null());
    assert_eq!(shown, json!({"id": job, "state": "ready"}));

    bob.post("/v1/queues/q/jobs", json!({"key": "k", "on_conflict": "replace"})).problem(403, "forbidden");
    let lease = server.admin().lease("q");
    assert_eq!(ann.job(&job)["payload"], "hers");
    assert_eq!(id(&server.admin().complete(&lease)), job);
}

#[test]
fn naming_a_target_needs_the_right_to_write_to_it() {
    let server = serve(&[]);
    let admin = server.admin();
    let ann = admin.user("ann", &["queues/q:manage", "queues/open:put", "mailboxes/open:send", "mailboxes/shut:read"]);
    for kind in ["queue", "mailbox"] {
        ann.put("/v1/queues/q", json!({"notify": {kind: "shut"}})).problem(403, "forbidden");
        assert!(ann.put("/v1/queues/q", json!({"notify": {kind: "open"}})).status < 300);
    }
    let job = ann.put_job("q", json!(1));
    let complete = format!("/v1/leases/{}/complete", ann.lease("q"));
    ann.post(&complete, json!({"then": [{"queue": "open"}, {"queue": "shut"}]})).problem(403, "forbidden");
    assert_eq!((&ann.job(&job)["state"], admin.claim("open", 1).len()), (&json!("running"), 0));
    ann.post(&complete, json!({"then": [{"queue": "open"}]})).expect(200);
}

#[test]
fn a_lease_of_another_queue_cannot_be_completed_through_a_claim() {
    let server = serve(&[]);
    let admin = server.admin();
    let job = admin.put_job("theirs", json!(1));
    let lease = admin.lease("theirs");
    let worker = admin.user("ann", &["queues/mine:work"]);
    assert_eq!(
        worker.post("/v1/queues/mine/claim", json!({"complete": [lease]})).expect(200)["refused"],
        json!([lease])
    );
    assert_eq!(admin.job(&job)["state"], "running");
}

#[test]
fn joining_is_as_oneself_and_shows_no_resource_data_before_the_hold() {
    let server = serve(&[]);
    let admin = server.admin();
    admin.put("/v1/pools/p", json!({"resources": [{"name": "r", "data": "hidden", "link": "/hidden"}]})).expect(201);
    admin.join("p");
    let ann = admin.user("ann", &["pools/p:join"]);
    for body in [json!({"user": "bob"}), json!({"priority": 9})] {
        ann.post("/v1/pools/p/tickets", body).problem(403, "forbidden");
    }
    let ticket = ann.post("/v1/pools/p/tickets", json!({})).expect(201);
    let pool = ann.get("/v1/pools/p").expect(200);
    assert_eq!((&ticket["user"], &pool["counts"]["waiting"]), (&json!("ann"), &json!(1)));
    assert!(!format!("{ticket}{pool}").contains("hidden"));
}

#[test]
fn me_is_the_one_mailbox_that_the_token_names_for_the_action() {
    let server = serve(&[]);
    let admin = server.admin();
    let message = admin.send_message("door", json!(1));
    let device = admin.user("door", &["mailboxes/door:read", "mailboxes/hub:send"]);
    assert_eq!(id(&device.poll("me", "ack=auto")["messages"][0]), message);
    assert_eq!(device.post("/v1/mailboxes/me/messages", json!({})).expect(201)["mailbox"], "hub");
    for (grants, code) in [
        (&["mailboxes/door:send"][..], "no_mailbox"),
        (&["mailboxes/a:read", "mailboxes/b:read"], "ambiguous_mailbox"),
        (&["mailboxes/a*:read"], "ambiguous_mailbox"),
    ] {
        admin.user("ann", grants).get("/v1/mailboxes/me/messages?ack=").problem(403, code);
    }
}
