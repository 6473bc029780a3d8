//! Deleting a queue.

use anteroom_api::queues::{DeleteQueue, Queue};

use crate::{
    prelude::*,
    queues::{access::find_queue, rate, view},
};

impl Op for DeleteQueue {
    type Output = Queue;

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        caller.require(Noun::Queues, &self.queue, Action::Manage)
    }

    // The answer shows the record that this removes, so there is no `run`. Tending removes the jobs.
    fn look(&mut self, _: &mut Ran, state: &mut State, _: &Caller, step: &mut Step) -> Result<Look<Queue>> {
        let id = find_queue(state, &self.queue)?;
        let last_seen = view::queue(state, id);
        state.queues.remove(id, step);
        rate::forget(state, id, step);
        Look::answer(last_seen)
    }
}
