//! An image as a PDF: upright, on white, and with a page for each page of a scan.

use std::io::{Cursor, Write};

use flate2::{Compression, write::ZlibEncoder};
use image::{
    DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Limits, Rgb, RgbImage, metadata::Orientation,
};
use jpeg_encoder::ColorType;
use lopdf::{Document, Object, ObjectId, Stream, dictionary};

use super::{draw, pdf};
use crate::{Error, ErrorKind, MAX_PIXELS, PageSize};

/// Decoding, turning and flattening hold about so many bytes for each pixel.
const BYTES_PER_PIXEL: u64 = 12;
const MOST_SCANNED_PAGES: usize = 2000;
const POINTS_PER_PIXEL: f32 = 0.75;
/// In points: the long side of A4, and the most that PDF readers take.
const LARGEST_PAGE: (f32, f32) = (842.0, 14_400.0);

pub fn to_pdf(mut bytes: Vec<u8>, kind: ImageFormat, memory: u64) -> Result<Vec<u8>, Error> {
    // The decoder would fill in what is missing with grey.
    if kind == ImageFormat::Jpeg && !is_whole_jpeg(&bytes) {
        return Err(Error::damaged("image"));
    }
    let mut document = Document::with_version("1.5");
    let tree = document.new_object_id();
    let mut pages: Vec<Object> = Vec::new();
    loop {
        pages.push(add_page(&mut document, tree, decode(&bytes, kind, memory)?, kind)?.into());
        if kind != ImageFormat::Tiff || skip_tiff_page(&mut bytes).is_none() {
            break;
        }
        if pages.len() == MOST_SCANNED_PAGES {
            return Err(ErrorKind::TooLarge.because(format!("The image has over {MOST_SCANNED_PAGES} pages.")));
        }
    }
    document.set_object(tree, dictionary! {"Type" => "Pages", "Count" => pages.len() as i64, "Kids" => pages});
    let catalog = document.add_object(dictionary! {"Type" => "Catalog", "Pages" => tree});
    document.trailer.set("Root", catalog);
    pdf::save(document)
}

fn decode(bytes: &[u8], kind: ImageFormat, memory: u64) -> Result<RgbImage, Error> {
    let mut reader = ImageReader::with_format(Cursor::new(bytes), kind);
    let mut limits = Limits::no_limits();
    limits.max_alloc = Some(memory / 2);
    reader.limits(limits);
    let mut decoder = reader.into_decoder().map_err(refusal)?;
    let (width, height) = decoder.dimensions();
    let (pixels, most) = (u64::from(width) * u64::from(height), memory / BYTES_PER_PIXEL);
    if pixels > most {
        let detail = format!("The image has {width} x {height} pixels; the most is {} million.", most / 1_000_000);
        return Err(ErrorKind::TooLarge.because(detail));
    }
    if pixels == 0 {
        return Err(Error::damaged("image"));
    }
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    let mut image = DynamicImage::from_decoder(decoder).map_err(refusal)?;
    // No page is ever drawn with more.
    if pixels > MAX_PIXELS.into() || width.max(height) > u16::MAX.into() {
        let (width, height) = PageSize { width: width as f32, height: height as f32 }.pixels(width);
        image = image.thumbnail_exact(width, height);
    }
    image.apply_orientation(orientation);
    if !image.has_alpha() {
        return Ok(image.into_rgb8());
    }
    let image = image.into_rgba8();
    Ok(RgbImage::from_fn(image.width(), image.height(), |x, y| {
        let [red, green, blue, alpha] = image.get_pixel(x, y).0.map(u16::from);
        Rgb([red, green, blue].map(|colour| (255 - (255 - colour) * alpha / 255) as u8))
    }))
}

fn add_page(document: &mut Document, tree: ObjectId, image: RgbImage, kind: ImageFormat) -> Result<ObjectId, Error> {
    let (width, height) = image.dimensions();
    let mut entries = dictionary! {
        "Subtype" => "Image", "Width" => width, "Height" => height, "ColorSpace" => "DeviceRGB",
        "BitsPerComponent" => 8, "Interpolate" => true,
    };
    let stream = if kind == ImageFormat::Jpeg {
        entries.set("Filter", "DCTDecode");
        Stream::new(entries, draw::jpeg(&image, (width as u16, height as u16), ColorType::Rgb, 90)?)
    } else {
        entries.set("Filter", "FlateDecode");
        let mut packer = ZlibEncoder::new(Vec::new(), Compression::new(2));
        packer.write_all(&image)?;
        Stream::new(entries, packer.finish()?)
    };
    let picture = document.add_object(stream);
    let scale = POINTS_PER_PIXEL.min(LARGEST_PAGE.0 / width as f32).min(LARGEST_PAGE.1 / height as f32);
    let (width, height) = ((width as f32 * scale).max(1.0), (height as f32 * scale).max(1.0));
    let content = Stream::new(dictionary! {}, format!("{width} 0 0 {height} 0 0 cm /Picture Do").into_bytes());
    let content = document.add_object(content);
    Ok(document.add_object(dictionary! {
        "Type" => "Page", "Parent" => tree, "Contents" => content,
        "MediaBox" => vec![0.into(), 0.into(), width.into(), height.into()],
        "Resources" => dictionary! {"XObject" => dictionary! {"Picture" => picture}},
    }))
}

/// Whether the end mark follows the leading segments. Those may hold a thumbnail, with an end mark of its own.
fn is_whole_jpeg(bytes: &[u8]) -> bool {
    let mut rest = &bytes[2..];
    while let [0xFF, 0xE0..=0xEF, high, low, ..] = *rest {
        rest = rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default();
    }
    rest.windows(2).rev().any(|pair| pair == b"\xFF\xD9")
}

/// Points the header of a TIFF file at its next page, if it has one. The decoder reads only the first.
fn skip_tiff_page(bytes: &mut [u8]) -> Option<()> {
    let number = |at: usize, length: usize| {
        let digits = bytes.get(at..at + length)?.iter();
        let push = |number: usize, digit: &u8| number << 8 | usize::from(*digit);
        Some(if bytes.starts_with(b"II") { digits.rev().fold(0, push) } else { digits.fold(0, push) })
    };
    // A page is a count, that many entries of 12 bytes, and the place of the next page. 42 marks this layout.
    let page = number(4, 4).filter(|_| number(2, 2) == Some(42))?;
    let link = page + 2 + 12 * number(page, 2)?;
    number(link, 4).filter(|&next| next != 0)?;
    bytes.copy_within(link..link + 4, 4);
    Some(())
}

fn refusal(error: ImageError) -> Error {
    match error {
        ImageError::Limits(_) => ErrorKind::TooLarge.because("The image has too many pixels."),
        ImageError::Unsupported(why) => ErrorKind::Unsupported.because(format!("The image cannot be read: {why}.")),
        _ => Error::damaged("image"),
    }
}
