use anteroom_preview::ErrorKind;
use anteroom_testkit::files::{self, Resave};
use encoding_rs::{BIG5, GBK, SHIFT_JIS, WINDOWS_1252};

use crate::rig::{PLAIN, Rig, Upload, is_red};

const WORD: &str = "会议通知";

#[test]
#[ignore = "needs LibreOffice"]
fn every_office_format_converts_whatever_its_name() {
    let (docx, xlsx, pptx) = (files::docx(&[WORD]), files::xlsx(&[&[WORD]]), files::pptx(&[WORD]));
    let old = [(&docx, "MS Word 97"), (&xlsx, "MS Excel 97"), (&pptx, "MS PowerPoint 97")];
    let [doc, xls, ppt] =
        files::resave(old.map(|(new, filter)| Resave { source: new.clone(), filter, password: None }));
    let page = format!("<html><body><table><tr><td>{WORD}</td></tr></table></body></html>");
    let labelled = GBK.encode(&page.replace("<body>", r#"<head><meta charset="gb2312"></head><body>"#)).0.into_owned();
    let svg =
        format!(r#"<svg xmlns="http://www.w3.org/2000/svg" width="200" height="99"><text y="50">{WORD}</text></svg>"#);
    let sheet_xml = format!(
        r#"<?xml version="1.0"?><?mso-application progid="Excel.Sheet"?>
        <Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet" xmlns:ss="urn:schemas-microsoft-com:office:spreadsheet">
        <Worksheet ss:Name="a"><Table><Row><Cell><Data ss:Type="String">{WORD}</Data></Cell></Row></Table></Worksheet></Workbook>"#
    );
    let rig = Rig::new();
    for (name, format, bytes) in [
        ("a.pdf", "docx", &docx),
        ("b.docx", "xlsx", &xlsx),
        ("c", "pptx", &pptx),
        // WPS Office writes Microsoft's formats under extensions of its own.
        ("d.wps", "doc", &doc),
        ("e.et", "xls", &xls),
        ("f.dps", "ppt", &ppt),
        ("g.txt", "odt", &files::odt(&[WORD])),
        ("h.ods", "ods", &files::ods(WORD)),
        ("i.odp", "odp", &files::odp(WORD)),
        ("j.doc", "rtf", &files::rtf(WORD)),
        ("k.doc", "html", &page.into_bytes()),
        ("l.xls", "html", &labelled),
        ("m.xls", "xml", &sheet_xml.into_bytes()),
        ("n.svg", "svg", &svg.into_bytes()),
    ] {
        let converted = rig.convert(name, bytes);
        assert_eq!((&*converted.format, converted.pages.len()), (format, 1), "{name}");
        assert_eq!(rig.text(&converted).trim(), WORD, "{name}");
    }
    for (name, whole) in [("doc", doc), ("xls", xls), ("ppt", ppt)] {
        assert_eq!(rig.refusal(name, &whole[..whole.len() / 2]), ErrorKind::Corrupt, "{name}");
    }
}

#[test]
#[ignore = "needs LibreOffice"]
fn text_and_tables_read_correctly_in_any_encoding() {
    let rig = Rig::new();
    let utf16 = |text: &str| format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let simplified = "关于召开年度工作会议的通知";
    for (encoding, sentence) in [
        (Some(GBK), simplified),
        (Some(BIG5), "關於召開年度工作會議的通知"),
        (Some(SHIFT_JIS), "年次会議の開催についてのお知らせ"),
        (Some(WINDOWS_1252), "Réunion générale à Besançon"),
        (Some(encoding_rs::UTF_8), simplified),
        (None, simplified),
    ] {
        let encode = |text: &str| encoding.map_or_else(|| utf16(text), |encoding| encoding.encode(text).0.into_owned());
        let prose = rig.convert("notice.txt", &encode(&format!("{sentence}\r\n")));
        assert_eq!((&*prose.format, rig.text(&prose).trim()), ("txt", sentence));
        let table = rig.convert("list.csv", &encode(&format!("id;title\r\n007;{sentence}\r\n")));
        assert_eq!((&*table.format, rig.text(&table).trim()), ("csv", &*format!("id title\n007 {sentence}")));
    }
}

#[test]
#[ignore = "needs LibreOffice"]
fn cells_and_lines_come_out_as_they_were_written() {
    let rig = Rig::new();
    let table = rig.convert("export.xls", b"BMI\tsum\tnote\n1e3\t=1+1\t\"<b>&amp;]]>\"\n");
    assert_eq!((&*table.format, rig.text(&table).trim()), ("csv", "BMI sum note\n1e3 =1+1 <b>&amp;]]>"));
    let mixed = rig.convert("mixed.csv", "1,3号楼 B,x\n2,plain,y\n".as_bytes());
    assert_eq!(rig.text(&mixed).replace(' ', "").trim(), "13号楼Bx\n2plainy");
    let symbols = "86 ℃, 3 µm, 20 ㎡ № 25";
    assert_eq!(rig.text(&rig.convert("symbols.txt", symbols.as_bytes())).trim(), symbols);
    let letter = rig.convert("letter.txt", b"Dear Ada,\nthanks, and goodbye\n");
    assert_eq!(rig.text(&letter).trim(), "Dear Ada,\nthanks, and goodbye");
}

#[test]
#[ignore = "needs LibreOffice"]
fn an_encrypted_office_file_asks_for_its_password_and_converts_with_it() {
    let locked = |source, filter| Resave { source, filter, password: Some("sésame") };
    let locked = files::resave([
        locked(files::xlsx(&[&[WORD]]), "Calc MS Excel 2007 XML"),
        locked(files::docx(&[WORD]), "MS Word 97"),
        locked(files::docx(&[WORD]), "writer8"),
    ]);
    let rig = Rig::new();
    for (bytes, format) in locked.iter().zip(["xlsx", "doc", "odt"]) {
        for (password, detail) in [(None, "protected"), (Some("wrong"), "wrong")] {
            let error = rig.try_convert(bytes, Upload { password, ..PLAIN }).unwrap_err();
            assert!(error.kind == ErrorKind::Password && error.detail.contains(detail), "{format}: {error:?}");
        }
        let converted = rig.try_convert(bytes, Upload { password: Some("sésame"), ..PLAIN }).expect(format);
        assert_eq!((&*converted.format, rig.text(&converted).trim()), (format, WORD));
    }
}

#[test]
fn an_encrypted_pdf_is_drawn_later_without_its_password() {
    let (rig, bytes) = (Rig::without_office(), files::encrypted_pdf("Payroll", "sesame"));
    for password in [None, Some("wrong")] {
        assert_eq!(rig.try_convert(&bytes, Upload { password, ..PLAIN }).unwrap_err().kind, ErrorKind::Password);
    }
    let converted = rig.try_convert(&bytes, Upload { password: Some("sesame"), ..PLAIN }).unwrap();
    assert_eq!(rig.text(&converted).trim(), "Payroll");
    // One that only forbids printing or copying has the empty password.
    assert_eq!(rig.text(&rig.convert("open.pdf", &files::encrypted_pdf("Menu", ""))).trim(), "Menu");
}

#[test]
fn without_libreoffice_pdfs_convert_and_office_files_say_what_to_install() {
    let (rig, pdf) = (Rig::without_office(), files::pdf(&["One", "Two"]));
    let converted = rig.convert("a.docx", &pdf);
    assert_eq!(std::fs::read(&converted.pdf).unwrap(), pdf);
    assert_eq!(rig.text(&converted), "One\n\x0CTwo\n\x0C");
    let error = rig.try_convert(&files::docx(&[WORD]), PLAIN).unwrap_err();
    assert_eq!((error.kind, Some(&error.detail)), (ErrorKind::NoConverter, rig.previews.obstacle().as_ref()));
    assert!(error.detail.contains("libreoffice-writer"));
}

#[test]
fn images_are_shown_upright_on_white_with_all_their_pages() {
    use image::ImageFormat::{Bmp, Gif, Png, Tiff, WebP};
    let rig = Rig::without_office();
    for format in [Png, Gif, WebP, Bmp, Tiff] {
        let mut bytes = std::io::Cursor::new(Vec::new());
        image::load_from_memory(&files::png(80, 40)).unwrap().write_to(&mut bytes, format).unwrap();
        let page = rig.draw(&rig.convert("image", bytes.get_ref()), 1, 80);
        assert_eq!(page.dimensions(), (80, 40));
        assert!(is_red(&page[(10, 20)]) && page[(70, 20)][1] > 240, "{format:?}");
    }
    let photo = rig.draw(&rig.convert("photo.jpg", &files::jpeg_turned(40, 80)), 1, 40);
    assert_eq!(photo.dimensions(), (40, 80));
    assert!(is_red(&photo[(35, 10)]) && !is_red(&photo[(5, 70)]));

    let scan = rig.convert("scan.tif", &files::tiff(&[0, 120, 240]));
    assert_eq!(scan.pages.len(), 3);
    assert!(rig.draw(&scan, 2, 16)[(8, 8)][0].abs_diff(120) < 4);
}
