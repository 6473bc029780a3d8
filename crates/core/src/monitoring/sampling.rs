//! Closing an interval of samples, and choosing which lines have samples of their own.

use anteroom_api::{Name, Pattern, monitoring::LineKind};

use super::lines;
use crate::{
    base::{
        Step,
        meters::{self, FOLLOWED, Followed, Level, Meter, SAMPLES},
    },
    documents,
    state::State,
    subject::Subject,
};

/// Where lines compete for samples, an empty one gives way after this many intervals without a change: ten minutes.
const QUIET: i64 = 40;

/// Opens the first interval.
pub fn start(state: &State, step: &mut Step) {
    step.meters.open = meters::interval(&step.clock);
    step.meters.conversions = documents::conversion_queue(state);
    for kind in LineKind::ALL {
        follow_first(kind, state, &mut step.meters.kinds[kind as usize]);
    }
}

/// Must run before anything changes in a later interval.
pub fn close_interval(state: &State, step: &mut Step) {
    let now = meters::interval(&step.clock);
    let closed = std::mem::replace(&mut step.meters.open, now);
    if closed == now {
        return;
    }
    for kind in LineKind::ALL {
        let (lines, meter) = (lines::of(kind), &mut step.meters.kinds[kind as usize]);
        let is_crowded = lines.count(state) > FOLLOWED;
        let total = total_level(kind, state, meter);
        meter.all.close(closed, total);
        meter.retain(|line| {
            let Some(name) = lines.name(state, &line.subject) else { return false };
            let level = lines.level(state, &name);
            line.series.close(closed, level);
            let is_in_use = level != Level::default() || line.series.changed_in() > Some(now - QUIET);
            !is_crowded || is_in_use || line.read_in > Some(now - SAMPLES)
        });
        if !is_crowded {
            follow_first(kind, state, meter);
        }
    }
}

/// Follows every line if there are few, and otherwise the first that have something waiting.
fn follow_first(kind: LineKind, state: &State, meter: &mut Meter) {
    let (lines, every_name) = (lines::of(kind), Pattern::Prefix(String::new()));
    let is_wanted = |name: &Name| lines.count(state) <= FOLLOWED || lines.level(state, name) != Level::default();
    for name in lines.names(state, vec![&every_name], None).take(100 * FOLLOWED).filter(is_wanted) {
        if let Some(subject) = lines.subject(state, &name) {
            meter.follow(subject);
        }
    }
}

/// The level of all lines of a kind. Its oldest wait is that of the followed ones, so that no step walks them all.
pub fn total_level(kind: LineKind, state: &State, meter: &Meter) -> Level {
    let lines = lines::of(kind);
    let since = |line: &Followed| lines.level(state, &lines.name(state, &line.subject)?).waiting_since;
    Level { waiting_since: meter.followed.iter().filter_map(since).min(), ..lines.total_level(state) }
}

/// Follows a line that somebody looks at, if need be in place of the one that was of interest longest ago.
pub fn follow_for_reader(meter: &mut Meter, subject: Subject, now: i64) -> &mut Followed {
    if meter.get(&subject).is_none() && meter.followed.len() == FOLLOWED {
        let dullest = meter.followed.iter().min_by_key(|line| (line.read_in, line.series.changed_in()));
        let dullest = dullest.map(|line| line.subject.clone());
        meter.retain(|line| Some(&line.subject) != dullest.as_ref());
    }
    let line = meter.follow(subject).expect("room was made");
    line.read_in = Some(now);
    line
}
