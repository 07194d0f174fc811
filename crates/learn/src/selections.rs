//! Other ways to take a shader than its inputs say: other specialisation values, and a size of subgroup.

use files::Shader;
use interp::{Oracle, Program};
use ir::grammar::Class;
use ir::{Id, Module, Op, Type};
use pipeline::scalar::{from_f64, mask, signed, to_f64};
use pipeline::{Inputs, Selection, Specialised, Stage, Subgroups};
use rustc_hash::FxHashSet;
use spirv::{Capability, Decoration, StorageClass};
use transform::facts::Fact;

/// How many sets of other values are kept, and how many are tried for that.
const SETS: usize = 2;
const TRIES: u64 = 8;
/// Lavapipe has the first, and nearly every GPU the second.
const SUBGROUP_SIZES: [u32; 2] = [8, 32];
/// Every device takes a workgroup of this size.
const MOST_INVOCATIONS: u64 = 128;

/// Copies of the shader, with complete inputs, on which it finishes as surely as on those of `oracle`.
pub fn other_selections(shader: &Shader, oracle: &Oracle) -> Vec<Shader> {
    // Any other fact may hold only for the values that its author had in mind.
    if !shader.facts.iter().all(|fact| matches!(fact, Fact::ConstantUniform(_))) {
        return Vec::new();
    }
    let (stage, known) = (oracle.case().stage(), oracle.results().known_written());
    let free = free_constants(&shader.context.module, stage);
    let mut tried = Vec::new();
    let specialised = (0..TRIES).filter(|_| !free.is_empty()).filter_map(|round| {
        let values = other_values(&shader.context.module, &free, round);
        let is_new = !values.is_empty() && !tried.contains(&values);
        tried.push(values.clone());
        is_new.then(|| taken_as(shader, oracle, 1, |selection| selection.specialisation.extend(&values)))?
    });
    let is_compute = stage.interface().stage == spirv::ExecutionModel::GLCompute;
    let may_ask = oracle.run().used_subgroups && stage.selection().subgroups.is_any() && is_compute;
    let sized = SUBGROUP_SIZES.into_iter().filter(|_| may_ask).filter_map(|size| {
        let subgroups = Subgroups { size: Some(size), full: stage.interface().workgroup_size[0].is_multiple_of(size) };
        taken_as(shader, oracle, known + 1, |selection| selection.subgroups = subgroups)
    });
    specialised.take(SETS).chain(sized).collect()
}

/// What was made up for it is made up again, since sizes may have changed.
fn taken_as(shader: &Shader, oracle: &Oracle, least_known: usize, change: impl Fn(&mut Selection)) -> Option<Shader> {
    let (old, mut given) = (oracle.case().stage(), shader.given_inputs(None).ok()?);
    given.inputs.change_selection(change);
    let stage = given.inputs.select(old).ok().filter(|new| keeps_its_shape(&shader.context.module, old, new))?;
    let (case, run) = given.best(&Program::of(&stage).ok()?, 0, oracle.fuel_for_like_run()).ok()?;
    let is_fit = run.results()?.known_written() >= least_known && run.doubtful <= oracle.run().doubtful;
    is_fit.then(|| shader.clone().with_inputs(Inputs::clone(case.inputs())))
}

/// Literal indices stay in range as long as no array shrinks. A negative index is invalid even where it never runs.
fn keeps_its_shape(module: &Module, old: &Stage, new: &Stage) -> bool {
    let length = |stage: &Stage, array| {
        let &[_element, length] = module.ids(array) else { return None };
        stage.declarations().number(length).ok()
    };
    let mut arrays = module.globals().filter(|&inst| module.op(inst) == Op::TypeArray);
    let invocations =
        |stage: &Stage| stage.interface().workgroup_size.map(u64::from).into_iter().fold(1, u64::saturating_mul);
    let chains = module
        .all_blocks()
        .flat_map(|block| module.body(block))
        .filter(|&inst| module.op(inst).class() == Class::Memory);
    let is_negative = |stage: &Stage, id| {
        let constant = stage.declarations().constant(id).ok();
        constant.and_then(|it| Some(signed(it.bits()?, it.ty.scalar()?.1))).is_some_and(|index| index < 0)
    };
    let mut indices = chains.filter(|&inst| module.op(inst) != Op::Store).flat_map(|inst| module.id_operands(inst));
    !indices.any(|(_, id)| is_negative(new, id) && !is_negative(old, id))
        && arrays.all(|inst| {
            length(new, inst) >= length(old, inst)
                && length(new, inst) <= length(old, inst).map(|old| old.saturating_mul(4))
        })
        && (1..=MOST_INVOCATIONS.max(invocations(old))).contains(&invocations(new))
}

