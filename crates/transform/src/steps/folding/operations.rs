//! The instructions that an expression may hold, and the types that SPIR-V and Vulkan allow them.

use ir::{Op, Version};
use spirv::GlslStd450Op as Glsl;

use super::shape::{Outer, Shape, Sort};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Code {
    Core(Op),
    Glsl(Glsl),
}

/// The scalars that an instruction is meant for. Most that are meant for one signedness take both.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Domain {
    Any,
    Number,
    Int,
    Only(Sort),
}

impl Domain {
    pub fn is_meant_for(self, sort: Sort) -> bool {
        match self {
            Domain::Any => true,
            Domain::Number => sort != Sort::Bool,
            Domain::Int => matches!(sort, Sort::Signed | Sort::Unsigned),
            Domain::Only(only) => sort == only,
        }
    }

    /// The domain with both signednesses.
    pub fn widened(self) -> Domain {
        if matches!(self, Domain::Only(Sort::Signed | Sort::Unsigned)) { Domain::Int } else { self }
    }
}

/// How the types of the operands and of the result are related. A number counts the operands that are alike.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Same(usize),
    SameUpToSign(usize),
    /// The second operand is an integer of any width for each lane.
    Scale,
    /// An offset and a count follow.
    Field(usize),
    Count,
    /// A bool for each lane.
    Test(usize),
    /// One scalar from all lanes.
    Reduce(usize),
    Select,
    Convert(Domain),
    Bitcast,
    /// From one fixed shape to another.
    Repack(Shape, Shape),
    /// A struct of two results.
    Halves(usize),
    TimesScalar,
    Product,
    Transpose,
    Construct,
    Extract,
    Insert,
    Shuffle,
    ExtractDynamic,
    InsertDynamic,
}

