//! Reading one resource.

use anteroom_api::pools::{GetResource, Resource};

use crate::{
    pools::{access::find_resource, view},
    prelude::*,
};

impl Op for GetResource {
    type Output = Resource;

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        caller.require(Noun::Pools, &self.pool, Action::Join)
    }

    fn look(&mut self, _: &mut Ran, state: &mut State, caller: &Caller, _: &mut Step) -> Result<Look<Resource>> {
        let id = find_resource(state, &self.pool, &self.name)?;
        Look::answer(view::resource(state, id, caller.may(Noun::Pools, &self.pool, Action::Manage)))
    }
}
