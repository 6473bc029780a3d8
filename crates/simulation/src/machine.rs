//! What the engine runs on: processes that crash or are deposed, two clocks, and a disk that fails.

use std::{
    cell::{Cell, RefCell},
    ops::Range,
    path::PathBuf,
    sync::{
        Arc, LazyLock,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use anteroom_core::{Loader, Now};
use anteroom_server::{
    Config,
    engine::{Engine, Host, Shared, Simulator},
};
use anteroom_store::{Commit, Head, Log, MemoryLog, Replay, StoreError};
use futures_util::future::BoxFuture;
use tokio_util::sync::CancellationToken;

use crate::{
    dice::{self, between, percent, spread},
    scheduler::{self, MILLISECOND, MINUTE, SECOND},
    world::world,
};

/// 2027-01-01T00:00:00Z.
const START_MICROS: i64 = 1_798_761_600_000_000;

#[derive(Default)]
pub struct Machine {
    pub disk: MemoryLog,
    pub is_disk_full: Cell<bool>,
    /// The sum of the wall clock's steps.
    pub skew_micros: Cell<i64>,
    server: RefCell<Option<Server>>,
    starts_at: Cell<u64>,
    /// Commits whose writer has given up on them, and which may yet reach the disk.
    strays: RefCell<Vec<(Head, Commit)>>,
}

#[derive(Clone)]
pub struct Server {
    pub engine: Arc<Engine>,
    /// Cancelled when its process dies.
    pub death: CancellationToken,
    process: Arc<Process>,
}

/// The one that calls reach, unless none is up.
pub fn server() -> Option<Server> {
    world().machine.server.borrow().clone()
}

pub async fn await_server() {
    while server().is_none() {
        scheduler::sleep(world().machine.starts_at.get().saturating_sub(scheduler::now()) + MILLISECOND).await;
    }
}

fn start_after(micros: u64) {
    world().machine.starts_at.set(scheduler::now() + micros);
    scheduler::spawn_after(micros, start);
}

pub fn start() {
    static DEFAULTS: LazyLock<Config> = LazyLock::new(|| Config::for_this_machine(String::new(), PathBuf::new()));
    let (world, mut config) = (world(), DEFAULTS.clone());
    let (plan, limits) = (&world.plan, &mut config.limits);
    (config.memory, limits.log_slack, limits.waiting_per_token) = (plan.memory, plan.log_slack, 1000);
    if let Some(most) = plan.keep_most {
        (limits.keep_jobs, limits.keep_messages) = (most, most);
    }
    // A failed sync can leave a commit that only the recovery after a crash finds.
    store_strays();
    let process = Arc::new(Process { started: scheduler::now(), ..Process::default() });
    let mut shared = Shared::on(Host::simulated(process.clone()), &config);
    shared.stopping = process.death.clone();
    match Engine::load(process.clone(), "default".parse().unwrap(), Arc::new(shared)) {
        Ok(engine) => {
            engine.start();
            world.machine.server.replace(Some(Server { engine, death: process.death.clone(), process }));
        }
        Err(error) => world.fail("the log always loads", error.to_string()),
    }
}

/// Kills the server, and starts another after a while.
pub fn crash(event: &'static str) {
    let world = world();
    let Some(server) = world.machine.server.take() else { return };
    world.note(event);
    server.death.cancel();
    // Past ten minutes, idempotency keys are forgotten.
    start_after(if world.strikes(3) { 11 * MINUTE } else { spread(8 * SECOND) });
}

/// Has another node take over. The old one runs on for a while, with whatever it had in hand.
pub fn depose(event: &'static str) {
    let Some(server) = world().machine.server.take() else { return };
    world().note(event);
    server.process.is_deposed.store(true, Relaxed);
    start_after(spread(SECOND));
    scheduler::spawn_after(between(0..=3 * SECOND), move || server.death.cancel());
}

fn stray(head: Head, commit: &Commit) {
    world().machine.strays.borrow_mut().push((head, commit.clone()));
    if percent(70) {
        scheduler::spawn_after(spread(200 * MILLISECOND), store_strays);
    }
}

fn store_strays() {
    let world = world();
    for (head, commit) in world.machine.strays.take() {
        let is_stored = world.machine.disk.append(head, &commit).is_ok();
        world.note(if is_stored { "late commit stored" } else { "late commit fenced" });
    }
}

#[derive(Default)]
struct Process {
    started: u64,
    death: CancellationToken,
    is_deposed: AtomicBool,
    /// A dead process cannot be taken off the stack. It runs out, cut off from everything, and its waits take no time.
    skipped_micros: AtomicU64,
}

impl Process {
    fn is_serving(&self) -> bool {
        !self.death.is_cancelled() && self.is_held()
    }

    /// Takes the time of one access to the disk. Fails if the process has died.
    fn await_disk(&self) -> Result<(), StoreError> {
        if scheduler::is_on_thread() {
            let world = world();
            let hangs = world.strikes(world.plan.faults.commits);
            let micros = spread(if hangs { 4 * SECOND } else { 20 * MILLISECOND });
            if hangs {
                world.history.borrow_mut().stalls.push((world.moment(), micros));
            }
            self.block(Duration::from_micros(micros), &|| false);
        }
        if self.death.is_cancelled() { Err(failure()) } else { Ok(()) }
    }
}

fn failure() -> StoreError {
    StoreError::Failed { place: "the simulated disk".into(), cause: "a staged fault".into() }
}

fn staged<T>(event: &'static str) -> Result<T, StoreError> {
    world().note(event);
    Err(failure())
}

impl Simulator for Process {
    fn now(&self) -> Now {
        let now = scheduler::now() + self.skipped_micros.load(Relaxed);
        let wall_micros = START_MICROS + now as i64 + world().machine.skew_micros.get();
        Now { wall_micros, steady_micros: (now - self.started) as i64 }
    }

    fn seed(&self) -> [u8; 32] {
        dice::bytes()
    }

    fn spawn(&self, task: BoxFuture<'static, ()>) {
        let delay = if world().strikes(10) { spread(300 * MILLISECOND) } else { 0 };
        scheduler::spawn(async move {
            scheduler::sleep(delay).await;
            task.await;
        });
    }

    fn spawn_thread(&self, work: Box<dyn FnOnce() + Send>) {
        scheduler::spawn_thread(work);
    }

    fn sleep(&self, period: Duration) -> BoxFuture<'static, ()> {
        Box::pin(scheduler::sleep(period.as_micros() as u64))
    }

    fn block(&self, period: Duration, is_over: &dyn Fn() -> bool) {
        let (world, micros) = (world(), period.as_micros() as u64);
        scheduler::run_for(micros, &|| world.is_over() || self.death.is_cancelled() || is_over());
        if world.is_over() {
            self.death.cancel();
        }
        if self.death.is_cancelled() {
            self.skipped_micros.fetch_add(micros, Relaxed);
        }
    }
}

impl Log for Process {
    fn load(&self, replay: &mut Replay<'_>) -> Result<Head, StoreError> {
        let world = world();
        self.await_disk()?;
        if !self.is_held() {
            return Err(StoreError::Fenced);
        }
        let is_reload = scheduler::is_on_thread();
        if is_reload && world.strikes(15) {
            return staged("failed load");
        }
        world.note(if is_reload { "reload" } else { "start" });
        let moment = world.moment();
        world.history.borrow_mut().loads.push(moment);
        world.history.borrow_mut().starts.extend((!is_reload).then_some(moment));
        // A backup taken now must be one that can be restored.
        let mut backup = Loader::new("default".parse().unwrap(), Arc::default(), self.now(), [0; 32]);
        let head =
            world.machine.disk.load(&mut |seq, changes| backup.replay(seq, changes).and(replay(seq, changes)))?;
        if let Err(misfit) = backup.check_fit() {
            world.fail("the stored records fit together", misfit);
        }
        Ok(head)
    }

    fn append(&self, head: Head, commit: &Commit) -> Result<Head, StoreError> {
        let world = world();
        let faults = &world.plan.faults;
        let fault = (self.is_serving() && world.strikes(faults.commits)).then(|| between(0..=6));
        let was_alive = !self.death.is_cancelled();
        match fault {
            Some(0) if faults.crashes => crash("crash in a commit"),
            Some(1) if faults.depositions => depose("deposition in a commit"),
            _ => {}
        }
        let _ = self.await_disk();
        if self.death.is_cancelled() || fault == Some(2) || (!self.is_held() && percent(50)) {
            if was_alive {
                stray(head, commit);
            }
            return staged("unsettled commit");
        }
        match fault {
            Some(3) => return staged("failed commit"),
            Some(4) => {
                world.note("panic in a commit");
                std::panic::resume_unwind(Box::new(()));
            }
            _ => {}
        }
        let head = world.machine.disk.append(head, commit)?;
        world.say(format_args!("-- {head:?} stored, of {} bytes, cut {:?}", commit.changes.len(), commit.cut_through));
        let events = [
            (commit.cut_through.is_some(), "commits cut"),
            (!commit.drop_packs.is_empty(), "packs dropped"),
            (commit.packs.iter().map(|(_, pack)| pack.len()).sum::<usize>() >= 4 << 20, "full commit"),
        ];
        events.into_iter().filter(|(happened, _)| *happened).for_each(|(_, event)| world.note(event));
        self.await_disk()?;
        match fault {
            Some(5) => staged("unknown commit"),
            Some(6) if faults.crashes && self.is_serving() => {
                crash("crash after a commit");
                Err(failure())
            }
            _ => Ok(head),
        }
    }

    fn read(&self, parts: &[Range<u64>]) -> Result<Vec<Option<Vec<u8>>>, StoreError> {
        let world = world();
        self.await_disk()?;
        if world.strikes(world.plan.faults.commits / 2) {
            return staged("failed read");
        }
        world.note(if scheduler::is_on_thread() { "cleaner moved payloads" } else { "payload read from the store" });
        world.machine.disk.read(parts)
    }

    fn room(&self) -> Result<u64, StoreError> {
        // Gives calls a turn between a round and the rest after it.
        self.await_disk()?;
        Ok(if world().machine.is_disk_full.get() { 0 } else { u64::MAX })
    }

    fn is_held(&self) -> bool {
        !self.is_deposed.load(Relaxed)
    }
}
