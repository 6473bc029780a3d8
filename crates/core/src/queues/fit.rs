//! What holds for every stored queue and job.

use anteroom_api::queues::JobState;

use super::{Job, life::MAX_LOSSES, queue::Settings, webhook};
use crate::{
    documents::Document,
    pools::Resource,
    prelude::*,
    schedules::Schedule,
    transfer::fit::{each, holds, unique},
};

pub fn check(state: &State) -> Result<(), String> {
    unique(&state.queues, "name", |queue| Some((&queue.name, queue.is_own)))?;
    each(&state.queues, |_, queue| {
        holds(!queue.is_own || queue.settings.webhook.is_none(), "the server's own queue has a webhook")?;
        check_settings(&queue.settings)
    })?;
    each(&state.jobs, |_, job| check_job(job))
}

fn check_settings(settings: &Settings) -> Result<()> {
    positive("timeout", settings.timeout)?;
    in_range("max_attempts", settings.max_attempts, 1..=u16::MAX)?;
    in_range("concurrency", settings.concurrency, 1..=u32::MAX)?;
    in_range("group_concurrency", settings.group_concurrency, 1..=u32::MAX)?;
    in_range("rate.max", settings.rate.map(|rate| rate.max), 1..=u32::MAX)?;
    positive("rate.per", settings.rate.map(|rate| rate.per))?;
    settings.webhook.iter().try_for_each(webhook::check_stored).map_err(|why| why.at("webhook"))
}

fn check_job(job: &Job) -> Result<()> {
    positive("timeout", job.class.timeout)?;
    in_range("max_attempts", job.class.max_attempts, 1..=u16::MAX)?;
    in_range("losses", Some(job.losses), 0..=MAX_LOSSES - u8::from(job.end().is_none()))?;
    let owners = [Schedule::KIND, Resource::KIND, Document::KIND];
    holds(job.owner().is_none_or(|owner| owners.contains(&owner.kind)), "its owner is of a kind that has no jobs")?;
    let is_leased = job.was_handed_out() && job.lease_end.is_none();
    holds(job.run().is_some() == is_leased, "its `stage`, `lease` and `lease_end` disagree")?;
    if let Some(run) = job.run() {
        positive("lease", run.lease)?;
        holds(job.attempt > 0, "it runs without an attempt")?;
    }
    let is_final = |state| matches!(state, JobState::Done | JobState::Dead | JobState::Cancelled);
    holds(job.end().is_none_or(|end| is_final(end.state)), "it has ended in a state that is no end")
}
