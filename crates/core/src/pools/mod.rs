//! Pools: a ticket waits for a resource.

mod access;
mod calls;
mod life;
mod line;
mod pool;
mod resource;
mod tend;
mod ticket;
mod view;

pub use pool::Pool;
pub use resource::Resource;
pub use tend::tend;
pub use ticket::Ticket;
