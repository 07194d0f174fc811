//! Random types for one instruction of an expression.

use smallvec::{SmallVec, smallvec};

use super::leaves::Taste;
use super::operations::{Code, Domain, Form};
use super::shape::{Outer, Shape, Sort};
use crate::steps::prelude::*;

/// The types of an instruction, which need not be valid.
pub(super) struct Layout {
    pub result: Shape,
    /// Some with a bound on their value.
    pub operands: SmallVec<[(Shape, Option<u32>); 4]>,
    pub literals: Vec<u32>,
}

impl Layout {
    /// Types for the instruction, with an operand of that shape if it can have one.
    pub fn random(fz: &mut Fuzzer, taste: Taste, code: Code, like: Shape) -> Option<Layout> {
        let (form, domain) = code.signature()?;
        if !(if fz.roll(taste.mixed_signs) { domain.widened() } else { domain }).is_meant_for(like.sort) {
            return None;
        }
        let any = |shape| (shape, None);
        let alike = |count| SmallVec::from_elem(any(like), count);
        let varied = |fz: &mut Fuzzer, count| (0..count).map(|_| any(taste.vary_sign(fz, like))).collect();
        let index = |fz: &mut Fuzzer, lanes, bound| Some((taste.scalar(fz, Domain::Int)?.times(lanes), Some(bound)));
        let flat = like.times(like.lanes);
        let mut literals = Vec::new();
        let (result, operands) = match form {
            Form::Same(count) => (like, alike(count)),
            Form::SameUpToSign(count) => (taste.vary_sign(fz, like), varied(fz, count)),
            Form::Scale if like.is_int() => {
                let by = if fz.coin() { (like, Some(like.width)) } else { index(fz, like.lanes, like.width)? };
                (taste.vary_sign(fz, like), smallvec![any(like), by])
            }
            Form::Scale => (like, smallvec![any(like), any(taste.scalar(fz, Domain::Int)?.times(like.lanes))]),
            Form::Field(count) => {
                (like, alike(count).into_iter().chain([index(fz, 1, 33)?, index(fz, 1, 33)?]).collect())
            }
            Form::Count => (taste.scalar(fz, Domain::Int)?.times(like.lanes), alike(1)),
            Form::Test(count) => (Shape::BOOL.times(like.lanes), varied(fz, count)),
            Form::Reduce(count) => (like.scalar(), alike(count)),
            Form::Select => {
                let is_condition = like.sort == Sort::Bool && like.is_flat() && fz.coin();
                let result = if is_condition { taste.scalar(fz, Domain::Number)?.times(like.lanes) } else { like };
                let is_whole = fz.version() >= Version::V1_4 && (!result.is_flat() || fz.coin());
                let condition = Shape::BOOL.times(if is_whole { 1 } else { like.lanes });
                (result, smallvec![any(condition), any(result), any(result)])
            }
            Form::Convert(to) => {
                let scalar = taste.of_any_width(fz, to)?;
                (taste.vary_sign(fz, scalar).times(like.lanes), alike(1))
            }
            Form::Bitcast => {
                let scalar = taste.scalar(fz, Domain::Number)?;
                let lanes = Some(like.width * like.lanes / scalar.width).filter(|lanes| (1..=4).contains(lanes))?;
                (scalar.times(lanes), alike(1))
            }
            Form::Repack(from, to) => (taste.vary_sign(fz, to), smallvec![any(taste.vary_sign(fz, from))]),
            Form::Halves(count) => (like.within(Outer::Struct, 2), alike(count)),
            Form::TimesScalar => {
                let whole = match like.is_scalar() {
                    true => like.times(fz.between(2..=4)),
                    false => like,
                };
                let is_matrix = code == Code::Core(Op::MatrixTimesScalar) && whole.is_flat();
                let whole = if is_matrix { whole.within(Outer::Matrix, fz.between(2..=4)) } else { whole };
                (whole, smallvec![any(whole), any(like.scalar())])
            }
            Form::Product => {
                let (lanes, other) = (like.lanes.max(2), fz.between(2..=4));
                let parts = like.outer.map_or(fz.between(2..=4), |(_, count)| count.max(2));
                let (rows, inner, columns) = if fz.coin() { (lanes, parts, other) } else { (other, lanes, parts) };
                let [left, right, result] = code.product_shapes(like, rows, inner, columns);
                (result, smallvec![any(left), any(right)])
            }
            Form::Transpose => {
                let (rows, columns) =
                    (like.lanes.max(2), like.outer.map_or(fz.between(2..=4), |(_, count)| count.max(2)));
                let matrix = like.times(rows).within(Outer::Matrix, columns);
                (like.times(columns).within(Outer::Matrix, rows), smallvec![any(matrix)])
            }
            Form::Construct => {
                let whole = taste.composite_of(fz, flat)?;
                let (part, count) = whole.part()?;
                let mut parts: SmallVec<[_; 4]> = SmallVec::from_elem(any(part), count as usize);
                if whole.is_flat() {
                    parts.truncate((count - flat.lanes) as usize);
                    parts.insert(fz.below(parts.len() + 1), any(flat));
                }
                (whole, parts)
            }
            Form::Extract | Form::Insert => {
                let is_part = like.is_scalar() || form == Form::Insert && like.is_flat() && fz.roll(Chance(30));
                let whole = if is_part { taste.composite_of(fz, like)? } else { like };
                let mut part = whole;
                while let Some((inner, count)) = part.part().filter(|_| literals.is_empty() || fz.coin()) {
                    literals.push(fz.between(0..=count - 1));
                    part = inner;
                }
                if form == Form::Extract {
                    (part, smallvec![any(whole)])
                } else {
                    (whole, smallvec![any(part), any(whole)])
                }
            }
            Form::Shuffle => {
                let [other, result] = [0; 2].map(|_| if fz.coin() { flat } else { like.times(fz.between(2..=4)) });
                // Rules look for shuffles that leave one operand out, so the lanes are often from few.
                let most = flat.lanes + other.lanes - 1;
                let range = fz.pick(&[(0, most), (0, most), (0, flat.lanes - 1), (flat.lanes, most)])?;
                literals.extend((0..result.lanes).map(|_| fz.between(range.0..=range.1)));
                (result, if fz.coin() { smallvec![any(flat), any(other)] } else { smallvec![any(other), any(flat)] })
            }
            Form::ExtractDynamic => (like.scalar(), smallvec![any(like), index(fz, 1, like.lanes)?]),
            Form::InsertDynamic => (like, smallvec![any(like), any(like.scalar()), index(fz, 1, like.lanes)?]),
        };
        Some(Layout { result, operands, literals })
    }
}
