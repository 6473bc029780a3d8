//! Callers of every noun. They use the API as its manual says, but are slow, forgetful and at odds with each other.

pub mod documents;
mod mailboxes;
mod pools;
mod queues;
mod schedules;
mod tokens;

use futures_util::future::{LocalBoxFuture, join_all};
use serde_json::{Value, json};

use crate::{
    dice::{any, between, percent, pick, spread},
    machine,
    model::{list, text},
    network::Token,
    plan::{EVENTS, MAILBOXES},
    scheduler::{SECOND, sleep},
    world::world,
};

/// What the clients have learnt and tell each other.
#[derive(Default)]
pub struct Notes {
    /// Each id with its noun.
    ids: Vec<(&'static str, String)>,
    tokens: Vec<Token>,
    /// The last number that went into a payload or a revision.
    counter: u64,
}

pub async fn set_up() {
    let plan = &world().plan;
    queues::set_up().await;
    if plan.has_messages() {
        mailboxes::set_up().await;
    }
    if plan.nouns.pools {
        pools::set_up().await;
    }
}

/// Returns once the faults have stopped, and every client has finished what it was doing.
pub async fn run() {
    let world = world();
    let (plan, nouns) = (&world.plan, &world.plan.nouns);
    let mut clients: Vec<LocalBoxFuture<'static, ()>> = Vec::new();
    let mut add = |is_wanted: bool, copies: u64, turn: fn() -> LocalBoxFuture<'static, ()>| {
        for _ in 0..if is_wanted { copies } else { 0 } {
            clients.push(Box::pin(take_turns(turn)));
        }
    };
    add(nouns.queues, between(1..=2), || Box::pin(queues::put()));
    add(plan.has_jobs(), between(1..=3), || Box::pin(queues::work()));
    add(plan.has_jobs(), 1, || Box::pin(queues::manage()));
    add(nouns.mailboxes, between(1..=2), || Box::pin(mailboxes::send()));
    add(plan.has_messages(), between(1..=2), || Box::pin(mailboxes::read(pick(&MAILBOXES))));
    add(plan.has_messages(), 1, || Box::pin(mailboxes::manage()));
    add(nouns.pools, between(2..=5), || Box::pin(pools::visit()));
    add(nouns.pools, 1, || Box::pin(pools::manage()));
    add(nouns.schedules, between(1..=2), || Box::pin(schedules::manage()));
    add(nouns.documents, 1, || Box::pin(documents::upload()));
    add(nouns.documents, between(1..=2), || Box::pin(documents::serve()));
    add(nouns.documents, 1, || Box::pin(documents::manage()));
    add(nouns.tokens, 1, || Box::pin(tokens::manage()));
    clients.push(Box::pin(queues::put_in_bulk()));
    join_all(clients).await;
}

async fn take_turns(turn: fn() -> LocalBoxFuture<'static, ()>) {
    let pace = pick(&[SECOND, 4 * SECOND, 8 * SECOND]);
    while world().is_stormy.get() {
        sleep(spread(pace)).await;
        machine::await_server().await;
        turn().await;
    }
}

fn next_number() -> u64 {
    let world = world();
    let mut notes = world.notes.borrow_mut();
    notes.counter += 1;
    notes.counter
}

/// Differs from every other, so that whatever comes back can be traced to the request that brought it.
pub fn payload() -> String {
    padded(spread(world().plan.payload))
}

fn padded(bytes: u64) -> String {
    format!("p{}{}", next_number(), ".".repeat(bytes as usize))
}

/// One item, or a batch.
fn some(item: impl Fn() -> Value) -> Value {
    if percent(70) { item() } else { (0..between(2..=4)).map(|_| item()).collect() }
}

/// The query of a call that waits in so many of a hundred cases.
fn wait(share: u64) -> String {
    if percent(share) { format!("wait={}s", between(1..=4)) } else { String::new() }
}

fn notify() -> Option<Value> {
    world().plan.notifies.then(|| json!({"queue": EVENTS}))
}

/// Mostly the admin token.
fn caller() -> Option<Token> {
    any(&world().notes.borrow().tokens).filter(|_| percent(30))
}

fn remember(noun: &'static str, items: &Value) {
    let ids = list(items).iter().take(4).map(|item| (noun, text(&item["id"]).to_owned()));
    world().notes.borrow_mut().ids.extend(ids);
}

/// One of the latest ids of a noun.
fn recall(noun: &str) -> Option<String> {
    let world = world();
    let notes = world.notes.borrow();
    let latest: Vec<_> = notes.ids.iter().rev().filter(|(kind, _)| *kind == noun).take(8).collect();
    any(&latest).map(|(_, id)| id.clone())
}
