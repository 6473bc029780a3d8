//! The values that calls of every noun share. Each is checked as it is read, so holding one proves it valid.

mod batch;
mod duration;
mod id;
mod json;
mod name;
mod page;
mod patch;
mod printed;
mod target;
pub(crate) mod text;
mod time;
mod waiting_for;
mod watch;

pub use batch::{Batch, MAX_BATCH, OnConflict};
pub use duration::Duration;
pub use id::{Id, Lease, Version};
pub use json::Json;
pub use name::{Name, Pattern, Tag};
pub use page::{Cursor, Page, Paging};
pub use patch::Patch;
pub use target::{Event, Target};
pub use text::shorten;
pub use time::{Time, TimeZone, Timestamp};
pub use waiting_for::{WaitCode, WaitingFor};
pub use watch::{MAX_WAIT, Wait, Watch};
