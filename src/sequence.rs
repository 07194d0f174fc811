//! Steps, their kinds, and sequences of them.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::path::Path;
use std::str::FromStr;

use crate::{Error, Result};

/// Steps in order. Any subsequence can be [replayed](crate::Shader::replay).
///
/// ```
/// use spirv_morph::{Fuzzer, Sequence, Shader};
///
/// let variant = Fuzzer::new().steps(20).fuzz(&Shader::built_in()[0], 1);
/// let stored = variant.sequence().to_bytes();
/// let first_half: Sequence = Sequence::from_bytes(&stored)?.steps().take(10).collect();
/// assert_eq!(first_half.len(), 10);
/// # Ok::<(), spirv_morph::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Sequence(pub(crate) Vec<transform::Step>);

impl Sequence {
    /// Reads a `.transformations` or `.transformations_json` file, of this tool or of spirv-fuzz.
    pub fn load(path: impl AsRef<Path>) -> Result<Sequence> {
        files::read_sequence(path.as_ref()).map(Sequence).map_err(Error::bad_file)
    }

    /// Takes the content of such a file, in either form.
    pub fn from_bytes(bytes: &[u8]) -> Result<Sequence> {
        files::parse_sequence(bytes).map(Sequence).map_err(Error::bad_input)
    }

    /// The binary form.
    pub fn to_bytes(&self) -> Vec<u8> {
        transform::wire::encode_list(&self.0)
    }

    /// The JSON form.
    pub fn to_json(&self) -> String {
        String::from_utf8(files::sequence_json(&self.0)).expect("JSON is UTF-8")
    }

    /// The steps, in order.
    pub fn steps(&self) -> impl DoubleEndedIterator<Item = Step> + ExactSizeIterator {
        self.0.iter().cloned().map(Step)
    }

    /// The number of steps.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether it has no step.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl FromIterator<Step> for Sequence {
    fn from_iter<I: IntoIterator<Item = Step>>(steps: I) -> Sequence {
        Sequence(steps.into_iter().map(|step| step.0).collect())
    }
}

/// One small rewrite, as data. It displays as its kind and its fields, and is cheap to clone.
#[derive(Clone, Debug)]
pub struct Step(transform::Step);

impl Step {
    /// Its kind. The kinds that are left after [shrinking](crate::Shader::shrink) tell one bug from another.
    pub fn kind(&self) -> Kind {
        Kind(self.0.kind())
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A kind of step. It displays as its name, and parses from it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Kind(pub(crate) &'static transform::Kind);

impl Kind {
    /// Every kind. A later release may have more.
    pub fn all() -> impl Iterator<Item = Kind> {
        transform::Kind::all().map(Kind)
    }

    /// Its name, such as `split_block`.
    pub fn name(self) -> &'static str {
        self.0.name()
    }

    /// One sentence on what it does.
    pub fn summary(self) -> &'static str {
        self.0.summary()
    }
}

impl Eq for Kind {}

impl Hash for Kind {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.number().hash(state);
    }
}

impl FromStr for Kind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Kind> {
        transform::Kind::named(name)
            .map(Kind)
            .ok_or_else(|| Error::bad_input(format_args!("`{name}` is no kind of step")))
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}
