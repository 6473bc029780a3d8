//! Joining the line.

use anteroom_api::{
    Batch,
    pools::{self as api, JoinPool, TicketState},
};

use crate::{
    base::op::gone,
    pools::{Ticket, access::find_pool, life, line::Line, ticket::Presence, view},
    prelude::*,
};

impl Op for JoinPool {
    type Output = Batch<api::Ticket>;

    const MAKES: Option<Kind> = Some(Ticket::KIND);

    fn wait(&self) -> Option<Duration> {
        self.query.wait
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
        step.admit()?;
        let pool = find_pool(state, &self.pool)?;
        let waiting = state.tickets.index().get(&pool).map_or(0, Line::waiting);
        let free = state.resources.index().get(&pool).map_or(0, |stock| stock.free.len());
        let limit = state.pools[pool].settings.max_waiting() as usize;
        if waiting + self.body.items.len().saturating_sub(free) > limit.max(waiting) {
            let detail = format!("{waiting} tickets wait in pool `{}`, and its `max_waiting` is {limit}", self.pool);
            return Err(Problem::new(Code::LineFull, detail));
        }
        let join = |new: &api::NewTicket| {
            let ticket = Ticket {
                pool,
                priority: new.priority.unwrap_or(0),
                joined_at: step.clock.wall(),
                user: new.user.as_ref().or(caller.user()).cloned(),
                token: caller.token,
                gives_up_at: new.max_wait.map(|wait| step.now() + wait),
                hold: None,
                end: None,
                presence: Presence { heard_at: step.now(), ..Presence::default() },
            };
            state.tickets.insert(ticket, step)
        };
        Ok(Ran::of(self.body.items.iter().map(join).collect(), true))
    }

    fn enter(&mut self, ran: &Ran, state: &mut State, step: &mut Step) {
        life::hear(state, &ran.ids, true, step);
    }

    fn look(&mut self, ran: &mut Ran, state: &mut State, _: &Caller, _: &mut Step) -> Result<Look<Self::Output>> {
        if let Some(park) =
            ran.await_all(|id| state.tickets.get(id).is_none_or(|ticket| ticket.state() != TicketState::Waiting))
        {
            return Ok(Look::Park(park));
        }
        let tickets = ran.ids.iter().map(|id| view::ticket(state, *id).ok_or_else(|| gone("ticket", *id)));
        Look::answer(self.body.answer(tickets.collect::<Result<_>>()?))
    }

    fn leave(&mut self, ran: &Ran, state: &mut State, step: &mut Step) {
        life::hear(state, &ran.ids, false, step);
    }
}
