//! The commonest calls, in few words.

use anteroom_api::{
    Batch, Id, Name, Wait, Watch,
    queues::{GetJob, Job, NewJob, PutJobs},
};

use crate::{Client, Error, LONG_POLL};

impl Client {
    /// Puts up to 1,000 jobs, wholly or not at all.
    pub async fn put_many(&self, queue: &Name, jobs: Vec<NewJob>) -> Result<Vec<Job>, Error> {
        Ok(self.call(PutJobs { queue: queue.clone(), query: Wait::default(), body: Batch::many(jobs) }).await?.items)
    }

    /// Reads a job, with its payload and result.
    pub async fn job(&self, id: Id) -> Result<Job, Error> {
        self.call(GetJob { id, query: Watch::default() }).await
    }

    /// Waits until a job is done, dead or cancelled, however long that takes. Dropping the future ends the wait alone.
    pub async fn job_ended(&self, id: Id) -> Result<Job, Error> {
        loop {
            let job = self.call(GetJob { id, query: Watch { wait: Some(LONG_POLL), after: None } }).await?;
            if job.state.has_ended() {
                return Ok(job);
            }
        }
    }
}
