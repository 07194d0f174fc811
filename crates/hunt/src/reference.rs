//! What a module must do, by the interpreter.

use interp::{Cause, Difference, Fault, Inputs, Mode, Outcome, Outputs, Program, Run, Verdict};
use ir::{Module, Op};

/// A shader that needs more is compiled but its result is not judged, which keeps a hunt moving.
pub(crate) const FUEL: u64 = 5_000_000;

/// The tracked run of a module that finishes cleanly.
pub(crate) struct Reference {
    pub inputs: Inputs,
    pub run: Run,
    /// The fuel that steps may add, however little the module uses.
    allowance: u64,
}

pub(crate) enum Comparison {
    Allowed,
    /// With the reason, and the outputs if the run finished.
    Differs(String, Option<Outputs>),
    Inconclusive,
}

/// How a compiler's output came to be SPIR-V.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Route {
    Direct,
    /// GLSL has no volatile access to plain memory, and its only atomic load also writes.
    ThroughGlsl,
}

impl Reference {
    pub fn new(inputs: Inputs, run: Run) -> Option<Reference> {
        run.results().is_some().then_some(Reference { inputs, run, allowance: 1_000_000 })
    }

    pub fn of(words: &[u32], inputs: &Inputs) -> Option<Reference> {
        let run = Program::new(words).ok()?.run(inputs, Mode::Tracked, FUEL).ok()?;
        Reference::new(inputs.clone(), run)
    }

    /// For judging only the module itself, so that an endless loop in what a compiler makes of it is told sooner.
    pub fn without_steps(self) -> Reference {
        Reference { allowance: 20_000, ..self }
    }

    /// A variant that needs more than this is not used to accuse anyone.
    fn variant_fuel(&self) -> u64 {
        4 * self.run.fuel_used + self.allowance
    }

    /// About how much memory it holds.
    pub fn bytes(&self) -> usize {
        let outputs = self.run.results().into_iter().flat_map(|results| results.outputs.words.values());
        let buffers = self.inputs.buffers.iter().map(|buffer| buffer.words.len());
        let inputs = buffers.chain(self.inputs.images.iter().map(|image| image.words.len()));
        32 * outputs.map(Vec::len).sum::<usize>() + 4 * inputs.sum::<usize>()
    }

    /// Judges one of our own variants, which must finish cleanly if it is to accuse a target.
    pub fn judge_variant(&self, words: &[u32]) -> Comparison {
        let Some(run) = self.run_of(words, Mode::Tracked, self.variant_fuel()) else { return Comparison::Inconclusive };
        match self.run.judge(&run) {
            Verdict::Differs(difference) => Comparison::Differs(difference.to_string(), outputs(&run)),
            _ if run.results().is_some() => Comparison::Allowed,
            _ => Comparison::Inconclusive,
        }
    }

    /// Judges a compiler's output.
    pub fn judge_compiled(&self, words: &[u32], route: Route) -> Comparison {
        let fuel = 10 * self.variant_fuel();
        // A strict run is several times quicker, and settles nearly all.
        let Some(strict) = self.run_of(words, Mode::Strict, fuel) else { return Comparison::Inconclusive };
        match (&strict.outcome, self.run.judge(&strict)) {
            (Outcome::OutOfFuel, _) if !self.run.doubtful => {
                let difference = Difference::OutOfFuel { original: self.run.fuel_used, variant: strict.fuel_used };
                return Comparison::Differs(difference.to_string(), None);
            }
            (_, Verdict::Allowed { .. }) => return Comparison::Allowed,
            (_, Verdict::NothingComparable(_)) => return Comparison::Inconclusive,
            (_, Verdict::Differs(_)) => {}
        }
        let Some(tracked) = self.run_of(words, Mode::Tracked, fuel) else { return Comparison::Inconclusive };
        match self.run.judge(&tracked) {
            Verdict::Differs(Difference::Volatile { .. }) if route == Route::ThroughGlsl => Comparison::Allowed,
            Verdict::Differs(Difference::UndefinedBehaviour(fault))
                if route == Route::ThroughGlsl && fault.cause == Cause::DataRace || is_idle_pointer(words, fault) =>
            {
                Comparison::Inconclusive
            }
            verdict => Comparison::of(verdict, outputs(&tracked)),
        }
    }

