//! One instruction under examination: which rules apply to it, and the terms that they are written in.

use super::shape::{Pattern, Shape};
use super::{Verdict, Verifier};
use crate::grammar::{Class, Fit};
use crate::{Id, Inst, Module, Op, Type};
use spirv::Capability;

#[derive(Clone, Copy)]
pub(super) struct Site<'v> {
    pub verifier: &'v Verifier<'v>,
    pub module: &'v Module,
    pub inst: Inst,
    /// The opcode, or the operation of an `OpSpecConstantOp` or extended instruction with `ids` to match.
    pub op: Op,
    pub ty: Id,
    /// The operand words, literals included. A rule names them through [`Site::operands`].
    pub ids: &'v [Id],
}

impl<'v> Site<'v> {
    #[inline]
    pub fn new(verifier: &'v Verifier<'v>, inst: Inst) -> Self {
        let module = verifier.module;
        let ty = module.result_type(inst).unwrap_or_default();
        Site { verifier, module, inst, op: module.op(inst), ty, ids: module.ids(inst) }
    }

    #[inline]
    pub fn check(&self) -> Verdict {
        if !self.op.is_plain(self.ids.len()) && self.check_grammar()? != Fit::Known {
            return self.check_newer();
        }
        self.check_context()?;
        match self.check_operation() {
            Err(_) if self.involves_unknown() => {
                self.verifier.excuse(self.inst);
                Ok(())
            }
            Err(_) if self.involves_foreign_type() => Ok(()),
            verdict if self.gives_shape() => verdict,
            verdict => self.unless_lifted(verdict),
        }
    }

    #[inline]
    fn check_context(&self) -> Verdict {
        self.check_placement()?;
        self.check_references()?;
        self.check_result_type()
    }

    /// An instruction that the tables explain only in part, or not at all.
    #[cold]
    fn check_newer(&self) -> Verdict {
        self.verifier.excuse(self.inst);
        if !self.op.is_known() {
            return Ok(());
        }
        self.check_context()?;
        match self.op {
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => {
                let [set] = self.operands()?;
                self.defined_by(set, Op::ExtInstImport).map(drop)
            }
            _ if (self.gives_shape() || self.op == Op::Variable)
                && !self.involves_unknown()
                && !self.involves_foreign_type() =>
            {
                self.check_operation()
            }
            _ => Ok(()),
        }
    }

    /// Whether the analyses rely on its rules, so that they must hold whatever the module declares.
    fn gives_shape(&self) -> bool {
        matches!(self.op.class(), Class::ControlFlow | Class::Function | Class::ModeSetting | Class::Annotation)
    }

    #[inline]
    pub fn unless_lifted(&self, verdict: Verdict) -> Verdict {
        self.verifier.unless_lifted(self.inst, verdict)
    }

    /// Whether this instruction may rely on something newer to lift a rule that it breaks.
    pub fn is_lifted(&self) -> bool {
        self.verifier.unless_lifted(self.inst, Err(())).is_ok()
    }

    pub fn check_operation(&self) -> Verdict {
        match self.op.class() {
            Class::Memory => self.check_memory(),
            Class::Arithmetic => self.check_arithmetic(),
            Class::Bit => self.check_bits(),
            Class::RelationalAndLogical => self.check_relation(),
            Class::Conversion => self.check_conversion(),
            Class::Derivative => self.check_derivative(),
            Class::Composite => self.check_composite(),
            Class::ControlFlow | Class::Function => self.check_control(),
            Class::TypeDeclaration => self.check_type(),
            Class::ConstantCreation => self.check_constant(),
            Class::Annotation | Class::Debug => self.check_annotation(),
            Class::ModeSetting => self.check_mode(),
            Class::Extension => self.check_extension(),
            Class::Image => self.check_image(),
            Class::Atomic => self.check_atomic(),
            Class::NonUniform | Class::Group => self.check_subgroup(),
            _ => self.check_stage_operation(),
        }
    }

    /// Whether an operand or a type is defined by, or built on, an instruction that the tables do not explain.
    #[cold]
    fn involves_unknown(&self) -> bool {
        let verifier = self.verifier;
        let is_unknown = |id| verifier.is_opaque(id) || verifier.is_unknown_type(self.module.type_of(id).unwrap_or(id));
        self.module.may_hold_unknown()
            && (is_unknown(self.ty) || self.module.id_operands(self.inst).any(|(_, id)| is_unknown(id)))
    }

