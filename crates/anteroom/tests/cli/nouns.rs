//! The commands for queues, mailboxes and pools, and `anteroom api`.

use anteroom_testkit::until;
use serde_json::json;

use crate::rig::Rig;

#[test]
fn a_queue_is_set_up_paused_retried_purged_and_deleted() {
    let rig = Rig::new();
    let queue = rig.run("queue set q --max-attempts 1 --rate 100/1s --backoff-max 5m --timeout 1m --json").json();
    assert_eq!((&queue["rate"], &queue["backoff"]["max"]), (&json!({"max": 100, "per": "1s"}), &json!("5m")));
    let queue = rig.run("queue set q --timeout default --json").json();
    assert_eq!((&queue["timeout"], &queue["max_attempts"]), (&json!("15m"), &json!(1)));

    let id = rig.put(json!({}));
    rig.run("queue pause q").ok();
    rig.run("work q --until-empty -- false").says("0 failed");
    rig.run("queue resume q").ok();
    rig.run("work q --until-empty -- false").says("1 failed");
    assert_eq!(rig.run("queue list").ok(), "q\t0\t0\t0\t0\t1\t0\tfalse");
    rig.run("queue retry q").ok();
    rig.job_when(&id, "ready");
    rig.run("queue purge q --state ready").ok();
    rig.job_when(&id, "cancelled");
    rig.run("queue delete q").ok();
    rig.run("queue get q").fails(3, "not_found");
}

#[test]
fn listen_keeps_its_place_across_a_restart_and_send_prints_its_reply() {
    let mut rig = Rig::new();
    let (reader, onlooker) = (rig.start("listen box --reply 7"), rig.start("listen box --peek --count 2"));
    assert_eq!(rig.run("send box 1 --wait").ok(), "7");
    rig.server.restart();
    assert_eq!(rig.run("send box 2 --wait").ok(), "7");
    assert_eq!(onlooker.wait().ok(), "1\n2");
    rig.run("mailbox read box").ok();
    reader.wait().fails(5, "superseded");

    let ids = ["3 --key k", "4", "5 --key k"].map(|message| rig.run(&format!("send box {message}")).ok());
    assert_eq!(rig.run("listen box -n 1").ok(), "4");
    assert_eq!(rig.run(&format!("message get {} --json", ids[2])).json()["deliveries"], 0);
    rig.run(&format!("message ack {}", ids[0])).fails(5, "replaced");
}

#[test]
fn messages_are_printed_in_order_and_then_acknowledged() {
    let rig = Rig::new();
    rig.write("pretty", "{\n  \"a\": \"b c\"\n}");
    rig.run("message send box @pretty").ok();
    let cancelled = rig.run("message send box 2").ok();
    rig.run("message send box 3").ok();
    rig.run(&format!("message cancel {cancelled}")).ok();
    assert_eq!(rig.run("mailbox list").ok(), "box\t2\t1000\tfalse");
    assert_eq!(rig.run("mailbox read box").ok(), "{\"a\": \"b c\"}\n3");
    assert_eq!(rig.run("message list box --state acked").ok().lines().count(), 2);
    rig.run("mailbox read box --wait 100ms").fails(9, "no message");

    let reader = rig.start("listen box");
    assert_eq!(rig.run("message send box 4 --wait --json").json()["state"], "acked");
    reader.terminate();
    assert_eq!(reader.wait().ok(), "4");
    rig.run("message send box 5 --ttl 100ms --wait").fails(8, "expired");

    rig.run("mailbox set box --max-depth 1").ok();
    rig.run("message send box 6").ok();
    rig.run("message send box 7 --retry-for 0").fails(6, "mailbox_full");
    rig.run("mailbox delete box").ok();
    until("the mailbox is empty", || rig.run("mailbox get box --json").json()["depth"] == 0);
}

