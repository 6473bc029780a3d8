//! The resource record, and each pool's index over its resources.

use anteroom_api::{
    Id, Json, Name, Problem,
    pools::{ResourceChanges, ResourceState},
};
use minicbor::{Decode, Encode};

use crate::{
    base::{Clock, Limits, Map, Record, Result, Sorted, Step, limits::within_size},
    state::State,
    subject::Subject,
};

#[derive(Encode, Decode)]
pub struct Resource {
    #[n(0)]
    pub pool: Id,
    #[n(1)]
    pub name: Name,
    /// The stamp of the step that last freed it, or 0 if it was never used.
    #[n(2)]
    pub freed: Id,
    /// Left out of the pool while it was held, so it goes when it is free.
    #[n(3)]
    pub is_removed: bool,
    #[n(4)]
    pub holder: Option<Id>,
    #[n(5)]
    pub enabled: Option<bool>,
    #[n(6)]
    pub data: Option<Json>,
    #[n(7)]
    pub link: Option<String>,
}

impl Resource {
    pub fn is_enabled(&self) -> bool {
        self.enabled.unwrap_or(true)
    }

    pub fn state(&self) -> ResourceState {
        match self.holder {
            Some(_) => ResourceState::Taken,
            None if self.is_enabled() => ResourceState::Free,
            None => ResourceState::Disabled,
        }
    }
}

/// The resources of one pool.
#[derive(Default)]
pub struct Stock {
    pub by_name: Sorted<Name, Id>,
    /// The longest unused first.
    pub free: Sorted<(Id, Id)>,
    pub taken: u64,
}

impl Record for Resource {
    type Index = Map<Id, Stock>;

    fn file(&self, id: Id, stocks: &mut Self::Index, member: bool) {
        stocks.entry(self.pool).or_default().by_name.put(self.name.clone(), member.then_some(id));
    }

    fn index(&self, id: Id, stocks: &mut Self::Index, member: bool, _: &Clock) {
        let stock = stocks.entry(self.pool).or_default();
        match self.state() {
            ResourceState::Free => stock.free.set((self.freed, id), member),
            ResourceState::Taken if member => stock.taken += 1,
            ResourceState::Taken => stock.taken -= 1,
            ResourceState::Disabled => {}
        }
    }

    fn subject(&self, _: Id) -> Option<Subject> {
        Some(Subject::Pool(self.pool))
    }

    fn weight(&self) -> usize {
        150 + self.data.as_ref().map_or(0, |data| data.as_str().len()) + self.link.as_ref().map_or(0, String::len)
    }
}

pub fn named(state: &State, pool: Id, name: &Name) -> Option<Id> {
    state.resources.index().get(&pool)?.by_name.get(name).copied()
}

/// A pool's resources, by name.
pub fn all(state: &State, pool: Id) -> impl Iterator<Item = Id> {
    state.resources.index().get(&pool).into_iter().flat_map(|stock| stock.by_name.iter().map(|(_, id)| *id))
}

pub fn check(changes: &ResourceChanges, limits: &Limits) -> Result<()> {
    changes.data.value().map_or(Ok(()), |data| limits.check_field("data", data))?;
    within_size("link", changes.link.value().map_or(0, String::len), limits.field)?;
    if changes.link.value().is_some_and(|link| link.chars().any(char::is_control)) {
        return Err(Problem::invalid("link", "it has a control character, which is not allowed"));
    }
    Ok(())
}

/// Adds a resource or changes it. A hold stays as it is.
pub fn set(state: &mut State, pool: Id, name: &Name, changes: &ResourceChanges, step: &mut Step) -> Id {
    let apply = |resource: &mut Resource| {
        resource.is_removed = false;
        changes.enabled.apply(&mut resource.enabled);
        changes.data.apply(&mut resource.data);
        changes.link.apply(&mut resource.link);
    };
    if let Some(id) = named(state, pool, name) {
        state.resources.update(id, step, apply);
        return id;
    }
    let (name, freed) = (name.clone(), Id::default());
    let mut resource =
        Resource { pool, name, freed, is_removed: false, holder: None, enabled: None, data: None, link: None };
    apply(&mut resource);
    state.resources.insert(resource, step)
}

/// Takes a resource out of its pool, now or as soon as it is free.
pub fn retire(state: &mut State, id: Id, step: &mut Step) {
    if state.resources[id].holder.is_some() {
        state.resources.update(id, step, |resource| resource.is_removed = true);
    } else {
        state.resources.remove(id, step);
    }
}

pub fn free(state: &mut State, id: Id, step: &mut Step) {
    let freed = step.stamp();
    state.resources.update(id, step, |resource| (resource.holder, resource.freed) = (None, freed));
    if state.resources[id].is_removed {
        state.resources.remove(id, step);
    }
}
