//! Reading a pool.

use anteroom_api::pools::{GetPool, Pool};

use crate::{
    pools::{access::find_pool, view},
    prelude::*,
};

impl Op for GetPool {
    type Output = Pool;

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        caller.require(Noun::Pools, &self.pool, Action::Join)
    }

    fn look(&mut self, _: &mut Ran, state: &mut State, caller: &Caller, _: &mut Step) -> Result<Look<Pool>> {
        Look::answer(view::pool(
            state,
            find_pool(state, &self.pool)?,
            caller.may(Noun::Pools, &self.pool, Action::Manage),
        ))
    }
}
