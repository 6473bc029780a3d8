//! The webhook sender: an ordinary worker, inside the process, for every queue that has a `webhook`.

mod attempt;
mod clients;
mod signature;

use std::{sync::Arc, time::Duration};

use anteroom_api::{
    MAX_WAIT, Patch, Problem,
    queues::{CompleteJob, Completion, FailJob, Failure, Heartbeat, QueueChanges, RenewLease, SetQueue},
};
use anteroom_core::{Delivery, Limits, TakeDeliveries};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use self::{attempt::Refusal, clients::Clients};
use crate::engine::Engine;

/// How soon to ask again while a namespace is being reloaded, or room is scarce.
const PAUSE: Duration = Duration::from_millis(100);
/// How soon a request is dropped after its job has been cancelled.
const LEASE_CHECK: Duration = Duration::from_millis(250);
/// A delivery takes one place, and one more for each this many bytes of its payload.
const PLACE_BYTES: usize = 256 << 10;

pub struct Sender {
    clients: Clients,
    limits: Arc<Limits>,
    /// Bounds the sockets and the memory of all deliveries together.
    places: Arc<Semaphore>,
    all_places: usize,
}

impl Sender {
    pub fn new(limits: Arc<Limits>, places: usize) -> Self {
        let clients = Clients::new(Arc::clone(&limits));
        Self { clients, limits, places: Arc::new(Semaphore::new(places)), all_places: places }
    }

    /// Sends one namespace's webhooks until it closes.
    pub async fn serve(self: Arc<Self>, engine: Arc<Engine>) {
        let mut after = None;
        while !engine.closing.is_cancelled() {
            let free = self.places.available_permits();
            // A waiting call does not hear of places that come free.
            let wait = if free > self.all_places * 3 / 4 { MAX_WAIT } else { PAUSE.into() };
            let Ok(deliveries) = engine.call(TakeDeliveries { after, free, wait }).await else {
                tokio::time::sleep(PAUSE).await;
                continue;
            };
            for delivery in deliveries {
                after = Some(delivery.queue_id);
                let size = (1 + delivery.job.payload.as_str().len() / PLACE_BYTES).min(self.all_places);
                let taken = Arc::clone(&self.places).acquire_many_owned(size as u32);
                let Some(Ok(places)) = engine.closing.run_until_cancelled(taken).await else { return };
                engine.shared.tasks.spawn(Arc::clone(&self).deliver(delivery, Arc::clone(&engine), places));
            }
        }
    }

    async fn deliver(self: Arc<Self>, delivery: Delivery, engine: Arc<Engine>, _places: OwnedSemaphorePermit) {
        if !engine.is_held() {
            return;
        }
        let lease_ends = async {
            let renewal = RenewLease { lease: delivery.job.lease, body: Heartbeat::default() };
            tokio::time::sleep(LEASE_CHECK).await;
            while engine.call(renewal.clone()).await.is_ok() {
                tokio::time::sleep(LEASE_CHECK).await;
            }
        };
        // Whether cancelled, timed out or handed back by a reload, the core has recorded it already.
        let outcome = tokio::select! {
            outcome = attempt::send(&self.clients, &engine.name, &delivery, &self.limits) => outcome,
            () = lease_ends => return,
        };
        if let Err(problem) = report(outcome, &delivery, &engine).await {
            tracing::debug!(job = %delivery.job.id, code = problem.code.as_str(), "a webhook's outcome came too late");
        }
    }
}

async fn report(outcome: Result<(), Refusal>, delivery: &Delivery, engine: &Arc<Engine>) -> Result<(), Problem> {
    let lease = delivery.job.lease;
    let Err(Refusal { error, retry_in, is_gone }) = outcome else {
        return engine.call(CompleteJob { lease, body: Completion::default() }).await.map(drop);
    };
    if is_gone {
        // Makes sure that the queue is still there: setting it would make a new one.
        engine.call(RenewLease { lease, body: Heartbeat::default() }).await?;
        let body = QueueChanges { paused: Patch::Set(true), ..QueueChanges::default() };
        engine.call(SetQueue { queue: delivery.queue.clone(), body }).await?;
        tracing::warn!(namespace = %engine.name, queue = %delivery.queue, "the receiver answered 410; queue paused");
    }
    engine.call(FailJob { lease, body: Failure { error: Some(error), retry: None, retry_in } }).await.map(drop)
}
