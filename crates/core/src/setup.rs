//! Many PUTs as one. There is no rollback, so each is first asked what it would do, and only then are all made.

use std::collections::{BTreeMap, BTreeSet};

use anteroom_api::{
    Wait,
    mailboxes::SetMailbox,
    pools::SetPool,
    queues::SetQueue,
    schedules::SetSchedule,
    setup::{ApplySetup, ObjectChange, SettingChange, SetupChanges, SetupKind},
};
use serde::Serialize;

use crate::{prelude::*, schedules};

/// A PUT that can tell what it would do.
pub trait Foreseeable: Op {
    /// Changes nothing, and refuses whatever `run` would refuse, a full server apart.
    fn foresee(&self, state: &State, step: &mut Step) -> Result<Forecast>;
}

pub struct Forecast {
    /// `None` if there is no such object yet.
    pub before: Option<Description>,
    pub after: Description,
    pub changes: bool,
}

impl Forecast {
    pub fn of(before: Option<Description>, after: Description) -> Self {
        Self { changes: before.as_ref() != Some(&after), before, after }
    }

    fn differences(self) -> Vec<SettingChange> {
        let (Description(before), Description(after)) = (self.before.unwrap_or_default(), self.after);
        let fields: BTreeSet<_> = before.keys().chain(after.keys()).collect();
        let difference = |field: &String| {
            let [from, to] = [&before, &after].map(|side| side.get(field).map(|(shown, _)| shown.clone()));
            SettingChange { field: field.clone(), from, to }
        };
        fields.into_iter().filter(|field| before.get(*field) != after.get(*field)).map(difference).collect()
    }
}

/// The settings that are set: each as it is shown, and with whatever else tells it from another.
#[derive(Default, PartialEq)]
pub struct Description(BTreeMap<String, (String, String)>);

fn text(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("settings are plain data")
}

impl Description {
    /// Takes the fields of a struct.
    pub fn of(settings: &impl Serialize) -> Self {
        let fields: BTreeMap<String, serde_json::Value> =
            serde_json::from_str(&text(settings)).expect("settings are an object");
        Self(fields.into_iter().map(|(field, value)| (field, (value.to_string(), String::new()))).collect())
    }

    pub fn show(&mut self, field: impl Into<String>, value: Option<impl Serialize>) {
        self.0.extend(value.map(|value| (field.into(), (text(&value), String::new()))));
    }

    /// Adds a setting whose value is compared, and for which `remark` is shown.
    pub fn hide(&mut self, field: impl Into<String>, remark: &str, value: Option<impl Serialize>) {
        self.0.extend(value.map(|value| (field.into(), (format!("({remark})"), text(&value)))));
    }
}

/// What a setup needs of a PUT, whatever its kind.
trait Part {
    fn check(&self, limits: &Limits) -> Result<()>;
    fn authorize(&self, state: &State, caller: &Caller) -> Result<()>;
    fn foresee(&self, state: &State, step: &mut Step) -> Result<Forecast>;
    fn run(&mut self, state: &mut State, caller: &Caller, step: &mut Step) -> Result<Ran>;
}

impl<O: Foreseeable> Part for O {
    fn check(&self, limits: &Limits) -> Result<()> {
        Op::check(self, limits)
    }

    fn authorize(&self, state: &State, caller: &Caller) -> Result<()> {
        Op::authorize(self, state, caller)
    }

    fn foresee(&self, state: &State, step: &mut Step) -> Result<Forecast> {
        Foreseeable::foresee(self, state, step)
    }

    fn run(&mut self, state: &mut State, caller: &Caller, step: &mut Step) -> Result<Ran> {
        Op::run(self, state, caller, step)
    }
}

struct Put {
    kind: SetupKind,
    name: String,
    call: Box<dyn Part>,
}

impl Put {
    fn new(kind: SetupKind, name: &impl ToString, call: impl Foreseeable) -> Self {
        Self { kind, name: name.to_string(), call: Box::new(call) }
    }

    fn blame(&self, problem: Problem) -> Problem {
        problem.at(&format!("{}.{}", self.kind, self.name))
    }
}

/// Schedules come last, since one may fire at once into a queue or mailbox of the same setup.
fn puts(ApplySetup { body: setup, .. }: &ApplySetup) -> impl Iterator<Item = Put> {
    let pools = setup
        .pools
        .iter()
        .map(|(name, body)| Put::new(SetupKind::Pools, name, SetPool { pool: name.clone(), body: body.clone() }));
    let queues = setup
        .queues
        .iter()
        .map(|(name, body)| Put::new(SetupKind::Queues, name, SetQueue { queue: name.clone(), body: body.clone() }));
    let mailboxes = setup.mailboxes.iter().map(|(name, body)| {
        Put::new(SetupKind::Mailboxes, name, SetMailbox { mailbox: name.clone(), body: body.clone() })
    });
    let schedules = setup.schedules.iter().map(|(name, body)| {
        let call = SetSchedule { name: name.clone(), query: Wait::default(), body: body.clone() };
        Put::new(SetupKind::Schedules, name, call)
    });
    pools.chain(queues).chain(mailboxes).chain(schedules)
}

impl Op for ApplySetup {
    type Output = SetupChanges;

    fn check(&self, limits: &Limits) -> Result<()> {
        puts(self).try_for_each(|put| put.call.check(limits).map_err(|why| put.blame(why)))
    }

    fn authorize(&self, state: &State, caller: &Caller) -> Result<()> {
        puts(self).try_for_each(|put| put.call.authorize(state, caller).map_err(|why| put.blame(why)))
    }

    /// The call never waits, so this runs once.
    fn look(&mut self, _: &mut Ran, state: &mut State, caller: &Caller, step: &mut Step) -> Result<Look<SetupChanges>> {
        let (mut answer, mut needed) = (SetupChanges::default(), Vec::new());
        for put in puts(self) {
            let forecast = put.call.foresee(state, step).map_err(|why| put.blame(why))?;
            if forecast.changes {
                let (kind, name, created) = (put.kind, put.name.clone(), forecast.before.is_none());
                answer.changes.push(ObjectChange {
                    kind,
                    name,
                    created,
                    settings: forecast.differences(),
                    secret: None,
                });
                needed.push(put);
            } else {
                answer.unchanged += 1;
            }
        }
        if self.query.dry_run == Some(true) {
            return Look::answer(answer);
        }
        if !needed.is_empty() {
            step.admit()?;
        }
        for (put, change) in needed.iter_mut().zip(&mut answer.changes) {
            change.secret = put.call.run(state, caller, step).expect("a PUT does as it foresaw").secret;
        }
        self.body.schedules.keys().for_each(|name| schedules::remember_for_good(state, name, step));
        Look::answer(answer)
    }
}