impl Code {
    /// Its form, and the domain of its first operand.
    pub fn signature(self) -> Option<(Form, Domain)> {
        use Domain::{Any, Int, Number};
        use Form::*;
        let [bool, unsigned, signed, float] = [Sort::Bool, Sort::Unsigned, Sort::Signed, Sort::Float].map(Domain::Only);
        let (word, double) = (Shape::UINT, Shape::new(Sort::Float, 64));
        let pack = |lanes| (Repack(Shape::FLOAT.times(lanes), word), float);
        let unpack = |lanes| (Repack(word, Shape::FLOAT.times(lanes)), unsigned);
        Some(match self {
            Code::Core(op) => match op {
                Op::IAdd | Op::ISub | Op::IMul => (SameUpToSign(2), Int),
                Op::BitwiseAnd | Op::BitwiseOr | Op::BitwiseXor => (SameUpToSign(2), Int),
                Op::SDiv | Op::SRem | Op::SMod => (SameUpToSign(2), signed),
                Op::UDiv | Op::UMod => (Same(2), unsigned),
                Op::SNegate => (SameUpToSign(1), signed),
                Op::Not => (SameUpToSign(1), Int),
                Op::ShiftLeftLogical => (Scale, Int),
                Op::ShiftRightLogical => (Scale, unsigned),
                Op::ShiftRightArithmetic => (Scale, signed),
                Op::BitFieldInsert => (Field(2), Int),
                Op::BitFieldSExtract => (Field(1), signed),
                Op::BitFieldUExtract => (Field(1), unsigned),
                Op::BitReverse => (Same(1), Int),
                Op::BitCount => (Count, Int),
                Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended => (Halves(2), unsigned),
                Op::SMulExtended => (Halves(2), signed),
                Op::IEqual | Op::INotEqual => (Test(2), Int),
                Op::ULessThan | Op::ULessThanEqual | Op::UGreaterThan | Op::UGreaterThanEqual => (Test(2), unsigned),
                Op::SLessThan | Op::SLessThanEqual | Op::SGreaterThan | Op::SGreaterThanEqual => (Test(2), signed),
                Op::LogicalAnd | Op::LogicalOr | Op::LogicalEqual | Op::LogicalNotEqual => (Same(2), bool),
                Op::LogicalNot => (Same(1), bool),
                Op::Any | Op::All => (Reduce(1), bool),
                Op::Select => (Select, Any),
                Op::UConvert => (Convert(unsigned), unsigned),
                Op::SConvert => (Convert(signed), signed),
                Op::ConvertUToF => (Convert(float), unsigned),
                Op::ConvertSToF => (Convert(float), signed),
                Op::ConvertFToU => (Convert(unsigned), float),
                Op::ConvertFToS => (Convert(signed), float),
                Op::FConvert => (Convert(float), float),
                Op::Bitcast => (Bitcast, Number),
                Op::FNegate | Op::QuantizeToF16 => (Same(1), float),
                Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FRem | Op::FMod => (Same(2), float),
                Op::IsNan | Op::IsInf => (Test(1), float),
                _ if (Op::FOrdEqual..=Op::FUnordGreaterThanEqual).contains(&op) => (Test(2), float),
                Op::Dot => (Reduce(2), float),
                Op::VectorTimesScalar | Op::MatrixTimesScalar => (TimesScalar, float),
                Op::VectorTimesMatrix | Op::MatrixTimesVector | Op::MatrixTimesMatrix => (Product, float),
                Op::OuterProduct => (Product, float),
                Op::Transpose => (Transpose, float),
                Op::CompositeConstruct => (Construct, Any),
                Op::CompositeExtract => (Extract, Any),
                Op::CompositeInsert => (Insert, Any),
                Op::VectorShuffle => (Shuffle, Any),
                Op::VectorExtractDynamic => (ExtractDynamic, Any),
                Op::VectorInsertDynamic => (InsertDynamic, Any),
                _ => return None,
            },
            Code::Glsl(op) => match op {
                Glsl::SAbs | Glsl::SSign | Glsl::FindSMsb => (SameUpToSign(1), signed),
                Glsl::FindUMsb => (SameUpToSign(1), unsigned),
                Glsl::FindILsb => (SameUpToSign(1), Int),
                Glsl::UMin | Glsl::UMax => (SameUpToSign(2), unsigned),
                Glsl::SMin | Glsl::SMax => (SameUpToSign(2), signed),
                Glsl::UClamp => (SameUpToSign(3), unsigned),
                Glsl::SClamp => (SameUpToSign(3), signed),
                Glsl::Round | Glsl::RoundEven | Glsl::Trunc | Glsl::Floor | Glsl::Ceil => (Same(1), float),
                Glsl::Fract | Glsl::FAbs | Glsl::FSign => (Same(1), float),
                Glsl::FMin | Glsl::FMax | Glsl::NMin | Glsl::NMax | Glsl::Step => (Same(2), float),
                Glsl::Pow | Glsl::Atan2 | Glsl::Cross | Glsl::Reflect => (Same(2), float),
                Glsl::FClamp | Glsl::NClamp | Glsl::FMix | Glsl::Fma | Glsl::FaceForward => (Same(3), float),
                _ if (Glsl::Radians..=Glsl::InverseSqrt).contains(&op) => (Same(1), float),
                Glsl::Ldexp => (Scale, float),
                Glsl::ModfStruct => (Halves(1), float),
                Glsl::Length => (Reduce(1), float),
                Glsl::Distance => (Reduce(2), float),
                Glsl::PackUnorm4x8 | Glsl::PackSnorm4x8 => pack(4),
                Glsl::PackUnorm2x16 | Glsl::PackSnorm2x16 | Glsl::PackHalf2x16 => pack(2),
                Glsl::UnpackUnorm4x8 | Glsl::UnpackSnorm4x8 => unpack(4),
                Glsl::UnpackUnorm2x16 | Glsl::UnpackSnorm2x16 | Glsl::UnpackHalf2x16 => unpack(2),
                Glsl::PackDouble2x32 => (Repack(word.times(2), double), unsigned),
                Glsl::UnpackDouble2x32 => (Repack(double, word.times(2)), float),
                _ => return None,
            },
        })
    }

