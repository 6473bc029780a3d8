//! Random calls on one schedule, checked against what a caller can conclude from the answers alone.

use proptest::prelude::*;
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};

use super::*;

const NAMES: [&str; 3] = ["a", "b", "c"];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Fate {
    #[default]
    Owed,
    Done,
    Dead,
    /// A later step was fired by hand.
    PassedOver,
}

struct Model {
    world: World,
    rng: StdRng,
    revision: u64,
    /// The definition in force, and the delay of each step in it.
    definition: Option<(Value, [u32; 3])>,
    fates: [Fate; 3],
    /// The furthest step whose manual firing stands.
    forced: Option<usize>,
    /// Jobs that workers hold, stale ones too.
    held: Vec<Value>,
    retries: Vec<Value>,
    done: usize,
}

fn place(job: &Value) -> usize {
    NAMES.iter().position(|name| job["source"]["step"] == *name).unwrap()
}

impl Model {
    fn is_current(&self, job: &Value) -> bool {
        self.definition.is_some() && job["source"]["revision"] == self.revision
    }

    fn put(&mut self) {
        let old = self.definition.as_ref().map(|(_, delays)| *delays);
        let delays: [u32; 3] = std::array::from_fn(|at| {
            old.filter(|_| self.rng.random_bool(0.8)).map_or_else(|| self.rng.random_range(0..3), |old| old[at])
        });
        let step = |at: usize| json!({"name": NAMES[at], "delay": delays[at], "target": {"queue": self.queue(at)}});
        let revision = self.revision + 1;
        let definition = json!({"revision": revision, "payload": revision, "steps": [step(0), step(1), step(2)]});
        if (0..3).any(|at| self.fates[at] == Fate::Done && old.is_some_and(|old| old[at] != delays[at])) {
            return assert_eq!(self.world.refusal(PUT, definition), "step_done");
        }
        self.world.ok(PUT, definition.clone());
        let after_last_done = self.fates.iter().rposition(|fate| *fate == Fate::Done).map_or(0, |at| at + 1);
        self.forced = self.forced.filter(|at| old.is_some_and(|old| old[..=*at] == delays[..=*at]));
        for (at, fate) in self.fates.iter_mut().enumerate().skip(after_last_done) {
            *fate = if Some(at) < self.forced { Fate::PassedOver } else { Fate::Owed };
        }
        (self.revision, self.definition) = (revision, Some((definition, delays)));
    }

