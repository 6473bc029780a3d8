//! Removing one resource.

use anteroom_api::pools::{DeleteResource, Resource};

use crate::{
    pools::{access::find_resource, resource, view},
    prelude::*,
};

impl Op for DeleteResource {
    type Output = Resource;

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        caller.require(Noun::Pools, &self.pool, Action::Manage)
    }

    // The answer shows the record that this may remove, so there is no `run`.
    fn look(&mut self, _: &mut Ran, state: &mut State, _: &Caller, step: &mut Step) -> Result<Look<Resource>> {
        let id = find_resource(state, &self.pool, &self.name)?;
        let last_seen = Resource { removed: true, ..view::resource(state, id, true) };
        resource::retire(state, id, step);
        Look::answer(last_seen)
    }
}
