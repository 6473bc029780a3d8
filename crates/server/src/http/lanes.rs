//! What an overloaded server does with each kind of call: new work is refused, and holds up nothing that was accepted.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use anteroom_api::{
    Call, Code, Problem, Success,
    mailboxes::ReadMessages,
    pools::{ConfirmTicket, RenewTicket},
    queues::RenewLease,
    schedules::SetSchedule,
};
use anteroom_core::Request;
use futures_util::TryFutureExt;
use http::Method;

use super::{
    Admitted,
    routes::{self, Answering},
};

/// So many may always wait, however slow the disk is: a client with a modest pool of connections is never refused.
const SHORT_LINE: usize = 128;
/// Beyond those, a line takes as many as it serves in this time.
const FAIR_WAIT: Duration = Duration::from_secs(1);
/// Whoever was let in on too good a guess is refused after this.
const LONGEST_WAIT: Duration = Duration::from_secs(2);

/// A token's calls take their turns in each lane apart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lane {
    NewWork,
    Heartbeats,
    Reads,
    /// Claims, acknowledgements, settings and whatever else moves accepted work along.
    Progress,
}

impl Lane {
    pub const COUNT: usize = 4;

    pub fn of<C: Call>() -> Self {
        match C::NAME {
            RenewLease::NAME | RenewTicket::NAME | ConfirmTicket::NAME => Self::Heartbeats,
            ReadMessages::NAME => Self::Progress,
            SetSchedule::NAME => Self::NewWork,
            _ if C::SUCCESS == Success::Creates => Self::NewWork,
            _ if C::METHOD == Method::GET => Self::Reads,
            _ => Self::Progress,
        }
    }
}

/// Keeps a line of new work as short as its speed calls for.
#[derive(Default)]
pub struct Door {
    waiting: AtomicUsize,
    /// How many may wait.
    most: AtomicUsize,
}

/// Leaves the count also when the client leaves.
struct Waiter<'a>(&'a AtomicUsize);

impl Drop for Waiter<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}

impl Door {
    /// Waits for `turn`, unless that would take too long.
    pub async fn pass(&self, turn: impl Future<Output = ()>) -> Result<(), Problem> {
        let (ahead, _waiter) = (self.waiting.fetch_add(1, Relaxed), Waiter(&self.waiting));
        if ahead == 0 {
            self.most.store(usize::MAX, Relaxed);
        } else if ahead >= self.most.load(Relaxed) {
            return Err(overloaded());
        }
        let came = Instant::now();
        if ahead < SHORT_LINE {
            turn.await;
        } else if tokio::time::timeout(LONGEST_WAIT, turn).await.is_err() {
            self.most.store(SHORT_LINE, Relaxed);
            return Err(overloaded());
        }
        // A short wait says little about the line's speed, and is no reason to refuse anybody.
        let waited = came.elapsed();
        let most = if waited < FAIR_WAIT / 4 {
            usize::MAX
        } else {
            (ahead as f64 / waited.div_duration_f64(FAIR_WAIT)) as usize
        };
        self.most.store(most.max(SHORT_LINE), Relaxed);
        Ok(())
    }
}

fn overloaded() -> Problem {
    Problem::new(Code::Overloaded, "this token sends new work faster than it can be stored; nothing was changed")
}

/// A ticket's heartbeat counts even where there is no room for it to wait.
pub fn renew_ticket(request: &Admitted<'_>) -> Result<Answering, Problem> {
    let mut op: RenewTicket = routes::read_call(request)?;
    op.query.wait = None;
    let (engine, credential) = (Arc::clone(request.engine), request.credential);
    let count = move |refusal: &Problem| {
        if matches!(refusal.code, Code::Overloaded | Code::TooManyWaiting) {
            drop(engine.submit(Request { op, credential, key: None }));
        }
    };
    match routes::submit::<RenewTicket>(request) {
        Ok(answering) => Ok(Box::pin(answering.inspect_err(count))),
        refused => refused.inspect_err(count),
    }
}
