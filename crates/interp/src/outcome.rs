//! How a run ends.

use crate::exec::SubgroupSplit;
use crate::volatile::Trace;
use crate::{Cause, Violation};
use ir::{Id, Op};
use pipeline::scene::{ResourceId, Texels};
use pipeline::{Allowed, Outputs, Place, Tally};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

#[derive(Clone, Debug)]
pub struct Run {
    pub outcome: Outcome,
    /// About the number of instructions executed.
    pub fuel_used: u64,
    /// The labels of the blocks that some invocation entered, in order of id. In a scene this, `violation` and
    /// `constants` concern only the shader under test.
    pub reached: Vec<Id>,
    /// The first probe that failed. The run goes on after it.
    pub violation: Option<Violation>,
    /// Whether a correct driver may take other branches or use other addresses than this run did, or meet undefined
    /// behaviour elsewhere.
    pub doubtful: bool,
    /// Whether it could matter how a workgroup is split into subgroups. The other fields describe one split.
    pub used_subgroups: bool,
    /// The watched ids that were computed, and held the same exact bits each time.
    pub constants: Vec<(Id, u64)>,
    /// The most back edges that one invocation took.
    pub most_loop_turns: u64,
}

#[derive(Clone, Debug)]
pub enum Outcome {
    /// Each output word is exact, bounded or unknown. Only an original that finishes can accuse a compiler.
    Finished(Results),
    UndefinedBehaviour(Fault),
    OutOfFuel,
    /// Names the feature.
    Unsupported(String),
}

/// Why a run ends early.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stop {
    #[error("undefined behaviour: {0}")]
    UndefinedBehaviour(Fault),
    #[error("out of fuel")]
    OutOfFuel,
    /// Names the feature.
    #[error("unsupported: {0}")]
    Unsupported(String),
}

impl Outcome {
    pub fn stop(&self) -> Option<Stop> {
        match self {
            Outcome::Finished(_) => None,
            Outcome::UndefinedBehaviour(fault) => Some(Stop::UndefinedBehaviour(fault.clone())),
            Outcome::OutOfFuel => Some(Stop::OutOfFuel),
            Outcome::Unsupported(feature) => Some(Stop::Unsupported(feature.clone())),
        }
    }
}

impl From<Stop> for Outcome {
    fn from(stop: Stop) -> Outcome {
        match stop {
            Stop::UndefinedBehaviour(fault) => Outcome::UndefinedBehaviour(fault),
            Stop::OutOfFuel => Outcome::OutOfFuel,
            Stop::Unsupported(feature) => Outcome::Unsupported(feature),
        }
    }
}

impl Stop {
    /// Adds a part of a scene to where a fault lies, from the innermost on.
    pub(crate) fn within(mut self, part: impl FnOnce() -> String) -> Stop {
        if let Stop::UndefinedBehaviour(Fault { site, .. }) = &mut self {
            let inner = site.take().map_or(String::new(), |inner| format!("{inner} of "));
            *site = Some((inner + &part()).into());
        }
        self
    }
}

impl Run {
    /// One that ends before anything has run.
    pub(crate) fn stopped(stop: Stop) -> Run {
        Run {
            outcome: stop.into(),
            fuel_used: 0,
            reached: Vec::new(),
            violation: None,
            doubtful: false,
            used_subgroups: false,
            constants: Vec::new(),
            most_loop_turns: 0,
        }
    }

