//! Indices and conditions that are constant, though a compiler is unlikely to see it.

use crate::recipe::*;
use crate::steps::prelude::*;

/// A zero that is computed from a witness: any defined integer. Without one, plain constants are used.
#[derive(Clone, Copy)]
pub(super) struct Opaque(Option<Value>);

impl Opaque {
    pub const PLAIN: Opaque = Opaque(None);

    pub fn new(d: &mut Draft, witness: Id, site: Inst) -> Check<Opaque> {
        let Some(witness) = witness.given() else { return Ok(Opaque::PLAIN) };
        let ty = Ty(d.cx.operand_type(witness, site)?);
        d.cx.steadiness(witness)
            .check("the witness is not a relevant, surely defined 32-bit integer", &mut d.hazards)?;
        let (uint, six) = (d.ty(Shape::UINT), d.uint(6));
        let bits = if ty == uint { Value { id: witness, ty } } else { d.value(Op::Bitcast, uint, witness) };
        let count = d.value(Op::BitCount, uint, bits);
        Ok(Opaque(Some(d.value(Op::ShiftRightLogical, uint, [count, six]))))
    }

    pub fn uint(self, d: &mut Draft, word: u32) -> Value {
        let constant = d.uint(word);
        self.0.map_or(constant, |zero| d.value(Op::IAdd, zero.ty, [zero, constant]))
    }

    pub fn bool(self, d: &mut Draft, value: bool) -> Value {
        let ty = d.ty(Shape::Bool);
        let Some(zero) = self.0 else { return d.scalar(ty, value.into()) };
        let constant = d.uint(0);
        d.value(if value { Op::IEqual } else { Op::INotEqual }, ty, [zero, constant])
    }
}

/// Usually a computed value, if one is at hand, and else none.
pub(super) fn random_witness(fz: &mut Fuzzer, operand: IdUseDescriptor) -> Id {
    let site = fz.locate_use(operand).and_then(|at| fz.site_for(at)).ok().filter(|_| fz.below(4) != 0);
    let is_computed = |cx: &Context, id, _| !cx.is_global(id) && cx.is_steady_word(id);
    site.and_then(|site| fz.sample_value(site, is_computed)).unwrap_or_default()
}
