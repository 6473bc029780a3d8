//! `anteroom apply`

use serde_json::json;

use crate::rig::Rig;

const SAMPLE: &str = include_str!("../../../../deploy/setup.toml");

#[test]
fn a_file_is_shown_then_applied_and_then_changes_nothing() {
    let rig = Rig::new();
    rig.write("setup.toml", SAMPLE);
    let foreseen = rig.run("apply setup.toml --dry-run").ok();
    assert!(foreseen.contains("+ queues.emails\n    + max_attempts = 5\n"), "{foreseen}");
    assert!(foreseen.ends_with("Dry run: 4 to create, 0 to change, 0 unchanged."), "{foreseen}");
    assert_eq!(rig.records(), 0);

    let applied = rig.run("apply setup.toml").ok();
    assert_eq!(applied.rsplit_once('\n').unwrap().0, foreseen.rsplit_once('\n').unwrap().0);
    let admin = rig.server.admin();
    assert_eq!(admin.get("/v1/pools/lab").expect(200)["resources"][1]["data"]["room"], "Zürich 2");
    assert_eq!(admin.get("/v1/mailboxes/home-7").expect(200)["max_depth"], 100);

    let schedule = admin.get("/v1/schedules/digest").expect(200);
    rig.write("setup.toml", format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n")));
    assert_eq!(rig.run("apply setup.toml").ok(), "Nothing to change: 4 unchanged.");
    assert_eq!(admin.get("/v1/schedules/digest").expect(200), schedule);
}

#[test]
fn what_the_file_no_longer_says_is_reset_but_what_an_operator_did_stays() {
    let rig = Rig::new();
    rig.write("setup.toml", SAMPLE);
    rig.run("apply setup.toml").ok();
    let admin = rig.server.admin();
    admin.put("/v1/queues/emails", json!({"paused": true})).expect(200);
    admin.put("/v1/pools/lab/resources/scope-1", json!({"enabled": false})).expect(200);

    rig.write("setup.toml", SAMPLE.replace("max_attempts = 5\n", "").replace("2m", "3m"));
    assert_eq!(
        rig.run("apply setup.toml").ok(),
        "~ queues.emails\n    - max_attempts = 5\n    ~ timeout = \"2m\" -> \"3m\"\n\
         Applied: 0 created, 1 changed, 3 unchanged."
    );
    let queue = admin.get("/v1/queues/emails").expect(200);
    assert_eq!((&queue["max_attempts"], &queue["paused"]), (&json!(20), &json!(true)));
    assert_eq!(admin.get("/v1/pools/lab/resources/scope-1").expect(200)["enabled"], false);
}

#[test]
fn a_mistake_is_named_by_its_line_and_nothing_is_applied() {
    let rig = Rig::new();
    let mistakes = [
        ("[queues.q\n", 1, "not TOML"),
        ("[queues.first]\n", 1, "not TOML"),
        ("[queue.q]\ntimeout = 1", 1, "unknown field `queue`"),
        ("[queues.q]\n\ntimeuot = 1", 3, "unknown field `timeuot`"),
        ("[queues.\"a.b\"]\ntimeout = 1\n[queues.a]\ntimeout = 1\n[queues.\"a.b\".rate]\nper = 1\nmax = -1", 7, "-1"),
        ("[queues.q]\nrate = { max = 1 }", 2, "missing field `per`"),
        ("[queues.\"q*\"]\ntimeout = 1", 1, "`*`"),
        ("[schedules.s]\nevery = 5\npayload = nan", 3, "no such number"),
        ("[[pools.p.resources]]\nname = \"a\"\n[[pools.p.resources]]\nname = \"a\"", 4, "listed twice"),
        ("[schedules.s]\ntarget.queue = \"q\"\nat = 2031-03-01 09:00:00", 3, "time_zone"),
        // Only the server can know these.
        ("[queues.q]\nwebhook.url = \"http://127.0.0.1:9/\"", 2, "--webhook-allow"),
        ("[queues.q]\ntimeout = 1\nbackoff = { first = \"2h\", max = \"1h\" }", 3, "longer than"),
    ];
    for (mistake, line, cause) in mistakes {
        rig.write("setup.toml", format!("[queues.first]\n[pools.first]\n{mistake}"));
        let ran = rig.run("apply setup.toml");
        ran.fails(2, &format!("setup.toml, line {}: ", line + 2)).fails(2, cause).fails(2, "Nothing was applied");
    }
    assert_eq!(rig.records(), 0);

    let schedule = json!({"every": "1h", "target": {"queue": "q"}, "revision": 7});
    rig.server.admin().put("/v1/schedules/s", schedule).expect(201);
    rig.write("setup.toml", "[queues.first]\n[schedules.s]\nevery = 9\ntarget.queue = \"q\"\nrevision = 6");
    rig.run("apply setup.toml").fails(5, "line 5: schedules.s.revision: revision 6 has been overtaken");
    assert_eq!(rig.records(), 1);
}

#[test]
fn a_time_that_has_passed_fires_once_and_a_made_secret_is_shown_once() {
    let rig = Rig::new();
    let schedule = "[schedules.s]\nat = 2020-01-01T00:00:00Z\ntarget.queue = \"q\"\npayload = { b = 0x10, a = 1_0.5 }";
    rig.write("setup.toml", format!("[queues.hook]\nwebhook.url = \"https://example.com/\"\n{schedule}"));
    assert!(rig.run("apply setup.toml").ok().contains("shown only now: whsec_"));
    assert_eq!(rig.take_payloads(), [json!({"a": 10.5, "b": 16})]);
    assert_eq!(rig.run("apply setup.toml --json").json(), json!({"changes": [], "unchanged": 2}));
    assert_eq!((rig.count("ready"), rig.count("running")), (0, 1));
}
