//! Making a queue or changing its settings.

use anteroom_api::{
    Patch,
    queues::{Queue, QueueChanges, SetQueue},
};

use crate::{
    base::forecast::{Description, Forecast, Foreseeable},
    prelude::*,
    queues::{
        queue::{self, Settings},
        rate, view, webhook,
    },
    targets,
};

impl Op for SetQueue {
    type Output = Queue;

    fn check(&self, limits: &Limits) -> Result<()> {
        let mut given = Settings::default();
        apply_plain(&self.body, &mut given);
        given.check()?;
        self.body.webhook.value().map_or(Ok(()), |hook| webhook::check(hook, limits)).map_err(|why| why.at("webhook"))
    }

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        caller.require(Noun::Queues, &self.queue, Action::Manage)?;
        targets::authorize(caller, "notify", self.body.notify.value())
    }

    fn run(&mut self, state: &mut State, _: &Caller, step: &mut Step) -> Result<Ran> {
        let existing = queue::named(state, &self.queue);
        if existing.is_none() {
            step.admit()?;
        }
        let mut settings = existing.map(|id| state.queues[id].settings.clone()).unwrap_or_default();
        let secret = apply(&self.body, &mut settings, step)?;

        let id = queue::ensure(state, &self.queue, step);
        if settings.rate.is_none() {
            rate::forget(state, id, step);
        }
        state.queues.update(id, step, |queue| queue.settings = settings);
        Ok(Ran::of(vec![id], existing.is_none()).showing(secret))
    }

    fn look(&mut self, ran: &mut Ran, state: &mut State, _: &Caller, _: &mut Step) -> Result<Look<Queue>> {
        let mut queue = view::queue(state, ran.ids[0]);
        if let Some(webhook) = &mut queue.webhook {
            webhook.secret = ran.secret.take();
        }
        Look::answer(queue)
    }
}

impl Foreseeable for SetQueue {
    fn foresee(&self, state: &State, step: &mut Step) -> Result<Forecast> {
        let before = queue::named(state, &self.queue).map(|id| &state.queues[id].settings);
        let mut after = before.cloned().unwrap_or_default();
        apply(&self.body, &mut after, step)?;
        Ok(Forecast::of(before.map(describe), describe(&after)))
    }
}

fn describe(settings: &Settings) -> Description {
    let flat = Settings { backoff_first: None, backoff_max: None, webhook: None, ..settings.clone() };
    let mut description = Description::of(&flat);
    description.show("backoff.first", settings.backoff_first);
    description.show("backoff.max", settings.backoff_max);
    if let Some(webhook) = &settings.webhook {
        description.show("webhook.url", Some(&webhook.url));
        description.hide("webhook.secret", "hidden", Some(&webhook.secrets));
        description.hide("webhook.headers", "hidden", Some(&webhook.headers).filter(|headers| !headers.is_empty()));
    }
    description
}

/// Returns the webhook secret, if one had to be made.
fn apply(changes: &QueueChanges, settings: &mut Settings, step: &mut Step) -> Result<Option<String>> {
    apply_plain(changes, settings);
    let backoff = settings.backoff();
    if backoff.first > backoff.max {
        let detail = format!("`first` is {}, which is longer than `max`, {}", backoff.first, backoff.max);
        return Err(Problem::invalid("backoff", detail));
    }
    match &changes.webhook {
        Patch::Keep => {}
        Patch::Reset => settings.webhook = None,
        Patch::Set(changes) => {
            return webhook::apply(changes, &mut settings.webhook, step).map_err(|why| why.at("webhook"));
        }
    }
    Ok(None)
}

/// All but the webhook.
fn apply_plain(changes: &QueueChanges, settings: &mut Settings) {
    changes.paused.apply(&mut settings.paused);
    changes.timeout.apply(&mut settings.timeout);
    changes.max_attempts.apply(&mut settings.max_attempts);
    changes.concurrency.apply(&mut settings.concurrency);
    changes.group_concurrency.apply(&mut settings.group_concurrency);
    changes.rate.apply(&mut settings.rate);
    changes.keep_done.apply(&mut settings.keep_done);
    changes.notify.apply(&mut settings.notify);
    match &changes.backoff {
        Patch::Keep => {}
        Patch::Reset => (settings.backoff_first, settings.backoff_max) = (None, None),
        Patch::Set(backoff) => {
            backoff.first.apply(&mut settings.backoff_first);
            backoff.max.apply(&mut settings.backoff_max);
        }
    }
}
