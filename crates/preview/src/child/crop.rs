//! Cuts the very wide paper on which sheets are printed down to what is on it.

use std::{fs, path::Path};

use hayro::{
    hayro_interpret::{
        BlendMode, ClipPath, Device, DrawMode, DrawProps, Image, ImageDrawProps, InterpreterCache, SoftMask,
        font::GlyphRun,
    },
    hayro_syntax::Pdf,
    kurbo::{BezPath, Rect, Shape},
};
use lopdf::Object;

use super::{pdf, text};
use crate::{Error, PageSize};

const MARGIN: f64 = 14.0;
/// A viewer fits the page to its window, which would make a few cells huge.
const SMALLEST: (f64, f64) = (595.0, 200.0);

/// Writes the cropped PDF to `path`.
pub fn to_content(pdf: &Pdf, path: &Path) -> Result<Vec<PageSize>, Error> {
    let mut sizes = pdf::sizes(pdf)?;
    let mut document = lopdf::Document::load_mem(pdf.data().as_ref()).map_err(|_| Error::damaged("file"))?;
    let cache = InterpreterCache::new();
    for ((page, id), size) in pdf.pages().iter().zip(document.get_pages().into_values()).zip(&mut sizes) {
        let paper = Rect::new(0.0, 0.0, size.width.into(), size.height.into());
        let mut ink = Ink { bounds: None, clips: vec![paper] };
        pdf::trace(page, &cache, &mut ink);
        let used = ink.bounds.unwrap_or_default().inflate(MARGIN, MARGIN).intersect(paper);
        let kept = used.with_size((used.width().max(SMALLEST.0), used.height().max(SMALLEST.1))).expand();
        // A PDF counts from the bottom.
        let corners = [kept.x0, paper.y1 - kept.y1, kept.x1, paper.y1 - kept.y0].map(Object::Real);
        document.get_dictionary_mut(id).map_err(|_| Error::damaged("file"))?.set("MediaBox", corners.to_vec());
        *size = PageSize { width: kept.width() as f32, height: kept.height() as f32 };
    }
    fs::write(path, pdf::save(document)?)?;
    Ok(sizes)
}

struct Ink {
    bounds: Option<Rect>,
    /// Each lies within the one before it. The first is the paper.
    clips: Vec<Rect>,
}

impl Ink {
    fn visible(&self, area: Rect) -> Rect {
        self.clips.last().map_or(area, |clip| clip.intersect(area))
    }

    fn mark(&mut self, area: Rect) {
        // Gives a line some thickness.
        let area = self.visible(area.inflate(0.5, 0.5));
        if !area.is_zero_area() {
            self.bounds = Some(self.bounds.map_or(area, |bounds| bounds.union(area)));
        }
    }
}

impl<'a> Device<'a> for Ink {
    fn draw_path(&mut self, path: &BezPath, props: DrawProps<'a>, _: &DrawMode) {
        self.mark(props.transform.transform_rect_bbox(path.bounding_box()));
    }

    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, _: &DrawMode) {
        for glyph in run.glyphs().first().into_iter().chain(run.glyphs().last()) {
            let cell = Rect::new(0.0, -0.25 * text::EM, text::EM, text::EM);
            self.mark((props.transform * glyph.transform()).transform_rect_bbox(cell));
        }
    }

    fn draw_image(&mut self, image: Image<'a, '_>, props: ImageDrawProps<'a>) {
        let pixels = Rect::new(0.0, 0.0, image.width().into(), image.height().into());
        self.mark(props.transform.transform_rect_bbox(pixels));
    }

    fn push_clip_path(&mut self, clip: &ClipPath) {
        self.clips.push(self.visible(clip.path.bounding_box()));
    }

    fn pop_clip(&mut self) {
        self.clips.pop();
    }

    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'a>>, _: BlendMode, _: bool, _: bool) {}

    fn pop_transparency_group(&mut self) {}
}
