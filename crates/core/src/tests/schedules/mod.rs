//! Schedules. The clock starts at 2027-01-01T00:00:00Z, and the target is queue `q` unless a story says otherwise.

mod bad_input;
mod faults;
mod model;
mod recurring;
mod replacing;
mod revisions;
mod steps;

use super::world::*;

const PUT: &str = "PUT /v1/schedules/s";
const FIRE: &str = "POST /v1/schedules/s/fire";
const DELETE: &str = "DELETE /v1/schedules/s";

/// A definition with the usual target.
fn to_q(mut definition: Value) -> Value {
    definition["target"] = json!({"queue": "q"});
    definition
}

/// Starts after a minute, and finishes ten minutes later.
fn game(payload: &str) -> Value {
    to_q(json!({"payload": payload, "steps": [{"name": "start", "delay": "1m"}, {"name": "finish", "delay": "10m"}]}))
}

fn show(world: &mut World) -> Value {
    world.get("/v1/schedules/s")
}

fn step_states(world: &mut World) -> Value {
    each(&show(world)["steps"], "state")
}

#[track_caller]
fn claim_one(world: &mut World) -> Value {
    let mut jobs = world.claim("q", json!({"max": 10}));
    assert_eq!(jobs.as_array().unwrap().len(), 1, "{jobs}");
    jobs[0].take()
}

/// Completes jobs until none is left. Returns one field of each one's source.
fn work(world: &mut World, field: &str) -> Value {
    let mut done = Vec::new();
    while let Some(job) = world.claim("q", json!({})).get(0) {
        world.report(job, "complete", json!({})).unwrap();
        done.push(job["source"][field].clone());
    }
    done.into()
}

/// Makes the next job dead, and returns the request that would revive it.
fn kill_one(world: &mut World) -> String {
    let job = claim_one(world);
    world.report(&job, "fail", json!({"retry": false})).unwrap();
    format!("POST /v1/jobs/{}/retry", text(&job["id"]))
}
