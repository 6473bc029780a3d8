//! `--wait`, which may last longer than one request can.

use std::time::Instant;

use anteroom_api::{Duration, WaitingFor, Watch};
use anteroom_client::Error;

/// Below the minute after which many proxies cut a silent request.
pub const LONGEST_REQUEST: Duration = Duration::secs(25);

#[derive(Clone, Copy, clap::Args)]
pub struct WaitFlag {
    /// Wait for the outcome, at most this long if a duration is given
    #[arg(long, value_name = "DURATION", num_args = 0..=1)]
    wait: Option<Option<Duration>>,
}

impl WaitFlag {
    pub fn is_given(self) -> bool {
        self.wait.is_some()
    }

    pub fn limit(self) -> Option<Duration> {
        self.wait.flatten()
    }

    /// What is left of the wait after `spent`. Never quite nothing, so that the object is asked about once more.
    pub fn less(self, spent: std::time::Duration) -> Self {
        let left = |limit: Duration| Duration::from(std::time::Duration::from(limit).saturating_sub(spent));
        Self { wait: self.wait.map(|limit| limit.map(|limit| left(limit).max(Duration::from_millis(10)))) }
    }

    /// Asks again and again until the object is settled or the time is up. Without `--wait` it asks nothing.
    pub async fn until<T>(
        self,
        mut object: T,
        is_settled: impl Fn(&T) -> bool,
        ask: impl AsyncFn(&T, Watch) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let began = Instant::now();
        while self.is_given() && !is_settled(&object) {
            let limit = std::time::Duration::from(self.limit().unwrap_or(Duration::MAX));
            let wait = Duration::from(limit.saturating_sub(began.elapsed())).min(LONGEST_REQUEST);
            if wait == Duration::ZERO {
                break;
            }
            object = ask(&object, Watch { wait: Some(wait), after: None }).await?;
        }
        Ok(object)
    }
}

/// What follows the words that a wait ran out.
pub fn cause(waiting_for: &Option<Box<WaitingFor>>) -> String {
    waiting_for.as_ref().map(|cause| format!(". {}", cause.sentence)).unwrap_or_default()
}
