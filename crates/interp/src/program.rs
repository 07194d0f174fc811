//! A decoded shader, and the runs that make up one result.

use crate::code::{Code, Reg};
use crate::decode::{self, Reading};
use crate::exec::{Choices, Machine, SubgroupSplit};
use crate::{Outcome, Probes, Run, Stop, scene};
use pipeline::{Inputs, InputsError, Interface, Refusal, Stage, StageError};
use spirv::{BuiltIn, ExecutionModel};
use std::sync::Arc;

/// Fuel for an original: about a second's worth.
pub const DEFAULT_FUEL: u64 = 100_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// One fixed choice wherever Vulkan leaves one open: each operation rounds to nearest, nothing is fused, and
    /// invocations run in order. Only undefined values are tracked. It checks our own steps, bit for bit.
    Strict,
    /// The same values, each with how far a correct driver may be from it. It judges compilers and drivers.
    Tracked,
}

/// A compute, task, mesh, vertex or fragment stage, ready to run. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Program {
    stage: Stage,
    pub(crate) code: Arc<Code>,
    reading: Reading,
    probes: Option<Arc<Probes>>,
    /// The split of a workgroup that strict mode has, and the others that a tracked run tries.
    pub(crate) strict: SubgroupSplit,
    pub(crate) splits: Vec<SubgroupSplit>,
    /// The stage that a compiler has made this one of.
    original: Option<Stage>,
}

impl Program {
    pub fn new(words: &[u32]) -> Result<Program, StageError> {
        Ok(Program::of(&Stage::new(words)?)?)
    }

    pub fn with_probes(words: &[u32], probes: &Probes) -> Result<Program, StageError> {
        Ok(Program::decode(&Stage::new(words)?, Reading::AsWritten, Some(Arc::new(probes.clone())))?)
    }

    pub fn of(stage: &Stage) -> Result<Program, Refusal> {
        Program::decode(stage, Reading::AsWritten, None)
    }

    pub(crate) fn decode(stage: &Stage, reading: Reading, probes: Option<Arc<Probes>>) -> Result<Program, Refusal> {
        Program::supports(stage)?;
        let code = Arc::new(decode::decode(stage, reading, probes.as_deref())?);
        let (strict, splits) =
            (SubgroupSplit::strict(stage.interface()), SubgroupSplit::others(stage.interface()).collect());
        Ok(Program { stage: stage.clone(), code, reading, probes, strict, splits, original: None })
    }

    /// The program as what a compiler has made of `original`.
    ///
    /// A compiler may hoist an access chain to where its index is out of bounds or undefined. The specification forbids
    /// that too, but no result depends on it. The subgroups are the original's, since the device is the same whatever
    /// the module declares.
    pub(crate) fn in_place_of(self, original: &Stage) -> Program {
        let (strict, splits) =
            (SubgroupSplit::strict(original.interface()), SubgroupSplit::others(original.interface()).collect());
        Program { strict, splits, original: Some(original.clone()), ..self }
    }

    /// The same module with the entry point, the specialisation and the subgroups that these inputs ask for. Whatever
    /// takes inputs does this by itself, so it only saves decoding the module each time.
    pub(crate) fn for_inputs(&self, inputs: &Inputs) -> Result<Program, StageError> {
        Ok(self.of_selected(&self.stage.selected(&inputs.selection())?)?)
    }

    /// For a stage of the same module.
    pub(crate) fn of_selected(&self, stage: &Stage) -> Result<Program, Refusal> {
        if stage.selection() == self.stage.selection() {
            return Ok(self.clone());
        }
        let program = Program::decode(stage, self.reading, self.probes.clone())?;
        let Some(original) = &self.original else { return Ok(program) };
        let original = original.selected(stage.selection()).map_err(|error| Refusal(error.to_string()))?;
        Ok(program.in_place_of(&original))
    }

