//! Queues: jobs and workers wait for each other.

mod job;
mod queue;
mod work;

pub use job::*;
pub use queue::*;
pub use work::*;

use crate::{Batch, Id, Lease, Name, Page, Paging, Wait, Watch, call::calls};

calls! {
    /// Put one job or a batch. The queue is made on first use. With `wait`, the answer is held until they have ended.
    PutJobs: POST "/v1/queues/{queue}/jobs" (queue: Name) query(Wait) body(Batch<NewJob>) => Creates Batch<Job>;
    /// List a queue's jobs, oldest first, without their payloads.
    ListJobs: GET "/v1/queues/{queue}/jobs" (queue: Name) query(JobFilter) => Answers Page<Job>;
    /// Delete the queue's present jobs in one state. Unfinished ones are cancelled instead.
    DeleteJobs: DELETE "/v1/queues/{queue}/jobs" (queue: Name) query(JobSelection) => Starts Queue;
    /// Read a job. With `wait`, the answer is held until it has ended.
    GetJob: GET "/v1/jobs/{id}" (id: Id) query(Watch) => Answers Job;
    /// Cancel a job, whether waiting, running or dead. One that is done stays done, and the answer says so.
    CancelJob: DELETE "/v1/jobs/{id}" (id: Id) => Answers Job;
    /// Revive a dead job with fresh attempts.
    RetryJob: POST "/v1/jobs/{id}/retry" (id: Id) => Answers Job;
    /// Revive all jobs of a queue that are dead now.
    RetryQueue: POST "/v1/queues/{queue}/retry" (queue: Name) => Starts Queue;

    /// Take jobs to work on. Jobs named in `complete` are completed first, before any wait.
    ClaimJobs: POST "/v1/queues/{queue}/claim" (queue: Name) query(Wait) body(Claim) => Answers Claimed;
    /// Renew a lease. A 409 tells the worker to stop.
    RenewLease: POST "/v1/leases/{lease}/heartbeat" (lease: Lease) body(Heartbeat) => Answers Renewed, lane(Heartbeats);
    /// Finish a job, and put the jobs that follow it in the same commit. A repeat succeeds and puts nothing.
    CompleteJob: POST "/v1/leases/{lease}/complete" (lease: Lease) body(Completion) => Answers Job;
    /// Report a failed attempt. The job is tried again after a backoff, until its attempts are used up.
    FailJob: POST "/v1/leases/{lease}/fail" (lease: Lease) body(Failure) => Answers Job;
    /// Hand a job back without using an attempt.
    ReleaseJob: POST "/v1/leases/{lease}/release" (lease: Lease) => Answers Job;

    /// Make a queue or change its settings. Fields left out stay as they are, and `null` resets one.
    SetQueue: PUT "/v1/queues/{queue}" (queue: Name) body(QueueChanges) => Sets Queue;
    /// Read a queue's settings and counts.
    GetQueue: GET "/v1/queues/{queue}" (queue: Name) => Answers Queue;
    /// List queues by name.
    ListQueues: GET "/v1/queues" () query(Paging) => Answers Page<Queue>;
    /// Delete a queue with all its jobs. The name is free at once.
    DeleteQueue: DELETE "/v1/queues/{queue}" (queue: Name) => Starts Queue;
}
