//! A call's answer on its way: waiting for the core, then for the commit, then for its payloads.

use std::{
    ops::Range,
    sync::{Arc, atomic::Ordering},
};

use anteroom_api::{Code, Problem};
use anteroom_core::{Blob, Draft, Source, WaitId};
use anteroom_store::{Log, StoreError};
use futures_util::future::OptionFuture;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use super::{Engine, outcome_unknown};

/// A call that has succeeded, and is durable.
pub struct Answered<A> {
    /// With its payloads.
    pub answer: A,
    /// Whether the call made something new.
    pub created: bool,
}

/// Dropping it, as a disconnect does, takes a waiting call out of the core.
pub struct Pending<A> {
    receiver: oneshot::Receiver<Result<Draft<A>, Problem>>,
    call: OpenCall,
    cut_short: Option<CancellationToken>,
}

struct OpenCall {
    engine: Arc<Engine>,
    waiter: Option<WaitId>,
    load: u64,
}

impl<A> Pending<A> {
    pub(super) fn new(
        engine: Arc<Engine>,
        receiver: oneshot::Receiver<Result<Draft<A>, Problem>>,
        waiter: Option<WaitId>,
        load: u64,
    ) -> Self {
        Self { receiver, call: OpenCall { engine, waiter, load }, cut_short: None }
    }

    /// Has the call's wait run out as soon as `token` is cancelled.
    pub fn cut_short_by(self, token: Option<CancellationToken>) -> Self {
        Self { cut_short: token, ..self }
    }

    /// Whether the call waits for something other than its commit.
    pub fn is_parked(&self) -> bool {
        self.call.waiter.is_some()
    }

    pub async fn answer(self) -> Result<Answered<A>, Problem> {
        Ok(self.answer_within(|_| None::<std::future::Ready<()>>).await?.0)
    }

    /// Tells `room` how many bytes of payloads the answer has, and waits for what it returns before reading them.
    pub async fn answer_within<F: Future>(
        self,
        room: impl FnOnce(usize) -> Option<F>,
    ) -> Result<(Answered<A>, Option<F::Output>), Problem> {
        let Self { mut receiver, mut call, cut_short } = self;
        let outcome = match cut_short {
            Some(token) => Box::pin(call.receive_by(token, &mut receiver)).await,
            None => (&mut receiver).await.ok(),
        };
        call.waiter = None;
        // A node that was frozen may wake with answers in hand that its successor has long overtaken.
        let draft = outcome.filter(|_| call.engine.is_held()).ok_or_else(outcome_unknown)??;
        let created = draft.created;
        let room = OptionFuture::from(room(draft.blobs().map(|blob| blob.range().count()).sum())).await;
        if draft.blobs().len() == 0 {
            return Ok((Answered { answer: draft.answer, created }, room));
        }
        let mut payloads = call.engine.shared.recent_packs.read(call.load, draft.blobs());
        if payloads.iter().any(Option::is_none) {
            Box::pin(call.read_missing(draft.blobs().collect(), &mut payloads)).await?;
        }
        let (answer, damaged) = draft.finish(payloads);
        if !damaged.is_empty() {
            call.report(&damaged)?;
        }
        answer.map(|answer| (Answered { answer, created }, room)).ok_or_else(|| {
            Problem::new(Code::Damaged, format!("the stored bytes of `{}` fail their checksum", damaged[0].id))
        })
    }
}

impl OpenCall {
    fn is_current(&self) -> bool {
        self.engine.load.load(Ordering::Relaxed) == self.load
    }

    async fn receive_by<T>(&self, token: CancellationToken, receiver: &mut oneshot::Receiver<T>) -> Option<T> {
        if let Some(outcome) = token.run_until_cancelled(&mut *receiver).await {
            return outcome.ok();
        }
        if let Some(waiter) = self.waiter {
            let _ = self.engine.step(|core, now| self.is_current().then(|| core.cut_short(now, waiter)));
        }
        receiver.await.ok()
    }

    async fn read_missing(&self, blobs: Vec<Blob>, payloads: &mut [Option<Vec<u8>>]) -> Result<(), Problem> {
        let missing = blobs.into_iter().zip(&*payloads).filter(|(_, bytes)| bytes.is_none());
        let (log, parts) = (Arc::clone(&self.engine.log), missing.map(|(blob, _)| blob.range()).collect::<Vec<_>>());
        let found = self.engine.shared.host.blocking(move || read_payloads(&*log, &parts)).await.map_err(|error| {
            tracing::error!(namespace = %self.engine.name, %error, "payloads could not be read");
            outcome_unknown()
        })?;
        payloads.iter_mut().filter(|bytes| bytes.is_none()).zip(found).for_each(|(slot, bytes)| *slot = bytes);
        Ok(())
    }

    fn report(&self, damaged: &[Source]) -> Result<(), Problem> {
        // A reload forgets which payloads were being read, so a missing one proves nothing.
        if !self.is_current() {
            return Err(outcome_unknown());
        }
        for source in damaged {
            tracing::error!(namespace = %self.engine.name, record = %source.id, "a stored payload is damaged");
        }
        self.engine.step(|core, now| core.report_damage(now, damaged))
    }
}

impl Drop for OpenCall {
    fn drop(&mut self) {
        if let Some(waiter) = self.waiter {
            // Without a core, or with a later one, the call is forgotten already.
            let _ = self.engine.step(|core, now| self.is_current().then(|| core.abandon(now, waiter)));
        }
    }
}

/// Reads payloads from the store. Damage that the store itself trips over costs only the payloads that it hits.
pub fn read_payloads(log: &dyn Log, parts: &[Range<u64>]) -> Result<Vec<Option<Vec<u8>>>, StoreError> {
    match log.read(parts) {
        Err(StoreError::Damaged { .. }) if parts.len() == 1 => Ok(vec![None]),
        Err(StoreError::Damaged { .. }) => {
            parts.chunks(1).map(|part| Ok(read_payloads(log, part)?.remove(0))).collect()
        }
        outcome => outcome,
    }
}
