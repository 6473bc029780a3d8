//! Joining the line, and rejoining a live ticket.

use std::{cmp::Reverse, collections::BTreeMap};

use anteroom_api::{
    Batch, MAX_BATCH, OnConflict, Tag,
    pools::{self as api, EndReason, JoinPool, NewTicket, TicketState},
};
use foldhash::HashSet;

use crate::{
    base::op::gone,
    pools::{
        Ticket,
        access::find_pool,
        advance::advance,
        contenders::Lane,
        life,
        plan::plan,
        pool::{Pool, Settings},
        presence::{self, Presence, Sign},
        resource, view,
        wish::{Wish, check_labels},
    },
    prelude::*,
};

/// One item of the request, with the pool's defaults filled in.
struct Entry<'a> {
    new: &'a NewTicket,
    user: Option<Tag>,
    key: Option<Tag>,
    wish: Wish,
    on_conflict: OnConflict,
}

impl<'a> Entry<'a> {
    fn of(new: &'a NewTicket, settings: &Settings, caller: &Caller) -> Self {
        let user = new.user.as_ref().or(caller.user()).cloned();
        let key = new.key.as_ref().or(user.as_ref().filter(|_| settings.is_attended())).cloned();
        let on_conflict = new.on_conflict.or(settings.on_conflict).unwrap_or_default();
        Self { new, user, key, wish: Wish::of(new), on_conflict }
    }

    /// The live ticket with the same user and key.
    fn earlier(&self, state: &State, pool: Id) -> Option<Id> {
        state.tickets.index()[&pool].by_key.get(&(self.key.clone()?, self.user.clone())).copied()
    }

    fn kept(&self, state: &State, pool: Id) -> Option<Id> {
        self.earlier(state, pool).filter(|_| self.on_conflict == OnConflict::Keep)
    }

    /// Refuses what could not be had even if everybody left and every resource were enabled.
    fn check_fit(&self, state: &State, pool: Id) -> Result<()> {
        let (Wish { labels, count }, name) = (&self.wish, &state.pools[pool].name);
        if let Some(limit) = state.pools[pool].settings.per_user().filter(|_| self.user.is_some())
            && *count > limit as usize
        {
            let detail = format!("{count} resources are asked for, and `per_user` in pool `{name}` is {limit}");
            return Err(Problem::invalid("count", detail));
        }
        let resources = resource::all(state, pool).map(|id| &state.resources[id]);
        let fitting = resources.filter(|own| !own.is_removed && self.wish.fits(&own.profile)).take(*count).count();
        if fitting == *count {
            return Ok(());
        }
        if resource::all(state, pool).next().is_none() {
            return Err(Problem::new(
                Code::Invalid,
                format!("this could never be served: pool `{name}` has no resources yet"),
            ));
        }
        let wanted: Vec<_> = labels.iter().map(|(label, value)| format!("{label}={value}")).collect();
        let such = if wanted.is_empty() { String::new() } else { format!(" with {}", wanted.join(", ")) };
        let field = if fitting == 0 && !wanted.is_empty() { "labels" } else { "count" };
        let detail = format!("this could never be served: it asks for {count}{such}, and pool `{name}` has {fitting}");
        Err(Problem::invalid(field, detail))
    }

    fn join(self, state: &mut State, pool: Id, caller: &Caller, step: &mut Step) -> Id {
        if let Some(earlier) = self.earlier(state, pool) {
            life::end(state, earlier, EndReason::Replaced, step);
        }
        let alive_timeout = state.pools[pool].settings.alive_timeout();
        let ticket = Ticket {
            pool,
            priority: self.new.priority.unwrap_or(0),
            joined_at: step.clock.wall(),
            user: self.user,
            agent: caller.user().cloned(),
            key: self.key,
            wish: self.wish,
            gives_up_at: self.new.max_wait.map(|wait| step.now() + wait),
            alive_timeout,
            missed_offers: 0,
            hold: None,
            end: None,
            presence: Presence::fresh(step.now(), alive_timeout),
        };
        state.tickets.insert(ticket, step)
    }
}

/// Keeps those who may only join from getting round the pool's rules on coming back and on taking turns.
fn check_fairness(state: &State, pool: Id, entries: &Batch<Entry<'_>>, caller: &Caller) -> Result<()> {
    let Pool { name, settings } = &state.pools[pool];
    if caller.may(Noun::Pools, name, Action::Manage) {
        return Ok(());
    }
    entries.check(|entry| match (settings.on_conflict, entry.on_conflict) {
        (Some(OnConflict::Replace), OnConflict::Keep) => {
            caller.require(Noun::Pools, name, Action::Manage).map_err(|why| why.at("on_conflict"))
        }
        _ => Ok(()),
    })?;
    let Some((user, limit)) = caller.user().zip(settings.per_user()).filter(|_| settings.is_attended()) else {
        return Ok(());
    };
    let newcomers = entries.items.iter().filter(|entry| entry.earlier(state, pool).is_none());
    let added = newcomers.map(|entry| &entry.key).collect::<HashSet<_>>().len();
    let live = state.tickets.index()[&pool].live_tickets(user);
    if added == 0 || live + added <= limit as usize {
        return Ok(());
    }
    let detail = format!(
        "`{user}` would have {} live tickets in pool `{name}`, and its `per_user` is {limit}: end one, or rejoin it by its `key`",
        live + added
    );
    Err(Problem::new(Code::TooManyTickets, detail))
}

