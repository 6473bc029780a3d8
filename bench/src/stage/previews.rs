//! Documents that have been through a converter. They are PDFs, which need no LibreOffice.

use anteroom_testkit::{Calls, Client, files, id};
use anyhow::{Result, ensure};

/// A namespace of their own, since the others have their conversions paused.
pub const NAMESPACE: &str = "previews";

pub struct Previews {
    pub admin: Client,
    pub ready: String,
}

impl Previews {
    pub fn make(admin: &Client) -> Result<Self> {
        let admin = admin.namespace(NAMESPACE);
        Ok(Self { ready: upload(&admin, files::pdf(&["Minutes"; 10]), "ready")?, admin })
    }

    /// A new one that has failed for want of its password.
    pub fn locked(&self) -> Result<String> {
        upload(&self.admin, files::encrypted_pdf("Salaries", "unknown"), "failed")
    }
}

fn upload(admin: &Client, file: Vec<u8>, state: &str) -> Result<String> {
    let document = admin.send("POST", "/v1/documents?name=paper.pdf&wait=60s", file).expect(201);
    ensure!(document["state"] == state, "a document is not {state}: {document}");
    Ok(id(&document))
}
