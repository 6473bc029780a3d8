//! Webhook queues, against receivers that the tests start on loopback.

mod addresses;
mod delivery;
mod signatures;
mod unreliable;

use crate::support::*;

fn serve_with_loopback_allowed() -> Server {
    serve(&["--webhook-allow", "127.0.0.1"])
}

/// Makes a queue that delivers to `url` and retries at once, and returns the answer.
#[track_caller]
fn webhook_queue(api: &Client, queue: &str, url: &str, mut settings: Value) -> Value {
    settings["webhook"]["url"] = json!(url);
    settings["backoff"] = json!({"first": "10ms", "max": "10ms"});
    api.put(&format!("/v1/queues/{queue}"), settings).expect(201)
}

/// Waits for the job's end, asserts that it is dead, and returns its last error.
#[track_caller]
fn cause_of_death(api: &Client, job: &str) -> String {
    let job = api.ended_job(job);
    assert_eq!(job["state"], "dead", "{job}");
    text(&items(&job["errors"]).last().unwrap()["error"]).to_owned()
}
