//! Pools: a ticket waits for a resource.

mod access;
mod advance;
mod calls;
mod cleanup;
mod contenders;
mod estimate;
mod eviction;
pub mod fit;
mod life;
mod line;
mod plan;
mod pool;
mod presence;
mod resource;
mod survey;
mod tend;
mod ticket;
mod view;
mod waiting_for;
mod wish;

pub use calls::CheckPass;
pub use pool::Pool;
pub use resource::Resource;
pub use survey::PoolLines;
pub use tend::tend;
pub use ticket::Ticket;
