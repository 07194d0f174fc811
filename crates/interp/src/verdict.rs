//! What a judge says.

use crate::{Fault, Results, SubgroupSplit};
use pipeline::scene::Shape;
use pipeline::{Allowed, Place};
use std::fmt;

/// The most differing words that a verdict lists.
const MAX_LISTED: usize = 8;

/// "Allowed" always means that something was checked. Unknown words are skipped and counted.
#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// `compared` counts the words that the original wrote and both sides know, and `skipped` those that either side
    /// knows nothing about.
    Allowed {
        compared: u64,
        skipped: u64,
    },
    Differs(Difference),
    /// Says why.
    NothingComparable(String),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Difference {
    /// Words that are wrong, or undefined where the original's are known.
    Words {
        first: Vec<Mismatch>,
        differing: u64,
        compared: u64,
        skipped: u64,
    },
    /// Races included.
    UndefinedBehaviour(Fault),
    OutOfFuel {
        original: u64,
        variant: u64,
    },
    /// The numbers of scalars accessed. If they are equal, the order has changed.
    Volatile {
        original: usize,
        variant: usize,
    },
    /// It shows on the made-up inputs of another seed than the one that was asked for.
    WithSeed {
        seed: u64,
        shown: Box<Difference>,
    },
    /// How a driver failed to run the module.
    NoOutputs(String),
    /// The module breaks a rule of SPIR-V.
    Malformed(String),
    /// The module lets a driver do what the original does not.
    Opened {
        by: Latitude,
        shown: Box<Difference>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Latitude {
    /// It has gained the decoration.
    RelaxedPrecision,
    /// It has lost the decoration.
    NoContraction,
    /// It has lost the execution mode that says where invocations meet again.
    Reconvergence,
    /// It is right only for some other split of the workgroup.
    Subgroups(SubgroupSplit),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Mismatch {
    pub place: Place,
    pub index: usize,
    pub expected: Allowed,
    pub actual: Allowed,
    /// What a word of a scene is called.
    pub name: Option<String>,
}

impl Verdict {
    pub fn differs(&self) -> bool {
        matches!(self, Verdict::Differs(_))
    }
}

impl Results {
    /// A word of a scene's resource, as its user knows it.
    fn name_of(&self, place: Place, index: usize) -> Option<String> {
        let Place::Resource(id) = place else { return None };
        let (name, texels) = self.resources.get(&id)?;
        let Some(texels) = texels else { return Some(format!("word {index} of {name:?}")) };
        let ([width, height, layers], channels) =
            (texels.size.map(|side| side as usize), texels.format.channels as usize);
        let (texel, channel) = (index / channels, ["R", "G", "B", "A"][index % channels]);
        let (x, y, z) = (texel % width, texel / width % height, texel / width / height);
        let at = match texels.shape {
            _ if layers > 1 => format!("({x}, {y}, {z})"),
            Shape::Buffer | Shape::D1 => x.to_string(),
            _ => format!("({x}, {y})"),
        };
        Some(if channels == 1 {
            format!("texel {at} of {name:?}")
        } else {
            format!("{channel} of texel {at} of {name:?}")
        })
    }
}

impl Mismatch {
    fn describe(&self, framebuffer: Option<[u32; 2]>) -> String {
        let Mismatch { place, index, expected, actual, ref name } = *self;
        let at = match (place, framebuffer) {
            _ if let Some(name) = name => name.clone(),
            (Place::Pixels, Some([width, _])) => {
                format!("pixel ({}, {})", index % width as usize, index / width as usize)
            }
            (Place::Pixels, None) => format!("pixel {index}"),
            _ => format!("word {index} of {place}"),
        };
        format!("{at}: expected {expected}, got {actual}")
    }
}

impl Difference {
    /// `None` if there are no such words.
    pub(crate) fn of_words(
        results: &Results,
        words: impl IntoIterator<Item = Mismatch>,
        compared: u64,
        skipped: u64,
    ) -> Option<Difference> {
        let mut words = words.into_iter();
        let named = |word: Mismatch| Mismatch { name: results.name_of(word.place, word.index), ..word };
        let first: Vec<Mismatch> = words.by_ref().take(MAX_LISTED).map(named).collect();
        let differing = (first.len() + words.count()) as u64;
        (differing > 0).then_some(Difference::Words { first, differing, compared: compared.max(differing), skipped })
    }

    /// With the size of the framebuffer, pixels are given by their coordinates.
    pub fn describe(&self, framebuffer: Option<[u32; 2]>) -> String {
        match self {
            Difference::Words { first, differing, compared, skipped } => {
                let lines: String = first.iter().map(|word| format!("\n  {}", word.describe(framebuffer))).collect();
                format!("{differing} of {compared} words differ ({skipped} skipped as unknown){lines}")
            }
            Difference::WithSeed { seed, shown } => {
                format!("on the made-up inputs of seed {seed}, {}", shown.describe(framebuffer))
            }
            Difference::Opened { by: Latitude::Subgroups(split), shown } => {
                format!("with {split}, {}", shown.describe(framebuffer))
            }
            Difference::Malformed(why) => format!("the module is malformed: {why}"),
            Difference::Opened { by: Latitude::RelaxedPrecision, shown } => {
                format!(
                    "the module has gained RelaxedPrecision. On a driver that uses 16 bits, {}",
                    shown.describe(framebuffer)
                )
            }
            Difference::Opened { by: Latitude::NoContraction, shown } => {
                format!(
                    "the module has lost NoContraction. Where a driver may regroup arithmetic, {}",
                    shown.describe(framebuffer)
                )
            }
            Difference::Opened { by: Latitude::Reconvergence, shown } => {
                format!(
                    "the module has lost its mode of reconvergence. Where a subgroup need not meet again, {}",
                    shown.describe(framebuffer)
                )
            }
            Difference::UndefinedBehaviour(fault) => format!("the module has undefined behaviour: {fault}"),
            Difference::OutOfFuel { original, variant } => {
                format!("the module is still running after {variant} instructions, and the original takes {original}")
            }
            Difference::Volatile { original, variant } if original == variant => {
                "the volatile accesses differ in order or place".into()
            }
            Difference::Volatile { original, variant } => {
                format!("the original makes {original} volatile accesses, and the module {variant}")
            }
            Difference::NoOutputs(why) => why.clone(),
        }
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.describe(None))
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Verdict::Allowed { compared, skipped } => {
                write!(f, "allowed: {compared} words compared, {skipped} skipped as unknown")
            }
            Verdict::Differs(difference) => write!(f, "differs: {difference}"),
            Verdict::NothingComparable(why) => write!(f, "nothing to compare: {why}"),
        }
    }
}
