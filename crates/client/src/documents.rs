//! The calls on documents. An upload takes constant memory, and lasts for as long as it keeps moving.

use std::{fs::File, io, os::unix::fs::FileExt, path::Path, sync::Arc};

use anteroom_api::{
    self as api, Call, Id, Problem, Watch,
    documents::{Document, GetDocument, Upload, UploadDocument, files::FileBytes},
};
use futures_util::{Stream, stream};
use reqwest::{
    Body,
    header::{CONTENT_LENGTH, CONTENT_TYPE, HeaderValue},
};
use tokio::{sync::Notify, task::spawn_blocking, time::timeout};

use crate::{
    Client, Download, Error, LONG_POLL, RawRequest,
    client::fresh_key,
    retry::Effect,
    transport::{self, silent},
};

const CHUNK_BYTES: u64 = 256 << 10;

impl Client {
    /// Uploads a file, under its own name unless `upload` gives another. Retries make no second document.
    pub async fn upload(&self, path: &Path, upload: Upload) -> Result<Document, Error> {
        self.upload_with_progress(path, upload, |_| {}).await
    }

    /// The same, telling `progress` how many bytes are on their way. A retry starts again from 0.
    pub async fn upload_with_progress(
        &self,
        path: &Path,
        mut upload: Upload,
        progress: impl Fn(u64) + Send + Sync + 'static,
    ) -> Result<Document, Error> {
        let unreadable = |why| Error::Refused(Problem::invalid("file", format!("cannot read it: {why}")));
        let (file, size) = open(path).map_err(unreadable)?;
        upload.name = upload.name.or_else(|| path.file_name()?.to_string_lossy().parse().ok());
        let patience = self.patience().saturating_add(upload.wait.unwrap_or(api::Duration::ZERO).into());
        let mut request = self.prepare(RawRequest {
            method: UploadDocument::METHOD,
            target: UploadDocument { query: upload }.target(),
            body: None,
            idempotency_key: Some(fresh_key()),
        })?;
        *request.timeout_mut() = None;
        request.headers_mut().insert(CONTENT_LENGTH, size.into());
        request.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/octet-stream"));

        let progress = Arc::new(progress);
        let attempt = || {
            let (progress, moved) = (Arc::clone(&progress), Arc::new(Notify::new()));
            let tell = Arc::clone(&moved);
            let mut request = request.try_clone().expect("it has no body yet");
            *request.body_mut() = Some(Body::wrap_stream(chunks(Arc::clone(&file), size, move |sent| {
                tell.notify_one();
                progress(sent);
            })));
            async move {
                let stands_still = async { while timeout(patience, moved.notified()).await.is_ok() {} };
                tokio::select! {
                    answer = transport::exchange(self.http(), self.nodes(), request) => answer,
                    () = stands_still => Err(Error::OutcomeUnknown(silent(self.url(), patience))),
                }
            }
        };
        self.read_answer(&self.persist(true, Effect::Repeatable, attempt).await?, Effect::Repeatable)
    }

    /// Begins to read a document's original, PDF, text or page: one of the calls in [`api::documents::files`].
    pub async fn download<C: Call<Answer = FileBytes>>(&self, call: C) -> Result<Download, Error> {
        self.download_from(call.target()).await
    }

    /// Waits until a document is ready or has failed, however long that takes.
    pub async fn document_ended(&self, id: Id) -> Result<Document, Error> {
        loop {
            let document = self.call(GetDocument { id, query: Watch { wait: Some(LONG_POLL), after: None } }).await?;
            if document.state.has_ended() {
                return Ok(document);
            }
        }
    }
}

fn open(path: &Path) -> io::Result<(Arc<File>, u64)> {
    // A pipe could not be read again for a retry, and opening one may wait for ever.
    let kind = std::fs::metadata(path)?.file_type();
    if !kind.is_file() {
        return Err(io::Error::other(if kind.is_dir() {
            "it is a folder, so name its files"
        } else {
            "it is not a regular file"
        }));
    }
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    Ok((Arc::new(file), size))
}

fn chunks(
    file: Arc<File>,
    size: u64,
    progress: impl Fn(u64) + Send + 'static,
) -> impl Stream<Item = io::Result<Vec<u8>>> + Send + 'static {
    stream::try_unfold(0, move |offset| {
        let (file, length) = (Arc::clone(&file), CHUNK_BYTES.min(size - offset));
        progress(offset + length);
        async move {
            let read = move || {
                let mut chunk = vec![0; length as usize];
                file.read_exact_at(&mut chunk, offset).map(|()| (length > 0).then_some((chunk, offset + length)))
            };
            spawn_blocking(read).await?
        }
    })
}
