use super::evaluate::{Scalar, Value, evaluate};
use super::examples::{int, term};
use super::guard::Manner;
use super::operations::Code;
use super::real::Real;
use super::shape::{Shape, Sort};
use super::*;
use crate::Settings;
use crate::testing::recipes::with_features;
use crate::testing::*;

/// %22 is defined, and %24 is not.
const SHADER: &str = "
    %30 = OpExtInstImport \"GLSL.std.450\"
    %31 = OpUndef %5
    %20 = OpLabel
    %21 = OpAccessChain %18 %17 %10 %10
    %22 = OpLoad %5 %21
    %23 = OpISub %5 %12 %11
    %24 = OpCopyObject %5 %31
    %25 = OpIMul %5 %23 %12
          OpStore %21 %25
          OpReturn";

fn leaf(value: i32, manner: Manner) -> Term {
    Term { manner, ..int(value) }
}

fn guard(source: u32, terms: &[Term]) -> FoldSums {
    let operand = use_of(23, at(25, Op::IMul), 0);
    FoldSums { operand, source_id: Id(source), terms: terms.into(), fresh_ids: fresh_list(50..70) }
}

#[test]
fn a_hidden_leaf_is_computed_from_the_source() {
    let terms = [leaf(3, Manner::HIDDEN), leaf(0, Manner::NULLS), term(Op::SGreaterThan, BOOL, &[0, 1])];
    let diff = "
        + %58 = OpConstantNull %5
        + %60 = OpConstant %5 77
          ...
        - %25 = OpIMul %5 %23 %12
        + %51 = OpIAdd %5 %22 %11
        + %52 = OpISub %5 %22 %11
        + %53 = OpIMul %5 %22 %22
        + %54 = OpIMul %5 %51 %52
        + %55 = OpISub %5 %53 %54
        + %57 = OpBitwiseXor %5 %55 %12
        + %59 = OpSGreaterThan %4 %57 %58
        + %61 = OpSelect %5 %59 %23 %60
        + %25 = OpIMul %5 %61 %12";
    let facts = Case::new(SHADER).applies(guard(22, &terms), diff).cx.facts;
    assert!(facts.are_sound_synonyms(Id(61), Id(23)) && facts.are_sound_synonyms(Id(55), Id(11)));
}

#[test]
fn a_false_condition_exchanges_the_arms() {
    let test = Term { manner: Manner::SPECIALISED, ..term(Op::ULessThan, BOOL, &[0, 1]) };
    let diff = "
        + %50 = OpSpecConstant %5 -1
        + %52 = OpSpecConstantOp %4 ULessThan %50 %12
        + %53 = OpConstant %5 77
          ...
        - %25 = OpIMul %5 %23 %12
        + %54 = OpSelect %5 %52 %53 %23
        + %25 = OpIMul %5 %54 %12";
    Case::new(SHADER).applies(guard(0, &[leaf(-1, Manner::SPECIALISED), leaf(2, Manner::PLAIN), test]), diff);
}

#[test]
fn refusals() {
    let case = Case::new(SHADER);
    let [plain, hidden] = [Manner::PLAIN, Manner::HIDDEN].map(|manner| leaf(0, manner));
    let equal = term(Op::IEqual, BOOL, &[0, 0]);
    let specialised = Term { manner: Manner::SPECIALISED, ..equal.clone() };
    for (source, terms, reason) in [
        (0, vec![plain.clone()], "not a bool"),
        (0, vec![equal.clone()], "no earlier term"),
        (0, vec![hidden.clone(), equal.clone()], "has no source"),
        (24, vec![hidden.clone(), equal.clone()], "surely defined"),
        (25, vec![hidden.clone(), equal.clone()], "not an available value"),
        (22, vec![hidden, specialised], "in that manner"),
        (0, vec![plain.clone(), term(Op::SDiv, INT, &[0, 0])], "invalid or undefined"),
        (0, vec![plain.clone(), term(Op::IEqual, INT, &[0, 0])], "invalid or undefined"),
        (0, vec![Term { type_id: Id(15), ..plain.clone() }], "do not use"),
        (0, vec![Term { type_id: FLOAT, ..leaf(1, Manner::PLAIN) }], "unusual float"),
        (0, vec![plain; 49], "too many"),
    ] {
        case.refuses(guard(source, &terms), reason);
    }
}

/// A later step may put an undefined value in place of an irrelevant one, and a copy of the expression has no facts.
#[test]
fn nothing_irrelevant_goes_into_a_source() {
    let terms = [leaf(0, Manner::HIDDEN), term(Op::IEqual, BOOL, &[0, 0])];
    let case = Case::new(&SHADER.replace("%24 = OpCopyObject %5 %31", "%24 = OpIAdd %5 %22 %11"));
    case.then(guard(24, &terms));
    case.irrelevant(&[11]).refuses(guard(24, &terms), "surely defined");
}

