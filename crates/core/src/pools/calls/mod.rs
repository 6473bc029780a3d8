//! One file per call.

mod check_pass;
mod confirm;
mod delete_pool;
mod delete_resource;
mod end_ticket;
mod get_pool;
mod get_resource;
mod get_ticket;
mod get_usage;
mod heartbeat;
mod join;
mod list_pools;
mod list_tickets;
mod set_pool;
mod set_resource;

pub use check_pass::CheckPass;
