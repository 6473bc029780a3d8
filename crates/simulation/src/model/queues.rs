//! A job's life, and who goes next.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Call, Model, Noun, Object, Verdict, list, number, objects::Sight, text};
use crate::plan::EVENTS;

/// So many lost leases make a job dead, whatever its `max_attempts`.
const MOST_LOSSES: u64 = 3;

pub fn check(model: &Model<'_>) -> Verdict {
    for job in model.all(Noun::Job) {
        check_changes(model, job)?;
        job.sights.iter().try_for_each(|sight| check_cause(model, job, *sight))?;
        check_disappearance(model, job)?;
    }
    check_delays(model)?;
    check_limits(model)?;
    check_order(model)?;
    check_wake_ups(model)
}

/// Whether the queue may have lost its jobs and its settings.
fn may_be_deleted<'a>(model: &Model<'a>, queue: &'a str, seen: &Call) -> bool {
    model.has_cause("DeleteQueue", queue, seen)
}

fn may_be_completed<'a>(model: &Model<'a>, job: &Object<'a>, seen: &Call) -> bool {
    let leases = || job.sights.iter().map(|sight| &sight.item["lease"]).filter(|lease| !lease.is_null());
    let completes =
        |call: &Call| list(&call.request.body["complete"]).iter().any(|done| leases().any(|own| own == done));
    model.has_cause("CompleteJob", job.id, seen)
        || model.named("ClaimJobs").any(|call| call.sent <= seen.latest() && completes(call))
}

fn may_be_cancelled<'a>(model: &Model<'a>, job: &Object<'a>, seen: &Call) -> bool {
    let replaces = |call: &Call| {
        list(&call.request.body).iter().any(|new| new["on_conflict"] == "replace" && new["key"] == *job.field("key"))
    };
    !job.field("source").is_null()
        || model.has_cause("CancelJob", job.id, seen)
        || model.has_cause("DeleteJobs", job.place, seen)
        || model.causes("PutJobs", job.place, seen).any(replaces)
}

/// Whether anything but its worker or the clock may have taken a running job away.
pub fn may_be_taken_away<'a>(model: &Model<'a>, job: &Object<'a>, seen: &Call) -> bool {
    may_be_cancelled(model, job, seen) || may_be_deleted(model, job.place, seen)
}

fn may_be_revived<'a>(model: &Model<'a>, job: &Object<'a>, since: &Call, seen: &Call) -> bool {
    model.causes("RetryJob", job.id, seen).any(|retry| retry.sent > since.sent)
        || model.has_cause("RetryQueue", job.place, seen)
}

fn check_changes<'a>(model: &Model<'a>, job: &Object<'a>) -> Verdict {
    for (before, after) in job.changes() {
        let is_revived = || may_be_revived(model, job, before.call, after.call);
        let is_allowed = match (before.state, after.state) {
            (before, after) if before == after => true,
            ("done" | "cancelled", _) => false,
            ("dead", "cancelled") => true,
            ("dead", _) => is_revived(),
            _ => true,
        };
        require!(is_allowed, "a job that has ended stays so", "{job} is {before}, and then {after}");
        let is_released = || model.causes("ReleaseJob", job.id, after.call).any(|call| call.sent > before.call.sent);
        let least = number(&before.item["attempt"]) + u64::from(after.call.request.name == "ClaimJobs");
        require!(
            number(&after.item["attempt"]) >= least || is_revived() || is_released(),
            "an attempt is never forgotten",
            "{job} is {before}, and then {after}"
        );
    }
    Ok(())
}

