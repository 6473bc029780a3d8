//! Adding one resource or changing it.

use anteroom_api::{
    MAX_BATCH,
    pools::{Resource, SetResource},
};

use crate::{
    pools::{access::find_pool, resource, view},
    prelude::*,
};

impl Op for SetResource {
    type Output = Resource;

    fn check(&self, limits: &Limits) -> Result<()> {
        if let Some(other) = self.body.name.as_ref().filter(|name| **name != self.name) {
            return Err(Problem::invalid(
                "name",
                format!("`{other}` is not the resource in the path: leave the field out"),
            ));
        }
        resource::check(&self.body, limits)
    }

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        caller.require(Noun::Pools, &self.pool, Action::Manage)
    }

    fn run(&mut self, state: &mut State, _: &Caller, step: &mut Step) -> Result<Ran> {
        let pool = find_pool(state, &self.pool)?;
        let is_new = resource::named(state, pool, &self.name).is_none();
        if is_new {
            step.admit()?;
            // A pool is read and set whole, so it must fit in one request.
            if resource::all(state, pool).count() >= MAX_BATCH {
                return Err(Problem::new(Code::TooLarge, format!("a pool has at most {MAX_BATCH} resources")));
            }
        }
        Ok(Ran::of(vec![resource::set(state, pool, &self.name, &self.body, step)], is_new))
    }

    fn look(&mut self, ran: &mut Ran, state: &mut State, _: &Caller, _: &mut Step) -> Result<Look<Resource>> {
        Look::answer(view::resource(state, ran.ids[0], true))
    }
}
