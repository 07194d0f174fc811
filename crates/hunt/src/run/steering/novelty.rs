//! Which pairs of opcode and operand a target has met, and which kinds of step still bring new ones.

use std::collections::{HashMap, HashSet};

use ir::{Id, Inst, Module, Op, Type};
use transform::Kind;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::run) struct Pair {
    user: Operation,
    position: u8,
    operand: Operation,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Operation {
    op: Op,
    extended: u8,
    ty: Op,
    width: u8,
}

impl Operation {
    fn of(module: &Module, inst: Inst) -> Operation {
        let ty = module.result_type(inst).unwrap_or(Id::NONE);
        let width = match module.lane_ty(ty) {
            Type::Int { width, signed } => width + u32::from(signed),
            other => other.width().unwrap_or(0),
        };
        let extended = module.ext_inst(inst).map_or(0, |(_, number)| number as u8);
        Operation { op: module.op(inst), extended, ty: module.op_of(ty), width: width as u8 }
    }
}

pub(in crate::run) fn pairs_in(module: &Module) -> Vec<Pair> {
    let mut pairs = Vec::new();
    for inst in module.all_blocks().flat_map(|block| module.body(block)) {
        let user = Operation::of(module, inst);
        for (position, def) in module.id_operands(inst).filter_map(|(at, id)| Some((at, module.def(id)?))) {
            let position = if user.op == Op::Phi { 0 } else { position.min(3) as u8 };
            pairs.push(Pair { user, position, operand: Operation::of(module, def) });
        }
    }
    pairs
}

#[derive(Default)]
pub(super) struct Novelty {
    seen: HashSet<Pair>,
    /// By kind, the share of its late variants that brought something new.
    promise: HashMap<&'static str, f64>,
}

impl Novelty {
    /// Whether any of them is new.
    pub fn takes_in(&mut self, pairs: &[Pair]) -> bool {
        let before = self.seen.len();
        self.seen.extend(pairs);
        self.seen.len() > before
    }

    pub fn credit(&mut self, kinds: &[&'static Kind], has_paid: bool) {
        for kind in kinds {
            let promise = self.promise.entry(kind.name()).or_insert(1.0);
            *promise += 0.1 * (f64::from(u8::from(has_paid)) - *promise);
        }
    }

    /// A weight to draw it by. It is never nil, since another shader may give the kind more to do.
    pub fn promise(&self, kind: &Kind) -> f64 {
        0.01 + self.promise.get(kind.name()).copied().unwrap_or(1.0).powi(2)
    }
}
