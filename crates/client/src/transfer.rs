//! Exporting and importing a namespace, for the server's admin token.

use std::io;

use anteroom_api::operator::{EXPORT_PATH, IMPORT_PATH, Imported};
use futures_util::Stream;
use reqwest::{Body, Method};

use crate::{Client, Download, Error, RawRequest, retry::Effect, transport};

impl Client {
    /// Begins to read the whole namespace as of this moment, as JSON Lines.
    pub async fn export(&self) -> Result<Download, Error> {
        self.download_from(EXPORT_PATH.to_owned()).await
    }

    /// Fills an empty namespace from the chunks of an export. It is tried once, and may take any time.
    pub async fn import(
        &self,
        chunks: impl Stream<Item = io::Result<Vec<u8>>> + Send + 'static,
    ) -> Result<Imported, Error> {
        let raw = RawRequest { method: Method::POST, target: IMPORT_PATH.to_owned(), ..RawRequest::default() };
        let mut request = self.prepare(raw)?;
        (*request.timeout_mut(), *request.body_mut()) = (None, Some(Body::wrap_stream(chunks)));
        self.read_answer(&transport::exchange(self.http(), self.nodes(), request).await?, Effect::Once)
    }
}
