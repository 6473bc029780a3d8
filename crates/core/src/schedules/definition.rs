//! From a request to a record: the checks of a definition, and what carries over from the one before it.

use anteroom_api::{
    Code, Duration, Name, Problem, Time, Timestamp,
    schedules::{DEFAULT_STEP, Missed, NewSchedule, NewStep},
};
use sha2::{Digest, Sha256};

use super::{
    recurrence::{Recurrence, Rule},
    schedule::{Fingerprint, Legacy, Schedule},
    slot::{Own, Progress, Slot, When},
};
use crate::{
    base::{Clock, Limits, Result, Step, limits::in_range},
    log::Blob,
};

/// Each firing saves the whole record, so it has to stay small.
pub const MAX_STEPS: usize = 100;
pub const SHORTEST_INTERVAL: Duration = Duration::from_millis(10);
/// 2026-01-01. It stands in for the present where there is no clock.
const RECENT_PAST: Timestamp = Timestamp(1_767_225_600_000);

pub fn steps(new: &NewSchedule) -> &[NewStep] {
    new.steps.as_deref().unwrap_or_default()
}

/// The checks that need no state.
pub fn check(new: &NewSchedule, limits: &Limits) -> Result<()> {
    check_one_timing(new)?;
    limits.check_payload("payload", &new.payload)?;
    in_range("every", new.every, SHORTEST_INTERVAL..=Duration::MAX)?;
    match rule(new)? {
        // A line that never runs is the dearest to search, so it is refused before the lock is taken.
        Some(Rule::Cron(line, zone)) => {
            line.first_after(RECENT_PAST, &zone).map_err(|why| Problem::invalid("cron", why))?;
        }
        None if new.missed.is_some() => {
            let detail = "`missed` goes with `every` and `cron`: leave it out, since a step always fires, however late";
            return Err(Problem::invalid("missed", detail));
        }
        _ => {}
    }
    if let Some(steps) = &new.steps {
        check_steps(steps, limits)?;
    }
    if new.target.is_none() && new.steps.as_ref().is_none_or(|steps| steps.iter().any(|step| step.target.is_none())) {
        let detail = r#"a target is required, unless each step has its own: {"queue": NAME} or {"mailbox": NAME}"#;
        return Err(Problem::invalid("target", detail));
    }
    timeline(new).map(drop)
}

fn check_one_timing(new: &NewSchedule) -> Result<()> {
    const CHOICE: &str = "a schedule takes exactly one of `at`, `delay`, `steps`, `every` and `cron`";
    let timings = [
        new.at.map(|_| "at"),
        new.delay.map(|_| "delay"),
        new.steps.as_ref().map(|_| "steps"),
        new.every.map(|_| "every"),
        new.cron.as_ref().map(|_| "cron"),
    ];
    let mut given = timings.into_iter().flatten();
    match (given.next(), given.next()) {
        (None, _) => Err(Problem::invalid("at", format!("no time is given: {CHOICE}"))),
        (Some(one), Some(other)) => {
            Err(Problem::invalid(other, format!("both `{one}` and `{other}` are given: {CHOICE}")))
        }
        (Some(_), None) => Ok(()),
    }
}

fn check_steps(steps: &[NewStep], limits: &Limits) -> Result<()> {
    if !(1..=MAX_STEPS).contains(&steps.len()) {
        let detail = format!("{} steps are given; 1 to {MAX_STEPS} are allowed", steps.len());
        return Err(Problem::invalid("steps", detail));
    }
    for (place, step) in steps.iter().enumerate() {
        if let Some(first) = steps[..place].iter().position(|other| other.name == step.name) {
            let detail = format!("`{}` is the name of steps[{first}] too: give each step its own name", step.name);
            return Err(Problem::invalid(&format!("steps[{place}].name"), detail));
        }
        if let Some(payload) = &step.payload {
            limits.check_payload("payload", payload).map_err(|why| why.at(&format!("steps[{place}]")))?;
        }
    }
    Ok(())
}

