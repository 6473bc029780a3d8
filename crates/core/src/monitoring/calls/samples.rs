//! Reading the last hour's samples.

use anteroom_api::{
    Pattern,
    monitoring::{GetSamples, SampleFilter, Samples},
    tokens::Grant,
};

use crate::{
    base::meters::{INTERVAL, SAMPLES},
    monitoring::{lines, sampling},
    prelude::*,
};

impl Op for GetSamples {
    type Output = Samples;

    fn check(&self, _: &Limits) -> Result<()> {
        in_range("limit", self.query.limit, 1..=SAMPLES as u32)
    }

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        let lines = lines::of(self.query.kind);
        let names = self
            .query
            .name
            .clone()
            .filter(|_| !lines.is_shared())
            .map_or(Pattern::Prefix(String::new()), Pattern::Exact);
        caller.require_grant(&Grant::On { noun: lines.noun(), names, action: Action::Manage })
    }

    fn look(&mut self, _: &mut Ran, state: &mut State, _: &Caller, step: &mut Step) -> Result<Look<Samples>> {
        let SampleFilter { kind, name, limit } = &self.query;
        let (lines, open, count) = (lines::of(*kind), step.meters.open, limit.map_or(SAMPLES, i64::from));
        let meter = &mut step.meters.kinds[*kind as usize];
        let samples = match name {
            None => meter.all.samples(count, sampling::total_level(*kind, state, meter), &step.clock),
            Some(name) => {
                let missing = || Problem::new(Code::NotFound, format!("none of the {kind} is named `{name}`"));
                let line = sampling::follow_for_reader(meter, lines.subject(state, name).ok_or_else(missing)?, open);
                line.series.samples(count, lines.level(state, name), &step.clock)
            }
        };
        Look::answer(Samples { interval: INTERVAL, as_of: step.clock.wall(), samples })
    }
}
