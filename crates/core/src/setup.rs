//! Many PUTs as one. There is no rollback, so each is first asked what it would do, and only then are all made.

use anteroom_api::{
    Wait,
    mailboxes::SetMailbox,
    pools::SetPool,
    queues::SetQueue,
    schedules::SetSchedule,
    setup::{ApplySetup, ObjectChange, SetupChanges, SetupKind},
};

use crate::{
    base::forecast::{Forecast, Foreseeable},
    prelude::*,
    schedules,
};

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
