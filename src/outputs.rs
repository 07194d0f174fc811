//! What a shader leaves behind.

use pipeline::Place;
use pipeline::interface::Slot;

/// What a shader leaves behind, on the interpreter or on a driver of yours.
///
/// Arrays of descriptors, images, further colour targets and vertex outputs have no methods yet, and are only in the
/// JSON.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outputs(pub(crate) pipeline::Outputs);

impl Outputs {
    /// No outputs yet.
    pub fn new() -> Outputs {
        Outputs::default()
    }

    /// Sets the content of a storage buffer.
    #[must_use]
    pub fn with_buffer(mut self, set: u32, binding: u32, words: impl Into<Vec<u32>>) -> Outputs {
        self.0.words.insert(buffer_at(set, binding), words.into());
        self
    }

    /// Sets the RGBA8 target at location 0: a word for each pixel with R in the low byte, in rows from the top.
    #[must_use]
    pub fn with_pixels(mut self, pixels: impl Into<Vec<u32>>) -> Outputs {
        self.0.words.insert(Place::Pixels, pixels.into());
        self
    }

    /// The content of a storage buffer.
    pub fn buffer(&self, set: u32, binding: u32) -> Option<&[u32]> {
        self.0.words.get(&buffer_at(set, binding)).map(Vec::as_slice)
    }

    /// The pixels, as [`Outputs::with_pixels`] takes them.
    pub fn pixels(&self) -> Option<&[u32]> {
        self.0.words.get(&Place::Pixels).map(Vec::as_slice)
    }

    /// All of them, in the form that `spirv-morph run` prints.
    pub fn to_json(&self) -> String {
        self.0.to_json().to_string()
    }
}

fn buffer_at(set: u32, binding: u32) -> Place {
    Place::Buffer(Slot { set, binding, element: 0 })
}
