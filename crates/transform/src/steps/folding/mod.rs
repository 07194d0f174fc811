//! Steps that put a compiler's constant folding and peephole rules to the test.
//!
//! Each holds a small expression whose value its check works out, and makes an operand depend on that value. The kinds
//! differ only in the instructions that their passes draw. A hunt tells bugs apart by kind, and avoids a known one by
//! leaving its kind out.

mod evaluate;
#[cfg(test)]
mod examples;
mod floats;
mod generate;
mod guard;
mod layout;
mod leaves;
mod operations;
mod real;
mod shape;
#[cfg(test)]
mod tests;

use generate::{Repertoire, guard_operands};
use guard::Term;
use spirv::GlslStd450Op as Glsl;

use super::Family;
use crate::recipe::{Draft, Edit, Goal, Recipe, complete};
use crate::steps::prelude::*;

macro_rules! kinds {
    ($(
        $number:literal $message:ident $name:literal $pass:literal $about:literal
        [$($core:ident)*] [$($glsl:ident)*] $is_specialised:literal;
    )+) => {
        $(
            message! {
                pub struct $message {
                    1 => operand: IdUseDescriptor,
                    /// A 32-bit integer of any value, from which hidden leaves are computed, or 0.
                    2 => source_id: Id,
                    /// The last is the condition.
                    3 => terms: Vec<Term>,
                    4 => fresh_ids: Vec<Fresh>,
                }
            }

            impl $message {
                const REPERTOIRE: Repertoire =
                    Repertoire { core: &[$(Op::$core),*], glsl: &[$(Glsl::$glsl),*], is_specialised: $is_specialised };
            }

            impl Recipe for $message {
                fn draft(&self, draft: &mut Draft) -> Check<Goal> {
                    guard::draft(draft, self.operand, self.source_id, &self.terms)
                }

                fn fresh_ids(&mut self) -> &mut Vec<Fresh> {
                    &mut self.fresh_ids
                }
            }

            impl Transformation for $message {
                const KIND: Kind = Kind::new::<Self>(
                    $number,
                    $name,
                    concat!("Makes an operand depend on the known value of a small expression of ", $about, "."),
                );

                type Plan = Edit;

                fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Edit> {
                    Edit::new(cx, &self.fresh_ids, hazards, |draft| self.draft(draft))
                }

                fn apply(&self, edit: Edit, cx: &mut Context) {
                    edit.apply(cx);
                    if self.source_id != Id::NONE {
                        guard::record_hidden_one(cx, &self.fresh_ids);
                    }
                }
            }
        )+

        const REPERTOIRES: &[Repertoire] = &[$($message::REPERTOIRE),+];

        pub(crate) const FAMILY: Family = Family {
            kinds: &[$(&$message::KIND),+],
            passes: &[$(&Pass {
                name: $pass,
                makes: &[&$message::KIND],
                rate: 3..=15,
                follow_ups: &["apply-synonyms", "obfuscate-constants"],
                run: |fz, chance| {
                    guard_operands(fz, chance, &$message::REPERTOIRE, |fz, operand, source_id, terms| {
                        complete(fz, $message { operand, source_id, terms, fresh_ids: Vec::new() })
                    })
                },
            }),+],
            final_passes: &[],
        };
    };
}

