//! Putting jobs.

use anteroom_api::{
    Batch, Name, OnConflict, Tag, Timestamp,
    queues::{self as api, NewJob, PutJobs},
};

use crate::{
    base::{op::gone, roster::ids_under},
    prelude::*,
    queues::{
        Job, access,
        job::{Class, Extra},
        life, queue, view,
        waiting_for::waiting_for_as,
    },
};

impl Op for PutJobs {
    type Output = Batch<api::Job>;

    const MAKES: Option<Kind> = Some(Job::KIND);

    fn wait(&self) -> Option<Duration> {
        self.query.wait
    }

    fn check(&self, limits: &Limits) -> Result<()> {
        self.body.check(|job| match &job.queue {
            Some(other) if *other != self.queue => {
                Err(Problem::invalid("queue", format!("`{other}` is not the queue in the path: leave the field out")))
            }
            _ => check(job, limits),
        })
    }

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        caller.require(Noun::Queues, &self.queue, Action::Put)
    }

    fn run(&mut self, state: &mut State, caller: &Caller, step: &mut Step) -> Result<Ran> {
        step.admit()?;
        self.body.check(|job| check_conflict(state, &self.queue, job, caller))?;
        let queue = queue::ensure(state, &self.queue, step);
        let mut ran = Ran::of(Vec::with_capacity(self.body.items.len()), false);
        for job in &self.body.items {
            let (id, is_new) = put(state, queue, job, caller, step);
            ran.ids.push(id);
            ran.created |= is_new;
        }
        Ok(ran)
    }

    fn enter(&mut self, _: &Ran, _: &mut State, _: &mut Step) {
        // The payloads are in the log now, and must not stay in memory for as long as the call waits.
        self.body.items = Vec::new();
    }

    fn look(
        &mut self,
        ran: &mut Ran,
        state: &mut State,
        caller: &Caller,
        step: &mut Step,
    ) -> Result<Look<Self::Output>> {
        if let Some(park) = ran.await_all(|id| state.jobs.get(id).is_none_or(|job| job.end().is_some())) {
            return Ok(Look::Park(park));
        }
        let queue = queue::named(state, &self.queue);
        let manages = caller.may(Noun::Queues, &self.queue, Action::Manage);
        let mut draft = Draft::from(self.body.answer(Vec::with_capacity(ran.ids.len())));
        for (place, &id) in ran.ids.iter().enumerate() {
            let found = state.jobs.versioned(id).filter(|(job, _)| Some(job.class.queue) == queue);
            let (job, version) = found.ok_or_else(|| gone("job", id))?;
            if !manages && job.class.user.as_ref() != caller.user() {
                draft.answer.items.push(view::bare(id, job.state()));
                continue;
            }
            draft.answer.items.push(if self.body.is_array() {
                view::brief_of(id, job, version, Some(&self.queue))
            } else {
                view::placed(state, id, step)
            });
            if self.query.wait.is_some() && job.end().is_some() {
                view::add_outcome(&mut draft, place, id, job, step);
            } else if self.query.wait.is_some() {
                draft.answer.items[place].waiting_for = waiting_for_as(caller, state, id, step);
            }
        }
        Ok(Look::Answer(draft))
    }
}

/// The checks of a new job that need no state.
pub fn check(job: &NewJob, limits: &Limits) -> Result<()> {
    limits.check_payload("payload", &job.payload)?;
    queue::check_attempts(job.timeout, job.max_attempts)?;
    if job.at.is_some() && job.delay.is_some() {
        return Err(Problem::invalid("delay", "both `at` and `delay` are given: a job takes one of them"));
    }
    if job.on_conflict.is_some() && job.key.is_none() {
        return Err(Problem::invalid("on_conflict", "`on_conflict` is given without the `key` that it is about"));
    }
    exact_time(job).map(drop)
}

fn exact_time(job: &NewJob) -> Result<Option<Timestamp>> {
    job.at.map(|at| at.resolve(job.time_zone.as_ref())).transpose().map_err(|why| Problem::invalid("at", why))
}

/// The waiting job that has the key. A retry may wait beside it, and is older.
fn key_holder(state: &State, queue: Id, key: Option<&Tag>) -> Option<Id> {
    let key = key?;
    ids_under(&state.jobs.index().get(queue)?.waiting_keys, key, None).last()
}

/// Replacing a job cancels it, and so needs the right to.
pub fn check_conflict(state: &State, queue: &Name, job: &NewJob, caller: &Caller) -> Result<()> {
    if job.on_conflict == Some(OnConflict::Replace)
        && let Some(holder) = queue::named(state, queue).and_then(|queue| key_holder(state, queue, job.key.as_ref()))
        && !access::may_handle(state, &state.jobs[holder], caller)
    {
        let detail = format!("job `{holder}` has this key and is another user's: replacing it needs `manage`");
        return Err(Problem::new(Code::Forbidden, detail).at("key"));
    }
    Ok(())
}

/// Puts a job that has passed both checks. Returns the job that stands for it, and whether that is new.
pub fn put(state: &mut State, queue: Id, job: &NewJob, caller: &Caller, step: &mut Step) -> (Id, bool) {
    if let Some(holder) = key_holder(state, queue, job.key.as_ref()) {
        if job.on_conflict != Some(OnConflict::Replace) {
            return (holder, false);
        }
        life::cancel(state, holder, step);
    }
    let class = Class {
        queue,
        priority: job.priority.unwrap_or(0),
        is_event: false,
        user: caller.user().cloned(),
        group: job.group.clone(),
        timeout: job.timeout,
        max_attempts: job.max_attempts,
    };
    let extra = (job.key.is_some() || job.order_key.is_some()).then(|| Extra {
        key: job.key.clone(),
        order_key: job.order_key.clone(),
        ..Extra::default()
    });
    let due = exact_time(job).ok().flatten().unwrap_or_else(|| step.clock.due_in(job.delay.unwrap_or_default()));
    (life::insert(state, &class, step.keep(&job.payload), due, extra, step), true)
}
