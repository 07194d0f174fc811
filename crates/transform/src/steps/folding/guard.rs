//! The check and the edit that all kinds of the family share.

use ir::build;
use smallvec::SmallVec;
use spirv::GlslStd450Op;

use super::evaluate::{Value, evaluate};
use super::operations::Code;
use super::real::Real;
use super::shape::{Shape, Sort};
use crate::recipe::{Draft, Emit, Goal, Ty};
use crate::steps::prelude::*;
use crate::wire::enumeration;

enumeration! {
    /// How a term is written.
    pub struct Manner {
        0 => PLAIN,
        /// As a specialisation constant, which has no `SpecId` and so keeps its value.
        1 => SPECIALISED,
        /// A leaf whose zero parts are `OpConstantNull`.
        2 => NULLS,
        /// A leaf that is computed from the step's source, so that a compiler does not know its value.
        3 => HIDDEN,
    }
}

message! {
    /// One instruction of an expression, or a leaf of it.
    pub struct Term {
        /// `OpConstant` for a leaf.
        1 => opcode: Opcode,
        /// For `OpExtInst`, the instruction's number in GLSL.std.450.
        2 => function: u32,
        3 => type_id: Id,
        /// The positions of earlier terms.
        4 => operands: Vec<u32>,
        /// An instruction's literals, or the scalars of a leaf. One of 64 bits takes two, the low one first.
        5 => literals: Vec<u32>,
        6 => manner: Manner,
    }
}

pub(super) const MAX_TERMS: usize = 48;

/// What a guarded operand becomes if the compiler gets the condition wrong.
const WRONG: u32 = 77;

pub(super) fn can_be_guarded(cx: &Context, ty: Id) -> bool {
    matches!(cx.ty(ty), Type::Int { width: 32, .. } | Type::Float { width: 32, encoded: false })
}

/// The operand becomes a selection between itself and a wrong value, on the last term.
pub(super) fn draft(d: &mut Draft, operand: IdUseDescriptor, source: Id, terms: &[Term]) -> Check<Goal> {
    let (cx, x) = (d.cx, d.data_operand(operand)?);
    require(can_be_guarded(cx, x.ty.0), "the operand is not a 32-bit number")?;
    require(cx.has_capability(Capability::Shader), "the module is not a shader")?;
    require(terms.len() <= MAX_TERMS, "there are too many terms")?;
    let mut writer = Writer { cx, code: d, ones: None, written: Vec::with_capacity(terms.len()) };
    if source != Id::NONE {
        let ty = cx.operand_type(source, x.site)?;
        let refusal = "the source is not a relevant 32-bit integer that is surely defined";
        cx.steadiness(source).check(refusal, &mut writer.code.hazards)?;
        writer.hide_one(build::Value { id: source, ty: Ty(ty) });
    }
    terms.iter().try_for_each(|term| writer.term(term))?;

    let last = writer.written.pop().filter(|last| last.value.shape == Shape::BOOL);
    let condition = last.or_refuse("the last term is not a bool")?;
    let wrong = if cx.op_of(x.ty.0) == Op::TypeFloat { (WRONG as f32).to_bits() } else { WRONG };
    let wrong = d.declare_once(Op::Constant, x.ty, wrong);
    let arms = if condition.value.scalars[0].bits() == Some(1) { [x.value, wrong] } else { [wrong, x.value] };
    Ok(Goal::Feeds(x, d.value(Op::Select, x.ty, (condition.id, arms))))
}

/// For an applied step with a source, whose ids begin with those of [`Writer::hide_one`].
pub(super) fn record_hidden_one(cx: &mut Context, ids: &[Fresh]) {
    if let &[_, Fresh(successor), _, _, _, Fresh(hidden), ..] = ids
        && let Some(&[_, one]) = cx.def(successor).map(|sum| cx.ids(sum))
    {
        cx.record_synonym(hidden, one);
    }
}

#[derive(Clone, Copy)]
struct Ones {
    hidden: build::Value,
    constant: build::Value,
    ty: Ty,
}

struct Written {
    id: Id,
    value: Value,
    is_constant: bool,
}

struct Writer<'d, 'a> {
    cx: &'a Context,
    code: &'d mut Draft<'a>,
    ones: Option<Ones>,
    written: Vec<Written>,
}

impl Writer<'_, '_> {
    /// `x * x - (x + 1) * (x - 1)`, which takes more algebra than compilers do.
    fn hide_one(&mut self, x: build::Value) {
        let ty = x.ty;
        let constant = self.code.declare_once(Op::Constant, ty, 1);
        let neighbours = [Op::IAdd, Op::ISub].map(|op| self.code.value(op, ty, [x, constant]));
        let products = [[x, x], neighbours].map(|factors| self.code.value(Op::IMul, ty, factors));
        self.ones = Some(Ones { hidden: self.code.value(Op::ISub, ty, products), constant, ty });
    }

    fn term(&mut self, term: &Term) -> Check {
        let shape = Shape::of(self.cx, term.type_id).or_refuse("a term has a type that expressions do not use")?;
        let written = match term.opcode.op() {
            Op::Constant => self.leaf(term, shape)?,
            Op::ExtInst => {
                let function = GlslStd450Op::from_u32(term.function).or_refuse("a function is unknown")?;
                self.operation(Code::Glsl(function), term, shape)?
            }
            op => self.operation(Code::Core(op), term, shape)?,
        };
        self.written.push(written);
        Ok(())
    }

