//! PDFs of A4 pages, which hold no fonts.

use lopdf::{
    Dictionary, Document, EncryptionState, EncryptionVersion, Object, Permissions, Stream, StringFormat, dictionary,
};

use super::each;

/// Each text is ASCII, 24 points high, and begins 72 points from the left on a baseline 100 from the top.
pub fn pdf(pages: &[&str]) -> Vec<u8> {
    save(latin(pages))
}

pub fn encrypted_pdf(text: &str, password: &str) -> Vec<u8> {
    let mut document = latin(&[text]);
    let id = Object::String(vec![7; 16], StringFormat::Hexadecimal);
    document.trailer.set("ID", vec![id.clone(), id]);
    let version = EncryptionVersion::V2 {
        document: &document,
        owner_password: "owner",
        user_password: password,
        key_length: 128,
        permissions: Permissions::all(),
    };
    let state = EncryptionState::try_from(version).unwrap();
    document.encrypt(&state).unwrap();
    save(document)
}

/// Counts on the reader to have a Chinese font, as many real ones do.
pub fn chinese_pdf(text: &str) -> Vec<u8> {
    let collection = dictionary! {
        "Registry" => Object::string_literal("Adobe"), "Ordering" => Object::string_literal("GB1"), "Supplement" => 4,
    };
    let glyphs = dictionary! {
        "Type" => "Font", "Subtype" => "CIDFontType0", "BaseFont" => "STSong-Light", "CIDSystemInfo" => collection,
        "FontDescriptor" => dictionary! {"Type" => "FontDescriptor", "FontName" => "STSong-Light", "Flags" => 6},
    };
    let font = dictionary! {
        "Type" => "Font", "Subtype" => "Type0", "BaseFont" => "STSong-Light", "Encoding" => "UniGB-UCS2-H",
        "DescendantFonts" => vec![glyphs.into()],
    };
    save(document(font, [each(text.encode_utf16(), |unit| format!("{unit:04x}"))]))
}

fn latin(pages: &[&str]) -> Document {
    let font = dictionary! {"Type" => "Font", "Subtype" => "Type1", "BaseFont" => "Helvetica"};
    document(font, pages.iter().map(|text| each(text.bytes(), |byte| format!("{byte:02x}"))))
}

fn document(font: Dictionary, hex_texts: impl IntoIterator<Item = String>) -> Document {
    let mut document = Document::with_version("1.5");
    let (tree, font) = (document.new_object_id(), document.add_object(font));
    let mut pages: Vec<Object> = Vec::new();
    for text in hex_texts {
        let content = Stream::new(dictionary! {}, format!("BT /F 24 Tf 72 742 Td <{text}> Tj ET").into());
        let page = dictionary! {
            "Type" => "Page", "Parent" => tree, "Contents" => document.add_object(content),
            "MediaBox" => [0, 0, 595, 842].map(Object::from).to_vec(),
            "Resources" => dictionary! {"Font" => dictionary! {"F" => font}},
        };
        pages.push(document.add_object(page).into());
    }
    document.set_object(tree, dictionary! {"Type" => "Pages", "Count" => pages.len() as i64, "Kids" => pages});
    let catalog = document.add_object(dictionary! {"Type" => "Catalog", "Pages" => tree});
    document.trailer.set("Root", catalog);
    document
}

fn save(mut document: Document) -> Vec<u8> {
    let mut bytes = Vec::new();
    document.save_to(&mut bytes).unwrap();
    bytes
}
