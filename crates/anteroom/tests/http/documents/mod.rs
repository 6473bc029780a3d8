//! Documents: their uploads, files and conversions, and the viewer.

mod conversions;
mod example;
#[cfg(target_os = "linux")]
mod faults;
mod storage;
mod uploads;
mod viewer;

use std::{
    fs,
    path::{Path, PathBuf},
};

use anteroom_testkit::{PreviewProcess, files, preview_processes};

use crate::support::*;

pub trait DocumentCalls {
    fn try_upload(&self, query: &str, file: impl AsRef<[u8]>) -> Reply;
    /// Returns the new document's id.
    fn upload(&self, query: &str, file: impl AsRef<[u8]>) -> String;
    /// Uploads a file, and returns its id once it is ready.
    fn converted(&self, query: &str, file: impl AsRef<[u8]>) -> String;
    fn document(&self, id: &str) -> Value;
    /// Waits until the document is ready or has failed.
    fn ended_document(&self, id: &str) -> Value;
    /// One of a document's files, such as `pages/1`.
    fn file(&self, id: &str, part: &str) -> Reply;
    fn set_documents(&self, changes: Value);
}

impl DocumentCalls for Client {
    #[track_caller]
    fn try_upload(&self, query: &str, file: impl AsRef<[u8]>) -> Reply {
        self.send("POST", &format!("/v1/documents?{query}"), file)
    }

    #[track_caller]
    fn upload(&self, query: &str, file: impl AsRef<[u8]>) -> String {
        id(&self.try_upload(query, file).expect(201))
    }

    #[track_caller]
    fn converted(&self, query: &str, file: impl AsRef<[u8]>) -> String {
        let document = self.ended_document(&self.upload(query, file));
        assert_eq!(document["state"], "ready", "{document}");
        id(&document)
    }

    #[track_caller]
    fn ended_document(&self, id: &str) -> Value {
        self.get(&format!("/v1/documents/{id}?wait=120s")).expect(200)
    }

    #[track_caller]
    fn document(&self, id: &str) -> Value {
        self.get(&format!("/v1/documents/{id}")).expect(200)
    }

    #[track_caller]
    fn file(&self, id: &str, part: &str) -> Reply {
        self.get(&format!("/v1/documents/{id}/{part}"))
    }

    #[track_caller]
    fn set_documents(&self, changes: Value) {
        self.put("/v1/settings/documents", changes).expect(200);
    }
}

/// A server that converts nothing.
fn paused(flags: &[&str]) -> (Server, Client) {
    let server = serve(flags);
    let admin = server.admin();
    admin.set_documents(json!({"paused": true}));
    (server, admin)
}

fn converters(server: &Server) -> Vec<PreviewProcess> {
    preview_processes(&server.data()).into_iter().filter(|child| child.is_converter).collect()
}

/// Some fields of an object, as an array.
fn fields(object: &Value, names: &[&str]) -> Value {
    names.iter().map(|name| object[name].clone()).collect()
}

fn encoded(text: &str) -> String {
    url::form_urlencoded::byte_serialize(text.as_bytes()).collect()
}

/// Bytes that differ from place to place.
fn pattern(length: usize) -> Vec<u8> {
    (0..length).map(|place| (place % 251) as u8).collect()
}

/// Every file under a folder, in order, but for the mark that a node on PostgreSQL leaves.
pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let mut files = anteroom_testkit::files_under(folder);
    files.retain(|file| !file.parent().unwrap().ends_with("cluster"));
    files
}

/// The files in a place for them, by their keys. A namespace's generation, which it has on PostgreSQL, is left out.
fn keys_in(folder: &Path) -> Vec<String> {
    let key = |path: &PathBuf| {
        let key = path.strip_prefix(folder).unwrap().display().to_string();
        key.strip_prefix("ns.default.").map_or(key.clone(), |rest| format!("ns.default{}", &rest[16..]))
    };
    files_under(folder).iter().map(key).collect()
}

fn stored(server: &Server) -> Vec<String> {
    keys_in(&server.data().join("files"))
}

fn cached(server: &Server) -> Vec<PathBuf> {
    files_under(&server.data().join("pages.tmp"))
}

fn path_of_original(server: &Server, id: &str) -> PathBuf {
    files_under(&server.data().join("files")).into_iter().find(|path| path.ends_with(format!("{id}/original"))).unwrap()
}

fn original(id: &str) -> String {
    format!("ns.default/{id}/original")
}
