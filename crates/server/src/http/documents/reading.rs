//! Sending a document's files, with ranges and validators, and so that none can run as a page of our origin.

use std::sync::Arc;

use anteroom_api::{
    Call, Code, Id, Problem,
    documents::files::{DEFAULT_WIDTH, GetOriginal, GetPage, GetPageSizes, GetPageText, GetPdf, GetText},
};
use anteroom_core::{Credential, Op, Readable, Request};
use futures_util::TryStreamExt;
use http::{HeaderValue, StatusCode, header::*};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::while_valid;
use crate::{
    documents::{Content, unreadable},
    engine::Engine,
    files::{self, Chunks, Key, Part},
    http::{
        App,
        answer::{self, Response},
        budget::{self, Budget},
        conditions::{Asked, Conditions},
        request::{Admitted, Answering},
    },
};

/// How many pages or texts one token may have in the making. Its further ones wait, and other tokens' do not.
const MAKING_PER_TOKEN: usize = 8;
/// The memory that one token's pages and texts may take between being made and being sent.
const SHARE_BYTES: usize = 64 << 20;
const SHARES: usize = 4;
/// A budget's smallest unit, which here stands for one page or text.
const SLOT: usize = 1024;

/// Bounds on what is made on demand. They are not those of uploads, since a slow upload holds its part for long.
pub struct FreshPreviews {
    making: Budget,
    unsent: Budget,
}

impl Default for FreshPreviews {
    fn default() -> Self {
        Self { making: Budget::new(MAKING_PER_TOKEN * SLOT, SHARES), unsent: Budget::new(SHARE_BYTES, SHARES) }
    }
}

/// A call whose answer is one of a document's files.
pub trait Download: Call + Op<Output = Readable> {
    fn file(&self) -> (Id, Part);
}

macro_rules! downloads {
    ($($call:ident: |$own:ident| $part:expr;)+) => {$(
        impl Download for $call {
            fn file(&self) -> (Id, Part) {
                let $own = self;
                ($own.id, $part)
            }
        }
    )+};
}

downloads! {
    GetOriginal: |call| Part::Original;
    GetPdf: |call| Part::Pdf;
    GetText: |call| Part::Text;
    GetPageSizes: |call| Part::Sizes;
    GetPage: |call| Part::Page { number: call.n.0.get(), width: call.query.width.unwrap_or(DEFAULT_WIDTH) };
    GetPageText: |call| Part::PageText { number: call.n.0.get() };
}

pub fn handle<C: Download>(request: &Admitted<'_>) -> Result<Answering, Problem> {
    let op: C = request.read_call()?;
    let ((id, part), conditions) = (op.file(), Conditions::of(&request.head.headers));
    let (app, engine, credential) = (Arc::clone(request.app), Arc::clone(request.engine), request.credential);
    let allowing = engine.submit(Request { op, credential, key: None })?;
    Ok(Box::pin(async move {
        let document = allowing.answer().await?.answer;
        let tag = tag(&document, part);
        let mut response = if conditions.is_cached(&tag) {
            answer::empty(StatusCode::NOT_MODIFIED)
        } else {
            let source = if document.ready_at.is_some() { Part::Pdf } else { Part::FirstPdf };
            let (documents, key) = (&app.engines.documents, Key::new(engine.home(), id, part));
            // The slot is kept until what was made has its room, so that no reader can pile up answers unread.
            let (_slot, content) = match documents.stored(&key, &document.sha256).await? {
                Some(content) => (None, content),
                None => {
                    let slot = app.fresh_previews.making.take(&credential, SLOT).await;
                    (Some(slot), documents.fresh(&engine, key, source).await?)
                }
            };
            send(&app, &engine, &credential, content, media_type(part), |size| conditions.asked(&tag, size)).await?
        };
        if response.status() != StatusCode::RANGE_NOT_SATISFIABLE {
            label(&mut response, &document, part, &tag);
        }
        Ok(response)
    }))
}

/// A second conversion, as after a restore, need not give the same bytes.
fn tag(document: &Readable, part: Part) -> String {
    match part {
        Part::Original => format!("\"{}\"", document.sha256),
        _ => format!("\"{}-{}-{part}\"", &document.sha256[..16], document.ready_at.map_or(0, |at| at.0)),
    }
}

