//! Images.

use std::{io::Cursor, sync::LazyLock};

use image::{DynamicImage, ImageEncoder, ImageFormat, Rgb, RgbImage, Rgba, RgbaImage, codecs::jpeg::JpegEncoder};

/// The left half is red, and the right half transparent.
fn half_red(width: u32, height: u32) -> DynamicImage {
    RgbaImage::from_fn(width, height, |x, _| Rgba(if x < width / 2 { [255, 0, 0, 255] } else { [0; 4] })).into()
}

fn encode(image: &DynamicImage, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

/// The left half is red, and the right half transparent.
pub fn png(width: u32, height: u32) -> Vec<u8> {
    encode(&half_red(width, height), ImageFormat::Png)
}

/// A PNG that claims 60,000 by 60,000 pixels.
pub fn giant_png() -> Vec<u8> {
    let mut bytes = png(8, 8);
    bytes[16..24].copy_from_slice(&[60_000_u32.to_be_bytes(); 2].concat());
    let checksum = crc32fast::hash(&bytes[12..29]);
    bytes[29..33].copy_from_slice(&checksum.to_be_bytes());
    bytes
}

/// As a phone held upright saves it: stored lying down, with a note to turn it. Upright, its top half is red.
pub fn jpeg_turned(width: u32, height: u32) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = JpegEncoder::new(&mut bytes);
    encoder.set_exif_metadata(tiff_header(&[(0x112, 6)], 0, true)).unwrap();
    DynamicImage::from(half_red(height, width).into_rgb8()).write_with_encoder(encoder).unwrap();
    bytes
}

/// A scan with a page of 16 by 16 pixels in each shade of grey.
pub fn tiff(shades: &[u8]) -> Vec<u8> {
    const DIRECTORY: u32 = 2 + 7 * 12 + 4;
    let mut bytes = Vec::new();
    for (index, &shade) in shades.iter().enumerate() {
        let pixels = 8 + index as u32 * (DIRECTORY + 256) + DIRECTORY;
        let next = if index + 1 == shades.len() { 0 } else { pixels + 256 };
        let tags = [(256, 16), (257, 16), (258, 8), (262, 1), (273, pixels), (278, 16), (279, 256)];
        bytes.extend(tiff_header(&tags, next, index == 0));
        bytes.extend([shade; 256]);
    }
    bytes
}

/// A directory of tags that each hold one short number, after the file's own header if it `is_first`.
fn tiff_header(tags: &[(u16, u32)], next: u32, is_first: bool) -> Vec<u8> {
    let mut bytes = if is_first { b"II*\0\x08\0\0\0".to_vec() } else { Vec::new() };
    bytes.extend((tags.len() as u16).to_le_bytes());
    for (tag, value) in tags {
        bytes.extend([&tag.to_le_bytes()[..], &[3, 0, 1, 0, 0, 0], &value.to_le_bytes()].concat());
    }
    bytes.extend(next.to_le_bytes());
    bytes
}

/// A grainy JPEG of 1,200 by 800 pixels, whose bytes differ for each number.
pub(super) fn photograph(number: usize) -> Vec<u8> {
    // Encoded once, since unoptimised test code takes a second over it.
    static JPEG: LazyLock<Vec<u8>> = LazyLock::new(|| {
        let grain = super::noise(1200 * 800);
        let pixel = |x: u32, y: u32| {
            Rgb([x / 6, y / 4, (x + y) / 10].map(|tone| tone as u8 + grain[(y * 1200 + x) as usize] / 8))
        };
        encode(&RgbImage::from_fn(1200, 800, pixel).into(), ImageFormat::Jpeg)
    });
    // A changed quantisation table changes the pixels too, so no converter can take two of them for one picture.
    let mut bytes = JPEG.clone();
    let table = bytes.windows(2).position(|marker| marker == b"\xFF\xDB").unwrap() + 5;
    bytes[table + 1] = 1 + (number % 16) as u8;
    bytes[table + 2] = 1 + (number / 16 % 16) as u8;
    bytes
}
