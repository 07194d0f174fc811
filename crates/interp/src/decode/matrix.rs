//! Cooperative matrices.
//!
//! Each invocation holds the whole of a matrix, which is one of the ways that a driver may spread it. Whatever would
//! show the way is unknown: the length, a component that is read, and a matrix with a component that was written.

use super::emit::Nums;
use super::memory::MemoryOperands;
use super::{Decoder, Refusal, Result, Value};
use crate::code::{Collective, MatrixOp, MulAdd, Num, Transfer};
use crate::value::float::FloatOp;
use ir::grammar::Class;
use ir::{Id, Op};
use pipeline::types::{Kind, Shape, Type};
use spirv::{CooperativeMatrixLayout, CooperativeMatrixOperands};

/// The most that a row or a column must be aligned to, in bytes.
const LINE_ALIGNMENT: u32 = 16;

/// How many moved scalars a step for one component costs as much fuel as.
const COMPONENT_COST: u32 = 16;

/// Whether an instruction may work on all the components of a cooperative matrix.
pub(super) fn takes_matrices(op: Op) -> bool {
    op.class() == Class::Conversion
        || matches!(op, Op::CooperativeMatrixStoreKHR | Op::CooperativeMatrixMulAddKHR | Op::MatrixTimesScalar)
        || matches!(op, Op::FNegate | Op::FAdd | Op::FSub | Op::FMul | Op::FDiv)
        || matches!(op, Op::SNegate | Op::IAdd | Op::ISub | Op::IMul | Op::SDiv | Op::UDiv)
}

