//! The origins in `--cors-origin`.

use std::str::FromStr;

use http::{HeaderMap, HeaderValue, header::ORIGIN};
use url::Url;

/// Origins as browsers write them, or `*` for any.
#[derive(Clone, Debug, Default)]
pub struct Origins(Vec<HeaderValue>);

impl FromStr for Origins {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        list.split(',').map(str::trim).filter(|entry| !entry.is_empty()).map(origin).collect::<Result<_, _>>().map(Self)
    }
}

fn origin(entry: &str) -> Result<HeaderValue, String> {
    let is_bare = |url: &Url| {
        url.host_str().is_some_and(|host| !host.contains('*'))
            && matches!(&url[url::Position::BeforePath..], "" | "/")
            && url.username().is_empty()
    };
    // Not `Url::origin`, which has none for the schemes of packaged apps, such as capacitor://localhost.
    let written = Url::parse(entry).ok().filter(is_bare).map(|url| url[..url::Position::BeforePath].to_owned());
    let written = if entry == "*" { Some(entry.to_owned()) } else { written };
    written.and_then(|origin| origin.try_into().ok()).ok_or_else(|| {
        format!("`{entry}` is not an origin: write it as https://app.example or http://localhost:3000, or `*` for any")
    })
}

impl Origins {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// As a content security policy lists them.
    pub(crate) fn as_sources(&self) -> String {
        self.0.iter().filter_map(|origin| origin.to_str().ok()).collect::<Vec<_>>().join(" ")
    }

    /// The entry that allows a request's origin.
    pub(crate) fn matching(&self, headers: &HeaderMap) -> Option<&HeaderValue> {
        self.0.iter().find(|own| headers.get(ORIGIN).is_some_and(|given| given == *own || *own == "*"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn origins_are_written_as_browsers_send_them() {
        let origins: Origins = "HTTPS://App.Example:443/, http://localhost:3000,capacitor://localhost".parse().unwrap();
        assert_eq!(origins.0, ["https://app.example", "http://localhost:3000", "capacitor://localhost"]);
        for mistake in ["app.example", "localhost:3000", "https://app.example/page", "https://*.example", "null"] {
            assert!(mistake.parse::<Origins>().unwrap_err().contains("not an origin"), "{mistake}");
        }
    }
}