fn check_cause<'a>(model: &Model<'a>, job: &Object<'a>, sight: Sight<'a>) -> Verdict {
    let (seen, attempt) = (sight.call, number(&sight.item["attempt"]));
    // A clean-up job has three attempts.
    let most = if job.field("max_attempts").is_null() { model.plan.queue.max_attempts } else { 3 };
    let has_cause = match sight.state {
        "done" => may_be_completed(model, job, seen),
        "cancelled" => may_be_cancelled(model, job, seen),
        "dead" => {
            let gave_up = |call: &Call| call.request.body["retry"] == false;
            attempt >= most.min(MOST_LOSSES) || model.causes("FailJob", job.id, seen).any(gave_up)
        }
        _ => true,
    };
    require!(has_cause, "a job ends only for a cause", "{job} is {sight}");
    require!(
        attempt <= most.max(3) || may_be_deleted(model, job.place, seen),
        "a job has at most its attempts",
        "{job} is {sight}"
    );
    if sight.state == "done" && seen.request.name == "GetJob" {
        for report in model.about("CompleteJob", job.id).filter(|call| call.is_answered()) {
            require!(report.request.body["result"] == sight.item["result"], "a result is kept", "{report} and {seen}");
        }
    }
    Ok(())
}

fn check_disappearance<'a>(model: &Model<'a>, job: &Object<'a>) -> Verdict {
    let Some((last, miss)) = job.disappearance() else { return Ok(()) };
    let is_deleted = may_be_deleted(model, job.place, miss) || model.has_cause("DeleteJobs", job.place, miss);
    let unfinished = job.seen_before(miss).rfind(|sight| !["done", "cancelled"].contains(&sight.state));
    let since = unfinished.map(|sight| sight.call.sent).unwrap_or_default();
    let is_old = job.place != EVENTS && model.clock.may_have_passed(model.plan.keep_done, since, miss.latest());
    let has_ended = may_be_completed(model, job, miss) || may_be_cancelled(model, job, miss);
    require!(
        is_deleted || (has_ended && (is_old || model.plan.sheds_history())),
        "no job is lost",
        "{job} is {last}, and gone in {miss}"
    );
    Ok(())
}

fn check_delays(model: &Model<'_>) -> Verdict {
    for put in model.named("PutJobs") {
        let first = model.named("PutJobs").find(|call| call.request.number == put.request.number).unwrap_or(put);
        for (asked, answered) in list(&put.request.body).iter().zip(list(put.answer())) {
            let job = &model.objects[text(&answered["id"])];
            for sight in job.sights.iter().filter(|sight| sight.state == "running" && asked["key"].is_null()) {
                let is_due = model.clock.may_be_due(number(&asked["delay"]), first.sent, sight.call.latest());
                require!(is_due, "no job runs early", "{job} of {put} is {sight}");
            }
        }
    }
    Ok(())
}

fn check_limits(model: &Model<'_>) -> Verdict {
    let is_set = |call: &Call| {
        call.request.about != EVENTS
            && model.named("DeleteQueue").all(|other| other.request.about != call.request.about)
    };
    for call in model.named("ListJobs") {
        let running: Vec<_> = list(&call.answer()["items"]).iter().filter(|job| job["state"] == "running").collect();
        let limit = model.plan.queue.concurrency.filter(|_| is_set(call));
        require!(limit.is_none_or(|limit| running.len() as u64 <= limit), "concurrency is kept to", "{call}");
        let mut chains = BTreeSet::new();
        let mut keys =
            running.iter().filter_map(|job| job["order_key"].as_str().or(job["source"]["schedule"].as_str()));
        require!(keys.all(|key| chains.insert(key)), "ordered jobs run one at a time", "{call}");
    }
    let Some(rate) = model.plan.queue.rate else { return Ok(()) };
    for first in model.named("ClaimJobs").filter(|call| is_set(call)) {
        let within = model
            .about("ClaimJobs", &first.request.about)
            .filter(|call| call.sent >= first.sent && !model.clock.may_have_passed(2, first.sent, call.latest()));
        let count: usize = within.map(|call| list(&call.answer()["jobs"]).len()).sum();
        require!(count as u64 <= rate, "a rate is kept to", "{count} jobs were handed out from {first} on");
    }
    Ok(())
}

