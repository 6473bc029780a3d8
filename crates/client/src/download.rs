//! A long answer, read piece by piece and for as long as it keeps moving.

use std::time::Duration;

use reqwest::Response;
use tokio::time::timeout;

use crate::{
    Client, Error, RawRequest,
    retry::Effect,
    transport::{self, silent},
};

/// A file that is coming in.
#[derive(Debug)]
pub struct Download {
    /// In bytes, if the server says it.
    pub size: Option<u64>,
    response: Response,
    client: Client,
}

impl Client {
    pub(crate) async fn download_from(&self, target: String) -> Result<Download, Error> {
        let mut request = self.prepare(RawRequest { target, ..RawRequest::default() })?;
        *request.timeout_mut() = None;
        // The server may have to draw a page first, for which it allows itself 30 s.
        let patience = self.patience().saturating_add(Duration::from_secs(30));
        let attempt = || async {
            let opening = transport::open(self.http(), self.nodes(), request.try_clone().expect("it has no body"));
            timeout(patience, opening).await.unwrap_or_else(|_| Err(Error::Unreachable(silent(self.url(), patience))))
        };
        let response = self.persist(false, Effect::Reads, attempt).await?;
        Ok(Download { size: response.content_length(), response, client: self.clone() })
    }
}

impl Download {
    /// The next bytes, or `None` once all have come.
    pub async fn chunk(&mut self) -> Result<Option<Vec<u8>>, Error> {
        let (url, patience) = (self.client.url(), self.client.patience());
        match timeout(patience, self.response.chunk()).await {
            Ok(Ok(chunk)) => Ok(chunk.map(Vec::from)),
            Ok(Err(_)) => Err(Error::Unreachable(format!("the download from {url} broke off"))),
            Err(_) => Err(Error::Unreachable(silent(url, patience))),
        }
    }

    /// All of it, in memory.
    pub async fn bytes(mut self) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        while let Some(chunk) = self.chunk().await? {
            bytes.extend(chunk);
        }
        Ok(bytes)
    }
}
