//! The inputs that a user gives a shader, and the rest of those that it needs.

use std::path::{Path, PathBuf};

use interp::{OracleSet, Program, Run, Stop};
use pipeline::{Inputs, InputsError, Interface, KnownUniform, TestCase};
use transform::facts::Fact;

use crate::bytes::read_if_present;
use crate::content::Content;
use crate::shader::OwnInputs;
use crate::{Error, Shader, inputs_beside, text};

/// What a shader's inputs file and facts say about its inputs. That may be nothing.
pub struct GivenInputs {
    /// The inputs file, or the shader's if there is none.
    path: PathBuf,
    pub inputs: Inputs,
    known: Vec<KnownUniform>,
}

impl Shader {
    /// Reads the file that is `named`, else `NAME.inputs.json` if it is there.
    pub fn given_inputs(&self, named: Option<&Path>) -> Result<GivenInputs, Error> {
        let path = named.map_or_else(|| inputs_beside(&self.path), Path::to_owned);
        let json = match (named, &self.inputs) {
            (Some(named), _) => Some(crate::read(named)?),
            (None, OwnInputs::Given(inputs)) => return Ok(self.giving(Inputs::clone(inputs))),
            (None, OwnInputs::BuiltIn(built_in)) => Some(built_in.to_vec()),
            (None, OwnInputs::Beside) => read_if_present(&path)?,
        };
        let Some(json) = json else { return Ok(self.giving(Inputs::default())) };
        let inputs = parse_inputs(&json).map_err(|cause| Error::new(&path, cause))?;
        Ok(GivenInputs { path, ..self.giving(inputs) })
    }

    /// For inputs that come from no file.
    pub fn giving(&self, inputs: Inputs) -> GivenInputs {
        GivenInputs { path: self.path.clone(), inputs, known: self.facts.iter().filter_map(known_uniform).collect() }
    }
}

/// The content of an inputs file, or why it is not one.
pub fn parse_inputs(json: &[u8]) -> Result<Inputs, String> {
    Inputs::from_json(text::decode(json).as_bytes()).map_err(|cause| Content::Inputs.explain(json, cause))
}

fn known_uniform(fact: &Fact) -> Option<KnownUniform> {
    let Fact::ConstantUniform(fact) = fact else { return None };
    let element = &fact.uniform_buffer_element_descriptor;
    let (path, words) = (element.index.clone(), fact.constant_word.clone());
    Some(KnownUniform { set: element.descriptor_set, binding: element.binding, path, words })
}

impl GivenInputs {
    /// Whether nothing has to be made up.
    pub fn are_complete(&self, interface: &Interface) -> bool {
        self.inputs.check(interface).is_ok()
    }

    /// Says what is given for something that the module does not declare, if anything is.
    pub fn surplus(&self, interface: &Interface) -> Option<Error> {
        self.inputs.check_declared(interface).err().map(|cause| Error::new(&self.path, cause))
    }

    /// A surplus is taken for a slip if something else is missing. Otherwise the module may just have been reduced.
    fn check_declared(&self, interface: &Interface) -> Result<(), InputsError> {
        if self.are_complete(interface) { Ok(()) } else { self.inputs.check_declared(interface) }
    }

    /// Stops holding the given inputs to the facts that they contradict, and says which those are.
    pub fn drop_contradicted_facts(&mut self, interface: &Interface) -> Vec<Error> {
        let objection = |known: &[KnownUniform]| self.inputs.clone().completed(interface, 0, known).err();
        let mut warnings = Vec::new();
        if objection(&self.known).is_some() && objection(&[]).is_none() {
            self.known.retain(|fact| {
                let contradiction = objection(std::slice::from_ref(fact));
                contradiction.map(|cause| warnings.push(Error::new(&self.path, cause))).is_none()
            });
        }
        warnings
    }

    /// Makes up the rest, without running the shader.
    pub fn completed(&self, interface: &Interface, seed: u64) -> Result<Inputs, Error> {
        let completed = self.inputs.clone().completed(interface, seed, &self.known);
        self.check_declared(interface).and(completed).map_err(|cause| Error::new(&self.path, cause))
    }

    /// Makes up the rest in several ways, and gives the best with its tracked run.
    pub fn best(&self, program: &Program, seed: u64, fuel: u64) -> Result<(TestCase, Run), Error> {
        let best = |()| program.best_inputs(&self.inputs, seed, &self.known, fuel);
        let case = |(inputs, run)| Ok((TestCase::new(program.stage().clone(), inputs)?, run));
        self.check_declared(program.interface())
            .and_then(best)
            .and_then(case)
            .map_err(|cause| Error::new(&self.path, cause))
    }

    /// The oracles on the best inputs of each sort. The inner error is how the run ends, if it does not finish.
    pub fn oracles(&self, program: &Program, seed: u64, fuel: u64) -> Result<Result<OracleSet, Stop>, Error> {
        let oracles = |()| OracleSet::new(program, &self.inputs, seed, &self.known, fuel);
        self.check_declared(program.interface()).and_then(oracles).map_err(|cause| Error::new(&self.path, cause))
    }
}