    /// Extensions give core instructions further rules for their own types, which are not modelled here.
    #[cold]
    fn involves_foreign_type(&self) -> bool {
        let is_foreign = |ty: Id| {
            let ty = self.pointee(ty).unwrap_or(ty);
            self.foreign_element(ty).is_some()
                || matches!(self.module.ty(ty), Type::Other(Op::TypeUntypedPointerKHR | Op::TypeBufferEXT))
        };
        let ids = self.module.id_operands(self.inst).map(|(_, id)| id);
        let is_foreign_operand = |id| self.module.type_of(id).is_some_and(is_foreign);
        let takes_values = !matches!(self.op.class(), Class::Extension | Class::Function | Class::ControlFlow);
        let is_value = |id| self.module.type_of(id).is_some();
        let is_plausible = !takes_values || self.op == Op::SpecConstantOp || ids.clone().all(is_value);
        is_plausible && (is_foreign(self.ty) || ids.clone().any(is_foreign_operand))
    }

    /// The element type of a composite that an extension defines.
    pub fn foreign_element(&self, ty: Id) -> Option<Id> {
        let inst = self.module.def(ty)?;
        let is_composite = matches!(
            self.module.ty(ty),
            Type::Other(
                Op::TypeCooperativeMatrixKHR
                    | Op::TypeCooperativeMatrixNV
                    | Op::TypeVector
                    | Op::TypeVectorIdEXT
                    | Op::TypeTensorARM
                    | Op::TypeNodePayloadArrayAMDX
            )
        );
        self.module.ids(inst).first().copied().filter(|_| is_composite)
    }

    #[inline]
    pub fn has(&self, capability: Capability) -> bool {
        self.module.has_capability(capability)
    }

    /// The first operands, as in `let [vector, Id(literal)] = self.operands()?`.
    #[inline]
    pub fn operands<const N: usize>(&self) -> Verdict<[Id; N]> {
        self.operands_and_rest().map(|(first, _)| first)
    }

    #[inline]
    pub fn operands_and_rest<const N: usize>(&self) -> Verdict<([Id; N], &'v [Id])> {
        let Some((&first, rest)) = self.ids.split_first_chunk() else { refuse!("an operand is missing") };
        Ok((first, rest))
    }

    /// [`Id::NONE`] if it has none.
    #[inline]
    pub fn type_of(&self, id: Id) -> Id {
        self.module.type_of(id).unwrap_or_default()
    }

    #[inline]
    pub fn shape(&self, ty: Id) -> Shape {
        Shape::of(self.module, ty)
    }

    pub fn pointee(&self, ty: Id) -> Option<Id> {
        if let Type::Pointer { pointee, .. } = self.module.ty(ty) { Some(pointee) } else { None }
    }

    /// The value of an integer `OpConstant`, sign-extended if its type is signed.
    pub fn integer(&self, id: Id) -> Option<i128> {
        let Type::Int { width, signed } = self.module.ty_of(id) else { return None };
        let bits = i128::from(self.module.constant_bits(id)?);
        Some(if signed && bits >> (width - 1) == 1 { bits - (1 << width) } else { bits })
    }

    /// The column type, and the number of columns.
    pub fn matrix(&self, ty: Id, subject: impl std::fmt::Display) -> Verdict<(Id, u32)> {
        let Type::Matrix { column, count } = self.module.ty(ty) else { refuse!("{subject} must be a matrix") };
        Ok((column, count))
    }

    pub fn result(&self, pattern: Pattern) -> Verdict<Shape> {
        let shape = self.shape(self.ty);
        require!(shape.is(pattern), "the result must be {pattern}");
        Ok(shape)
    }

    #[inline]
    pub fn result_is(&self, ty: Id) -> Verdict {
        require!(self.ty == ty, "the result type must be {ty}");
        Ok(())
    }

    /// The two members of a struct result.
    pub fn result_pair(&self) -> Verdict<[Id; 2]> {
        let Type::Struct { members: &[first, second] } = self.module.ty(self.ty) else {
            refuse!("the result must be a struct of two members")
        };
        Ok([first, second])
    }

    pub fn value(&self, id: Id, pattern: Pattern) -> Verdict<Shape> {
        let shape = self.shape(self.type_of(id));
        require!(shape.is(pattern), "{id} must be {pattern}");
        Ok(shape)
    }

    pub fn values(&self, ids: &[Id], pattern: Pattern) -> Verdict {
        ids.iter().try_for_each(|&id| self.value(id, pattern).map(drop))
    }

    #[inline]
    pub fn value_is(&self, id: Id, ty: Id) -> Verdict {
        require!(self.type_of(id) == ty, "{id} must be a value of type {ty}");
        Ok(())
    }

    #[inline]
    pub fn values_are(&self, ids: &[Id], ty: Id) -> Verdict {
        ids.iter().try_for_each(|&id| self.value_is(id, ty))
    }

    /// The instruction that defines `id`, which must have this opcode.
    #[inline]
    pub fn defined_by(&self, id: Id, op: Op) -> Verdict<Inst> {
        let Some(inst) = self.module.def_if(id, op) else { refuse!("{id} must be the result of an {op}") };
        Ok(inst)
    }

    pub fn constant(&self, id: Id) -> Verdict {
        require!(self.module.op_of(id).is_constant(), "{id} must be a constant");
        Ok(())
    }
}
