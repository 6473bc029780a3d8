//! Deleting a pool.

use anteroom_api::pools::{DeletePool, Pool};

use crate::{
    pools::{access::find_pool, view},
    prelude::*,
};

impl Op for DeletePool {
    type Output = Pool;

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        caller.require(Noun::Pools, &self.pool, Action::Manage)
    }

    // The answer shows the record that this removes, so there is no `run`. Tending removes the rest.
    fn look(&mut self, _: &mut Ran, state: &mut State, _: &Caller, step: &mut Step) -> Result<Look<Pool>> {
        let id = find_pool(state, &self.pool)?;
        let last_seen = view::listed_pool(state, id, true);
        state.pools.remove(id, step);
        Look::answer(last_seen)
    }
}
