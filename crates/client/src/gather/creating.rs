//! Gathers puts and sends. A batch is applied wholly or not at all, so after a refusal each caller tries alone.

use std::{
    collections::HashSet,
    hash::Hash,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use anteroom_api::{
    Batch, Call, Code, Json, MAX_BATCH, Name, Tag, Wait,
    mailboxes::{AddressedMessage, Message, NewMessage, SendMessages, SendToMany},
    queues::{Job, NewJob, PutJobs},
};
use tokio::sync::oneshot;

use super::{Lanes, abandoned};
use crate::{Client, Error, retry::Effect};

/// Past this a larger request saves nothing. It is well within the defaults of the server and of common proxies.
const BATCH_BYTES: usize = 256 * 1024;
/// About what an item takes beside its payload.
const ITEM_BYTES: usize = 64;

/// Something that is created alone or in a batch.
pub(super) trait Item: Sized + Send + Sync + 'static {
    /// What the items of one batch have in common.
    type Lane: Clone + Eq + Hash + Send + Sync + 'static;
    /// What two items share if one could replace the other.
    type Key: Eq + Hash;
    type Made: Send + 'static;
    type Call: Call<Answer = Batch<Self::Made>>;

    fn payload(&self) -> &Json;
    fn key(&self) -> Option<Self::Key>;
    fn pack(lane: Self::Lane, items: Vec<Self>) -> Self::Call;
    fn unpack(call: Self::Call) -> Vec<Self>;
}

pub(super) struct Entry<T: Item> {
    item: T,
    reply: oneshot::Sender<Reply<T>>,
}

enum Reply<T: Item> {
    Answered(Result<T::Made, Error>),
    /// Nothing was made, and the caller is to send the item itself.
    Alone(T),
}

impl Client {
    /// Puts one job: a [`NewJob`], or just its [`Json`] payload. Concurrent puts share a request.
    ///
    /// The answer has no `ahead` or `estimated_start`, as that of a batch has none. [`Self::job`] gives them.
    pub async fn put(&self, queue: &Name, job: impl Into<NewJob>) -> Result<Job, Error> {
        match self.gather(&self.gatherings().puts, queue, job.into()).await? {
            Reply::Answered(answer) => answer,
            Reply::Alone(job) => {
                let call = PutJobs { queue: queue.clone(), query: Wait::default(), body: Batch::one(job) };
                Ok(Job { ahead: None, estimated_start: None, ..only(self.call_apart(call).await?)? })
            }
        }
    }

    /// Sends one message: a [`NewMessage`], or just its [`Json`] payload. Concurrent sends share a request, whatever
    /// their mailboxes.
    pub async fn send_message(&self, mailbox: &Name, message: impl Into<NewMessage>) -> Result<Message, Error> {
        match self.gather(&self.gatherings().sends, &(), message.into().to(mailbox.clone().into())).await? {
            Reply::Answered(answer) => answer,
            Reply::Alone(AddressedMessage { mailbox, payload, ttl, key, max_deliveries }) => {
                let body = Batch::one(NewMessage { payload, ttl, key, max_deliveries });
                only(self.call_apart(SendMessages { mailbox, query: Wait::default(), body }).await?)
            }
        }
    }

    async fn gather<T: Item>(
        &self,
        lanes: &Lanes<T::Lane, Entry<T>>,
        key: &T::Lane,
        item: T,
    ) -> Result<Reply<T>, Error> {
        let (reply, replied) = oneshot::channel();
        if let Some(lane) = lanes.join(key, Entry { item, reply }) {
            let (client, key) = (self.clone(), key.clone());
            tokio::spawn(async move {
                let batches = divide(lane.collect().await).into_iter();
                futures_util::future::join_all(batches.map(|batch| client.create(key.clone(), batch))).await;
            });
        }
        replied.await.map_err(abandoned)
    }

    async fn create<T: Item>(&self, lane: T::Lane, batch: Vec<Entry<T>>) {
        let (items, mut replies): (Vec<_>, Vec<_>) = batch.into_iter().map(|entry| (entry.item, entry.reply)).unzip();
        let call = T::pack(lane, items);
        let outcome = if replies.len() == 1 {
            Ok(None)
        } else {
            tokio::select! {
                outcome = self.try_batch(&call) => outcome,
                // A door must not unlock long after its sender gave up.
                () = all_gone(&mut replies) => return,
            }
        };
        let answers: Vec<_> = match outcome {
            Ok(Some(made)) if made.items.len() == replies.len() => {
                made.items.into_iter().map(|made| Reply::Answered(Ok(made))).collect()
            }
            Ok(None) => T::unpack(call).into_iter().map(Reply::Alone).collect(),
            failed => {
                let error = failed.err().unwrap_or_else(|| Error::OutcomeUnknown("the answer is incomplete".into()));
                replies.iter().map(|_| Reply::Answered(Err(error.clone()))).collect()
            }
        };
        for (reply, answer) in replies.into_iter().zip(answers) {
            let _ = reply.send(answer);
        }
    }

