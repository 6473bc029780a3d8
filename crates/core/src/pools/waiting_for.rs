//! Why a ticket does not hold yet. Anybody in line reads this, so it names nobody else.

use anteroom_api::{Id, WaitCode, WaitingFor, pools::TicketState};

use super::wish::{Profile, Wish};
use crate::{
    base::{
        Clock, Sorted,
        wording::{ahead, counted},
    },
    state::State,
};

pub fn waiting_for(state: &State, id: Id, clock: &Clock) -> Option<Box<WaitingFor>> {
    let ticket = &state.tickets[id];
    if ticket.state() == TicketState::Offered {
        let by = clock.shown(ticket.confirm_by()?);
        let sentence = format!("It has an offer, which a person must confirm by {by}.");
        return Some(WaitingFor::new(WaitCode::Confirmation, sentence).until(by));
    }
    if ticket.state() != TicketState::Waiting {
        return None;
    }
    let (line, wish) = (&state.tickets.index()[&ticket.pool], &ticket.wish);
    let (free, cleaning, taken) = state.resources.index().get(&ticket.pool).map_or((0, 0, 0), |stock| {
        (fitting(wish, &stock.free), fitting(wish, &stock.cleaning), fitting(wish, &stock.in_use))
    });
    let (wanted, in_service) = (wish.count as u64, free + cleaning + taken);
    let place = line.ahead(ticket.place(id)) as u64;
    let (code, sentence) = if in_service < wanted {
        let sentence = match in_service {
            0 => "No resource that fits it is in service.".to_owned(),
            _ => format!("It asks for {wanted} resources, and only {in_service} in service would fit."),
        };
        (WaitCode::NothingFits, sentence)
    } else if ticket.presence.is_absent {
        let since = clock.shown(ticket.presence.expires_at);
        (WaitCode::ClientSilent, format!("Its client is silent, so it has been passed over since {since}."))
    } else if line.contenders.room(ticket.user.as_ref()) < wish.count {
        let limit = counted(state.pools.get(ticket.pool)?.settings.per_user()?.into(), "resource");
        (WaitCode::PerUser, format!("It would give its user more than the {limit} that `per_user` allows."))
    } else if free >= wanted {
        (WaitCode::EarlierTicket, "What it could have is kept for an earlier request for several resources.".to_owned())
    } else if free + cleaning >= wanted && (taken == 0 || place < cleaning) {
        (WaitCode::Cleanup, format!("A resource that fits it is being cleaned. {}", ahead(place, "ticket")))
    } else {
        let stock = match (free, in_service) {
            (0, 1) => "The one resource that fits it is taken.".to_owned(),
            (0, _) => format!("All {in_service} resources that fit it are taken."),
            _ => format!("It asks for {wanted} resources, and only {free} of the {in_service} that fit can be had."),
        };
        (WaitCode::ResourcesTaken, format!("{stock} {}", ahead(place, "ticket")))
    };
    Some(WaitingFor::new(code, sentence))
}

fn fitting<K: Ord + Clone>(wish: &Wish, resources: &Sorted<K, Profile>) -> u64 {
    if wish.labels.is_empty() {
        return resources.len() as u64;
    }
    resources.iter().filter(|(_, profile)| wish.fits(profile)).count() as u64
}
