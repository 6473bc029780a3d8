//! Listing queues.

use anteroom_api::{
    Page,
    queues::{ListQueues, Queue},
};

use crate::{
    base::list::{names_matching, page},
    prelude::*,
    queues::{queue, view},
};

impl Op for ListQueues {
    type Output = Page<Queue>;

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        caller.require_some(Noun::Queues, Action::Manage)
    }

    fn look(&mut self, _: &mut Ran, state: &mut State, caller: &Caller, _: &mut Step) -> Result<Look<Page<Queue>>> {
        Look::answer(page(
            self.query.cursor.as_ref(),
            self.query.limit,
            |after| {
                names_matching(
                    &state.queues.index().by_name,
                    caller.patterns(Noun::Queues, Action::Manage).collect(),
                    after,
                )
            },
            |name| Some(view::queue(state, queue::named(state, name)?)),
        )?)
    }
}
