//! Pictures.

use std::path::Path;

use crate::Error;

/// Pixels go in rows from the top, with R in the low byte.
pub fn write_png(path: &Path, [width, height]: [u32; 2], pixels: &[u32]) -> Result<(), Error> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, height);
    encoder.set_color(png::ColorType::Rgba);
    let encoded = encoder.write_header().and_then(|mut writer| {
        writer.write_image_data(&ir::binary::bytes(pixels))?;
        writer.finish()
    });
    encoded.map_err(|cause| Error::new(path, cause))?;
    crate::write(path, &file)
}
