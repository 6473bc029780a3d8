//! Sample files, and Anteroom's side of converting them.

use std::fs;
use std::path::PathBuf;

use anteroom_testkit::files::{self, Sheet};
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tempfile::TempDir;

use crate::net::http::{Connection, Request};
use crate::options::Options;
use crate::servers::anteroom::Anteroom;

pub const PAGE_WIDTH: &str = "1200";
pub const SLIDES: usize = 50;
pub const REPORT_PAGES: usize = 150;

pub struct File {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
}

pub struct Samples {
    pub files: Vec<File>,
    pub folder: TempDir,
}

impl Samples {
    /// Those of `--samples`, or else generated ones.
    pub fn gather(options: &Options) -> Result<Self> {
        let mut samples = Self { files: Vec::new(), folder: options.scratch()? };
        if let Some(folder) = &options.samples {
            for entry in fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))? {
                let path = entry?.path();
                // Copied, since LibreOffice leaves lock files beside what it opens.
                samples.add(&path.file_name().unwrap_or_default().to_string_lossy(), fs::read(&path)?)?;
            }
            ensure!(!samples.files.is_empty(), "{} is empty", folder.display());
            samples.files.sort_by(|a, b| a.path.cmp(&b.path));
            return Ok(samples);
        }
        let rows = (1..=500).map(|row| (1..=12).map(|column| (row * column).to_string()).collect()).collect();
        let sheet = Sheet { rows, ..Sheet::default() };
        let csv = sheet.rows.iter().take(50).map(|row| row.join(",") + "\n").collect::<String>();
        let text = "关于召开年度工作会议的通知";
        samples.add("letter.docx", files::docx(&[text; 20]))?;
        samples.add("letter.odt", files::odt(&[text; 20]))?;
        samples.add("letter.rtf", files::rtf(text))?;
        samples.add("list.csv", csv.into())?;
        samples.add("minutes.docx", files::report(8))?;
        samples.add("figures.xlsx", files::workbook(&[sheet]))?;
        samples.add("agenda.pptx", files::pptx(&[text; 5]))?;
        samples.add("talk.pptx", files::deck(6))?;
        Ok(samples)
    }

    pub fn add_large(&mut self, options: &Options) -> Result<()> {
        self.add("large-deck.pptx", files::deck(options.sized(SLIDES).max(1)))?;
        self.add("large-report.docx", files::report(options.sized(REPORT_PAGES).max(1)))
    }

    /// The smallest file of each extension, which is enough to load every part of LibreOffice.
    pub fn for_warming(&self) -> impl Iterator<Item = &File> {
        self.files.iter().filter(|file| {
            let mut alike = self.files.iter().filter(|other| other.path.extension() == file.path.extension());
            alike.all(|other| other.bytes.len() >= file.bytes.len())
        })
    }

    fn add(&mut self, name: &str, bytes: Vec<u8>) -> Result<()> {
        let path = std::path::absolute(self.folder.path().join(name))?;
        fs::write(&path, &bytes)?;
        self.files.push(File { path, bytes });
        Ok(())
    }
}

pub struct Uploader {
    connection: Connection,
    token: String,
}

impl Uploader {
    pub async fn connect(server: &Anteroom) -> Result<Self> {
        Ok(Self { connection: server.connect().await?, token: server.issue_token(&["documents/*:manage"]).await? })
    }

    pub async fn upload(&mut self, file: &File) -> Result<Value> {
        let extension = file.path.extension().unwrap_or_default().display();
        let request = Request::new(&format!("POST /v1/documents?name=sample.{extension}"), Some(&self.token));
        self.connection.json(&request, &file.bytes, 201).await
    }

    /// Follows the document as the viewer does, until it `is_enough`.
    pub async fn follow(&mut self, mut document: Value, is_enough: fn(&Value) -> bool) -> Result<Value> {
        while !is_enough(&document) {
            ensure!(document["state"] != "failed", "a conversion failed: {}", document["error"]);
            let version = document["version"].to_string();
            let query = format!("?wait=120s&after={}", version.trim_matches('"'));
            document = serde_json::from_slice(self.get(&document, &query).await?)?;
        }
        Ok(document)
    }

    pub async fn get(&mut self, document: &Value, rest: &str) -> Result<&[u8]> {
        let id = document["id"].as_str().context("a document has no id")?;
        self.connection.send(&Request::new(&format!("GET /v1/documents/{id}{rest}"), Some(&self.token)), b"", 200).await
    }
}

pub fn is_ready(document: &Value) -> bool {
    document["state"] == "ready"
}

pub fn has_a_page(document: &Value) -> bool {
    document["pages_ready"].as_u64() > Some(0)
}
