//! Word, Excel and PowerPoint files.

use rand::{SeedableRng, rngs::StdRng, seq::IndexedRandom};

use super::{each, escape, pictures::photograph, zip};

const SCHEMAS: &str = "http://schemas.openxmlformats.org";

/// The parts of a file, and their content types.
#[derive(Default)]
struct Package {
    parts: Vec<(String, Vec<u8>)>,
    types: String,
}

impl Package {
    /// `xml` is the whole root element, with `NAMESPACES` where they belong. Each link is a kind and a target, and the
    /// first has the id `r0`.
    fn add(&mut self, name: &str, kind: &str, xml: &str, links: &[(&str, String)]) {
        let namespaces = format!(
            r#"xmlns="{SCHEMAS}/spreadsheetml/2006/main" xmlns:w="{SCHEMAS}/wordprocessingml/2006/main"
            xmlns:p="{SCHEMAS}/presentationml/2006/main" xmlns:a="{SCHEMAS}/drawingml/2006/main"
            xmlns:r="{SCHEMAS}/officeDocument/2006/relationships" xmlns:v="urn:schemas-microsoft-com:vml""#
        );
        self.parts.push((name.to_owned(), xml.replacen("NAMESPACES", &namespaces, 1).into()));
        self.types += &format!(
            r#"<Override PartName="/{name}" ContentType="application/vnd.openxmlformats-officedocument.{kind}+xml"/>"#
        );
        let (folder, file) = name.rsplit_once('/').unwrap();
        self.link(format!("{folder}/_rels/{file}.rels"), links);
    }