    /// Refuses what would make any run meaningless.
    pub(crate) fn supports(stage: &Stage) -> Result<(), Refusal> {
        use ExecutionModel::{Fragment, GLCompute, MeshEXT, TaskEXT, Vertex};
        let model = stage.interface().stage;
        if !matches!(model, GLCompute | TaskEXT | MeshEXT | Vertex | Fragment) {
            return Err(Refusal(format!("the {model:?} stage")));
        }
        if let Some(kind) = stage.declarations().decorations.unknown {
            return Err(Refusal(format!("decoration {kind}")));
        }
        Ok(())
    }

    pub fn stage(&self) -> &Stage {
        &self.stage
    }

    pub fn interface(&self) -> &Interface {
        self.stage.interface()
    }

    /// Where one scalar of a built-in output lies.
    pub(crate) fn built_in_output(&self, built_in: BuiltIn, index: u32) -> Option<Reg> {
        let listed = self.interface().output_variables.iter();
        let listed = listed.filter(|variable| variable.built_ins.iter().any(|(each, _)| *each == built_in));
        let mut spans = listed.filter_map(|it| Some(self.code.stage_variables.get(&it.variable)?.span(it.ty.cells)));
        let span = spans.next()?;
        let mut variables = self.code.built_in_outputs.iter().filter(|each| span.contains(&each.base.index()));
        variables.find(|each| each.built_in == built_in && index < each.len).map(|each| each.base + index)
    }

    /// Runs every invocation, or the scene of the inputs, until about `fuel` instructions have been executed.
    pub fn run(&self, inputs: &Inputs, mode: Mode, fuel: u64) -> Result<Run, InputsError> {
        let stage = inputs.select(&self.stage)?;
        inputs.check(stage.interface())?;
        Ok(match self.of_selected(&stage) {
            Ok(program) => program.run_fitting(inputs, mode, fuel),
            Err(Refusal(feature)) => Run::stopped(Stop::Unsupported(feature)),
        })
    }

    /// For inputs that have been checked, and that take the module as this program does.
    pub(crate) fn run_fitting(&self, inputs: &Inputs, mode: Mode, fuel: u64) -> Run {
        if let Some(scene) = &inputs.scene {
            return scene::run(self, scene, mode, fuel);
        }
        if matches!(self.interface().stage, ExecutionModel::TaskEXT | ExecutionModel::MeshEXT) {
            return scene::run_alone(self, inputs, mode, fuel);
        }
        let mut run = self.run_split(inputs, mode, fuel, self.strict);
        if mode == Mode::Strict || !run.used_subgroups {
            return run;
        }
        // A word is known only if it is the same however the workgroup is split into subgroups.
        for &split in &self.splits {
            let Outcome::Finished(results) = &mut run.outcome else { break };
            let other = self.run_split(inputs, mode, fuel, split);
            let Some(theirs) = other.results() else { return Run { doubtful: true, ..other } };
            for (ours, theirs) in results.allowed.words.values_mut().zip(theirs.allowed.words.values()) {
                ours.iter_mut().zip(theirs).for_each(|(ours, theirs)| *ours = ours.or(*theirs));
            }
            if theirs.outputs != results.outputs {
                results.with_other_subgroups.push((split, theirs.outputs.clone()));
            }
            run.doubtful |= other.doubtful;
        }
        run
    }

    pub(crate) fn choices(&self, mode: Mode, fuel: u64, split: SubgroupSplit) -> Choices {
        Choices {
            mode,
            fuel,
            split,
            seed: self.probes.as_ref().map_or(0, |probes| probes.seed),
            forgives_idle_pointers: self.original.is_some(),
            contended: Default::default(),
        }
    }

    fn run_split(&self, inputs: &Inputs, mode: Mode, fuel: u64, split: SubgroupSplit) -> Run {
        let mut choices = self.choices(mode, fuel, split);
        loop {
            let (run, observations) = Machine::run(&self.code, self.interface(), inputs, &choices);
            if !choices.learn(observations) {
                return run;
            }
        }
    }
}
