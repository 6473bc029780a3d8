//! `/metrics`: gathers the figures of each namespace that the caller may see.

mod exposition;

use std::sync::atomic::Ordering::Relaxed;

use anteroom_api::{Code, NAMESPACE_HEADER, Nothing, Problem, monitoring::METRICS_PATH, namespaces::DEFAULT, parse};
use anteroom_core::{Credential, ReadMetrics, Request};
use http::{Method, StatusCode, request::Parts};
use prometheus_client::{encoding::prometheus_text, registry::Registry};

use self::exposition::{ClusterFigures, Scrape, ServerFigures};
use super::{
    App,
    answer::{self, Response},
    credentials,
};
use crate::engine::blocking;

/// The most namespaces in one answer, and the most queues, mailboxes and pools that it names, calm or in trouble.
const NAMESPACES: usize = 200;
const LINES: usize = 1000;

pub fn is_asked(head: &Parts) -> bool {
    head.uri.path() == METRICS_PATH && head.method == Method::GET
}

/// In a cluster, such a scrape is of the node that it reaches. Any other goes to its namespace's owner.
pub fn is_for_whole_server(app: &App, head: &Parts) -> bool {
    !head.headers.contains_key(NAMESPACE_HEADER)
        && credentials::claim(app, head).is_ok_and(|claim| matches!(claim.credential, Credential::Admin))
}

pub async fn serve(app: &App, head: &Parts) -> Response {
    let scrape = match gather(app, head).await {
        Ok(scrape) => scrape,
        Err(problem) => return answer::problem(&problem),
    };
    let text = blocking(move || {
        let (mut registry, mut text) = (Registry::default(), String::new());
        registry.sub_registry_with_prefix("anteroom").register_collector(Box::new(scrape));
        prometheus_text::encode(&mut text, &registry).expect("memory takes any write");
        text
    });
    answer::with_body(StatusCode::OK, prometheus_text::CONTENT_TYPE, text.await.into())
}

async fn gather(app: &App, head: &Parts) -> Result<Scrape, Problem> {
    let names = || std::iter::successors(app.namespaces.name_after(None), |name| app.namespaces.name_after(Some(name)));
    let is_whole_server = is_for_whole_server(app, head);
    let (engines, credential): (Vec<_>, _) = if is_whole_server {
        let others = names().filter(|name| **name != *DEFAULT).filter_map(|name| app.namespaces.get(&name));
        (app.namespaces.get(DEFAULT).into_iter().chain(others).take(NAMESPACES).collect(), Credential::Admin)
    } else {
        let (own, credential) = credentials::read(app, head)?;
        own.authenticate(&credential).or_else(|why| if why.code == Code::Unavailable { Ok(()) } else { Err(why) })?;
        (vec![own], credential)
    };
    let Nothing {} = parse::query(head.uri.query().unwrap_or_default())?;

    // Other tenants learn nothing about the server as a whole.
    let server = (matches!(credential, Credential::Admin) || *engines[0].name == *DEFAULT).then(|| {
        let (memory_used, memory_budget) = app.namespaces.shared().memory();
        let cluster = app.namespaces.cluster.as_ref().map(|cluster| ClusterFigures {
            is_ready: cluster.check_ready().is_ok(),
            nodes: cluster.nodes().unwrap_or_default(),
            unowned: cluster.unowned(),
            forwarded: app.forwarded.load(Relaxed),
            losses: cluster.store.losses(),
        });
        ServerFigures { memory_used, memory_budget, namespaces: names().count(), cluster }
    });
    let (mut namespaces, mut left) = (Vec::new(), ReadMetrics { calm: LINES, troubled: LINES });
    for engine in engines {
        let request = Request { op: left, credential, key: None };
        let metrics = match async { engine.submit(request)?.answer().await }.await {
            Ok(answered) => Some(answered.answer),
            // One namespace that is reloading must not hide the others.
            Err(_) if is_whole_server => None,
            Err(problem) => return Err(problem),
        };
        left = metrics.as_ref().map_or(left, |metrics| metrics.left);
        namespaces.push((engine.name.clone(), metrics));
        tokio::task::yield_now().await;
    }
    Ok(Scrape { server, namespaces })
}
