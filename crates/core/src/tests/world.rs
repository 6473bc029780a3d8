//! A namespace on a virtual clock and a log in memory, driven by requests as they are written in the manual.

use std::sync::{Arc, mpsc};

use anteroom_api::{Call, Duration, NamespacedCalls, Problem, Timestamp, parse};
use serde::Serialize;
pub use serde_json::{Value, json};

use super::disk::Disk;
use crate::{
    Core, Credential, IdempotencyKey, Limits, Loader, Now, Op, Request, Source, TokenHash, WaitId, base::Step,
    state::State,
};

/// 2027-01-01T00:00:00Z.
const START_MICROS: i64 = 1_798_761_600_000_000;

pub struct World {
    pub core: Core,
    pub disk: Disk,
    /// Who makes the next calls.
    pub credential: Credential,
    /// The idempotency key of the next call.
    pub key: Option<&'static str>,
    /// Whether each call is committed at once. Otherwise they gather until [`Self::commit`].
    pub commits_each_call: bool,
    /// How many payloads could not be read for an answer.
    pub damaged: usize,
    limits: Arc<Limits>,
    now: Now,
}

type Outcome = Result<Value, Problem>;
type Finish = Box<dyn FnOnce(&Disk) -> (Outcome, Vec<Source>) + Send>;

/// A request that may not have been answered yet.
pub struct Open {
    answer: mpsc::Receiver<Finish>,
    waiter: Option<WaitId>,
}

pub fn duration(text: &str) -> Duration {
    text.parse().unwrap()
}

/// A string field of an answer.
pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("{value} is not a string")).to_owned()
}

/// One field of each item of an array.
pub fn each(items: &Value, field: &str) -> Value {
    items
        .as_array()
        .unwrap_or_else(|| panic!("{items} is not an array"))
        .iter()
        .map(|item| item[field].clone())
        .collect()
}

impl World {
    pub fn new() -> Self {
        Self::with(Limits::default())
    }

    pub fn with(limits: Limits) -> Self {
        let (limits, now) = (Arc::new(limits), Now { wall_micros: START_MICROS, steady_micros: 0 });
        let core = load(&Disk::default(), &limits, now).finish(now);
        Self {
            core,
            disk: Disk::default(),
            credential: Credential::Admin,
            key: None,
            commits_each_call: true,
            damaged: 0,
            limits,
            now,
        }
    }

    /// Sends a request such as `POST /v1/queues/mail/claim?wait=5s`. A null body is an empty one.
    pub fn open(&mut self, line: &str, body: Value) -> Open {
        let (method, target) = line.split_once(' ').unwrap();
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let body = if body.is_null() { String::new() } else { body.to_string() };
        <NamespacedCalls as Routed>::send(self, &Line { method, path, query, body: &body }).expect("no such route")
    }

    /// Makes a call that may have no route.
    pub fn submit<O: Op>(&mut self, op: O, key: Option<IdempotencyKey>, show: fn(O::Output) -> Value) -> Open {
        let (sender, answer) = mpsc::channel::<Finish>();
        let reply = move |outcome: Result<crate::Draft<O::Output>, Problem>| {
            let _ = sender.send(Box::new(move |disk| match outcome {
                Ok(draft) => {
                    let payloads = draft.blobs().map(|blob| disk.read(blob)).collect();
                    let (answer, damaged) = draft.finish(payloads);
                    (answer.map(show).ok_or_else(|| Problem::new(anteroom_api::Code::Damaged, "")), damaged)
                }
                Err(problem) => (Err(problem), Vec::new()),
            }));
        };
        let waiter = match crate::check(&op, &self.limits) {
            Ok(()) => self.core.apply(self.now, Request { op, credential: self.credential, key }, reply),
            Err(problem) => {
                reply(Err(problem));
                None
            }
        };
        if self.commits_each_call {
            self.commit();
        }
        Open { answer, waiter }
    }

    /// Like [`Self::submit`], for an answer without payloads. `None` means that it would wait.
    pub fn ask<O: Op>(&mut self, op: O) -> Option<Result<O::Output, Problem>> {
        let (sender, answer) = mpsc::channel();
        let reply =
            move |outcome: Result<crate::Draft<O::Output>, _>| drop(sender.send(outcome.map(|draft| draft.answer)));
        let waiter = self.core.apply(self.now(), Request { op, credential: self.credential, key: None }, reply);
        waiter.into_iter().for_each(|waiter| self.core.abandon(self.now(), waiter));
        self.commit();
        answer.try_recv().ok()
    }