    fn link(&mut self, name: String, links: &[(&str, String)]) {
        let links = each(links.iter().enumerate(), |(id, (kind, target))| {
            let mode = if target.contains("://") { "External" } else { "Internal" };
            format!(
                r#"<Relationship Id="r{id}" Type="{SCHEMAS}/officeDocument/2006/relationships/{kind}" Target="{target}"
                TargetMode="{mode}"/>"#
            )
        });
        let xml = format!(r#"<Relationships xmlns="{SCHEMAS}/package/2006/relationships">{links}</Relationships>"#);
        self.parts.push((name, xml.into()));
    }

    fn finish(mut self, main: &str) -> Vec<u8> {
        self.link("_rels/.rels".into(), &[("officeDocument", main.into())]);
        let types = format!(
            r#"<Types xmlns="{SCHEMAS}/package/2006/content-types"><Default Extension="jpg" ContentType="image/jpeg"/>
            <Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>{}</Types>"#,
            self.types
        );
        zip([("[Content_Types].xml".into(), types.into())].into_iter().chain(self.parts))
    }
}

fn prose(words: usize, seed: usize) -> String {
    let vocabulary = "the office received a letter about next quarter and its budget which council members will review \
        before any contract is signed 会议 通知 预算 合同";
    let (vocabulary, mut rng) = (vocabulary.split(' ').collect::<Vec<_>>(), StdRng::seed_from_u64(seed as u64));
    each(0..words, |_| format!("{} ", vocabulary.choose(&mut rng).unwrap()))
}

fn paragraph(text: &str) -> String {
    format!("<w:p><w:r><w:t>{}</w:t></w:r></w:p>", escape(text))
}

fn word_file(body: &str, links: &[(&str, String)]) -> Vec<u8> {
    let mut package = Package::default();
    let xml = format!("<w:document NAMESPACES><w:body>{body}</w:body></w:document>");
    package.add("word/document.xml", "wordprocessingml.document.main", &xml, links);
    package.finish("word/document.xml")
}

pub fn docx(paragraphs: &[&str]) -> Vec<u8> {
    word_file(&each(paragraphs, |text| paragraph(text)), &[])
}

/// A Word file that says "Linked" and has a large picture that lies at `url`.
pub fn docx_linking(url: &str) -> Vec<u8> {
    let picture = r#"<w:p><w:r><w:pict><v:shape style="width:400pt;height:400pt"><v:imagedata r:id="r0"/></v:shape>
        </w:pict></w:r></w:p>"#;
    word_file(&(paragraph("Linked") + picture), &[("image", url.into())])
}

/// A Word file whose pages, headed "Chapter 1" and so on, each have prose and a table.
pub fn report(pages: usize) -> Vec<u8> {
    let page = |number: usize| {
        let heading = format!("<w:p><w:pPr><w:pageBreakBefore/></w:pPr><w:r><w:t>Chapter {number}</w:t></w:r></w:p>");
        let text = each(0..4, |part| paragraph(&prose(60, number * 4 + part)));
        let cell = |value: usize| format!("<w:tc>{}</w:tc>", paragraph(&(value * number).to_string()));
        let rows = each(1..=6, |row| format!("<w:tr>{}</w:tr>", each(1..=4, |column| cell(row * column))));
        let grid = r#"<w:gridCol w:w="2000"/>"#.repeat(4);
        format!("{heading}{text}<w:tbl><w:tblGrid>{grid}</w:tblGrid>{rows}</w:tbl><w:p/>")
    };
    word_file(&each(1..=pages, page), &[])
}

#[derive(Default)]
pub struct Sheet {
    pub rows: Vec<Vec<String>>,
    /// The cell that was at the top left of the window when it was saved, such as `C150`.
    pub scrolled_to: Option<&'static str>,
    /// Such as `$A$1:$B$2`.
    pub print_area: Option<&'static str>,
    pub is_hidden: bool,
}

impl Sheet {
    pub fn of(rows: &[&[&str]]) -> Self {
        Self { rows: rows.iter().map(|row| row.iter().map(|&cell| cell.into()).collect()).collect(), ..Self::default() }
    }
}

pub fn xlsx(rows: &[&[&str]]) -> Vec<u8> {
    workbook(&[Sheet::of(rows)])
}

pub fn workbook(sheets: &[Sheet]) -> Vec<u8> {
    let (mut package, mut links, mut list, mut names) = (Package::default(), Vec::new(), String::new(), String::new());
    for (index, sheet) in sheets.iter().enumerate() {
        let cell = |text: &String| format!(r#"<c t="inlineStr"><is><t>{}</t></is></c>"#, escape(text));
        let rows = each(&sheet.rows, |row| format!("<row>{}</row>", each(row, cell)));
        let xml = format!(
            r#"<worksheet NAMESPACES><sheetViews><sheetView workbookViewId="0" topLeftCell="{}"/></sheetViews>
            <sheetData>{rows}</sheetData></worksheet>"#,
            sheet.scrolled_to.unwrap_or("A1")
        );
        package.add(&format!("xl/worksheets/sheet{index}.xml"), "spreadsheetml.worksheet", &xml, &[]);
        links.push(("worksheet", format!("worksheets/sheet{index}.xml")));
        let state = if sheet.is_hidden { "hidden" } else { "visible" };
        list += &format!(r#"<sheet name="Part{index}_" sheetId="{}" state="{state}" r:id="r{index}"/>"#, index + 1);
        names += &each(sheet.print_area, |area| {
            format!(r#"<definedName name="_xlnm.Print_Area" localSheetId="{index}">Part{index}_!{area}</definedName>"#)
        });
    }
    let xml = format!(
        "<workbook NAMESPACES><bookViews><workbookView/></bookViews><sheets>{list}</sheets>
        <definedNames>{names}</definedNames></workbook>"
    );
    package.add("xl/workbook.xml", "spreadsheetml.sheet.main", &xml, &links);
    package.finish("xl/workbook.xml")
}

pub fn pptx(slides: &[&str]) -> Vec<u8> {
    presentation(slides.iter().map(|&text| (text.to_owned(), None)))
}

/// A PowerPoint file whose slides, headed "Slide 1" and so on, each have text and a photograph.
pub fn deck(slides: usize) -> Vec<u8> {
    presentation(
        (1..=slides).map(|number| (format!("Slide {number}\n{}", prose(40, number)), Some(photograph(number)))),
    )
}

fn presentation(slides: impl Iterator<Item = (String, Option<Vec<u8>>)>) -> Vec<u8> {
    let tree = |shapes: &str| format!("<p:cSld><p:spTree>{shapes}</p:spTree></p:cSld>");
    let frame = |left: u32| {
        format!(
            r#"<p:spPr><a:xfrm><a:off x="{left}" y="1500000"/><a:ext cx="5400000" cy="3600000"/></a:xfrm>
            <a:prstGeom prst="rect"/></p:spPr>"#
        )
    };
    let layout = ("slideLayout", "../slideLayouts/layout.xml".to_owned());
    let mut package = Package::default();
    let list = r#"<p:sldLayoutIdLst><p:sldLayoutId id="2147483649" r:id="r0"/></p:sldLayoutIdLst>"#;
    let xml = format!("<p:sldMaster NAMESPACES>{}{list}</p:sldMaster>", tree(""));
    package.add("ppt/slideMasters/master.xml", "presentationml.slideMaster", &xml, std::slice::from_ref(&layout));
    let xml = format!("<p:sldLayout NAMESPACES>{}</p:sldLayout>", tree(""));
    let master = ("slideMaster", "../slideMasters/master.xml".to_owned());
    package.add("ppt/slideLayouts/layout.xml", "presentationml.slideLayout", &xml, &[master]);

    let (mut links, mut list) = (vec![("slideMaster", "slideMasters/master.xml".to_owned())], String::new());
    for (number, (text, photograph)) in (1..).zip(slides) {
        let lines = each(text.lines(), |line| format!("<a:p><a:r><a:t>{}</a:t></a:r></a:p>", escape(line)));
        let mut shapes =
            format!(r#"<p:sp>{}<p:txBody><a:bodyPr wrap="square"/>{lines}</p:txBody></p:sp>"#, frame(500_000));
        let mut own_links = vec![layout.clone()];
        if let Some(photograph) = photograph {
            package.parts.push((format!("ppt/media/{number}.jpg"), photograph));
            own_links.push(("image", format!("../media/{number}.jpg")));
            let fill = r#"<p:blipFill><a:blip r:embed="r1"/><a:stretch/></p:blipFill>"#;
            shapes += &format!("<p:pic>{fill}{}</p:pic>", frame(6_200_000));
        }
        let xml = format!("<p:sld NAMESPACES>{}</p:sld>", tree(&shapes));
        package.add(&format!("ppt/slides/slide{number}.xml"), "presentationml.slide", &xml, &own_links);
        links.push(("slide", format!("slides/slide{number}.xml")));
        list += &format!(r#"<p:sldId id="{}" r:id="r{number}"/>"#, 255 + number);
    }
    let xml = format!(
        r#"<p:presentation NAMESPACES><p:sldMasterIdLst><p:sldMasterId id="2147483648" r:id="r0"/></p:sldMasterIdLst>
        <p:sldIdLst>{list}</p:sldIdLst><p:sldSz cx="12192000" cy="6858000"/></p:presentation>"#
    );
    package.add("ppt/presentation.xml", "presentationml.presentation.main", &xml, &links);
    package.finish("ppt/presentation.xml")
}
