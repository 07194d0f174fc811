//! What fuzzing, replay and shrinking give.

use std::fmt;
use std::path::Path;

use crate::shader::Setting;
use crate::{Error, Result, Sequence, Shader};

/// A module, and the steps that lead to it from an original [`Shader`].
#[derive(Clone)]
pub struct Variant {
    words: Vec<u32>,
    sequence: Sequence,
    setting: Setting,
}

impl Variant {
    pub(crate) fn new(original: &Shader, words: Vec<u32>, steps: Vec<transform::Step>) -> Variant {
        Variant { words, sequence: Sequence(steps), setting: original.setting() }
    }

    /// The words of the module.
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// The module as a little-endian binary.
    pub fn to_bytes(&self) -> Vec<u8> {
        ir::binary::bytes(&self.words)
    }

    /// The steps. Their [replay](Shader::replay) on the original gives these words again, in every release.
    pub fn sequence(&self) -> &Sequence {
        &self.sequence
    }

    /// The module as a shader of its own, to reduce, run or fuzz further. It has the original's target environment
    /// and inputs, and no facts. This fails only if a replay has made it invalid for that environment.
    pub fn to_shader(&self) -> Result<Shader> {
        self.setting.clone().shader(&self.words)
    }

    /// Writes the module, as assembly if the name ends in `.spvasm`, and beside it the `.transformations` and
    /// `.transformations_json` that the command line takes.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        files::write_variant(path.as_ref(), &self.words, &self.sequence.0).map_err(Error::cannot_write)
    }
}

impl AsRef<[u32]> for Variant {
    fn as_ref(&self) -> &[u32] {
        &self.words
    }
}

impl fmt::Debug for Variant {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (words, steps) = (self.words.len(), self.sequence.len());
        f.debug_struct("Variant").field("words", &words).field("steps", &steps).finish_non_exhaustive()
    }
}
