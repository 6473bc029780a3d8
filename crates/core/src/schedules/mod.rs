//! Schedules: an action waits for its time, and then puts a job or message.
//!
//! A rule here changes the record first and cancels afterwards, since a cancelled job reports back at once.

mod calls;
mod definition;
mod description;
mod firing;
pub mod fit;
mod life;
mod recurrence;
mod schedule;
mod slot;
mod survey;
mod view;

pub use life::{remember_for_good, tend};
pub use schedule::Schedule;
pub use survey::{census, find_by_name};
