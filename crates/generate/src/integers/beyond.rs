//! What the interpreter does not run.

use crate::prelude::*;

const TRINARY: &str = "SPV_AMD_shader_trinary_minmax";

/// With the signedness of the operands, and their number.
const INTEL: [(Op, (Class, u32)); 14] = [
    (Op::UCountLeadingZerosINTEL, (Class::Unsigned, 1)),
    (Op::UCountTrailingZerosINTEL, (Class::Unsigned, 1)),
    (Op::AbsISubINTEL, (Class::Signed, 2)),
    (Op::AbsUSubINTEL, (Class::Unsigned, 2)),
    (Op::IAddSatINTEL, (Class::Signed, 2)),
    (Op::UAddSatINTEL, (Class::Unsigned, 2)),
    (Op::ISubSatINTEL, (Class::Signed, 2)),
    (Op::USubSatINTEL, (Class::Unsigned, 2)),
    (Op::IAverageINTEL, (Class::Signed, 2)),
    (Op::UAverageINTEL, (Class::Unsigned, 2)),
    (Op::IAverageRoundedINTEL, (Class::Signed, 2)),
    (Op::UAverageRoundedINTEL, (Class::Unsigned, 2)),
    (Op::IMul32x16INTEL, (Class::Signed, 2)),
    (Op::UMul32x16INTEL, (Class::Unsigned, 2)),
];

pub(super) fn vendor_operation(g: &mut Generator, num: Num) -> Option<Val> {
    (!g.is_judged && num.is_int() && num.width == 32).then_some(())?;
    let sets: [Form; 2] = [("trinary minima and maxima", 1, trinary), ("IntegerFunctions2INTEL", 1, intel)];
    g.first_form(&sets, num)
}

fn trinary(g: &mut Generator, num: Num) -> Option<Val> {
    g.require_extension(TRINARY)?;
    // The set has the minimum, the maximum and the middle, each for floats, unsigned and signed integers.
    let number = 3 * g.below(3) + if num.class == Class::Unsigned { 2 } else { 3 };
    let (set, ty, operands) = (g.import(TRINARY), g.ty_of(num), [(); 3].map(|()| g.expr(num)));
    Some(Val::opaque(g.value(Op::ExtInst, ty, (set, number, operands.each_ref())), num))
}

fn intel(g: &mut Generator, num: Num) -> Option<Val> {
    let result = |op, class| if op == Op::AbsISubINTEL { Class::Unsigned } else { class };
    let (op, (class, count)) = g.first_that(&INTEL, |_, &it| (result(it.0, it.1.0) == num.class).then_some(it))?;
    g.require(&[Capability::IntegerFunctions2INTEL])?;
    let (ty, operands) = (g.ty_of(num), Vec::from_iter((0..count).map(|_| g.expr(num.with_class(class)).value)));
    Some(Val::opaque(g.value(op, ty, &operands), num))
}

/// Arithmetic on a vector of more than four lanes.
pub(super) fn long_vector(g: &mut Generator) -> Option<()> {
    g.require(&[Capability::LongVectorEXT])?;
    let (num, count) = (g.int_num().scalar(), g.any(&[5, 6, 7, 8, 9, 16]));
    let scalar = g.ty_of(num);
    let ty = if g.sometimes("OpTypeVectorIdEXT", 50) {
        let count = g.uint(count);
        Ty(g.declare_once(Op::TypeVectorIdEXT, Ty::NONE, (scalar, count)).id)
    } else {
        g.ty(Shape::Vector(scalar, count))
    };
    let scalars = [(); 3].map(|()| g.expr(num).value);
    let [a, b] = [(); 2].map(|()| {
        let parts = Vec::from_iter((0..count).map(|_| g.any(&scalars)));
        g.value(Op::CompositeConstruct, ty, &parts)
    });
    let op = g.pick(&[Op::IAdd, Op::ISub, Op::IMul, Op::BitwiseXor]);
    let (vector, index) = (g.value(op, ty, (a, b)), g.index_below(count));
    let lanes = [
        g.value(Op::VectorExtractDynamic, scalar, (vector, &index)),
        g.value(Op::CompositeExtract, scalar, (vector, count - 1)),
    ];
    lanes.into_iter().for_each(|lane| g.output(&Val::opaque(lane, num)));
    Some(())
}
