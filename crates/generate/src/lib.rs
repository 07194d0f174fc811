//! Makes new shaders with their inputs, and mutants of given ones.
//!
//! A shader is valid for Vulkan and, if it can be interpreted, has no undefined behaviour on its inputs. It is a list
//! of *parts*, which share no value and write output words of their own. So one compilation tests many, and any of
//! them can be made alone.
//!
//! The generator tracks what each value will be, and takes only operations that are defined for it. That needs no
//! guards, which would block the optimiser. It never says what a result must be: that is the interpreter's job.

mod annotate;
mod areas;
mod block;
mod choice;
mod floats;
mod flow;
mod generator;
mod images;
mod integers;
mod memory;
mod mutate;
mod operands;
mod operations;
mod output;
mod prelude;
mod stages;
mod straight;
mod subgroups;
mod value;

use ir::{Features, Version};
use pipeline::Inputs;

use generator::Generator;
pub use mutate::{Mutant, mutate};

/// The name of a choice that the generator can make, such as `OpSDiv` or `do-while`.
pub type Construct = &'static str;

/// The same settings give the same shader on every platform, within one release.
#[derive(Clone, Debug)]
pub struct Settings {
    pub seed: u64,
    /// Without any, a shader has only the capability `Shader`.
    pub features: Features,
    /// The newest SPIR-V that it may be: at first that of the features, or else 1.3.
    pub newest: Version,
    /// They are left out wherever there is another choice.
    pub avoided: Vec<Construct>,
    pub parts: Parts,
}

#[derive(Clone, Debug)]
pub enum Parts {
    /// As many as give its functions this many instructions.
    Filling(usize),
    /// Those with these numbers.
    Only(Vec<u32>),
}

impl Settings {
    pub const USUAL_SIZE: usize = 400;

    pub fn new(seed: u64, features: Features) -> Settings {
        let newest = features.version().unwrap_or(Version::V1_3);
        Settings { seed, features, newest, avoided: Vec::new(), parts: Parts::Filling(Settings::USUAL_SIZE) }
    }
}

#[derive(Clone, Debug)]
pub struct Shader {
    pub words: Vec<u32>,
    /// Those that its code was written for.
    pub inputs: Inputs,
    /// The numbers of its parts.
    pub parts: Vec<u32>,
    /// In order of name.
    pub constructs: Vec<Construct>,
}

pub fn generate(settings: &Settings) -> Shader {
    let mut g = Generator::new(settings);
    g.open();
    let mut parts = Vec::new();
    match &settings.parts {
        Parts::Filling(size) => {
            while g.emitted() < *size {
                g.write_part(parts.len() as u32);
                parts.push(parts.len() as u32);
            }
        }
        Parts::Only(numbers) => {
            numbers.iter().for_each(|&number| g.write_part(number));
            parts.clone_from(numbers);
        }
    }
    g.close(parts)
}
