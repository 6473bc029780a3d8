//! LibreOffice, loaded into this process through LibreOfficeKit.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use libreofficekit::{CallbackType, DocUrl, DocumentType, OfficeError, OfficeOptionalFeatures};
use parking_lot::Mutex;
use serde_json::json;

use crate::{
    Error, ErrorKind,
    options::{Part, missing_parts},
};

const PROFILE: [(&str, &str); 4] = [
    ("registrymodifications.xcu", include_str!("profile/registrymodifications.xcu")),
    ("basic/script.xlc", include_str!("profile/script.xlc")),
    ("basic/Standard/script.xlb", include_str!("profile/script.xlb")),
    ("basic/Standard/Sheets.xba", include_str!("profile/Sheets.xba")),
];

pub struct Office {
    kit: libreofficekit::Office,
    program: PathBuf,
    prompt: Arc<Mutex<Prompt>>,
}

/// What to answer when LibreOffice asks for a password.
#[derive(Default)]
struct Prompt {
    file: PathBuf,
    /// Given once. If it is asked for again it was wrong, and only no answer ends the asking.
    password: Option<String>,
    was_asked: bool,
}

pub struct Document {
    kit: libreofficekit::Document,
    kind: DocumentType,
}

impl Office {
    /// `home` must be what `XDG_CONFIG_HOME` names.
    pub fn start(program: &Path, home: &Path) -> Result<Self, Error> {
        let profile = home.join("libreoffice/4/user");
        fs::create_dir_all(profile.join("basic/Standard"))?;
        for (name, content) in PROFILE {
            fs::write(profile.join(name), content)?;
        }
        Self::load(program).map_err(|error| {
            let folder = program.display();
            ErrorKind::NoConverter
                .because(format!("LibreOffice in {folder} does not start: {error}. Install it again."))
        })
    }

    fn load(program: &Path) -> Result<Self, OfficeError> {
        let kit = libreofficekit::Office::new(program)?;
        let prompt = Arc::<Mutex<Prompt>>::default();
        kit.set_optional_features(OfficeOptionalFeatures::DOCUMENT_PASSWORD)?;
        let shared = prompt.clone();
        kit.register_callback(move |kit, event, _| {
            if let CallbackType::DocumentPassword = event {
                let mut prompt = shared.lock();
                prompt.was_asked = true;
                let password = prompt.password.take();
                let _ = DocUrl::from_path(&prompt.file)
                    .and_then(|url| kit.set_document_password(&url, password.as_deref()));
            }
        })?;
        Ok(Self { kit, program: program.to_owned(), prompt })
    }

    pub fn open(&self, file: &Path, password: Option<&str>) -> Result<Document, Error> {
        // One that C cannot hold would leave the question unanswered for ever.
        let usable = password.filter(|password| !password.contains('\0')).map(Into::into);
        *self.prompt.lock() = Prompt { file: file.to_owned(), password: usable, was_asked: false };
        // In a batch, dialogs are cancelled. Otherwise they wait for a click. The kit runs no macro of a document, and each
        // load sets their level of security as well, to 1 unless told.
        let options = "Batch=true,MacroSecurityLevel=3";
        let loaded = DocUrl::from_path(file).and_then(|url| self.kit.document_load_with_options(&url, options));
        let was_asked = std::mem::take(&mut *self.prompt.lock()).was_asked;
        let mut kit = loaded.map_err(|_| if was_asked { Error::password(password) } else { self.why_not(file) })?;
        let kind = kit.get_document_type().map_err(|_| Error::damaged("file"))?;
        let document = Document { kit, kind };
        if document.is_spreadsheet() {
            // Without it the sheets are still printed, on their own paper.
            let _ = self.kit.run_macro("macro:///Standard.Sheets.Widen");
        }
        Ok(document)
    }

    fn why_not(&self, file: &Path) -> Error {
        let extension = file.extension().and_then(|extension| extension.to_str()).unwrap_or_default();
        match missing_parts(&self.program).find(|part| part.opens.contains(&extension)) {
            Some(Part { package, .. }) => ErrorKind::NoConverter
                .because(format!("A part of LibreOffice is missing. Install {package}, and start the server again.")),
            None => Error::damaged("file"),
        }
    }
}

impl Document {
    pub fn is_spreadsheet(&self) -> bool {
        matches!(self.kind, DocumentType::Spreadsheet)
    }

    /// What an encrypted package has turned out to be.
    pub fn ooxml_format(&self) -> &'static str {
        match self.kind {
            DocumentType::Spreadsheet => "xlsx",
            DocumentType::Presentation => "pptx",
            _ => "docx",
        }
    }

    pub fn export(&mut self, pdf: &Path, first_page_only: bool) -> Result<(), Error> {
        // Form fields are drawn as they look. `ReduceImageResolution` must stay on, though it takes time: without it,
        // LibreOffice 7.4 leaves the photographs out of slides.
        let mut options = json!({"ExportFormFields": {"type": "boolean", "value": "false"}});
        if first_page_only {
            options["PageRange"] = json!({"type": "string", "value": "1"});
        }
        let options = options.to_string();
        match DocUrl::from_path(pdf).and_then(|url| self.kit.save_as(&url, "pdf", Some(&options))) {
            Ok(true) => Ok(()),
            // Most likely the disk is full.
            _ => Err(ErrorKind::Crashed.because("LibreOffice opened the file, but could not write a PDF of it.")),
        }
    }
}
