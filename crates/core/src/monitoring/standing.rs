//! How a line stands, and the rules for what needs attention.

use anteroom_api::{
    Duration, Name, WaitCode,
    monitoring::{Concern, ConcernCode, Flow, LineKind, Sample, Standing},
};

use super::lines;
use crate::{
    base::{Step, meters::SAMPLES, survey::Survey, wording::counted},
    state::State,
};

const LONG_WAIT: Duration = Duration::minutes(5);
/// Five minutes.
const RECENT_SAMPLES: usize = 20;
/// Two minutes.
const TREND_STRIDE: usize = 8;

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
