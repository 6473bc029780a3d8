use std::{fs, path::PathBuf, time::Duration};

use anteroom_preview::{Converted, Error, ErrorKind, Options, Previews, Request};
use anteroom_testkit::{PATIENCE, PreviewProcess, preview_processes};
use image::RgbImage;
use tempfile::{NamedTempFile, TempDir};
use tokio::runtime::Runtime;

pub const BINARY: &str = env!("CARGO_BIN_EXE_anteroom");

/// One converter, with blocking calls.
pub struct Rig {
    pub previews: Previews,
    pub runtime: Runtime,
    pub folder: TempDir,
}

#[derive(Clone, Copy)]
pub struct Upload<'a> {
    pub namespace: &'a str,
    pub name: &'a str,
    pub password: Option<&'a str>,
    pub limit: Duration,
}

pub const PLAIN: Upload = Upload { namespace: "default", name: "file", password: None, limit: PATIENCE };

impl Rig {
    pub fn new() -> Self {
        Self::with(|_| {})
    }

    pub fn without_office() -> Self {
        Self::with(|options| options.office = Some("/nowhere".into()))
    }

    pub fn with(change: impl FnOnce(&mut Options)) -> Self {
        // LibreOffice takes paths as URLs, and expands macros in some.
        let folder = tempfile::Builder::new().prefix("anteroom 预览 $x%20#").tempdir().unwrap();
        let mut options =
            Options { converters: 1, program: BINARY.into(), ..Options::new(folder.path().join("scratch")) };
        change(&mut options);
        Self { previews: Previews::new(options).unwrap(), runtime: Runtime::new().unwrap(), folder }
    }

    pub async fn converting(
        &self,
        bytes: &[u8],
        Upload { namespace, name, password, limit }: Upload<'_>,
        early: impl FnOnce(Converted) + Send,
    ) -> Result<Converted, Error> {
        let input = NamedTempFile::new_in(&self.folder).unwrap();
        fs::write(&input, bytes).unwrap();
        self.previews
            .turn()
            .await
            .convert(Request { namespace, input: input.path(), name, password, limit }, early)
            .await
    }

    pub fn try_convert(&self, bytes: &[u8], upload: Upload) -> Result<Converted, Error> {
        self.runtime.block_on(self.converting(bytes, upload, drop))
    }

    #[track_caller]
    pub fn convert(&self, name: &str, bytes: &[u8]) -> Converted {
        self.try_convert(bytes, Upload { name, ..PLAIN }).expect(name)
    }

    #[track_caller]
    pub fn refusal(&self, name: &str, bytes: &[u8]) -> ErrorKind {
        self.try_convert(bytes, Upload { name, ..PLAIN }).expect_err(name).kind
    }

    pub fn text(&self, converted: &Converted) -> String {
        self.runtime.block_on(self.previews.text(PLAIN.namespace, &converted.pdf)).unwrap()
    }

    pub fn draw(&self, converted: &Converted, page: u32, width: u32) -> RgbImage {
        let bytes = self.runtime.block_on(self.previews.draw(PLAIN.namespace, &converted.pdf, page, width)).unwrap();
        image::load_from_memory(&bytes).unwrap().into_rgb8()
    }

    pub fn children(&self) -> Vec<PreviewProcess> {
        preview_processes(self.folder.path())
    }

    pub fn converters(&self) -> Vec<PreviewProcess> {
        self.children().into_iter().filter(|child| child.is_converter).collect()
    }

    pub fn scratch(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.folder.path().join("scratch")).into_iter().flatten();
        entries.map(|entry| entry.unwrap().path()).collect()
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        self.runtime.block_on(self.previews.shutdown());
    }
}

pub fn is_red(pixel: &image::Rgb<u8>) -> bool {
    pixel[0] > 200 && pixel[1] < 60
}

pub fn dark_pixels(image: &RgbImage) -> usize {
    image.pixels().filter(|pixel| pixel[1] < 128).count()
}