#[test]
fn a_source_is_not_traced_through_a_variable_with_many_uses() {
    let terms = [leaf(0, Manner::HIDDEN), term(Op::IEqual, BOOL, &[0, 0])];
    let stored = |times: usize| {
        let load = format!("{}%24 = OpLoad %5 %26", "OpStore %26 %11\n".repeat(times));
        let shader = SHADER.replace("%21 = ", "%26 = OpVariable %13 Function\n%21 = ");
        Case::new(&shader.replace("%24 = OpCopyObject %5 %31", &load))
    };
    stored(90).then(guard(24, &terms));
    stored(110).refuses(guard(24, &terms), "surely defined");
}

fn value(shape: Shape, number: f64) -> Value {
    let bits = if shape.sort == Sort::Float { Real::encode(number, shape.width) } else { number as i64 as u64 };
    Value::from_bits(shape, &[bits]).unwrap()
}

fn fold(code: Code, from: Shape, operands: &[f64], to: Shape) -> Option<f64> {
    let operands: Vec<Value> = operands.iter().map(|&number| value(from, number)).collect();
    match evaluate(code, to, &operands.iter().collect::<Vec<_>>(), &[], Version::V1_3)?.scalars[0] {
        Scalar::Bits(bits) => Some(to.signed(bits) as f64),
        Scalar::Real(real) => real.exact(),
    }
}

#[test]
fn values_end_where_the_specifications_do() {
    let (byte, int, float) = (Shape::new(Sort::Signed, 8), Shape::new(Sort::Signed, 32), Shape::FLOAT);
    let (core, glsl) = (Code::Core, Code::Glsl);
    // Each row has operands that are just defined, the result for those, and operands that are just not.
    type Row = (Code, Shape, Shape, &'static [f64], f64, &'static [f64]);
    let rows: [Row; 13] = [
        (core(Op::SDiv), byte, byte, &[-127., -1.], 127., &[-128., -1.]),
        (core(Op::SMod), int, int, &[7., 3.], 1., &[-7., 3.]),
        (core(Op::SRem), int, int, &[7., 3.], 1., &[7., -3.]),
        (core(Op::ShiftRightLogical), byte, byte, &[-1., 7.], 1., &[-1., 8.]),
        (core(Op::BitFieldSExtract), int, int, &[-1., 32., 0.], 0., &[-1., 32., 1.]),
        (core(Op::BitFieldInsert), int, int, &[0., -1., 0., 32.], -1., &[0., -1., 1., 32.]),
        (glsl(Glsl::UClamp), int, int, &[-2., 1., -1.], -2., &[-2., -1., 1.]),
        (core(Op::ConvertFToS), float, byte, &[127.5], 127., &[128.]),
        (core(Op::ConvertFToU), float, Shape::UINT, &[0.5], 0., &[-0.5]),
        (core(Op::ConvertUToF), int, float, &[-256.], 4_294_967_040., &[-1.]),
        (core(Op::Bitcast), float, int, &[2.], 1_073_741_824., &[0.]),
        (glsl(Glsl::Round), float, float, &[2.75], 3., &[2.5]),
        (glsl(Glsl::FClamp), float, float, &[5., 1., 1.], 1., &[5., 2., 1.]),
    ];
    for (code, from, to, defined, result, undefined) in rows {
        assert_eq!((fold(code, from, defined, to), fold(code, from, undefined, to)), (Some(result), None), "{code:?}");
    }
}

#[test]
fn a_float_remainder_is_inexact_and_keeps_clear_of_multiples() {
    let remainder = |x, y| {
        let operands = [x, y].map(|number| value(Shape::FLOAT, number));
        evaluate(Code::Core(Op::FMod), Shape::FLOAT, &operands.each_ref(), &[], Version::V1_3)?.scalars[0].real()
    };
    assert_eq!(remainder(-7., 2.).map(|real| (real.value, real.exact())), Some((1., None)));
    assert!(remainder(6., 2.).is_none());
}

#[test]
fn passes() {
    let case = Case::new(SHADER);
    FAMILY.passes.iter().for_each(|pass| case.is_fuzzed_with(pass, &with_features()));
}

/// The validator and the interpreter judge every instruction that a pass can draw.
#[test]
fn every_instruction_is_drawn_and_keeps_the_result() {
    let listed = REPERTOIRES.iter().flat_map(Repertoire::codes);
    let mut missing: Vec<String> = listed
        .map(|code| match code {
            Code::Core(op) => format!("{op} "),
            Code::Glsl(function) => format!(" {function:?} "),
        })
        .collect();
    for seed in 0..200 {
        let case = Case::with(Stage::Compute, if seed % 2 == 0 { Version::V1_3 } else { Version::V1_4 }, SHADER);
        let settings = Settings { seed, only: FAMILY.kinds.to_vec(), steps: Some(300), ..with_features() };
        let variant = crate::fuzz(case.cx.clone(), &settings);
        case.allows_edit(|cx| *cx = variant.context.clone());
        let text = ir::text::disassemble(&variant.context.words()).unwrap();
        missing.retain(|name| !text.contains(name));
        if missing.is_empty() {
            return;
        }
    }
    panic!("never drawn: {missing:?}");
}
