//! The rule behind a call.

use anteroom_api::{Code, Duration, Id, MAX_WAIT, Problem, Version, Watch, tokens::Grant};

use super::{Caller, Draft, Kind, Limits, Result, Steady, Step, Topic, limits::in_range};
use crate::state::State;

/// What the core does for one call. The methods are called in the order in which they stand here.
///
/// There is no rollback: a method that returns an error must not have changed anything.
pub trait Op: Send + 'static {
    type Output: Send + 'static;

    /// The kind of the records in [`Ran::ids`], if they must be kept while the call waits or may be repeated.
    const MAKES: Option<Kind> = None;

    /// How long the answer may be held.
    fn wait(&self) -> Option<Duration> {
        None
    }

    /// Whether this goes on with a wait that was admitted before, and so is not refused for waiting.
    fn resumes(&self) -> bool {
        false
    }

    /// Checks whatever needs no state. Runs outside the lock.
    fn check(&self, _limits: &Limits) -> Result<()> {
        Ok(())
    }

    /// Refuses a caller without the right. Asked again before each `look`, since rights may change during a wait.
    ///
    /// The default is for the calls that the server makes by itself.
    fn authorize(&self, _state: &State, caller: &Caller) -> Result<()> {
        caller.require_grant(&Grant::Admin)
    }

    /// Comes in place of all that follows, where the caller has the right but there is no room for the call to wait.
    fn turned_away(&self, _state: &mut State, _step: &mut Step) {}

    /// Changes state, once. A repeat under an idempotency key skips this.
    fn run(&mut self, _state: &mut State, _caller: &Caller, _step: &mut Step) -> Result<Ran> {
        Ok(Ran::default())
    }

    /// Starts what holds only while the request is open, such as a client being present.
    fn enter(&mut self, _ran: &Ran, _state: &mut State, _step: &mut Step) {}

    /// Answers, or while [`Ran::patient`] parks until there is reason to look again.
    fn look(
        &mut self,
        ran: &mut Ran,
        state: &mut State,
        caller: &Caller,
        step: &mut Step,
    ) -> Result<Look<Self::Output>>;

    /// Undoes `enter`, once the call is answered or its client has gone.
    fn leave(&mut self, _ran: &Ran, _state: &mut State, _step: &mut Step) {}
}

/// Everything about a call that can be checked without state.
pub fn check<O: Op>(op: &O, limits: &Limits) -> Result<()> {
    in_range("wait", op.wait(), Duration::ZERO..=MAX_WAIT)?;
    op.check(limits)
}

/// What `run` leaves for `look`.
#[derive(Debug, Default)]
pub struct Ran {
    /// The records that the answer is about.
    pub ids: Vec<Id>,
    pub created: bool,
    /// The call was accepted but delivers nothing, which its answer should say.
    pub in_vain: bool,
    /// Made by this call, and shown in its answer alone.
    pub secret: Option<String>,
    /// Whether there is time left to wait.
    pub patient: bool,
    /// How many of `ids` have been seen settled.
    settled: usize,
}

impl Ran {
    pub fn of(ids: Vec<Id>, created: bool) -> Self {
        Self { ids, created, ..Self::default() }
    }

    pub fn in_vain_if(self, in_vain: bool) -> Self {
        Self { in_vain, ..self }
    }

    pub fn showing(self, secret: Option<String>) -> Self {
        Self { secret, ..self }
    }

    /// Parks a call that made records on the first of them that is not settled.
    pub fn await_all(&mut self, is_settled: impl Fn(Id) -> bool) -> Option<Park> {
        if !self.patient {
            return None;
        }
        self.settled += self.ids[self.settled..].iter().take_while(|id| is_settled(**id)).count();
        self.ids.get(self.settled).map(|id| Park::on(Topic::Record(*id)))
    }

    /// Parks a call that reads a record until it is settled, or with `after` until its version differs.
    pub fn watch(&self, watch: &Watch, id: Id, version: Version, is_settled: bool) -> Option<Park> {
        let holds = watch.after.map_or(!is_settled, |after| after == version);
        (self.patient && holds).then(|| Park::on(Topic::Record(id)))
    }
}

/// A record that this call made earlier has been deleted since.
pub fn gone(noun: &str, id: Id) -> Problem {
    Problem::new(Code::Gone, format!("{noun} `{id}` was made by this request, and has been deleted since"))
}

pub enum Look<A> {
    Answer(Draft<A>),
    Park(Park),
}

impl<A> Look<A> {
    /// An answer without payloads.
    pub fn answer(answer: A) -> Result<Self> {
        Ok(Self::Answer(answer.into()))
    }
}

/// When a waiting call looks again.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Park {
    pub topics: [Option<Topic>; 2],
    /// Even if no topic is woken.
    pub at: Option<Steady>,
}

impl Park {
    pub fn on(topic: Topic) -> Self {
        Self { topics: [Some(topic), None], at: None }
    }

    pub fn or_on(self, topic: Option<Topic>) -> Self {
        let [first, _] = self.topics;
        Self { topics: [first, topic], ..self }
    }

    pub fn or_at(self, at: Option<Steady>) -> Self {
        Self { at, ..self }
    }
}
