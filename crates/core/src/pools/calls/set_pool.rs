//! Making a pool or changing it.

use std::collections::BTreeMap;

use anteroom_api::{
    Name, Patch, Target,
    pools::{self as api, PoolChanges, ResourceChanges, SetPool},
};
use foldhash::HashSet;

use crate::{
    base::forecast::{Description, Forecast, Foreseeable},
    pools::{Pool, Resource, line, pool, resource, view},
    prelude::*,
    targets,
};

fn listed(call: &SetPool) -> impl Iterator<Item = &ResourceChanges> {
    call.body.resources.value().into_iter().flatten()
}

impl Op for SetPool {
    type Output = api::Pool;

    fn check(&self, limits: &Limits) -> Result<()> {
        let mut given = pool::Settings::default();
        apply(&self.body, &mut given);
        given.check()?;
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
        state.pools.update(id, step, |pool| apply(&self.body, &mut pool.settings));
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

fn apply(changes: &PoolChanges, settings: &mut pool::Settings) {
    changes.alive_timeout.apply(&mut settings.alive_timeout);
    changes.keep_place.apply(&mut settings.keep_place);
    changes.max_waiting.apply(&mut settings.max_waiting);
    changes.keep_history.apply(&mut settings.keep_history);
    changes.attended.apply(&mut settings.attended);
    changes.per_user.apply(&mut settings.per_user);
    changes.on_conflict.apply(&mut settings.on_conflict);
    changes.answer_within.apply(&mut settings.answer_within);
    changes.idle_after.apply(&mut settings.idle_after);
    changes.max_hold.apply(&mut settings.max_hold);
    changes.evict.apply(&mut settings.evict);
    changes.cleanup.apply(&mut settings.cleanup);
    changes.notify.apply(&mut settings.notify);
}

impl Foreseeable for SetPool {
    fn foresee(&self, state: &State, _: &mut Step) -> Result<Forecast> {
        let existing = pool::named(state, &self.pool);
        let mut settings = existing.map(|id| state.pools[id].settings.clone()).unwrap_or_default();
        let stored = existing.into_iter().flat_map(|pool| resource::all(state, pool)).map(|id| &state.resources[id]);
        let stored: BTreeMap<_, _> = stored.map(|resource| (&resource.profile.name, resource)).collect();
        let as_they_are = || {
            let kept = stored.iter().filter(|(_, resource)| !resource.is_removed);
            kept.map(|(name, resource)| (*name, changed(Some(resource), &ResourceChanges::default())))
        };
        let before = existing.map(|_| describe(&settings, as_they_are()));

        apply(&self.body, &mut settings);
        let named = listed(self).filter_map(|changes| Some((changes.name.as_ref()?, changes)));
        let as_listed = named.map(|(name, changes)| (name, changed(stored.get(name).copied(), changes)));
        let after = match self.body.resources {
            Patch::Keep => describe(&settings, as_they_are()),
            Patch::Reset | Patch::Set(_) => describe(&settings, as_listed),
        };
        Ok(Forecast::of(before, after))
    }
}

/// All that would be set on a resource after `changes`.
fn changed(before: Option<&Resource>, changes: &ResourceChanges) -> ResourceChanges {
    fn after<T: Clone>(mut setting: Option<T>, change: &Patch<T>) -> Option<T> {
        change.apply(&mut setting);
        setting
    }
    let labels = after(before.map(|resource| api::Labels::clone(&resource.profile.labels)), &changes.labels);
    ResourceChanges {
        name: None,
        labels: labels.filter(|labels| !labels.is_empty()).into(),
        data: after(before.and_then(|resource| resource.data.clone()), &changes.data).into(),
        link: after(before.and_then(|resource| resource.link.clone()), &changes.link).into(),
        enabled: after(before.and_then(|resource| resource.enabled), &changes.enabled)
            .filter(|enabled| !enabled)
            .into(),
    }
}

fn describe<'a>(
    settings: &pool::Settings,
    resources: impl Iterator<Item = (&'a Name, ResourceChanges)>,
) -> Description {
    let mut description = Description::of(settings);
    resources.for_each(|(name, resource)| description.show(format!("resources.{name}"), Some(resource)));
    description
}
