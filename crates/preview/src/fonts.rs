//! The fonts of the system, as far as converters can read them.

use std::sync::{Arc, OnceLock};

use fontdb::{Database, Family, Query};
use hayro::hayro_interpret::{
    font::{FontData, FontQuery},
    hayro_cmap::CidFamily,
};

/// Families that have Chinese, Japanese and Korean characters, the best first.
const CJK: &[&str] =
    &["Noto Sans CJK SC", "Source Han Sans SC", "WenQuanYi Zen Hei", "WenQuanYi Micro Hei", "Droid Sans Fallback"];

/// A font that ordinary documents need.
#[derive(Clone, Copy, Debug)]
pub struct MissingFont {
    /// What goes wrong without it.
    pub effect: &'static str,
    /// The package of Debian and Ubuntu that has it.
    pub package: &'static str,
}

/// What this machine lacks.
pub fn missing_fonts() -> Vec<MissingFont> {
    missing_from(&installed())
}

fn missing_from(fonts: &Database) -> Vec<MissingFont> {
    let wanted: [(&[&str], _, _); 4] = [
        (CJK, "Chinese, Japanese and Korean text shows as empty boxes", "fonts-noto-cjk"),
        (&["Liberation Sans", "Arial"], "Arial and Times New Roman break lines elsewhere", "fonts-liberation2"),
        (&["Carlito", "Calibri"], "Calibri breaks lines elsewhere", "fonts-crosextra-carlito"),
        (&["Caladea", "Cambria"], "Cambria breaks lines elsewhere", "fonts-crosextra-caladea"),
    ];
    let missing = wanted.into_iter().filter(|(families, ..)| find(fonts, families).is_none());
    missing.map(|(_, effect, package)| MissingFont { effect, package }).collect()
}

/// A stand-in for a font that a PDF names but does not hold. Chinese PDFs often count on the reader's.
pub(crate) fn substitute(query: &FontQuery) -> Option<(FontData, u32)> {
    static CJK_FONT: OnceLock<Option<(FontData, u32)>> = OnceLock::new();
    let wanted = match query {
        FontQuery::Standard(font) => return Some(font.get_font_data()),
        FontQuery::Fallback(wanted) => wanted,
    };
    let is_cjk = wanted.character_collection.as_ref().is_some_and(|collection| {
        use CidFamily::{AdobeCNS1, AdobeGB1, AdobeJapan1, AdobeKorea1};
        matches!(collection.family, AdobeGB1 | AdobeCNS1 | AdobeJapan1 | AdobeKorea1)
    });
    let load = || {
        let fonts = installed();
        fonts.with_face_data(find(&fonts, CJK)?, |data, index| (Arc::new(data.to_vec()) as FontData, index))
    };
    let cjk = is_cjk.then(|| CJK_FONT.get_or_init(load).clone()).flatten();
    cjk.or_else(|| Some(wanted.pick_standard_font().get_font_data()))
}

/// Fonts in a home folder do not count: the sandbox hides them.
fn installed() -> Database {
    let mut fonts = Database::new();
    for folder in ["/usr/share/fonts", "/usr/local/share/fonts", "/System/Library/Fonts", "/Library/Fonts"] {
        fonts.load_fonts_dir(folder);
    }
    fonts
}

fn find(fonts: &Database, families: &[&str]) -> Option<fontdb::ID> {
    let families: Vec<_> = families.iter().map(|name| Family::Name(name)).collect();
    fonts.query(&Query { families: &families, ..Query::default() })
}

#[test]
fn a_machine_without_fonts_is_told_which_packages_to_install() {
    let packages: Vec<_> = missing_from(&Database::new()).iter().map(|font| font.package).collect();
    assert_eq!(packages, ["fonts-noto-cjk", "fonts-liberation2", "fonts-crosextra-carlito", "fonts-crosextra-caladea"]);
}
