//! What holds for every stored queue and job.

use anteroom_api::queues::JobState;

use super::{Job, life::MAX_LOSSES, queue::check_attempts, webhook};
use crate::{
    base::fit::{each, holds, unique},
    prelude::*,
};

pub fn check(state: &State) -> Result<(), String> {
    unique(&state.queues, "name", |queue| Some((&queue.name, queue.is_own)))?;
    each(&state.queues, |_, queue| {
        holds(!queue.is_own || queue.settings.webhook.is_none(), "the server's own queue has a webhook")?;
        queue.settings.check()?;
        queue.settings.webhook.iter().try_for_each(webhook::check_stored).map_err(|why| why.at("webhook"))
    })?;
    each(&state.jobs, |_, job| check_job(job))
}

fn check_job(job: &Job) -> Result<()> {
    check_attempts(job.class.timeout, job.class.max_attempts)?;
    in_range("losses", Some(job.losses), 0..=MAX_LOSSES - u8::from(job.end().is_none()))?;
    let is_leased = job.was_handed_out() && job.lease_end.is_none();
    holds(job.run().is_some() == is_leased, "its `stage`, `lease` and `lease_end` disagree")?;
    if let Some(run) = job.run() {
        positive("lease", run.lease)?;
        holds(job.attempt > 0, "it runs without an attempt")?;
    }
    let is_final = |state| matches!(state, JobState::Done | JobState::Dead | JobState::Cancelled);
    holds(job.end().is_none_or(|end| is_final(end.state)), "it has ended in a state that is no end")
}
