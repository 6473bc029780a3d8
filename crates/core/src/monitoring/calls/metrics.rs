//! Reading a namespace's figures for Prometheus. The server gives them their format.

use anteroom_api::{
    Name, Pattern, Timestamp,
    monitoring::{Flow, LineKind, Standing},
    tokens::Grant,
};

use crate::{
    base::{
        list::SCAN,
        meters::{WAIT_BOUNDS, seconds},
        step::Room,
    },
    monitoring::{lines, standing},
    prelude::*,
    schedules,
};

/// How many more lines may be named. Those in trouble have room of their own, so that no others crowd them out.
#[derive(Clone, Copy)]
pub struct ReadMetrics {
    pub calm: usize,
    pub troubled: usize,
}

/// One namespace's figures.
pub struct Metrics {
    pub now: Timestamp,
    pub room: Room,
    pub records: usize,
    pub record_bytes: usize,
    pub schedules: Vec<(String, u64)>,
    pub kinds: Vec<KindMetrics>,
    /// For the next namespace of the same answer.
    pub left: ReadMetrics,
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
    /// Those that are followed, a set that changes slowly as labels should, and others while they are in trouble.
    pub lines: Vec<LineMetrics>,
    /// How many were not looked at, or are in trouble and found no room.
    pub unwatched: usize,
}

pub struct LineMetrics {
    pub standing: Standing,
    /// Only if it is followed.
    pub flow: Option<Flow>,
}

impl ReadMetrics {
    /// Takes room for the lines to name. Returns them, and the number of unwatched ones.
    fn choose(&mut self, kind: LineKind, state: &State, step: &Step) -> (Vec<LineMetrics>, usize) {
        let (lines, meter) = (lines::of(kind), &step.meters.kinds[kind as usize]);
        let every_name = Pattern::Prefix(String::new());
        let followed = meter
            .followed
            .iter()
            .filter_map(|line| Some((lines.name(state, &line.subject)?, Some(line.series.total.flow))));
        let is_other = |name: &Name| lines.subject(state, name).is_some_and(|subject| meter.get(&subject).is_none());
        let others = lines.names(state, vec![&every_name], None).filter(is_other).take(SCAN);
        let (mut named, mut watched) = (Vec::new(), 0);
        for (name, flow) in followed.chain(others.map(|name| (name, None))) {
            let standing = standing::of(kind, state, &name, step);
            let is_troubled = standing::is_troubled(&standing);
            let room = if is_troubled { &mut self.troubled } else { &mut self.calm };
            let is_named = *room > 0 && (is_troubled || flow.is_some());
            watched += usize::from(is_named || !is_troubled);
            if is_named {
                *room -= 1;
                named.push(LineMetrics { standing, flow });
            }
        }
        (named, lines.count(state).saturating_sub(watched))
    }
}

impl Op for ReadMetrics {
    type Output = Metrics;

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        caller.require_grant(&Grant::Metrics)
    }

    fn look(&mut self, _: &mut Ran, state: &mut State, _: &Caller, step: &mut Step) -> Result<Look<Metrics>> {
        let (records, record_bytes) = state.size();
        let mut left = *self;
        let of_kind = |kind: LineKind| {
            let (lines, meter) = (lines::of(kind), &step.meters.kinds[kind as usize]);
            let (named, unwatched) = left.choose(kind, state, step);
            KindMetrics {
                kind,
                census: lines.census(state),
                flow: meter.all.total.flow,
                waited_seconds: seconds(meter.all.total.waited_millis),
                waits: WAIT_BOUNDS.into_iter().map(seconds).chain([f64::INFINITY]).zip(meter.waits).collect(),
                count: lines.count(state),
                lines: named,
                unwatched,
            }
        };
        let kinds = LineKind::ALL.into_iter().map(of_kind).collect();
        let (now, room, schedules) = (step.clock.wall(), step.room, schedules::census(state));
        Look::answer(Metrics { now, room, records, record_bytes, schedules, kinds, left })
    }
}
