//! Making new shaders.

use ir::Features;

use crate::{Error, Inputs, Result, Shader};

/// Makes new shaders, each with the inputs that its code was written for.
///
/// Each is valid for Vulkan. Most can be [interpreted](crate::Interpreter::run), and then have no undefined behaviour
/// on those inputs. The others use a stage or a feature that the interpreter lacks, and can still crash a compiler.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Generator {
    features: Features,
}

impl Generator {
    /// A generator with the defaults of `spirv-morph generate`: only the capability `Shader`, and SPIR-V 1.3.
    pub fn new() -> Generator {
        Generator::default()
    }

    /// Lets shaders use these capabilities, extensions and SPIR-V version: `Int64,Float16,spv1.5`, say, or `all`.
    pub fn features(self, list: &str) -> Result<Generator> {
        Ok(Generator { features: list.parse().map_err(Error::bad_input)? })
    }

    /// Makes one shader, named `generated-SEED.spv`. Within a release, the same features and seed give the same one on
    /// every platform. It is verified like any other, so an error is a bug in this crate.
    pub fn generate(&self, seed: u64) -> Result<Shader> {
        let made = generate::generate(&generate::Settings::new(seed, self.features.clone()));
        let shader = Shader::parse(format!("generated-{seed}.spv").as_ref(), &ir::binary::bytes(&made.words))?;
        Ok(shader.with_inputs(Inputs::new(made.inputs)))
    }
}