    pub fn results(&self) -> Option<&Results> {
        if let Outcome::Finished(results) = &self.outcome { Some(results) } else { None }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Results {
    /// The words of strict mode, whichever mode ran.
    pub outputs: Outputs,
    /// What each word may be. Strict mode gives only exact and undefined ones.
    pub allowed: Outputs<Allowed>,
    /// Whether each word was written, or is only what it was at the start. In a scene, only writes count that rest on
    /// the shader under test.
    pub(crate) written: Outputs<bool>,
    /// The strict words under the splits of the workgroup that give other ones.
    pub(crate) with_other_subgroups: Vec<(SubgroupSplit, Outputs)>,
    /// One for each time that the shader is run.
    pub(crate) volatile: Vec<Trace>,
    /// The name and the form of each resource of a scene.
    pub(crate) resources: BTreeMap<ResourceId, (String, Option<Texels>)>,
    /// The places where some known word is no longer what it was at the start, or is a stage's output.
    pub(crate) changed: BTreeSet<Place>,
}

impl Results {
    pub fn tally(&self) -> Tally {
        self.allowed.words.values().flatten().copied().collect()
    }

    pub(crate) fn word(&self, place: Place, index: usize) -> Option<Allowed> {
        self.allowed.words.get(&place)?.get(index).copied()
    }

    pub(crate) fn words(&self) -> impl Iterator<Item = (Place, usize, Allowed)> {
        let places = self.allowed.words.iter();
        places.flat_map(|(&place, words)| words.iter().enumerate().map(move |(index, &word)| (place, index, word)))
    }

    /// How many words the shader wrote whose values are known. With none, there is no result to judge.
    pub fn known_written(&self) -> usize {
        let written = self.written.words.values().flatten();
        self.allowed
            .words
            .values()
            .flatten()
            .zip(written)
            .filter(|(word, written)| **written && word.is_known())
            .count()
    }

    /// The object that `run` prints: the outputs and, under `knowledge`, what is known about them.
    pub fn to_json(&self) -> Value {
        let (mut json, tally) = (self.outputs.to_json(), self.tally());
        json["knowledge"] = serde_json::json!(tally);
        if tally.bounded + tally.unknown > 0 {
            json["knowledge"]["allowed"] = self.allowed.to_json();
        }
        json
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// An `OpNop` if it lies between stages.
    pub instruction: Instruction,
    pub invocation: Invocation,
    pub cause: Cause,
    /// Set if it takes another split of the workgroup than the usual one.
    pub subgroups: Option<SubgroupSplit>,
    /// In a scene, the shader, the pipeline and the command, in words.
    pub site: Option<Box<str>>,
}

impl Fault {
    pub(crate) fn new(
        instruction: Instruction,
        invocation: Invocation,
        cause: Cause,
        subgroups: Option<SubgroupSplit>,
    ) -> Fault {
        Fault { instruction, invocation, cause, subgroups, site: None }
    }

    pub(crate) fn between_stages(invocation: Invocation, cause: Cause) -> Fault {
        Fault::new(Instruction { op: Op::Nop, result: Id::NONE, offset: 0 }, invocation, cause, None)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub op: Op,
    /// [`Id::NONE`] if it has no result.
    pub result: Id,
    /// In words from the start of the module.
    pub offset: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Invocation {
    Compute {
        workgroup: [u32; 3],
        local: [u32; 3],
    },
    Fragment {
        x: u32,
        y: u32,
    },
    Vertex(u32),
    /// One that a mesh workgroup has made.
    Primitive(u32),
}

impl fmt::Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(result) = self.result.given() {
            write!(f, "{result} = ")?;
        }
        write!(f, "{} (word {})", self.op, self.offset)
    }
}

impl fmt::Display for Invocation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Invocation::Compute { workgroup, local } => write!(f, "invocation {local:?} of workgroup {workgroup:?}"),
            Invocation::Fragment { x, y } => write!(f, "the fragment at ({x}, {y})"),
            Invocation::Vertex(index) => write!(f, "vertex {index}"),
            Invocation::Primitive(index) => write!(f, "primitive {index}"),
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.cause)?;
        if self.instruction.op != Op::Nop {
            write!(f, " at {}", self.instruction)?;
        }
        write!(f, ", in {}", self.invocation)?;
        self.site.iter().try_for_each(|site| write!(f, ", in {site}"))?;
        self.subgroups.map_or(Ok(()), |split| write!(f, ", with {split}"))
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.stop() {
            None => write!(f, "finished"),
            Some(stop) => write!(f, "{stop}"),
        }
    }
}
