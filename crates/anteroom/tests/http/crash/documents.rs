//! Uploads, which the server converts meanwhile, and deletions.

use std::{collections::VecDeque, thread, time::Duration};

use anteroom_testkit::files;
use rand::{RngExt, rngs::StdRng};

use super::{Actor, call};
use crate::{documents::DocumentCalls, support::*};

enum Change {
    Upload(Vec<u8>),
    DeleteOldest,
}

struct Kept {
    id: String,
    file: Vec<u8>,
    /// Whether the server has said so.
    is_ready: bool,
}

#[derive(Default)]
pub struct Documents {
    kept: VecDeque<Kept>,
    deleted: usize,
    /// Never answered. Making it again must come to the same whether or not it happened.
    doubt: Option<Change>,
}

impl Documents {
    fn number(&self) -> usize {
        self.deleted + self.kept.len()
    }

    fn settle(&mut self, api: &Client, is_repeat: bool) -> Option<()> {
        match &self.doubt {
            Some(Change::Upload(file)) => {
                let answer = call(api, "POST", &format!("/v1/documents?group=load&key={}", self.number()), file)?;
                self.kept.push_back(Kept {
                    id: raw(&answer, "id").replace('"', ""),
                    file: file.clone(),
                    is_ready: false,
                });
            }
            Some(Change::DeleteOldest) => {
                let path = format!("/v1/documents/{}", self.kept[0].id);
                if !(is_repeat && api.get(&path).status == 404) {
                    call(api, "DELETE", &path, "")?;
                }
                self.kept.pop_front();
                self.deleted += 1;
            }
            None => {}
        }
        self.doubt = None;
        Some(())
    }
}

impl Actor for Documents {
    fn step(&mut self, api: &Client, rng: &mut StdRng) -> Option<()> {
        self.doubt = Some(if self.kept.len() < rng.random_range(2..6) {
            let mut file = files::pdf(&[&format!("Document {}", self.number())]);
            // A comment in front of the last line makes some long enough to be stored in several parts.
            let last_line = file.windows(9).rposition(|word| word == b"startxref").unwrap();
            let comment = format!("%{}\n", "x".repeat(if rng.random_bool(0.3) { 300_000 } else { 0 }));
            file.splice(last_line..last_line, comment.into_bytes());
            Change::Upload(file)
        } else {
            Change::DeleteOldest
        });
        self.settle(api, false)?;
        thread::sleep(Duration::from_millis(10));
        for document in self.kept.iter_mut().filter(|document| !document.is_ready) {
            let answer = call(api, "GET", &format!("/v1/documents/{}", document.id), "")?;
            document.is_ready = raw(&answer, "state") == r#""ready""#;
        }
        Some(())
    }

    fn check(&mut self, api: &Client) {
        until("the unanswered change is made", || self.settle(api, true).is_some());
        let listed = api.list("/v1/documents?group=load");
        assert_eq!(ids(&listed), self.kept.iter().map(|document| &*document.id).collect::<Vec<_>>());
        for (document, listed) in self.kept.iter_mut().zip(listed) {
            assert!(api.file(&document.id, "original").bytes == document.file, "the upload changed: {listed}");
            assert!(listed["state"] == "ready" || (!document.is_ready && listed["state"] != "failed"), "{listed}");
            document.is_ready = listed["state"] == "ready";
            if document.is_ready {
                let (pdf, sizes) = (api.file(&document.id, "pdf"), api.file(&document.id, "pages"));
                assert!(pdf.body.starts_with("%PDF") && pdf.body.trim_end().ends_with("%%EOF"), "{pdf}");
                assert_eq!(items(&sizes.expect(200)["pages"]).len(), 1);
            }
        }
    }

    fn progress(&self) -> usize {
        self.deleted
    }
}
