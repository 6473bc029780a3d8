//! Issuing, narrowing and revoking tokens, and what their users own.

use super::world::*;
use crate::{Credential, Limits};

fn works(world: &mut World, credential: Credential) -> bool {
    world.acting_as(credential, |world| world.request("POST /v1/queues/q/jobs", json!({})).is_ok())
}

/// An issuer, a token that it issued, and one that this one issued.
fn lineage(world: &mut World) -> [(String, Credential); 3] {
    let lineage = [(); 3].map(|()| {
        let token = world.issue(json!({"grants": ["tokens:issue", "queues/q:put"]}));
        world.credential = token.1;
        token
    });
    world.credential = Credential::Admin;
    lineage
}

#[test]
fn a_token_issues_nothing_stronger_or_longer_lived_than_itself() {
    let mut world = World::new();
    world.credential = world.issue(json!({"grants": ["tokens:issue", "queues/mail-*:manage"], "expires_in": "1h"})).1;
    for grant in ["admin", "queues/mail*:put", "queues/*:put", "pools/mail-a:join"] {
        assert_eq!(world.refusal("POST /v1/tokens", json!({"grants": [grant]})), "forbidden", "{grant}");
    }
    assert_eq!(world.refusal("POST /v1/tokens", json!({"expires_in": "2h"})), "forbidden");
    world.credential = world.issue(json!({"grants": ["queues/mail-a*:put"]})).1;
    world.put("mail-ada", json!({}));
    world.pass("1h");
    assert_eq!(world.refusal("POST /v1/queues/mail-ada/jobs", json!({})), "unauthorized");
}

#[test]
fn revoking_reaches_every_token_issued_and_their_open_requests() {
    let mut world = World::new();
    let [(first, _), _, (_, last)] = lineage(&mut world);
    let open = world.acting_as(last, |world| world.open("POST /v1/queues/q/jobs?wait=1m", json!({})));
    world.ok(&format!("DELETE /v1/tokens/{first}"), Value::Null);
    assert!(!works(&mut world, last));
    assert_eq!(world.get("/v1/tokens")["items"], json!([]));
    world.pass("5ms");
    assert_eq!(world.poll(&open).unwrap().unwrap_err().code.as_str(), "unauthorized");
    assert_eq!(world.core.size().0, 2, "the queue and the job");
}

#[test]
fn keep_issued_spares_them_until_an_earlier_issuer_goes() {
    let mut world = World::new();
    let [(first, _), (second, revoked), (_, last)] = lineage(&mut world);
    world.ok(&format!("DELETE /v1/tokens/{second}?keep_issued=true"), Value::Null);
    world.restart();
    assert_eq!((works(&mut world, revoked), works(&mut world, last)), (false, true));
    world.ok(&format!("DELETE /v1/tokens/{first}"), Value::Null);
    world.restart();
    assert!(!works(&mut world, last));
}

#[test]
fn losing_a_grant_ends_the_requests_that_needed_it() {
    let mut world = World::new();
    let (id, worker) = world.issue(json!({"grants": ["queues/a:work", "queues/b:work"]}));
    let [a, b] = ["a", "b"].map(|queue| {
        world.acting_as(worker, |world| world.open(&format!("POST /v1/queues/{queue}/claim?wait=1m"), json!({})))
    });
    world.ok(&format!("PUT /v1/tokens/{id}"), json!({"grants": ["queues/b:work"]}));
    assert_eq!(world.poll(&a).unwrap().unwrap_err().code.as_str(), "forbidden");
    assert!(world.is_waiting(&b));
}

#[test]
fn another_user_s_job_shows_only_its_id_and_state_and_cannot_be_touched() {
    let mut world = World::new();
    let [ada, bob] = ["ada", "bob"].map(|user| world.issue(json!({"user": user, "grants": ["queues/q:put"]})).1);
    let id = world.acting_as(ada, |world| world.put("q", json!({"key": "k", "group": "secret"})));
    world.credential = bob;
    let conflict = world.ok("POST /v1/queues/q/jobs", json!({"key": "k"}));
    assert_eq!(conflict, json!({"id": id, "state": "ready", "ahead": null, "estimated_start": null}));
    assert_eq!(
        world.refusal("POST /v1/queues/q/jobs", json!([{}, {"key": "k", "on_conflict": "replace"}])),
        "forbidden"
    );
    assert_eq!(world.refusal(&format!("DELETE /v1/jobs/{id}"), Value::Null), "not_found");
    assert_eq!(world.get("/v1/queues/q/jobs")["items"], json!([]), "nothing of the refused batch was put");
}

