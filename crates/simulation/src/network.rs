//! Calls on their way to the engine and back. They are delayed, lost, repeated and hung up on, and all are recorded.

use std::{pin::pin, rc::Rc, sync::Arc};

use anteroom_api::{Call, Code, Problem};
use anteroom_core::{Credential, IdempotencyKey, Op, TokenHash};
use anteroom_server::engine::Engine;
use futures_util::future::{Either, LocalBoxFuture, select};
use serde::Serialize;
use serde_json::Value;

use crate::{
    dice::{percent, spread},
    machine,
    model::{self, Outcome, Request},
    scheduler::{self, MILLISECOND, SECOND, sleep},
    world::world,
};

/// The longest that the copy of a request is on its way.
pub const LATEST_COPY: u64 = 5 * SECOND;

/// Whether the call is parked, and its answer.
type Submitted = (bool, LocalBoxFuture<'static, Result<Value, Problem>>);
type Submit = dyn Fn(&Arc<Engine>, Credential, Option<IdempotencyKey>) -> Result<Submitted, Problem>;

#[derive(Clone)]
pub struct Token {
    pub id: String,
    pub secret: String,
}

/// A request that is sent once it is awaited. That gives the answer, or `null` if it was refused or given up on.
pub struct Ask {
    request: Request,
    credential: Credential,
    /// The server's own workers have no network to cross, and do not give up.
    is_own: bool,
    submit: Rc<Submit>,
}

/// A call of the API. It is about its first parameter.
pub fn ask<C: Call + Clone + Op<Output = C::Answer>>(params: &[&str], query: &str, body: Value) -> Ask {
    let text = if body.is_null() { "{}".to_owned() } else { body.to_string() };
    let parts = (serde_urlencoded::from_str(query).unwrap(), serde_json::from_str(&text).unwrap());
    let call = C::assemble(params, parts.0, parts.1).unwrap();
    let mut ask = own(C::NAME, params.first().unwrap_or(&""), body, move || call.clone(), show);
    (ask.is_own, ask.request.query) = (false, query.to_owned());
    ask
}

/// A call that the server makes itself. `body` describes it to the model.
pub fn own<O: Op>(
    name: &'static str,
    about: &str,
    body: Value,
    make: impl Fn() -> O + 'static,
    show: fn(O::Output) -> Value,
) -> Ask {
    let submit = move |engine: &Arc<Engine>, credential, key| -> Result<Submitted, Problem> {
        let pending = engine.submit(anteroom_core::Request { op: make(), credential, key })?;
        Ok((pending.is_parked(), Box::pin(async move { Ok(show(pending.answer().await?.answer)) })))
    };
    let request = Request { name, about: about.to_owned(), body, number: world().moment().order, ..Request::default() };
    Ask { request, credential: Credential::Admin, is_own: true, submit: Rc::new(submit) }
}

pub fn show(answer: impl Serialize) -> Value {
    serde_json::to_value(answer).unwrap()
}

impl Ask {
    pub fn about(mut self, name: &str) -> Self {
        name.clone_into(&mut self.request.about);
        self
    }

    /// For a call whose first parameter is a lease of `job`.
    pub fn on_job(mut self, job: &str) -> Self {
        self.request.lease = std::mem::replace(&mut self.request.about, job.to_owned());
        self
    }

    pub fn keyed(mut self, has_key: bool) -> Self {
        self.request.has_key = has_key;
        self
    }

    pub fn by(mut self, token: Option<Token>) -> Self {
        if let Some(Token { id, secret }) = token {
            self.credential = Credential::parse(&secret, TokenHash::of(&secret), false).unwrap().1;
            self.request.token = Some(id);
        }
        self
    }
}

impl IntoFuture for Ask {
    type Output = Rc<Value>;
    type IntoFuture = LocalBoxFuture<'static, Rc<Value>>;

    fn into_future(self) -> Self::IntoFuture {
        let Self { request, credential, is_own, submit } = self;
        Box::pin(Sending { request: Rc::new(request), credential, is_own, submit }.until_answered())
    }
}

#[derive(Clone)]
struct Sending {
    request: Rc<Request>,
    credential: Credential,
    is_own: bool,
    submit: Rc<Submit>,
}

impl Sending {
    fn meets(&self, fault: &'static str) -> bool {
        let world = world();
        let strikes = !self.is_own && world.strikes(world.plan.faults.network);
        if strikes {
            world.note(fault);
        }
        strikes
    }

    async fn until_answered(self) -> Rc<Value> {
        loop {
            if self.meets("repeated request") {
                let copy = self.clone();
                scheduler::spawn(async move {
                    sleep(spread(LATEST_COPY)).await;
                    copy.deliver().await;
                });
            }
            if world().is_stormy.get() {
                sleep(spread(20 * MILLISECOND)).await;
            }
            let outcome = if self.meets("lost request") { Outcome::Unknown } else { self.deliver().await };
            match outcome {
                Outcome::Unknown => {}
                _ if self.meets("lost answer") => {}
                Outcome::Answered(answer) => return answer,
                Outcome::Refused(_) => break,
            }
            if !self.is_own && world().is_stormy.get() && percent(15) {
                break;
            }
            sleep(spread(2 * SECOND)).await;
            machine::await_server().await;
        }
        Rc::default()
    }

    async fn deliver(&self) -> Outcome {
        let (world, request) = (world(), &self.request);
        let Some(server) = machine::server() else { return Outcome::Unknown };
        let key = request.has_key.then(|| IdempotencyKey::new(&self.credential, &request.number.to_string(), "", b""));
        let sent = world.moment();
        let (is_parked, answer) = match (self.submit)(&server.engine, self.credential, key) {
            Ok(submitted) => submitted,
            Err(problem) if problem.code == Code::Unavailable => return Outcome::Unknown,
            Err(problem) => panic!("{request} was not taken: {problem}"),
        };
        let (number, waits) = (world.history.borrow().calls.len(), if is_parked { " waits" } else { "" });
        world.say(format_args!("#{number} {request}{waits}"));
        let (request, outcome) = (Rc::clone(request), Outcome::Unknown);
        let call = model::Call { number, request, sent, is_parked, closed: model::Moment::NEVER, outcome };
        world.history.borrow_mut().calls.push(call);
        if number >= world.plan.calls && world.is_stormy.replace(false) {
            world.say(format_args!("-- the faults stop"));
        }

        let patience = self.meets("disconnect").then(|| spread(if is_parked { 4 * SECOND } else { MILLISECOND }));
        let line_breaks = async {
            match patience {
                Some(micros) => _ = server.death.run_until_cancelled(sleep(micros)).await,
                None => server.death.cancelled().await,
            }
        };
        let outcome = match select(pin!(line_breaks), answer).await {
            Either::Right((Ok(answer), _)) => Outcome::Answered(Rc::new(answer)),
            Either::Right((Err(problem), _)) if problem.code != Code::OutcomeUnknown => {
                Outcome::Refused(problem.code.as_str())
            }
            _ => Outcome::Unknown,
        };
        world.say(format_args!("#{number} => {outcome}"));
        let call = &mut world.history.borrow_mut().calls[number];
        (call.closed, call.outcome) = (world.moment(), outcome.clone());
        outcome
    }
}
