//! Readers for the values of arguments.

use std::{
    fmt::Display,
    fs::File,
    io::{self, Read},
    path::Path,
    str::FromStr,
};

use anteroom_api::{Json, Patch, Tag, Target, documents::TargetText, pools::Labels};
use bytesize::ByteSize;
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::de::{DeserializeOwned, IntoDeserializer, value};
use url::Url;

use crate::exit::Exit;

/// Opens a text file, or standard input for `-`, as UTF-8. A byte order mark is obeyed and dropped.
pub fn open_text(path: &Path) -> io::Result<impl Read + Send + use<>> {
    open_encoded(path, None)
}

/// The same, for a file that may be in another encoding.
pub fn open_encoded(path: &Path, encoding: Option<&'static Encoding>) -> io::Result<impl Read + Send + use<>> {
    let source: Box<dyn Read + Send> = if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    Ok(DecodeReaderBytesBuilder::new()
        .encoding(encoding)
        .bom_override(true)
        .utf8_passthru(true)
        .strip_bom(true)
        .build(source))
}

/// JSON as it is typed, or from `@FILE`, or from standard input with `@-`.
pub fn json(argument: &str) -> Result<Json, String> {
    match argument.strip_prefix('@') {
        Some(path) => open_text(path.as_ref()).and_then(io::read_to_string).map_err(|error| error.to_string())?.parse(),
        None => argument.parse().map_err(|why| format!(r#"{why}. Write it as '{{"name":"Ada"}}', '"text"' or @FILE"#)),
    }
}

/// A setting's new value, or `default` to reset it.
pub fn setting<T: FromStr<Err: Display>>(argument: &str) -> Result<Patch<T>, String> {
    setting_with(argument, |text| text.parse::<T>().map_err(|why| why.to_string()))
}

pub fn setting_with<T>(argument: &str, read: impl Fn(&str) -> Result<T, String>) -> Result<Patch<T>, String> {
    if argument == "default" { Ok(Patch::Reset) } else { read(argument).map(Patch::Set) }
}

/// A `notify` setting: `queue:NAME` or `mailbox:NAME`.
pub fn target(argument: &str) -> Result<Patch<Target>, String> {
    setting_with(argument, |text| text.parse().map(|given: TargetText| given.target().clone()))
}

/// A label: `NAME=VALUE`.
pub fn label(argument: &str) -> Result<(Tag, Tag), String> {
    let (name, value) = argument.split_once('=').ok_or("write NAME=VALUE, such as chip=esp32")?;
    Ok((name.parse()?, value.parse()?))
}

/// The labels of a repeated flag, if it was given.
pub fn labels(given: &[(Tag, Tag)]) -> anyhow::Result<Option<Labels>> {
    let mut labels = Labels::new();
    for (name, value) in given {
        if labels.insert(name.clone(), value.clone()).is_some_and(|other| other != *value) {
            return Err(Exit::Invalid.because(format!("the label `{name}` is given two values, and can have one")));
        }
    }
    Ok(Some(labels).filter(|labels| !labels.is_empty()))
}

/// One of the API's words, such as a state.
pub fn word<T: DeserializeOwned>(argument: &str) -> Result<T, String> {
    T::deserialize(argument.into_deserializer())
        .map_err(|why: value::Error| why.to_string().replace("variant", "value"))
}

/// A setting that is one of the API's words.
pub fn word_setting<T: DeserializeOwned>(argument: &str) -> Result<Patch<T>, String> {
    setting_with(argument, word)
}

/// A number of bytes, or a size such as `2MiB`.
pub fn size_within(text: &str, least: ByteSize, most: ByteSize) -> Result<usize, String> {
    let size: ByteSize = text.parse().map_err(|_| "write a number of bytes, or a size such as 64KiB or 2MiB")?;
    if !(least..=most).contains(&size) {
        return Err(format!("it must be from {least} to {most}"));
    }
    Ok(size.as_u64() as usize)
}

/// The size of something that is held in memory whole, and stored as one value.
pub fn value_size(text: &str) -> Result<usize, String> {
    size_within(text, ByteSize::b(1), ByteSize::mib(256))
}

/// The address at which people reach the server, without a slash at the end.
pub fn public_url(text: &str) -> Result<String, String> {
    let is_plain = |url: &Url| matches!(url.scheme(), "http" | "https") && url.query().or(url.fragment()).is_none();
    let url = Url::parse(text).ok().filter(is_plain).ok_or("write it as https://HOST or https://HOST/PREFIX")?;
    Ok(url.as_str().trim_end_matches('/').to_owned())
}
