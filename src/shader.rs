//! Loading a shader.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use files::GivenInputs;
use ir::TargetEnv;

use crate::{Error, Inputs, Result};

/// A valid module, with the facts that are known about it and any inputs that are given for it.
///
/// Every way to make one verifies the module. The verifier is lighter than `spirv-val`: it leaves out buffer layouts,
/// for one. A module that `spirv-val` rejects may therefore load, and its variants are no more valid than it is.
#[derive(Clone)]
pub struct Shader {
    pub(crate) loaded: files::Shader,
    pub(crate) given: Arc<GivenInputs>,
}

impl Shader {
    /// Reads a binary or assembly text, and the `NAME.facts` and `NAME.inputs.json` beside it if they are there.
    ///
    /// `FILE#NAME` is one shader of an Amber script or a Fossilize capture, as a [`Member`](crate::Member) gives it.
    pub fn load(path: impl AsRef<Path>) -> Result<Shader> {
        Shader::with_own_inputs(files::Shader::load(path.as_ref(), None).map_err(Error::bad_file)?)
    }

    /// Takes a binary in either byte order, or assembly text.
    ///
    /// ```
    /// use spirv_morph::{ErrorKind, Shader};
    ///
    /// let error = Shader::from_bytes(b"#version 450\nvoid main() {}").unwrap_err();
    /// assert_eq!(error.kind(), ErrorKind::BadInput);
    /// assert!(error.to_string().starts_with("this is GLSL"));
    /// ```
    pub fn from_bytes(bytes: &[u8]) -> Result<Shader> {
        Shader::parse(Path::new(""), bytes)
    }

    pub(crate) fn parse(name: &Path, bytes: &[u8]) -> Result<Shader> {
        files::Shader::parse(name, bytes, None, Default::default()).map(Shader::without_inputs).map_err(Error::bad_file)
    }

    /// Takes the words of a binary.
    pub fn from_words(words: &[u32]) -> Result<Shader> {
        Shader::from_bytes(&ir::binary::bytes(words))
    }

    /// The compute and fragment shaders that come with this crate, with their facts and inputs. Each finishes cleanly
    /// in the interpreter. Which they are may change in any release.
    pub fn built_in() -> Vec<Shader> {
        let loaded = files::Shader::built_in(None).map_err(Error::bad_file);
        let shaders = loaded.and_then(|all| all.into_iter().map(Shader::with_own_inputs).collect());
        shaders.expect("the built-in shaders are valid")
    }

    pub(crate) fn with_own_inputs(loaded: files::Shader) -> Result<Shader> {
        Ok(Shader { given: loaded.given_inputs(None).map_err(Error::bad_file)?.into(), loaded })
    }

    pub(crate) fn without_inputs(loaded: files::Shader) -> Shader {
        Shader { given: loaded.giving(Default::default()).into(), loaded }
    }

    /// Sets the rules that variants must meet, named as in SPIRV-Tools: `vulkan1.2` or `spv1.6`, say.
    ///
    /// Without this, they are those of the oldest Vulkan from 1.1 on that takes the module's version, or the universal
    /// ones for a module that is not Vulkan's.
    pub fn with_target_env(self, name: &str) -> Result<Shader> {
        self.with_env(name.parse().map_err(|cause| Error::bad_input(format_args!("`{name}`: {cause}")))?)
    }

    fn with_env(mut self, env: TargetEnv) -> Result<Shader> {
        let (version, newest) = (self.loaded.context.version(), env.version());
        if version > newest {
            return Err(Error::bad_input(format_args!(
                "the module is SPIR-V {version}, and {env} accepts up to {newest}"
            )));
        }
        self.loaded.context.env = env;
        Ok(self)
    }

    /// Adds the facts of a `.facts` file. They are taken on trust: a false one gives variants that behave differently.
    /// One that does not fit the module is left out, with a [warning](Shader::warnings).
    pub fn with_facts(mut self, json: &str) -> Result<Shader> {
        self.loaded.add_facts(Path::new(""), json.as_bytes()).map_err(Error::bad_file)?;
        // The inputs that are made up must agree with the new facts too.
        let inputs = self.inputs();
        Ok(self.with_inputs(inputs))
    }

    /// Forgets the facts, so that variants rest on the module alone, and any inputs will do.
    #[must_use]
    pub fn without_facts(self) -> Shader {
        let inputs = self.inputs();
        Shader { loaded: self.loaded.without_facts(), ..self }.with_inputs(inputs)
    }

    /// Replaces the inputs. The interpreter makes up what they leave out.
    #[must_use]
    pub fn with_inputs(self, inputs: Inputs) -> Shader {
        Shader { given: self.loaded.giving(Arc::unwrap_or_clone(inputs.0)).into(), ..self }
    }

    /// The inputs that are given for it. They may be incomplete, or empty.
    pub fn inputs(&self) -> Inputs {
        Inputs::new(self.given.inputs.clone())
    }

    /// The file that it came from. It is a bare name for a built-in or generated shader, and empty for one made in memory.
    pub fn path(&self) -> &Path {
        &self.loaded.path
    }

    /// The name of the rules that its variants meet, as `spirv-val --target-env` takes it.
    pub fn target_env(&self) -> String {
        self.loaded.context.env.to_string()
    }

    /// The facts that were left out, and why.
    pub fn warnings(&self) -> Vec<Error> {
        self.loaded.warnings.iter().cloned().map(Error::bad_file).collect()
    }

    /// The words of the module.
    pub fn to_words(&self) -> Vec<u32> {
        self.loaded.context.words()
    }

    /// The module as a little-endian binary.
    pub fn to_bytes(&self) -> Vec<u8> {
        ir::binary::bytes(&self.to_words())
    }

    pub(crate) fn setting(&self) -> Setting {
        Setting { env: self.loaded.context.env, given: self.given.clone() }
    }
}

impl fmt::Debug for Shader {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let env = self.target_env();
        f.debug_struct("Shader").field("path", &self.path()).field("target_env", &env).finish_non_exhaustive()
    }
}

/// What a shader hands on to a module that is made from it.
#[derive(Clone)]
pub(crate) struct Setting {
    env: TargetEnv,
    given: Arc<GivenInputs>,
}

impl Setting {
    pub fn shader(self, words: &[u32]) -> Result<Shader> {
        Ok(Shader::from_words(words)?.with_env(self.env)?.with_inputs(Inputs::new(self.given.inputs.clone())))
    }
}

/// Writes a module as assembly text with numeric ids, which [`Shader::from_bytes`] and `spirv-as` read back.
pub fn disassemble(words: &[u32]) -> Result<String> {
    ir::text::disassemble(words).map_err(Error::bad_input)
}