    /// Makes a call of the server's own.
    #[track_caller]
    pub fn own<O: Op>(&mut self, op: O) -> O::Output {
        self.acting_as(Credential::Admin, |world| world.ask(op)).expect("it waits").unwrap()
    }

    /// The outcome of an open request, if it has come.
    pub fn poll(&mut self, open: &Open) -> Option<Outcome> {
        let (outcome, damaged) = open.answer.try_recv().ok()?(&self.disk);
        if !damaged.is_empty() {
            self.damaged += damaged.len();
            self.core.report_damage(self.now, &damaged);
            self.commit();
        }
        Some(outcome)
    }

    #[track_caller]
    pub fn answer(&mut self, open: &Open) -> Value {
        self.poll(open).expect("the request still waits").unwrap()
    }

    pub fn is_waiting(&mut self, open: &Open) -> bool {
        self.poll(open).is_none()
    }

    pub fn disconnect(&mut self, open: Open) {
        self.core.abandon(self.now, open.waiter.expect("the request never waited"));
        self.commit();
    }

    #[track_caller]
    pub fn request(&mut self, line: &str, body: Value) -> Outcome {
        let open = self.open(line, body);
        self.poll(&open).expect("the request waits")
    }

    #[track_caller]
    pub fn ok(&mut self, line: &str, body: Value) -> Value {
        self.request(line, body).unwrap()
    }

    #[track_caller]
    pub fn get(&mut self, target: &str) -> Value {
        self.ok(&format!("GET {target}"), Value::Null)
    }

    /// The code with which a request is refused.
    #[track_caller]
    pub fn refusal(&mut self, line: &str, body: Value) -> &'static str {
        self.request(line, body).unwrap_err().code.as_str()
    }

    /// Issues a token as the present caller. Returns its id and its credential.
    pub fn issue(&mut self, token: Value) -> (String, Credential) {
        let token = self.ok("POST /v1/tokens", token);
        let secret = text(&token["token"]);
        (text(&token["id"]), Credential::parse(&secret, TokenHash::of(&secret), false).unwrap().1)
    }

    /// Does something as another caller.
    pub fn acting_as<T>(&mut self, credential: Credential, act: impl FnOnce(&mut Self) -> T) -> T {
        let before = std::mem::replace(&mut self.credential, credential);
        let outcome = act(self);
        self.credential = before;
        outcome
    }

    /// Stores what has gathered, with as much cleaning as is owed, as the committer does.
    pub fn commit(&mut self) {
        while self.round(false) {}
    }

    /// Cleans until the log is within its budget, as an idle committer does.
    pub fn clean(&mut self) {
        while self.core.needs_cleaning() || self.core.has_writes() {
            self.round(true);
        }
    }

    /// One step of cleaning and one commit. Returns whether the cleaner is behind.
    pub fn round(&mut self, idle: bool) -> bool {
        let cleaning = self.core.clean(idle);
        self.core.take_batches().into_iter().for_each(|batch| self.disk.store(batch));
        let payloads = cleaning.moves.iter().map(|moved| self.disk.read(moved.blob)).collect();
        self.core.relocate(&cleaning.moves, payloads);
        cleaning.behind
    }

    /// Lets time pass, stopping at each deadline on the way.
    pub fn pass(&mut self, period: &str) {
        let until = self.now.steady_micros + 1000 * duration(period).millis() as i64;
        loop {
            self.core.tick(self.now);
            self.commit();
            let next =
                self.core.step.deadlines.soonest(&self.core.step.clock).map_or(i64::MAX, |(_, micros)| micros.max(0));
            if next > 0 && self.now.steady_micros == until {
                return;
            }
            self.jump(next.min(until - self.now.steady_micros));
        }
    }

    /// Moves both clocks without letting the core notice.
    pub fn jump(&mut self, micros: i64) {
        self.now = Now { wall_micros: self.now.wall_micros + micros, steady_micros: self.now.steady_micros + micros };
    }

    /// Steps the wall clock alone, as an operator or a time service does.
    pub fn step_wall_clock(&mut self, seconds: i64) {
        self.now.wall_micros += seconds * 1_000_000;
        self.pass("0s");
    }

    pub fn now(&self) -> Now {
        self.now
    }

    pub fn time(&self) -> Timestamp {
        Timestamp(self.now.wall_micros / 1000)
    }

    /// Kills the server, and starts it again after `downtime`. What was not committed is lost.
    pub fn restart_after(&mut self, downtime: &str) {
        self.jump(1000 * duration(downtime).millis() as i64);
        self.now.steady_micros = 0;
        self.core = load(&self.disk, &self.limits, self.now).finish(self.now);
        self.pass("0s");
    }

    /// Loads the log again without ending the process, as after a failed commit. Meanwhile the wall clock steps.
    pub fn reload_across_step(&mut self, seconds: i64) {
        self.now.wall_micros += seconds * 1_000_000;
        self.core = self.loader(&self.disk).continuing(Some(self.core.clock_origin())).finish(self.now);
        self.pass("0s");
    }

    pub fn restart(&mut self) {
        self.restart_after("0s");
    }

    /// What a restart would load, before any rule has run on it.
    pub fn replayed(&self) -> (State, Step) {
        self.loader(&self.disk).index(self.now)
    }

    pub fn loader(&self, disk: &Disk) -> Loader {
        load(disk, &self.limits, self.now)
    }
}

