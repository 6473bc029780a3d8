//! The calls that answer with one of a document's files.

use std::{fmt, str::FromStr};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Id, Param, call::calls, values::text::quoted};

/// The width of a page's image if none is asked for.
pub const DEFAULT_WIDTH: u32 = 1200;
/// The widths that may be asked for.
pub const WIDTHS: std::ops::RangeInclusive<u32> = 16..=16_384;

calls! {
    /// Download the file as it was uploaded, in any state.
    GetOriginal: GET "/v1/documents/{id}/original" (id: Id) => Answers FileBytes;
    /// Read a ready document as a PDF.
    GetPdf: GET "/v1/documents/{id}/pdf" (id: Id) => Answers FileBytes;
    /// Read a ready document's text. Each page ends with a form feed.
    GetText: GET "/v1/documents/{id}/text" (id: Id) => Answers FileBytes;
    /// Read the size of each page of a ready document.
    GetPageSizes: GET "/v1/documents/{id}/pages" (id: Id) => Answers PageSizes;
    /// Read one page as an image. The first `pages_ready` pages can be read before the document is ready.
    GetPage: GET "/v1/documents/{id}/pages/{n}" (id: Id, n: PageNumber) query(Drawing) => Answers FileBytes;
    /// Read one page's text, with where each piece of it stands.
    GetPageText: GET "/v1/documents/{id}/pages/{n}/text" (id: Id, n: PageNumber) => Answers PageText;
}

/// Stands for an answer that is a file, and no JSON.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(inline)]
pub enum FileBytes {}

/// The first page is 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, JsonSchema)]
#[schemars(inline)]
pub struct PageNumber(pub std::num::NonZeroU32);
impl Param for PageNumber {}

impl FromStr for PageNumber {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.parse().map(Self).map_err(|_| format!("{} is not a page's number: the first page is 1", quoted(text)))
    }
}

impl fmt::Display for PageNumber {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Drawing {
    /// In pixels: 16 to 16,384, by default 1,200. An image that would pass 16 million pixels is drawn smaller.
    #[schemars(range(min = *WIDTHS.start(), max = *WIDTHS.end()))]
    pub width: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct PageSizes {
    pub pages: Vec<PageSize>,
}

/// In points.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct PageSize {
    pub width: f32,
    pub height: f32,
}

/// Lengths are in points, from the top left corner of the page.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct PageText {
    pub width: f32,
    pub height: f32,
    /// In reading order. Joined, they are the page's text.
    pub runs: Vec<TextRun>,
}

/// Text on one baseline.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct TextRun {
    pub text: String,
    pub x: f32,
    pub y: f32,
    pub width: f32,
    pub height: f32,
    /// Degrees clockwise about the top left corner.
    pub angle: f32,
}
