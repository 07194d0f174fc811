//! Cooperative matrices. A device has its own shapes of them, and needs full subgroups, so they are not judged.

use spirv::{BuiltIn, CooperativeMatrixOperands, CooperativeMatrixUse, ExecutionModel, MemoryModel, Scope};

use super::may_meet;
use super::seats::built_in;
use crate::prelude::*;

/// The components of the factors, and of the sum.
const COMPONENTS: [(&str, (Num, Num)); 4] = [
    ("matrices of halves", (Num { width: 16, ..Num::FLOAT }, Num { width: 16, ..Num::FLOAT })),
    ("matrices of halves with wide sums", (Num { width: 16, ..Num::FLOAT }, Num::FLOAT)),
    ("matrices of signed bytes", (Num { width: 8, ..Num::INT }, Num::INT)),
    ("matrices of unsigned bytes", (Num { width: 8, ..Num::UINT }, Num::UINT)),
];

/// Finite and small as bytes, as halves and as a float.
const WORDS: [u32; 4] = [0x3C00_4000, 0x4000_3C00, 0x3800_3C00, 0x4200_0000];

fn suits(g: &Generator) -> bool {
    g.stage.model == ExecutionModel::GLCompute && g.allows(Capability::CooperativeMatrixKHR)
}

pub(super) fn may_be_used(g: &Generator) -> bool {
    suits(g) && !g.is_judged && g.has_vulkan_model()
}

/// Few shaders would by chance be unjudged and have the Vulkan memory model, so this makes some both.
pub(super) fn open(g: &mut Generator) {
    let needs = [Capability::VulkanMemoryModel, Capability::GroupNonUniform];
    if suits(g)
        && !g.is_avoided("beyond the interpreter")
        && g.sometimes("cooperative matrices", 3)
        && g.require(&needs).is_some()
    {
        g.take("beyond the interpreter");
        (g.is_judged, g.memory_model) = (false, MemoryModel::Vulkan);
    }
}

/// Loads from the start of a new buffer, multiplies and adds, and stores in a place that the subgroup has to itself.
pub(super) fn product(g: &mut Generator) -> Option<()> {
    (may_be_used(g) && may_meet(g) && !g.flow.repeats).then_some(())?;
    let (factor, sum) = g.first_that(&COMPONENTS, |g, &(_, (factor, sum))| {
        let narrow = if factor.is_int() { Capability::Int8 } else { Capability::Float16 };
        g.require(&[Capability::CooperativeMatrixKHR, narrow]).map(|()| (factor, sum))
    })?;
    let side = g.any(&[8, 16]);
    let (buffer, stride, zero) = (buffer(g, side * side), g.uint(side), g.uint(0));
    let [a, b, c] = [
        (factor, CooperativeMatrixUse::MatrixAKHR),
        (factor, CooperativeMatrixUse::MatrixBKHR),
        (sum, CooperativeMatrixUse::MatrixAccumulatorKHR),
    ]
    .map(|(num, usage)| {
        let operands = (g.ty_of(num), [Scope::Subgroup as u32, side, side, usage as u32].map(|word| g.uint(word)));
        let ty = g.ty(Shape::Other(Op::TypeCooperativeMatrixKHR, operands.into_words()));
        if g.sometimes("filled cooperative matrices", 25) {
            let component = super::seats::shared(g, num, |rng| crate::operands::interesting(rng, num));
            return g.value(Op::CompositeConstruct, ty, &component);
        }
        let (start, layout) = (g.element(buffer, zero), layout(g));
        g.value(Op::CooperativeMatrixLoadKHR, ty, (start, layout, stride))
    });
    let signs = CooperativeMatrixOperands::all() - CooperativeMatrixOperands::SATURATING_ACCUMULATION_KHR;
    let signs = (sum.class == Class::Signed).then_some(signs.bits());
    let mut result = g.value(Op::CooperativeMatrixMulAddKHR, c.ty, (a, b, c, signs));
    if g.sometimes("arithmetic on cooperative matrices", 50) {
        let ops = if sum.is_int() { [Op::IAdd, Op::ISub, Op::IMul] } else { [Op::FAdd, Op::FSub, Op::FMul] };
        let op = g.pick(&ops);
        result = g.value(op, c.ty, (result, c));
    }
    if g.sometimes("components of cooperative matrices", 40) {
        let length = g.opaque(Op::CooperativeMatrixLengthKHR, Num::UINT, c.ty);
        let first = g.opaque(Op::CompositeExtract, sum, (result, 0));
        [length, first].iter().for_each(|val| g.output(val));
    }
    let (number, words) = (built_in(g, BuiltIn::SubgroupId, Num::UINT), g.uint(side * side));
    let before = g.opaque(Op::IMul, Num::UINT, (&number, words));
    let start = g.opaque(Op::IAdd, Num::UINT, (&before, words));
    let (start, layout) = (g.element(buffer, start.value), layout(g));
    g.effect(Op::CooperativeMatrixStoreKHR, (start, result, layout, stride));
    Some(())
}

/// By rows or by columns.
fn layout(g: &mut Generator) -> Value {
    let layout = g.below(2);
    g.uint(layout)
}

/// The array in a new buffer, with `words` to read and as many for each subgroup that there may be.
fn buffer(g: &mut Generator, words: u32) -> Pointer {
    let (word, (class, decoration)) = (g.ty_of(Num::UINT), g.storage_buffer());
    let array = g.new_ty(Shape::RuntimeArray(word));
    let block = g.ty(Shape::Struct(vec![array]));
    g.decorate(array, Decoration::ArrayStride, 4);
    g.decorate_member(block, 0, Decoration::Offset, 0);
    g.decorate(block, decoration, ());
    let variable = g.variable(class, block);
    let contents = (0..words * (1 + g.stage.invocations)).map(|_| g.any(&WORDS)).collect();
    g.bind_buffer(variable, contents);
    let zero = g.uint(0);
    g.chain(variable, class, zero, array)
}
