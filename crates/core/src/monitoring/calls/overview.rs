//! Listing how lines stand.

use anteroom_api::{
    Page, Pattern,
    monitoring::{GetOverview, OverviewFilter, Standing},
};

use crate::{
    base::list::page,
    monitoring::{lines, standing},
    prelude::*,
};

impl Op for GetOverview {
    type Output = Page<Standing>;

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        caller.require_some(lines::of(self.query.kind).noun(), Action::Manage)
    }

    fn look(&mut self, _: &mut Ran, state: &mut State, caller: &Caller, step: &mut Step) -> Result<Look<Self::Output>> {
        let OverviewFilter { kind, attention, prefix, cursor, limit } = &self.query;
        let asked = Pattern::Prefix(prefix.as_deref().unwrap_or_default().to_owned());
        let is_wanted = |line: &Standing| *attention != Some(true) || !line.concerns.is_empty();
        Look::answer(page(
            cursor.as_ref(),
            *limit,
            |after| lines::managed(*kind, state, caller, &asked, after),
            |name| Some(standing::of(*kind, state, name, step)).filter(is_wanted),
        )?)
    }
}