    /// Whether its first operand must have 32-bit scalars.
    pub fn needs_words(self) -> bool {
        match self {
            Code::Core(op) => op == Op::QuantizeToF16 || (Op::BitFieldInsert..=Op::BitCount).contains(&op),
            Code::Glsl(op) => {
                (Glsl::Radians..=Glsl::Log2).contains(&op) || (Glsl::FindILsb..=Glsl::FindUMsb).contains(&op)
            }
        }
    }

    /// Whether a shader may have it as a specialisation constant.
    pub fn is_specialisable(self, result: Shape, operands: usize, version: Version) -> bool {
        let Code::Core(op) = self else { return false };
        match op {
            Op::SConvert | Op::FConvert | Op::QuantizeToF16 | Op::SNegate | Op::IAdd | Op::ISub | Op::IMul => true,
            Op::UDiv | Op::SDiv | Op::UMod | Op::SRem | Op::SMod => true,
            Op::VectorShuffle | Op::CompositeExtract | Op::CompositeInsert => true,
            Op::UConvert => version >= Version::V1_4,
            Op::CompositeConstruct => result.part().is_some_and(|(_, count)| count as usize == operands),
            _ => {
                (Op::LogicalEqual..=Op::SLessThanEqual).contains(&op) || (Op::ShiftRightLogical..=Op::Not).contains(&op)
            }
        }
    }

