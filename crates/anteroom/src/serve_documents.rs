//! The flags of `anteroom serve` that concern documents.

use std::path::PathBuf;

use anteroom_server::Config;
use bytesize::ByteSize;
use clap::{builder::FalseyValueParser, value_parser};
use url::Url;

const DOCUMENTS: &str = "Documents";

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
    /// How many documents are converted at once [default: one per core]
    #[arg(long, env = "ANTEROOM_CONVERTERS", value_name = "N", value_parser = value_parser!(u16).range(1..), help_heading = DOCUMENTS)]
    converters: Option<u16>,
    /// The most memory that one converter may take [default: 2GiB]
    #[arg(long, env = "ANTEROOM_CONVERTER_MEMORY", value_name = "SIZE", help_heading = DOCUMENTS)]
    converter_memory: Option<ByteSize>,
    /// LibreOffice's folder [default: the usual places]
    #[arg(long, env = "ANTEROOM_LIBREOFFICE", value_name = "DIR", help_heading = DOCUMENTS)]
    libreoffice: Option<PathBuf>,
    /// Run converters without their sandbox, on a kernel that has no Landlock. Only for files that you trust
    #[arg(long, env = "ANTEROOM_NO_SANDBOX", value_parser = FalseyValueParser::new(), help_heading = DOCUMENTS)]
    no_sandbox: bool,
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
        let previews = &mut config.previews;
        previews.converters = self.converters.map_or(previews.converters, usize::from);
        previews.memory = self.converter_memory.map_or(previews.memory, |size| size.as_u64());
        previews.office = self.libreoffice;
        previews.sandbox = !self.no_sandbox;
    }
}