    fn operation(&mut self, code: Code, term: &Term, shape: Shape) -> Check<Written> {
        let operands = term.operands.iter().map(|&position| self.written.get(position as usize));
        let operands: SmallVec<[&Written; 4]> =
            operands.collect::<Option<_>>().or_refuse("an operand is no earlier term")?;
        let values: SmallVec<[&Value; 4]> = operands.iter().map(|operand| &operand.value).collect();
        let value = evaluate(code, shape, &values, &term.literals, self.cx.version());
        let value = value.or_refuse("an instruction is invalid or undefined, or drivers may differ on it")?;
        let ids: SmallVec<[Id; 4]> = operands.iter().map(|operand| operand.id).collect();
        let (ty, words, is_constant) = (Ty(term.type_id), (&ids[..], &term.literals), term.manner != Manner::PLAIN);
        let may_be_constant = term.manner == Manner::SPECIALISED
            && code.is_specialisable(shape, ids.len(), self.cx.version())
            && operands.iter().all(|operand| operand.is_constant);
        require(!is_constant || may_be_constant, "an instruction cannot be written in that manner")?;
        let result = match code {
            Code::Core(Op::CompositeConstruct) if is_constant => {
                self.code.declare(Op::SpecConstantComposite, ty, words)
            }
            Code::Core(op) if is_constant => self.code.declare(Op::SpecConstantOp, ty, (u32::from(op.0), words)),
            Code::Core(op) => self.code.value(op, ty, words),
            Code::Glsl(function) => self.code.glsl(function, ty, words)?,
        };
        Ok(Written { id: result.id, value, is_constant })
    }

    fn leaf(&mut self, term: &Term, shape: Shape) -> Check<Written> {
        let join = |words: &[u32]| words.iter().rfold(0, |bits, &word| bits << 32 | u64::from(word)) & shape.mask();
        let bits: SmallVec<[u64; 4]> = term.literals.chunks(shape.width.div_ceil(32) as usize).map(join).collect();
        let value = Value::from_bits(shape, &bits).or_refuse("a leaf has the wrong length, or an unusual float")?;
        require(term.manner.0 <= Manner::HIDDEN.0, "a manner is unknown")?;
        Ok(Written { id: self.spell(shape, &bits, term.manner)?.id, value, is_constant: term.manner != Manner::HIDDEN })
    }

    fn type_of(&self, shape: Shape) -> Check<Ty> {
        shape.find(self.cx).map(Ty).or_refuse("a type is not declared")
    }

    fn spell(&mut self, shape: Shape, bits: &[u64], manner: Manner) -> Check<build::Value> {
        let ty = self.type_of(shape)?;
        if manner == Manner::NULLS && bits.iter().all(|&bits| bits == 0) {
            return Ok(self.code.declare_once(Op::ConstantNull, ty, ()));
        }
        let (plain, specialised, operands): (Op, Op, SmallVec<[u32; 4]>) = match (shape.part(), shape.sort) {
            (Some((part, _)), _) => {
                let parts =
                    bits.chunks(part.scalars()).map(|bits| self.spell(part, bits, manner).map(|part| part.id.0));
                (Op::ConstantComposite, Op::SpecConstantComposite, parts.collect::<Check<_>>()?)
            }
            _ if manner == Manner::HIDDEN => return self.hide(shape, ty, bits[0]),
            (_, Sort::Bool) if bits[0] == 0 => (Op::ConstantFalse, Op::SpecConstantFalse, SmallVec::new()),
            (_, Sort::Bool) => (Op::ConstantTrue, Op::SpecConstantTrue, SmallVec::new()),
            (_, sort) => {
                let extended = if sort == Sort::Signed { shape.signed(bits[0]) as u64 } else { bits[0] };
                (Op::Constant, Op::SpecConstant, words_of(shape, extended).collect())
            }
        };
        Ok(match manner {
            Manner::HIDDEN => self.code.value(Op::CompositeConstruct, ty, &operands[..]),
            Manner::SPECIALISED => self.code.declare(specialised, ty, &operands[..]),
            _ => self.code.declare_once(plain, ty, &operands[..]),
        })
    }

    /// Makes a scalar from the hidden one.
    fn hide(&mut self, shape: Shape, ty: Ty, bits: u64) -> Check<build::Value> {
        let one = self.ones.or_refuse("a leaf is hidden, but the step has no source")?;
        Ok(match shape.sort {
            Sort::Bool => {
                self.code.value(if bits == 0 { Op::INotEqual } else { Op::IEqual }, ty, [one.hidden, one.constant])
            }
            Sort::Float => {
                let real = Real::from_bits(bits, shape.width).or_refuse("a leaf has an unusual float")?;
                let flips = self.code.declare_once(Op::Constant, one.ty, Real::encode(real.value, 32) as u32 ^ 1);
                let word = self.code.value(Op::BitwiseXor, one.ty, [one.hidden, flips]);
                let single = self.code.value(Op::Bitcast, self.type_of(Shape::FLOAT)?, word);
                if shape.width == 32 { single } else { self.code.value(Op::FConvert, ty, single) }
            }
            sort => {
                let conversion = match sort {
                    _ if shape.width == 32 => Op::Bitcast,
                    Sort::Signed => Op::SConvert,
                    _ => Op::UConvert,
                };
                let converted = if ty == one.ty { one.hidden } else { self.code.value(conversion, ty, one.hidden) };
                let flips = self.spell(shape, &[bits ^ 1], Manner::PLAIN)?;
                self.code.value(Op::BitwiseXor, ty, [converted, flips])
            }
        })
    }
}

pub(super) fn words_of(shape: Shape, bits: u64) -> impl Iterator<Item = u32> {
    [bits as u32, (bits >> 32) as u32].into_iter().take(shape.width.div_ceil(32) as usize)
}
