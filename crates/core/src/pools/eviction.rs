//! Taking resources back from holders who are idle, or have had their time.

use anteroom_api::{Duration, Id, pools::TicketState};
use foldhash::HashSet;

use super::{
    Ticket,
    plan::Prospect,
    pool::Settings,
    ticket::{Hold, Notice},
};
use crate::{
    base::{Steady, Step},
    state::State,
};

/// The holders that a limit has caught up with.
#[derive(Default)]
pub struct Review {
    /// Those who have been told already come first, so that a notice stays with one holder. Then the most overdue.
    overdue: Vec<Standing>,
    /// When the next limit catches up with anybody.
    pub next_at: Option<Steady>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Standing {
    is_untold: bool,
    due: Option<Steady>,
    ticket: Id,
    is_idle: bool,
    is_near_end: bool,
}

/// When a holder may be asked "still there?".
fn idle_at(ticket: &Ticket, settings: &Settings) -> Option<Steady> {
    let idle_after = settings.idle_after()?;
    // Only a confirm answers the question; a restart does not.
    Some(if ticket.confirm_by().is_some() { ticket.presence.asked_at } else { ticket.presence.active_at + idle_after })
}

/// When a holder may be given notice, which is in time for the hold to end at `max_hold`.
fn notice_at(ticket: &Ticket, settings: &Settings) -> Option<Steady> {
    let undisturbed = settings.max_hold?.millis().saturating_sub(settings.answer_within().millis());
    Some(ticket.start()?.since + Duration::from_millis(if settings.evicts_always() { 0 } else { undisturbed }))
}

impl Review {
    pub fn of(state: &State, pool: Id, now: Steady) -> Self {
        let (line, settings) = (&state.tickets.index()[&pool], &state.pools[pool].settings);
        let mut review = Self::default();
        if settings.idle_after().is_none() && settings.max_hold.is_none() && line.told_holders == 0 {
            return review;
        }
        for id in line.roster.ids(|number| number == TicketState::Holding as usize, None) {
            let ticket = &state.tickets[id];
            let times = [idle_at(ticket, settings), notice_at(ticket, settings)];
            review.next_at = times.into_iter().flatten().filter(|at| *at > now).chain(review.next_at).min();
            let [is_idle, is_near_end] = times.map(|at| at.is_some_and(|at| at <= now));
            if is_idle || is_near_end || ticket.is_told() {
                let due = times.into_iter().flatten().min();
                review.overdue.push(Standing { is_untold: !ticket.is_told(), due, ticket: id, is_idle, is_near_end });
            }
        }
        review.overdue.sort();
        review
    }

    /// What waiters can count on. Resources being cleaned come first, so that one waiter never displaces two holders.
    pub fn prospects<'a>(&self, state: &'a State, pool: Id) -> Vec<Prospect<'a>> {
        if self.overdue.is_empty() || state.pools[pool].settings.evicts_always() {
            return Vec::new();
        }
        let cleaning = state.resources.index()[&pool].cleaning.iter();
        let mut prospects: Vec<_> = cleaning.map(|(_, profile)| Prospect { profile, holder: None }).collect();
        for standing in self.overdue.iter().filter(|standing| standing.is_idle || standing.is_near_end) {
            let held = state.tickets[standing.ticket].resources().iter().map(|(id, _)| &state.resources[*id]);
            let usable = held.filter(|resource| resource.is_in_service());
            prospects.extend(usable.map(|held| Prospect { profile: &held.profile, holder: Some(standing.ticket) }));
        }
        prospects
    }

    /// Asks the holders who are `wanted`, or gives them notice, and takes that back from the others.
    pub fn tell(&self, state: &mut State, settings: &Settings, wanted: &HashSet<Id>, step: &mut Step) {
        let (now, answer_within) = (step.now(), settings.answer_within());
        for &Standing { ticket: id, is_idle, is_near_end, .. } in &self.overdue {
            let applies = settings.evicts_always() || wanted.contains(&id);
            let hold = state.tickets[id].hold.as_deref().expect("it is holding");
            let since = hold.start.expect("it is holding").since;
            let question = (applies && is_idle).then(|| hold.question.unwrap_or(answer_within));
            let notice = settings.max_hold.filter(|_| applies && is_near_end).map(|max_hold| {
                let fresh = Notice { max_hold, ends_at: (since + max_hold).max(now + answer_within) };
                hold.notice.filter(|given| given.max_hold == max_hold).unwrap_or(fresh)
            });
            if (question, notice) == (hold.question, hold.notice) {
                continue;
            }
            let (is_new_question, hold) = (hold.question.is_none(), Hold { question, notice, ..hold.clone() });
            state.tickets.update(id, step, |ticket| {
                ticket.hold = Some(Box::new(hold));
                if is_new_question {
                    ticket.presence.asked_at = now;
                }
            });
        }
    }
}
