//! The stages of a pipeline, and what they run on.

use std::fmt;
use std::sync::Arc;

use ir::binary::RawInstruction;
use ir::{Op, Version};
use rustc_hash::FxHashSet;

use crate::{Declarations, Inputs, InputsError, Interface, Refusal, Selection};

/// A module as a pipeline takes it. It is cheap to clone.
#[derive(Clone)]
pub struct Stage(Arc<Reflected>);

struct Reflected {
    words: Vec<u32>,
    selection: Selection,
    declarations: Declarations,
    interface: Interface,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum StageError {
    /// The words are no module. Whether a module follows the rules is the verifier's to say.
    #[error("invalid module: {0}")]
    Invalid(String),
    /// Names the feature.
    #[error("not supported: {0}")]
    Unsupported(String),
}

impl From<Refusal> for StageError {
    fn from(Refusal(feature): Refusal) -> StageError {
        StageError::Unsupported(feature)
    }
}

impl Stage {
    pub fn new(words: &[u32]) -> Result<Stage, StageError> {
        Stage::with(words, Selection::default())
    }

    /// The same module, taken in another way.
    pub fn selected(&self, selection: &Selection) -> Result<Stage, StageError> {
        if self.selection() == selection { Ok(self.clone()) } else { Stage::with(self.words(), selection.clone()) }
    }

    pub fn with(words: &[u32], selection: Selection) -> Result<Stage, StageError> {
        let (version, instructions) = parse(words).map_err(|error| StageError::Invalid(error.to_string()))?;
        let mut defined = FxHashSet::with_capacity_and_hasher(instructions.len(), Default::default());
        if let Some(twice) = instructions.iter().filter_map(|inst| inst.result.given()).find(|&id| !defined.insert(id))
        {
            return Err(StageError::Invalid(format!("{twice} is defined twice")));
        }
        let (globals, code) = Stage::split(&instructions);
        let declarations = Declarations::new(globals, &selection.specialisation);
        let interface = Interface::new(version, globals, code, &declarations, &selection)?;
        Ok(Stage(Arc::new(Reflected { words: words.to_vec(), selection, declarations, interface })))
    }

    /// The instructions before the first function, and the rest.
    pub fn split<'a, 'w>(all: &'a [RawInstruction<'w>]) -> (&'a [RawInstruction<'w>], &'a [RawInstruction<'w>]) {
        all.split_at(all.iter().position(|inst| inst.op == Op::Function).unwrap_or(all.len()))
    }

    pub fn words(&self) -> &[u32] {
        &self.0.words
    }

    pub fn selection(&self) -> &Selection {
        &self.0.selection
    }

    pub fn declarations(&self) -> &Declarations {
        &self.0.declarations
    }

    pub fn interface(&self) -> &Interface {
        &self.0.interface
    }
}

fn parse(words: &[u32]) -> Result<(Version, Vec<RawInstruction<'_>>), ir::binary::Error> {
    let (header, instructions) = ir::binary::parse(words)?;
    Ok((header.version, instructions.collect::<Result<_, _>>()?))
}

impl fmt::Debug for Stage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Stage").field("interface", self.interface()).finish_non_exhaustive()
    }
}

/// A stage under test, and inputs that are known to fit it. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct TestCase {
    stage: Stage,
    inputs: Arc<Inputs>,
}

impl TestCase {
    /// A case on complete inputs. They say how the module is taken.
    pub fn new(stage: Stage, inputs: impl Into<Arc<Inputs>>) -> Result<TestCase, InputsError> {
        let inputs = inputs.into();
        let stage = inputs.select(&stage)?;
        inputs.check(stage.interface())?;
        Ok(TestCase { stage, inputs })
    }

    /// The case with a variant or a compilation in place of its stage, on the same inputs. What only the new stage
    /// declares is made up: it may still have a binding that a compiler has removed from the old one. A block that
    /// has grown is padded, so that a wrong layout shows as wrong words.
    pub fn with_stage(&self, stage: Stage) -> Result<TestCase, InputsError> {
        let stage = self.inputs.select(&stage)?;
        TestCase::new(stage.clone(), self.inputs.clone()).or_else(|_| {
            let inputs =
                Inputs::clone(&self.inputs).padded_for(stage.interface()).completed(stage.interface(), 0, &[])?;
            TestCase::new(stage, inputs)
        })
    }

    /// The stage whose outputs are the case's.
    pub fn stage(&self) -> &Stage {
        &self.stage
    }

    pub fn inputs(&self) -> &Arc<Inputs> {
        &self.inputs
    }
}
