//! One file per call.

mod delete_pool;
mod end_ticket;
mod get_pool;
mod get_ticket;
mod heartbeat;
mod join;
mod list_pools;
mod list_tickets;
mod set_pool;
mod set_resource;
