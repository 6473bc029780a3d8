//! Delivery, acknowledgement and expiry of messages.

mod onlookers;
mod presence;
mod sending;
mod settings;
mod streams;

use super::world::*;

fn send(world: &mut World, payloads: &[&str]) -> Value {
    world.ok("POST /v1/mailboxes/m/messages", payloads.iter().map(|payload| json!({"payload": payload})).collect())
}

/// The payloads of one poll, and its cursor.
fn poll(world: &mut World, ack: &str) -> (Value, String) {
    let delivery = world.get(&format!("/v1/mailboxes/m/messages?ack={ack}"));
    (each(&delivery["messages"], "payload"), text(&delivery["cursor"]))
}

#[test]
fn a_send_reaches_a_parked_poll_and_its_acknowledgement_the_waiting_sender() {
    let mut world = World::new();
    let reader = world.open("GET /v1/mailboxes/m/messages?ack=&wait=25s", Value::Null);
    let sender = world.open("POST /v1/mailboxes/m/messages?wait=10s", json!({"payload": "off"}));
    let delivery = world.answer(&reader);
    assert_eq!(each(&delivery["messages"], "payload"), json!(["off"]));
    assert!(world.is_waiting(&sender));
    assert_eq!(world.ok("POST /v1/mailboxes/m/ack", json!({"cursor": delivery["cursor"]}))["acked"], 1);
    assert_eq!(world.answer(&sender)["state"], "acked");
}

#[test]
fn what_is_not_acknowledged_comes_again_one_at_a_time_and_in_order() {
    let mut world = World::new();
    send(&mut world, &["a", "b"]);
    assert_eq!(poll(&mut world, "").0, json!(["a", "b"]));
    send(&mut world, &["c", "d"]);
    world.restart();
    let mut cursor = String::new();
    for expected in [json!(["a"]), json!(["b"]), json!(["c", "d"]), json!([])] {
        let (payloads, next) = poll(&mut world, &cursor);
        assert_eq!(payloads, expected);
        cursor = next;
    }
}

#[test]
fn a_cursor_acknowledges_only_what_its_own_mailbox_handed_out() {
    let mut world = World::new();
    send(&mut world, &["a"]);
    world.ok("POST /v1/mailboxes/other/messages", json!({}));
    let foreign = world.get("/v1/mailboxes/other/messages?ack=")["cursor"].take();
    poll(&mut world, "");
    assert_eq!(world.refusal("POST /v1/mailboxes/m/ack", json!({"cursor": foreign})), "invalid");
    assert_eq!(world.refusal("GET /v1/mailboxes/m/messages", Value::Null), "invalid");
    assert_eq!(world.get("/v1/mailboxes/m")["depth"], 1);
}

#[test]
fn a_message_expires_with_its_ttl_or_its_sender_s_wait_and_is_then_forgotten() {
    let mut world = World::new();
    let sender = world.open("POST /v1/mailboxes/m/messages?wait=10s", json!({"payload": "unlock"}));
    let id = text(&send(&mut world, &["light"])[0]["id"]);
    world.pass("10s");
    let unlock = world.answer(&sender);
    assert_eq!((&unlock["state"], &unlock["deliveries"]), (&json!("expired"), &json!(0)));
    world.restart_after("1h");
    assert_eq!(poll(&mut world, "").0, json!([]));
    assert_eq!(world.get(&format!("/v1/messages/{id}"))["state"], "expired");
    world.pass("1h 15s");
    assert_eq!(world.core.size().0, 1, "the namespace's one note of what it deleted lately");
    world.pass("25h");
    assert_eq!(world.core.size().0, 0);
}

#[test]
fn the_newest_reader_takes_over() {
    let mut world = World::new();
    let [old, new] = [(); 2].map(|()| world.open("GET /v1/mailboxes/m/messages?ack=auto&wait=25s", Value::Null));
    assert_eq!(world.poll(&old).unwrap().unwrap_err().code.as_str(), "superseded");
    send(&mut world, &["a"]);
    assert_eq!(each(&world.answer(&new)["messages"], "payload"), json!(["a"]));
    assert_eq!(world.get("/v1/mailboxes/m")["depth"], 0, "`auto` acknowledges on hand-out");
}

#[test]
fn a_batch_that_does_not_fit_is_refused_whole() {
    let mut world = World::new();
    world.ok("PUT /v1/mailboxes/m", json!({"max_depth": 2}));
    send(&mut world, &["a"]);
    assert_eq!(world.refusal("POST /v1/mailboxes/m/messages", json!([{}, {}])), "mailbox_full");
    assert_eq!(poll(&mut world, "").0, json!(["a"]));
}

#[test]
fn a_command_that_reboots_the_device_is_repeated_ever_more_slowly_then_fails_and_its_neighbours_arrive() {
    let mut world = World::new();
    let sent = send(&mut world, &["reboot", "light"]);
    poll(&mut world, "");
    let (began, mut seconds) = (world.time().0, Vec::new());
    let last = loop {
        let reader = world.open("GET /v1/mailboxes/m/messages?ack=&wait=60s", Value::Null);
        let delivery = loop {
            match world.poll(&reader) {
                Some(delivery) => break delivery.unwrap(),
                None => world.pass("1s"),
            }
        };
        if each(&delivery["messages"], "payload") != json!(["reboot"]) {
            break delivery;
        }
        seconds.push((world.time().0 - began) / 1000);
    };
    assert_eq!(seconds, [0, 1, 3, 7, 15, 31, 61, 91, 121]);
    assert_eq!((&last["messages"][0]["payload"], &last["messages"][0]["deliveries"]), (&json!("light"), &json!(2)));
    let reboot = world.get(&format!("/v1/messages/{}", text(&sent[0]["id"])));
    assert!(reboot["state"] == "failed" && text(&reboot["error"]).contains("max_deliveries"), "{reboot}");
}
