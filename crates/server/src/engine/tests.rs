//! The engine on a real log that is made to fail.

use std::{ops::Range, sync::mpsc};

use anteroom_api::{
    Batch, Duration, Wait,
    queues::{Claim, ClaimJobs, GetQueue, NewJob, PutJobs},
};
use anteroom_core::IdempotencyKey;
use anteroom_store::{Commit, Replay, SqliteStore, Store};

use super::*;
use crate::Config;

enum Fault {
    /// The commit is not stored, and fails.
    Refused,
    /// The commit is stored, and fails all the same.
    AnswerLost,
    Panic,
    /// The commit says that it has begun, and waits to be let go.
    Held(mpsc::Sender<()>, mpsc::Receiver<()>),
}

pub struct FaultyLog {
    real: Arc<dyn Log>,
    next_fault: Mutex<Option<Fault>>,
}

impl Log for FaultyLog {
    fn load(&self, replay: &mut Replay<'_>) -> Result<Head, StoreError> {
        self.real.load(replay)
    }

    fn append(&self, head: Head, commit: &Commit) -> Result<Head, StoreError> {
        let fault = self.next_fault.lock().take();
        match fault {
            None => self.real.append(head, commit),
            Some(Fault::Refused) => Err(StoreError::Full),
            Some(Fault::AnswerLost) => self.real.append(head, commit).and(Err(StoreError::Full)),
            Some(Fault::Panic) => panic!("a staged panic"),
            Some(Fault::Held(begun, release)) => {
                begun.send(()).unwrap();
                release.recv().unwrap();
                self.real.append(head, commit)
            }
        }
    }

    fn read(&self, parts: &[Range<u64>]) -> Result<Vec<Option<Vec<u8>>>, StoreError> {
        self.real.read(parts)
    }

    fn room(&self) -> Result<u64, StoreError> {
        self.real.room()
    }
}

pub fn start() -> (Arc<Engine>, Arc<FaultyLog>, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let real = SqliteStore::open(folder.path()).unwrap().open("default").unwrap();
    let log = Arc::new(FaultyLog { real, next_fault: Mutex::new(None) });
    let shared = Shared::new(&Config::for_this_machine(String::new(), folder.path().to_owned()));
    let engine = Engine::load(Arc::clone(&log) as Arc<dyn Log>, queue(), Arc::new(shared)).unwrap();
    engine.start();
    (engine, log, folder)
}

fn queue() -> Name {
    "q".parse().unwrap()
}

fn put(engine: &Arc<Engine>, key: &str) -> Result<Pending<Batch<anteroom_api::queues::Job>>, Problem> {
    let job = NewJob::from(anteroom_api::Json::of(key).unwrap());
    let op = PutJobs { queue: queue(), query: Wait::default(), body: Batch::one(job) };
    let key = Some(IdempotencyKey::new(&Credential::Admin, key, "", b""));
    engine.submit(Request { op, credential: Credential::Admin, key })
}

fn claim(wait: Duration) -> ClaimJobs {
    ClaimJobs { queue: queue(), query: Wait { wait: Some(wait) }, body: Claim { max: Some(9), ..Claim::default() } }
}

#[tokio::test]
async fn after_a_failed_commit_the_outcome_is_unknown_and_a_repeat_puts_the_job_once() {
    for fault in [Fault::Refused, Fault::AnswerLost, Fault::Panic] {
        let (engine, log, _folder) = start();
        put(&engine, "before").unwrap().answer().await.unwrap();
        let elsewhere = ClaimJobs { queue: "idle".parse().unwrap(), ..claim(Duration::secs(60)) };
        let waiting = engine.submit(Request { op: elsewhere, credential: Credential::Admin, key: None }).unwrap();

        *log.next_fault.lock() = Some(fault);
        assert_eq!(put(&engine, "unsure").unwrap().answer().await.err().unwrap().code, Code::OutcomeUnknown);
        assert_eq!(waiting.answer().await.err().unwrap().code, Code::OutcomeUnknown);
        loop {
            match async { put(&engine, "unsure")?.answer().await }.await {
                Ok(_) => break,
                Err(problem) => assert!(matches!(problem.code, Code::Unavailable | Code::OutcomeUnknown)),
            }
            tokio::task::yield_now().await;
        }

        let jobs = engine.call(claim(Duration::ZERO)).await.unwrap().jobs;
        assert_eq!(jobs.iter().map(|job| job.payload.as_str()).collect::<Vec<_>>(), [r#""before""#, r#""unsure""#]);
    }
}

#[tokio::test]
async fn calls_gather_behind_a_commit_and_not_even_a_read_is_answered_before_it_is_durable() {
    let (engine, log, _folder) = start();
    let ((begun, has_begun), (release, released)) = (mpsc::channel(), mpsc::channel());
    *log.next_fault.lock() = Some(Fault::Held(begun, released));
    let first = put(&engine, "first").unwrap();
    blocking(move || has_begun.recv().unwrap()).await;

    let mut read = std::pin::pin!(engine.call(GetQueue { queue: queue() }));
    tokio::select! {
        biased;
        _ = &mut read => panic!("a read showed a job that was not yet stored"),
        () = tokio::task::yield_now() => {}
    }
    let others = ["a", "b", "c"].map(|key| put(&engine, key).unwrap());
    release.send(()).unwrap();
    assert_eq!(read.await.unwrap().counts.ready, 1);
    for pending in others.into_iter().chain([first]) {
        pending.answer().await.unwrap();
    }
    engine.close().await;
    assert_eq!(engine.head.lock().seq, 2);
}
