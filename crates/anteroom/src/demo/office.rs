//! Documents: a handbook, a few office files, a damaged one, and a stream of letters.

use std::{fs, path::Path};

use anteroom_api::{Id, documents::Upload};
use anyhow::Result;

use super::{
    pdf,
    stage::{Api, Stage, one_of, pause},
};

const HANDBOOK: [pdf::Page; 3] = [
    (
        "The remote lab",
        &[
            "Eight oscilloscopes serve the whole course. You use them through your browser.",
            "If all are taken, you get a place in line, and are called when one is free.",
            "",
            "This handbook was uploaded as the demo started. Its pages are drawn as you scroll.",
            "Try selecting this sentence, or searching for the word probe.",
        ],
    ),
    (
        "Before you measure",
        &[
            "1. Set each probe to 10x.",
            "2. Compensate the probe on the test signal.",
            "3. Connect the ground clip first.",
        ],
    ),
    ("When you are done", &["Save your traces, and give the instrument back.", "It is reset for the next student."]),
];

const OFFICE_FILES: [(&str, &str); 2] = [
    (
        "inventory.csv",
        "Number,Item,Room,Checked\n001,Oscilloscope,B12,March\n002,Signal generator,B12,May\n007,示波器探头,B14,June\n",
    ),
    (
        "会议通知.html",
        "<html><meta charset=\"utf-8\"><h1>会议通知</h1><p>请各部门负责人于周一上午九点到三楼会议室开会。</p></html>",
    ),
];

/// Returns the link to the handbook.
pub async fn open(stage: &mut Stage, folder: &Path, has_office: bool) -> Result<String> {
    let api = &stage.api;
    let handbook = upload(api, &folder.join("lab-handbook.pdf"), &pdf::write(&HANDBOOK)?).await?;
    upload(api, &folder.join("damaged-scan.pdf"), b"%PDF-1.5\n").await?;
    if has_office {
        for (name, content) in OFFICE_FILES {
            upload(api, &folder.join(name), content.as_bytes()).await?;
        }
    }
    let folder = folder.to_owned();
    stage.cast(move |api, round| {
        let path = folder.join(format!("letter-{}.pdf", round + 1));
        async move {
            upload(&api, &path, &pdf::write(&[("Your order", &["Thank you. It will leave our store today."])])?)
                .await?;
            pause(10.0..40.0).await;
            Ok(())
        }
    });
    stage.api.link(&format!("view/{handbook}"), &format!("document/{handbook}:read")).await
}

async fn upload(api: &Api, path: &Path, content: &[u8]) -> Result<Id> {
    fs::write(path, content)?;
    let owner = one_of(&["archive", "front-desk", "registry"]).parse().ok();
    let document = api.0.upload(path, Upload { owner, ..Upload::default() }).await?;
    fs::remove_file(path)?;
    Ok(document.id)
}
