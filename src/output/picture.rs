//! Pictures as bytes. One that stands alone has no list, so its EXIF says which command made it.

use std::io::Cursor;
use std::path::Path;

use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::PngEncoder;
use image::{
    EncodableLayout, ImageBuffer, ImageDecoder, ImageEncoder, ImageError, ImageFormat, ImageReader,
    ImageResult, PixelWithColorType, RgbImage,
};

const PROGRAM: &str = "sceneloom ";

/// The bytes of a PNG file.
pub fn encode_png<P: PixelWithColorType>(
    image: &ImageBuffer<P, Vec<P::Subpixel>>,
) -> ImageResult<Vec<u8>>
where
    [P::Subpixel]: EncodableLayout,
{
    let mut bytes = Cursor::new(Vec::new());
    image.write_to(&mut bytes, ImageFormat::Png).map(|()| bytes.into_inner())
}

/// The bytes of a picture's file, which names `command` if the format has room for that.
pub fn encode_signed(image: &RgbImage, format: ImageFormat, command: &str) -> ImageResult<Vec<u8>> {
    fn sign(image: &RgbImage, mut encoder: impl ImageEncoder, command: &str) -> ImageResult<()> {
        encoder.set_exif_metadata(exif(command)).map_err(ImageError::Unsupported)?;
        image.write_with_encoder(encoder)
    }
    let mut bytes = Cursor::new(Vec::new());
    match format {
        ImageFormat::Png => sign(image, PngEncoder::new(&mut bytes), command),
        ImageFormat::Jpeg => sign(image, JpegEncoder::new(&mut bytes), command),
        _ => image.write_to(&mut bytes, format),
    }?;
    Ok(bytes.into_inner())
}

/// The command that [signed](encode_signed) the picture in a file, if one did.
pub fn signature(path: &Path) -> Option<String> {
    let path = Some(path).filter(|path| path.is_file())?;
    let reader = ImageReader::open(path).and_then(ImageReader::with_guessed_format).ok()?;
    let found = reader.into_decoder().ok()?.exif_metadata().ok()??;
    let command = str::from_utf8(found.get(exif("").len() - 1..found.len() - 1)?).ok()?;
    (found == exif(command)).then(|| command.into())
}

/// A little-endian TIFF directory whose one entry is the text `Software`.
fn exif(command: &str) -> Vec<u8> {
    const SOFTWARE: u16 = 0x0131;
    const ASCII: u16 = 2;
    const DIRECTORY_AT: u32 = 8;
    const TEXT_AT: u32 = 26;
    let text = format!("{PROGRAM}{command}\0");
    let directory = [1, SOFTWARE, ASCII].map(u16::to_le_bytes);
    let places = [text.len() as u32, TEXT_AT, 0].map(u32::to_le_bytes);
    let header = [*b"II*\0", DIRECTORY_AT.to_le_bytes()];
    [header.as_flattened(), directory.as_flattened(), places.as_flattened(), text.as_bytes()]
        .concat()
}
