//! The resource record, and each pool's index over its resources.

use anteroom_api::{
    Id, Json, Name, Problem, Tag,
    pools::{ResourceChanges, ResourceState},
};
use minicbor::{Decode, Encode};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use url::Url;

use super::{
    cleanup, life, line,
    wish::{self, Labels, Profile, Wish},
};
use crate::{
    base::{Clock, Limits, Map, News, Record, Result, Sorted, Steady, Step, limits::within_size},
    state::State,
    subject::Subject,
};

#[skip_serializing_none]
#[derive(Encode, Decode, Serialize, Deserialize)]
pub struct Resource {
    #[n(0)]
    pub pool: Id,
    #[n(1)]
    pub profile: Profile,
    /// The stamp of the step in which its last hold ended, or 0 if it was never used.
    #[n(2)]
    pub last_used: Id,
    /// Left out of the pool while it was in use, so it goes when it is free.
    #[n(3)]
    pub is_removed: bool,
    #[n(4)]
    pub usage: Option<Usage>,
    #[n(5)]
    pub enabled: Option<bool>,
    #[n(6)]
    pub data: Option<Json>,
    #[n(7)]
    pub link: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Encode, Decode, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Usage {
    /// Held or on offer.
    #[n(0)]
    Taken {
        #[n(0)]
        ticket: Id,
        #[n(1)]
        since: Steady,
    },
    #[n(1)]
    Cleaning {
        #[n(0)]
        job: Id,
    },
}

impl Resource {
    /// The ticket that holds it, or to which it is on offer.
    pub fn ticket(&self) -> Option<Id> {
        if let Some(Usage::Taken { ticket, .. }) = self.usage { Some(ticket) } else { None }
    }

    pub fn is_enabled(&self) -> bool {
        self.enabled.unwrap_or(true)
    }

    /// Whether it is free, or will be once its present use has ended.
    pub fn is_in_service(&self) -> bool {
        self.is_enabled() && !self.is_removed
    }

    pub fn state(&self) -> ResourceState {
        match self.usage {
            Some(Usage::Taken { .. }) => ResourceState::Taken,
            Some(Usage::Cleaning { .. }) => ResourceState::Cleaning,
            None if self.is_enabled() => ResourceState::Free,
            None => ResourceState::Disabled,
        }
    }
}

/// The resources of one pool. `free`, `in_use` and `cleaning` hold those that are in service.
#[derive(Default)]
pub struct Stock {
    pub by_name: Sorted<Name, Id>,
    /// The longest unused first.
    pub free: Sorted<(Id, Id), Profile>,
    /// The same, for each label with its value.
    free_by_label: Map<(Tag, Tag), Sorted<(Id, Id), Profile>>,
    /// The longest taken first.
    pub in_use: Sorted<(Steady, Id), Profile>,
    pub cleaning: Sorted<Id, Profile>,
    pub taken: u64,
    /// Whether no resource has changed since it was last worked out who gets what.
    pub is_planned: bool,
}

impl Stock {
    /// The free resources that fit, the longest unused first. Looks only at those that have the wish's rarest label.
    pub fn free_for<'a>(&'a self, wish: &'a Wish) -> impl Iterator<Item = Id> + 'a {
        let having = wish.labels.iter().map(|(label, value)| self.free_by_label.get(&(label.clone(), value.clone())));
        let fewest = having.min_by_key(|free| free.map(Sorted::len)).unwrap_or(Some(&self.free));
        fewest.into_iter().flat_map(Sorted::iter).filter(|(_, profile)| wish.fits(profile)).map(|((_, id), _)| *id)
    }

    fn set_free(&mut self, place: (Id, Id), profile: &Profile, is_free: bool) {
        self.free.put(place, is_free.then(|| profile.clone()));
        for label in profile.all_labels() {
            let free = self.free_by_label.entry(label.clone()).or_default();
            free.put(place, is_free.then(|| profile.clone()));
            if free.is_empty() {
                self.free_by_label.remove(&label);
            }
        }
    }

    pub fn in_service(&self) -> impl Iterator<Item = &Profile> {
        let (free, in_use) = (self.free.iter().map(|(_, free)| free), self.in_use.iter().map(|(_, taken)| taken));
        free.chain(in_use).chain(self.cleaning.iter().map(|(_, cleaning)| cleaning))
    }

    /// Whether a wish could be met without a manager adding or enabling a resource.
    pub fn could_meet(&self, wish: &Wish) -> bool {
        self.in_service().filter(|profile| wish.fits(profile)).take(wish.count).count() == wish.count
    }
}

impl Record for Resource {
    type Index = Map<Id, Stock>;

    fn file(&self, id: Id, stocks: &mut Self::Index, member: bool) {
        stocks.entry(self.pool).or_default().by_name.put(self.profile.name.clone(), member.then_some(id));
    }

    fn index(&self, id: Id, stocks: &mut Self::Index, member: bool, _: &Clock) {
        let stock = stocks.entry(self.pool).or_default();
        stock.is_planned = false;
        let profile = (member && self.is_in_service()).then(|| self.profile.clone());
        match self.usage {
            None => stock.set_free((self.last_used, id), &self.profile, profile.is_some()),
            Some(Usage::Cleaning { .. }) => stock.cleaning.put(id, profile),
            Some(Usage::Taken { since, .. }) => {
                stock.in_use.put((since, id), profile);
                stock.taken = if member { stock.taken + 1 } else { stock.taken - 1 };
            }
        }
    }

