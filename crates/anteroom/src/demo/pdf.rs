//! Plain PDFs, which need no LibreOffice to be shown.

use anyhow::Result;
use lopdf::{
    Document, Object, Stream,
    content::{Content, Operation},
    dictionary,
};

/// A heading and the lines under it, in ASCII.
pub type Page = (&'static str, &'static [&'static str]);

const A4: [i64; 4] = [0, 0, 595, 842];

pub fn write(pages: &[Page]) -> Result<Vec<u8>> {
    let mut document = Document::with_version("1.5");
    let tree = document.new_object_id();
    let mut kids: Vec<Object> = Vec::new();
    for (heading, lines) in pages {
        let body = lines.iter().zip(0..).flat_map(|(line, row)| text(line, 12, 710 - 20 * row));
        let operations: Vec<_> = text(heading, 26, 750).into_iter().chain(body).collect();
        let contents = document.add_object(Stream::new(dictionary! {}, Content { operations }.encode()?));
        kids.push(document.add_object(dictionary! {"Type" => "Page", "Parent" => tree, "Contents" => contents}).into());
    }
    let font = dictionary! {"Type" => "Font", "Subtype" => "Type1", "BaseFont" => "Helvetica"};
    let shared = dictionary! {
        "Type" => "Pages",
        "Count" => kids.len() as i64,
        "Kids" => kids,
        "MediaBox" => A4.map(Object::from).to_vec(),
        "Resources" => dictionary! {"Font" => dictionary! {"F" => font}},
    };
    document.set_object(tree, shared);
    let catalog = document.add_object(dictionary! {"Type" => "Catalog", "Pages" => tree});
    document.trailer.set("Root", catalog);
    let mut bytes = Vec::new();
    document.save_to(&mut bytes)?;
    Ok(bytes)
}

fn text(line: &str, size: i64, baseline: i64) -> [Operation; 5] {
    [
        Operation::new("BT", vec![]),
        Operation::new("Tf", vec!["F".into(), size.into()]),
        Operation::new("Td", vec![72.into(), baseline.into()]),
        Operation::new("Tj", vec![Object::string_literal(line)]),
        Operation::new("ET", vec![]),
    ]
}
