//! The calls of the server's own conversion worker.

use anteroom_api::{
    Lease, MAX_WAIT,
    documents::{ConversionError, ConversionErrorCode, FileName, Password},
};

use super::{
    document::{Outcome, Stage},
    life, settings,
};
use crate::{
    base::STEP_RECORDS,
    prelude::*,
    queues::own::{self, LeaseEnd, Retry},
};

/// What an attempt gets beyond the file's own limit, for starting a converter and for fetching and storing files.
const ALLOWANCE: Duration = Duration::minutes(2);
/// How long an attempt that the storage failed waits for the next. The usual backoff would not outlast a short outage.
const STORAGE_BACKOFF: Duration = Duration::secs(30);

/// Waits until there is a document to convert, without taking it: its time must not run while converters are busy.
pub struct AwaitConversion;

impl Op for AwaitConversion {
    type Output = bool;

    fn wait(&self) -> Option<Duration> {
        Some(MAX_WAIT)
    }

    fn look(&mut self, ran: &mut Ran, state: &mut State, _: &Caller, step: &mut Step) -> Result<Look<bool>> {
        let queue = settings::find(state).map(|settings| settings.queue);
        let has_work = queue.is_some_and(|queue| own::has_work(state, queue, step));
        if has_work || !ran.patient {
            return Look::answer(has_work);
        }
        let topic = queue.map_or_else(|| Topic::NewQueue(settings::queue_name()), |id| Topic::Of(Subject::Queue(id)));
        Ok(Look::Park(Park::on(topic)))
    }
}

/// Starts the conversion whose turn it is.
pub struct TakeConversion;

/// An attempt that has begun, with what a converter needs for it.
pub struct Conversion {
    pub id: Id,
    pub lease: Lease,
    pub name: FileName,
    pub sha256: String,
    pub password: Option<Password>,
    /// How long the converter may work on it.
    pub limit: Duration,
}

impl Op for TakeConversion {
    type Output = Option<Conversion>;

    fn look(&mut self, _: &mut Ran, state: &mut State, _: &Caller, step: &mut Step) -> Result<Look<Self::Output>> {
        let queue = settings::find(state).map(|settings| settings.queue);
        let Some(lease) = queue.and_then(|queue| own::take(state, queue, step)) else { return Look::answer(None) };
        let id = own::holder(state, lease).expect("a conversion's job has its owner").id;
        let limit = settings::find(state).expect("they name the queue").limit(state, state.documents[id].size);
        own::limit(state, lease.job, Duration::from_millis(limit.millis() + ALLOWANCE.millis()), step);
        let (name, password) = state.documents.update(id, step, |document| {
            if let Stage::Pending { setback, .. } = &mut document.stage {
                *setback = None;
            }
            (document.name.clone(), document.unlocking.password.clone())
        });
        let sha256 = state.documents[id].sha256.clone();
        Look::answer(Some(Conversion { id, lease, name, sha256, password, limit }))
    }
}

/// Waits until a lease no longer holds its job, and says whether that is so.
pub struct AwaitLeaseEnd(pub Lease);

impl Op for AwaitLeaseEnd {
    type Output = bool;

    fn wait(&self) -> Option<Duration> {
        Some(MAX_WAIT)
    }

    fn look(&mut self, ran: &mut Ran, state: &mut State, _: &Caller, _: &mut Step) -> Result<Look<bool>> {
        let is_held = own::holder(state, self.0).is_some();
        if is_held && ran.patient {
            Ok(Look::Park(Park::on(Topic::Record(self.0.job))))
        } else {
            Look::answer(!is_held)
        }
    }
}

/// What has become of a conversion. Whatever files it speaks of are stored already.
pub enum ConversionReport {
    /// So many pages can be read while the rest is converted.
    FirstPages(u32),
    Ready {
        pages: u32,
        format: String,
    },
    /// The server was short of room or of open files, so this was no attempt.
    Postponed,
    /// Another attempt might succeed.
    Setback(ConversionError),
    Hopeless(ConversionError),
}

/// Refused once the lease no longer holds its job.
pub struct ReportConversion {
    pub lease: Lease,
    pub report: ConversionReport,
}

impl Op for ReportConversion {
    type Output = ();

    fn look(&mut self, _: &mut Ran, state: &mut State, _: &Caller, step: &mut Step) -> Result<Look<()>> {
        let lost = || Problem::new(Code::LeaseLost, "the document was deleted, or its attempt ran out of time");
        let (id, job) = (own::holder(state, self.lease).ok_or_else(lost)?.id, self.lease.job);
        match &self.report {
            ConversionReport::FirstPages(count) => state.documents.update(id, step, |document| {
                // Everybody could read these, so a preview for one reader has none.
                if let (Stage::Pending { pages_ready, .. }, None) = (&mut document.stage, document.unlocking.reader) {
                    *pages_ready = *count;
                }
            }),
            ConversionReport::Ready { pages, format } => {
                life::end(state, id, Outcome::Ready { pages: *pages, format: format.clone() }, step);
                own::complete(state, job, None, step);
            }
            ConversionReport::Postponed => own::release(state, job, step),
            ConversionReport::Setback(error) if error.code == ConversionErrorCode::Storage => {
                fail(state, id, job, error, Retry::In(STORAGE_BACKOFF), step);
            }
            ConversionReport::Setback(error) => fail(state, id, job, error, Retry::AfterBackoff, step),
            ConversionReport::Hopeless(error) => fail(state, id, job, error, Retry::Never, step),
        }
        Look::answer(())
    }
}

/// If that was the job's last attempt, the document hears of it and fails with this error.
fn fail(state: &mut State, id: Id, job: Id, error: &ConversionError, retry: Retry, step: &mut Step) {
    state.documents.update(id, step, |document| {
        if let Stage::Pending { setback, .. } = &mut document.stage {
            *setback = Some(error.clone());
        }
    });
    own::fail(state, job, LeaseEnd::Failed, &error.code.to_string(), retry, step);
}

/// Queues some of the documents that failed by the server's own fault. Answers where to go on, or `None` at the end.
pub struct ResumeUnconverted {
    pub after: Option<Id>,
    pub has_converter: bool,
}

impl Op for ResumeUnconverted {
    type Output = Option<Id>;

    fn look(&mut self, _: &mut Ran, state: &mut State, _: &Caller, step: &mut Step) -> Result<Look<Option<Id>>> {
        let unconverted = state.documents.index().unconverted.after(self.after.as_ref()).map(|(id, ())| *id);
        let ids: Vec<_> = unconverted.take(STEP_RECORDS / 2).collect();
        for id in &ids {
            let code = state.documents[*id].error().map(|error| error.code);
            if self.has_converter || code != Some(ConversionErrorCode::NoConverter) {
                life::retry(state, *id, None, None, step);
            }
        }
        Look::answer(ids.last().copied())
    }
}