    fn on_news(state: &mut State, id: Id, news: News, step: &mut Step) {
        cleanup::finish(state, id, news, step);
    }

    fn subject(&self, _: Id) -> Option<Subject> {
        Some(Subject::Pool(self.pool))
    }

    fn weight(&self) -> usize {
        let text = self.data.as_ref().map_or(0, |data| data.as_str().len()) + self.link.as_ref().map_or(0, String::len);
        // Each label, and the name, may be alone in an index.
        200 + text + self.profile.labels.weight() + 200 * (1 + self.profile.labels.len())
    }
}

pub fn stock(state: &mut State, pool: Id) -> &mut Stock {
    state.resources.index_mut().entry(pool).or_default()
}

pub fn named(state: &State, pool: Id, name: &Name) -> Option<Id> {
    state.resources.index().get(&pool)?.by_name.get(name).copied()
}

/// A pool's resources, by name.
pub fn all(state: &State, pool: Id) -> impl Iterator<Item = Id> {
    state.resources.index().get(&pool).into_iter().flat_map(|stock| stock.by_name.iter().map(|(_, id)| *id))
}

pub fn check(changes: &ResourceChanges, limits: &Limits) -> Result<()> {
    wish::check_labels(changes.labels.value(), limits)?;
    if changes.labels.value().is_some_and(|labels| labels.contains_key(wish::NAME)) {
        return Err(Problem::invalid("labels.name", "this label is always the resource's own name: choose another"));
    }
    changes.data.value().map_or(Ok(()), |data| limits.check_field("data", data))?;
    within_size("link", changes.link.value().map_or(0, String::len), limits.field)?;
    changes.link.value().map_or(Ok(()), |link| check_link(link).map_err(|why| Problem::invalid("link", why)))
}

/// Otherwise the first to learn of a mistake would be a holder.
fn check_link(link: &str) -> Result<(), &'static str> {
    let link = link.replace("{pass}", "pass");
    let is_word = |text: &str| !text.is_empty() && text.chars().all(char::is_alphabetic);
    if link.chars().any(char::is_control) {
        Err("it has a control character, which is not allowed")
    } else if link.split('{').skip(1).any(|rest| rest.split_once('}').is_some_and(|(inside, _)| is_word(inside))) {
        Err("only `{pass}` is filled in: remove any other word in braces")
    } else if link.starts_with('/') || Url::parse(&link).is_ok_and(|url| !url.scheme().contains('.')) {
        Ok(())
    } else {
        Err("this is not an address: write it as https://HOST/PATH, or as /PATH")
    }
}

/// Adds a resource or changes it. A hold stays as it is, but an offer may not.
pub fn set(state: &mut State, pool: Id, name: &Name, changes: &ResourceChanges, step: &mut Step) -> Id {
    tell_waiters(state, pool);
    let apply = |resource: &mut Resource| {
        resource.is_removed = false;
        if !changes.labels.is_keep() {
            resource.profile.labels = changes.labels.value().cloned().unwrap_or_default().into();
        }
        changes.enabled.apply(&mut resource.enabled);
        changes.data.apply(&mut resource.data);
        changes.link.apply(&mut resource.link);
    };
    if let Some(id) = named(state, pool, name) {
        state.resources.update(id, step, apply);
        life::recheck_offer(state, id, step);
        return id;
    }
    let (profile, last_used) = (Profile { name: name.clone(), labels: Labels::default() }, Id::default());
    let mut resource =
        Resource { pool, profile, last_used, is_removed: false, usage: None, enabled: None, data: None, link: None };
    apply(&mut resource);
    state.resources.insert(resource, step)
}

/// Takes a resource out of its pool, now or as soon as it is free.
pub fn retire(state: &mut State, id: Id, step: &mut Step) {
    tell_waiters(state, state.resources[id].pool);
    if state.resources[id].usage.is_some() {
        state.resources.update(id, step, |resource| resource.is_removed = true);
        life::recheck_offer(state, id, step);
    } else {
        state.resources.remove(id, step);
    }
}

/// Moves a resource on to its next use, or to none, with whatever else `change` does.
pub fn pass_on(state: &mut State, id: Id, next: Option<Usage>, step: &mut Step, change: impl FnOnce(&mut Resource)) {
    if next.is_none() && state.resources[id].is_removed {
        state.resources.remove(id, step);
        return;
    }
    let was_in_service = state.resources[id].is_in_service();
    state.resources.update(id, step, |resource| {
        resource.usage = next;
        change(resource);
    });
    if state.resources[id].is_in_service() != was_in_service {
        tell_waiters(state, state.resources[id].pool);
    }
}

/// What is in service changes, and with it whether anything fits a waiter.
fn tell_waiters(state: &mut State, pool: Id) {
    let line = line::of(state, pool);
    if line.waiting() > 0 {
        line.news.stir();
    }
}
