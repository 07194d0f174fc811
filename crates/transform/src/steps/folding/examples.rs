//! An expression of each kind, for the catalogue.

use super::guard::Manner;
use super::*;
use crate::testing::*;

const SHADER: &str = "
    %30 = OpExtInstImport \"GLSL.std.450\"
    %31 = OpTypeVector %7 2
    %32 = OpTypeStruct %5 %5
    %20 = OpLabel
    %21 = OpAccessChain %18 %17 %10 %10
    %22 = OpLoad %5 %21
    %23 = OpIAdd %5 %22 %12
          OpStore %21 %23
          OpReturn";

const VECTOR: Id = Id(31);
const HALVES: Id = Id(32);

fn leaf(type_id: Id, literals: &[u32]) -> Term {
    Term { opcode: Op::Constant.into(), type_id, literals: literals.into(), ..Term::default() }
}

pub(super) fn int(value: i32) -> Term {
    leaf(INT, &[value as u32])
}

fn float(value: f32) -> Term {
    leaf(FLOAT, &[value.to_bits()])
}

fn vector(lanes: [f32; 2]) -> Term {
    leaf(VECTOR, &lanes.map(f32::to_bits))
}

pub(super) fn term(op: Op, type_id: Id, operands: &[u32]) -> Term {
    Term { opcode: op.into(), type_id, operands: operands.into(), ..Term::default() }
}

fn glsl(function: Glsl, type_id: Id, operands: &[u32]) -> Term {
    Term { function: function as u32, ..term(Op::ExtInst, type_id, operands) }
}

fn second_part(type_id: Id, whole: u32) -> Term {
    Term { literals: vec![1], ..term(Op::CompositeExtract, type_id, &[whole]) }
}

fn hidden(term: Term) -> Term {
    Term { manner: Manner::HIDDEN, ..term }
}

fn spec(term: Term) -> Term {
    Term { manner: Manner::SPECIALISED, ..term }
}

/// The terms, and a comparison of the last two unless the last is a bool.
fn concluded(mut terms: Vec<Term>) -> Vec<Term> {
    let last = terms.len() - 1;
    let op = match terms[last].type_id {
        BOOL => return terms,
        FLOAT => Op::FOrdEqual,
        _ => Op::IEqual,
    };
    terms.push(term(op, BOOL, &[last as u32 - 1, last as u32]));
    terms
}

macro_rules! examples {
    ($($kind:ident: $($term:expr),+;)+) => {$(
        example!($kind, {
            let terms = concluded(vec![$($term),+]);
            let source_id = if terms.iter().any(|term| term.manner == Manner::HIDDEN) { Id(22) } else { Id::NONE };
            let operand = use_of(12, at(23, Op::IAdd), 1);
            Case::new(SHADER).completed_example($kind { operand, source_id, terms, fresh_ids: Vec::new() })
        });
    )+};
}

examples! {
    FoldSums: hidden(int(5)), int(i32::MAX), term(Op::IAdd, INT, &[0, 1]), int(i32::MIN + 4);
    FoldDivisions: int(-7), int(2), term(Op::SDiv, INT, &[0, 1]), int(-3);
    FoldBitwise: int(12), term(Op::Not, INT, &[0]), term(Op::BitwiseOr, INT, &[0, 1]), int(-1);
    FoldShifts: int(-8), int(31), term(Op::ShiftRightArithmetic, INT, &[0, 1]), int(-1);
    FoldBitFields: int(48), int(4), int(2), term(Op::BitFieldSExtract, INT, &[0, 1, 2]), int(-1);
    FoldCarries: int(i32::MIN), int(6), term(Op::SMulExtended, HALVES, &[0, 1]), second_part(INT, 2), int(-3);
    FoldExtremes: int(-1), int(3), glsl(Glsl::UMin, INT, &[0, 1]), int(3);
    FoldComparisons: int(-1), int(3), term(Op::ULessThan, BOOL, &[0, 1]);
    FoldLogic: leaf(BOOL, &[1]), term(Op::LogicalNot, BOOL, &[0]), term(Op::LogicalOr, BOOL, &[0, 1]);
    FoldConversions: float(-2.75), term(Op::ConvertFToS, INT, &[0]), int(-2);
    FoldBitcasts: vector([1.0, 2.0]), glsl(Glsl::PackHalf2x16, INT, &[0]), int(0x4000_3C00);
    FoldFloatArithmetic: float(1.5), float(-3.0), glsl(Glsl::Fma, FLOAT, &[0, 1, 0]), float(-3.0);
    FoldFloatComparisons: float(1.5), float(4.0), term(Op::FUnordGreaterThanEqual, BOOL, &[0, 1]);
    FoldFloatFunctions: float(2.5), glsl(Glsl::RoundEven, FLOAT, &[0]), float(2.0);
    FoldComposites: int(3), int(4), term(Op::CompositeConstruct, HALVES, &[0, 1]), second_part(INT, 2), int(4);
    FoldMatrices: vector([3.0, 0.5]), term(Op::Dot, FLOAT, &[0, 0]), float(9.25);
    FoldSpecArithmetic: spec(int(-7)), int(2), spec(term(Op::SDiv, INT, &[0, 1])), int(-3);
    FoldSpecChoices: spec(int(-1)), int(3), spec(term(Op::ULessThan, BOOL, &[0, 1]));
    FoldMixture: int(-3), glsl(Glsl::SAbs, INT, &[0]), term(Op::ConvertSToF, FLOAT, &[1]), float(3.0);
}
