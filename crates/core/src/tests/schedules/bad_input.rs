//! Each mistake is told which field it is in, and how to write it.

use super::*;

#[test]
fn a_mistake_in_a_definition_says_how_to_write_it_and_changes_nothing() {
    let mut world = World::new();
    let made = world.ok(PUT, game("g"));
    let cron = |line| json!({"cron": line, "time_zone": "UTC"});
    let step = |name, at| json!({"name": name, "at": at});
    let (nine, ten) = ("2027-03-01T09:00Z", "2027-03-01T10:00Z");
    for (definition, field, advice) in [
        (cron("0 25 * * *"), "cron", "write 0-23"),
        (cron("0 0 9 ? * 2"), "cron", "write names such as MON"),
        (cron("0 0 30 2 *"), "cron", "choose a day that its month has"),
        (cron("0 0 0 1 6 * 2026"), "cron", "a year that is still to come"),
        (json!({"cron": "* * 2 8-14 3 SUN", "time_zone": "America/New_York"}), "cron", "the clocks do not skip"),
        (json!({"at": "9999-12-31T23:59:59Z"}), "at", "the latest allowed time is 9999-12-30"),
        (json!({"cron": "0 9 * * *"}), "time_zone", "such as \"Europe/Berlin\""),
        (json!({"cron": "0 9 * * *", "time_zone": "Asia/Beijing"}), "time_zone", "write an IANA name"),
        (json!({"at": "2027-02-30T09:00Z"}), "at", "`1..=28`): write it as"),
        (json!({"at": "2027-03-01 09:00"}), "at", "give a `time_zone`"),
        (json!({"at": "2027-03-14 02:30", "time_zone": "America/New_York"}), "at", "choose a time before or after"),
        (json!({"steps": [step("a", ten), step("b", nine)]}), "steps[1].at", "in the order of their times"),
        (json!({"steps": [{"name": "a", "delay": "365d"}, step("b", nine)]}), "steps[1].at", "before `a`"),
        (json!({"steps": [step("a", nine), step("a", ten)]}), "steps[1].name", "give each step its own name"),
        (json!({"steps": [{"name": "a"}]}), "steps[0].at", "exactly one of `at` and `delay`"),
        (json!({"steps": []}), "steps", "1 to 100"),
        (json!({}), "at", "exactly one of"),
        (json!({"delay": 1, "every": 1}), "every", "both `delay` and `every`"),
        (json!({"every": 0}), "every", "10ms to"),
        (json!({"delay": 1, "missed": "skip"}), "missed", "goes with `every` and `cron`"),
    ] {
        let problem = world.request(PUT, to_q(definition)).unwrap_err();
        assert!(problem.code.status() == 422 && problem.detail.contains(advice), "{problem}");
        assert_eq!(problem.field.as_deref(), Some(field), "{problem}");
    }
    assert!(world.request(PUT, json!({"delay": 1})).unwrap_err().detail.contains(r#"{"queue": NAME}"#));
    for body in [json!({}), json!({"step": "end"})] {
        assert!(world.request(FIRE, body).unwrap_err().detail.contains("one of `start`, `finish`"));
    }
    assert_eq!(world.ok(PUT, game("g")), made);
}
