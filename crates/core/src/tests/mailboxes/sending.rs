//! Replies, keys, sending to many, and `me`.

use super::*;

fn states(world: &mut World) -> Value {
    each(&world.get("/v1/messages?mailbox=m")["items"], "state")
}

#[test]
fn a_waiting_sender_gets_each_reply_or_error_and_a_second_word_changes_nothing() {
    let mut world = World::new();
    let sender = world.open("POST /v1/mailboxes/m/messages?wait=10s", json!([{}, {}]));
    let ids = each(&world.get("/v1/messages?mailbox=m")["items"], "id");
    let ack = |place: usize| format!("POST /v1/messages/{}/ack", text(&ids[place]));
    assert_eq!(world.refusal(&ack(0), json!({})), "wrong_state");
    poll(&mut world, "");
    assert_eq!(world.refusal(&ack(0), json!({"reply": 1, "error": "both"})), "invalid");
    world.ok(&ack(1), json!({"error": "bulb is out"}));
    world.ok(&ack(0), json!({"reply": {"on": true}}));
    let ended = world.answer(&sender);
    assert_eq!(each(&ended, "state"), json!(["acked", "failed"]));
    assert_eq!((&ended[0]["reply"], &ended[1]["error"]), (&json!({"on": true}), &json!("bulb is out")));

    world.restart();
    assert_eq!(world.ok(&ack(1), json!({"reply": 2}))["state"], "failed");
    world.ok(&ack(0), json!({"reply": 2}));
    assert_eq!(world.get(&format!("/v1/messages/{}", text(&ids[0])))["reply"], json!({"on": true}));
}

#[test]
fn a_reply_that_follows_the_acknowledgement_is_kept() {
    let mut world = World::new();
    let id = text(&send(&mut world, &["a"])[0]["id"]);
    poll(&mut world, "auto");
    world.ok(&format!("POST /v1/messages/{id}/ack"), json!({"reply": "late"}));
    assert_eq!(world.get(&format!("/v1/messages/{id}"))["reply"], "late");
}

#[test]
fn a_key_replaces_an_unacknowledged_message_goes_to_the_back_and_needs_no_room() {
    let mut world = World::new();
    world.ok("PUT /v1/mailboxes/m", json!({"max_depth": 2}));
    world.ok("POST /v1/mailboxes/m/messages", json!([{"payload": "on", "key": "lamp"}, {"payload": "lock"}]));
    let handed_out = world.get("/v1/mailboxes/m/messages?ack=&max=1");
    world.restart();
    world.ok(
        "POST /v1/mailboxes/m/messages",
        json!([{"payload": "dim", "key": "lamp"}, {"payload": "off", "key": "lamp"}]),
    );
    assert_eq!(world.refusal("POST /v1/mailboxes/m/messages", json!({"key": "fan"})), "mailbox_full");
    assert_eq!(states(&mut world), json!(["replaced", "queued", "replaced", "queued"]));
    let (payloads, cursor) = poll(&mut world, &text(&handed_out["cursor"]));
    assert_eq!(payloads, json!(["lock", "off"]));
    poll(&mut world, &cursor);
    world.ok("POST /v1/mailboxes/m/messages", json!({"key": "lamp"}));
    assert_eq!(states(&mut world), json!(["replaced", "acked", "replaced", "acked", "queued"]));
}

#[test]
fn sending_to_many_reaches_all_or_none() {
    let mut world = World::new();
    world.ok("PUT /v1/mailboxes/full", json!({"max_depth": 1}));
    let to = |names: &[&str]| names.iter().map(|name| json!({"mailbox": name, "payload": name})).collect::<Value>();
    assert_eq!(world.refusal("POST /v1/messages", to(&["m", "full", "full"])), "mailbox_full");
    let (_, sender) = world.issue(json!({"grants": ["mailboxes/m:send"]}));
    let refusal = world.acting_as(sender, |world| world.request("POST /v1/messages", to(&["me", "full"]))).unwrap_err();
    assert_eq!((refusal.code.as_str(), refusal.field.as_deref()), ("forbidden", Some("[1].mailbox")));
    assert_eq!(each(&world.ok("POST /v1/messages", to(&["m", "full"])), "mailbox"), json!(["m", "full"]));
    assert_eq!(poll(&mut world, "").0, json!(["m"]));
}

#[test]
fn me_is_the_one_mailbox_that_the_token_names_for_the_action() {
    let mut world = World::new();
    let mut outcome = |grants: &[&str], line: &str| {
        let (_, token) = world.issue(json!({"grants": grants}));
        let answer = world.acting_as(token, |world| world.request(line, Value::Null));
        answer.map_or_else(|problem| json!(problem.code.as_str()), |answer| answer["mailbox"].clone())
    };
    let (send, read) = ("POST /v1/mailboxes/me/messages", "GET /v1/mailboxes/me/messages?ack=");
    let peek = "GET /v1/mailboxes/me/messages?peek=true";
    assert_eq!(outcome(&["mailboxes/a:read", "mailboxes/b:send", "mailboxes/b:manage"], send), "b");
    assert_eq!(outcome(&["mailboxes/a:send", "mailboxes/a:watch"], read), "no_mailbox");
    assert_eq!(outcome(&["mailboxes/a:read", "mailboxes/b:read"], read), "ambiguous_mailbox");
    assert_eq!(outcome(&["mailboxes/a*:read"], peek), "ambiguous_mailbox");
    assert_eq!(outcome(&["mailboxes/a:send"], peek), "no_mailbox");
    let (_, sender) = world.issue(json!({"grants": ["mailboxes/c:send"]}));
    world.credential = sender;
    world.ok(send, Value::Null);
    assert_eq!(each(&world.get("/v1/messages?mailbox=me")["items"], "mailbox"), json!(["c"]));
}

#[test]
fn the_first_late_word_on_a_message_that_was_handed_out_is_kept_and_its_state_stays() {
    for (ack, sent, state) in [
        ("auto", json!({}), "acked"),
        ("", json!({"ttl": "1s"}), "expired"),
        ("", json!({"max_deliveries": 1}), "failed"),
    ] {
        for (field, other) in [("reply", "error"), ("error", "reply")] {
            let mut world = World::new();
            let id = text(&world.ok("POST /v1/mailboxes/m/messages", sent.clone())["id"]);
            poll(&mut world, ack);
            world.pass("2s");
            poll(&mut world, ack);
            for word in [json!({field: "first"}), json!({field: "second"}), json!({other: "second"})] {
                world.ok(&format!("POST /v1/messages/{id}/ack"), word);
                world.restart();
            }
            let message = world.get(&format!("/v1/messages/{id}"));
            assert!(message["state"] == state && message[field] == "first" && message[other] != "second", "{message}");
        }
    }
}

#[test]
fn a_reply_to_a_message_that_ended_without_leaving_is_refused() {
    let mut world = World::new();
    let id = text(&send(&mut world, &["a"])[0]["id"]);
    world.pass("1h");
    assert_eq!(world.refusal(&format!("POST /v1/messages/{id}/ack"), json!({"reply": 1})), "wrong_state");
}
