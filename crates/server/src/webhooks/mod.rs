//! The webhook sender: an ordinary worker, inside the process, for every queue that has a `webhook`.

mod attempt;
mod clients;
mod signature;

use std::{sync::Arc, time::Duration};

use anteroom_api::{
    Patch, Problem,
    queues::{CompleteJob, Completion, FailJob, Failure, Heartbeat, QueueChanges, RenewLease, SetQueue},
};
use anteroom_core::{Delivery, Limits, TakeDeliveries};

use self::{attempt::Refusal, clients::Clients};
use crate::engine::Engine;

/// How long to leave a namespace alone that is being reloaded.
const PAUSE: Duration = Duration::from_millis(250);

pub struct Sender {
    clients: Clients,
    limits: Arc<Limits>,
}

impl Sender {
    pub fn new(limits: Arc<Limits>) -> Self {
        Self { clients: Clients::new(Arc::clone(&limits)), limits }
    }

    /// Sends one namespace's webhooks until it closes. Each queue's `concurrency` bounds what is under way.
    pub async fn serve(self: Arc<Self>, engine: Arc<Engine>) {
        let mut after = None;
        while !engine.closing.is_cancelled() {
            let Ok(deliveries) = engine.call(TakeDeliveries { after }).await else {
                tokio::time::sleep(PAUSE).await;
                continue;
            };
            for delivery in deliveries {
                after = Some(delivery.queue_id);
                engine.shared.tasks.spawn(Arc::clone(&self).deliver(delivery, Arc::clone(&engine)));
            }
        }
    }

    async fn deliver(self: Arc<Self>, delivery: Delivery, engine: Arc<Engine>) {
        let attempt = attempt::send(&self.clients, &delivery, &self.limits);
        // At the timeout the core fails the attempt by itself.
        let Ok(outcome) = tokio::time::timeout(delivery.job.timeout.into(), attempt).await else { return };
        // A refusal here means that the job was cancelled, timed out or handed back, which is recorded already.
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