    /// Whether the instruction is valid with these types and literals.
    pub fn fits(self, result: Shape, operands: &[Shape], literals: &[u32], version: Version) -> bool {
        let (Some((form, domain)), Some(&first)) = (self.signature(), operands.first()) else { return false };
        let is = |ops: &[Op]| matches!(self, Code::Core(op) if ops.contains(&op));
        let must_be_unsigned =
            is(&[Op::UDiv, Op::UMod, Op::IAddCarry, Op::ISubBorrow, Op::UMulExtended, Op::UConvert, Op::ConvertFToU]);
        let takes_composites =
            domain == Domain::Any || matches!(form, Form::TimesScalar | Form::Product | Form::Transpose);
        let has_flat_result = result.is_flat() || matches!(form, Form::Halves(_));
        let are_like_first = |count| operands.len() == count && operands.iter().all(|it| it.equals_up_to_sign(first));
        let are_same = |count| operands.len() == count && operands.iter().all(|&it| it == first);
        let is_index = |shape: Shape| shape.is_int() && shape.is_scalar();
        let is_at = |whole: Shape, part| !literals.is_empty() && whole.walk(literals).is_some_and(|(at, _)| at == part);
        let bools = Shape::BOOL.times(result.lanes);
        let has_form = match (form, operands) {
            (Form::Same(count), _) => are_same(count) && result == first,
            (Form::SameUpToSign(count), _) => are_like_first(count) && result.equals_up_to_sign(first),
            (Form::Scale, &[_, by]) => result.equals_up_to_sign(first) && by.is_int() && by.lanes == first.lanes,
            (Form::Field(bases), &[ref all @ .., offset, count]) => {
                all.len() == bases && all.iter().all(|&base| base == result) && is_index(offset) && is_index(count)
            }
            (Form::Count, [_]) => result.is_int() && result.lanes == first.lanes,
            (Form::Test(count), _) => are_like_first(count) && result == Shape::BOOL.times(first.lanes),
            (Form::Reduce(count), _) => {
                are_same(count) && result == first.scalar() && (first.is_vector() || matches!(self, Code::Glsl(_)))
            }
            (Form::Select, &[condition, a, b]) => {
                let is_whole = condition == Shape::BOOL && version >= Version::V1_4;
                a == result && b == result && (is_whole || condition == bools && result.is_flat())
            }
            (Form::Convert(to), [_]) => {
                let does_nothing = result.is_int() == first.is_int() && result.width == first.width;
                to.widened().is_meant_for(result.sort) && result.lanes == first.lanes && !does_nothing
            }
            (Form::Bitcast, [_]) => {
                result.sort != Sort::Bool && result != first && result.width * result.lanes == first.width * first.lanes
            }
            (Form::Repack(from, to), [_]) => first.equals_up_to_sign(from) && result.equals_up_to_sign(to),
            (Form::Halves(count), _) => are_same(count) && result == first.within(Outer::Struct, 2),
            (Form::TimesScalar, &[_, by]) => {
                let is_scalable = if is(&[Op::MatrixTimesScalar]) { first.is_matrix() } else { first.is_vector() };
                is_scalable && result == first && by == first.scalar()
            }
            (Form::Product, &[left, right]) => {
                let (rows, inner) = self.product_size(left, right);
                let columns = right.scalars() as u32 / inner;
                self.product_shapes(left, rows, inner, columns) == [left, right, result]
                    && [left, right, result].iter().all(|shape| shape.lanes > 1)
            }
            (Form::Transpose, [_]) => {
                let columns = first.scalars() as u32 / first.lanes;
                first.is_matrix() && result == first.times(columns).within(Outer::Matrix, first.lanes)
            }
            (Form::Construct, _) => {
                let is_part = |&it: &Shape| match result.outer {
                    Some(_) => it == result.times(result.lanes),
                    None => it == result.times(it.lanes) && it.lanes < result.lanes,
                };
                operands.iter().all(is_part)
                    && operands.iter().map(|it| it.scalars()).sum::<usize>() == result.scalars()
            }
            (Form::Extract, &[whole]) => is_at(whole, result),
            (Form::Insert, &[part, whole]) => is_at(whole, part) && result == whole,
            (Form::Shuffle, &[a, b]) => {
                [a, b, result].iter().all(|it| it.is_vector() && it.scalar() == first.scalar())
                    && literals.len() == result.scalars()
                    && literals.iter().all(|&lane| lane < a.lanes + b.lanes)
            }
            (Form::ExtractDynamic, &[_, index]) => first.is_vector() && result == first.scalar() && is_index(index),
            (Form::InsertDynamic, &[_, part, index]) => {
                first.is_vector() && result == first && part == first.scalar() && is_index(index)
            }
            _ => false,
        };
        has_form
            && domain.widened().is_meant_for(first.sort)
            && (takes_composites || has_flat_result && operands.iter().all(|operand| operand.is_flat()))
            && (literals.is_empty() || matches!(form, Form::Extract | Form::Insert | Form::Shuffle))
            && (!must_be_unsigned || result.sort == Sort::Unsigned)
            && (!self.needs_words() || first.width == 32)
            && (self != Code::Glsl(Glsl::Cross) || first.lanes == 3)
    }

    /// The rows of a product and the terms in each of its sums, where a vector is one row or one column.
    pub fn product_size(self, left: Shape, right: Shape) -> (u32, u32) {
        match self {
            Code::Core(Op::VectorTimesMatrix) => (1, right.lanes),
            Code::Core(Op::OuterProduct) => (left.lanes, 1),
            _ => (left.lanes, right.lanes),
        }
    }

    /// The two factors and the result. Sizes that the instruction does not have are passed over.
    pub fn product_shapes(self, like: Shape, rows: u32, inner: u32, columns: u32) -> [Shape; 3] {
        let matrix = |rows, columns| like.times(rows).within(Outer::Matrix, columns);
        match self {
            Code::Core(Op::VectorTimesMatrix) => [like.times(inner), matrix(inner, columns), like.times(columns)],
            Code::Core(Op::MatrixTimesVector) => [matrix(rows, inner), like.times(inner), like.times(rows)],
            Code::Core(Op::OuterProduct) => [like.times(rows), like.times(columns), matrix(rows, columns)],
            _ => [matrix(rows, inner), matrix(inner, columns), matrix(rows, columns)],
        }
    }
}
