//! Tasks and virtual time on one thread. The dice say which task runs next.
//!
//! A thread of the engine is a task that never yields. Where it would block, it runs the other tasks from its own stack.

use std::{
    cell::RefCell,
    collections::BTreeMap,
    future::poll_fn,
    sync::Arc,
    task::{Context, Poll, Wake, Waker},
};

use futures_util::future::LocalBoxFuture;
use parking_lot::Mutex;

use crate::dice;

pub const MILLISECOND: u64 = 1000;
pub const SECOND: u64 = 1000 * MILLISECOND;
pub const MINUTE: u64 = 60 * SECOND;
/// Many times what the longest run takes.
const MOST_TURNS: u64 = 1_000_000;
/// A task that reads the clock so often in one turn is spinning.
const MOST_READINGS: u64 = 200_000;

thread_local! {
    static SCHEDULER: RefCell<Scheduler> = RefCell::default();
}

#[derive(Default)]
struct Scheduler {
    /// Microseconds since the run began.
    now: u64,
    /// A task is out of its place while it runs.
    tasks: Vec<Option<(LocalBoxFuture<'static, ()>, Waker)>>,
    /// Sorted, since the order of waking may be that of a hash map, as when a core is dropped with its waiting calls.
    ready: Arc<Mutex<Vec<usize>>>,
    timers: BTreeMap<u64, Vec<Waker>>,
    is_on_thread: bool,
    turns: u64,
    readings: u64,
}

struct Bell {
    task: usize,
    ready: Arc<Mutex<Vec<usize>>>,
}

impl Wake for Bell {
    fn wake(self: Arc<Self>) {
        let mut ready = self.ready.lock();
        if let Err(place) = ready.binary_search(&self.task) {
            ready.insert(place, self.task);
        }
    }
}

pub fn now() -> u64 {
    SCHEDULER.with_borrow_mut(|scheduler| {
        scheduler.readings += 1;
        assert!(scheduler.readings != MOST_READINGS, "a task spins");
        scheduler.now
    })
}

/// Lets time pass in which nothing runs.
pub fn freeze(micros: u64) {
    SCHEDULER.with_borrow_mut(|scheduler| scheduler.now += micros);
}

pub fn spawn(task: impl Future<Output = ()> + 'static) {
    SCHEDULER.with_borrow_mut(|scheduler| {
        let waker = Waker::from(Arc::new(Bell { task: scheduler.tasks.len(), ready: Arc::clone(&scheduler.ready) }));
        waker.wake_by_ref();
        scheduler.tasks.push(Some((Box::pin(task), waker)));
    });
}

pub fn spawn_after(micros: u64, work: impl FnOnce() + 'static) {
    let pause = sleep(micros);
    spawn(async move {
        pause.await;
        work();
    });
}

pub fn spawn_thread(work: impl FnOnce() + 'static) {
    spawn(async {
        set_on_thread(true);
        work();
    });
}

fn set_on_thread(is_on_thread: bool) -> bool {
    SCHEDULER.with_borrow_mut(|scheduler| std::mem::replace(&mut scheduler.is_on_thread, is_on_thread))
}

/// Whether the caller may block.
pub fn is_on_thread() -> bool {
    SCHEDULER.with_borrow(|scheduler| scheduler.is_on_thread)
}

pub fn sleep(micros: u64) -> impl Future<Output = ()> + Send {
    let (until, mut is_armed) = (now().saturating_add(micros), false);
    poll_fn(move |context| {
        SCHEDULER.with_borrow_mut(|scheduler| {
            if scheduler.now >= until {
                return Poll::Ready(());
            }
            if !std::mem::replace(&mut is_armed, true) {
                scheduler.timers.entry(until).or_default().push(context.waker().clone());
            }
            Poll::Pending
        })
    })
}

/// Runs the tasks until `is_over`, or at most for `micros`.
pub fn run_for(micros: u64, is_over: &dyn Fn() -> bool) {
    let until = now().saturating_add(micros);
    while now() < until && !is_over() {
        let Some(number) = SCHEDULER.with_borrow_mut(|scheduler| scheduler.next(until)) else { continue };
        let Some((mut task, waker)) = SCHEDULER.with_borrow_mut(|scheduler| scheduler.tasks[number].take()) else {
            continue;
        };
        let was_on_thread = set_on_thread(false);
        if task.as_mut().poll(&mut Context::from_waker(&waker)).is_pending() {
            SCHEDULER.with_borrow_mut(|scheduler| scheduler.tasks[number] = Some((task, waker)));
        }
        set_on_thread(was_on_thread);
    }
}

impl Scheduler {
    /// The task whose turn it is. If none is ready, time moves on instead.
    fn next(&mut self, until: u64) -> Option<usize> {
        (self.turns, self.readings) = (self.turns + 1, 0);
        assert!(self.turns < MOST_TURNS, "the run never ends");
        while let Some(due) = self.timers.first_entry().filter(|timer| *timer.key() <= self.now) {
            due.remove().into_iter().for_each(Waker::wake);
        }
        let mut ready = self.ready.lock();
        let Some(last) = ready.len().checked_sub(1) else {
            self.now = self.timers.first_key_value().map_or(until, |(due, _)| until.min(*due));
            assert!(self.now < u64::MAX, "every task waits for ever");
            return None;
        };
        self.now += dice::between(0..=20);
        Some(ready.remove(dice::between(0..=last as u64) as usize))
    }
}

/// Drops all tasks, with those that dropping them starts, and sets the time back.
pub fn reset() {
    while !SCHEDULER.with_borrow_mut(|scheduler| std::mem::take(&mut scheduler.tasks)).is_empty() {}
    SCHEDULER.take();
}
