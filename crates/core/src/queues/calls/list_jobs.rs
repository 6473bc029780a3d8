//! Listing a queue's jobs.

use anteroom_api::{
    Page,
    queues::{Job, JobFilter, ListJobs},
};

use crate::{
    base::list::{Direction, discreet_page},
    prelude::*,
    queues::{
        access::{find_queue, may_handle},
        view,
    },
};

impl Op for ListJobs {
    type Output = Page<Job>;

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        caller.require(Noun::Queues, &self.queue, Action::Put)
    }

    fn look(&mut self, _: &mut Ran, state: &mut State, caller: &Caller, step: &mut Step) -> Result<Look<Page<Job>>> {
        let JobFilter { state: wanted, key, group, newest_first, cursor, limit } = &self.query;
        let book = state.jobs.index().get(find_queue(state, &self.queue)?).expect("a tended queue has its book");
        let direction = Direction::of(*newest_first);
        let candidates = |last| match (key, group) {
            (Some(key), _) => direction.under(&book.by_key, key, last),
            (None, Some(group)) => direction.under(&book.by_group, group, last),
            (None, None) => direction.in_states(&book.roster, wanted.map(|state| state as usize), last),
        };
        Look::answer(discreet_page(cursor.as_ref(), *limit, step, candidates, |id| {
            let job = &state.jobs[*id];
            let matches =
                wanted.is_none_or(|wanted| job.state() == wanted) && (group.is_none() || job.class.group == *group);
            (matches && may_handle(state, job, caller))
                .then(|| view::explained(state, view::brief(state, *id), caller, step))
        })?)
    }
}
