//! Settings by prefix, full mailboxes and receipts.

use super::*;

#[test]
fn each_setting_comes_from_the_longest_prefix_that_sets_it() {
    let mut world = World::new();
    for (names, depth) in
        [("*", 1), ("home-*", 2), ("home-a*", 3), ("home-ab*", 4), ("home-b1*", 5), ("homeé*", 6), ("home-ab", 7)]
    {
        world.ok(&format!("PUT /v1/mailboxes/{names}"), json!({"max_depth": depth}));
    }
    world.ok("PUT /v1/mailboxes/home*", json!({"keep_done": "5m"}));
    world.restart();
    for (name, depth) in [
        ("a", 1),
        ("z", 1),
        ("home-b", 2),
        ("home-b2", 2),
        ("home-ac", 3),
        ("home-abc", 4),
        ("homeê", 1),
        ("homeé", 6),
        ("home-ab", 7),
        ("home-ab*", 4),
    ] {
        assert_eq!(world.get(&format!("/v1/mailboxes/{name}"))["max_depth"], depth, "{name}");
    }
    assert_eq!(world.get("/v1/mailboxes/home-ab")["keep_done"], "5m");
    assert_eq!(world.ok("PUT /v1/mailboxes/home-ab", json!({"max_depth": null}))["max_depth"], 4);
    world.ok("DELETE /v1/mailboxes/home-ab*", Value::Null);
    assert_eq!(world.get("/v1/mailboxes/home-ab")["max_depth"], 3);
}

#[test]
fn a_manager_sets_and_lists_only_prefixes_that_its_grant_covers() {
    let mut world = World::new();
    for names in ["*", "home-*", "home-a*", "home-z", "other*"] {
        world.ok(&format!("PUT /v1/mailboxes/{names}"), json!({"max_depth": 5}));
    }
    world.credential = world.issue(json!({"grants": ["mailboxes/home-*:manage"]})).1;
    assert_eq!(world.refusal("PUT /v1/mailboxes/home*", json!({})), "forbidden");
    assert_eq!(world.refusal("GET /v1/mailboxes/*", Value::Null), "forbidden");
    assert_eq!(world.refusal("PUT /v1/mailboxes/home-*", json!({"notify": {"mailbox": "other"}})), "forbidden");
    let first = world.get("/v1/mailboxes?limit=2");
    assert_eq!(each(&first["items"], "name"), json!(["home-z", "home-*"]));
    let rest = world.get(&format!("/v1/mailboxes?cursor={}", text(&first["next"])));
    assert_eq!((each(&rest["items"], "name"), &rest["next"]), (json!(["home-a*"]), &Value::Null));
}

#[test]
fn a_prefix_s_new_settings_reach_mailboxes_that_are_at_rest() {
    let mut world = World::new();
    world.ok("POST /v1/messages", (0..350).map(|number| json!({"mailbox": format!("m{number}"), "ttl": 1})).collect());
    world.pass("1m");
    world.ok("PUT /v1/mailboxes/m*", json!({"keep_done": "1s"}));
    world.pass("1s");
    assert_eq!(each(&world.get("/v1/mailboxes")["items"], "name"), json!(["m*"]));
    assert_eq!(world.core.size().0, 2, "the settings, and the one note of what was deleted lately");
}

#[test]
fn drop_oldest_makes_room_and_says_why() {
    let mut world = World::new();
    world.ok("PUT /v1/mailboxes/m", json!({"max_depth": 2, "when_full": "drop_oldest"}));
    let sender = world.open("POST /v1/mailboxes/m/messages?wait=10s", json!({}));
    send(&mut world, &["b", "c", "d"]);
    let dropped = world.answer(&sender);
    assert!(dropped["state"] == "failed" && text(&dropped["error"]).contains("full"), "{dropped}");
    assert_eq!(poll(&mut world, "").0, json!(["c", "d"]));
}

#[test]
fn every_ending_gives_one_receipt_without_the_payload_and_a_receipt_gives_none() {
    let mut world = World::new();
    world.ok("PUT /v1/mailboxes/*", json!({"notify": {"mailbox": "receipts"}}));
    let sent = world.ok(
        "POST /v1/mailboxes/m/messages",
        json!([{"payload": "secret"}, {}, {}, {"key": "k"}, {"key": "k", "ttl": 1}]),
    );
    poll(&mut world, "");
    world.ok(&format!("POST /v1/messages/{}/ack", text(&sent[0]["id"])), json!({"reply": "secret"}));
    world.ok(&format!("POST /v1/messages/{}/ack", text(&sent[1]["id"])), json!({"error": "secret"}));
    world.ok(&format!("DELETE /v1/messages/{}", text(&sent[2]["id"])), Value::Null);
    world.pass("1s");
    let events = each(&world.get("/v1/mailboxes/receipts/messages?ack=auto")["messages"], "payload");
    let types = [
        "message.replaced",
        "mailbox.online",
        "message.acked",
        "message.failed",
        "message.cancelled",
        "message.expired",
        "mailbox.online",
    ];
    assert_eq!(each(&events, "type"), json!(types));
    assert_eq!(events[2]["data"], json!({"id": sent[0]["id"], "mailbox": "m", "state": "acked", "deliveries": 1}));
    assert!(!events.to_string().contains("secret"));
    assert_eq!(world.get("/v1/mailboxes/receipts")["depth"], 0);
}
