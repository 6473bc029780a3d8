//! Calls that are open: each is a registration on its topics and in the deadline index, never a thread.

use anteroom_api::{Code, Id, Problem};

use super::{Draft, Due, Look, Map, Op, Park, Ran, Result, Steady, Step, Topic, deadlines::Alarm};
use crate::{
    state::State,
    subject::Subject,
    tokens::{self, Caller, Credential},
};

/// Names a waiting call. Earlier calls have lower numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WaitId(u64);

/// Takes a call's outcome once everything that it shows is durable. Dropped uncalled if that commit fails.
pub trait Reply<A>: FnOnce(Result<Draft<A>>) + Send + 'static {}

impl<A, F: FnOnce(Result<Draft<A>>) + Send + 'static> Reply<A> for F {}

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
    park: Park,
    until: Steady,
    /// The call is woken when its token changes.
    token: Option<Id>,
}

fn register(id: WaitId, park: &Park, until: Steady, member: bool, step: &mut Step) {
    park.topics.iter().flatten().for_each(|topic| step.topics.set(topic, id, member));
    let due = Some(Due::Steady(park.at.map_or(until, |at| at.min(until))));
    step.deadlines.shift(Alarm::Waiter(id), due.filter(|_| !member), due.filter(|_| member));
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
                let (id, token) = (WaitId(self.last_id), caller.token);
                call.pin(true, state, step);
                register(id, &park, until, true, step);
                token.into_iter().for_each(|token| step.topics.set(&token_topic(token), id, true));
                self.waiting.insert(id, Box::new(Waiter { call: Box::new(call), park, until, token }));
                return Some(id);
            }
        };
        call.answer(outcome, false, state, step);
        None
    }

    /// Has a waiting call look again. Returns whether it still waits, for just what it did before.
    pub fn retry(&mut self, id: WaitId, state: &mut State, step: &mut Step) -> bool {
        let Some(mut waiter) = self.waiting.remove(&id) else { return false };
        let Waiter { call, park: before, until, token } = *waiter;
        let Some((call, park)) = call.retry(until > step.now() && !self.draining, state, step) else {
            register(id, &before, until, false, step);
            token.into_iter().for_each(|token| step.topics.set(&token_topic(token), id, false));
            return false;
        };
        let unchanged = park == before;
        if !unchanged {
            register(id, &before, until, false, step);
            register(id, &park, until, true, step);
        }
        *waiter = Waiter { call, park, until, token };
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
        let Some(Waiter { call, park, until, token }) = self.waiting.remove(&id).map(|waiter| *waiter) else { return };
        register(id, &park, until, false, step);
        token.into_iter().for_each(|token| step.topics.set(&token_topic(token), id, false));
        call.abandon(state, step);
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
