//! A module with the facts that lie beside it.

use std::path::{Path, PathBuf};

use ir::TargetEnv;
use transform::Context;
use transform::facts::{self, Fact};

use crate::Error;
use crate::bytes::read_if_present;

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
}

impl Shader {
    /// Reads `NAME.spv` or the like, and `NAME.facts` if it is there. Without `env`, the module implies one.
    pub fn load(path: &Path, env: Option<TargetEnv>) -> Result<Shader, Error> {
        let module = crate::read_module(path, env)?;
        let env = env.unwrap_or_else(|| TargetEnv::of(&module));
        let context = Context::new(module, env);
        let mut shader = Shader { path: path.to_owned(), context, facts: Vec::new(), warnings: Vec::new() };
        let facts_path = path.with_extension("facts");
        if let Some(json) = read_if_present(&facts_path)? {
            shader.add_facts(&facts_path, &json)?;
        }
        Ok(shader)
    }

    fn add_facts(&mut self, path: &Path, json: &[u8]) -> Result<(), Error> {
        for (fact, position) in facts::parse(json).map_err(|error| Error::new(path, error))?.into_iter().zip(1..) {
            match self.context.facts.add(&self.context.module, &fact) {
                Ok(()) => self.facts.push(fact),
                Err(why) => self.warnings.push(Error::new(path, format_args!("fact {position} is ignored: {why}"))),
            }
        }
        Ok(())
    }
}
