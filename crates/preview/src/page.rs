//! What is known of a page.

use serde::{Deserialize, Serialize};

/// The most pixels in the image of a page. Phones refuse to show much more.
pub const MAX_PIXELS: u32 = 16_000_000;
/// The longest side of the image of a page.
pub const MAX_SIDE: u32 = 16_384;

/// In points, as the page is shown.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
pub struct PageSize {
    pub width: f32,
    pub height: f32,
}

impl PageSize {
    /// The width and height of the page's image: as wide as asked, unless that would pass the limits.
    pub fn pixels(self, asked: u32) -> (u32, u32) {
        let shape = f64::from(self.height) / f64::from(self.width);
        let widest = (f64::from(MAX_PIXELS) / shape).sqrt().min(f64::from(MAX_SIDE) / shape.max(1.0));
        let width = asked.min(widest as u32).max(1);
        (width, ((f64::from(width) * shape).round() as u32).clamp(1, MAX_SIDE.min(MAX_PIXELS / width)))
    }
}

/// The text of a page, with its size in points.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct PageText {
    pub width: f32,
    pub height: f32,
    pub runs: Vec<TextRun>,
}

/// Text on one baseline. Lengths are points from the top left of the page.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct TextRun {
    /// Ends with the space or line break that follows it, so that the runs together are the page's text.
    pub text: String,
    pub x: f32,
    pub y: f32,
    pub width: f32,
    /// The size of the font.
    pub height: f32,
    /// Degrees clockwise about `(x, y)`.
    pub angle: f32,
}

#[test]
fn no_shape_of_page_passes_the_pixel_limits() {
    assert_eq!(PageSize { width: 600.0, height: 800.0 }.pixels(1200), (1200, 1600));
    for (width, height) in [(600.0, 800.0), (14_000.0, 15.0), (1.0, 1e9), (1e9, 1.0)] {
        for asked in [0, 1, 1000, u32::MAX] {
            let (x, y) = PageSize { width, height }.pixels(asked);
            assert!((1..=MAX_SIDE).contains(&x) && (1..=MAX_SIDE).contains(&y) && x * y <= MAX_PIXELS, "{x} x {y}");
        }
    }
}
