//! Calls that are open: each is a registration on its topics and in the deadline index, never a thread.

use anteroom_api::{Code, Id, Problem};

use crate::{
    base::{
        Caller, Draft, Due, Look, Map, Op, Park, Ran, Result, Steady, Step, Topic, deadlines::Alarm, draft::Reply,
        topics::WaitId,
    },
    state::State,
    subject::Subject,
    tokens::{self, Credential},
};

/// A call that has run, and is not yet answered.
pub struct Open<O: Op, R> {
    pub op: O,
    pub ran: Ran,
    pub credential: Credential,
    pub reply: R,
}

impl<O: Op, R: Reply<O::Output>> Open<O, R> {
    fn look(&mut self, state: &mut State, caller: &Caller, step: &mut Step) -> Result<Look<O::Output>> {
        let look = self.op.look(&mut self.ran, state, caller, step);
        step.retire_stamp();
        assert!(self.ran.patient || !matches!(look, Ok(Look::Park(_))), "a call parks though its time is up");
        look
    }

    fn answer(mut self, outcome: Result<Draft<O::Output>>, had_parked: bool, state: &mut State, step: &mut Step) {
        self.op.leave(&self.ran, state, step);
        let outcome = outcome.map(|mut draft| {
            draft.created = self.ran.created;
            draft.pin(|| step.journal.payloads.pin());
            draft
        });
        step.journal.answer(self.reply, outcome, had_parked);
    }

    fn pin(&self, pinned: bool, state: &mut State, step: &mut Step) {
        if let Some(kind) = O::MAKES {
            state.pin(kind, &self.ran.ids, pinned, step);
        }
    }
}

/// An [`Open`] call of any type.
trait Parked: Send {
    /// Looks again. Gives the call back if it parks again.
    fn retry(self: Box<Self>, patient: bool, state: &mut State, step: &mut Step) -> Option<(Box<dyn Parked>, Park)>;
    fn abandon(self: Box<Self>, state: &mut State, step: &mut Step);
}

impl<O: Op, R: Reply<O::Output>> Parked for Open<O, R> {
    fn retry(
        mut self: Box<Self>,
        patient: bool,
        state: &mut State,
        step: &mut Step,
    ) -> Option<(Box<dyn Parked>, Park)> {
        self.ran.patient = patient;
        let look = tokens::authenticate(state, &self.credential, step).and_then(|caller| {
            self.op.authorize(state, &caller)?;
            self.look(state, &caller, step)
        });
        let outcome = match look {
            Ok(Look::Park(park)) => return Some((self, park)),
            Ok(Look::Answer(draft)) => Ok(draft),
            Err(problem) => Err(problem),
        };
        self.pin(false, state, step);
        self.answer(outcome, true, state, step);
        None
    }

    fn abandon(mut self: Box<Self>, state: &mut State, step: &mut Step) {
        self.pin(false, state, step);
        self.op.leave(&self.ran, state, step);
    }
}

struct Waiter {
    call: Box<dyn Parked>,
    wait: Wait,
}

/// What has a waiting call look again.
struct Wait {
    park: Park,
    until: Steady,
    /// The call is woken when its token changes.
    token: Option<Id>,
}

impl Wait {
    fn register(&self, id: WaitId, member: bool, step: &mut Step) {
        let Self { park, until, token } = self;
        let of_token = token.map(token_topic);
        park.topics.iter().flatten().chain(&of_token).for_each(|topic| step.topics.set(topic, id, member));
        let due = Some(Due::Steady(park.at.map_or(*until, |at| at.min(*until))));
        step.deadlines.shift(Alarm::Waiter(id), due.filter(|_| !member), due.filter(|_| member));
    }
}

#[derive(Default)]
pub struct Waiters {
    /// Boxed, since up to half of a map's places are empty.
    waiting: Map<WaitId, Box<Waiter>>,
    last_id: u64,
    /// The server is stopping, so nothing waits any more.
    draining: bool,
}

impl Waiters {
    pub fn count(&self) -> usize {
        self.waiting.len()
    }

    /// Whether a call with this wait may park. Asked before it runs, so that a refusal changes nothing.
    pub fn admit(&self, until: Steady, resumes: bool, caller: &Caller, step: &Step) -> Result<bool> {
        let patient = until > step.now() && !self.draining;
        let limit = step.limits.waiting_per_token;
        if patient && !resumes && caller.token.is_some_and(|token| step.topics.count(&token_topic(token)) >= limit) {
            let detail = format!("this token has {limit} waiting requests, the most allowed (--max-waiting-per-token)");
            return Err(Problem::new(Code::TooManyWaiting, detail));
        }
        Ok(patient)
    }

    /// Gives a call that has just run its first look.
    pub fn open<O: Op, R: Reply<O::Output>>(
        &mut self,
        mut call: Open<O, R>,
        caller: &Caller,
        until: Steady,
        state: &mut State,
        step: &mut Step,
    ) -> Option<WaitId> {
        let outcome = match call.look(state, caller, step) {
            Ok(Look::Answer(draft)) => Ok(draft),
            Err(problem) => Err(problem),
            Ok(Look::Park(park)) => {
                self.last_id += 1;
                let (id, wait) = (WaitId(self.last_id), Wait { park, until, token: caller.token });
                call.pin(true, state, step);
                wait.register(id, true, step);
                self.waiting.insert(id, Box::new(Waiter { call: Box::new(call), wait }));
                return Some(id);
            }
        };
        call.answer(outcome, false, state, step);
        None
    }

    /// Has a waiting call look again. Returns whether it still waits, for just what it did before.
    pub fn retry(&mut self, id: WaitId, state: &mut State, step: &mut Step) -> bool {
        let Some(mut waiter) = self.waiting.remove(&id) else { return false };
        let Waiter { call, mut wait } = *waiter;
        let Some((call, park)) = call.retry(wait.until > step.now() && !self.draining, state, step) else {
            wait.register(id, false, step);
            return false;
        };
        let unchanged = park == wait.park;
        if !unchanged {
            wait.register(id, false, step);
            wait.park = park;
            wait.register(id, true, step);
        }
        *waiter = Waiter { call, wait };
        self.waiting.insert(id, waiter);
        unchanged
    }

    /// Answers a waiting call as if its wait had run out.
    pub fn cut_short(&mut self, id: WaitId, state: &mut State, step: &mut Step) {
        let was_draining = std::mem::replace(&mut self.draining, true);
        self.retry(id, state, step);
        self.draining = was_draining;
    }

    /// Forgets a call whose client has gone.
    pub fn abandon(&mut self, id: WaitId, state: &mut State, step: &mut Step) {
        let Some(waiter) = self.waiting.remove(&id) else { return };
        waiter.wait.register(id, false, step);
        waiter.call.abandon(state, step);
    }

    /// Ends all waiting, now and for good. Returns the calls that are to be answered.
    pub fn drain(&mut self) -> Vec<WaitId> {
        self.draining = true;
        let mut ids: Vec<_> = self.waiting.keys().copied().collect();
        ids.sort();
        ids
    }
}

fn token_topic(token: Id) -> Topic {
    Topic::Of(Subject::Token(token))
}
