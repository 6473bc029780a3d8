//! Listing pools.

use anteroom_api::{
    Page,
    pools::{ListPools, Pool},
};

use crate::{
    base::list::{names_matching, page},
    pools::{pool, view},
    prelude::*,
};

impl Op for ListPools {
    type Output = Page<Pool>;

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        caller.require_some(Noun::Pools, Action::Join)
    }

    fn look(&mut self, _: &mut Ran, state: &mut State, caller: &Caller, _: &mut Step) -> Result<Look<Page<Pool>>> {
        Look::answer(page(
            self.query.cursor.as_ref(),
            self.query.limit,
            |after| names_matching(state.pools.index(), caller.patterns(Noun::Pools, Action::Join).collect(), after),
            |name| {
                Some(view::listed_pool(state, pool::named(state, name)?, caller.may(Noun::Pools, name, Action::Manage)))
            },
        )?)
    }
}
