//! The engine: a mutex around one namespace's core, a committer, and a timer.
//!
//! A call takes the lock, steps the core, and waits for its answer, which the committer sends once everything before it
//! is durable. While one commit syncs, the next gathers.

mod committer;
mod host;
mod pending;
mod recent_packs;
mod refill;
mod shared;
mod stalls;
#[cfg(test)]
pub mod tests;
mod timer;

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Instant,
};

use anteroom_api::{Code, Name, Problem};
use anteroom_core::{Answer, Batch, ClockOrigin, Core, Credential, Importer, Loader, Now, Op, Request};
use anteroom_store::{Commit, Head, Log, StoreError};
pub(crate) use host::wall_now;
pub use host::{Host, Simulator};
use parking_lot::{Condvar, Mutex};
pub(crate) use pending::read_payloads;
pub use pending::{Answered, Pending};
pub use shared::Shared;
use tokio::sync::{Notify, oneshot};
use tokio_util::sync::CancellationToken;

use self::{committer::Committer, stalls::Awaited};
use crate::{blocking::blocking, files::Home};

/// One namespace, loaded.
pub struct Engine {
    pub(crate) name: Name,
    pub(crate) shared: Arc<Shared>,
    /// Cancelled when the server stops, or the namespace is deleted.
    pub(crate) closing: CancellationToken,
    log: Arc<dyn Log>,
    inner: Mutex<Inner>,
    /// Where the log stands. Only the committer uses it, and an import holds it to keep the committer out.
    head: Mutex<Head>,
    /// Names the present load, uniquely in this process. What was learnt under another is void.
    load: AtomicU64,
    /// The round that the committer is in.
    storing: Awaited,
    wake_committer: Condvar,
    wake_timer: Notify,
}

struct Inner {
    /// `None` after a failed commit or a panic, until memory and store agree again.
    core: Option<Box<Core>>,
    /// Of the last core, unless the log has since been filled with records that bring their own clock.
    clock_origin: Option<ClockOrigin>,
    committer: Committer,
    /// A task is on its way to rouse the committer.
    is_scheduled: bool,
    /// When the timer will next look.
    timer_at: Option<Instant>,
    /// What the core is counted as in the server's memory budget.
    counted_bytes: usize,
    disk_full: bool,
    closed: bool,
}

impl Engine {
    /// Replays the log. Blocks.
    pub fn load(log: Arc<dyn Log>, name: Name, shared: Arc<Shared>) -> Result<Arc<Self>, StoreError> {
        let (core, head) = replay(&*log, &name, &shared, None)?;
        let disk_full = shared.is_disk_full(&*log);
        let (clock_origin, core, committer) = (Some(core.clock_origin()), Some(core), Committer::Absent);
        Ok(Arc::new(Self {
            inner: Mutex::new(Inner {
                core,
                clock_origin,
                committer,
                is_scheduled: false,
                timer_at: None,
                counted_bytes: 0,
                disk_full,
                closed: false,
            }),
            head: Mutex::new(head),
            load: AtomicU64::new(shared.next_load()),
            closing: shared.stopping.child_token(),
            storing: Awaited::nothing(),
            wake_committer: Condvar::new(),
            wake_timer: Notify::new(),
            name,
            shared,
            log,
        }))
    }

    /// Sets the timer going.
    pub fn start(self: &Arc<Self>) {
        self.shared.host.spawn(Arc::clone(self).keep_time());
    }

    /// Makes a call. It has taken effect when this returns, whatever becomes of the [`Pending`] answer.
    pub fn submit<O: Op>(self: &Arc<Self>, request: Request<O>) -> Result<Pending<O::Output>, Problem> {
        anteroom_core::check(&request.op, &self.shared.limits)?;
        let (sender, receiver) = oneshot::channel();
        let reply = move |outcome| drop(sender.send(outcome));
        let (waiter, load) =
            self.step(|core, now| (core.apply(now, request, reply), self.load.load(Ordering::Relaxed)))?;
        Ok(Pending::new(Arc::clone(self), receiver, waiter, load))
    }

    /// Tells the core of a call that was refused for want of room to wait.
    pub(crate) fn turn_away<O: Op>(self: &Arc<Self>, request: &Request<O>) {
        // The caller is refused either way.
        let _ = self.step(|core, now| core.turn_away(now, request));
    }

    /// Makes a call of the server's own.
    pub(crate) async fn call<O: Op>(self: &Arc<Self>, op: O) -> Result<O::Output, Problem> {
        let pending = self.submit(Request { op, credential: Credential::Admin, key: None })?;
        Ok(pending.answer().await?.answer)
    }

    pub(crate) fn authenticate(self: &Arc<Self>, credential: &Credential) -> Result<(), Problem> {
        self.step(|core, now| core.authenticate(now, credential))?
    }

    /// How many records the namespace holds.
    pub fn records(self: &Arc<Self>) -> Result<usize, Problem> {
        self.step(|core, _| core.size().0)
    }

    /// Answers every waiting call, and lets none wait again.
    pub fn drain(self: &Arc<Self>) {
        // Without a core nothing waits.
        let _ = self.step(Core::drain);
    }