impl Decoder<'_> {
    /// Does what an instruction needs for the matrices in it, and says whether that was all of it.
    pub(super) fn cooperative(&mut self) -> Result<bool> {
        let makes_one = self.result_type().is_ok_and(|ty| ty.cooperative().is_some());
        match (self.inst.op, self.inst.op.class()) {
            (Op::CooperativeMatrixLoadKHR, _) => self.load_matrix()?,
            (Op::CooperativeMatrixStoreKHR, _) => self.store_matrix()?,
            (Op::CooperativeMatrixMulAddKHR, _) => self.multiply_matrices()?,
            (Op::CooperativeMatrixLengthKHR, _) => {
                let [matrix_type] = self.operands()?;
                let length = self.literal(self.ty(matrix_type)?.cells.into(), 32);
                let length = self.unary(FloatOp::Forget, length);
                self.define_nums(&[length])?;
            }
            (Op::CompositeExtract | Op::CompositeInsert, _) => return self.component(),
            (Op::CompositeConstruct | Op::CompositeConstructReplicateEXT, _) if makes_one => {
                self.together(MatrixOp::Meet)?;
                self.replicate()?;
            }
            (_, Class::Arithmetic | Class::Conversion) if makes_one => {
                self.pay_for(&*self.result_type()?)?;
                return self.together(MatrixOp::Meet).map(|()| false);
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// For a step on each component.
    fn pay_for(&mut self, matrix: &Type) -> Result<()> {
        self.moved = self.moved.saturating_add(COMPONENT_COST * matrix.cells);
        self.visit(matrix)
    }

    fn together(&mut self, op: MatrixOp) -> Result<()> {
        if !self.interface.has_workgroups() {
            return Err(Refusal("cooperative matrices in a stage without workgroups".into()));
        }
        self.emit_collective(Collective::Matrix(op));
        Ok(())
    }

    /// Extracts or inserts, if the path ends inside a matrix.
    fn component(&mut self) -> Result<bool> {
        let (inserted, whole, path, index) = match (self.inst.op, self.inst.operands) {
            (Op::CompositeInsert, &[new, whole, ref path @ .., index]) => (Some(Id(new)), Id(whole), path, index),
            (Op::CompositeExtract, &[whole, ref path @ .., index]) => (None, Id(whole), path, index),
            _ => return Ok(false),
        };
        let matrix = self.definition(whole)?.ty.part(path);
        let Some((matrix, first)) = matrix.filter(|(ty, _)| ty.cooperative().is_some()) else { return Ok(false) };
        let (whole, (_, width)) = (self.value(whole)?, self.bits_of(&matrix)?);
        if index >= matrix.cells {
            self.out_of_bounds()?;
        } else if let Some(new) = inserted {
            self.pay_for(&matrix)?;
            let (new, reg) = (self.num(new)?, self.copied(whole.reg, whole.ty.cells)?);
            self.copy(reg + first + index, new.reg, 1);
            let forget = |at| self.unary(FloatOp::Forget, Num { reg: reg + first + at, width });
            let components: Nums = (0..matrix.cells).map(forget).collect();
            let components = self.gathered(&components)?;
            self.copy(reg + first, components, matrix.cells);
            self.define(reg)?;
        } else {
            let component = self.unary(FloatOp::Forget, Num { reg: whole.reg + first + index, width });
            self.define_nums(&[component])?;
        }
        Ok(true)
    }

    /// A matrix's move from or to the pointer, with room for its lines. Also gives the index of each component in the
    /// order of memory.
    fn transfer(
        &mut self,
        ty: &Type,
        [pointer, layout, stride]: [Id; 3],
        optional: &[u32],
    ) -> Result<(Transfer, Vec<usize>)> {
        let ([rows, columns], (kind, width)) = ty.cooperative().zip(ty.scalar()).ok_or_else(|| self.odd())?;
        self.pay_for(ty)?;
        let (lines, length, across, along) = match CooperativeMatrixLayout::from_u32(self.declarations.number(layout)?)
        {
            Some(CooperativeMatrixLayout::RowMajorKHR) => (rows, columns, columns, 1),
            Some(CooperativeMatrixLayout::ColumnMajorKHR) => (columns, rows, 1, columns),
            _ => return Err(Refusal("a vendor's layout of a cooperative matrix".into())),
        };
        let order = (0..lines).flat_map(|line| (0..length).map(move |at| (line * across + at * along) as usize));
        let (pointer, stride, options) = (self.value(pointer)?, self.num(stride)?, MemoryOperands::of(optional));
        let is_explicit = pointer.ty.class().is_some_and(|class| self.is_explicit(class));
        // The stride counts in what the pointer leads to, or in bytes.
        let (count, held) = match self.declarations.pointee(&pointer.ty).transpose()? {
            None if is_explicit => (1, 8),
            Some(pointee) if matches!(pointee.shape, Shape::Scalar(_, 8..) | Shape::Vector(_, 2 | 4)) => {
                (pointee.cells, self.bits_of(pointee)?.1.max(8))
            }
            _ => return Err(self.odd()),
        };
        // Memory without an explicit layout is read as its own scalars.
        let moved = if is_explicit { width } else { held };
        let (bytes, line_bytes) = (u32::from(moved / 8), length * u32::from(width / 8));
        self.ensure(line_bytes.is_multiple_of(bytes))?;
        let (scale, per_line) = (if is_explicit { 1 } else { bytes }, line_bytes / bytes);
        let Value { reg, pointee, .. } = self.resolved(pointer, options.alignment)?;
        let volatile = options.volatile || pointee.volatile;
        self.code.has_volatile |= volatile;
        self.code.has_narrow_fields |= is_explicit && width < 32;
        let transfer = Transfer {
            is_store: self.inst.op == Op::CooperativeMatrixStoreKHR,
            pointer: reg,
            root: pointee.root,
            volatile,
            value: Num { reg: self.allocate(lines * per_line)?, width: moved },
            keeps_every_bit: kind != Kind::Float
                || moved != width
                || self.interface.preserved_widths.contains(&width.into()),
            lines,
            per_line,
            step: bytes / scale,
            stride: stride.reg,
            unit: count * u32::from(held / 8) / scale,
            alignment: (line_bytes.min(LINE_ALIGNMENT) / scale).max(1),
        };
        self.relaxed |= pointee.relaxed;
        Ok((transfer, order.collect()))
    }

    fn load_matrix(&mut self) -> Result<()> {
        let (ty, ([pointer, layout, stride], optional)) = (self.result_type()?, self.operands_and_rest()?);
        let (transfer @ Transfer { value, lines, per_line, .. }, order) =
            self.transfer(&ty, [pointer, layout, stride], optional)?;
        self.together(MatrixOp::Transfer(transfer))?;
        let loaded: Nums = (0..lines * per_line).map(|index| Num { reg: value.reg + index, ..value }).collect();
        let loaded = self.repacked(&loaded, self.bits_of(&ty)?.1);
        let mut components = loaded.clone();
        order.into_iter().zip(loaded).for_each(|(index, component)| components[index] = component);
        let reg = self.gathered(&components)?;
        let reg = self.probe_load(pointer, reg, &ty)?;
        self.define(reg)
    }

    fn store_matrix(&mut self) -> Result<()> {
        let ([pointer, matrix, layout, stride], optional) = self.operands_and_rest()?;
        let ty = self.definition(matrix)?.ty.clone();
        let (transfer, order) = self.transfer(&ty, [pointer, layout, stride], optional)?;
        let components = self.relaxed_nums(matrix)?;
        let mut ordered: Nums = order.into_iter().map(|index| components[index]).collect();
        if ty.float().is_some_and(|width| width != transfer.value.width) {
            ordered = ordered.into_iter().map(|component| self.unary(FloatOp::Move, component)).collect();
        }
        let stored = self.repacked(&ordered, transfer.value.width);
        let value = Num { reg: self.gathered(&stored)?, ..transfer.value };
        self.together(MatrixOp::Transfer(Transfer { value, ..transfer }))
    }

    fn multiply_matrices(&mut self) -> Result<()> {
        let (ty, ([a, b, c], optional)) = (self.result_type()?, self.operands_and_rest()?);
        let (a, b, c) = (self.relaxed_value(a)?, self.relaxed_value(b)?, self.relaxed_value(c)?);
        let ([m, n], [_, k]) = ty.cooperative().zip(a.ty.cooperative()).ok_or_else(|| self.odd())?;
        self.ensure([&a, &b, &c].map(|each| each.ty.cooperative()) == [[m, k], [k, n], [m, n]].map(Some))?;
        let is_float = ty.float().is_some();
        let fits = |ty: &Type| ty.float().is_some() == is_float && ty.float() != Some(64);
        if ![&ty, &a.ty, &b.ty, &c.ty].into_iter().all(|ty| fits(ty)) {
            return Err(Refusal("a product of cooperative matrices of doubles, or of floats and integers".into()));
        }
        let operands = [self.nums_of(&a)?[0], self.nums_of(&b)?[0], self.nums_of(&c)?[0]];
        let to = Num { reg: self.allocate(ty.cells)?, width: self.bits_of(&ty)?.1 };
        let flags = CooperativeMatrixOperands::from_bits_retain(optional.first().copied().unwrap_or(0));
        self.together(MatrixOp::MulAdd(MulAdd { to, operands, sizes: [m, n, k], is_float, flags }))?;
        self.define(to.reg)
    }
}
