//! The flags about converters, which `serve` and `doctor` share.

use std::path::PathBuf;

use anteroom_preview::Options;
use bytesize::ByteSize;
use clap::{builder::BoolishValueParser, value_parser};

use crate::values::size_within;

/// The heading in `--help`.
pub const DOCUMENTS: &str = "Documents";

#[derive(clap::Args)]
pub struct ConverterFlags {
    /// How many files are converted at once [default: one per core]
    #[arg(long, env = "ANTEROOM_CONVERTERS", value_name = "N", value_parser = value_parser!(u16).range(1..), help_heading = DOCUMENTS)]
    converters: Option<u16>,
    /// The most memory of one converter; a file that needs more fails [default: 2GiB]
    #[arg(long, env = "ANTEROOM_CONVERTER_MEMORY", value_name = "SIZE", value_parser = memory, help_heading = DOCUMENTS)]
    converter_memory: Option<usize>,
    /// LibreOffice's folder [default: where distributions and its own installer put it]
    #[arg(long, env = "ANTEROOM_LIBREOFFICE", value_name = "DIR", help_heading = DOCUMENTS)]
    libreoffice: Option<PathBuf>,
    /// Convert without a sandbox: a crafted file could then do all that the server can
    #[arg(long, env = "ANTEROOM_NO_SANDBOX", value_parser = BoolishValueParser::new(), help_heading = DOCUMENTS)]
    no_sandbox: bool,
}

fn memory(text: &str) -> Result<usize, String> {
    size_within(text, ByteSize::mib(64), ByteSize::tib(1))
}

impl ConverterFlags {
    pub fn apply(self, options: &mut Options) {
        options.converters = self.converters.map_or(options.converters, usize::from);
        options.memory = self.converter_memory.map_or(options.memory, |bytes| bytes as u64);
        options.office = self.libreoffice;
        options.sandbox = !self.no_sandbox;
    }
}