fn check_order(model: &Model<'_>) -> Verdict {
    let ordered: Vec<_> = model.all(Noun::Job).filter(|job| job.field("order_key").is_string()).collect();
    for (place, later) in ordered.iter().enumerate() {
        let Some(started) = later.sights.iter().find(|sight| sight.state == "running") else { continue };
        let is_ahead =
            |job: &&&Object<'_>| job.place == later.place && job.field("order_key") == later.field("order_key");
        for earlier in ordered[..place].iter().filter(is_ahead) {
            for sight in earlier.seen_after(started.call).filter(|sight| super::is_unfinished(sight.item)) {
                let is_revived = model.has_cause("RetryJob", earlier.id, sight.call)
                    || model.has_cause("RetryQueue", earlier.place, sight.call);
                require!(is_revived, "ordered jobs run in order", "{later} is {started}, but {earlier} {sight}");
            }
        }
    }
    for job in model.all(Noun::Job).filter(|job| is_free_to_go(model, job)) {
        let untried = || job.sights.iter().filter(|sight| sight.state == "ready" && sight.item["attempt"] == 0);
        let from = untried().map(|sight| sight.call.latest()).min();
        let Some((from, to)) = from.zip(untried().map(|sight| sight.call.sent).max()) else { continue };
        let wants = |call: &&Call| call.is_answered() && call.request.body["max"] != 0;
        for claim in model.about("ClaimJobs", job.place).filter(|call| from < call.sent && call.sent < to).filter(wants)
        {
            let first = list(&claim.answer()["jobs"]).first().filter(|_| !claim.is_parked);
            // A job that was never listed or read has no known priority.
            let is_as_urgent = |other: &Object<'_>| {
                number(other.field("priority")) >= number(job.field("priority")) || other.field("queue").is_null()
            };
            require!(
                first.is_some_and(|first| is_as_urgent(&model.objects[text(&first["id"])])),
                "a ready job goes before any of lower priority",
                "{claim} passed over {job}"
            );
        }
    }
    Ok(())
}

/// Whether nothing can hold the job back once it is ready, nor make it look untried after an attempt.
fn is_free_to_go<'a>(model: &Model<'a>, job: &Object<'a>) -> bool {
    let settings = &model.plan.queue;
    settings.concurrency.or(settings.rate).is_none()
        && model.history.clock_steps.iter().all(|(_, micros)| *micros > 0)
        && job.field("order_key").is_null()
        && job.field("source").is_null()
        && model.about("ReleaseJob", job.id).chain(model.about("RetryJob", job.id)).count() == 0
        && model.about("RetryQueue", job.place).count() == 0
}

fn check_wake_ups(model: &Model<'_>) -> Verdict {
    for claim in model.named("ClaimJobs").filter(|call| call.is_parked && call.is_answered()) {
        let last_load = model.history.loads.iter().rfind(|load| **load < claim.sent).copied().unwrap_or_default();
        let is_cut_short = model.history.stops.iter().any(|stop| last_load < *stop && *stop < claim.closed);
        if is_cut_short || !list(&claim.answer()["jobs"]).is_empty() {
            continue;
        }
        let wait = claim.request.wait().unwrap_or(0);
        require!(model.clock.may_have_passed(wait, claim.sent, claim.closed), "a wait lasts", "{claim} ended early");
        let is_during =
            |call: &&Call| claim.sent < call.sent && !model.clock.may_have_passed(wait, claim.sent, call.sent);
        for call in model.about("ListJobs", &claim.request.about).filter(is_during) {
            // Jobs that have lost two leases wait for each other.
            let is_offered = |item: &&Value| item["state"] == "ready" && number(&item["attempt"]) < 2;
            for item in list(&call.answer()["items"]).iter().filter(is_offered) {
                let job = &model.objects[text(&item["id"])];
                require!(!is_free_to_go(model, job), "a waiting worker is woken", "{claim} waits, {job} is in {call}");
            }
        }
    }
    Ok(())
}