kinds! {
    1100 FoldSums "fold_sums" "fold-sums" "integer sums and products"
        [IAdd ISub IMul SNegate Not] [] false;
    1101 FoldDivisions "fold_divisions" "fold-divisions" "integer quotients and remainders"
        [UDiv SDiv UMod SRem SMod IMul SNegate] [] false;
    1102 FoldBitwise "fold_bitwise" "fold-bitwise" "bitwise operations"
        [BitwiseAnd BitwiseOr BitwiseXor Not IAdd ISub] [] false;
    1103 FoldShifts "fold_shifts" "fold-shifts" "shifts and masks"
        [ShiftLeftLogical ShiftRightLogical ShiftRightArithmetic BitwiseAnd BitwiseOr IMul] [] false;
    1104 FoldBitFields "fold_bit_fields" "fold-bit-fields" "bit fields and bit counts"
        [BitFieldInsert BitFieldSExtract BitFieldUExtract BitReverse BitCount] [FindILsb FindSMsb FindUMsb] false;
    1105 FoldCarries "fold_carries" "fold-carries" "sums and products with two halves"
        [IAddCarry ISubBorrow UMulExtended SMulExtended CompositeExtract] [] false;
    1106 FoldExtremes "fold_extremes" "fold-extremes" "integer minima, maxima and signs"
        [SNegate] [UMin UMax SMin SMax UClamp SClamp SAbs SSign] false;
    1107 FoldComparisons "fold_comparisons" "fold-comparisons" "integer comparisons"
        [IEqual INotEqual ULessThan ULessThanEqual UGreaterThan UGreaterThanEqual SLessThan SLessThanEqual SGreaterThan
         SGreaterThanEqual Select LogicalNot LogicalAnd LogicalOr IAdd ISub] [] false;
    1108 FoldLogic "fold_logic" "fold-logic" "logical operations and selections"
        [LogicalAnd LogicalOr LogicalNot LogicalEqual LogicalNotEqual Any All Select] [] false;
    1109 FoldConversions "fold_conversions" "fold-conversions" "conversions"
        [UConvert SConvert FConvert ConvertUToF ConvertSToF ConvertFToU ConvertFToS QuantizeToF16] [] false;
    1110 FoldBitcasts "fold_bitcasts" "fold-bitcasts" "bitcasts and packing"
        [Bitcast Bitcast Bitcast Bitcast]
        [PackHalf2x16 UnpackHalf2x16 PackUnorm4x8 UnpackUnorm4x8 PackSnorm4x8 UnpackSnorm4x8 PackUnorm2x16
         UnpackUnorm2x16 PackSnorm2x16 UnpackSnorm2x16 PackDouble2x32 UnpackDouble2x32] false;
    1111 FoldFloatArithmetic "fold_float_arithmetic" "fold-float-arithmetic" "float arithmetic"
        [FAdd FSub FMul FDiv FNegate FRem FMod] [Fma FMix] false;
    1112 FoldFloatComparisons "fold_float_comparisons" "fold-float-comparisons" "float comparisons, minima and maxima"
        [FOrdEqual FUnordEqual FOrdNotEqual FUnordNotEqual FOrdLessThan FUnordLessThan FOrdGreaterThan FUnordGreaterThan
         FOrdLessThanEqual FUnordLessThanEqual FOrdGreaterThanEqual FUnordGreaterThanEqual IsNan IsInf LogicalNot]
        [FMin FMax NMin NMax FClamp FClamp FClamp NClamp Step FAbs FSign] false;
    1113 FoldFloatFunctions "fold_float_functions" "fold-float-functions" "rounding and elementary functions"
        [] [Round RoundEven Trunc Floor Ceil Fract ModfStruct Ldexp Radians Degrees Sin Cos Tan Asin Acos Atan Sinh Cosh
            Tanh Asinh Acosh Atanh Atan2 Pow Exp Log Exp2 Log2 Sqrt InverseSqrt] false;
    1114 FoldComposites "fold_composites" "fold-composites" "composites and shuffles"
        [CompositeConstruct CompositeExtract CompositeInsert VectorShuffle VectorExtractDynamic VectorInsertDynamic
         Select] [FMix] false;
    1115 FoldMatrices "fold_matrices" "fold-matrices" "vector and matrix algebra"
        [Dot VectorTimesScalar MatrixTimesScalar VectorTimesMatrix MatrixTimesVector MatrixTimesMatrix OuterProduct
         Transpose] [Cross Length Distance Reflect FaceForward] false;
    1116 FoldSpecArithmetic "fold_spec_arithmetic" "fold-spec-arithmetic" "arithmetic on specialisation constants"
        [IAdd ISub IMul SNegate UDiv SDiv UMod SRem SMod BitwiseAnd BitwiseOr BitwiseXor Not ShiftLeftLogical
         ShiftRightLogical ShiftRightArithmetic SConvert UConvert FConvert QuantizeToF16] [] true;
    1117 FoldSpecChoices "fold_spec_choices" "fold-spec-choices" "comparisons and parts of specialisation constants"
        [IEqual INotEqual ULessThan ULessThanEqual UGreaterThan UGreaterThanEqual SLessThan SLessThanEqual SGreaterThan
         SGreaterThanEqual LogicalAnd LogicalOr LogicalNot LogicalEqual LogicalNotEqual Select Select CompositeConstruct
         CompositeExtract CompositeInsert CompositeInsert VectorShuffle VectorShuffle] [] true;
    1118 FoldMixture "fold_mixture" "fold-mixture" "instructions of all classes"
        [] [] false;
}
