//! A page as an image.

use std::io;

use hayro::{
    PixmapSettings, RenderCache, RenderSettings, hayro_syntax::page::Page, vello_cpu::color::palette::css::WHITE,
};
use jpeg_encoder::{ColorType, Encoder};

use super::pdf;
use crate::Error;

/// Lower than this, small text gets a visible halo.
const QUALITY: u8 = 85;

pub fn page<'a>(page: &'a Page<'a>, cache: &RenderCache<'a>, width: u32) -> Result<Vec<u8>, Error> {
    let size = pdf::size(page);
    let (width, height) = size.pixels(width);
    // The renderer rounds down.
    let scale = |pixels: u32, points: f32| (pixels as f32 + 0.01) / points;
    let target =
        PixmapSettings { x_scale: scale(width, size.width), y_scale: scale(height, size.height), bg_color: WHITE };
    let image = hayro::render(page, cache, &pdf::settings(), &RenderSettings::default(), &target);
    jpeg(image.data_as_u8_slice(), (image.width(), image.height()), ColorType::Rgba, QUALITY)
}

pub fn jpeg(pixels: &[u8], (width, height): (u16, u16), layout: ColorType, quality: u8) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    Encoder::new(&mut bytes, quality).encode(pixels, width, height, layout).map_err(io::Error::other)?;
    Ok(bytes)
}
