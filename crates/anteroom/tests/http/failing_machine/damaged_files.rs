//! A document's files change where they lie.

use std::path::PathBuf;

use super::*;
use crate::documents::files_under;

type Damage = fn(&mut Vec<u8>);

const DAMAGES: [Damage; 5] = [
    |bytes| bytes[0] ^= 1,
    |bytes| *bytes.last_mut().unwrap() ^= 1,
    |bytes| bytes.truncate(bytes.len() / 2),
    |bytes| bytes.push(0),
    Vec::clear,
];

/// A file is checked again only once it looks different, which a coarse clock could hide.
fn replace(file: &Path, bytes: &[u8], damage: Damage) {
    let (draft, mut bytes) = (file.with_extension("draft"), bytes.to_vec());
    damage(&mut bytes);
    fs::write(&draft, bytes).unwrap();
    let modified = file.metadata().unwrap().modified().unwrap() + Duration::from_secs(1);
    fs::File::open(&draft).unwrap().set_modified(modified).unwrap();
    fs::rename(draft, file).unwrap();
}

#[test]
fn a_damaged_upload_or_preview_is_named_and_no_part_of_it_is_served() {
    let server = launch().on_sqlite().start();
    let api = server.admin();
    let document = api.converted("", files::pdf(&["one", "two"]));
    let folder = server.data().join("files/ns.default").join(&document);
    for (name, routes) in
        [("original", vec!["original"]), ("preview.pdf", vec!["pdf", "pages/2", "text"]), ("sizes.json", vec!["pages"])]
    {
        let (file, served) = (folder.join(name), api.file(&document, routes[0]).bytes);
        let sound = fs::read(&file).unwrap();
        for damage in DAMAGES {
            replace(&file, &sound, damage);
            for (route, api) in
                routes.iter().flat_map(|route| [(route, api.clone()), (route, api.with_header("Range", "bytes=3-5"))])
            {
                let problem = api.file(&document, route).problem(500, "damaged");
                assert!(text(&problem["detail"]).contains(name), "{problem}");
            }
        }
        let verify = std::process::Command::new(BINARY).arg("verify").arg(server.data()).output().unwrap();
        let said = String::from_utf8([verify.stdout, verify.stderr].concat()).unwrap();
        assert!(!verify.status.success() && said.contains(&format!("`{name}`")), "{said}");
        replace(&file, &sound, |_| {});
        assert!(api.file(&document, routes[0]).bytes == served);
    }
}

#[test]
fn a_damaged_page_or_text_is_made_again() {
    let server = launch().on_sqlite().start();
    let api = server.admin();
    let document = api.converted("", files::pdf(&["one"]));
    let routes = ["pages/1?width=50", "pages/1/text", "text"];
    let read = || routes.map(|route| api.file(&document, route).bytes);
    let made = read();
    let cached = || files_under(&server.data().join("pages.tmp"));
    for damage in DAMAGES {
        let is_sound = |file: &PathBuf| fs::read(file).is_ok_and(|bytes| made.contains(&bytes));
        until("all are cached", || <[_; 3]>::try_from(cached()).is_ok_and(|all| all.iter().all(is_sound)));
        cached().iter().for_each(|file| edit(file, damage));
        assert!(read() == made);
    }
}

#[test]
fn a_damaged_upload_is_not_converted() {
    let server = launch().on_sqlite().start();
    let api = server.admin();
    api.set_documents(json!({"paused": true}));
    let document = api.upload("", files::pdf(&["one"]));
    edit(&server.data().join("files/ns.default").join(&document).join("original"), |bytes| bytes.push(b'\n'));
    api.set_documents(json!({"paused": false}));
    let error = &api.ended_document(&document)["error"];
    assert!(error["code"] == "storage" && text(&error["detail"]).contains("checksum"), "{error}");
}
