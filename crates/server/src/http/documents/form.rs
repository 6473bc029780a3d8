//! An upload as a multipart form: one file, and fields that stand for parameters of the query.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anteroom_api::{Code, Problem, documents::Upload, parse};
use futures_util::StreamExt;
use http::{
    header::{CONTENT_DISPOSITION, CONTENT_TYPE},
    request::Parts,
};
use multer::{Field, Multipart};
use percent_encoding::percent_decode_str;
use url::form_urlencoded::Serializer;

use super::receiving::{Chunks, Receiving};

/// How much of a form may be something other than its file, or be read ahead of it.
pub const EXTRA_BYTES: u64 = 2 << 20;

/// What parts the form, if the body is one.
pub fn boundary(head: &Parts) -> Result<Option<String>, Problem> {
    let media_type = head.headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
    let form = media_type.filter(|text| text.to_ascii_lowercase().starts_with("multipart/form-data"));
    form.map(multer::parse_boundary).transpose().map_err(|_| {
        let detail = "it names no `boundary`: let the HTTP library set this header when it sends a form";
        Problem::new(Code::Malformed, detail).at("Content-Type")
    })
}

/// Writes the form's file, and returns what the query and the other fields say about it.
pub async fn read(
    chunks: Chunks<'_>,
    boundary: String,
    query: &str,
    file: &mut Receiving<'_>,
) -> Result<Upload, Problem> {
    // The parser keeps whatever it cannot make sense of yet, so that has to be bounded from outside.
    let extra = AtomicU64::new(0);
    let bounded = chunks.map(|chunk| {
        let chunk = chunk?;
        if extra.fetch_add(chunk.len() as u64, Relaxed) > EXTRA_BYTES {
            let detail = format!("the form has over {EXTRA_BYTES} bytes outside its file, which needs a `filename`");
            return Err(Problem::new(Code::TooLarge, detail));
        }
        Ok(chunk)
    });
    let mut form = Multipart::new(bounded, boundary);
    let (mut fields, mut has_file, mut file_name) = (Vec::new(), false, Ok(None));
    while let Some(mut field) = form.next_field().await.map_err(unreadable)? {
        let name = field.name().unwrap_or_default().to_owned();
        let disposition = field.headers().get(CONTENT_DISPOSITION);
        // The parser gives no name at all then.
        let is_garbled = disposition.is_some_and(|header| str::from_utf8(header.as_bytes()).is_err());
        if field.file_name().is_none() && name != "file" && !is_garbled {
            let bytes = field.bytes().await.map_err(unreadable)?;
            let text = String::from_utf8(bytes.into()).map_err(|_| Problem::invalid(&name, "it is not UTF-8"))?;
            // That is how a browser sends an input which was left blank.
            fields.extend((!text.is_empty()).then_some((name, text)));
            continue;
        }
        if std::mem::replace(&mut has_file, true) {
            return Err(Problem::invalid("file", "the form has several files: upload each with a request of its own"));
        }
        file_name = match base_name(&field) {
            None if is_garbled => {
                Err(Problem::invalid("name", "the file's name is not UTF-8: send it as UTF-8, or give `name`"))
            }
            None if field.file_name().is_none() && field.content_type().is_none() => Err(Problem::invalid(
                "file",
                "it is text, with no `filename`: with curl write -F file=@PATH, or give `name`",
            )),
            name => Ok(name),
        };
        while let Some(chunk) = field.chunk().await.map_err(unreadable)? {
            extra.fetch_sub(chunk.len() as u64, Relaxed);
            file.write(&chunk).await?;
        }
    }
    if !has_file {
        return Err(Problem::invalid("file", "the form has no file: send it in a field named `file`"));
    }
    let mut upload: Upload = parse::query(&Serializer::new(query.to_owned()).extend_pairs(fields).finish())?;
    if upload.name.is_none()
        && let Some(name) = file_name?
    {
        upload.name = Some(name.parse().map_err(|why: String| Problem::invalid("name", why))?);
    }
    Ok(upload)
}

/// Some clients send the file's whole path. Browsers and curl write a quotation mark as `%22`.
fn base_name(field: &Field<'_>) -> Option<String> {
    let path = encoded_name(field).or_else(|| field.file_name().map(str::to_owned))?;
    let name = path.rsplit(['/', '\\']).next()?;
    (!name.is_empty()).then(|| name.replace("%22", "\""))
}

/// .NET sends a name that is not ASCII as `filename*`, and makes `filename` unreadable.
fn encoded_name(field: &Field<'_>) -> Option<String> {
    let header = field.headers().get(CONTENT_DISPOSITION)?.to_str().ok()?;
    let (charset, name) =
        header.split(';').find_map(|part| part.trim().strip_prefix("filename*="))?.split_once("''")?;
    let name = percent_decode_str(name).decode_utf8().ok()?;
    charset.eq_ignore_ascii_case("utf-8").then(|| name.into_owned())
}

fn unreadable(error: multer::Error) -> Problem {
    let ours = match &error {
        multer::Error::StreamReadFailed(cause) => cause.downcast_ref::<Problem>(),
        _ => None,
    };
    ours.cloned().unwrap_or_else(|| Problem::new(Code::Malformed, format!("the form cannot be read: {error}")))
}
