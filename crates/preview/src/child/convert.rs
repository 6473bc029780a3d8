//! A converter: takes each file down the route that its content calls for.

use std::{fs, path::Path};

use super::{
    Link, crop,
    format::{self, Content, Document},
    office::{self, Office},
    pdf, picture, probe,
};
use crate::{
    Error, ErrorKind,
    options::NO_OFFICE,
    wire::{EARLY_OUTPUT, INPUT, OUTPUT, Order, Outline, Report, Setup},
};

struct Converter<'a> {
    link: &'a Link,
    setup: &'a Setup,
    /// A process has one try at starting it.
    office: Option<Result<Office, Error>>,
    /// Whether LibreOffice has been let at the present file.
    is_exposed: bool,
    /// Closing takes a while, so it is done after the server has its answer.
    finished: Option<office::Document>,
}

pub fn serve(link: &Link, setup: &Setup) {
    let mut converter = Converter { link, setup, office: None, is_exposed: false, finished: None };
    if setup.warm {
        // The first file that needs it hears of a failure.
        let _ = converter.office();
    }
    for order in &link.orders {
        match order {
            Order::Convert { name, password } => converter.serve(&name, password.as_deref()),
            Order::Probe { file } => link.report(&Report::Probed(probe(&file))),
            Order::Read { .. } => return,
        }
    }
}

impl Converter<'_> {
    fn serve(&mut self, name: &str, password: Option<&str>) {
        self.is_exposed = false;
        let input = self.link.folder.join(INPUT);
        let outcome = self.convert(&input, name, password);
        // Most routes have moved it already.
        let _ = fs::remove_file(input);
        match outcome {
            Ok(outline) => self.link.report(&Report::Converted(outline)),
            Err(error) => {
                let spoiled = self.is_exposed || error.kind == ErrorKind::Crashed;
                self.link.fail(error, spoiled);
            }
        }
        self.finished = None;
    }

    fn convert(&mut self, input: &Path, name: &str, password: Option<&str>) -> Result<Outline, Error> {
        let output = self.link.folder.join(OUTPUT);
        let (format, bytes) = match format::identify(input, name, self.setup.memory)? {
            Content::Pdf => ("pdf", pdf::unlock(fs::read(input)?, password)?),
            Content::Picture(kind) => {
                (kind.extensions_str()[0], picture::to_pdf(fs::read(input)?, kind, self.setup.memory)?)
            }
            Content::Document(document) => return self.convert_document(input, document, password),
        };
        let bytes = std::sync::Arc::new(bytes);
        let pages = pdf::sizes(&pdf::open(bytes.clone())?)?;
        fs::write(output, &*bytes)?;
        Ok(Outline { format: format.into(), pages })
    }

    fn convert_document(&mut self, input: &Path, found: Document, password: Option<&str>) -> Result<Outline, Error> {
        let link = self.link;
        if found.is_locked && password.is_none() {
            return Err(Error::password(None));
        }
        self.is_exposed = self.setup.office.is_some();
        let office = self.office()?;
        // LibreOffice goes by the extension first.
        let named = tempfile::TempPath::try_from_path(link.folder.join("document").with_extension(found.extension))?;
        match &found.rewritten {
            Some(text) => fs::write(&named, text)?,
            None => fs::rename(input, &named)?,
        }
        let mut document = office.open(&named, password)?;
        let format = if found.is_locked { document.ooxml_format() } else { found.format };
        let mut export = |name, first_page_only| {
            let path = link.folder.join(name);
            document.export(&path, first_page_only)?;
            let pdf = pdf::open(fs::read(&path)?)?;
            let pages = if document.is_spreadsheet() { crop::to_content(&pdf, &path)? } else { pdf::sizes(&pdf)? };
            Ok(Outline { format: format.into(), pages })
        };
        if found.is_large {
            link.report(&Report::Early(export(EARLY_OUTPUT, true)?));
        }
        let outline = export(OUTPUT, false);
        self.finished = Some(document);
        outline
    }

    fn office(&mut self) -> Result<&Office, Error> {
        let program = self.setup.office.as_ref().ok_or_else(|| ErrorKind::NoConverter.because(NO_OFFICE))?;
        let office = self.office.get_or_insert_with(|| {
            self.link.report(&Report::OfficeStarting);
            let office = Office::start(program, &self.link.folder);
            self.link.report(&Report::OfficeStarted);
            office
        });
        office.as_ref().map_err(Error::clone)
    }
}