fn rule(new: &NewSchedule) -> Result<Option<Rule>> {
    match (&new.cron, &new.time_zone) {
        (Some(line), Some(zone)) => Ok(Some(Rule::Cron(line.clone(), zone.clone()))),
        (Some(_), None) => {
            Err(Problem::invalid("time_zone", r#"`cron` needs a `time_zone`, such as "Europe/Berlin" or "UTC""#))
        }
        (None, _) => Ok(new.every.map(Rule::Every)),
    }
}

/// The name and time of each step. A recurring schedule has none.
fn timeline(new: &NewSchedule) -> Result<Vec<(Name, When)>> {
    let when = |at: Option<Time>, delay| match (at, delay) {
        (Some(at), None) => at.resolve(new.time_zone.as_ref()).map(When::At).map_err(|why| Problem::invalid("at", why)),
        (None, Some(delay)) => Ok(When::After(delay)),
        _ => Err(Problem::invalid("at", "a step takes exactly one of `at` and `delay`")),
    };
    if new.at.is_some() || new.delay.is_some() {
        return Ok(vec![(DEFAULT_STEP.clone(), when(new.at, new.delay)?)]);
    }
    let timed = |(place, step): (usize, &NewStep)| {
        Ok((step.name.clone(), when(step.at, step.delay).map_err(|why| why.at(&format!("steps[{place}]")))?))
    };
    steps(new).iter().enumerate().map(timed).collect()
}

/// Equal for two requests that define the same, whatever their revisions.
pub fn fingerprint(new: &NewSchedule) -> Fingerprint {
    let NewSchedule { target, payload, at, delay, steps, every, cron, time_zone, missed, revision: _ } = new;
    let skips = *missed == Some(Missed::Skip);
    let text = serde_json::to_vec(&(target, payload, at, delay, steps, every, cron, time_zone, skips));
    Sha256::digest(text.expect("a request is plain data"))[..16].try_into().expect("a digest is longer")
}

/// The record that replaces `old`. It keeps the payloads only once nothing can be refused any more.
pub fn build(old: &Schedule, new: &NewSchedule, fingerprint: Fingerprint, step: &mut Step) -> Result<Schedule> {
    let mut schedule = plan(old, new, fingerprint, &step.clock)?;
    for (slot, NewStep { payload, target, .. }) in schedule.slots.iter_mut().zip(steps(new)) {
        let payload = payload.as_ref().map(|payload| step.keep(payload));
        slot.own = (payload.is_some() || target.is_some()).then(|| Box::new(Own { payload, target: target.clone() }));
    }
    Ok(Schedule { payload: step.keep(&new.payload), ..schedule })
}

/// That record without its payloads, and without its steps' own targets.
pub fn plan(old: &Schedule, new: &NewSchedule, fingerprint: Fingerprint, clock: &Clock) -> Result<Schedule> {
    let (settled, timeline) = (settled_steps(old), timeline(new)?);
    let fired_by_hand = standing_firing(old, &timeline);
    let forced = fired_by_hand.map_or(&[][..], |place| &old.slots[..=place]);
    check_order(old, new, &timeline, &settled)?;
    let slots = plan_steps(new, timeline, &settled, forced, clock)?;
    let recurrence = rule(new)?.map(|rule| plan_runs(old, rule, new.missed, clock)).transpose()?;

    let is_unlisted = |settled: &&Slot| up_to_last_done(&slots).iter().all(|slot| slot.name != settled.name);
    let mut settled: Vec<_> =
        settled.into_iter().filter(is_unlisted).map(|slot| Slot { own: None, ..slot.clone() }).collect();
    settled.drain(..settled.len().saturating_sub(MAX_STEPS));
    let legacy = Legacy { settled, running: old.left_running(), fired_by_hand, ..Legacy::default() };

    Ok(Schedule {
        name: old.name.clone(),
        revision: new.revision.or(old.revision),
        fingerprint,
        target: new.target.clone(),
        payload: Blob::NULL,
        slots,
        recurrence: recurrence.map(Box::new),
        legacy: legacy.boxed(),
        end: None,
    })
}

/// The steps that no new definition fires again: those that are done, and those that ended before one that is done.
fn settled_steps(old: &Schedule) -> Vec<&Slot> {
    if old.is_cancelled() {
        return Vec::new();
    }
    let mut settled: Vec<_> = old.legacy.iter().flat_map(|legacy| &legacy.settled).collect();
    for slot in up_to_last_done(&old.slots).iter().filter(|slot| old.recurrence.is_none() && slot.has_ended()) {
        settled.retain(|other| other.name != slot.name);
        settled.push(slot);
    }
    settled
}

fn up_to_last_done(slots: &[Slot]) -> &[Slot] {
    &slots[..slots.iter().rposition(Slot::is_done).map_or(0, |place| place + 1)]
}

/// The place of a step that was fired by hand, if the steps up to it keep their names and times.
fn standing_firing(old: &Schedule, timeline: &[(Name, When)]) -> Option<usize> {
    let place = old.fired_by_hand().filter(|_| !old.is_cancelled())?;
    let mut pairs = old.slots.iter().zip(timeline.get(..=place)?);
    pairs.all(|(slot, (name, when))| slot.name == *name && slot.keeps_time(*when)).then_some(place)
}

/// Refuses a step that would fire after a later one is done.
fn check_order(old: &Schedule, new: &NewSchedule, timeline: &[(Name, When)], settled: &[&Slot]) -> Result<()> {
    let is_done = |name: &Name| settled.iter().any(|slot| slot.name == *name && slot.is_done());
    let Some(last_done) = timeline.iter().rposition(|(name, _)| is_done(name)) else { return Ok(()) };
    // Messages and jobs do not wait for each other, so a step can be unfinished before a done one already.
    let known = || settled.iter().copied().chain(up_to_last_done(&old.slots));
    let is_new = |name: &Name| known().all(|slot| slot.name != *name);
    let Some(place) = timeline[..last_done].iter().position(|(name, _)| is_new(name)) else { return Ok(()) };
    let detail = format!(
        "step `{}` is listed before `{}`, which is done: list it after, or DELETE the schedule to start afresh",
        steps(new)[place].name,
        timeline[last_done].0
    );
    Err(Problem::new(Code::StepDone, detail).at(&format!("steps[{place}].name")))
}

/// `forced` are the old steps up to one whose manual firing stands.
fn plan_steps(
    new: &NewSchedule,
    timeline: Vec<(Name, When)>,
    settled: &[&Slot],
    forced: &[Slot],
    clock: &Clock,
) -> Result<Vec<Slot>> {
    let mut slots: Vec<Slot> = Vec::with_capacity(timeline.len());
    for (place, (name, when)) in timeline.into_iter().enumerate() {
        let field = || {
            let field = if matches!(when, When::At(_)) { "at" } else { "delay" };
            if new.steps.is_some() { format!("steps[{place}].{field}") } else { field.to_owned() }
        };
        if let Some(old) = settled.iter().copied().find(|slot| slot.name == name) {
            if old.is_done() && !old.keeps_time(when) {
                let detail = format!(
                    "step `{name}` was due at {} and is done: keep its time, or DELETE the schedule to start afresh",
                    old.due
                );
                return Err(Problem::new(Code::StepDone, detail).at(&field()));
            }
            slots.push(Slot { when: if old.is_done() { old.when } else { when }, own: None, ..old.clone() });
            continue;
        }
        if let Some(old) = forced.get(place) {
            let progress = if place + 1 == forced.len() { Progress::Waiting } else { Progress::Dropped };
            slots.push(Slot { name, when, due: old.due, progress, own: None });
            continue;
        }
        let due = match when {
            When::At(time) => time,
            When::After(delay) => slots.last().map_or_else(|| clock.due_in(delay), |before| before.due + delay),
        };
        if let Some(before) = slots.iter().rfind(|before| before.is_waiting() && before.due > due) {
            let detail = format!(
                "step `{name}` is due at {due}, before `{}` at {}: list the steps in the order of their times",
                before.name, before.due
            );
            return Err(Problem::invalid(&field(), detail));
        }
        slots.push(Slot { name, when, due, progress: Progress::Waiting, own: None });
    }
    Ok(slots)
}

fn plan_runs(old: &Schedule, rule: Rule, missed: Option<Missed>, clock: &Clock) -> Result<Recurrence> {
    let missed = missed.unwrap_or_default();
    let live = old.recurrence.as_deref().filter(|_| !old.is_cancelled());
    // An unchanged rule keeps its rhythm, so that a new payload neither delays a run nor repeats one.
    if let Some(same) = live.filter(|live| live.rule == rule) {
        return Ok(Recurrence { missed, ..same.clone() });
    }
    let passed = old.recurrence.as_ref().map(|old| old.passed).unwrap_or_default();
    let next = match &rule {
        Rule::Every(interval) => clock.due_in(*interval),
        Rule::Cron(line, zone) => {
            line.first_after(clock.wall().max(passed), zone).map_err(|why| Problem::invalid("cron", why))?
        }
    };
    let (runs, skipped) = live.map_or((0, 0), |live| (live.runs, live.skipped));
    Ok(Recurrence { rule, missed, next: Some(next), passed, runs, skipped, down_until: Timestamp::default() })
}
