//! Matrices as values.

use pipeline::scalar::from_f64;
use spirv::GlslStd450Op as Glsl;

use super::estimate::{Estimate, HALF, digits};
use super::formulas::{minor, sum};
use super::leaves::Domain;
use super::operations::Code;
use super::sheet::Sheet;
use crate::Construct;
use crate::operands::Source;
use crate::prelude::*;

/// The type of a matrix. A vector or a scalar has one column.
#[derive(Clone, Copy)]
struct Size {
    column: Num,
    columns: u32,
}

/// A matrix, a vector or a scalar, with the tracks of one column after another.
struct Matrix {
    value: Value,
    size: Size,
    tracks: Vec<Track>,
}

impl From<Val> for Matrix {
    fn from(val: Val) -> Matrix {
        Matrix { value: val.value, size: Size::of(val.num, 1), tracks: val.lanes.into_vec() }
    }
}

impl Size {
    fn of(column: Num, columns: u32) -> Size {
        Size { column, columns }
    }

    fn rows(self) -> usize {
        self.column.lanes as usize
    }

    fn ty(self, g: &mut Generator) -> Ty {
        let column = g.ty_of(self.column);
        if self.columns == 1 { column } else { g.ty(Shape::Matrix(column, self.columns)) }
    }
}

type Maker = (Construct, u32, fn(&mut Generator, Size, u32) -> Option<Matrix>);

const MAKERS: [Maker; 8] = [
    ("matrices from columns", 3, |g, size, _| Some(from_columns(g, size))),
    ("constant matrices", 2, |g, size, _| Some(constant(g, size))),
    ("OpTranspose", 3, transposed),
    ("OpMatrixTimesScalar", 2, scaled),
    ("OpMatrixTimesMatrix", 3, product),
    ("OpOuterProduct", 2, outer_product),
    ("insertions in matrices", 2, inserted),
    ("MatrixInverse", 4, inverse),
];

const USES: [Form; 4] = [
    ("OpMatrixTimesVector", 3, times_vector),
    ("OpVectorTimesMatrix", 3, vector_times),
    ("Determinant", 1, determinant),
    ("extractions from matrices", 1, extracted),
];

pub(super) fn form(g: &mut Generator, num: Num) -> Option<Val> {
    (num.class == Class::Float).then(|| g.first_form(&USES, num))?
}

/// Outputs each column of one.
pub(super) fn statement(g: &mut Generator) -> Option<()> {
    let (width, lanes, columns) = (g.float_width(), side(g), side(g));
    let size = Size::of(Num { class: Class::Float, width, lanes }, if g.chance(40) { lanes } else { columns });
    let matrix = any(g, size, 2);
    for column in 0..size.columns {
        let column = column_of(g, &matrix, column);
        g.output(&column);
    }
    Some(())
}

fn side(g: &mut Generator) -> u32 {
    g.any(&[2, 2, 3, 3, 4])
}

fn any(g: &mut Generator, size: Size, depth: u32) -> Matrix {
    // Long products of halves overflow.
    let is_leaf = depth <= u32::from(size.column.width == 16) || g.is_spent();
    let makers = if is_leaf { &MAKERS[..2] } else { &MAKERS[..] };
    g.first_that(makers, |g, maker| maker.2(g, size, depth.saturating_sub(1))).unwrap_or_else(|| from_columns(g, size))
}

fn operand(g: &mut Generator, num: Num) -> Matrix {
    match num.width {
        16 => g.leaf_in(Domain::Angle, num, None).into(),
        _ if g.chance(25) => g.expr(num).into(),
        _ => g.leaf(num).into(),
    }
}

fn gather(g: &mut Generator, op: Op, size: Size, columns: Vec<Matrix>) -> Matrix {
    let (ty, values) = (size.ty(g), Vec::from_iter(columns.iter().map(|column| column.value)));
    let value = if op == Op::ConstantComposite { g.composite(ty, &values) } else { g.value(op, ty, &values) };
    Matrix { value, size, tracks: columns.into_iter().flat_map(|column| column.tracks).collect() }
}

fn from_columns(g: &mut Generator, size: Size) -> Matrix {
    let columns = (0..size.columns).map(|_| operand(g, size.column)).collect();
    gather(g, Op::CompositeConstruct, size, columns)
}

fn constant(g: &mut Generator, size: Size) -> Matrix {
    if g.sometimes("null matrices", 8) {
        let (ty, tracks) = (size.ty(g), vec![Track::of(0); size.rows() * size.columns as usize]);
        return Matrix { value: g.declare_once(Op::ConstantNull, ty, ()), size, tracks };
    }
    let (one, any) = (Domain::Literal(1.0), Domain::Angle);
    let (zero, bit) = (Domain::Literal(0.0), Domain::ZeroOrOne);
    let (diagonal, rest) = g.any(&[(one, zero), (any, zero), (bit, bit), (any, any), (any, any)]);
    let column = |column| {
        let element = |row| if row == column { diagonal } else { rest }.draw(&mut g.rng, size.column, None);
        let bits = Vec::from_iter((0..size.column.lanes).map(element));
        g.spelt_constant(size.column, &bits).into()
    };
    let columns = (0..size.columns).map(column).collect();
    gather(g, Op::ConstantComposite, size, columns)
}

