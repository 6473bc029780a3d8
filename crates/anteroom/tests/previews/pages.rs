use anteroom_preview::{ErrorKind, MAX_PIXELS, PageSize};
use anteroom_testkit::files;

use crate::rig::{PLAIN, Rig, dark_pixels};

#[test]
fn a_page_is_drawn_at_the_width_asked_up_to_the_pixel_cap() {
    let rig = Rig::without_office();
    let converted = rig.convert("a.pdf", &files::pdf(&["", "Hello"]));
    assert_eq!(converted.pages, [PageSize { width: 595.0, height: 842.0 }; 2]);
    assert_eq!(dark_pixels(&rig.draw(&converted, 1, 595)), 0);
    let second = rig.draw(&converted, 2, 1190);
    assert!(second.dimensions() == (1190, 1684) && dark_pixels(&second) > 500);
    let (width, height) = rig.draw(&converted, 2, u32::MAX).dimensions();
    assert!((MAX_PIXELS * 99 / 100..=MAX_PIXELS).contains(&(width * height)));
    for page in [0, 3] {
        let error = rig.runtime.block_on(rig.previews.draw("default", &converted.pdf, page, 100)).unwrap_err();
        assert_eq!(error.kind, ErrorKind::NoSuchPage);
    }
}

#[test]
fn text_comes_with_the_place_where_it_is_drawn() {
    let rig = Rig::without_office();
    let converted = rig.convert("a.pdf", &files::pdf(&["Hello world"]));
    let text = rig.runtime.block_on(rig.previews.page_text("default", &converted.pdf, 1)).unwrap();
    let [run] = &text.runs[..] else { panic!("{text:?}") };
    assert_eq!((&*run.text, run.x, run.height, run.angle), ("Hello world\n", 72.0, 24.0, 0.0));
    let image = rig.draw(&converted, 1, 595);
    let ink: Vec<_> = image.enumerate_pixels().filter(|(.., pixel)| pixel[1] < 128).collect();
    assert!(ink.iter().all(|&(_, y, _)| (run.y..run.y + run.height).contains(&(y as f32))));
    let right = ink.iter().map(|&(x, ..)| x).max().unwrap() as f32;
    assert!((right - run.x - run.width).abs() < 4.0);
}

#[test]
fn a_reader_keeps_its_pdf_parsed_and_mixes_up_none() {
    let rig = Rig::without_office();
    let [first, second] = ["First", "Second"].map(|text| rig.convert("a.pdf", &files::pdf(&[text])));
    for _ in 0..2 {
        assert_eq!([&first, &second].map(|pdf| rig.text(pdf)), ["First\n\x0C", "Second\n\x0C"]);
    }
    std::fs::remove_file(&second.pdf).unwrap();
    assert_eq!(rig.text(&second), "Second\n\x0C");
    assert!(rig.runtime.block_on(rig.previews.text("another", &second.pdf)).is_err());
}

#[test]
fn pages_are_drawn_while_every_converter_is_taken() {
    let rig = Rig::without_office();
    let converted = rig.convert("a.pdf", &files::pdf(&["Hello"]));
    let _only_turn = rig.runtime.block_on(rig.previews.turn());
    assert!(dark_pixels(&rig.draw(&converted, 1, 600)) > 0);
}

#[test]
#[ignore = "needs LibreOffice and a Chinese font"]
fn chinese_is_drawn_as_characters_and_not_as_boxes() {
    let rig = Rig::new();
    for make in [files::chinese_pdf, |text: &str| files::docx(&[text])] {
        // Boxes would all weigh the same.
        let [light, heavy] = ["一一一一", "囊囊囊囊"].map(|text| {
            let converted = rig.convert("chinese", &make(text));
            assert_eq!(rig.text(&converted).trim(), text);
            dark_pixels(&rig.draw(&converted, 1, 1500))
        });
        assert!(light > 0 && heavy > 3 * light, "{light} and {heavy}");
    }
}

#[test]
#[ignore = "needs LibreOffice"]
fn the_first_page_of_a_large_document_comes_early() {
    let rig = Rig::new();
    for (bytes, pages, heading) in [(files::deck(12), 12, "Slide 1\n"), (files::docx(&["Note"]), 1, "")] {
        let mut early = None;
        let whole = rig.runtime.block_on(rig.converting(&bytes, PLAIN, |first| early = Some(first))).unwrap();
        assert_eq!((whole.pages.len(), early.is_some()), (pages, pages > 1));
        if let Some(early) = early {
            assert!(early.pages == whole.pages[..1] && rig.text(&early).starts_with(heading));
            assert!(rig.draw(&early, 1, 300) == rig.draw(&whole, 1, 300));
        }
    }
}

#[test]
#[ignore = "needs LibreOffice"]
fn the_photograph_on_a_slide_is_drawn() {
    let rig = Rig::new();
    let slide = rig.draw(&rig.convert("talk.pptx", &files::deck(2)), 2, 400);
    assert!(dark_pixels(&slide) > 5000, "text alone has a few hundred");
}