    pub fn judge_outputs(&self, outputs: Outputs) -> Comparison {
        Comparison::of(self.run.judge_outputs(&outputs), Some(outputs))
    }

    /// Of a variant, on the same inputs.
    pub fn strict_run(&self, words: &[u32]) -> Option<Run> {
        self.run_of(words, Mode::Strict, self.variant_fuel())
    }

    fn run_of(&self, words: &[u32], mode: Mode, fuel: u64) -> Option<Run> {
        Program::new(words).ok()?.run(&self.inputs, mode, fuel).ok()
    }
}

impl Comparison {
    fn of(verdict: Verdict, outputs: Option<Outputs>) -> Comparison {
        match verdict {
            Verdict::Allowed { .. } => Comparison::Allowed,
            Verdict::Differs(difference) => Comparison::Differs(difference.to_string(), outputs),
            Verdict::NothingComparable(_) => Comparison::Inconclusive,
        }
    }
}

/// Whether the fault is only in forming a pointer that its block does not use, as when a compiler hoists one. The
/// specification forbids that too, but no result depends on it.
fn is_idle_pointer(words: &[u32], fault: Fault) -> bool {
    let is_chain = |op| matches!(op, Op::AccessChain | Op::InBoundsAccessChain);
    let Some(Ok(module)) = is_chain(fault.instruction.op).then(|| Module::from_words(words)) else { return false };
    let (mut pointers, block) = (vec![fault.instruction.result], module.defining_block(fault.instruction.result));
    while let Some(pointer) = pointers.pop() {
        for user in module.users(pointer).filter(|&user| module.block_of(user) == block) {
            match module.op(user) {
                op if is_chain(op) || op == Op::CopyObject => pointers.extend(module.result(user)),
                _ => return false,
            }
        }
    }
    true
}

fn outputs(run: &Run) -> Option<Outputs> {
    run.results().map(|results| results.outputs.clone())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Stores 1 in its buffer, after `code`.
    fn module(code: &str) -> Vec<u32> {
        let text = format!(
            "OpCapability Shader
            OpMemoryModel Logical GLSL450
            OpEntryPoint GLCompute %main \"main\"
            OpExecutionMode %main LocalSize 1 1 1
            OpDecorate %array ArrayStride 4
            OpDecorate %block Block
            OpMemberDecorate %block 0 Offset 0
            OpDecorate %buffer DescriptorSet 0
            OpDecorate %buffer Binding 0
            %void = OpTypeVoid
            %function = OpTypeFunction %void
            %uint = OpTypeInt 32 0
            %zero = OpConstant %uint 0
            %one = OpConstant %uint 1
            %array = OpTypeArray %uint %one
            %block = OpTypeStruct %array
            %to_block = OpTypePointer StorageBuffer %block
            %to_uint = OpTypePointer StorageBuffer %uint
            %buffer = OpVariable %to_block StorageBuffer
            %main = OpFunction %void None %function
            %entry = OpLabel
            {code}
            %first = OpAccessChain %to_uint %buffer %zero %zero
            OpStore %first %one
            OpReturn
            OpFunctionEnd"
        );
        ir::text::assemble(&text, ir::Version::V1_3).unwrap()
    }

    #[test]
    fn a_pointer_out_of_bounds_accuses_a_compiler_only_if_it_is_used() {
        let inputs = Inputs::from_json(br#"{"buffers": [{"set": 0, "binding": 0, "words": [0]}]}"#).unwrap();
        let inputs = inputs.completed(&interp::Interface::new(&module("")).unwrap(), 0, &[]).unwrap();
        let reference = Reference::of(&module(""), &inputs).unwrap();
        let is_wrong = |code| matches!(reference.judge_compiled(&module(code), Route::Direct), Comparison::Differs(..));
        assert!(!is_wrong("%past = OpAccessChain %to_uint %buffer %zero %one"));
        assert!(is_wrong("%past = OpAccessChain %to_uint %buffer %zero %one\nOpStore %past %one"));
    }
}