    /// Steps change queues from one revision to the next.
    fn queue(&self, place: usize) -> &'static str {
        ["q", "r"][(self.revision >> place) as usize % 2]
    }

    fn delete(&mut self) {
        self.revision += 1;
        let answer = self.world.ok(&format!("{DELETE}?revision={}", self.revision), Value::Null);
        for (name, _) in NAMES.iter().zip(self.fates).filter(|(_, fate)| *fate == Fate::Done) {
            assert!(answer["handed_out"].as_array().unwrap().contains(&json!(name)));
        }
        (self.definition, self.fates, self.forced) = (None, Default::default(), None);
    }

    fn fire(&mut self) {
        let at = self.rng.random_range(0..3);
        let fired = self.world.request(FIRE, json!({"step": NAMES[at]})).is_ok();
        assert_eq!(fired, self.definition.is_some() && self.fates[at] != Fate::PassedOver);
        self.forced = self.forced.max(fired.then_some(at));
        let before = self.fates[..at].iter_mut().filter(|fate| fired && **fate == Fate::Owed);
        before.for_each(|fate| *fate = Fate::PassedOver);
    }

    fn claim(&mut self, queue: &str) {
        for job in self.world.claim(queue, json!({"max": 9, "lease": "4s"})).as_array().unwrap() {
            assert!(self.is_current(job) && job["payload"] == self.revision, "a superseded step is handed out: {job}");
            let first_owed = self.fates.iter().position(|fate| *fate == Fate::Owed);
            assert_eq!(first_owed, Some(place(job)), "a step is repeated or out of order: {:?}", self.fates);
            assert!(text(&job["source"]["due_at"]) <= self.world.time().to_string(), "a step is early");
            self.held.push(job.clone());
        }
    }

    /// Reports on the job that has been held for longest.
    fn report(&mut self, verb: &str, is_fatal: bool) {
        if self.held.is_empty() {
            return;
        }
        let job = self.held.remove(0);
        let body = if is_fatal { json!({"retry": false}) } else { Value::Null };
        let Ok(answer) = self.world.report(&job, verb, body) else { return };
        assert!(self.is_current(&job) && self.fates[place(&job)] == Fate::Owed, "a stale report is taken: {job}");
        if answer["state"] == "done" {
            self.fates[place(&job)] = Fate::Done;
            self.done += 1;
        }
    }

    /// Jobs also die by themselves, of lost leases.
    fn notice_deaths(&mut self) {
        for queue in ["q", "r"] {
            let Ok(dead) = self.world.request(&format!("GET /v1/queues/{queue}/jobs?state=dead"), Value::Null) else {
                continue;
            };
            for job in dead["items"].as_array().unwrap() {
                if self.is_current(job) && self.fates[place(job)] == Fate::Owed {
                    self.fates[place(job)] = Fate::Dead;
                    self.retries.push(job.clone());
                }
            }
        }
    }

    fn retry(&mut self) {
        let Some(job) = self.retries.choose(&mut self.rng).cloned() else { return };
        if self.world.request(&format!("POST /v1/jobs/{}/retry", text(&job["id"])), Value::Null).is_ok() {
            assert!(self.is_current(&job) && !self.fates[place(&job)..].contains(&Fate::Done), "revived: {job}");
            self.fates[place(&job)] = Fate::Owed;
        }
    }

    /// Repeats the definition in force, which changes nothing.
    fn repeat(&mut self) {
        if let Some((definition, _)) = self.definition.clone() {
            let before = show(&mut self.world);
            assert_eq!(self.world.ok(PUT, definition)["version"], before["version"]);
        }
    }

    /// A change is made in memory, and the server dies before it is stored or answered.
    fn crash_during_a_change(&mut self) {
        self.world.commits_each_call = false;
        drop(self.world.open(&format!("{DELETE}?revision={}", self.revision + 1), Value::Null));
        self.world.restart_after("1s");
        self.world.commits_each_call = true;
    }

    /// Given time and a good worker, every step that is owed gets done.
    fn drain(&mut self) {
        for _ in 0..12 {
            self.world.pass("1h");
            self.notice_deaths();
            self.held.clear();
            for queue in ["q", "r"] {
                self.claim(queue);
                self.report("complete", false);
            }
        }
        if self.definition.is_some() {
            assert!(!self.fates.contains(&Fate::Owed), "a step is lost: {:?}", self.fates);
            assert_eq!(show(&mut self.world)["state"], "ended");
        }
    }
}

proptest! {
    #![proptest_config(crate::tests::seeded(30))]

    #[test]
    fn no_superseded_step_is_handed_out_and_none_is_lost_or_done_twice(seed: u64) {
        let (world, rng) = (World::new(), StdRng::seed_from_u64(seed));
        let (held, retries) = (Vec::new(), Vec::new());
        let (fates, forced) = (Default::default(), None);
        let mut model = Model { world, rng, revision: 0, definition: None, fates, forced, held, retries, done: 0 };
        for _ in 0..400 {
            match model.rng.random_range(0..100) {
                0..12 => model.put(),
                12..17 => model.delete(),
                17..22 => model.fire(),
                22..36 => model.claim("q"),
                36..50 => model.claim("r"),
                50..58 => model.report("complete", false),
                58..62 => model.report("fail", false),
                62..67 => model.report("fail", true),
                67..69 => model.report("release", false),
                69..75 => model.retry(),
                75..78 => model.repeat(),
                78..80 => model.world.restart_after("2s"),
                80..82 => model.crash_during_a_change(),
                82..84 => model.drain(),
                _ => model.world.pass("1s"),
            }
            model.notice_deaths();
        }
        model.drain();
        prop_assert!(model.done > 0);
    }
}
