//! Requests that arrive late or twice.

use super::*;

fn revised(revision: u64, payload: &str) -> Value {
    to_q(json!({"revision": revision, "payload": payload, "delay": "1m"}))
}

#[test]
fn a_lower_revision_is_refused_and_so_is_an_equal_one_with_another_request() {
    let mut world = World::new();
    let made = world.ok(PUT, revised(2, "a"));
    assert_eq!(world.ok(PUT, revised(2, "a")), made);
    assert_eq!(world.refusal(PUT, revised(1, "a")), "stale_revision");
    assert_eq!(world.refusal(PUT, revised(2, "b")), "stale_revision");
    assert_eq!(world.refusal(&format!("{DELETE}?revision=2"), Value::Null), "stale_revision");
    assert_eq!(world.refusal(FIRE, json!({"revision": 1})), "stale_revision");
    world.pass("1m");
    world.ok(PUT, revised(3, "a"));
    world.ok(FIRE, json!({"revision": 3}));
    assert_eq!(work(&mut world, "revision"), json!([3]));
}

#[test]
fn a_late_put_cannot_undo_a_deletion() {
    for (deletion, next) in [(DELETE.to_owned(), 2), (format!("{DELETE}?revision=2"), 3)] {
        let mut world = World::new();
        world.ok(PUT, revised(1, "a"));
        let deleted = world.ok(&deletion, Value::Null);
        world.restart_after("29d");
        assert_eq!(world.ok(&deletion, Value::Null), deleted);
        assert_eq!(world.refusal(PUT, revised(next - 1, "a")), "stale_revision");
        assert_eq!(world.refusal(FIRE, Value::Null), "wrong_state");
        assert_eq!(world.ok(PUT, revised(next, "a"))["state"], "active");
    }
}

#[test]
fn a_deletion_that_overtakes_the_first_put_is_remembered() {
    let mut world = World::new();
    assert_eq!(world.refusal(DELETE, Value::Null), "not_found");
    assert_eq!(world.ok(&format!("{DELETE}?revision=2"), Value::Null)["state"], "cancelled");
    assert_eq!(world.refusal(PUT, revised(1, "a")), "stale_revision");
}

#[test]
fn a_put_without_a_revision_is_applied_and_keeps_the_number() {
    let mut world = World::new();
    world.ok(PUT, revised(5, "a"));
    assert_eq!(world.ok(PUT, game("by hand"))["revision"], 5);
    assert_eq!(world.refusal(PUT, revised(5, "a")), "stale_revision");
}
