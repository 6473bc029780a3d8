//! Making a pool or changing it.

use anteroom_api::pools::{self as api, ResourceChanges, SetPool};
use foldhash::HashSet;

use crate::{
    pools::{Pool, pool, resource, view},
    prelude::*,
};

fn listed(call: &SetPool) -> impl Iterator<Item = &ResourceChanges> {
    call.body.resources.value().into_iter().flatten()
}

impl Op for SetPool {
    type Output = api::Pool;

    fn check(&self, limits: &Limits) -> Result<()> {
        positive("alive_timeout", self.body.alive_timeout.value().copied())?;
        let mut names = HashSet::default();
        listed(self).enumerate().try_for_each(|(place, changes)| {
            let checked = match &changes.name {
                None => Err(Problem::invalid("name", "each resource needs a `name`")),
                Some(name) if !names.insert(name) => Err(Problem::invalid("name", format!("`{name}` is listed twice"))),
                Some(_) => resource::check(changes, limits),
            };
            checked.map_err(|problem| problem.at(&format!("resources[{place}]")))
        })
    }

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        caller.require(Noun::Pools, &self.pool, Action::Manage)
    }

    fn run(&mut self, state: &mut State, _: &Caller, step: &mut Step) -> Result<Ran> {
        let existing = pool::named(state, &self.pool);
        let id = match existing {
            Some(id) => id,
            None => {
                step.admit()?;
                state.pools.insert(Pool { name: self.pool.clone(), settings: pool::Settings::default() }, step)
            }
        };
        state.pools.update(id, step, |Pool { settings, .. }| {
            self.body.alive_timeout.apply(&mut settings.alive_timeout);
            self.body.keep_place.apply(&mut settings.keep_place);
            self.body.max_waiting.apply(&mut settings.max_waiting);
            self.body.keep_history.apply(&mut settings.keep_history);
        });
        if !self.body.resources.is_keep() {
            let named = listed(self).filter_map(|changes| Some((changes.name.as_ref()?, changes)));
            let kept: HashSet<Id> =
                named.map(|(name, changes)| resource::set(state, id, name, changes, step)).collect();
            let left_out: Vec<_> = resource::all(state, id).filter(|id| !kept.contains(id)).collect();
            left_out.into_iter().for_each(|id| resource::retire(state, id, step));
        }
        Ok(Ran::of(vec![id], existing.is_none()))
    }

    fn look(&mut self, ran: &mut Ran, state: &mut State, _: &Caller, _: &mut Step) -> Result<Look<api::Pool>> {
        Look::answer(view::pool(state, ran.ids[0], true))
    }
}