#[test]
fn naming_a_target_needs_the_right_to_write_to_it() {
    let mut world = World::new();
    world.credential = world.issue(json!({"grants": ["queues/q:manage", "mailboxes/ok:send"]})).1;
    assert_eq!(world.refusal("PUT /v1/queues/q", json!({"notify": {"queue": "other"}})), "forbidden");
    world.ok("PUT /v1/queues/q", json!({"notify": {"mailbox": "ok"}}));
    world.put("q", json!({}));
    let job = world.claim("q", json!({}))[0].take();
    assert_eq!(world.report(&job, "complete", json!({"then": [{"queue": "other"}]})), Err("forbidden"));
}

#[test]
fn one_token_has_a_bounded_number_of_waiting_requests() {
    let mut world = World::with(Limits { waiting_per_token: 1, ..Limits::default() });
    world.credential = world.issue(json!({"grants": ["queues/q:manage"]})).1;
    let first = world.open("POST /v1/queues/other/claim?wait=1m", json!({}));
    assert_eq!(world.poll(&first).unwrap().unwrap_err().code.as_str(), "forbidden");
    let first = world.open("POST /v1/queues/q/claim?wait=1m", json!({}));
    assert_eq!(world.refusal("POST /v1/queues/q/jobs?wait=1m", json!({})), "too_many_waiting");
    assert!(world.is_waiting(&first), "the refused put changed nothing");
}

#[test]
fn a_token_cannot_put_those_it_issued_out_of_reach_or_revoke_stronger_ones_through_their_issuer() {
    let mut world = World::new();
    let [(first, issuer), _, (_, last)] = lineage(&mut world);
    let weak = world.issue(json!({"grants": ["tokens:issue"]})).1;
    world.ok(&format!("PUT /v1/tokens/{first}"), json!({"grants": ["tokens:issue"]}));
    assert_eq!(
        world.acting_as(weak, |world| world.refusal(&format!("DELETE /v1/tokens/{first}"), Value::Null)),
        "forbidden"
    );
    world.acting_as(issuer, |world| world.ok(&format!("DELETE /v1/tokens/{first}?keep_issued=true"), Value::Null));
    assert!(works(&mut world, last));
    world.ok(&format!("DELETE /v1/tokens/{first}"), Value::Null);
    assert!(!works(&mut world, last));
}

#[test]
fn the_cursor_of_a_short_page_shows_no_other_users_job_and_outlasts_a_restart() {
    let mut world = World::new();
    let ada = world.issue(json!({"user": "ada", "grants": ["queues/q:put"]})).1;
    let first = world.acting_as(ada, |world| world.put("q", json!({})));
    let batches = [(); 5].map(|()| world.ok("POST /v1/queues/q/jobs", json!(vec![json!({}); 1000])));
    let others = batches.map(|batch| each(&batch, "id")).map(|ids| ids.to_string()).concat();
    world.credential = ada;
    let last = world.put("q", json!({}));

    let page = world.get("/v1/queues/q/jobs");
    assert_eq!(each(&page["items"], "id"), json!([first]));
    let cursor: anteroom_api::Cursor = text(&page["next"]).parse().unwrap();
    let inside: String = cursor.key().unwrap().unwrap();
    assert!(!inside.as_bytes().windows(last.len()).any(|part| others.contains(str::from_utf8(part).unwrap())));

    let follow = |world: &mut World, next: &Value| world.get(&format!("/v1/queues/q/jobs?cursor={}", text(next)));
    assert_eq!(each(&follow(&mut world, &page["next"])["items"], "id"), json!([last]));
    world.restart();
    let again = follow(&mut world, &page["next"]);
    assert_eq!(again["items"], json!([]));
    assert_eq!(each(&follow(&mut world, &again["next"])["items"], "id"), json!([last]));
}
