//! The changes in a ticket's life.

use anteroom_api::{Id, pools::EndReason};

use super::{resource, ticket::Hold};
use crate::{
    base::{EndTime, Step},
    state::State,
};

pub fn grant(state: &mut State, ticket: Id, resource: Id, step: &mut Step) {
    let name = state.resources.update(resource, step, |resource| {
        resource.holder = Some(ticket);
        resource.name.clone()
    });
    let hold = Hold { resources: vec![(resource, name)], fence: step.next_id(), started_at: step.clock.wall() };
    state.tickets.update(ticket, step, |ticket| ticket.hold = Some(hold));
}

/// The one way in which a ticket ends. One that has ended stays as it is, so a late release changes nothing.
pub fn end(state: &mut State, id: Id, reason: EndReason, step: &mut Step) {
    if state.tickets[id].end.is_some() {
        return;
    }
    let at = EndTime::now(&step.clock);
    let held: Vec<_> = state.tickets.update(id, step, |ticket| {
        ticket.end = Some((reason, at));
        ticket.hold.iter().flat_map(|hold| &hold.resources).map(|(resource, _)| *resource).collect()
    });
    held.into_iter().for_each(|resource| resource::free(state, resource, step));
}

/// Notes that a request of the tickets' client has opened, or closed. Either shows that it was alive just now.
pub fn hear(state: &mut State, ids: &[Id], opened: bool, step: &mut Step) {
    let now = step.now();
    for &id in ids {
        if state.tickets.get(id).is_some() {
            state.tickets.update_unsaved(id, step, |ticket| {
                let presence = &mut ticket.presence;
                presence.open_requests = if opened { presence.open_requests + 1 } else { presence.open_requests - 1 };
                (presence.heard_at, presence.is_absent) = (now, false);
            });
        }
    }
}
