//! Equal shares of worker time between groups.

use std::collections::BTreeMap;

use super::world::*;

fn fill(world: &mut World, group: &str, millis: u64, count: usize) {
    for batch in vec![json!({"group": group, "payload": millis}); count].chunks(1000) {
        world.ok("POST /v1/queues/q/jobs", json!(batch));
    }
}

fn next_group(world: &mut World) -> String {
    text(&world.claim("q", json!({}))[0]["group"])
}

/// Works for `seconds`, each job taking the milliseconds in its payload. Returns the worker time of each group.
fn work(
    world: &mut World,
    workers: usize,
    seconds: u64,
    mut on_done: impl FnMut(&mut World, &Value),
) -> BTreeMap<String, u64> {
    let (mut now, end) = (0, seconds * 1000);
    let (mut running, mut time) = (Vec::<(u64, Value)>::new(), BTreeMap::new());
    while now < end {
        for job in world.claim("q", json!({"max": workers - running.len()})).as_array().unwrap() {
            let millis = job["payload"].as_u64().unwrap();
            *time.entry(text(&job["group"])).or_default() += millis.min(end - now);
            running.push((now + millis, job.clone()));
        }
        let next = running.iter().map(|(ends, _)| *ends).min().expect("there is always work");
        world.jump(1000 * (next - now) as i64);
        now = next;
        for (_, job) in running.extract_if(.., |(ends, _)| *ends == now) {
            world.report(&job, "complete", json!({})).unwrap();
            on_done(world, &job);
        }
    }
    time
}

#[track_caller]
fn assert_even(time: &BTreeMap<String, u64>) {
    let (least, most) = (*time.values().min().unwrap(), *time.values().max().unwrap());
    assert!(time.len() > 1 && most * 100 <= least * 110, "{time:?}");
}

#[test]
fn one_job_goes_before_another_group_s_five_hundred() {
    for (finished, running) in [(0, 0), (0, 1), (3, 0), (3, 4)] {
        let mut world = World::new();
        fill(&mut world, "bulk", 1000, 500);
        if finished > 0 {
            work(&mut world, 1, finished, |_, _| {});
        }
        world.claim("q", json!({"max": running}));
        world.pass("1s");
        let id = world.put("q", json!({"group": "single"}));
        assert_eq!(world.job(&id)["ahead"], 0);
        assert_eq!(next_group(&mut world), "single", "after {finished} finished, with {running} running");
    }
}

#[test]
fn groups_with_long_and_short_jobs_get_the_same_worker_time() {
    for (workers, seconds) in [(1, 300), (2, 200), (7, 100)] {
        let mut world = World::new();
        fill(&mut world, "long", 10_000, 100);
        fill(&mut world, "short", 100, 5000);
        assert_even(&work(&mut world, workers, seconds, |_, _| {}));
    }
}

#[test]
fn order_keys_do_not_cost_a_group_its_share() {
    let mut world = World::new();
    fill(&mut world, "long", 10_000, 100);
    for _ in 0..2 {
        world.ok(
            "POST /v1/queues/q/jobs",
            json!(vec![json!({"group": "short", "payload": 100, "order_key": "k"}); 1000]),
        );
    }
    assert_even(&work(&mut world, 1, 300, |_, _| {}));
}

#[test]
fn time_is_charged_while_a_job_still_runs() {
    let mut world = World::new();
    fill(&mut world, "a", 0, 9);
    fill(&mut world, "b", 0, 9);
    let jobs = world.claim("q", json!({"max": 2}));
    assert_eq!(each(&jobs, "group"), json!(["a", "b"]), "one batch is shared too");
    world.pass("1s");
    world.report(&jobs[1], "complete", json!({})).unwrap();
    world.pass("1m");
    assert_eq!(each(&world.claim("q", json!({"max": 3})), "group"), json!(["b", "b", "b"]));
}

#[test]
fn a_new_group_gets_no_head_start_and_a_returning_one_no_debt() {
    let mut world = World::new();
    fill(&mut world, "old", 1000, 1000);
    work(&mut world, 1, 500, |_, _| {});
    fill(&mut world, "new", 1000, 1000);
    assert_even(&work(&mut world, 1, 40, |_, _| {}));

    fill(&mut world, "greedy", 600_000, 1);
    assert!(work(&mut world, 1, 602, |_, _| {})["greedy"] >= 599_000);
    work(&mut world, 1, 2, |_, _| {});
    fill(&mut world, "greedy", 1000, 1000);
    assert_even(&work(&mut world, 1, 60, |_, _| {}));
}

#[test]
fn groups_that_always_return_with_one_job_cannot_starve_a_long_line() {
    let mut world = World::new();
    fill(&mut world, "line", 1000, 1000);
    for group in ["a", "b", "c"] {
        fill(&mut world, group, 1000, 1);
    }
    let time = work(&mut world, 1, 400, |world, job| {
        if job["group"] != "line" {
            fill(world, &text(&job["group"]), 1000, 1);
        }
    });
    assert_even(&time);
}

#[test]
fn ahead_allows_for_the_turns_of_other_groups() {
    let mut world = World::new();
    fill(&mut world, "a", 1000, 100);
    fill(&mut world, "b", 1000, 100);
    fill(&mut world, "c", 1000, 9);
    let tenth = world.put("q", json!({"group": "c", "payload": 1000}));
    let estimate = world.job(&tenth)["ahead"].as_u64().unwrap();
    let order = world.claim("q", json!({"max": 100}));
    let actual = order.as_array().unwrap().iter().position(|job| job["id"] == tenth).unwrap() as u64;
    assert!(estimate.abs_diff(actual) <= 2, "estimated {estimate}, was {actual}");
}

#[test]
fn a_group_that_puts_each_job_after_the_last_is_charged_like_any_other() {
    let mut world = World::new();
    fill(&mut world, "backlog", 10, 4000);
    fill(&mut world, "chain", 200, 1);
    assert_even(&work(&mut world, 1, 30, |world, job| {
        if job["group"] == "chain" {
            fill(world, "chain", 200, 1);
        }
    }));
}

#[test]
fn time_that_a_group_had_while_nobody_waited_is_no_debt() {
    let mut world = World::new();
    fill(&mut world, "early", 0, 1);
    let job = world.claim("q", json!({}))[0].take();
    world.pass("10m");
    fill(&mut world, "late", 1000, 100);
    fill(&mut world, "early", 1000, 100);
    world.report(&job, "complete", json!({})).unwrap();
    assert_even(&work(&mut world, 1, 40, |_, _| {}));
}

#[test]
fn groups_that_never_come_back_cannot_starve_a_long_line() {
    let (mut world, mut groups) = (World::new(), 0..);
    fill(&mut world, "line", 1000, 1000);
    groups.by_ref().take(3).for_each(|group| fill(&mut world, &group.to_string(), 1000, 1));
    let time = work(&mut world, 1, 400, |world, job| {
        if job["group"] != "line" {
            fill(world, &groups.next().unwrap().to_string(), 1000, 1);
        }
    });
    // Each newcomer is free of debt, which costs the line at most every second of its turns.
    assert!(time["line"] >= 400_000 / 4 / 2, "{}", time["line"]);
    world.claim("q", json!({}));
    assert!(world.core.state.jobs.index().weight < 8 * 1000, "the lanes of groups that left are gone");
}