/// Refuses entries that would make the line too long. Those who rejoin, or are served at once, do not lengthen it.
fn check_room(state: &State, pool: Id, entries: &[Entry<'_>]) -> Result<()> {
    let (line, limit) = (&state.tickets.index()[&pool], state.pools[pool].settings.max_waiting() as usize);
    let room = limit.saturating_sub(line.waiting());
    if entries.len() <= room {
        return Ok(());
    }
    // Each newcomer stands in as a ticket whose id is above any real one.
    let first_stand_in = u64::MAX - MAX_BATCH as u64;
    let (mut lanes, mut keys) = (BTreeMap::<&Wish, Lane>::new(), HashSet::default());
    let is_newcomer = |entry: &&Entry<'_>| entry.earlier(state, pool).is_none();
    for (entry, id) in entries.iter().filter(is_newcomer).zip(first_stand_in..=u64::MAX) {
        if entry.key.is_none() || keys.insert((&entry.user, &entry.key)) {
            let place = (Reverse(entry.new.priority.unwrap_or(0)), Id(id));
            lanes.entry(&entry.wish).or_default().insert(place, entry.user.clone());
        }
    }
    let everybody = line.contenders.lanes.iter().chain(lanes.iter().map(|(wish, lane)| (*wish, lane)));
    let grants = plan(&line.contenders, everybody, &state.resources.index()[&pool], Vec::new()).grants;
    let served = grants.iter().filter(|(id, _)| id.0 >= first_stand_in).count();
    if lanes.values().map(Lane::len).sum::<usize>() - served <= room {
        return Ok(());
    }
    let (waiting, name) = (line.waiting(), &state.pools[pool].name);
    Err(Problem::new(
        Code::LineFull,
        format!("{waiting} tickets wait in pool `{name}`, and its `max_waiting` is {limit}"),
    ))
}

impl Op for JoinPool {
    type Output = Batch<api::Ticket>;

    const MAKES: Option<Kind> = Some(Ticket::KIND);

    fn wait(&self) -> Option<Duration> {
        self.query.wait
    }

    fn check(&self, limits: &Limits) -> Result<()> {
        self.body.check(|new| {
            in_range("count", new.count, 1..=MAX_BATCH as u32)?;
            check_labels(new.labels.as_ref(), limits)
        })
    }

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        caller.require(Noun::Pools, &self.pool, Action::Join)?;
        self.body.check(|ticket| {
            let for_another = ticket.user.is_some() && ticket.user.as_ref() != caller.user();
            let field = for_another.then_some("user").or(ticket.priority.map(|_| "priority"));
            field.map_or(Ok(()), |field| {
                caller.require(Noun::Pools, &self.pool, Action::Manage).map_err(|why| why.at(field))
            })
        })
    }

    fn run(&mut self, state: &mut State, caller: &Caller, step: &mut Step) -> Result<Ran> {
        let pool = find_pool(state, &self.pool)?;
        let settings = &state.pools[pool].settings;
        let entries = self.body.answer(self.body.items.iter().map(|new| Entry::of(new, settings, caller)).collect());
        check_fairness(state, pool, &entries, caller)?;
        entries.check(|entry| match entry.kept(state, pool) {
            Some(_) => Ok(()),
            None => entry.check_fit(state, pool),
        })?;
        if entries.items.iter().any(|entry| entry.kept(state, pool).is_none()) {
            step.admit()?;
        }
        check_room(state, pool, &entries.items)?;

        let (mut ids, mut made) = (Vec::new(), Vec::new());
        for entry in entries.items {
            let kept = entry.kept(state, pool);
            // A backend that rejoins for its user takes the ticket over, and so gets its pass, unless the user
            // joined without one.
            let changes_hands = |ticket: &Ticket| !ticket.belongs_to(caller) && !ticket.was_joined_by_its_user();
            if let Some(id) = kept.filter(|id| changes_hands(&state.tickets[*id])) {
                state.tickets.update(id, step, |ticket| ticket.agent = caller.user().cloned());
            }
            let id = kept.unwrap_or_else(|| entry.join(state, pool, caller, step));
            made.extend(kept.is_none().then_some(id));
            ids.push(id);
        }
        advance(state, pool, made.first().copied(), step);
        for &id in &made {
            let ticket = &state.tickets[id];
            match (ticket.state(), ticket.gives_up_at) {
                (TicketState::Waiting, Some(at)) if at <= step.now() => {
                    life::end(state, id, EndReason::WaitTimeout, step)
                }
                (TicketState::Waiting, _) => life::announce(state, id, step),
                _ => {}
            }
        }
        Ok(Ran::of(ids, !made.is_empty()))
    }

    fn enter(&mut self, ran: &Ran, state: &mut State, step: &mut Step) {
        ran.ids.iter().for_each(|id| presence::hear(state, *id, Sign::RequestOpened, step));
    }

    fn look(
        &mut self,
        ran: &mut Ran,
        state: &mut State,
        caller: &Caller,
        step: &mut Step,
    ) -> Result<Look<Self::Output>> {
        if let Some(park) =
            ran.await_all(|id| state.tickets.get(id).is_none_or(|ticket| ticket.state() != TicketState::Waiting))
        {
            return Ok(Look::Park(park));
        }
        let tickets =
            ran.ids.iter().map(|id| view::ticket(state, *id, caller, step).ok_or_else(|| gone("ticket", *id)));
        Look::answer(self.body.answer(tickets.collect::<Result<_>>()?))
    }

    fn leave(&mut self, ran: &Ran, state: &mut State, step: &mut Step) {
        ran.ids.iter().for_each(|id| presence::hear(state, *id, Sign::RequestClosed, step));
    }
}
