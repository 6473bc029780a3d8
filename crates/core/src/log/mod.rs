//! The core's side of the log: what goes into the next commit, which parts of the log are live, and the cleaner.
//!
//! Record changes and payloads are two streams, accounted for and cleaned apart. Records are replayed at every start,
//! so their garbage must stay small even beside gigabytes of live payloads.

mod cleaner;
pub mod format;
mod journal;
mod payloads;
mod spans;

pub use cleaner::{Cleaner, Cleaning, Condemned};
pub use journal::{Answer, Batch, Journal};
pub use payloads::{Blob, Payloads, Pin};
pub use spans::Stored;

/// How large one stream of the log is, and how much of it is needed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub bytes: u64,
    pub live: u64,
}

impl Usage {
    fn exceeds(self, factor: u64, slack: u64) -> bool {
        self.bytes > factor * self.live + slack
    }
}

impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        self.bytes += more.bytes;
        self.live += more.live;
    }
}
