//! Gathers the claims and completions of one queue, which one request can carry together.

use anteroom_api::{
    Lease, MAX_BATCH, Name, Wait,
    queues::{Claim, ClaimJobs, Claimed, ClaimedJob, CompleteJob, Completion, ReleaseJob},
};
use tokio::{runtime::Handle, sync::oneshot};

use super::abandoned;
use crate::{Client, Error, retry::Effect};

type Claimer = oneshot::Sender<Result<Option<Handed>, Error>>;
type Completer = oneshot::Sender<Completed>;

pub(super) enum Completed {
    Answered(Result<(), Error>),
    /// The caller is to complete the job itself. With a `doubt`, the shared request may have done so already.
    Alone {
        doubt: Option<Error>,
    },
}

pub(super) enum Entry {
    Claim(Claimer),
    Complete(Lease, Completer),
}

/// A job on its way to a caller. It goes back to its queue if the caller is dropped first.
pub(super) struct Handed {
    job: Option<ClaimedJob>,
    client: Client,
}

impl Drop for Handed {
    fn drop(&mut self) {
        if let Some(ClaimedJob { lease, .. }) = self.job.take()
            && let Ok(runtime) = Handle::try_current()
        {
            let client = self.client.clone();
            runtime.spawn(async move {
                if let Err(error) = client.call(ReleaseJob { lease }).await {
                    tracing::warn!("a job that nobody took stays claimed until its timeout: {error}");
                }
            });
        }
    }
}

impl Client {
    /// Claims one job if one is ready, and holds it until its timeout. Concurrent claims share a request.
    ///
    /// If the future is dropped, a job that was claimed for it is released.
    pub async fn claim(&self, queue: &Name) -> Result<Option<ClaimedJob>, Error> {
        let (reply, replied) = oneshot::channel();
        self.join_work(queue, Entry::Claim(reply));
        Ok(replied.await.map_err(abandoned)??.and_then(|mut handed| handed.job.take()))
    }

    /// Completes a job of `queue`, without a result. It shares a request with concurrent completions and claims.
    pub async fn complete(&self, queue: &Name, lease: Lease) -> Result<(), Error> {
        let (reply, replied) = oneshot::channel();
        self.join_work(queue, Entry::Complete(lease, reply));
        match replied.await.map_err(abandoned)? {
            Completed::Answered(answer) => answer,
            Completed::Alone { doubt } => {
                let outcome = self.call_apart(CompleteJob { lease, body: Completion::default() }).await;
                outcome.map(drop).map_err(|error| doubt.filter(|_| !error.settles_doubt()).unwrap_or(error))
            }
        }
    }

    fn join_work(&self, queue: &Name, entry: Entry) {
        let Some(lane) = self.gatherings().work.join(queue, entry) else { return };
        let (client, queue) = (self.clone(), queue.clone());
        tokio::spawn(async move {
            let mut entries = lane.collect().await.into_iter().peekable();
            let batches = std::iter::from_fn(|| {
                entries.peek()?;
                Some(client.exchange_jobs(&queue, entries.by_ref().take(MAX_BATCH).collect()))
            });
            futures_util::future::join_all(batches).await;
        });
    }

    /// Tries no more once nobody wants a job. A try that is under way goes on, so that its jobs can be released.
    async fn claim_for(&self, claimers: &[Claimer], call: &ClaimJobs) -> Result<Claimed, Error> {
        let (request, effect) = (self.request_for(call, None)?, Effect::of(call));
        let attempt = || async {
            let is_wanted = call.body.complete.is_some() || !claimers.iter().all(Claimer::is_closed);
            if is_wanted { self.exchange(&request).await.map(Some) } else { Ok(None) }
        };
        let body = self.persist(false, effect, attempt).await?;
        body.map_or_else(|| Ok(Claimed::default()), |body| self.read_answer(&body, effect))
    }

    async fn exchange_jobs(&self, queue: &Name, entries: Vec<Entry>) {
        let (mut claimers, mut completers) = (Vec::new(), Vec::new());
        for entry in entries {
            match entry {
                Entry::Claim(claimer) => claimers.push(claimer),
                Entry::Complete(lease, completer) => completers.push((lease, completer)),
            }
        }
        // An answer stops short at its size limit, and at a job that must go alone. Only an empty one says "no more".
        loop {
            claimers.retain(|claimer| !claimer.is_closed());
            if claimers.is_empty() && completers.is_empty() {
                return;
            }
            let complete = (!completers.is_empty()).then(|| completers.iter().map(|(lease, _)| *lease).collect());
            let body = Claim { max: Some(claimers.len() as u32), lease: None, complete };
            let call = ClaimJobs { queue: queue.clone(), query: Wait::default(), body };
            let outcome = self.claim_for(&claimers, &call).await;
            for (lease, completer) in completers.drain(..) {
                let _ = completer.send(match &outcome {
                    // Alone, it learns why it was refused.
                    Ok(claimed) if claimed.refused.contains(&lease) => Completed::Alone { doubt: None },
                    Ok(_) => Completed::Answered(Ok(())),
                    Err(Error::Refused(_)) => Completed::Alone { doubt: None },
                    // A claim is not repeated, but a completion may be.
                    Err(error @ Error::OutcomeUnknown(_)) if !claimers.is_empty() => {
                        Completed::Alone { doubt: Some(error.clone()) }
                    }
                    Err(error) => Completed::Answered(Err(error.clone())),
                });
            }
            match outcome {
                Ok(claimed) if !claimed.jobs.is_empty() => {
                    let served = claimers.drain(..claimed.jobs.len().min(claimers.len()));
                    for (claimer, job) in served.zip(claimed.jobs) {
                        let _ = claimer.send(Ok(Some(Handed { job: Some(job), client: self.clone() })));
                    }
                }
                // The completions may have been the cause.
                Err(Error::Refused(_)) if call.body.complete.is_some() => {}
                outcome => {
                    for claimer in claimers.drain(..) {
                        let _ = claimer.send(outcome.as_ref().map(|_| None).map_err(Error::clone));
                    }
                }
            }
        }
    }
}
