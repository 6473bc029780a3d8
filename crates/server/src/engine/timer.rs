//! The one task per namespace that makes deadlines happen.

use std::sync::Arc;

use super::Engine;

impl Engine {
    /// Does what is due, and finds out when to look next.
    pub(super) fn tick(self: &Arc<Self>) {
        self.inner.lock().timer_at = None;
        // Each step sets `timer_at`, and so does the end of a reload.
        let _ = self.step(anteroom_core::Core::tick);
    }

    pub(super) async fn keep_time(self: Arc<Self>) {
        loop {
            let mut tightened = std::pin::pin!(self.shared.memory_tightened.notified());
            self.tick();
            loop {
                let at = self.inner.lock().timer_at;
                if at.is_some_and(|at| at <= self.shared.host.instant()) {
                    // More is due than fits in a step. Calls get their turn first.
                    tokio::task::yield_now().await;
                    break;
                }
                let due = async {
                    match at {
                        Some(at) => self.shared.host.sleep_until(at).await,
                        None => std::future::pending().await,
                    }
                };
                tokio::select! {
                    biased;
                    () = self.closing.cancelled() => return,
                    () = due => break,
                    () = self.wake_timer.notified() => {}
                    () = &mut tightened => break,
                }
            }
        }
    }
}
