//! Vulkan asks no more precision of these operations than their expansions have, in any order. So an expansion
//! gives no result that the original could not.

use smallvec::SmallVec;

use crate::rules::sequence::Sequence;
use crate::steps::prelude::*;

message! {
    pub struct ReplaceLinearAlgebraInstruction {
        1 => fresh_ids: Vec<Fresh>,
        2 => instruction_descriptor: InstructionDescriptor,
    }
}

const OPS: [Op; 8] = [
    Op::Transpose,
    Op::VectorTimesScalar,
    Op::MatrixTimesScalar,
    Op::VectorTimesMatrix,
    Op::MatrixTimesVector,
    Op::MatrixTimesMatrix,
    Op::OuterProduct,
    Op::Dot,
];

type Parts = SmallVec<[Id; 4]>;

/// A float, or a vector or matrix of floats. A vector is a single column.
#[derive(Clone, Copy)]
struct Value {
    id: Id,
    scalar_type: Id,
    column_type: Id,
    columns: u32,
    rows: u32,
}

impl Value {
    /// Kernels have the longest vectors.
    const MAX_ROWS: u32 = 16;

    fn of(cx: &Context, id: Id) -> Option<Value> {
        let ty = cx.type_of(id)?;
        let (column_type, columns) = match cx.ty(ty) {
            Type::Matrix { column, count } => (column, count),
            _ => (ty, 1),
        };
        let (scalar_type, rows) = cx.lanes(column_type);
        let is_plain = matches!(cx.ty(scalar_type), Type::Float { encoded: false, .. });
        (is_plain && rows.max(columns) <= Value::MAX_ROWS).then_some(Value {
            id,
            scalar_type,
            column_type,
            columns,
            rows,
        })
    }
}

pub struct Operation {
    inst: Inst,
    op: Op,
    result: Value,
    left: Value,
    /// The same as `left` in a transposition.
    right: Value,
}

impl Operation {
    fn of(cx: &Context, inst: Inst) -> Option<Operation> {
        let operands = cx.ids(inst);
        let (left, right) = (Value::of(cx, *operands.first()?)?, Value::of(cx, *operands.last()?)?);
        let result = Value::of(cx, cx.result(inst)?)?;
        (left.rows > 1 && left.scalar_type == result.scalar_type).then_some(Operation {
            inst,
            op: cx.op(inst),
            result,
            left,
            right,
        })
    }

    fn ids_needed(&self) -> usize {
        let (columns, rows, right) = (self.left.columns, self.left.rows, self.right);
        let count = match self.op {
            Op::Transpose => rows * (2 * columns + 1),
            Op::VectorTimesScalar => 2 * rows,
            Op::MatrixTimesScalar => 2 * columns * (rows + 1),
            Op::VectorTimesMatrix => rows * (3 * right.columns + 1),
            Op::MatrixTimesVector => 3 * columns * rows + 2 * columns - rows,
            Op::MatrixTimesMatrix => right.columns * (2 + rows * (5 * columns - 1)),
            Op::OuterProduct => 2 * right.rows * (rows + 1),
            _ => 4 * rows - 2,
        };
        count as usize
    }

    /// Adds all but the last instruction of the expansion, and gives the operands of that one.
    fn expand(&self, code: &mut Expansion) -> Parts {
        let Operation { left, right, .. } = *self;
        match self.op {
            Op::Transpose => each(left.rows, |row| {
                let elements = each(left.columns, |column| code.element(left, column, row));
                code.build_column(&elements)
            }),
            Op::VectorTimesScalar => code.scaled(left.id, left.rows, right.id),
            Op::MatrixTimesScalar => each(left.columns, |column| {
                let column = code.column(left, column);
                let products = code.scaled(column, left.rows, right.id);
                code.build_column(&products)
            }),
            Op::VectorTimesMatrix => {
                let lanes = each(left.rows, |row| code.lane(left.id, row));
                each(right.columns, |column| {
                    let column = code.column(right, column);
                    code.sum(left.rows, |code, row| [lanes[row as usize], code.lane(column, row)])
                })
            }
            Op::MatrixTimesVector => {
                let columns = each(left.columns, |column| code.column(left, column));
                let lanes = each(left.columns, |column| code.lane(right.id, column));
                each(left.rows, |row| {
                    code.sum(left.columns, |code, k| [code.lane(columns[k as usize], row), lanes[k as usize]])
                })
            }
            Op::MatrixTimesMatrix => each(right.columns, |column| {
                let column = code.column(right, column);
                let elements = each(left.rows, |row| {
                    code.sum(left.columns, |code, k| [code.element(left, k, row), code.lane(column, k)])
                });
                code.build_column(&elements)
            }),
            Op::OuterProduct => each(right.rows, |column| {
                let factor = code.lane(right.id, column);
                let products = code.products(left.rows, |code, row| [factor, code.lane(left.id, row)]);
                code.build_column(&products)
            }),
            _ => code.all_but_last_sum(left.rows, |code, k| [code.lane(left.id, k), code.lane(right.id, k)])[..].into(),
        }
    }
}

