//! The mechanism that every noun shares. It imports none of them.

pub mod allow_list;
mod bookmark;
pub mod caller;
pub mod clock;
pub mod deadlines;
pub mod draft;
pub mod fit;
pub mod forecast;
pub mod fronted;
pub mod history;
pub mod limits;
pub mod list;
pub mod meters;
pub mod op;
pub mod recent;
pub mod record;
pub mod roster;
pub mod sorted;
pub mod stalls;
pub mod step;
pub mod survey;
pub mod table;
pub mod topics;
pub mod wording;

pub use caller::Caller;
pub use clock::{Clock, Steady, made_at};
pub use deadlines::{Alarms, Due};
pub use draft::Draft;
pub use fronted::Fronted;
pub use limits::Limits;
pub use op::{Look, Op, Park, Ran};
pub use recent::Recent;
pub use record::{EndTime, KeptFiles, Kind, News, Owner, Record};
pub use roster::Roster;
pub use sorted::Sorted;
pub use step::{STEP_RECORDS, Step};
pub use table::Table;
pub use topics::Topic;

/// Seeded at random against flooding, so a rule may look things up in one but never walk it.
pub type Map<K, V> = foldhash::HashMap<K, V>;

pub type Result<T, E = anteroom_api::Problem> = std::result::Result<T, E>;