/// The `SpecId`s that are not given, with their constants, where no rule of validity rests on the value.
fn free_constants(module: &Module, stage: &Stage) -> Vec<(u32, Id)> {
    let with_id = |id| Some((*module.decoration(id, Decoration::SpecId)?.first()?, id));
    let all = Vec::from_iter(module.globals().filter_map(|inst| with_id(module.result(inst)?)));
    let is_free = |&&(number, id): &&(u32, Id)| {
        all.iter().filter(|(other, _)| *other == number).count() == 1
            && stage.selection().specialisation.iter().all(|given| given.id != number)
            && is_used_freely(module, id)
    };
    // Matrices, groups for derivatives and full subgroups each have rules on the size of a workgroup.
    let tying = [
        Capability::CooperativeMatrixKHR,
        Capability::ComputeDerivativeGroupLinearKHR,
        Capability::ComputeDerivativeGroupQuadsKHR,
    ];
    let is_tied = tying.into_iter().any(|each| module.has_capability(each)) || !stage.selection().subgroups.is_any();
    all.iter().take(if is_tied { 0 } else { 256 }).filter(is_free).copied().collect()
}

/// Follows the constants that are worked out from it, and the types whose lengths they are.
fn is_used_freely(module: &Module, constant: Id) -> bool {
    let (mut waiting, mut seen) = (vec![constant], FxHashSet::from_iter([constant]));
    while let Some(id) = waiting.pop() {
        let is_type = module.op_of(id).is_type();
        let is_laid_out =
            module.has_decoration(id, Decoration::ArrayStride) || module.has_decoration(id, Decoration::Block);
        let is_spelled_out = module.with_result_type(id).any(|inst| {
            matches!(
                module.op(inst),
                Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite | Op::CopyLogical
            )
        });
        if is_type && (is_laid_out || is_spelled_out) {
            return false;
        }
        for user in module.users(id) {
            let op = module.op(user);
            let is_free = match op {
                Op::SpecConstantOp
                | Op::SpecConstantComposite
                | Op::SpecConstantCompositeReplicateEXT
                | Op::TypeArray
                | Op::TypeStruct => {
                    waiting.extend(module.result(user).filter(|&result| seen.insert(result)));
                    true
                }
                Op::TypePointer => {
                    let own = [StorageClass::Function, StorageClass::Private, StorageClass::Workgroup];
                    matches!(module.operands(user), &[class, _] if own.iter().any(|&own| own as u32 == class))
                }
                Op::ExecutionModeId => {
                    matches!(module.operands(user), &[_, mode, ..] if mode == spirv::ExecutionMode::LocalSizeId as u32)
                }
                Op::ExtInst | Op::TypeFunction => true,
                _ => {
                    use Class::*;
                    matches!(op.class(), Arithmetic | Bit | RelationalAndLogical | Conversion | Composite | ControlFlow)
                        || matches!(op.class(), Function | Memory | Debug | Annotation)
                }
            };
            if !is_free {
                return false;
            }
        }
    }
    true
}

/// The first rounds change every constant, and later ones ever fewer, in case one of them will not bear it.
fn other_values(module: &Module, free: &[(u32, Id)], round: u64) -> Vec<Specialised> {
    let value = |(&(number, id), index): (&(u32, Id), u64)| {
        let (inst, turn) = (module.def(id)?, (round + index) as usize);
        let default = module.operands(inst).iter().take(2).rev().fold(0, |bits, &word| bits << 32 | u64::from(word));
        let bits = match module.ty_of(id) {
            _ if round >= 2 && !(index + round).is_multiple_of(1 + round / 2) => return None,
            Type::Bool if round == 1 && index.is_multiple_of(2) => return None,
            Type::Bool => (module.op(inst) == Op::SpecConstantFalse).into(),
            Type::Int { width, .. } => {
                [default.wrapping_add(1), default.wrapping_mul(2), default.checked_sub(1).unwrap_or(2)][turn % 3]
                    & mask(width as u8)
            }
            Type::Float { width, encoded: false } => {
                from_f64(to_f64(default, width as u8) * [0.5, 1.5][turn % 2] + 0.25, width as u8)
            }
            _ => return None,
        };
        Some(Specialised { id: number, bits })
    };
    free.iter().zip(0..).filter_map(value).collect()
}