fn each(count: u32, make: impl FnMut(u32) -> Id) -> Parts {
    (0..count).map(make).collect()
}

/// The new instructions. Equal extractions are not shared.
struct Expansion<'a> {
    code: Sequence<'a>,
    result: Value,
}

impl Expansion<'_> {
    fn lane(&mut self, vector: Id, index: u32) -> Id {
        self.code.add(Op::CompositeExtract, self.result.scalar_type, (vector, index))
    }

    fn column(&mut self, matrix: Value, index: u32) -> Id {
        self.code.add(Op::CompositeExtract, matrix.column_type, (matrix.id, index))
    }

    fn element(&mut self, matrix: Value, column: u32, row: u32) -> Id {
        let column = self.column(matrix, column);
        self.lane(column, row)
    }

    fn build_column(&mut self, elements: &[Id]) -> Id {
        self.code.add(Op::CompositeConstruct, self.result.column_type, elements)
    }

    fn products(&mut self, count: u32, mut factors: impl FnMut(&mut Self, u32) -> [Id; 2]) -> Parts {
        each(count, |index| {
            let factors = factors(self, index);
            self.code.add(Op::FMul, self.result.scalar_type, factors)
        })
    }

    fn scaled(&mut self, vector: Id, length: u32, factor: Id) -> Parts {
        self.products(length, |code, index| [code.lane(vector, index), factor])
    }

    fn all_but_last_sum(&mut self, count: u32, factors: impl FnMut(&mut Self, u32) -> [Id; 2]) -> [Id; 2] {
        let products = self.products(count, factors);
        self.code.join_all_but_last(Op::FAdd, self.result.scalar_type, &products)
    }

    fn sum(&mut self, count: u32, factors: impl FnMut(&mut Self, u32) -> [Id; 2]) -> Id {
        let last_terms = self.all_but_last_sum(count, factors);
        self.code.add(Op::FAdd, self.result.scalar_type, last_terms)
    }
}

impl Transformation for ReplaceLinearAlgebraInstruction {
    const KIND: Kind = Kind::new::<Self>(
        48,
        "replace_linear_algebra_instruction",
        "Expands a vector or matrix operation into scalar products and sums.",
    );

    type Plan = Operation;

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Operation> {
        let inst = cx.locate_op(self.instruction_descriptor, &OPS)?;
        let operation = Operation::of(cx, inst).or_refuse("the operands are not vectors or matrices of IEEE floats")?;
        cx.exactly_fresh(&self.fresh_ids, operation.ids_needed())?;
        let is_decorated = |kind| cx.has_decoration(operation.result.id, kind);
        hazards.when(
            operation.op != Op::Transpose
                && (is_decorated(Decoration::NoContraction) || is_decorated(Decoration::FPFastMathMode))
                && cx.inst_may_run(inst),
            "the new arithmetic lacks the NoContraction or FPFastMathMode of the original",
        );
        Ok(operation)
    }

    fn apply(&self, operation: Operation, cx: &mut Context) {
        let Operation { inst, result, .. } = operation;
        let code = Sequence::before(inst, &mut cx.module, &self.fresh_ids);
        let operands = operation.expand(&mut Expansion { code, result });
        let op = if operation.op == Op::Dot { Op::FAdd } else { Op::CompositeConstruct };
        cx.module.replace(inst, Instruction::value(op, cx.instruction(inst).ty, result.id, &operands[..]));
    }
}

