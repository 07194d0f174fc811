//! Making variants.

use std::fmt;
use std::sync::Arc;

use ir::Module;
use transform::{Donors, Settings};

use crate::{Error, Kind, Result, Shader, Variant};

/// Makes variants that are valid and that behave like their originals.
///
/// Make one and keep it: it reads each built-in donor only once, and threads can share it.
///
/// ```
/// use spirv_morph::{Fuzzer, Shader};
///
/// let fuzzer = Fuzzer::new().steps(50).skip(["add_function".parse()?]).features("Int64,Float16")?;
/// let shader = &Shader::built_in()[0];
/// assert_eq!(fuzzer.fuzz(shader, 7).words(), fuzzer.fuzz(shader, 7).words());
/// assert_ne!(fuzzer.fuzz(shader, 7).words(), fuzzer.fuzz(shader, 8).words());
/// # Ok::<(), spirv_morph::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Fuzzer {
    /// All but the seed and the donors.
    pub(crate) settings: Settings<'static>,
    pub(crate) donors: Arc<dyn Donors + Send>,
}

impl Fuzzer {
    /// A fuzzer with the defaults of `spirv-morph fuzz`.
    pub fn new() -> Fuzzer {
        Fuzzer { settings: Settings::default(), donors: Arc::new(files::Donors::built_in()) }
    }

    /// Gives each variant this many steps, or as many as fit. By default a run stops by chance.
    pub fn steps(mut self, count: usize) -> Fuzzer {
        self.settings.steps = Some(count);
        self
    }

    /// Makes only these kinds of step, and the declarations that they need. An empty list allows every kind.
    pub fn only(mut self, kinds: impl IntoIterator<Item = Kind>) -> Fuzzer {
        self.settings.only = kinds.into_iter().map(|kind| kind.0).collect();
        self
    }

    /// Never makes these kinds of step.
    pub fn skip(mut self, kinds: impl IntoIterator<Item = Kind>) -> Fuzzer {
        self.settings.skip = kinds.into_iter().map(|kind| kind.0).collect();
        self
    }

    /// Lets steps add these capabilities and extensions, and raise the SPIR-V version as far as this one and the
    /// [target environment](Shader::with_target_env) allow: `Int64,SPV_KHR_non_semantic_info,spv1.5`, say. By default
    /// they add none.
    pub fn features(mut self, list: &str) -> Result<Fuzzer> {
        self.settings.features = list.parse().map_err(Error::bad_input)?;
        Ok(self)
    }

    /// Takes functions from these shaders, and not from the built-in ones.
    pub fn donors<'a>(self, shaders: impl IntoIterator<Item = &'a Shader>) -> Fuzzer {
        let modules = shaders.into_iter().map(|shader| shader.loaded.context.module.clone());
        Fuzzer { donors: Arc::new(Given(modules.collect())), ..self }
    }

    /// Makes one variant. Within a release, the same shader, settings and seed give the same one on every platform.
    pub fn fuzz(&self, original: &Shader, seed: u64) -> Variant {
        let made = transform::fuzz(original.loaded.context.clone(), &self.settings_for(original, seed));
        Variant::new(original, made.context.words(), made.steps)
    }

    /// The same, showing `check` the name of each pass that changes the module, and the words after it. Its error ends
    /// the run. With a validator as the check, this tells which pass is the first to make a module that it rejects.
    pub fn fuzz_checked<E>(
        &self,
        original: &Shader,
        seed: u64,
        mut check: impl FnMut(&str, &[u32]) -> Result<(), E>,
    ) -> Result<Variant, E> {
        let (context, settings) = (original.loaded.context.clone(), self.settings_for(original, seed));
        let made = transform::fuzz_checked(context, &settings, &mut |pass, context| check(pass, &context.words()))?;
        Ok(Variant::new(original, made.context.words(), made.steps))
    }

    fn settings_for(&self, original: &Shader, seed: u64) -> Settings<'_> {
        let features = self.settings.features.clone().within(original.loaded.context.env);
        Settings { seed, features, donors: Some(&*self.donors), ..self.settings.clone() }
    }
}

impl Default for Fuzzer {
    fn default() -> Fuzzer {
        Fuzzer::new()
    }
}

impl fmt::Debug for Fuzzer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Fuzzer")
            .field("steps", &self.settings.steps)
            .field("only", &self.settings.only)
            .field("skip", &self.settings.skip)
            .field("features", &self.settings.features.to_string())
            .field("donors", &self.donors.count())
            .finish()
    }
}

struct Given(Vec<Module>);

impl Donors for Given {
    fn count(&self) -> usize {
        self.0.len()
    }

    fn module(&self, index: usize) -> Option<&Module> {
        self.0.get(index)
    }
}
