//! The text of a page, gathered from its glyphs in the order in which they are drawn.

use hayro::{
    hayro_interpret::{
        BlendMode, ClipPath, Device, DrawMode, DrawProps, Image, ImageDrawProps, InterpreterCache, SoftMask,
        font::{Glyph, GlyphRun},
        hayro_cmap::BfString,
    },
    hayro_syntax::page::Page,
    kurbo::{Affine, BezPath, Point, Vec2},
};
use unicode_width::UnicodeWidthChar;

use super::pdf;
use crate::{PageSize, PageText, TextRun};

/// The size of a font in the units of its glyphs.
pub const EM: f64 = 1000.0;

// All in font sizes.
const ASCENT: f64 = 0.85;
/// A wider gap separates words.
const WORD_GAP: f64 = 0.17;
/// A wider gap separates columns.
const COLUMN_GAP: f64 = 0.8;
/// A glyph further above or below is on another line, not a superscript.
const LINE_GAP: f64 = 0.6;
/// How many glyphs back a late one may belong.
const LOOK_BACK: usize = 300;

pub fn of_page<'a>(page: &Page<'a>, cache: &InterpreterCache<'a>) -> PageText {
    let mut gatherer = Gatherer::default();
    pdf::trace(page, cache, &mut gatherer);
    gatherer.close_line();
    if let Some(last) = gatherer.spans.last_mut() {
        last.end_line();
    }
    let PageSize { width, height } = pdf::size(page);
    PageText { width, height, runs: gatherer.spans.into_iter().map(Span::into_run).collect() }
}

#[derive(Default)]
struct Gatherer {
    spans: Vec<Span>,
    /// The glyphs of the present line, which are not among the spans yet.
    line: Vec<Span>,
    /// Where the last glyphs began, and how many they were.
    last_drawn: Option<(Affine, usize)>,
}

/// Glyphs along one baseline.
struct Span {
    text: String,
    start: Point,
    end: Point,
    /// Of length 1.
    direction: Vec2,
    size: f64,
}

impl Gatherer {
    /// Characters that the font lacks are drawn after the rest, in another font, into the gaps that were left for them.
    /// Sorting the whole line would shuffle texts that overlap, as neighbouring cells do.
    fn place(&mut self, glyph: Span) {
        if self.line.last().is_some_and(|last| !last.shares_line_with(&glyph)) {
            self.close_line();
        }
        let along = |point: Point| point.to_vec2().dot(glyph.direction);
        let middle = along(glyph.start.midpoint(glyph.end));
        let later = self.line.iter().rev().take(LOOK_BACK).take_while(|other| along(other.start) > middle).count();
        let (before, _) = self.line.split_at(self.line.len() - later);
        let is_free = before.last().is_none_or(|other| along(other.end) < middle);
        self.line.insert(if is_free { before.len() } else { self.line.len() }, glyph);
    }

    fn close_line(&mut self) {
        for glyph in std::mem::take(&mut self.line) {
            self.add(glyph);
        }
    }

    fn add(&mut self, next: Span) {
        let Some(last) = self.spans.last_mut() else { return self.spans.push(next) };
        let (step, size) = (next.start - last.end, last.size.max(next.size));
        let (gap, rise) = (step.dot(last.direction) / size, step.cross(last.direction).abs() / size);
        if !last.shares_line_with(&next) {
            last.end_line();
            return self.spans.push(next);
        }
        let is_apart = gap.abs() > COLUMN_GAP;
        let (before, after) = (last.text.chars().next_back(), next.text.chars().next());
        let is_spaced = [before, after].into_iter().flatten().any(char::is_whitespace);
        // Chinese has no spaces: its characters are spread out to fill the line.
        let is_spread = [before, after].into_iter().flatten().any(|c| c.width() == Some(2));
        if !is_spaced && (is_apart || (gap > WORD_GAP && !is_spread)) {
            last.text.push(' ');
        }
        if is_apart || rise > 0.1 || (last.size - next.size).abs() > 0.1 * size {
            return self.spans.push(next);
        }
        last.text += &next.text;
        last.end = next.end;
    }
}

impl Span {
    fn of_glyph(glyph: &Glyph, transform: Affine) -> Option<Self> {
        let text = match glyph.as_unicode()? {
            BfString::Char(c) => c.to_string(),
            BfString::String(text) => text,
        };
        let advance = match glyph {
            Glyph::Outline(glyph) => glyph.advance_width(),
            Glyph::Type3(glyph) => glyph.advance_width(),
        };
        let start = transform * Point::ZERO;
        let end = transform * Point::new(advance.map_or(EM / 2.0, f64::from), 0.0);
        let direction = (transform * Point::new(EM, 0.0) - start).normalize();
        let size = (transform * Point::new(0.0, EM) - start).cross(direction).abs();
        let text = text.replace(char::is_control, " ");
        (size.is_normal() && start.is_finite() && end.is_finite()).then_some(Self { text, start, end, direction, size })
    }

    fn shares_line_with(&self, next: &Self) -> bool {
        let rise = (next.start - self.end).cross(self.direction).abs();
        rise <= LINE_GAP * self.size.max(next.size) && self.direction.dot(next.direction) > 0.99
    }

    fn end_line(&mut self) {
        self.text.truncate(self.text.trim_end().len());
        self.text.push('\n');
    }

    fn into_run(self) -> TextRun {
        let corner = self.start + Vec2::new(self.direction.y, -self.direction.x) * ASCENT * self.size;
        let short = |length: f64| ((length * 100.0).round() / 100.0) as f32;
        TextRun {
            text: self.text,
            x: short(corner.x),
            y: short(corner.y),
            width: short((self.end - self.start).length()),
            height: short(self.size),
            angle: short(self.direction.atan2().to_degrees()),
        }
    }
}

impl<'a> Device<'a> for Gatherer {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, _: &DrawMode) {
        // Text is made bold by filling it and then drawing its outline.
        let drawn = run.glyphs().first().map(|first| (props.transform * first.transform(), run.glyphs().len()));
        if std::mem::replace(&mut self.last_drawn, drawn) == drawn {
            return;
        }
        for glyph in run.glyphs() {
            if let Some(span) = Span::of_glyph(glyph, props.transform * glyph.transform()) {
                self.place(span);
            }
        }
    }

    fn draw_path(&mut self, _: &BezPath, _: DrawProps<'a>, _: &DrawMode) {}

    fn draw_image(&mut self, _: Image<'a, '_>, _: ImageDrawProps<'a>) {}

    fn push_clip_path(&mut self, _: &ClipPath) {}

    fn pop_clip(&mut self) {}

    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'a>>, _: BlendMode, _: bool, _: bool) {}

    fn pop_transparency_group(&mut self) {}
}
