//! Indices and conditions that are constant, though a compiler is unlikely to see it.

use super::route::Route;
use crate::steps::prelude::*;

/// A zero that is computed from a witness: any defined integer. Without one, plain constants are used.
#[derive(Clone, Copy)]
pub(super) struct Opaque(Option<Id>);

impl Opaque {
    pub const PLAIN: Opaque = Opaque(None);

    pub fn new(r: &mut Route, witness: Id, site: Inst) -> Check<Opaque> {
        let Some(witness) = witness.given() else { return Ok(Opaque::PLAIN) };
        let ty = r.cx.operand_type(witness, site)?;
        r.cx.steadiness(witness)
            .check("the witness is not a relevant, surely defined 32-bit integer", &mut r.hazards)?;
        let (uint, six) = (r.uint_type(), r.uint(6));
        let bits = if ty == uint { witness } else { r.add(Op::Bitcast, uint, witness) };
        let count = r.add(Op::BitCount, uint, bits);
        Ok(Opaque(Some(r.add(Op::ShiftRightLogical, uint, [count, six]))))
    }

    pub fn uint(self, r: &mut Route, word: u32) -> Id {
        let (uint, constant) = (r.uint_type(), r.uint(word));
        self.0.map_or(constant, |zero| r.add(Op::IAdd, uint, [zero, constant]))
    }

    pub fn bool(self, r: &mut Route, value: bool) -> Id {
        let ty = r.bool_type();
        let Some(zero) = self.0 else {
            return r.constant(if value { Op::ConstantTrue } else { Op::ConstantFalse }, ty, ());
        };
        let constant = r.uint(0);
        r.add(if value { Op::IEqual } else { Op::INotEqual }, ty, [zero, constant])
    }
}

/// Usually a computed value, if one is at hand, and else none.
pub(super) fn random_witness(fz: &mut Fuzzer, operand: IdUseDescriptor) -> Id {
    let site = fz.locate_use(operand).and_then(|at| fz.site_for(at)).ok().filter(|_| fz.below(4) != 0);
    let is_computed = |cx: &Context, id, _| !cx.is_global(id) && cx.is_steady_word(id);
    site.and_then(|site| fz.sample_value(site, is_computed)).unwrap_or_default()
}
