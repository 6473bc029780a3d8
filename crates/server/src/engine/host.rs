//! The clocks, randomness and threads that an engine runs on: this machine's, or a simulation's.
//!
//! The engine reaches them only through [`Host`], so that one thread can drive it and a seed can replay it.

use std::{
    io,
    num::NonZero,
    sync::Arc,
    thread,
    time::{Duration, Instant, SystemTime},
};

use anteroom_core::Now;
use futures_util::future::BoxFuture;
use parking_lot::{Condvar, MutexGuard};
use tokio::{runtime::Handle, sync::oneshot};

/// Stands in for the machine.
pub trait Simulator: Send + Sync {
    /// Both clocks.
    fn now(&self) -> Now;
    /// For the random numbers of a core that is being loaded.
    fn seed(&self) -> [u8; 32];
    /// Takes a task to run beside the others.
    fn spawn(&self, task: BoxFuture<'static, ()>);
    /// Takes work that may call [`Self::block`].
    fn spawn_thread(&self, work: Box<dyn FnOnce() + Send>);
    /// Ends once `period` has passed on the steady clock.
    fn sleep(&self, period: Duration) -> BoxFuture<'static, ()>;
    /// Lets everything else run until `is_over`, or at most for `period`.
    fn block(&self, period: Duration, is_over: &dyn Fn() -> bool);
}

/// What an engine runs on.
pub struct Host {
    started: Instant,
    machine: Machine,
}

enum Machine {
    Real(Handle),
    Simulated(Arc<dyn Simulator>),
}

impl Host {
    /// The runtime on which this is called.
    pub fn real() -> Self {
        Self { started: Instant::now(), machine: Machine::Real(Handle::current()) }
    }

    /// Leaves time and the order of all work to `simulator`.
    pub fn simulated(simulator: Arc<dyn Simulator>) -> Self {
        Self { started: Instant::now(), machine: Machine::Simulated(simulator) }
    }

    pub(super) fn now(&self) -> (Now, Instant) {
        match &self.machine {
            Machine::Real(_) => {
                let (wall, instant) = (wall_now(), Instant::now());
                (Now { steady_micros: instant.duration_since(self.started).as_micros() as i64, ..wall }, instant)
            }
            Machine::Simulated(simulator) => (simulator.now(), self.instant()),
        }
    }

    pub(super) fn instant(&self) -> Instant {
        match &self.machine {
            Machine::Real(_) => Instant::now(),
            Machine::Simulated(simulator) => self.started + Duration::from_micros(simulator.now().steady_micros as u64),
        }
    }

    pub(super) fn uptime(&self) -> Duration {
        self.instant() - self.started
    }

    pub(super) fn seed(&self) -> [u8; 32] {
        match &self.machine {
            Machine::Real(_) => rand::random(),
            Machine::Simulated(simulator) => simulator.seed(),
        }
    }

    pub(super) fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        match &self.machine {
            Machine::Real(runtime) => drop(runtime.spawn(task)),
            Machine::Simulated(simulator) => simulator.spawn(Box::pin(task)),
        }
    }

    pub(super) fn spawn_thread(&self, name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
        match &self.machine {
            Machine::Real(_) => drop(thread::Builder::new().name(name.into()).spawn(|| {
                // Otherwise the kernel may end its timed waits 50 µs late.
                let _ = rustix::thread::set_current_timer_slack(Some(NonZero::<u64>::MIN));
                work();
            })?),
            Machine::Simulated(simulator) => simulator.spawn_thread(Box::new(work)),
        }
        Ok(())
    }

    /// Runs work that blocks on nothing but the log.
    pub(super) async fn blocking<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> T {
        let Machine::Simulated(simulator) = &self.machine else { return super::blocking(work).await };
        let (sender, receiver) = oneshot::channel();
        simulator.spawn(Box::pin(async { drop(sender.send(work())) }));
        receiver.await.expect("a simulation drops a task only with those that wait for it")
    }

    pub(super) async fn sleep_until(&self, at: Instant) {
        match &self.machine {
            Machine::Real(_) => tokio::time::sleep_until(at.into()).await,
            Machine::Simulated(simulator) => simulator.sleep(at.saturating_duration_since(self.instant())).await,
        }
    }

    /// Blocks.
    pub(super) fn pause(&self, period: Duration) {
        match &self.machine {
            Machine::Real(_) => thread::sleep(period),
            Machine::Simulated(simulator) => simulator.block(period, &|| false),
        }
    }

    /// Blocks while `holds`, and at most for `period`.
    pub(super) fn wait_while<T>(
        &self,
        signal: &Condvar,
        guard: &mut MutexGuard<'_, T>,
        holds: impl Fn(&T) -> bool,
        period: Duration,
    ) {
        match &self.machine {
            Machine::Real(_) => _ = signal.wait_while_for(guard, |state| holds(state), period),
            Machine::Simulated(simulator) => {
                let mutex = MutexGuard::mutex(guard);
                MutexGuard::unlocked(guard, || simulator.block(period, &|| !holds(&mutex.lock())));
            }
        }
    }
}

/// The present, for a core that never runs and so needs no steady clock.
pub fn wall_now() -> Now {
    Now { wall_micros: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as i64, steady_micros: 0 }
}
