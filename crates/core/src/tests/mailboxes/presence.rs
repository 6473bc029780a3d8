//! Whether a reader is online.

use super::*;

fn events(world: &mut World) -> Value {
    each(&world.claim_payloads("events"), "type")
}

#[test]
fn a_reader_is_online_while_it_polls_and_a_little_longer_and_is_then_forgotten() {
    let mut world = World::new();
    world.ok("PUT /v1/mailboxes/*", json!({"notify": {"queue": "events"}}));
    assert_eq!(world.get("/v1/mailboxes/m")["last_seen"], Value::Null);
    for _ in 0..3 {
        let reader = world.open("GET /v1/mailboxes/m/messages?ack=&wait=120s", Value::Null);
        world.pass("100s");
        world.disconnect(reader);
        world.pass("14s");
    }
    assert_eq!(
        (events(&mut world), &world.get("/v1/mailboxes/m")["online"]),
        (json!(["mailbox.online"]), &json!(true))
    );
    let last_seen = json!(anteroom_api::Timestamp(world.time().0 - 14_000));
    world.pass("1s");
    assert_eq!(
        world.claim_payloads("events")[0]["data"],
        json!({"mailbox": "m", "online": false, "last_seen": last_seen})
    );
    world.restart();
    let mailbox = world.get("/v1/mailboxes/m");
    assert_eq!((&mailbox["online"], &mailbox["last_seen"]), (&json!(false), &last_seen));
    world.pass("1h");
    assert_eq!((world.core.state.presences.index().len(), world.core.state.messages.index().names.len()), (0, 0));
}

#[test]
fn polling_writes_nothing_once_the_reader_is_online() {
    let mut world = World::new();
    poll(&mut world, "");
    let commits = world.disk.seq;
    for _ in 0..10 {
        world.open("GET /v1/mailboxes/m/messages?ack=&wait=25s", Value::Null);
        world.pass("26s");
    }
    assert_eq!(world.disk.seq, commits);
}

#[test]
fn a_restart_under_ten_thousand_polls_announces_only_the_reader_that_stays_away() {
    let mut world = World::new();
    world.ok("PUT /v1/mailboxes/*", json!({"notify": {"queue": "events"}}));
    let park = |world: &mut World, first| {
        for number in first..10_000 {
            world.open(&format!("GET /v1/mailboxes/m{number}/messages?ack=&wait=120s"), Value::Null);
        }
    };
    park(&mut world, 0);
    world.pass("1m");
    world.ok("DELETE /v1/queues/events", Value::Null);
    world.pass("1s");
    world.restart_after("1h");
    world.pass("14s");
    park(&mut world, 1);
    world.pass("1m");
    let events = world.claim_payloads("events");
    assert_eq!((each(&events, "type"), &events[0]["data"]["mailbox"]), (json!(["mailbox.offline"]), &json!("m0")));
}
