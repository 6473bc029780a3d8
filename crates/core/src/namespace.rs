//! One namespace at work: the steps that calls, alarms and the cleaner take.

use std::time::Duration;

use anteroom_api::Problem;

use crate::{
    base::{
        Caller, Limits, Op, Ran, Result, STEP_RECORDS, Steady, Step,
        clock::{ClockOrigin, Now},
        deadlines::Alarm,
        draft::{Reply, Source},
        history::trim_excess,
        step::Room,
        table::AnyTable,
        topics::WaitId,
    },
    log::{Answer, Batch, Cleaner, Cleaning},
    monitoring,
    receipts::{self, IdempotencyKey},
    state::State,
    tokens::{self, Credential},
    waiters::{Open, Waiters},
};

/// The newest history stays however tight memory is, so that a result can be read and a `complete` repeated.
const KEPT_WHEN_TIGHT: usize = STEP_RECORDS;

/// More schedules stay, since a late or repeated PUT of one that is forgotten would fire it again.
const SCHEDULES_KEPT_WHEN_TIGHT: usize = 10 * KEPT_WHEN_TIGHT;

/// A call that has passed [`check`](crate::check), with who makes it.
pub struct Request<O> {
    pub op: O,
    pub credential: Credential,
    pub key: Option<IdempotencyKey>,
}

/// The records of one namespace, and the calls that wait on them.
pub struct Core {
    pub(crate) state: State,
    pub(crate) step: Step,
    waiters: Waiters,
    cleaner: Cleaner,
}

impl Core {
    pub(crate) fn new(state: State, step: Step) -> Self {
        let mut core = Self { cleaner: Cleaner::new(&step.journal), state, step, waiters: Waiters::default() };
        core.settle();
        monitoring::start(&core.state, &mut core.step);
        core
    }

    /// Checks a token without making a call.
    pub fn authenticate(&mut self, now: Now, credential: &Credential) -> Result<(), Problem> {
        self.tick(now);
        tokens::authenticate(&self.state, credential, &self.step).map(drop)
    }

    /// Makes a call. Its outcome goes to `reply` with a later batch. Returns its name if it waits.
    pub fn apply<O: Op>(&mut self, now: Now, request: Request<O>, reply: impl Reply<O::Output>) -> Option<WaitId> {
        // No call may see a lease or a hold that has already run out.
        self.tick(now);
        let Request { mut op, credential, key } = request;
        let until = self.step.now() + op.wait().unwrap_or_default();
        let waiter = match self.run(&mut op, &credential, key, until) {
            Ok((caller, ran)) => {
                op.enter(&ran, &mut self.state, &mut self.step);
                self.tend_touched();
                let call = Open { op, ran, credential, reply };
                self.waiters.open(call, &caller, until, &mut self.state, &mut self.step)
            }
            Err(problem) => {
                self.step.journal.answer(reply, Err(problem), false);
                None
            }
        };
        self.settle();
        waiter
    }

    fn run<O: Op>(
        &mut self,
        op: &mut O,
        credential: &Credential,
        key: Option<IdempotencyKey>,
        until: Steady,
    ) -> Result<(Caller, Ran)> {
        let Self { state, step, waiters, .. } = self;
        let caller = tokens::authenticate(state, credential, step)?;
        op.authorize(state, &caller)?;
        let patient = waiters.admit(until, op.resumes(), &caller, step).inspect_err(|_| op.turned_away(state, step))?;
        let recalled = key.map(|key| receipts::recall(state, &key)).transpose()?.flatten();
        let mut ran = match recalled {
            Some(ran) => ran,
            None => {
                let ran = op.run(state, &caller, step)?;
                if let Some((key, kind)) = key.zip(O::MAKES) {
                    receipts::remember(state, key, kind, &ran, step);
                }
                ran
            }
        };
        ran.patient = patient;
        Ok((caller, ran))
    }

    /// Hears of a call that the server itself refuses, since it has no room for it to wait.
    pub fn turn_away<O: Op>(&mut self, now: Now, Request { op, credential, .. }: &Request<O>) {
        self.tick(now);
        let Self { state, step, .. } = self;
        if tokens::authenticate(state, credential, step).is_ok_and(|caller| op.authorize(state, &caller).is_ok()) {
            op.turned_away(state, step);
            self.settle();
        }
    }

    /// Does what has fallen due, or a step's worth of it.
    pub fn tick(&mut self, now: Now) {
        self.step.clock.advance(now);
        monitoring::close_interval(&self.state, &mut self.step);
        self.step.journal.note_skew(self.step.clock.skew_micros);
        self.step.work = 0;
        while self.step.work < STEP_RECORDS {
            let Self { state, step, waiters, .. } = self;
            match step.deadlines.pop_due(&step.clock) {
                Some(Alarm::Record(kind, id)) => state.on_deadline(kind, id, step),
                Some(Alarm::Subject(subject)) => subject.tend(true, state, step),
                Some(Alarm::Waiter(id)) => drop(waiters.retry(id, state, step)),
                None => break,
            }
            step.work += 1;
            self.settle();
        }
        if self.must_shed() {
            self.settle();
        }
    }

    /// How long after the last step [`Self::tick`] has something to do.
    pub fn next_due(&self) -> Option<Duration> {
        let micros = if self.must_shed() { Some(0) } else { self.step.deadlines.next(&self.step.clock) };
        micros.map(|micros| Duration::from_micros(micros.max(0) as u64))
    }