/// Emits an instruction that is defined for these operands. `rule` gives each scalar, by its column and row.
fn compute(
    g: &mut Generator,
    code: Code,
    size: Size,
    operands: &[&Matrix],
    rule: impl Fn([&[Estimate]; 3], usize, usize) -> Estimate,
) -> Matrix {
    let (rows, width) = (size.rows(), size.column.width);
    let sheets = Vec::from_iter(operands.iter().map(|it| g.sheet_of(it.size.column, &it.tracks)));
    let work_out = |g: &Generator, digits| {
        let sheets = Vec::from_iter(sheets.iter().map(|sheet| (sheet, Some(digits))));
        g.work_out(&sheets, rows * size.columns as usize, |all, at| rule(all, at / rows, at % rows))
    };
    let is_known = !sheets.iter().any(Sheet::is_opaque);
    let relaxed = (width == 32 && is_known && g.sometimes("RelaxedPrecision", 6)).then(|| work_out(g, HALF)).flatten();
    let (is_relaxed, ty) = (relaxed.is_some(), size.ty(g));
    let sheet: Sheet = relaxed.or_else(|| work_out(g, digits(width))).unwrap_or_default();
    let values = Vec::from_iter(operands.iter().map(|it| it.value));
    let value = match code {
        Code::Core(op) => g.value(op, ty, &values),
        Code::Extended(op) | Code::Part(op, _) => {
            let set = g.import("GLSL.std.450");
            g.value(Op::ExtInst, ty, (set, op as u32, &values))
        }
    };
    if is_relaxed {
        g.decorate(value, Decoration::RelaxedPrecision, ());
    }
    let hints = g.draw_hints();
    g.hint(hints, code, value);
    let tracks = g.tracks_of(size.column.with_lanes(size.column.lanes * size.columns), &sheet).into_vec();
    Matrix { value, size, tracks }
}

/// Every product is one of two matrices, where a vector is one row or one column. `rows` are those of `left`.
fn multiply(g: &mut Generator, op: Op, size: Size, [left, right]: [&Matrix; 2], rows: usize) -> Matrix {
    let (inner, height) = (left.tracks.len() / rows, size.rows());
    compute(g, Code::Core(op), size, &[left, right], |[left, right, _], column, row| {
        let at = column * height + row;
        sum((0..inner).map(|k| left[k * rows + at % rows] * right[at / rows * inner + k]))
    })
}

fn transposed(g: &mut Generator, size: Size, depth: u32) -> Option<Matrix> {
    let of = any(g, Size::of(size.column.with_lanes(size.columns), size.column.lanes), depth);
    Some(transpose(g, &of))
}

fn transpose(g: &mut Generator, of: &Matrix) -> Matrix {
    let size = Size::of(of.size.column.with_lanes(of.size.columns), of.size.column.lanes);
    let track = |at: usize| of.tracks[at % size.rows() * of.size.rows() + at / size.rows()].clone();
    let ty = size.ty(g);
    Matrix { value: g.value(Op::Transpose, ty, of.value), size, tracks: (0..of.tracks.len()).map(track).collect() }
}

fn scaled(g: &mut Generator, size: Size, depth: u32) -> Option<Matrix> {
    let (matrix, factor) = (any(g, size, depth), operand(g, size.column.scalar()));
    Some(compute(
        g,
        Code::Core(Op::MatrixTimesScalar),
        size,
        &[&matrix, &factor],
        |[matrix, factor, _], column, row| matrix[column * size.rows() + row] * factor[0],
    ))
}

fn product(g: &mut Generator, size: Size, depth: u32) -> Option<Matrix> {
    let inner = side(g);
    let left = any(g, Size::of(size.column, inner), depth);
    let right = match size.columns == size.column.lanes && g.chance(25) {
        true => transpose(g, &left),
        false => any(g, Size::of(size.column.with_lanes(inner), size.columns), depth.saturating_sub(1)),
    };
    Some(multiply(g, Op::MatrixTimesMatrix, size, [&left, &right], size.rows()))
}

fn outer_product(g: &mut Generator, size: Size, _: u32) -> Option<Matrix> {
    let (column, row) = (operand(g, size.column), operand(g, size.column.with_lanes(size.columns)));
    Some(multiply(g, Op::OuterProduct, size, [&column, &row], size.rows()))
}

