//! What a shader runs on.

use std::sync::Arc;

use crate::{Error, Result};

/// What a shader runs on: the content of a `NAME.inputs.json`. It is cheap to clone.
///
/// Images, samplers and stage inputs have no methods yet, and are only in the JSON.
///
/// ```
/// let json = r#"{"dispatch": [2, 1, 1], "buffers": [{"set": 0, "binding": 1, "words": [3, 1, 4]}]}"#;
/// let inputs = spirv_morph::Inputs::from_json(json)?;
/// assert_eq!(inputs.dispatch(), Some([2, 1, 1]));
/// assert_eq!(inputs.buffers().next().unwrap().words, [3, 1, 4]);
/// # Ok::<(), spirv_morph::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Inputs(pub(crate) Arc<pipeline::Inputs>);

/// A uniform or storage buffer of some [`Inputs`]. It is bound whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Buffer<'a> {
    /// The descriptor set.
    pub set: u32,
    /// The binding in that set.
    pub binding: u32,
    /// The place in an array of descriptors, and otherwise 0.
    pub element: u32,
    /// The content before the shader runs.
    pub words: &'a [u32],
}

impl Inputs {
    pub(crate) fn new(inputs: pipeline::Inputs) -> Inputs {
        Inputs(Arc::new(inputs))
    }

    /// Takes a JSON object. Every key is optional.
    pub fn from_json(json: &str) -> Result<Inputs> {
        files::parse_inputs(json.as_bytes()).map(Inputs::new).map_err(Error::bad_input)
    }

    /// The same object, as `spirv-morph run --inputs` takes it.
    pub fn to_json(&self) -> String {
        self.0.to_json()
    }

    /// For a compute shader, the number of workgroups in x, y and z.
    pub fn dispatch(&self) -> Option<[u32; 3]> {
        self.0.dispatch
    }

    /// For a fragment shader, the width and height of the framebuffer, which one triangle covers.
    pub fn framebuffer(&self) -> Option<[u32; 2]> {
        self.0.framebuffer
    }

    /// The uniform and storage buffers.
    pub fn buffers(&self) -> impl Iterator<Item = Buffer<'_>> {
        self.0.buffers.iter().map(|it| Buffer {
            set: it.set,
            binding: it.binding,
            element: it.element,
            words: &it.words,
        })
    }

    /// The push constants, from offset 0.
    pub fn push_constants(&self) -> &[u32] {
        &self.0.push_constants
    }
}
