//! The files that a script names.

use std::io::Cursor;
use std::path::{Path, PathBuf};

use super::plan::MAX_DATA_BYTES;
use super::tokens::Parsed;
use crate::bytes::read_start;

/// The default reads none.
#[derive(Default)]
pub(super) struct DataFiles {
    folder: Option<PathBuf>,
    pub read: Vec<PathBuf>,
    bytes: usize,
}

impl DataFiles {
    pub fn beside(script: &Path) -> DataFiles {
        DataFiles { folder: Some(script.parent().unwrap_or(script).into()), ..DataFiles::default() }
    }

    pub fn may_be_read(&self) -> bool {
        self.folder.is_some()
    }

    /// Its path and its content, if files may be read.
    pub fn load(&mut self, name: &str) -> Parsed<Option<(PathBuf, Vec<u8>)>> {
        let Some(path) = self.folder.as_ref().map(|folder| folder.join(name)) else { return Ok(None) };
        let refuse = |cause: &str| format!("{}: {cause}", path.display());
        // Opening a pipe would wait for its other end.
        let found = path.metadata().map_err(|cause| refuse(&format!("cannot read it: {cause}")))?;
        if !found.is_file() {
            return Err(refuse("it is not a regular file"));
        }
        self.bytes = self.bytes.saturating_add(found.len().try_into().unwrap_or(usize::MAX));
        if self.bytes > MAX_DATA_BYTES {
            return Err(refuse(&format!("the script's files are over the limit of {} MiB", MAX_DATA_BYTES >> 20)));
        }
        let bytes = read_start(&path, found.len()).map_err(|error| error.to_string())?;
        if !self.read.contains(&path) {
            self.read.push(path.clone());
        }
        Ok(Some((path, bytes)))
    }
}

/// The size of a PNG file, and its pixels as four bytes each.
pub(super) fn decode_png(file: &[u8]) -> Parsed<([u32; 2], Vec<u8>)> {
    let malformed = |error: png::DecodingError| format!("it is no PNG image: {error}");
    let mut decoder = png::Decoder::new(Cursor::new(file));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let mut reader = decoder.read_info().map_err(malformed)?;
    let (width, height) = reader.info().size();
    if u64::from(width) * u64::from(height) > MAX_DATA_BYTES as u64 / 4 {
        return Err(format!("its pixels are over the limit of {} MiB", MAX_DATA_BYTES >> 20));
    }
    let mut samples = vec![0; reader.output_buffer_size().unwrap_or_default()];
    let frame = reader.next_frame(&mut samples).map_err(malformed)?;
    let pixel = |samples: &[u8]| match *samples {
        [red, green, blue, alpha] => [red, green, blue, alpha],
        [red, green, blue] => [red, green, blue, 255],
        [grey, alpha] => [grey, grey, grey, alpha],
        _ => [samples[0], samples[0], samples[0], 255],
    };
    let pixels = samples[..frame.buffer_size()].chunks(frame.color_type.samples()).flat_map(pixel);
    Ok(([frame.width, frame.height], pixels.collect()))
}
