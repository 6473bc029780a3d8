//! A pool's whole history as CSV. It is read a page at a time as the client takes it, so other calls get their turn.

use std::sync::Arc;

use anteroom_api::{
    MAX_BATCH, Problem,
    pools::{ListTickets, history_csv},
};
use anteroom_core::Request;
use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use http::header::ACCEPT;

use super::{
    answer,
    request::{self, Admitted, Answering},
};

pub fn handle(request: &Admitted<'_>) -> Result<Answering, Problem> {
    let accepted = request.head.headers.get(ACCEPT).and_then(|types| types.to_str().ok());
    if !accepted.is_some_and(|types| types.to_ascii_lowercase().contains("text/csv")) {
        return request::submit::<ListTickets>(request);
    }
    let mut first: ListTickets = request.read_call()?;
    first.query.limit = first.query.limit.or(Some(MAX_BATCH as u32));
    let (engine, credential) = (Arc::clone(request.engine), request.credential);
    let pages = stream::try_unfold(Some((first, true)), move |next| {
        let engine = Arc::clone(&engine);
        async move {
            let Some((mut call, is_first)) = next else { return Ok(None) };
            let page = engine.submit(Request { op: call.clone(), credential, key: None })?.answer().await?.answer;
            // A read is answered at once, so without this a fast client would keep the thread to itself.
            tokio::task::yield_now().await;
            call.query.cursor = page.next;
            let rows = Bytes::from(history_csv(&page.items, is_first, call.query.time_zone.as_ref()));
            Ok::<_, Problem>(Some((rows, call.query.cursor.is_some().then_some((call, false)))))
        }
    });
    Ok(Box::pin(async move {
        // The first page decides the status.
        let mut pages = Box::pin(pages);
        let head = pages.try_next().await?;
        Ok(answer::streamed("text/csv; charset=utf-8", stream::iter(head.map(Ok)).chain(pages)))
    }))
}
