//! A module with the facts that lie beside it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ir::TargetEnv;
use ir::verify::Relaxations;
use pipeline::Inputs;
use shaders::BuiltIn;
use transform::Context;
use transform::facts::{self, Fact};

use crate::bytes::read_if_present;
use crate::content::Content;
use crate::module::parse_module;
use crate::names::facts_beside;
use crate::{Error, text};

/// A valid module, ready for steps.
#[derive(Clone)]
pub struct Shader {
    pub path: PathBuf,
    /// The module, its environment, and the facts that were accepted.
    pub context: Context,
    /// The same facts, as the file gave them.
    pub facts: Vec<Fact>,
    /// The facts that were left out, and why.
    pub warnings: Vec<Error>,
    pub(crate) inputs: OwnInputs,
}

/// Where a shader's inputs are, unless others are named.
#[derive(Clone)]
pub(crate) enum OwnInputs {
    Beside,
    BuiltIn(&'static [u8]),
    Given(Arc<Inputs>),
}

impl Shader {
    /// Reads `NAME.spv` or the like, and `NAME.facts` if it is there, or a member of a script or a capture. Without
    /// `env`, the module implies one.
    pub fn load(path: &Path, env: Option<TargetEnv>) -> Result<Shader, Error> {
        Shader::load_relaxed(path, env, Relaxations::default())
    }

    /// The same, for a module that need not meet every rule.
    pub fn load_relaxed(path: &Path, env: Option<TargetEnv>, relaxations: Relaxations) -> Result<Shader, Error> {
        if crate::holds_several(path) {
            return crate::bundle::load_member(path, env, true);
        }
        Shader::parse(path, &crate::read(path)?, env, relaxations)?.with_facts_beside()
    }

    pub fn without_facts(self) -> Shader {
        Shader { context: Context::new(self.context.module, self.context.env), facts: Vec::new(), ..self }
    }

    /// With these in place of the inputs beside it.
    pub fn with_inputs(self, inputs: impl Into<Arc<Inputs>>) -> Shader {
        Shader { inputs: OwnInputs::Given(inputs.into()), ..self }
    }

    /// The same, for the module that the source at `path` was compiled to.
    pub(crate) fn compiled_from(path: &Path, module: &[u8], env: Option<TargetEnv>) -> Result<Shader, Error> {
        Shader::parse(path, module, env, Relaxations::default())?.with_facts_beside()
    }

    /// Adds a warning if the validator accepts the shader only in `env`, and not in its own environment.
    pub fn warn_if_judged_for(&mut self, env: TargetEnv) {
        let own = self.context.env;
        if env != own {
            let notice = format_args!("it is not valid for {own}, so it is judged for {env} and given to no driver");
            self.warnings.push(Error::new(&self.path, notice));
        }
    }

    fn with_facts_beside(mut self) -> Result<Shader, Error> {
        let path = facts_beside(&self.path);
        if let Some(json) = read_if_present(&path)? {
            self.add_facts(&path, &json)?;
        }
        Ok(self)
    }

    /// The shaders that are built into the binary. The path of each is a bare name, and no file.
    pub fn built_in(env: Option<TargetEnv>) -> Result<Vec<Shader>, Error> {
        let load = |files: &BuiltIn| {
            let mut shader = Shader::parse(files.name.as_ref(), files.module, env, Relaxations::default())?;
            shader.add_facts(files.name.as_ref(), files.facts)?;
            Ok(Shader { inputs: OwnInputs::BuiltIn(files.inputs), ..shader })
        };
        shaders::SHADERS.iter().map(load).collect()
    }

    /// A module that is in memory, without facts. `path` is only its name.
    pub fn parse(path: &Path, bytes: &[u8], env: Option<TargetEnv>, relaxations: Relaxations) -> Result<Shader, Error> {
        let module = parse_module(bytes, env, relaxations).map_err(|cause| Error::new(path, cause))?;
        let env = env.unwrap_or_else(|| TargetEnv::of(&module));
        let context = Context::new(module, env);
        Ok(Shader {
            path: path.to_owned(),
            context,
            facts: Vec::new(),
            warnings: Vec::new(),
            inputs: OwnInputs::Beside,
        })
    }

    pub fn add_facts(&mut self, path: &Path, json: &[u8]) -> Result<(), Error> {
        let facts = facts::parse(text::decode(json).as_bytes())
            .map_err(|error| Error::new(path, Content::Facts.explain(json, error)))?;
        for (fact, position) in facts.into_iter().zip(1..) {
            match self.context.facts.add(&self.context.module, &fact) {
                Ok(()) => self.facts.push(fact),
                Err(why) => self.warnings.push(Error::new(path, format_args!("fact {position} is ignored: {why}"))),
            }
        }
        Ok(())
    }
}
