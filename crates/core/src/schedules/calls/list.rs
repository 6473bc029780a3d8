//! Listing schedules.

use anteroom_api::{
    Page, Pattern,
    schedules::{ListSchedules, Schedule},
};

use crate::{
    base::list::{names_matching, narrowed, page},
    prelude::*,
    schedules::{schedule, view},
};

impl Op for ListSchedules {
    type Output = Page<Schedule>;

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        caller.require_some(Noun::Schedules, Action::Read)
    }

    fn look(&mut self, _: &mut Ran, state: &mut State, caller: &Caller, _: &mut Step) -> Result<Look<Page<Schedule>>> {
        let asked = Pattern::Prefix(self.query.prefix.as_deref().unwrap_or_default().to_owned());

        let patterns = narrowed(caller.patterns(Noun::Schedules, Action::Read), &asked);
        let is_wanted = |id: &Id| self.query.state.is_none_or(|wanted| state.schedules[*id].state() == wanted);
        Look::answer(page(
            self.query.cursor.as_ref(),
            self.query.limit,
            |after| names_matching(&state.schedules.index().by_name, patterns, after),
            |name| schedule::named(state, name).filter(is_wanted).map(|id| view::brief(state, id)),
        )?)
    }
}