impl Drop for World {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            super::transfer::assert_survives_transfer(self);
        }
    }
}

fn load(disk: &Disk, limits: &Arc<Limits>, now: Now) -> Loader {
    let mut seed = [0; 32];
    seed[..8].copy_from_slice(&disk.seq.to_le_bytes());
    let mut loader = Loader::new("default".parse().unwrap(), Arc::clone(limits), now, seed);
    for (seq, changes) in &disk.commits {
        loader.replay(*seq, changes).unwrap();
    }
    loader
}

struct Line<'a> {
    method: &'a str,
    path: &'a str,
    query: &'a str,
    body: &'a str,
}

trait Routed {
    fn send(world: &mut World, line: &Line<'_>) -> Option<Open>;
}

impl Routed for () {
    fn send(_: &mut World, _: &Line<'_>) -> Option<Open> {
        None
    }
}

impl<A: Routed, B: Routed> Routed for (A, B) {
    fn send(world: &mut World, line: &Line<'_>) -> Option<Open> {
        A::send(world, line).or_else(|| B::send(world, line))
    }
}

impl<C: Call + Op<Output = C::Answer>> Routed for (C,) {
    fn send(world: &mut World, line: &Line<'_>) -> Option<Open> {
        let segments = || C::PATH.split('/').zip(line.path.split('/'));
        let fits = C::PATH.split('/').count() == line.path.split('/').count()
            && segments().all(|(own, given)| own == given || own.starts_with('{'));
        if !fits || C::METHOD != line.method {
            return None;
        }
        let params: Vec<_> = segments().filter(|(own, _)| own.starts_with('{')).map(|(_, given)| given).collect();
        let key =
            world.key.take().map(|key| IdempotencyKey::new(&world.credential, key, line.path, line.body.as_bytes()));
        Some(match parse::call::<C>(&params, line.query, line.body.as_bytes()) {
            Ok(call) => world.submit(call, key, show),
            Err(problem) => {
                let (sender, answer) = mpsc::channel::<Finish>();
                sender.send(Box::new(|_| (Err(problem), Vec::new()))).unwrap();
                Open { answer, waiter: None }
            }
        })
    }
}

fn show(answer: impl Serialize) -> Value {
    serde_json::to_value(answer).unwrap()
}

/// Shorthands for queues, which stories of every noun need.
impl World {
    /// Returns the job's id.
    #[track_caller]
    pub fn put(&mut self, queue: &str, job: Value) -> String {
        text(&self.ok(&format!("POST /v1/queues/{queue}/jobs"), job)["id"])
    }

    /// Returns the array of jobs.
    #[track_caller]
    pub fn claim(&mut self, queue: &str, claim: Value) -> Value {
        self.ok(&format!("POST /v1/queues/{queue}/claim"), claim)["jobs"].take()
    }

    /// The payloads of all jobs that can be claimed now.
    #[track_caller]
    pub fn claim_payloads(&mut self, queue: &str) -> Value {
        each(&self.claim(queue, json!({"max": 1000})), "payload")
    }

    /// Sends `heartbeat`, `complete`, `fail` or `release` for a claimed job. A refusal is its code.
    #[track_caller]
    pub fn report(&mut self, job: &Value, verb: &str, body: Value) -> Result<Value, &'static str> {
        self.request(&format!("POST /v1/leases/{}/{verb}", text(&job["lease"])), body).map_err(|why| why.code.as_str())
    }

    #[track_caller]
    pub fn job(&mut self, id: &str) -> Value {
        self.get(&format!("/v1/jobs/{id}"))
    }
}
