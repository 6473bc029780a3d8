//! What becomes of a resource between one holder and the next.

use anteroom_api::{
    Id, Json, Target,
    pools::{CleanupJob, EndReason, ResourceEvent, ResourceState},
};

use super::resource::{self, Resource, Usage};
use crate::{
    base::{News, Owner, Step},
    state::{HasKind, State},
    targets::{self, Post},
};

/// People are waiting, so a clean-up that keeps failing is soon given up.
const ATTEMPTS: u16 = 3;

/// Frees a resource whose hold has ended, or first has it cleaned if the pool asks for that.
pub fn begin(state: &mut State, id: Id, ticket: Id, reason: EndReason, step: &mut Step) {
    let resource = &state.resources[id];
    let pool = &state.pools[resource.pool];
    let order = pool.settings.cleanup.as_ref().map(|cleanup| {
        let (name, data) = (resource.profile.name.clone(), resource.data.clone());
        let job = CleanupJob { pool: pool.name.clone(), resource: name, data, ticket, reason };
        (Target::Queue(cleanup.queue.clone()), Json::of(&job).expect("a clean-up job is plain data"))
    });
    let usage = order.map(|(queue, payload)| {
        let owner = Some(Owner { kind: Resource::KIND, id });
        let post = Post { owner, max_attempts: Some(ATTEMPTS), ..Post::of(step.keep(&payload)) };
        Usage::Cleaning { job: targets::post(state, &queue, post, step) }
    });
    let stamp = step.stamp();
    resource::pass_on(state, id, usage, step, |resource| resource.last_used = stamp);
}

/// Hears of the end of a clean-up job. That of a dead job which was retried comes too late to count.
pub fn finish(state: &mut State, id: Id, news: News, step: &mut Step) {
    let is_awaited = |resource: &&Resource| resource.usage == Some(Usage::Cleaning { job: news.of });
    let Some(resource) = state.resources.get(id).filter(is_awaited) else { return };
    let (pool, name) = (resource.pool, resource.profile.name.clone());
    resource::pass_on(state, id, None, step, |resource| {
        if !news.succeeded {
            resource.enabled = Some(false);
        }
    });
    if let Some(pool) = state.pools.get(pool).filter(|_| !news.succeeded)
        && let Some(target) = pool.settings.notify.clone()
    {
        let data = ResourceEvent { pool: pool.name.clone(), name, state: ResourceState::Disabled, job: news.of };
        targets::notify(state, &target, "resource.disabled".to_owned(), data, step);
    }
}