#[test]
fn a_ticket_waits_its_turn_and_one_that_gives_up_leaves_the_line() {
    let rig = Rig::new();
    rig.run("pool set lab --resource scope").ok();
    rig.run(r#"pool resource lab scope --holder-data {"port":7}"#).ok();
    let first = rig.run("ticket join lab --user ada --wait").ok();
    rig.run("ticket join lab --user eve --wait 100ms").fails(9, "ran out");
    assert_eq!(rig.run("pool list").ok(), "lab\t0\t1\t0\t0");

    let second = rig.start("ticket join lab --user bob --wait --json");
    until("bob is in line", || rig.run("ticket list lab --state waiting").ok().contains("bob"));
    assert!(rig.run(&format!("ticket heartbeat {first}")).ok().contains("name=scope  data={\"port\":7}"));
    rig.run(&format!("ticket release {first}")).ok();
    assert_eq!(second.wait().json()["resources"][0]["name"], "scope");
    rig.run(&format!("ticket heartbeat {first}")).fails(8, "has ended");
    rig.run("pool delete lab").ok();
    rig.run("pool get lab").fails(3, "not_found");
}

#[test]
fn a_slip_in_setting_up_a_pool_is_refused_or_pointed_out() {
    let rig = Rig::new();
    assert_eq!(rig.run("pool create lab --attended --resource a --resource b").fails(0, "").stderr, "");
    rig.run(r#"pool resource lab a --data {"port":7}"#).fails(2, "--holder-data");
    rig.run("pool resource lab typo --enabled false").fails(3, "typo");
    rig.run("pool set lab --on-conflict resume").fails(2, "unknown value `resume`");
    let shown = rig.run("pool set lab --resource b --notify mailbox:events").fails(0, "this removes a.").ok();
    assert!(shown.contains("attended\ttrue") && shown.contains("notify\tmailbox:events"), "{shown}");
    rig.run("ticket join lab --user ada").ok();
    let token = rig.run("token create --user ada --grant pools/lab:join").ok();
    let mut hold = rig.command(&["hold", "lab", "--", "true"]);
    crate::rig::Running::start(hold.env("ANTEROOM_TOKEN", token)).wait().fails(5, "side by side");
}

#[test]
fn commands_that_would_seem_to_do_nothing_say_why() {
    let launch = anteroom_testkit::Launch::new(crate::rig::BINARY).flags(&["--webhook-allow", "127.0.0.1"]);
    let rig = Rig::on(launch.without_admin_token().start());
    rig.run("pool set boards --idle-after 1s").says("only once the pool is attended");
    rig.run("send nobody 1 --ttl 50ms --wait").fails(8, "No reader took it");
    rig.run(&format!("queue set q --webhook {}/hook", rig.server.url())).ok();
    rig.run("work q --until-empty -- true").fails(0, "go to its webhook");
    rig.run("schedule set s --delay 1h").fails(2, "--mailbox");
    assert_eq!(rig.run("token issue --no-grants --json").json()["grants"], serde_json::json!([]));

    rig.run("pool set one --resource a --cleanup wipe").ok();
    rig.write("class.csv", "user\nada\n");
    rig.run("pool invite one class.csv").fails(0, "not attended");
    rig.run("hold one -- true").ok();
    rig.run("hold one --max-wait 200ms -- true").fails(9, "clean");
}

#[test]
fn api_makes_any_call_and_prints_the_answer_or_the_problem() {
    let rig = Rig::new();
    let put = r#"api post /v1/queues/q/jobs {"payload":1.50} --idempotency-key k"#;
    let id = rig.run(put).json()["id"].clone();
    assert_eq!(rig.run(put).json()["id"], id);
    assert!(rig.run(&format!("api GET v1/jobs/{}", id.as_str().unwrap())).ok().contains(r#""payload":1.50"#));
    let refused = rig.run(r#"api PUT /v1/queues/q {"speed":1}"#);
    assert!(refused.fails(2, "speed").stdout.contains(r#""code":"unknown_field""#));
}

#[test]
fn mailbox_read_says_how_many_are_left_and_why() {
    let rig = Rig::new();
    for number in 1..=4 {
        rig.run(&format!("send box {number}")).ok();
    }
    assert_eq!(rig.run("mailbox read box --max 1").says("3 left in the mailbox: one read").ok(), "1");
    rig.server.admin().get("/v1/mailboxes/box/messages?ack=").expect(200);
    assert_eq!(rig.run("mailbox read box").says("2 left in the mailbox: messages that were").ok(), "2");
    rig.run("mailbox read box").ok();
    assert_eq!(rig.run("mailbox read box").stderr, "");
}
