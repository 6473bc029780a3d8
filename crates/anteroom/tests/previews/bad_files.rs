use anteroom_preview::ErrorKind::{Corrupt, TooLarge, Unsupported};
use anteroom_testkit::files;

use crate::rig::{PLAIN, Rig};

/// Without LibreOffice, any file that was let through to it would say `NoConverter`.
#[test]
fn nonsense_is_refused_before_libreoffice_sees_it() {
    let rig = Rig::without_office();
    let cut = |whole: Vec<u8>| whole[..whole.len() * 2 / 3].to_vec();
    for (name, bytes, kind) in [
        ("empty.docx", Vec::new(), Corrupt),
        ("random.docx", files::noise(50_000), Unsupported),
        ("short.txt", files::noise(100), Unsupported),
        ("zeros.doc", vec![0; 4096], Unsupported),
        ("archive.docx", files::zip([("notes.txt".into(), b"hello".to_vec())]), Unsupported),
        ("cut.docx", cut(files::docx(&["Hello"])), Corrupt),
        ("cut.pdf", cut(files::pdf(&["One", "Two", "Three"])), Corrupt),
        ("cut.png", cut(files::png(200, 200)), Corrupt),
        ("cut.jpg", cut(files::jpeg_turned(400, 400)), Corrupt),
        ("hollow.pdf", b"%PDF-1.4\n%%EOF\n".to_vec(), Corrupt),
    ] {
        assert_eq!(rig.refusal(name, &bytes), kind, "{name}");
    }
}

#[test]
fn bombs_are_refused_by_their_size_and_not_by_running_out_of_memory() {
    let rig = Rig::with(|options| options.memory = 128 << 20);
    let honest = files::zip_bomb();
    let mut lying = honest.clone();
    for at in 0..lying.len() - 4 {
        if lying[at..at + 4] == (100_u32 << 20).to_le_bytes() {
            lying[at..at + 4].copy_from_slice(&1000_u32.to_le_bytes());
        }
    }
    assert!(lying != honest);
    for (bytes, cause) in [(honest, "expands"), (lying, "expands"), (files::giant_png(), "pixels")] {
        let error = rig.try_convert(&bytes, PLAIN).unwrap_err();
        assert!(error.kind == TooLarge && error.detail.contains(cause), "{error:?}");
    }
}

#[test]
#[ignore = "needs LibreOffice"]
fn a_sound_archive_with_broken_content_is_corrupt() {
    let broken = files::zip([("word/document.xml".into(), files::noise(2000))]);
    assert_eq!(Rig::new().refusal("broken.docx", &broken), Corrupt);
}

#[test]
#[ignore = "needs LibreOffice"]
fn a_file_that_eats_memory_fails_alone() {
    let rig = Rig::with(|options| options.memory = 500 << 20);
    let error = rig.try_convert(&files::insatiable(), PLAIN).unwrap_err();
    assert!(error.kind == TooLarge && error.detail.contains("500 MiB of memory"), "{error:?}");
    assert_eq!(rig.text(&rig.convert("next.docx", &files::docx(&["Next"]))).trim(), "Next");
}
