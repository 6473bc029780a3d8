//! The claim of the server's own sender, over all webhook queues of a namespace.

use std::{collections::BTreeMap, sync::Arc};

use anteroom_api::{
    Name,
    queues::{ClaimedJob, JobState},
};

use super::Webhook;
use crate::{
    prelude::*,
    queues::{
        Job,
        hand_out::{Terms, hand_out},
    },
};

/// About the most jobs that one call takes, in equal shares from the queues that have some. A call waits for a commit,
/// so this is also the most deliveries per sync.
const PER_CALL: usize = 256;

/// Waits for jobs of webhook queues and claims them. They are then completed or failed like any others.
pub struct TakeDeliveries {
    /// The queue served last, so that the next call starts after it.
    pub after: Option<Id>,
    /// How many more deliveries the server has room for.
    pub free: usize,
    pub wait: Duration,
}

/// How many jobs a queue may start now. It never has more under way than it leaves free, so however many receivers
/// hang, each takes at most half of what the others left.
fn share(state: &State, queue: Id, free: usize) -> u32 {
    let running = state.jobs.index().get(queue).map_or(0, |book| book.count(JobState::Running));
    (free as u64).saturating_sub(running).div_ceil(2).min(PER_CALL as u64) as u32
}

/// A claimed job, with where to send it.
pub struct Delivery {
    pub queue_id: Id,
    pub queue: Name,
    pub job: ClaimedJob,
    webhook: Arc<Webhook>,
}

impl Delivery {
    pub fn url(&self) -> &str {
        &self.webhook.url
    }

    pub fn secrets(&self) -> &[String] {
        &self.webhook.secrets
    }

    pub fn headers(&self) -> &BTreeMap<String, String> {
        &self.webhook.headers
    }
}

impl Op for TakeDeliveries {
    type Output = Vec<Delivery>;

    fn wait(&self) -> Option<Duration> {
        Some(self.wait)
    }

    fn look(&mut self, ran: &mut Ran, state: &mut State, _: &Caller, step: &mut Step) -> Result<Look<Vec<Delivery>>> {
        let mut draft =
            Draft::from(Vec::new()).omitting_damaged(|all: &mut Vec<Delivery>, id| all.retain(|one| one.job.id != id));
        // Out of patience means that the server is stopping, or that the sender is about to ask again.
        if !ran.patient {
            return Ok(Look::Answer(draft));
        }
        let due = &state.jobs.index().due_webhooks;
        let in_turn = due.after(self.after.as_ref()).chain(due.iter()).take(due.len()).map(|(id, ())| *id);
        // Only a queue with deliveries under way is passed over, so the search is as short as the server's room is small.
        let in_turn = in_turn.filter(|queue| share(state, *queue, self.free) > 0);
        let in_turn: Vec<_> = in_turn.take(PER_CALL.min(self.free)).collect();
        let per_queue = PER_CALL.div_ceil(in_turn.len().max(1)) as u32;
        let limit = step.limits.answer;
        for queue_id in in_turn {
            let max = share(state, queue_id, self.free.saturating_sub(draft.answer.len())).min(per_queue);
            let queue = &state.queues[queue_id];
            let (name, webhook) = (queue.name.clone(), Arc::new(queue.settings.webhook.clone().unwrap_or_default()));
            let fits = |draft: &Draft<Vec<Delivery>>, payload| draft.has_room(payload, limit);
            let take = |draft: &mut Draft<Vec<Delivery>>, job: ClaimedJob, payload| {
                let (id, place) = (job.id, draft.answer.len());
                draft.answer.push(Delivery { queue_id, queue: name.clone(), job, webhook: Arc::clone(&webhook) });
                draft.load::<Job>(id, payload, place, |all, place, payload| all[place].job.payload = payload);
            };
            hand_out(state, queue_id, Terms { max, lease: None, is_own: true }, &mut draft, fits, take, step);
        }
        Ok(if draft.answer.is_empty() { Look::Park(Park::on(Topic::Webhooks)) } else { Look::Answer(draft) })
    }
}
