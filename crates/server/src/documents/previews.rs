//! Finding a file to send. Page images and text are made when they are first asked for, and then cached.

use std::{fs::File, io, sync::Arc};

use anteroom_api::{Code, Problem};
use anteroom_core::MayStore;
use anteroom_preview::ErrorKind;
use bytes::Bytes;

use super::{Documents, storage_problem};
use crate::{
    blocking::blocking,
    engine::Engine,
    files::{Key, Part},
};

pub enum Content {
    Stored { key: Key, size: u64 },
    Cached { file: File, size: u64 },
    Made(Bytes),
}

impl Documents {
    /// A file that the core has said may be read, unless it has yet to be made.
    pub async fn stored(&self, key: &Key, sha256: &str) -> Result<Option<Content>, Problem> {
        if key.part.is_derived() {
            let (cache, key) = (Arc::clone(&self.cache), key.clone());
            return Ok(blocking(move || cache.open(&key)).await.map(|(file, size)| Content::Cached { file, size }));
        }
        match self.files.verify(key, sha256).await {
            Ok(size) => Ok(Some(Content::Stored { key: key.clone(), size })),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(storage_problem(&error)),
        }
    }

    /// Makes a page's image or a text from the PDF `source`, and caches it.
    pub async fn fresh(self: &Arc<Self>, engine: &Arc<Engine>, key: Key, source: Part) -> Result<Content, Problem> {
        let bytes = Bytes::from(self.make(&key, source).await?);
        // A first page by itself may differ from that of the whole, as in "page 1 of 1".
        if source == Part::FirstPdf {
            return Ok(Content::Made(bytes));
        }
        let (documents, own_engine, cached) = (Arc::clone(self), Arc::clone(engine), bytes.clone());
        engine.shared.tasks.spawn(async move {
            let _passing = documents.gate(key.id).read().await;
            if own_engine.call(MayStore(key.id)).await == Ok(true) && !own_engine.closing.is_cancelled() {
                let cache = Arc::clone(&documents.cache);
                // If it is not cached, it is made again the next time.
                let _ = blocking(move || cache.keep(&key, &cached)).await;
            }
        });
        Ok(Content::Made(bytes))
    }

    async fn make(&self, key: &Key, source: Part) -> Result<Vec<u8>, Problem> {
        // A PDF of ours carries its own checksum, and needs none from its record.
        let pdf = || async { self.files.local(&Key { part: source, ..key.clone() }, "").await.map_err(unreadable) };
        let (previews, namespace) = (&self.previews, &*key.home.namespace);
        let made = match key.part {
            Part::Page { number, width } => previews.draw(namespace, pdf().await?.path(), number, width).await,
            Part::PageText { number } => {
                let text = previews.page_text(namespace, pdf().await?.path(), number).await;
                text.map(|text| serde_json::to_vec(&text).expect("a page's text is plain data"))
            }
            Part::Text => previews.text(namespace, pdf().await?.path()).await.map(String::into_bytes),
            Part::Original | Part::FirstPdf | Part::Pdf | Part::Sizes => {
                return Err(unreadable(io::ErrorKind::NotFound.into()));
            }
        };
        made.map_err(|error| match error.kind {
            ErrorKind::NoSuchPage => Problem::new(Code::NotFound, error.detail),
            ErrorKind::NoConverter | ErrorKind::Crashed => Problem::new(Code::Unavailable, error.detail),
            _ => Problem::new(Code::Undrawable, error.detail),
        })
    }
}

/// A file that the core knows of cannot be read.
pub fn unreadable(error: io::Error) -> Problem {
    if error.kind() != io::ErrorKind::NotFound {
        return storage_problem(&error);
    }
    Problem::new(Code::Gone, "the file is not in the server's storage: it was just deleted, or --files has changed")
}
