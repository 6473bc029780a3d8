//! Children of one role: which of them serves a file, and when one is replaced.

use std::{io, path::PathBuf, sync::Arc, time::Duration};

use parking_lot::Mutex;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore, watch},
    time::Instant,
};

use crate::{
    Error, Options,
    process::{Process, stopping},
    wire::Setup,
};

/// LibreOffice leaks, so no child serves more files than this.
const MOST_FILES: u32 = 100;
/// So many files before that, its successor is started.
const NOTICE: u32 = 10;
/// Children beyond those that may work at once: a successor, and one that is warm for another namespace.
const EXTRA: usize = 2;
/// How soon an idle child that was killed from outside is reaped.
const SWEEP: Duration = Duration::from_secs(1);

pub struct Pool {
    options: Options,
    setup: Setup,
    turns: Arc<Semaphore>,
    idle: Mutex<Idle>,
    closing: watch::Sender<bool>,
}

#[derive(Default)]
struct Idle {
    /// The longest idle first.
    members: Vec<Member>,
    is_swept: bool,
}

pub struct Member {
    pub process: Process,
    /// Whether it has started LibreOffice, or is doing so.
    pub has_office: bool,
    /// The PDF that it holds parsed.
    pub document: Option<PathBuf>,
    pub files: u32,
    /// What it has seen may still be in its memory, so it never serves another.
    namespace: Option<String>,
    idle_since: Instant,
}

impl Pool {
    pub fn new(options: Options, setup: Setup, size: usize) -> Arc<Self> {
        let (turns, closing) = (Arc::new(Semaphore::new(size)), watch::Sender::new(false));
        Arc::new(Self { options, setup, turns, idle: Mutex::default(), closing })
    }

    pub async fn turn(&self) -> OwnedSemaphorePermit {
        self.turns.clone().acquire_owned().await.expect("the semaphore is never closed")
    }

    /// A child for one who holds a turn. `suits` prefers one of those that the namespace has used.
    pub fn take(self: &Arc<Self>, namespace: &str, suits: impl Fn(&Member) -> bool) -> Result<Member, Error> {
        let mut idle = self.idle.lock();
        let members = &mut idle.members;
        members.retain_mut(|member| member.process.is_alive());
        let is_ours = |member: &Member| member.namespace.as_deref() == Some(namespace);
        let found = (members.iter().rposition(|member| is_ours(member) && suits(member)))
            .or_else(|| members.iter().position(|member| member.namespace.is_none()))
            .or_else(|| members.iter().position(is_ours));
        let mut member = match found {
            Some(index) => members.remove(index),
            None => self.start(members, false)?,
        };
        let is_shared = member.namespace.is_none() && members.iter().any(|other| other.has_office && !is_ours(other));
        drop(idle);
        member.namespace = Some(namespace.to_owned());
        if is_shared || (member.has_office && member.files + NOTICE >= MOST_FILES) {
            self.warm_successor();
        }
        Ok(member)
    }

    /// Keeps a sound child for the next file, unless it is worn out.
    pub fn give_back(self: &Arc<Self>, member: Member) {
        // The next file must have room to grow.
        if member.files >= MOST_FILES || member.process.resident() > self.options.memory / 2 {
            return self.replace(member);
        }
        self.keep(&mut self.idle.lock(), member);
    }

    pub fn replace(self: &Arc<Self>, member: Member) {
        let had_office = member.has_office;
        drop(member);
        if had_office {
            self.warm_successor();
        }
    }

    /// Ends all children, busy or not, and waits until they and their folders are gone.
    pub async fn close(&self) {
        self.closing.send_replace(true);
        self.idle.lock().members.clear();
        self.closing.closed().await;
    }

    /// Sees to it that one child has LibreOffice running and belongs to no namespace yet.
    fn warm_successor(self: &Arc<Self>) {
        let mut idle = self.idle.lock();
        if self.setup.office.is_some() && idle.members.iter().all(|member| member.namespace.is_some()) {
            // If it cannot start, the file that needs it will find out and say so.
            if let Ok(member) = self.start(&mut idle.members, true) {
                self.keep(&mut idle, member);
            }
        }
    }

    fn start(&self, idle: &mut Vec<Member>, warm: bool) -> Result<Member, Error> {
        if *self.closing.borrow() {
            return Err(stopping());
        }
        // A child for a turn is counted already, as that turn.
        let room = self.turns.available_permits() + EXTRA - usize::from(warm);
        idle.drain(..idle.len().saturating_sub(room));
        let setup = Setup { warm, ..self.setup.clone() };
        let process = Process::start(&self.options, &setup, self.closing.subscribe())
            .map_err(|error| io::Error::other(format!("it did not start: {error}")))?;
        Ok(Member { process, has_office: warm, document: None, files: 0, namespace: None, idle_since: Instant::now() })
    }

    fn keep(self: &Arc<Self>, idle: &mut Idle, mut member: Member) {
        if *self.closing.borrow() {
            return;
        }
        member.idle_since = Instant::now();
        idle.members.push(member);
        if !std::mem::replace(&mut idle.is_swept, true) {
            let (pool, pause) = (Arc::downgrade(self), SWEEP.min(self.options.idle));
            tokio::spawn(async move {
                while pool.upgrade().is_some_and(|pool| pool.sweep()) {
                    tokio::time::sleep(pause).await;
                }
            });
        }
    }

    /// Lets go of the dead and the long idle. Tells whether any are left.
    fn sweep(&self) -> bool {
        let mut idle = self.idle.lock();
        idle.members.retain_mut(|member| member.process.is_alive() && member.idle_since.elapsed() < self.options.idle);
        idle.is_swept = !idle.members.is_empty();
        idle.is_swept
    }
}
