//! `/metrics`: gathers the figures of each namespace that the caller may see.

mod exposition;

use std::sync::atomic::Ordering::Relaxed;

use anteroom_api::{Code, NAMESPACE_HEADER, Nothing, Problem, namespaces::DEFAULT, parse};
use anteroom_core::{Credential, ReadMetrics, Request};
use http::StatusCode;
use prometheus_client::{encoding::prometheus_text, registry::Registry};

use self::exposition::{ClusterFigures, Scrape, ServerFigures};
use super::{
    answer::{self, Response},
    request::Arrived,
};
use crate::blocking::blocking;

/// The most namespaces in one answer, and the most queues, mailboxes and pools that it names, calm or in trouble.
const NAMESPACES: usize = 200;
const LINES: usize = 1000;

pub async fn serve(request: Arrived<'_>) -> Result<Response, Problem> {
    let scrape = gather(request).await?;
    let text = blocking(move || {
        let (mut registry, mut text) = (Registry::default(), String::new());
        registry.sub_registry_with_prefix("anteroom").register_collector(Box::new(scrape));
        prometheus_text::encode(&mut text, &registry).expect("memory takes any write");
        text
    });
    Ok(answer::with_body(StatusCode::OK, prometheus_text::CONTENT_TYPE, text.await.into()))
}

async fn gather(request: Arrived<'_>) -> Result<Scrape, Problem> {
    let app = request.app;
    let is_whole_server = request.claim()?.is_admin() && !request.head.headers.contains_key(NAMESPACE_HEADER);
    let (engines, credential): (Vec<_>, _) = if is_whole_server {
        let others = app.engines.names(None, NAMESPACES).into_iter().filter(|name| **name != *DEFAULT);
        let others = others.filter_map(|name| app.engines.get(&name));
        (app.engines.get(DEFAULT).into_iter().chain(others).take(NAMESPACES).collect(), Credential::Admin)
    } else {
        let (own, credential) = request.enter()?;
        own.authenticate(&credential).or_else(|why| if why.code == Code::Unavailable { Ok(()) } else { Err(why) })?;
        (vec![own], credential)
    };
    let Nothing {} = parse::query(request.query())?;

    // Other tenants learn nothing about the server as a whole.
    let server = (matches!(credential, Credential::Admin) || *engines[0].name == *DEFAULT).then(|| {
        let (memory_used, memory_budget) = app.engines.shared.memory();
        let cluster = app.namespaces.cluster().map(|cluster| ClusterFigures {
            is_ready: cluster.check_ready().is_ok(),
            nodes: cluster.nodes().unwrap_or_default(),
            unowned: cluster.unowned(),
            forwarded: app.forwarded.load(Relaxed),
            losses: cluster.store.losses(),
        });
        ServerFigures { memory_used, memory_budget, namespaces: app.engines.count(), cluster }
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
