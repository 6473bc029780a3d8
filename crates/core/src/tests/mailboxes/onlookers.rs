//! Peeking.

use super::*;

/// Gives the payloads and `gap`, and moves the cursor on.
fn peek(world: &mut World, cursor: &mut String) -> Value {
    let seen = world.get(&format!("/v1/mailboxes/m/messages?peek=true&max=2&after={cursor}"));
    *cursor = text(&seen["cursor"]);
    json!([each(&seen["messages"], "payload"), seen["gap"]])
}

#[test]
fn onlookers_see_everything_and_change_nothing() {
    let mut world = World::new();
    let reader = world.open("GET /v1/mailboxes/m/messages?ack=auto&wait=25s", Value::Null);
    let (_, watcher) = world.issue(json!({"grants": ["mailboxes/m:watch"]}));
    let line = "GET /v1/mailboxes/me/messages?peek=true&wait=25s";
    let onlookers = [(); 3].map(|()| world.acting_as(watcher, |world| world.open(line, Value::Null)));
    send(&mut world, &["a"]);
    for request in onlookers.iter().chain([&reader]) {
        assert_eq!(each(&world.answer(request)["messages"], "payload"), json!(["a"]));
    }
    world.pass("1m");
    send(&mut world, &["b", "c"]);
    let mut cursor = String::new();
    assert_eq!(peek(&mut world, &mut cursor), json!([["a", "b"], false]));
    world.restart();
    assert_eq!(peek(&mut world, &mut cursor), json!([["c"], false]));
    assert_eq!(each(&world.get("/v1/messages?mailbox=m")["items"], "deliveries"), json!([1, 0, 0]));
    assert_eq!(world.get("/v1/mailboxes/m")["online"], false);

    let (_, readers) = poll(&mut world, "");
    for mistake in
        [format!("ack={cursor}"), format!("peek=true&after={readers}"), "peek=true&ack=".into(), "ack=&after=".into()]
    {
        assert_eq!(world.refusal(&format!("GET /v1/mailboxes/m/messages?{mistake}"), Value::Null), "invalid");
    }
    assert_eq!(world.get("/v1/mailboxes/m")["depth"], 2);
}

#[test]
fn a_gap_is_told_once_and_only_to_those_who_missed_something() {
    let mut world = World::new();
    let (mut prompt, mut late, mut absent) = Default::default();
    for cursor in [&mut prompt, &mut late, &mut absent] {
        peek(&mut world, cursor);
    }
    send(&mut world, &["a"]);
    assert_eq!(peek(&mut world, &mut prompt), json!([["a"], false]));
    world.pass("3h");
    world.restart();
    assert_eq!(peek(&mut world, &mut prompt), json!([[], false]));
    send(&mut world, &["b"]);
    assert_eq!(peek(&mut world, &mut late), json!([["b"], true]));
    assert_eq!(peek(&mut world, &mut late), json!([[], false]));

    world.pass("72h");
    assert_eq!(world.core.size().0, 0, "a mailbox that nobody uses costs nothing");
    assert_eq!(peek(&mut world, &mut String::new()), json!([[], false]));
    assert_eq!(peek(&mut world, &mut absent), json!([[], true]));
}

#[test]
fn a_peek_stores_nothing_and_another_mailbox_s_deletion_is_no_gap() {
    let (mut world, mut cursor) = (World::new(), String::new());
    peek(&mut world, &mut cursor);
    assert_eq!(world.core.size().0, 0);
    world.ok("POST /v1/mailboxes/other/messages", json!({}));
    world.ok("DELETE /v1/mailboxes/other", Value::Null);
    world.pass("1s");
    assert_eq!(peek(&mut world, &mut cursor), json!([[], false]));
    world.restart();
    assert_eq!(peek(&mut world, &mut cursor), json!([[], false]));
}

#[test]
fn a_gap_is_told_though_the_deletion_came_between_two_restarts() {
    let (mut world, mut cursor) = (World::new(), String::new());
    peek(&mut world, &mut cursor);
    world.restart_after("1s");
    send(&mut world, &["a"]);
    world.pass("3h");
    world.restart();
    assert_eq!(peek(&mut world, &mut cursor), json!([[], true]));
    assert_eq!(peek(&mut world, &mut cursor), json!([[], false]));
}