fn inserted(g: &mut Generator, size: Size, depth: u32) -> Option<Matrix> {
    let Matrix { value, mut tracks, .. } = any(g, size, depth);
    let (column, row) = (g.below(size.columns), g.chance(50).then(|| g.below(size.column.lanes)));
    let part = operand(g, if row.is_some() { size.column.scalar() } else { size.column });
    let first = (column * size.column.lanes + row.unwrap_or(0)) as usize;
    tracks[first..][..part.tracks.len()].clone_from_slice(&part.tracks);
    Some(Matrix { value: g.value(Op::CompositeInsert, value.ty, (part.value, value, column, row)), size, tracks })
}

/// In each column and each row, one element outweighs the rest. So it is far from singular.
fn invertible(g: &mut Generator, size: Size) -> Matrix {
    let (source, shift, num) = (g.any_source(), g.below(size.columns), size.column);
    let count = if source == Source::Varying { g.stage.invocations } else { 1 };
    let column = |column: u32| {
        let lane = |row| {
            let sizes =
                if row == (column + shift) % size.columns { [-5.0, -4.0, 4.0, 4.5] } else { [-1.0, 0.0, 0.5, 1.0] };
            Track::Exact((0..count).map(|_| from_f64(g.any(&sizes), num.width)).collect())
        };
        let lanes = (0..num.lanes).map(lane).collect();
        g.place(source, num, lanes).into()
    };
    let columns = (0..size.columns).map(column).collect();
    gather(g, if source == Source::Constant { Op::ConstantComposite } else { Op::CompositeConstruct }, size, columns)
}

fn inverse(g: &mut Generator, size: Size, _: u32) -> Option<Matrix> {
    (size.columns == size.column.lanes).then_some(())?;
    let matrix = invertible(g, size);
    let matrix = if g.chance(25) { transpose(g, &matrix) } else { matrix };
    Some(compute(g, Code::Extended(Glsl::MatrixInverse), size, &[&matrix], |[matrix, ..], column, row| {
        let quotient = minor(matrix, size.rows(), 1 << row, 1 << column) / minor(matrix, size.rows(), 0, 0);
        if (column + row) % 2 == 0 { quotient } else { -quotient }.widened(1.0, 0.0)
    }))
}

fn offered(g: &mut Generator, Matrix { value, size, tracks }: Matrix) -> Val {
    g.offer(Val { value, num: size.column, lanes: tracks.into() })
}

fn times_vector(g: &mut Generator, num: Num) -> Option<Val> {
    let inner = (num.lanes > 1).then(|| side(g))?;
    let (matrix, vector) = (any(g, Size::of(num, inner), g.depth.min(1)), operand(g, num.with_lanes(inner)));
    let product = multiply(g, Op::MatrixTimesVector, Size::of(num, 1), [&matrix, &vector], num.lanes as usize);
    Some(offered(g, product))
}

fn vector_times(g: &mut Generator, num: Num) -> Option<Val> {
    let column = (num.lanes > 1).then(|| num.with_lanes(side(g)))?;
    let (vector, matrix) = (operand(g, column), any(g, Size::of(column, num.lanes), g.depth.min(1)));
    let product = multiply(g, Op::VectorTimesMatrix, Size::of(num, 1), [&vector, &matrix], 1);
    Some(offered(g, product))
}

/// Vulkan gives it no precision, so it is never exact.
fn determinant(g: &mut Generator, num: Num) -> Option<Val> {
    let side = (num.lanes == 1).then(|| side(g))?;
    let matrix = any(g, Size::of(num.with_lanes(side), side), g.depth.min(1));
    let result = compute(g, Code::Extended(Glsl::Determinant), Size::of(num, 1), &[&matrix], |[matrix, ..], _, _| {
        minor(matrix, side as usize, 0, 0).widened(1.0, 0.0)
    });
    Some(offered(g, result))
}

fn column_of(g: &mut Generator, matrix: &Matrix, column: u32) -> Val {
    let lanes = matrix.tracks[column as usize * matrix.size.rows()..][..matrix.size.rows()].into();
    g.emit(Op::CompositeExtract, matrix.size.column, (matrix.value, column), lanes)
}

fn extracted(g: &mut Generator, num: Num) -> Option<Val> {
    let size = Size::of(num.with_lanes(if num.lanes > 1 { num.lanes } else { side(g) }), side(g));
    let (matrix, column, row) = (any(g, size, 1), g.below(size.columns), g.below(size.column.lanes));
    if num.lanes > 1 {
        return Some(column_of(g, &matrix, column));
    }
    let lanes = matrix.tracks[(column * size.column.lanes + row) as usize..][..1].into();
    Some(g.emit(Op::CompositeExtract, num, (matrix.value, column, row), lanes))
}
