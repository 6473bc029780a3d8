//! Uploading: reserve an id, stream the file to storage under it, and then make the document.

use std::sync::Arc;

use anteroom_api::{
    Call, Id, Problem,
    documents::{Upload, UploadDocument},
    parse,
};
use anteroom_core::{AbandonUpload, AddDocument, BeginUpload, Credential, IdempotencyKey, Request};
use futures_util::{StreamExt, TryStreamExt};

use hyper::body::Body as _;

use super::{
    form,
    receiving::{self, Receiving},
    while_valid,
};
use crate::{
    engine::Engine,
    files::{Key, Part},
    http::{
        answer::{self, Response},
        budget::Budget,
        credentials,
        request::Arrived,
    },
};

/// The memory that one token's uploads may take. Its further ones wait, and other tokens' do not.
const SHARE_BYTES: usize = 64 << 20;
const SHARES: usize = 4;
/// What the connection buffers of a body that comes fast.
const CONNECTION_BYTES: usize = 512 << 10;

pub struct Uploads {
    max_bytes: u64,
    room: Budget,
}

impl Uploads {
    pub fn new(max_bytes: u64) -> Self {
        Self { max_bytes, room: Budget::new(SHARE_BYTES, SHARES) }
    }
}

/// Has the file under an id removed when it is dropped, unless that has become a document.
struct Reservation {
    engine: Arc<Engine>,
    id: Id,
}

impl Drop for Reservation {
    fn drop(&mut self) {
        // If there is no core now, the next one abandons every upload.
        let _ = self.engine.submit(Request { op: AbandonUpload(self.id), credential: Credential::Admin, key: None });
    }
}

pub async fn serve(request: Arrived<'_>) -> Result<Response, Problem> {
    let ((engine, credential), query) = (request.enter()?, request.query());
    let (engine, Arrived { app, line, head, body, .. }) = (&engine, request);
    let (documents, max_bytes) = (&app.engines.documents, app.uploads.max_bytes);
    let (upload, key, boundary) =
        (parse::query::<Upload>(query)?, credentials::idempotency_key(head)?, form::boundary(head)?);
    let announced = body.size_hint().upper().unwrap_or(0);
    if announced > max_bytes.saturating_add(if boundary.is_some() { form::EXTRA_BYTES } else { 0 }) {
        return Err(receiving::too_large(&announced.to_string(), max_bytes));
    }

    let op = BeginUpload { upload: upload.clone(), is_form: boundary.is_some() };
    let beginning = engine.submit(Request { op, credential, key: None })?;
    // Made by a task of its own, so that a client that leaves just now cannot leave the id reserved.
    let own_engine = Arc::clone(engine);
    let reserving =
        tokio::spawn(async move { Ok(Reservation { id: beginning.answer().await?.answer, engine: own_engine }) });
    let reservation: Reservation = reserving.await.unwrap_or_else(|_| Err(receiving::cut_short()))?;
    let id = reservation.id;

    let memory = app.uploads.room.take(&credential, CONNECTION_BYTES + documents.files.writer_bytes()).await;
    let writer = documents.files.writer(&Key::new(engine.home(), id, Part::Original));
    let mut file = Receiving::new(writer, max_bytes, announced, documents, engine)?;
    let mut chunks = while_valid(receiving::chunks(body, line), engine, credential).boxed();
    let upload = match boundary {
        Some(boundary) => form::read(chunks, boundary, query, &mut file).await?,
        None => {
            while let Some(chunk) = chunks.try_next().await? {
                file.write(&chunk).await?;
            }
            upload
        }
    };
    let (size, sha256) = file.finish(id).await?;
    drop(memory);

    // A form's boundary differs each time and a repeat may wait differently, so neither is part of the request.
    let described = || UploadDocument { query: Upload { wait: None, ..upload.clone() } }.target();
    let key = key.map(|key| IdempotencyKey::new(&credential, key, &described(), &sha256));
    let outcome =
        app.calling.call(engine, line, Request { op: AddDocument { id, upload, size, sha256 }, credential, key })?;
    drop(reservation);
    let (answered, room) = outcome.await?;
    Ok(answer::success(UploadDocument::SUCCESS, &answered, room))
}
