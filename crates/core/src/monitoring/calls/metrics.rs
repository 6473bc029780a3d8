//! Reading a namespace's figures for Prometheus. The server gives them their format.

use anteroom_api::{
    Timestamp,
    monitoring::{Flow, LineKind, Standing},
    tokens::Grant,
};

use crate::{
    Room,
    base::meters::{WAIT_BOUNDS, seconds},
    monitoring::{lines, standing},
    prelude::*,
    schedules,
};

pub struct ReadMetrics {
    /// The most lines to name.
    pub lines: usize,
}

pub struct Metrics {
    pub now: Timestamp,
    pub room: Room,
    pub records: usize,
    pub record_bytes: usize,
    pub schedules: Vec<(String, u64)>,
    pub kinds: Vec<KindMetrics>,
}

/// All lines of one kind together.
pub struct KindMetrics {
    pub kind: LineKind,
    pub census: Vec<(String, u64)>,
    pub flow: Flow,
    pub waited_seconds: f64,
    /// Each upper bound in seconds, with the waits under it and no lower one.
    pub waits: Vec<(f64, u64)>,
    /// How many lines there are.
    pub count: usize,
    /// Those that are followed. That set is bounded and changes slowly, as labels should.
    pub lines: Vec<LineMetrics>,
}

pub struct LineMetrics {
    pub standing: Standing,
    pub flow: Flow,
}

impl Op for ReadMetrics {
    type Output = Metrics;

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        caller.require_grant(&Grant::Metrics)
    }

    fn look(&mut self, _: &mut Ran, state: &mut State, _: &Caller, step: &mut Step) -> Result<Look<Metrics>> {
        let (records, record_bytes) = state.size();
        let mut left = self.lines;
        let of_kind = |kind: LineKind| {
            let (lines, meter) = (lines::of(kind), &step.meters.kinds[kind as usize]);
            let named = meter.followed.iter().filter_map(|line| {
                let standing = standing::of(kind, state, &lines.name(state, &line.subject)?, step);
                Some(LineMetrics { standing, flow: line.series.total.flow })
            });
            let named: Vec<_> = named.take(left).collect();
            left -= named.len();
            KindMetrics {
                kind,
                census: lines.census(state),
                flow: meter.all.total.flow,
                waited_seconds: seconds(meter.all.total.waited_millis),
                waits: WAIT_BOUNDS.into_iter().map(seconds).chain([f64::INFINITY]).zip(meter.waits).collect(),
                count: lines.count(state),
                lines: named,
            }
        };
        let kinds = LineKind::ALL.into_iter().map(of_kind).collect();
        let (now, room, schedules) = (step.clock.wall(), step.room, schedules::census(state));
        Look::answer(Metrics { now, room, records, record_bytes, schedules, kinds })
    }
}