    /// Forgets a waiting call whose client has gone.
    pub fn abandon(&mut self, now: Now, waiter: WaitId) {
        self.tick(now);
        self.waiters.abandon(waiter, &mut self.state, &mut self.step);
        self.settle();
    }

    /// Answers one waiting call as if its wait had run out.
    pub fn cut_short(&mut self, now: Now, waiter: WaitId) {
        self.tick(now);
        self.waiters.cut_short(waiter, &mut self.state, &mut self.step);
        self.settle();
    }

    /// Answers every waiting call as if its wait had run out, and lets none wait again.
    pub fn drain(&mut self, now: Now) {
        self.tick(now);
        for waiter in self.waiters.drain() {
            self.waiters.retry(waiter, &mut self.state, &mut self.step);
        }
        self.settle();
    }

    /// Fails the records whose payloads could not be read.
    pub fn report_damage(&mut self, now: Now, damaged: &[Source]) {
        self.tick(now);
        for source in damaged {
            self.state.on_damage(source.kind, source.id, source.blob, &mut self.step);
        }
        self.settle();
    }

    fn tend_touched(&mut self) {
        while let Some(subject) = self.step.next_touched() {
            subject.tend(false, &mut self.state, &mut self.step);
        }
    }

    /// Ends a step: everything that its changes made possible happens in the same commit.
    fn settle(&mut self) {
        self.wake_all();
        let [jobs, messages, schedules] = self.history_limits();
        let Self { state, step, .. } = self;
        trim_excess(&mut state.jobs, jobs, step);
        trim_excess(&mut state.messages, messages, step);
        trim_excess(&mut state.schedules, schedules, step);
        self.wake_all();
        self.step.retire_stamp();
        self.step.journal.seal_if_full();
    }

    fn wake_all(&mut self) {
        self.tend_touched();
        while let Some(topic) = self.step.topics.next_woken() {
            let mut previous = None;
            while let Some(waiter) = self.step.topics.waiter_after(&topic, previous) {
                previous = Some(waiter);
                let found_nothing = self.waiters.retry(waiter, &mut self.state, &mut self.step);
                self.tend_touched();
                if found_nothing && topic.is_contested() {
                    break;
                }
            }
        }
    }

    /// How many ended jobs, messages and schedules may be kept now.
    fn history_limits(&self) -> [usize; 3] {
        let Limits { keep_jobs: jobs, keep_messages: messages, keep_schedules: schedules, .. } = *self.step.limits;
        if self.step.room.memory_tight {
            [jobs.min(KEPT_WHEN_TIGHT), messages.min(KEPT_WHEN_TIGHT), schedules.min(SCHEDULES_KEPT_WHEN_TIGHT)]
        } else {
            [jobs, messages, schedules]
        }
    }

    fn must_shed(&self) -> bool {
        let [jobs, messages, schedules] = self.history_limits();
        self.state.jobs.history().len() > jobs
            || self.state.messages.history().len() > messages
            || self.state.schedules.history().len() > schedules
    }

    /// The server has been unable to hear or answer for so long, up to `now`. Comes before any other step at that time.
    pub fn note_stall(&mut self, now: Now, length: Duration) {
        let mut clock = self.step.clock;
        clock.advance(now);
        self.step.stalls.note(anteroom_api::Duration::from_millis(length.as_millis() as u64), clock.steady());
    }

    /// Takes effect from the next step on.
    pub fn set_room(&mut self, room: Room) {
        self.step.room = room;
    }

    /// For [`Loader::continuing`](crate::Loader::continuing).
    pub fn clock_origin(&self) -> ClockOrigin {
        self.step.clock.origin()
    }

    /// How many records there are, and about how much memory they take.
    pub fn size(&mut self) -> (usize, usize) {
        self.state.size()
    }

    /// Whether [`Self::take_batches`] would give something to store.
    pub fn has_writes(&self) -> bool {
        self.step.journal.has_writes()
    }

    /// How large the commit has grown that is being gathered.
    pub fn gathered_bytes(&self) -> usize {
        self.step.journal.gathered_bytes()
    }

    /// Whether more calls are parked than wait for the commit that is being gathered.
    pub fn most_calls_are_parked(&self) -> bool {
        self.waiters.count() > self.step.journal.gathered_answers()
    }

    /// Whether [`Self::take_batches`] would give anything, if only answers.
    pub fn has_batches(&self) -> bool {
        self.has_writes() || self.step.journal.has_answers()
    }

    /// Everything gathered so far. Batches must be stored, and their answers sent, in this order.
    pub fn take_batches(&mut self) -> Vec<Batch> {
        self.step.journal.take()
    }

    /// The answers alone, for when there are no writes and every batch taken before is durable.
    pub fn take_answers(&mut self) -> Vec<Answer> {
        self.step.journal.take_answers()
    }

    pub fn needs_cleaning(&self) -> bool {
        self.cleaner.has_work(&self.step)
    }

    /// Cleans in proportion to what was appended since the last time, or with `idle` for a whole step.
    pub fn clean(&mut self, idle: bool) -> Cleaning {
        let cleaning = self.cleaner.clean(idle, &mut self.state, &mut self.step);
        self.step.journal.seal_if_full();
        cleaning
    }

    /// Takes the payloads that [`Self::clean`] asked for.
    pub fn relocate(&mut self, moves: &[Source], payloads: Vec<Option<Vec<u8>>>) {
        self.cleaner.relocate(moves, payloads, &mut self.state, &mut self.step);
        self.step.journal.seal_if_full();
    }
}
