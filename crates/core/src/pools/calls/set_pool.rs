//! Making a pool or changing it.

use anteroom_api::{
    MAX_BATCH, Patch, Target,
    pools::{self as api, ResourceChanges, SetPool},
};
use foldhash::HashSet;

use crate::{
    pools::{Pool, line, pool, resource, view},
    prelude::*,
    targets,
};

fn listed(call: &SetPool) -> impl Iterator<Item = &ResourceChanges> {
    call.body.resources.value().into_iter().flatten()
}

impl Op for SetPool {
    type Output = api::Pool;

    fn check(&self, limits: &Limits) -> Result<()> {
        positive("alive_timeout", self.body.alive_timeout.value().copied())?;
        positive("answer_within", self.body.answer_within.value().copied())?;
        positive("idle_after", self.body.idle_after.value().copied())?;
        positive("max_hold", self.body.max_hold.value().copied())?;
        in_range("per_user", self.body.per_user.value().copied(), 1..=MAX_BATCH as u32)?;
        let mut names = HashSet::default();
        listed(self).enumerate().try_for_each(|(place, changes)| {
            let checked = match &changes.name {
                None => Err(Problem::invalid("name", "each resource needs a `name`")),
                Some(name) if !names.insert(name) => Err(Problem::invalid("name", format!("`{name}` is listed twice"))),
                // Saving a pool's settings again must not put a broken resource back into service.
                Some(_) if matches!(changes.enabled, Patch::Reset | Patch::Set(true)) => Err(Problem::invalid(
                    "enabled",
                    "a pool's `resources` cannot enable one: leave the field out, or PUT that resource by itself",
                )),
                Some(_) => resource::check(changes, limits),
            };
            checked.map_err(|problem| problem.at(&format!("resources[{place}]")))
        })
    }

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        caller.require(Noun::Pools, &self.pool, Action::Manage)?;
        let cleanup = self.body.cleanup.value().map(|cleanup| Target::Queue(cleanup.queue.clone()));
        targets::authorize(caller, "cleanup", cleanup.as_ref())?;
        targets::authorize(caller, "notify", self.body.notify.value())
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
            self.body.attended.apply(&mut settings.attended);
            self.body.per_user.apply(&mut settings.per_user);
            self.body.on_conflict.apply(&mut settings.on_conflict);
            self.body.answer_within.apply(&mut settings.answer_within);
            self.body.idle_after.apply(&mut settings.idle_after);
            self.body.max_hold.apply(&mut settings.max_hold);
            self.body.evict.apply(&mut settings.evict);
            self.body.cleanup.apply(&mut settings.cleanup);
            self.body.notify.apply(&mut settings.notify);
        });
        line::of(state, id).is_planned = false;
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
