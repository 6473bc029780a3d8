//! Reading a queue.

use anteroom_api::queues::{GetQueue, Queue};

use crate::{
    prelude::*,
    queues::{access::find_queue, view},
};

impl Op for GetQueue {
    type Output = Queue;

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        caller.require(Noun::Queues, &self.queue, Action::Manage)
    }

    fn look(&mut self, _: &mut Ran, state: &mut State, _: &Caller, _: &mut Step) -> Result<Look<Queue>> {
        Look::answer(view::queue(state, find_queue(state, &self.queue)?))
    }
}
