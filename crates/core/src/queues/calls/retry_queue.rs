//! Reviving all dead jobs of a queue.

use anteroom_api::queues::{Queue, RetryQueue};

use crate::{
    bulk::{self, Task},
    prelude::*,
    queues::{access::find_queue, view},
};

impl Op for RetryQueue {
    type Output = Queue;

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        caller.require(Noun::Queues, &self.queue, Action::Manage)
    }

    fn run(&mut self, state: &mut State, _: &Caller, step: &mut Step) -> Result<Ran> {
        let queue = find_queue(state, &self.queue)?;
        bulk::start(state, Task::RetryJobs(queue), step);
        Ok(Ran::of(vec![queue], false))
    }

    fn look(&mut self, ran: &mut Ran, state: &mut State, _: &Caller, _: &mut Step) -> Result<Look<Queue>> {
        Look::answer(view::queue(state, ran.ids[0]))
    }
}