    /// Stores what is left, and takes no more calls.
    pub(crate) async fn close(self: &Arc<Self>) {
        self.closing.cancel();
        self.drain();
        let engine = Arc::clone(self);
        blocking(move || engine.retire_committer()).await;
    }

    /// Takes no more calls, and drops whatever is not yet stored or answered.
    pub(crate) async fn discard(self: &Arc<Self>) {
        self.closing.cancel();
        let engine = Arc::clone(self);
        blocking(move || {
            let stale = engine.inner.lock().core.take();
            drop(stale);
            engine.retire_committer();
        })
        .await;
    }

    /// Whether no other node can have taken the namespace over. To be asked just before acting on the outside world.
    pub(crate) fn is_held(&self) -> bool {
        self.log.is_held()
    }

    /// Where its documents' files are. That changes only while it has no records.
    pub(crate) fn home(&self) -> Home {
        Home { namespace: self.name.clone(), generation: self.log.generation() }
    }

    pub(crate) fn log(&self) -> &dyn Log {
        &*self.log
    }

    /// Runs `work` on the core, and then has its effects stored and its deadlines kept.
    fn step<T>(self: &Arc<Self>, work: impl FnOnce(&mut Core, Now) -> T) -> Result<T, Problem> {
        let mut inner = self.inner.lock();
        let (room, closed) = (self.shared.room(inner.disk_full), inner.closed || !self.is_held());
        let Some(core) = inner.core.as_deref_mut().filter(|_| !closed) else {
            return Err(unavailable(room.disk_full && !closed));
        };
        core.set_room(room);
        let (now, instant) = self.shared.host.now();
        if let Some(length) = self.stall(now) {
            core.note_stall(now, length);
        }
        let Ok(outcome) = catch_unwind(AssertUnwindSafe(|| work(core, now))) else {
            tracing::error!(namespace = %self.name, "a rule panicked; reloading the namespace");
            let broken = inner.core.take();
            self.rouse_committer(&mut inner);
            drop((inner, broken));
            return Err(outcome_unknown());
        };
        let answers = self.follow_up(&mut inner, instant);
        drop(inner);
        answers.into_iter().for_each(|answer| answer());
        Ok(outcome)
    }

    /// Returns the answers that wait for nothing.
    fn follow_up(self: &Arc<Self>, inner: &mut Inner, now: Instant) -> Vec<Answer> {
        let Some(core) = inner.core.as_deref_mut() else { return Vec::new() };
        self.shared.recount(&mut inner.counted_bytes, core.size().1);
        if let Some(due) = core.next_due().and_then(|wait| now.checked_add(wait))
            && inner.timer_at.is_none_or(|at| due < at)
        {
            inner.timer_at = Some(due);
            self.wake_timer.notify_one();
        }
        if core.has_writes() || inner.committer.is_working() {
            if core.has_batches() {
                self.schedule_commit(inner);
            }
            return Vec::new();
        }
        // A full disk is watched by the committer, since no commit would show that there is room again.
        if inner.committer == Committer::Absent && (inner.disk_full || core.needs_cleaning()) {
            self.rouse_committer(inner);
            return Vec::new();
        }
        core.take_answers()
    }
}

fn replay(
    log: &dyn Log,
    name: &Name,
    shared: &Shared,
    origin: Option<ClockOrigin>,
) -> Result<(Box<Core>, Head), StoreError> {
    let mut loader = Loader::new(name.clone(), Arc::clone(&shared.limits), shared.host.now().0, shared.host.seed());
    let head = log.load(&mut |seq, changes| loader.replay(seq, changes))?;
    if loader.is_provisional() {
        tracing::warn!(namespace = %name, "an import was cut short; the namespace is empty again");
        drop(loader);
        wipe(log, head)?;
        return replay(log, name, shared, origin);
    }
    Ok((Box::new(loader.continuing(origin).finish(shared.host.now().0)), head))
}

/// Stores a batch for which nobody waits.
pub(crate) fn append(log: &dyn Log, head: Head, batch: Batch) -> Result<Head, StoreError> {
    log.append(head, &commit_of(batch).0)
}

/// Empties a log before an import, or after one that failed. In a cluster that gives up its files too.
pub(crate) fn wipe(log: &dyn Log, head: Head) -> Result<Head, StoreError> {
    log.renew_generation(head)?;
    append(log, head, Importer::wipe(head.seq))
}

fn commit_of(Batch { changes, packs, cut_through, drop_packs, answers }: Batch) -> (Commit, Vec<Answer>) {
    let packs = packs.into_iter().map(|(start, pack)| (start, pack.into())).collect();
    (Commit { changes, packs, cut_through, drop_packs }, answers)
}

fn unavailable(is_for_lack_of_room: bool) -> Problem {
    let detail = if is_for_lack_of_room {
        "the server's disk is full, and nothing can be stored until there is room; try again"
    } else {
        "the namespace is being reloaded or closed; try again"
    };
    Problem::new(Code::Unavailable, detail)
}

fn outcome_unknown() -> Problem {
    let detail = "the server could not make sure that this call was stored; repeat it, with the same Idempotency-Key";
    Problem::new(Code::OutcomeUnknown, detail)
}