fn media_type(part: Part) -> &'static str {
    match part {
        // Never what the file is or claims to be: that could be HTML or SVG, with scripts.
        Part::Original => "application/octet-stream",
        Part::Pdf | Part::FirstPdf => "application/pdf",
        Part::Text => "text/plain; charset=utf-8",
        Part::Sizes | Part::PageText { .. } => "application/json",
        Part::Page { .. } => "image/jpeg",
    }
}

async fn send(
    app: &App,
    engine: &Arc<Engine>,
    credential: &Credential,
    content: Content,
    media_type: &'static str,
    asked: impl FnOnce(u64) -> Asked,
) -> Result<Response, Problem> {
    let size = match &content {
        Content::Stored { size, .. } | Content::Cached { size, .. } => *size,
        Content::Made(bytes) => bytes.len() as u64,
    };
    let range = match asked(size) {
        Asked::Whole => None,
        Asked::Part(range) => Some(range),
        Asked::Outside => {
            let mut response =
                answer::problem(&Problem::new(Code::BadRange, format!("the file has {size} bytes")).at("Range"));
            response.headers_mut().insert(CONTENT_RANGE, ascii(format!("bytes */{size}")));
            return Ok(response);
        }
    };
    let streamed = |(length, chunks): (u64, Chunks)| {
        let mut response = answer::streamed(media_type, while_valid(chunks.map_err(unreadable), engine, *credential));
        response.headers_mut().insert(CONTENT_LENGTH, length.into());
        response
    };
    let mut response = match content {
        Content::Stored { key, .. } => {
            streamed(app.engines.documents.files.get(&key, range.clone()).await.map_err(unreadable)?)
        }
        Content::Cached { file, .. } => {
            let range = range.clone().unwrap_or(0..size);
            streamed((range.end - range.start, files::read_range(file, range).map_err(unreadable)?))
        }
        Content::Made(bytes) => {
            let wanted = range.as_ref().map_or(&bytes[..], |range| &bytes[range.start as usize..range.end as usize]);
            let room = app.fresh_previews.unsent.take(credential, wanted.len()).await;
            answer::with_body(StatusCode::OK, media_type, budget::within(wanted.to_vec(), Some(room)))
        }
    };
    if let Some(range) = range {
        *response.status_mut() = StatusCode::PARTIAL_CONTENT;
        response.headers_mut().insert(CONTENT_RANGE, ascii(format!("bytes {}-{}/{size}", range.start, range.end - 1)));
    }
    Ok(response)
}

fn label(response: &mut Response, document: &Readable, part: Part, tag: &str) {
    let headers = response.headers_mut();
    headers.insert(ETAG, ascii(tag.to_owned()));
    // Kept, but asked about each time, so that a revoked token or a deletion counts at once.
    headers.insert(CACHE_CONTROL, HeaderValue::from_static("private, no-cache"));
    headers.insert(ACCEPT_RANGES, HeaderValue::from_static("bytes"));
    headers.insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.insert(REFERRER_POLICY, HeaderValue::from_static("no-referrer"));
    match part {
        Part::Original => {
            headers.insert(CONTENT_DISPOSITION, disposition("attachment", &document.name));
            headers.insert(CONTENT_SECURITY_POLICY, HeaderValue::from_static("default-src 'none'; sandbox"));
        }
        Part::Pdf => {
            let stem = document.name.rsplit_once('.').map_or(&*document.name, |(stem, _)| stem);
            headers.insert(CONTENT_DISPOSITION, disposition("inline", &format!("{stem}.pdf")));
        }
        _ => {}
    }
}

/// As RFC 6266 advises: the exact name encoded, after a plain one for clients that know no better.
fn disposition(kind: &str, name: &str) -> HeaderValue {
    const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || " -_.()".contains(letter);
    let plain: String = name.chars().map(|letter| if is_plain(letter) { letter } else { '_' }).collect();
    ascii(format!("{kind}; filename=\"{plain}\"; filename*=UTF-8''{}", utf8_percent_encode(name, ENCODED)))
}

fn ascii(text: String) -> HeaderValue {
    HeaderValue::try_from(text).expect("it is made of visible ASCII")
}
