//! What a queue does by itself.

use anteroom_api::Id;

use super::{hand_out::has_work, job::Stage, life, rate};
use crate::{
    base::{Alarms, STEP_RECORDS, Step, Topic, history::trim_aged},
    state::State,
    subject::Subject,
};

/// Makes due jobs ready, tells workers of work, and trims the history.
pub fn tend(state: &mut State, id: Id, rung: bool, step: &mut Step) -> Alarms {
    let subject = Subject::Queue(id);
    let Some(queue) = state.queues.get(id) else { return clear_deleted(state, id, rung, step) };
    let (keep, rate, is_webhook) = (queue.settings.keep_done(), queue.settings.rate, queue.settings.webhook.is_some());

    let first_timer = |state: &State| state.jobs.index().get(id)?.timers.first_key().copied();
    for _ in 0..STEP_RECORDS {
        let Some((_, job)) = first_timer(state).filter(|(due, _)| *due <= step.clock.wall()) else { break };
        state.jobs.update_unsaved(job, step, |job| job.stage = Stage::Ready);
    }

    state.jobs.index_mut().tidy(id, step.clock.steady_micros());

    step.wake(Topic::Of(subject.clone()));
    let is_due_webhook = is_webhook && has_work(state, id, step);
    state.jobs.index_mut().due_webhooks.set(id, is_due_webhook);
    if is_due_webhook {
        step.wake(Topic::Webhooks);
    }

    Alarms { wall: first_timer(state).map(|(due, _)| due), steady: None }
        .and(rate.and_then(|rate| rate::opens_at(state, id, rate, step.now())))
        .and(trim_aged(&mut state.jobs, &subject, keep, rung, step))
}

/// Removes the jobs of a deleted queue. They are out of sight already, and a restart finds them by themselves.
fn clear_deleted(state: &mut State, id: Id, rung: bool, step: &mut Step) -> Alarms {
    step.wake(Topic::Of(Subject::Queue(id)));
    let books = state.jobs.index_mut();
    books.due_webhooks.set(id, false);
    let jobs: Vec<_> = books.open(id).ids(None, None).take(if rung { STEP_RECORDS / 2 } else { 0 }).collect();
    jobs.into_iter().for_each(|job| life::discard(state, job, step));

    state.jobs.index_mut().tidy(id, step.clock.steady_micros());
    if !state.jobs.index_mut().open(id).roster.is_empty() {
        return Alarms::default().and(Some(step.soon()));
    }
    state.jobs.index_mut().close(id);
    Alarms::default()
}
