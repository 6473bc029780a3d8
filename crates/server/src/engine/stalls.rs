//! Notices when the server cannot hear or answer: its process is frozen or far behind, or a commit hangs.
//!
//! A client waits for the answer to one heartbeat before it sends the next, so both make it look dead.

use std::{
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering::Relaxed},
    },
    time::Duration,
};

use anteroom_core::Now;

use super::{Engine, Shared};

/// Anything shorter is ordinary latency.
const SHORTEST_STALL: Duration = Duration::from_millis(300);
const PULSE: Duration = Duration::from_millis(200);

/// Since when something has been awaited, on the steady clock.
pub struct Awaited(AtomicI64);

impl Awaited {
    const NOTHING: i64 = i64::MAX;

    pub fn nothing() -> Self {
        Self(AtomicI64::new(Self::NOTHING))
    }

    fn stall(&self, now: Now) -> Option<Duration> {
        let micros = u64::try_from(now.steady_micros - self.0.load(Relaxed)).ok()?;
        (micros >= SHORTEST_STALL.as_micros() as u64).then(|| Duration::from_micros(micros))
    }
}

impl Shared {
    /// Shows that the runtime gets through its tasks. `engines` lists those that must hear of it if it did not.
    /// Never returns.
    pub(crate) async fn keep_pulse(&self, engines: impl Fn() -> Vec<Arc<Engine>>) {
        loop {
            self.pulse.0.store(self.host.now().0.steady_micros + PULSE.as_micros() as i64, Relaxed);
            tokio::time::sleep(PULSE).await;
            if self.pulse.stall(self.host.now().0).is_some() {
                engines().iter().for_each(Engine::note_stall);
            }
        }
    }
}

impl Engine {
    /// How long the present stall has lasted, if there is one.
    pub(super) fn stall(&self, now: Now) -> Option<Duration> {
        self.shared.pulse.stall(now).max(self.storing.stall(now))
    }

    /// Every step does, but one must come just before a stall ends.
    fn note_stall(self: &Arc<Self>) {
        // A core that is being loaded gives everybody a fresh period anyway.
        let _ = self.step(|_, _| ());
    }

    /// Does work of the committer's, for which all answers wait.
    pub(super) fn holding_answers<T>(self: &Arc<Self>, work: impl FnOnce() -> T) -> T {
        self.storing.0.store(self.shared.host.now().0.steady_micros, Relaxed);
        let outcome = work();
        if self.storing.stall(self.shared.host.now().0).is_some() {
            self.note_stall();
        }
        self.storing.0.store(Awaited::NOTHING, Relaxed);
        outcome
    }
}
