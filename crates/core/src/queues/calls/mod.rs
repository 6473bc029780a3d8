//! One file per call.

mod cancel;
mod claim;
mod complete;
mod delete_jobs;
mod delete_queue;
mod fail;
mod get_job;
mod get_queue;
mod heartbeat;
mod list_jobs;
mod list_queues;
mod put;
mod release;
mod retry_job;
mod retry_queue;
mod set_queue;