pub(super) const PASS: Pass = Pass {
    name: "expand-linear-algebra",
    makes: &[&ReplaceLinearAlgebraInstruction::KIND],
    rate: 10..=90,
    follow_ups: &[],
    run: |fz, chance| {
        fz.for_each_instruction(
            chance,
            |op| OPS.contains(&op),
            |fz, inst| {
                let fresh_ids = fz.fresh_id_list(Operation::of(fz, inst)?.ids_needed());
                fz.apply(ReplaceLinearAlgebraInstruction { fresh_ids, instruction_descriptor: fz.describe(inst) })
            },
        );
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    /// Stores the last element of the result, which has the type and the path given.
    fn shader(instruction: &str, path: &str) -> String {
        let last = if path.is_empty() { "OpCopyObject" } else { "OpCompositeExtract" };
        format!(
            "%30 = OpTypeVector %7 2
             %31 = OpTypeVector %7 3
             %32 = OpTypeMatrix %31 2
             %33 = OpTypeMatrix %30 3
             %34 = OpTypeMatrix %31 3
             %35 = OpConstant %7 2
             %36 = OpConstant %7 3
             %37 = OpConstant %7 5
             %38 = OpConstantComposite %30 %35 %37
             %39 = OpConstantComposite %30 %37 %36
             %40 = OpConstantComposite %31 %35 %36 %37
             %41 = OpConstantComposite %31 %37 %35 %36
             %42 = OpConstantComposite %32 %40 %41
             %43 = OpConstantComposite %33 %38 %38 %39
             %20 = OpLabel
             %21 = {instruction}
             %22 = {last} %7 %21 {path}
             %23 = OpBitcast %5 %22
             %24 = OpAccessChain %18 %17 %10 %10
                   OpStore %24 %23
                   OpReturn"
        )
    }

    const DOT: &str = "OpDot %7 %40 %41";

    fn expand(op: Op, count: u32) -> ReplaceLinearAlgebraInstruction {
        ReplaceLinearAlgebraInstruction { fresh_ids: fresh_list(50..50 + count), instruction_descriptor: at(21, op) }
    }

    example!(ReplaceLinearAlgebraInstruction, Case::new(&shader("OpDot %7 %38 %39", "")).example(expand(Op::Dot, 6)));

    #[test]
    fn the_last_sum_of_a_dot_product_keeps_the_id() {
        let diff = "
            - %21 = OpDot %7 %40 %41
            + %50 = OpCompositeExtract %7 %40 0
            + %51 = OpCompositeExtract %7 %41 0
            + %52 = OpFMul %7 %50 %51
            + %53 = OpCompositeExtract %7 %40 1
            + %54 = OpCompositeExtract %7 %41 1
            + %55 = OpFMul %7 %53 %54
            + %56 = OpCompositeExtract %7 %40 2
            + %57 = OpCompositeExtract %7 %41 2
            + %58 = OpFMul %7 %56 %57
            + %59 = OpFAdd %7 %52 %55
            + %21 = OpFAdd %7 %58 %59";
        Case::new(&shader(DOT, "")).applies(expand(Op::Dot, 10), diff);
    }

    #[test]
    fn every_expansion_uses_all_its_ids_and_keeps_the_result() {
        for (op, instruction, path, count) in [
            (Op::Transpose, "OpTranspose %33 %42", "2 1", 15),
            (Op::VectorTimesScalar, "OpVectorTimesScalar %31 %40 %36", "2", 6),
            (Op::MatrixTimesScalar, "OpMatrixTimesScalar %32 %42 %36", "1 2", 16),
            (Op::VectorTimesMatrix, "OpVectorTimesMatrix %30 %40 %42", "1", 21),
            (Op::MatrixTimesVector, "OpMatrixTimesVector %31 %42 %38", "2", 19),
            (Op::MatrixTimesMatrix, "OpMatrixTimesMatrix %34 %42 %43", "2 2", 87),
            (Op::OuterProduct, "OpOuterProduct %32 %40 %39", "1 2", 16),
        ] {
            let after = Case::new(&shader(instruction, path)).then(expand(op, count));
            assert_eq!(after.cx.bound(), 50 + count, "{instruction}");
            assert_eq!(after.cx.op_of(Id(21)), Op::CompositeConstruct);
        }
    }

    #[test]
    fn refusals() {
        let case = Case::new(&shader(DOT, ""));
        case.refuses(expand(Op::Bitcast, 10), "wrong opcode");
        case.refuses(expand(Op::Transpose, 10), "no instruction fits");
        case.refuses(expand(Op::Dot, 9), "number of fresh ids");
        case.refuses(ReplaceLinearAlgebraInstruction { fresh_ids: vec![fresh(50); 10], ..expand(Op::Dot, 0) }, "twice");
    }

    #[test]
    fn a_precise_product_would_become_open_to_fusing() {
        let case = Case::new(&format!("OpDecorate %21 NoContraction\n{}", shader(DOT, "")));
        assert!(!case.warns(expand(Op::Dot, 10), "NoContraction").cx.is_decorated(Id(59)));
    }

    #[test]
    fn pass() {
        Case::new(&shader(DOT, "")).is_fuzzed_by(&PASS);
    }
}
