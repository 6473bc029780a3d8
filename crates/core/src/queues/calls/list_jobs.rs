//! Listing a queue's jobs.

use anteroom_api::{
    Page,
    queues::{Job, JobFilter, ListJobs},
};

use crate::{
    base::{list::page, roster::ids_under},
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

    fn look(&mut self, _: &mut Ran, state: &mut State, caller: &Caller, _: &mut Step) -> Result<Look<Page<Job>>> {
        let JobFilter { state: wanted, key, group, cursor, limit } = &self.query;
        let book = state.jobs.index().get(find_queue(state, &self.queue)?).expect("a tended queue has its book");
        let candidates = |after| -> Box<dyn Iterator<Item = Id>> {
            match (key, group) {
                (Some(key), _) => Box::new(ids_under(&book.by_key, key, after)),
                (None, Some(group)) => Box::new(ids_under(&book.by_group, group, after)),
                (None, None) => Box::new(book.ids(*wanted, after)),
            }
        };
        Look::answer(page(cursor.as_ref(), *limit, candidates, |id| {
            let job = &state.jobs[*id];
            let matches =
                wanted.is_none_or(|wanted| job.state() == wanted) && (group.is_none() || job.class.group == *group);
            (matches && may_handle(state, job, caller)).then(|| view::brief(state, *id))
        })?)
    }
}
