//! One run, from its seed to its verdict.

use std::{
    cell::{Cell, RefCell},
    fmt::{self, Write},
    panic::{self, AssertUnwindSafe},
    rc::Rc,
    sync::Once,
};

use futures_util::future::join;

use crate::{
    clients::{self, Notes},
    coverage::Coverage,
    dice, ending, faults,
    machine::{self, Machine},
    model::{self, Broken, History, Moment},
    plan::Plan,
    scheduler::{self, SECOND},
};

thread_local! {
    static WORLD: RefCell<Option<Rc<World>>> = const { RefCell::new(None) };
}

pub struct World {
    pub plan: Plan,
    pub machine: Machine,
    pub notes: RefCell<Notes>,
    pub history: RefCell<History>,
    /// Whether faults strike.
    pub is_stormy: Cell<bool>,
    is_over: Cell<bool>,
    moments: Cell<u64>,
    coverage: RefCell<Coverage>,
    broken: RefCell<Vec<Broken>>,
    trace: Option<RefCell<String>>,
}

pub struct Run {
    pub broken: Vec<Broken>,
    pub calls: usize,
    pub coverage: Coverage,
    pub trace: String,
}

/// The run that this thread is in.
pub fn world() -> Rc<World> {
    WORLD.with_borrow(Clone::clone).expect("a run is under way")
}

impl World {
    /// The present. No two moments are the same.
    pub fn moment(&self) -> Moment {
        Moment { order: self.moments.replace(self.moments.get() + 1), micros: scheduler::now() }
    }

    pub fn say(&self, line: fmt::Arguments<'_>) {
        if let Some(trace) = &self.trace {
            let (now, line) = (scheduler::now(), line.to_string());
            // Payloads are padded with dots.
            let line = line.split("....").filter(|part| !part.is_empty()).collect::<Vec<_>>().join("…");
            writeln!(trace.borrow_mut(), "{:>6}.{:06}  {line}", now / SECOND, now % SECOND).unwrap();
        }
    }

    pub fn note(&self, event: &'static str) {
        self.say(format_args!("-- {event}"));
        self.coverage.borrow_mut().count(event);
    }

    /// Whether a fault with this rate strikes now.
    pub fn strikes(&self, percent: u64) -> bool {
        self.is_stormy.get() && dice::percent(percent)
    }

    /// Ends the run.
    pub fn fail(&self, promise: &'static str, detail: String) {
        if !self.is_over.replace(true) {
            self.broken.borrow_mut().push(Broken { promise, detail });
        }
    }

    pub fn is_over(&self) -> bool {
        self.is_over.get()
    }
}

pub fn run(seed: u64, is_traced: bool) -> Run {
    hear_panics();
    dice::reseed(seed);
    let world = Rc::new(World {
        plan: Plan::draw(),
        machine: Machine::default(),
        notes: RefCell::default(),
        history: RefCell::default(),
        is_stormy: Cell::new(false),
        is_over: Cell::new(false),
        moments: Cell::new(0),
        coverage: RefCell::default(),
        broken: RefCell::default(),
        trace: is_traced.then(RefCell::default),
    });
    WORLD.set(Some(Rc::clone(&world)));
    world.say(format_args!("seed {seed}: {:?}", world.plan));
    scheduler::spawn(story(Rc::clone(&world)));
    // The hook has made a failure of any panic.
    let _ = panic::catch_unwind(AssertUnwindSafe(|| scheduler::run_for(u64::MAX, &|| world.is_over())));
    scheduler::reset();
    WORLD.set(None);

    let calls = world.history.borrow().calls.len();
    let trace = world.trace.as_ref().map(RefCell::take).unwrap_or_default();
    Run { broken: world.broken.take(), calls, coverage: world.coverage.take(), trace }
}

async fn story(world: Rc<World>) {
    machine::start();
    clients::set_up().await;
    world.is_stormy.set(true);
    join(clients::run(), faults::run()).await;
    ending::finish_all_work().await;
    let broken = model::check(&world.history.borrow(), &world.plan, &mut world.coverage.borrow_mut());
    if broken.is_empty() && dice::percent(25) {
        ending::delete_everything().await;
    }
    world.broken.borrow_mut().extend(broken);
    world.is_over.set(true);
}

/// The engine survives a rule's panic by reloading, which must not hide it.
fn hear_panics() {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |panic| match WORLD.with_borrow(Clone::clone) {
            Some(world) => world.fail("nothing panics, spins or hangs", panic.to_string()),
            None => usual(panic),
        }));
    });
}
