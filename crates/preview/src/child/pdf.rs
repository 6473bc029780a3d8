//! Opening PDFs, and taking their passwords off.

use std::sync::Arc;

use hayro::{
    hayro_interpret::{Context, Device, InterpreterCache, InterpreterSettings, TransformExt, interpret_page},
    hayro_syntax::{DecryptionError, LoadPdfError, Pdf, PdfData, page::Page},
    kurbo::{Affine, Rect},
};

use crate::{Error, ErrorKind, PageSize, fonts};

const MOST_PAGES: usize = 20_000;
/// How far from the end the end mark may be.
const TAIL: usize = 4096;

pub fn open(bytes: impl Into<PdfData>) -> Result<Pdf, Error> {
    Pdf::new(bytes).map_err(|error| refusal(error, None))
}

/// An uploaded PDF in a form that opens without a password, which is never stored.
pub fn unlock(bytes: Vec<u8>, password: Option<&str>) -> Result<Vec<u8>, Error> {
    // The parser would make do with the pages that are left, and nobody would know of the rest.
    let end = bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    if !bytes[end.saturating_sub(TAIL)..end].windows(5).any(|window| window == b"%%EOF") {
        return Err(Error::damaged("PDF"));
    }
    let bytes = Arc::new(bytes);
    let password = match (open(bytes.clone()).map(drop), password) {
        (Err(Error { kind: ErrorKind::Password, .. }), Some(password)) => password,
        (outcome, _) => return outcome.map(|()| Arc::unwrap_or_clone(bytes)),
    };
    Pdf::new_with_password(bytes.clone(), password).map_err(|error| refusal(error, Some(password)))?;
    let options = lopdf::LoadOptions::with_password(password);
    save(lopdf::Document::load_mem_with_options(&bytes, options).map_err(|_| Error::damaged("PDF"))?)
}

pub fn save(mut document: lopdf::Document) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    document.save_to(&mut bytes).map_err(|_| Error::damaged("PDF"))?;
    Ok(bytes)
}

pub fn sizes(pdf: &Pdf) -> Result<Vec<PageSize>, Error> {
    match pdf.pages().len() {
        0 => Err(ErrorKind::Corrupt.because("The file has no pages.")),
        1..=MOST_PAGES => Ok(pdf.pages().iter().map(size).collect()),
        count => Err(ErrorKind::TooLarge.because(format!("The file has {count} pages; the most is {MOST_PAGES}."))),
    }
}

pub fn size(page: &Page) -> PageSize {
    let (width, height) = page.render_dimensions();
    PageSize { width, height }
}

pub fn settings() -> InterpreterSettings {
    InterpreterSettings { font_resolver: Arc::new(fonts::substitute), ..InterpreterSettings::default() }
}

/// Shows `device` all that is on a page, in points from its top left corner.
pub fn trace<'a>(page: &Page<'a>, cache: &InterpreterCache<'a>, device: &mut impl Device<'a>) {
    let PageSize { width, height } = size(page);
    let bounds = Rect::new(0.0, 0.0, width.into(), height.into());
    let transform: Affine = page.initial_transform(true).to_kurbo();
    interpret_page(page, &mut Context::new(transform, bounds, cache, page.xref(), settings()), device);
}

fn refusal(error: LoadPdfError, password: Option<&str>) -> Error {
    match error {
        LoadPdfError::Decryption(DecryptionError::PasswordProtected) => Error::password(password),
        LoadPdfError::Decryption(DecryptionError::UnsupportedAlgorithm) => {
            ErrorKind::Unsupported.because("The PDF is encrypted with a certificate or by an unknown method.")
        }
        _ => Error::damaged("PDF"),
    }
}
