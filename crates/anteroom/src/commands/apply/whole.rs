//! A file says all there is to say about the objects that it names, so a setting that it leaves out is reset.
//!
//! The exceptions are what is set elsewhere in the course of running: a pause, a disabled resource, resources that
//! register themselves, and a secret that the server made.

use anteroom_api::{
    Patch,
    mailboxes::MailboxChanges,
    pools::{PoolChanges, ResourceChanges},
    queues::{BackoffChanges, QueueChanges, WebhookChanges},
    setup::Setup,
};

pub fn setup(given: Setup) -> Setup {
    Setup {
        pools: given.pools.into_iter().map(|(name, given)| (name, pool(given))).collect(),
        queues: given.queues.into_iter().map(|(name, given)| (name, queue(given))).collect(),
        mailboxes: given.mailboxes.into_iter().map(|(name, given)| (name, mailbox(given))).collect(),
        schedules: given.schedules,
    }
}

fn or_reset<T>(given: Patch<T>) -> Patch<T> {
    map_or_reset(given, |value| value)
}

fn map_or_reset<T>(given: Patch<T>, whole: impl FnOnce(T) -> T) -> Patch<T> {
    if let Patch::Set(value) = given { Patch::Set(whole(value)) } else { Patch::Reset }
}

fn queue(given: QueueChanges) -> QueueChanges {
    QueueChanges {
        paused: given.paused,
        timeout: or_reset(given.timeout),
        max_attempts: or_reset(given.max_attempts),
        backoff: map_or_reset(given.backoff, |given| BackoffChanges {
            first: or_reset(given.first),
            max: or_reset(given.max),
        }),
        concurrency: or_reset(given.concurrency),
        group_concurrency: or_reset(given.group_concurrency),
        rate: or_reset(given.rate),
        keep_done: or_reset(given.keep_done),
        notify: or_reset(given.notify),
        webhook: map_or_reset(given.webhook, |given| WebhookChanges { headers: or_reset(given.headers), ..given }),
    }
}

fn mailbox(given: MailboxChanges) -> MailboxChanges {
    MailboxChanges {
        max_depth: or_reset(given.max_depth),
        when_full: or_reset(given.when_full),
        offline_after: or_reset(given.offline_after),
        keep_done: or_reset(given.keep_done),
        notify: or_reset(given.notify),
    }
}

fn pool(given: PoolChanges) -> PoolChanges {
    PoolChanges {
        resources: given.resources.value().map(|all| all.iter().cloned().map(resource).collect()).into(),
        attended: or_reset(given.attended),
        per_user: or_reset(given.per_user),
        on_conflict: or_reset(given.on_conflict),
        alive_timeout: or_reset(given.alive_timeout),
        keep_place: or_reset(given.keep_place),
        answer_within: or_reset(given.answer_within),
        idle_after: or_reset(given.idle_after),
        max_hold: or_reset(given.max_hold),
        evict: or_reset(given.evict),
        max_waiting: or_reset(given.max_waiting),
        keep_history: or_reset(given.keep_history),
        cleanup: or_reset(given.cleanup),
        notify: or_reset(given.notify),
    }
}

fn resource(given: ResourceChanges) -> ResourceChanges {
    ResourceChanges { labels: or_reset(given.labels), data: or_reset(given.data), link: or_reset(given.link), ..given }
}
