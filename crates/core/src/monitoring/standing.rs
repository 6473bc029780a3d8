//! How a line stands, and the rules for what needs attention.

use anteroom_api::{
    Duration, Name, WaitCode, WaitingFor,
    monitoring::{Concern, ConcernCode, Condition, Flow, LineKind, Sample, Standing},
};

use super::{counted, lines};
use crate::{
    base::{
        Step,
        meters::{Level, SAMPLES},
    },
    state::State,
};

const LONG_WAIT: Duration = Duration::minutes(5);
/// Five minutes.
const RECENT_SAMPLES: usize = 20;
/// Two minutes.
const TREND_STRIDE: usize = 8;

/// What only a line's own noun can say about it.
#[derive(Default)]
pub struct Survey {
    pub level: Level,
    pub counts: Vec<(String, u64)>,
    pub condition: Option<Condition>,
    /// Of the item that has waited longest.
    pub waiting_for: Option<Box<WaitingFor>>,
    pub concerns: Vec<Concern>,
}

impl Survey {
    pub fn concern_if(&mut self, holds: bool, code: ConcernCode, sentence: impl FnOnce() -> String) {
        self.concerns.extend(holds.then(|| Concern { code, sentence: sentence() }));
    }

    /// Notes a line that is close to refusing more.
    pub fn check_room(&mut self, used: u64, limit: u32, setting: &str) {
        self.concern_if(used > 0 && used * 10 >= u64::from(limit) * 9, ConcernCode::NearlyFull, || {
            format!("It holds {used}, and its `{setting}` is {limit}.")
        });
    }
}

pub fn of(kind: LineKind, state: &State, name: &Name, step: &Step) -> Standing {
    let lines = lines::of(kind);
    let mut survey = lines.survey(state, name, step);
    let followed = lines.subject(state, name).and_then(|subject| step.meters.kinds[kind as usize].get(&subject));
    let samples = followed.map(|line| line.series.samples(SAMPLES, survey.level, &step.clock));
    let recent = samples.as_deref().map(recent_flow);
    if let Some(Flow { failed, succeeded, .. }) = recent {
        survey.concern_if(failed > succeeded, ConcernCode::Failing, || {
            format!("The last five minutes had {}, and {succeeded} went well.", counted(failed, "failure"))
        });
    }
    let Survey { level, counts, condition, waiting_for, mut concerns } = survey;
    if let Some((cause, since)) = waiting_for.as_ref().zip(level.waiting_since) {
        let code = match cause.code {
            WaitCode::NoWorker | WaitCode::Paused | WaitCode::ReaderOffline | WaitCode::NothingFits => {
                Some(ConcernCode::Stalled)
            }
            _ => (step.clock.wall().since(since) > LONG_WAIT).then_some(ConcernCode::LongWait),
        };
        concerns.splice(..0, code.map(|code| Concern { code, sentence: cause.sentence.clone() }));
    }
    Standing {
        name: name.clone(),
        counts: counts.into_iter().collect(),
        condition,
        waiting_since: level.waiting_since,
        waiting_for,
        concerns,
        recent,
        trend: samples.map(|samples| samples.iter().rev().step_by(TREND_STRIDE).rev().map(|at| at.waiting).collect()),
    }
}

/// Whether somebody should be told. A pause or a device that is switched off is a choice, and what was given up is past.
pub fn is_troubled(line: &Standing) -> bool {
    let cause = line.waiting_for.as_ref().map(|cause| cause.code);
    line.concerns.iter().any(|concern| match concern.code {
        ConcernCode::Stalled => !matches!(cause, Some(WaitCode::Paused | WaitCode::ReaderOffline)),
        code => code != ConcernCode::GivenUp,
    })
}

fn recent_flow(samples: &[Sample]) -> Flow {
    let sum = |count: fn(&Flow) -> u64| samples.iter().rev().take(RECENT_SAMPLES).map(|at| count(&at.flow)).sum();
    Flow {
        arrived: sum(|flow| flow.arrived),
        started: sum(|flow| flow.started),
        succeeded: sum(|flow| flow.succeeded),
        failed: sum(|flow| flow.failed),
    }
}
