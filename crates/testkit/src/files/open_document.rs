//! OpenDocument files.

use super::{each, escape, zip};

const URN: &str = "urn:oasis:names:tc:opendocument:xmlns";

fn package(kind: &str, body: &str) -> Vec<u8> {
    let media_type = format!("application/vnd.oasis.opendocument.{kind}");
    let manifest = format!(
        r#"<m:manifest xmlns:m="{URN}:manifest:1.0" m:version="1.2">
        <m:file-entry m:full-path="/" m:version="1.2" m:media-type="{media_type}"/>
        <m:file-entry m:full-path="content.xml" m:media-type="text/xml"/></m:manifest>"#
    );
    let content = format!(
        r#"<office:document-content xmlns:office="{URN}:office:1.0" xmlns:text="{URN}:text:1.0"
        xmlns:table="{URN}:table:1.0" xmlns:draw="{URN}:drawing:1.0" xmlns:svg="{URN}:svg-compatible:1.0"
        xmlns:of="{URN}:of:1.2" xmlns:xlink="http://www.w3.org/1999/xlink" office:version="1.2">
        <office:body><office:{kind}>{body}</office:{kind}></office:body></office:document-content>"#
    );
    let parts = [("mimetype", media_type), ("META-INF/manifest.xml", manifest), ("content.xml", content)];
    zip(parts.map(|(name, text)| (name.into(), text.into())))
}

fn paragraph(text: &str) -> String {
    format!("<text:p>{}</text:p>", escape(text))
}

fn sheet(rows: &str) -> Vec<u8> {
    package("spreadsheet", &format!("<table:table><table:table-column/>{rows}</table:table>"))
}

pub fn odt(paragraphs: &[&str]) -> Vec<u8> {
    package("text", &each(paragraphs, |text| paragraph(text)))
}

/// A text that says "Linked", with a large picture from one URL and a section from another.
pub fn odt_linking(picture: &str, section: &str) -> Vec<u8> {
    let body = format!(
        r#"<text:p>Linked<draw:frame text:anchor-type="as-char" svg:width="14cm" svg:height="14cm">
        <draw:image xlink:href="{picture}" xlink:type="simple"/></draw:frame></text:p>
        <text:section text:name="s"><text:section-source xlink:href="{section}"/><text:p/></text:section>"#
    );
    package("text", &body)
}

pub fn ods(text: &str) -> Vec<u8> {
    sheet(&format!("<table:table-row><table:table-cell>{}</table:table-cell></table:table-row>", paragraph(text)))
}

pub fn odp(text: &str) -> Vec<u8> {
    let frame = r#"<draw:frame svg:x="2cm" svg:y="2cm" svg:width="20cm" svg:height="5cm">"#;
    let text = paragraph(text);
    package(
        "presentation",
        &format!("<draw:page>{frame}<draw:text-box>{text}</draw:text-box></draw:frame></draw:page>"),
    )
}

/// A small spreadsheet that takes many minutes to calculate.
pub fn endless() -> Vec<u8> {
    let formula = "of:=SUMPRODUCT(SIN(ROW([.$B$1:.$B$1000000])*ROW()))";
    sheet(&format!(r#"<table:table-row><table:table-cell table:formula="{formula}"/></table:table-row>"#).repeat(5000))
}

/// A small text that needs several gigabytes to load.
pub fn insatiable() -> Vec<u8> {
    package("text", &r#"<text:p>a<text:s text:c="60000"/></text:p>"#.repeat(50_000))
}
