//! A routine, and the steps of its blocks.

use super::joins::{Join, Target};
use super::locals::{Local, Storage, constant};
use super::{MOST_POINTS, functions};
use crate::Construct;
use crate::prelude::*;

/// Writes a construct, up to its merge block.
pub(super) type Build = fn(&mut Routine, &mut Generator, Target);

type Step = (Construct, u32, fn(&mut Routine, &mut Generator) -> Option<()>);

const MOST_NESTING: u32 = 6;

const STEPS: [Step; 12] = [
    ("updates of locals", 8, Routine::update),
    ("uses of counters", 6, Routine::use_counter),
    ("overwritten locals", 1, Routine::overwrite),
    ("swapped locals", 4, Routine::swap),
    ("reused conditions", 1, Routine::reuse_condition),
    ("traces", 2, |routine, g| (!routine.is_sealed).then(|| g.trace())),
    ("nested statements", 8, |routine, g| routine.may_call_out(g).then(|| g.statement())),
    ("nested constructs", 14, Routine::nested),
    ("nested calls", 1, Routine::call),
    ("jumps", 10, Routine::conditional_jump),
    ("paths that are never taken", 1, Routine::dead_end),
    ("idle code", 1, Routine::idle),
];

pub(super) const CONSTRUCTS: [(Construct, u32, Build); 4] = [
    ("selections", 10, Routine::selection),
    ("switches", 4, Routine::switch),
    ("single-case switches", 1, Routine::single_case),
    ("loops", 6, Routine::looped),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Jump {
    /// To the merge block of an `if`, from no deeper than its arms.
    IfBreak,
    SwitchBreak,
    LoopBreak,
    Continue,
    /// With the first local, unless the function gives nothing.
    Return {
        has_value: bool,
    },
}

/// A way out of the constructs around the code.
#[derive(Clone, Copy, Debug)]
pub(super) struct Exit {
    pub jump: Jump,
    pub target: Target,
    /// Whether it cuts short a loop whose every turn has been promised to be uniform.
    pub needs_uniform: bool,
}

pub(super) struct Routine {
    pub locals: Vec<Local>,
    pub storage: Storage,
    pub joins: Vec<Join>,
    pub exits: Vec<Exit>,
    /// How many of its loops are around the code.
    pub loops: u32,
    /// How many more constructs it may nest.
    pub constructs_left: u32,
    /// Whether it may touch no memory but its own, as a `Const` function. Its locals are then integers.
    pub is_sealed: bool,
    /// Whether the code must stay in one block.
    pub is_straight: bool,
    /// Whether it begins once in each call of its function, so that an initializer does for a store.
    pub may_initialise: bool,
    pub is_in_entry_point: bool,
}

/// A value that depends on both. Repeated, it shows their order too.
pub(super) fn combine(g: &mut Generator, old: &Val, new: &Val) -> Val {
    match old.num.class {
        Class::Bool => {
            let op = g.any(&[Op::LogicalNotEqual, Op::LogicalEqual]);
            g.int(op, old, new)
        }
        Class::Float => {
            let op = g.any(&[Op::FAdd, Op::FSub]);
            g.emit(op, old.num, (old, new), old.num.opaque_lanes())
        }
        _ if g.chance(35) => {
            let factor = g.any(&[3, 5, 31]);
            let factor = g.splat(old.num, factor);
            let scaled = g.int(Op::IMul, old, &factor);
            g.int(Op::IAdd, &scaled, new)
        }
        _ => {
            let (op, (a, b)) =
                (g.any(&[Op::IAdd, Op::IAdd, Op::ISub, Op::BitwiseXor]), g.any(&[(old, new), (new, old)]));
            g.int(op, a, b)
        }
    }
}

impl Routine {
    pub fn new(g: &mut Generator, constructs_left: u32) -> Routine {
        let storages = [
            ("OpPhi", 12, Storage::Values),
            ("locals in variables", 7, Storage::Variables(StorageClass::Function)),
            ("locals in private variables", 1, Storage::Variables(StorageClass::Private)),
        ];
        Routine {
            locals: Vec::new(),
            storage: g.pick(&storages).2,
            joins: Vec::new(),
            exits: Vec::new(),
            loops: 0,
            constructs_left,
            is_sealed: false,
            is_straight: false,
            may_initialise: !g.flow.repeats,
            is_in_entry_point: g.flow.nesting == 0,
        }
    }

    /// Whether any construct, even a loop, may come here and is of use.
    pub fn has_room(&self, g: &Generator) -> bool {
        let fits = g.flow.nesting < MOST_NESTING && 4 * g.flow.runs.len() <= MOST_POINTS;
        fits && !self.is_straight && g.flow.runs.contains(&true)
    }

    /// Whether code of other areas may come here.
    pub fn may_call_out(&self, g: &Generator) -> bool {
        !self.is_sealed && !self.is_straight && !g.is_spent()
    }

    pub fn carried_num(&self, g: &mut Generator) -> Num {
        match g.below(10) {
            0..3 => Num::UINT,
            _ if self.is_sealed => g.int_num(),
            3 => Num::BOOL.with_lanes(g.lane_count()),
            _ => g.any_num(),
        }
    }

    pub fn leaf(&self, g: &mut Generator, num: Num) -> Val {
        if self.is_sealed { constant(g, num) } else { g.leaf(num) }
    }

    pub fn operand(&self, g: &mut Generator, num: Num) -> Val {
        if self.may_call_out(g) && g.chance(60) { g.expr(num) } else { self.leaf(g, num) }
    }

    /// Writes a construct and begins its merge block. Its counters are used once more, and dropped.
    pub fn construct(&mut self, g: &mut Generator, build: impl FnOnce(&mut Routine, &mut Generator, Target)) {
        let (kept, merge, exits) = (self.locals.len(), self.merge_block(g), self.exits.clone());
        self.exits.retain(|exit| exit.jump != Jump::IfBreak);
        g.flow.nesting += 1;
        build(self, g, merge);
        g.flow.nesting -= 1;
        self.exits = exits;
        self.arrive(g, merge);
        if g.is_open() && self.locals.iter().any(|local| local.is_free) {
            for slot in Vec::from_iter(self.slots().filter(|&slot| slot.local >= kept && self.is_fixed(slot))) {
                if slot.local + slot.member > kept || g.sometimes("counters after their loops", 50) {
                    let last = self.read(g, slot);
                    self.absorb(g, &last);
                }
            }
        }
        self.locals.truncate(kept);
    }

    pub fn nested(&mut self, g: &mut Generator) -> Option<()> {
        (self.constructs_left > 0 && self.has_room(g)).then_some(())?;
        self.constructs_left -= 1;
        let build = g.pick(&CONSTRUCTS).2;
        self.construct(g, build);
        Some(())
    }

    /// A step or two, after which the block may have ended. Where nothing runs, it only shows if that is wrong.
    pub fn block(&mut self, g: &mut Generator) {
        for _ in 0..if g.is_spent() { 1 } else { g.any(&[1, 1, 2]) } {
            if !g.is_open() {
                return;
            }
            if !g.flow.runs.contains(&true) {
                return self.mark(g);
            }
            g.first_that(&STEPS, |g, step| step.2(self, g));
        }
    }

    /// Makes a value count: in a free local, or as an output.
    pub fn absorb(&mut self, g: &mut Generator, val: &Val) {
        let mut val = val.clone();
        if val.num == Num::BOOL {
            let (yes, no) = (g.splat(Num::UINT, 7), g.splat(Num::UINT, 2));
            val = g.select(&val, &yes, &no);
        }
        let is_scalar_int = val.num.is_int() && val.num.lanes == 1;
        let suits = |slot| self.num(slot) == val.num || is_scalar_int && self.num(slot).is_int();
        let Some(slot) = self.any_free(g, suits) else { return g.output(&val) };
        let old = self.read(g, slot);
        if val.num != old.num {
            let lane = g.convert(&val, old.num.scalar());
            val = g.spread(&lane, old.num.lanes);
        }
        let new = combine(g, &old, &val);
        self.write(g, slot, &new);
    }

    fn mark(&mut self, g: &mut Generator) {
        if let Some(slot) = self.any_free(g, |_| true) {
            let val = constant(g, self.num(slot));
            self.write(g, slot, &val);
        }
    }

    pub fn update(&mut self, g: &mut Generator) -> Option<()> {
        let slot = self.any_free(g, |_| true)?;
        let old = self.read(g, slot);
        let operand = self.operand(g, old.num);
        let new = combine(g, &old, &operand);
        self.write(g, slot, &new);
        Some(())
    }

    fn use_counter(&mut self, g: &mut Generator) -> Option<()> {
        let slot = self.any_fixed(g, |_| true)?;
        let counter = self.read(g, slot);
        self.absorb(g, &counter);
        Some(())
    }

    /// Only where some do not run, and in no loop, since it hides all that went before.
    fn overwrite(&mut self, g: &mut Generator) -> Option<()> {
        (self.loops == 0 && g.flow.runs.contains(&false)).then_some(())?;
        let slot = self.any_free(g, |_| true)?;
        let val = self.operand(g, self.num(slot));
        self.write(g, slot, &val);
        Some(())
    }

    /// In a loop, this gives phis that read each other.
    fn swap(&mut self, g: &mut Generator) -> Option<()> {
        let one = self.any_free(g, |_| true)?;
        let other = self.any_free(g, |slot| slot != one && self.num(slot) == self.num(one))?;
        let (a, mut b) = (self.read(g, one), self.read(g, other));
        if g.chance(40) {
            b = combine(g, &b, &a);
        }
        self.write(g, one, &b);
        self.write(g, other, &a);
        Some(())
    }

    /// An optimiser may know its value from the branch that leads here.
    fn reuse_condition(&mut self, g: &mut Generator) -> Option<()> {
        let condition = g.pool.iter().rfind(|val| val.num == Num::BOOL)?.clone();
        self.absorb(g, &condition);
        Some(())
    }

    fn call(&mut self, g: &mut Generator) -> Option<()> {
        let slot = self.any_free(g, |_| true).filter(|_| self.may_call_out(g))?;
        let result = functions::value(g, self.num(slot))?;
        self.absorb(g, &result);
        Some(())
    }

    fn idle(&mut self, g: &mut Generator) -> Option<()> {
        let slot = self.any_free(g, |_| true)?;
        match g.pick(&["OpCopyObject", "OpNop", "blocks in a row"]) {
            "OpNop" => g.effect(Op::Nop, ()),
            "blocks in a row" if !self.is_straight => {
                let next = self.merge_block(g);
                self.go_to(g, next);
                self.arrive(g, next);
            }
            _ => {
                let old = self.read(g, slot);
                let copy = g.emit(Op::CopyObject, old.num, &old, old.lanes.clone());
                self.write(g, slot, &copy);
            }
        }
        self.update(g)
    }
}
