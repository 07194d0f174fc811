//! What a generated shader must be. The tests and the example `census` share this.

use files::{Validator, Verdict};
use interp::{Oracle, Stop};
use ir::binary::RawInstruction;
use ir::{Module, Op, TargetEnv};
use spirv_morph_generate::Shader;

const FUEL: u64 = 1_000_000;

/// Each has operands and a result of the same types as the next, and the last as the first.
const ALIKE: [&[Op]; 4] = [
    &[Op::IAdd, Op::ISub, Op::IMul, Op::BitwiseXor, Op::BitwiseOr, Op::BitwiseAnd, Op::SDiv, Op::SRem, Op::SMod],
    &[Op::UDiv, Op::UMod],
    &[Op::ShiftLeftLogical, Op::ShiftRightLogical, Op::ShiftRightArithmetic],
    &[
        Op::IEqual,
        Op::INotEqual,
        Op::ULessThan,
        Op::UGreaterThan,
        Op::ULessThanEqual,
        Op::UGreaterThanEqual,
        Op::SLessThan,
        Op::SGreaterThan,
        Op::SLessThanEqual,
        Op::SGreaterThanEqual,
    ],
];

/// By our verifier, and by `spirv-val` for the version's Vulkan.
pub fn validate(words: &[u32], validator: &Validator) -> Result<(), String> {
    let module = Module::from_words(words).map_err(|error| error.to_string())?;
    if let Verdict::Invalid(why) = validator.judge(words, TargetEnv::of(&module)).map_err(|error| error.to_string())? {
        return Err(why);
    }
    ir::verify::module(&module).map_err(|error| format!("the verifier: {error}"))?;
    pipeline::miscounted_array(words).map_or(Ok(()), |why| Err(why.to_string()))
}

/// What the inputs leave out is made up, as it is in a hunt.
pub fn run(shader: &Shader) -> Result<Oracle, Stop> {
    let unsupported = |why: &dyn ToString| Stop::Unsupported(why.to_string());
    let stage = pipeline::Stage::with(&shader.words, shader.inputs.selection()).map_err(|why| unsupported(&why))?;
    let program = interp::Program::of(&stage).map_err(|why| unsupported(&why.0))?;
    let (inputs, run) = program.best_inputs(&shader.inputs, 0, &[], FUEL).expect("the inputs fit");
    Oracle::of_run(&program, pipeline::TestCase::new(stage, inputs).expect("the inputs fit"), run)
}

/// Gives one integer operation another opcode, both by `draw`. `None` if there is none, or if the shader then does not
/// finish, which says nothing of its result.
pub fn change_shows(shader: &Shader, oracle: &Oracle, draw: u64) -> Option<bool> {
    let site =
        |inst: RawInstruction| Some((inst.offset, inst.op, ALIKE.iter().find(|alike| alike.contains(&inst.op))?));
    let sites = Vec::from_iter(ir::binary::instructions(&shader.words).filter_map(site));
    let draw = (draw.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 33) as usize;
    let &(at, old, alike) = sites.get(draw % sites.len().max(1))?;
    let others = Vec::from_iter(alike.iter().filter(|&&op| op != old));
    let mut words = shader.words.clone();
    words[at] = words[at] & 0xFFFF_0000 | u32::from(others[draw / sites.len() % others.len()].0);
    let changed = oracle.for_module(&words, FUEL).ok()?;
    Some(oracle.judge_outputs(&changed.results().outputs).differs())
}
