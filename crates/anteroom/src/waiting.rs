//! `--wait`, which may last longer than one request can.

use std::{
    ffi::{OsStr, OsString},
    fmt::Display,
    path::Path,
    time::Instant,
};

use anteroom_api::{Duration, Id, WaitingFor, Watch};
use anteroom_client::{Error, LONG_POLL};

use crate::exit::Exit;

#[derive(Clone, Copy, clap::Args)]
pub struct WaitFlag {
    /// Wait for the outcome, at most this long if a duration is given
    #[arg(long, value_name = "DURATION", num_args = 0..=1, allow_negative_numbers = true)]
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
            let wait = Duration::from(limit.saturating_sub(began.elapsed())).min(LONG_POLL);
            if wait == Duration::ZERO {
                break;
            }
            object = ask(&object, Watch { wait: Some(wait), after: None }).await?;
        }
        Ok(object)
    }
}

/// `state` says what has not changed, such as "job 7 is still ready".
pub fn ran_out(state: impl Display, waiting_for: Option<&WaitingFor>) -> anyhow::Error {
    let cause = waiting_for.map(|cause| format!(". {}", cause.sentence)).unwrap_or_default();
    Exit::WaitRanOut.because(format!("the wait ran out; {state}{cause}"))
}

/// The command line with a `--wait` that has no duration moved behind the other words, one of which it would take for one.
pub fn set_apart(mut line: Vec<OsString>) -> Vec<OsString> {
    let end = line.iter().position(|word| word == "--").unwrap_or(line.len());
    if let Some(place) = line[..end].windows(2).position(|pair| pair[0] == "--wait" && !is_meant_as_duration(&pair[1]))
    {
        line[place..end].rotate_left(1);
    }
    line
}

/// A mistyped one, such as `-1`, counts too: moved aside, it could pass for a payload.
fn is_meant_as_duration(word: &OsStr) -> bool {
    let Some(word) = word.to_str() else { return false };
    let is_numeric = word.trim_start_matches('-').starts_with(|first: char| first.is_ascii_digit());
    word.parse::<Duration>().is_ok() || (is_numeric && word.parse::<Id>().is_err() && !Path::new(word).is_file())
}
