//! The flags of `anteroom serve` that concern documents.

use anteroom_server::Config;
use bytesize::ByteSize;
use url::Url;

use crate::converters::ConverterFlags;

pub const DOCUMENTS: &str = "Documents";

#[derive(clap::Args)]
pub struct DocumentFlags {
    /// Where uploads and previews are kept: a folder, or s3://BUCKET/PREFIX with the usual AWS_* variables [default: `files` in the data folder]
    #[arg(long, env = "ANTEROOM_FILES", value_name = "DIR|URL", help_heading = DOCUMENTS)]
    files: Option<String>,
    /// The address at which people reach this server, for `preview_url` [default: none, so that it is a path]
    #[arg(long, env = "ANTEROOM_PUBLIC_URL", value_name = "URL", value_parser = public_url, help_heading = DOCUMENTS)]
    public_url: Option<String>,
    /// The largest file that can be uploaded [default: 200MiB]
    #[arg(long, env = "ANTEROOM_MAX_UPLOAD", value_name = "SIZE", help_heading = DOCUMENTS)]
    max_upload: Option<ByteSize>,
    /// How much of the data folder may hold page images and texts for their next reader [default: 1GiB]
    #[arg(long, env = "ANTEROOM_PAGE_CACHE", value_name = "SIZE", help_heading = DOCUMENTS)]
    page_cache: Option<ByteSize>,
    #[command(flatten)]
    converters: ConverterFlags,
}

fn public_url(text: &str) -> Result<String, String> {
    let is_plain = |url: &Url| matches!(url.scheme(), "http" | "https") && url.query().or(url.fragment()).is_none();
    let url = Url::parse(text).ok().filter(is_plain).ok_or("write it as https://HOST or https://HOST/PREFIX")?;
    Ok(url.as_str().trim_end_matches('/').to_owned())
}

impl DocumentFlags {
    pub fn apply(self, config: &mut Config) {
        config.files = self.files;
        config.limits.public_url = self.public_url.unwrap_or_default();
        config.max_upload = self.max_upload.map_or(config.max_upload, |size| size.as_u64());
        config.page_cache = self.page_cache.map_or(config.page_cache, |size| size.as_u64());
        self.converters.apply(&mut config.previews);
    }
}
