//! Reading who had each resource lately.

use anteroom_api::{
    Timestamp,
    pools::{GetUsage, ResourceUsage, Usage, Visit},
};

use crate::{
    base::roster::ids_under_before,
    pools::{access::find_pool, resource},
    prelude::*,
};

/// How many holds one call looks at, in equal shares for the resources.
const HOLDS: usize = 4000;

impl Op for GetUsage {
    type Output = Usage;

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        caller.require(Noun::Pools, &self.pool, Action::Manage)
    }

    fn look(&mut self, _: &mut Ran, state: &mut State, _: &Caller, step: &mut Step) -> Result<Look<Usage>> {
        let (pool, as_of) = (find_pool(state, &self.pool)?, step.clock.wall());
        let since = self.query.since.map(|time| time.resolve(self.query.time_zone.as_ref())).transpose();
        let hour_ago = Timestamp(as_of.0 - Duration::hours(1).millis() as i64);
        let since = since.map_err(|why| Problem::invalid("since", why))?.unwrap_or(hour_ago);
        let share = HOLDS / resource::all(state, pool).count().max(1);
        let resources = resource::all(state, pool).map(|id| usage(state, id, since, share)).collect();
        Look::answer(Usage { as_of, resources })
    }
}

fn usage(state: &State, id: Id, since: Timestamp, share: usize) -> ResourceUsage {
    let resource = &state.resources[id];
    let name = &resource.profile.name;
    let visit = |id: Id| {
        let ticket = &state.tickets[id];
        let (reason, ended_at) = ticket.end.map(|(reason, at)| (reason, at.wall)).unzip();
        let visit = Visit { ticket: id, user: ticket.user.clone(), started_at: ticket.start()?.at, ended_at, reason };
        ended_at.is_none_or(|at| at > since).then_some(visit)
    };
    // The index is in the order of joining, not of holding, so an old hold does not end the search.
    let mut tickets = ids_under_before(&state.tickets.index()[&resource.pool].by_resource, name, None);
    let mut holds: Vec<_> = tickets.by_ref().take(share).filter_map(visit).collect();
    let is_partial = tickets.next().and_then(visit).is_some();
    if let Some(resource::Usage::Taken { ticket, .. }) = resource.usage
        && holds.iter().all(|hold| hold.ticket != ticket)
    {
        holds.extend(visit(ticket));
    }
    holds.sort_by_key(|hold| (hold.started_at, hold.ticket));
    ResourceUsage { name: name.clone(), holds, is_partial }
}
