//! Claiming jobs, and completing the last ones in the same call.

use std::mem;

use anteroom_api::{
    MAX_BATCH,
    queues::{ClaimJobs, Claimed},
};

use crate::{
    prelude::*,
    queues::{
        Job,
        access::{Hold, check_lease},
        hand_out::{Terms, hand_out, is_held_back},
        job::LeaseEnd,
        life, queue,
    },
};

impl Op for ClaimJobs {
    type Output = Claimed;

    fn wait(&self) -> Option<Duration> {
        self.query.wait
    }

    fn check(&self, _: &Limits) -> Result<()> {
        in_range("max", self.body.max, 0..=MAX_BATCH as u32)?;
        positive("lease", self.body.lease)
    }

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        caller.require(Noun::Queues, &self.queue, Action::Work)
    }

    /// Leaves the refused leases in `complete`.
    fn run(&mut self, state: &mut State, caller: &Caller, step: &mut Step) -> Result<Ran> {
        if let Some(leases) = &mut self.body.complete {
            leases.retain(|lease| {
                let hold = check_lease(state, *lease, Some(LeaseEnd::Completed), caller);
                if hold == Ok(Hold::Held) {
                    life::complete(state, lease.job, None, step);
                }
                hold.is_err()
            });
        }
        Ok(Ran::default())
    }

    fn look(&mut self, ran: &mut Ran, state: &mut State, _: &Caller, step: &mut Step) -> Result<Look<Claimed>> {
        let terms = Terms { max: self.body.max.unwrap_or(1), lease: self.body.lease, is_own: false };
        let mut draft =
            Draft::from(Claimed::default()).omitting_damaged(|answer, id| answer.jobs.retain(|job| job.id != id));
        let topic = match queue::named(state, &self.queue) {
            // The jobs of a webhook queue are the server's own to send, so to a worker it is empty.
            Some(queue) if state.queues[queue].settings.webhook.is_some() => Topic::Record(queue),
            Some(queue) => {
                let limit = step.limits.answer;
                let fits = |draft: &Draft<Claimed>, payload| draft.has_room(payload, limit);
                let take = |draft: &mut Draft<Claimed>, job: anteroom_api::queues::ClaimedJob, payload| {
                    let (id, place) = (job.id, draft.answer.jobs.len());
                    draft.answer.jobs.push(job);
                    draft
                        .load::<Job>(id, payload, place, |answer, place, payload| answer.jobs[place].payload = payload);
                };
                let count = hand_out(state, queue, terms, &mut draft, fits, take, step);
                draft.answer.held_back = count == 0 && terms.max > 0 && is_held_back(state, queue);
                Topic::Of(Subject::Queue(queue))
            }
            None => Topic::NewQueue(self.queue.clone()),
        };
        if draft.answer.jobs.is_empty() && terms.max > 0 && ran.patient {
            return Ok(Look::Park(Park::on(topic)));
        }
        draft.answer.refused = mem::take(&mut self.body.complete).unwrap_or_default();
        Ok(Look::Answer(draft))
    }
}