    /// Gives `None` if the batch has made nothing, and never will.
    ///
    /// Once an answer is lost, only the same batch under the same key is safe to send, since the first may yet arrive.
    async fn try_batch<C: Call>(&self, call: &C) -> Result<Option<C::Answer>, Error> {
        let (request, is_in_doubt) = (self.request_for(call, None)?, AtomicBool::new(false));
        let was_too_busy = AtomicBool::new(false);
        let attempt = || async {
            if was_too_busy.load(Relaxed) {
                return Ok(None);
            }
            match self.exchange(&request).await {
                Ok(body) => Ok(Some(body)),
                Err(error @ Error::OutcomeUnknown(_)) => {
                    is_in_doubt.store(true, Relaxed);
                    Err(error)
                }
                // No copy of the request can get past these.
                Err(Error::Refused(problem))
                    if matches!(problem.code, Code::Invalid | Code::TooLarge | Code::Malformed) =>
                {
                    Ok(None)
                }
                Err(error) if is_in_doubt.load(Relaxed) || was_made(&error) => Err(error),
                // This is about no one item. The callers go alone too, but only after the pause that was asked for.
                Err(error) if matches!(error.code(), Some(Code::Overloaded | Code::MemoryFull | Code::DiskFull)) => {
                    was_too_busy.store(true, Relaxed);
                    Err(error)
                }
                Err(_) => Ok(None),
            }
        };
        let body = self.persist(true, Effect::Repeatable, attempt).await.map_err(|error| match error {
            // Which of the callers it is about, the server does not say.
            Error::Refused(problem) => Error::OutcomeUnknown(problem.detail),
            error => error,
        })?;
        body.map(|body| self.read_answer(&body, Effect::Repeatable)).transpose()
    }
}

async fn all_gone<T>(callers: &mut [oneshot::Sender<T>]) {
    for caller in callers {
        caller.closed().await;
    }
}

/// Whether a refusal is about what the request made, which has since been deleted or damaged.
fn was_made(error: &Error) -> bool {
    matches!(error.code(), Some(Code::Gone | Code::Damaged))
}

/// Leaves out callers that have gone. Items with one key go apart, or the answer to the first would show it replaced.
fn divide<T: Item>(entries: Vec<Entry<T>>) -> Vec<Vec<Entry<T>>> {
    let (mut batches, mut batch, mut bytes, mut keys) = (Vec::new(), Vec::new(), 0, HashSet::new());
    for entry in entries.into_iter().filter(|entry| !entry.reply.is_closed()) {
        let size = entry.item.payload().as_str().len() + ITEM_BYTES;
        if size > BATCH_BYTES / 2 || entry.item.key().is_some_and(|key| !keys.insert(key)) {
            batches.push(vec![entry]);
            continue;
        }
        if bytes + size > BATCH_BYTES || batch.len() == MAX_BATCH {
            batches.push(std::mem::take(&mut batch));
            bytes = 0;
        }
        bytes += size;
        batch.push(entry);
    }
    batches.extend(Some(batch).filter(|batch| !batch.is_empty()));
    batches
}

fn only<T>(mut answer: Batch<T>) -> Result<T, Error> {
    answer.items.pop().ok_or_else(|| Error::OutcomeUnknown("the answer is an empty list".into()))
}

impl Item for NewJob {
    type Lane = Name;
    type Key = Tag;
    type Made = Job;
    type Call = PutJobs;

    fn payload(&self) -> &Json {
        &self.payload
    }

    fn key(&self) -> Option<Tag> {
        self.key.clone()
    }

    fn pack(queue: Name, items: Vec<Self>) -> PutJobs {
        PutJobs { queue, query: Wait::default(), body: Batch::many(items) }
    }

    fn unpack(call: PutJobs) -> Vec<Self> {
        call.body.items
    }
}

impl Item for AddressedMessage {
    type Lane = ();
    type Key = (String, Tag);
    type Made = Message;
    type Call = SendToMany;

    fn payload(&self) -> &Json {
        &self.payload
    }

    fn key(&self) -> Option<Self::Key> {
        self.key.clone().map(|key| (self.mailbox.to_string(), key))
    }

    fn pack((): (), items: Vec<Self>) -> SendToMany {
        SendToMany { query: Wait::default(), body: Batch::many(items) }
    }

    fn unpack(call: SendToMany) -> Vec<Self> {
        call.body.items
    }
}
