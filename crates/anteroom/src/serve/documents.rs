//! The flags of `anteroom serve` that concern documents.

use anteroom_server::Config;
use bytesize::ByteSize;

use crate::{
    converters::{ConverterFlags, DOCUMENTS},
    values::public_url,
};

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

impl DocumentFlags {
    pub fn apply(self, config: &mut Config) {
        config.files = self.files;
        config.limits.public_url = self.public_url.unwrap_or_default();
        config.max_upload = self.max_upload.map_or(config.max_upload, |size| size.as_u64());
        config.page_cache = self.page_cache.map_or(config.page_cache, |size| size.as_u64());
        self.converters.apply(&mut config.previews);
    }
}
