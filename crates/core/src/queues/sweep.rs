//! One stretch of a retry or deletion of many jobs. Each returns the jobs that it looked at.

use anteroom_api::{
    Id,
    queues::{JobSelection, JobState},
};

use super::{job::Job, life};
use crate::{base::Step, bulk::Stretch, state::State};

pub fn retry_some(state: &mut State, queue: Id, stretch: Stretch, step: &mut Step) -> Vec<Id> {
    // A job whose owner forbids it stays dead.
    each_job(state, queue, JobState::Dead, stretch, |state, id| drop(life::revive(state, id, step)))
}

pub fn delete_some(
    state: &mut State,
    queue: Id,
    selection: &JobSelection,
    stretch: Stretch,
    step: &mut Step,
) -> Vec<Id> {
    each_job(state, queue, selection.state, stretch, |state, id| {
        if selection.group.is_some() && state.jobs[id].class.group != selection.group {
            return;
        }
        if selection.state.has_ended() { life::discard(state, id, step) } else { life::cancel(state, id, step) }
    })
}

/// Acts on the jobs in state `wanted` that existed when the work was asked for, unless they have ended since.
fn each_job(
    state: &mut State,
    queue: Id,
    wanted: JobState,
    stretch: Stretch,
    mut act: impl FnMut(&mut State, Id),
) -> Vec<Id> {
    let book = state.queues.get(queue).and(state.jobs.index().get(queue));
    let ids = stretch.of(book.into_iter().flat_map(|book| book.ids(Some(wanted), stretch.after)));
    for id in &ids {
        // Progress changes a running job too, so only an ended one is asked when it last changed.
        let is_covered = |(job, version): (&Job, anteroom_api::Version)| {
            job.state() == wanted && (!wanted.has_ended() || version.stamp < stretch.asked_at)
        };
        if state.jobs.versioned(*id).is_some_and(is_covered) {
            act(state, *id);
        }
    }
    ids
}
