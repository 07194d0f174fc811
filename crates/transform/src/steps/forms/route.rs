//! A route is a kind of step that brings all that it needs: types, constants, variables, blocks and a function.
//!
//! The check lays it out with the message's fresh ids. A pass lays it out first to count them.

use std::cell::Cell;

use ir::Operands;
use spirv::FunctionControl;

pub(super) use crate::recipe::Operand;
use crate::recipe::for_each_data_operand;
use crate::rules::cuts::{check_cut, cut};
use crate::steps::prelude::*;

/// A route adds dozens of instructions, each a site for more, and may be in the shader's busiest loop.
const ROUTES_PER_SWEEP: u32 = 5;
const IDS_PER_RUN: usize = 2000;

/// A check may look at all callers of a function or all uses of an output, so few are made.
const TRIES_PER_SWEEP: u32 = 60;

/// A new function may be called twice, so chains of them are kept short.
const MAX_CALLERS: usize = 3;

pub(super) trait Routed: Transformation {
    fn lay(&self, route: &mut Route) -> Check<End>;
    fn fresh_ids(&mut self) -> &mut Vec<Fresh>;
}

/// Makes a kind of step from a message with a field `fresh_ids`, and the function `lay` of its file.
macro_rules! routed {
    ($message:ident, $number:literal, $name:literal, $summary:literal) => {
        impl Routed for $message {
            fn lay(&self, route: &mut Route) -> Check<End> {
                lay(self, route)
            }

            fn fresh_ids(&mut self) -> &mut Vec<Fresh> {
                &mut self.fresh_ids
            }
        }

        impl Transformation for $message {
            const KIND: Kind = Kind::new::<Self>($number, $name, $summary);

            type Plan = Laid;

            fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Laid> {
                Laid::new(self, &self.fresh_ids, cx, hazards)
            }

            fn apply(&self, laid: Laid, cx: &mut Context) {
                laid.apply(cx);
            }
        }
    };
}
pub(super) use routed;

pub(super) enum End {
    /// The operand takes this id, which equals its value.
    Feeds(Operand, Id),
    /// The new code goes before the instruction, which gets this content.
    Replaces(Inst, Instruction),
}

#[derive(Default)]
struct Additions {
    globals: Vec<Instruction>,
    /// An old global variable, and the initializer that it gets.
    initialized: Option<[Id; 2]>,
    variables: Vec<Instruction>,
    /// A function, from its `OpFunction` to its last terminator.
    callee: Vec<Instruction>,
    /// It may hold labels. What follows the last one joins the rest of the site's block.
    code: Vec<Instruction>,
}

pub(super) struct Route<'a> {
    pub cx: &'a Context,
    pub hazards: Hazards,
    ids: &'a [Fresh],
    used: usize,
    /// The types and constants asked for so far, old and new.
    known: Vec<Instruction>,
    new: Additions,
}

/// A bool or a 32-bit number, or a vector of at most four.
pub(super) fn is_simple(cx: &Context, ty: Id) -> bool {
    matches!(cx.lane_ty(ty), Type::Bool | Type::Int { width: 32, .. } | Type::Float { width: 32, .. })
        && cx.lanes(ty).1 <= 4
}

pub(super) fn is_word(cx: &Context, ty: Id) -> bool {
    matches!(cx.ty(ty), Type::Int { width: 32, .. })
}

impl<'a> Route<'a> {
    fn new(cx: &'a Context, ids: &'a [Fresh]) -> Self {
        Route { cx, hazards: Hazards::default(), ids, used: 0, known: Vec::new(), new: Additions::default() }
    }

    pub fn operand(&self, descriptor: IdUseDescriptor) -> Check<Operand> {
        let cx = self.cx;
        let operand = Operand::of(cx, cx.locate_use(descriptor)?)?;
        require(is_simple(cx, operand.ty), "the operand is not made of up to four bools or 32-bit numbers")?;
        require(cx.has_capability(Capability::Shader), "the module is not a shader")?;
        Ok(operand)
    }

    pub fn constant_operand(&self, descriptor: IdUseDescriptor) -> Check<Operand> {
        let operand = self.operand(descriptor)?;
        require(self.cx.op_of(operand.value).is_constant(), "the operand is not a constant").map(|()| operand)
    }

    /// Once the ids have run out, it gives placeholders that no module has.
    pub fn id(&mut self) -> Id {
        self.used += 1;
        self.ids.get(self.used - 1).map_or(Id(Id::MAX_BOUND + self.used as u32), |&Fresh(id)| id)
    }

    /// Adds a type or constant, even if the module has one like it.
    pub fn declare(&mut self, op: Op, ty: Id, operands: impl Operands) -> Id {
        let new = Instruction::value(op, ty, self.id(), operands);
        self.known.push(new.clone());
        self.new.globals.push(new);
        self.known[self.known.len() - 1].result
    }

    /// Finds or adds a constant. It uses up an id either way, so that the later ones keep their meaning when the step
    /// that declared it is dropped.
    pub fn constant(&mut self, op: Op, ty: Id, operands: impl Operands) -> Id {
        let (cx, operands) = (self.cx, operands.into_words());
        if let Some(known) = self.known.iter().find(|it| it.op == op && it.ty == ty && it.operands == operands) {
            return known.result;
        }
        let is_unique = op.is_type() && !matches!(op, Op::TypeArray | Op::TypeStruct | Op::TypePointer);
        let is_plain = |&id: &Id| is_unique || !cx.facts.is_declared_irrelevant(id) && !cx.is_decorated(id);
        let Some(result) = cx.find_globals(op, ty, &operands[..]).find(is_plain) else {
            return self.declare(op, ty, &operands[..]);
        };
        self.id();
        self.known.push(Instruction { op, ty, result, operands });
        result
    }

    pub fn ty(&mut self, op: Op, operands: impl Operands) -> Id {
        self.constant(op, Id::NONE, operands)
    }

    pub fn bool_type(&mut self) -> Id {
        self.ty(Op::TypeBool, ())
    }

    pub fn uint_type(&mut self) -> Id {
        self.ty(Op::TypeInt, [32, 0])
    }

    pub fn uint(&mut self, word: u32) -> Id {
        let ty = self.uint_type();
        self.constant(Op::Constant, ty, word)
    }

    /// A type or constant that is in the module, or that this route declares.
    pub fn declaration(&self, id: Id) -> Instruction {
        let known = self.known.iter().find(|known| known.result == id).cloned();
        known.or_else(|| Some(self.cx.instruction(self.cx.def(id)?))).expect("the route found or declared it")
    }

    /// Adds an instruction whose id was drawn earlier, or that has none.
    pub fn put(&mut self, instruction: Instruction) {
        self.new.code.push(instruction);
    }

    pub fn add(&mut self, op: Op, ty: Id, operands: impl Operands) -> Id {
        let id = self.id();
        self.put(Instruction::value(op, ty, id, operands));
        id
    }

    pub fn perform(&mut self, op: Op, operands: impl Operands) {
        self.put(Instruction::new(op, operands));
    }

    /// The label of the block that holds the site, if new blocks may be put there.
    pub fn entry_label(&self, site: Inst) -> Check<Id> {
        check_cut(self.cx, site).map(|block| self.cx.label(block))
    }

    pub fn start_block(&mut self, label: Id) {
        self.put(Instruction::declare(Op::Label, label, ()));
    }

    pub fn branch_into(&mut self, label: Id) {
        self.perform(Op::Branch, label);
        self.start_block(label);
    }

    /// A new `Function` or `Private` variable for the code before `site`.
    pub fn variable(&mut self, site: Inst, is_private: bool, ty: Id, initializer: Option<Id>) -> Check<Variable> {
        if is_private {
            self.require_no_promises(site)?;
        }
        let class = if is_private { StorageClass::Private } else { StorageClass::Function };
        let (pointer_type, id) = (self.ty(Op::TypePointer, (class, ty)), self.id());
        let list = if is_private { &mut self.new.globals } else { &mut self.new.variables };
        list.push(Instruction::value(Op::Variable, pointer_type, id, (class, initializer)));
        Ok(Variable { id, class })
    }

    /// For a global variable that no other global mentions.
    pub fn initialize(&mut self, variable: Id, initializer: Id) {
        self.new.initialized = Some([variable, initializer]);
    }

    /// A new function of one parameter, to be called before `site`. `body` makes its result from the parameter.
    pub fn function(
        &mut self,
        site: Inst,
        [takes, returns]: [Id; 2],
        body: impl FnOnce(&mut Self, Id) -> Id,
    ) -> Check<Id> {
        self.require_no_promises(site)?;
        require(self.callers(site).len() <= MAX_CALLERS, "calls would nest too deeply")?;
        let (start, ty) = (self.new.code.len(), self.ty(Op::TypeFunction, [returns, takes]));
        let function = self.add(Op::Function, returns, (0, ty));
        let (parameter, label) = (self.add(Op::FunctionParameter, takes, ()), self.id());
        self.start_block(label);
        let result = body(self, parameter);
        self.perform(Op::ReturnValue, result);
        self.new.callee = self.new.code.split_off(start);
        Ok(function)
    }

    /// A livesafe function may be called between a store and a load that were inlined from it.
    fn require_no_promises(&self, site: Inst) -> Check {
        let (cx, pure) = (self.cx, (FunctionControl::PURE | FunctionControl::CONST).bits());
        let promises = |function| {
            cx.facts.is_livesafe(cx.function_id(function)) || cx.operands(cx.function_def(function))[0] & pure != 0
        };
        require(!self.callers(site).into_iter().any(promises), "the function or a caller is livesafe or pure")
    }

    /// The function that holds `site`, and all that call it, directly or not.
    pub fn callers(&self, site: Inst) -> Vec<Function> {
        self.cx.function_of(site).map(|function| self.cx.caller_tree(function)).unwrap_or_default()
    }
}

#[derive(Clone, Copy)]
pub(super) struct Variable {
    pub id: Id,
    pub class: StorageClass,
}

pub struct Laid {
    end: End,
    new: Additions,
}

impl Laid {
    pub(super) fn new(step: &impl Routed, ids: &[Fresh], cx: &Context, hazards: &mut Hazards) -> Check<Laid> {
        cx.fresh_ids().claim_all(ids.iter().copied())?;
        let mut route = Route::new(cx, ids);
        let end = step.lay(&mut route)?;
        require(route.used <= ids.len(), "there are too few fresh ids")?;
        let is_signed = |new: &Instruction| new.op == Op::TypeInt && new.operands[1] == 1;
        hazards.when(
            cx.has_capability(Capability::Kernel) && route.new.globals.iter().any(is_signed),
            "a module with the capability Kernel has no signed types",
        );
        hazards.add(route.hazards);
        Ok(Laid { end, new: route.new })
    }

    pub(super) fn apply(self, cx: &mut Context) {
        let (End::Feeds(Operand { site, .. }, _) | End::Replaces(site, _)) = self.end;
        for global in self.new.globals {
            if global.op == Op::Variable {
                let initializer = global.operands.get(1).copied().map(Id);
                cx.add_global_variable(global.result, global.ty, StorageClass::Private, initializer);
            } else {
                cx.module.append_global(global);
            }
        }
        if let Some([variable, initializer]) = self.new.initialized {
            let variable = cx.def(variable).expect("the check found it");
            cx.module.move_to(variable, Place::SectionEnd(ir::Section::Globals));
            cx.module.append_operands(variable, initializer);
        }
        let entry = cx.function_of(site).and_then(|function| cx.entry_block(function)).expect("the site is in one");
        for variable in self.new.variables {
            cx.module.insert(Place::BlockFront(entry), variable);
        }
        let mut callee = self.new.callee.into_iter();
        if let (Some(definition), Some(parameter), Some(label)) = (callee.next(), callee.next(), callee.next()) {
            let function = cx.module.add_function(definition);
            cx.module.insert(Place::ParametersEnd(function), parameter);
            let block = cx.module.add_block(BlockPlace::FunctionEnd(function), label.result);
            append_blocks(cx, block, callee);
        }
        insert_code(cx, site, self.new.code);
        match self.end {
            End::Replaces(inst, instruction) => cx.module.replace(inst, instruction),
            End::Feeds(operand, new) => {
                cx.module.set_use(operand.at, new);
                if new != operand.value {
                    cx.record_synonym(new, operand.value);
                }
            }
        }
    }
}

fn insert_code(cx: &mut Context, site: Inst, mut code: Vec<Instruction>) {
    if let Some(last_label) = code.iter().rposition(|instruction| instruction.op == Op::Label) {
        let first = cut(cx, site, code[last_label].result);
        cx.module.remove(cx.terminator(first));
        append_blocks(cx, first, code.drain(..=last_label).take(last_label));
    }
    for instruction in code {
        cx.module.insert_before(site, instruction);
    }
}

fn append_blocks(cx: &mut Context, mut block: Block, code: impl Iterator<Item = Instruction>) {
    for instruction in code {
        if instruction.op == Op::Label {
            block = cx.module.add_block(BlockPlace::After(block), instruction.result);
        } else {
            cx.module.append(block, instruction);
        }
    }
}

pub(super) fn id_count(cx: &Context, step: &impl Routed) -> Check<usize> {
    let mut route = Route::new(cx, &[]);
    step.lay(&mut route).map(|_| route.used)
}

/// Gives the step as many fresh ids as it needs, and applies it.
pub(super) fn complete(fz: &mut Fuzzer, mut step: impl Routed) -> Option<()> {
    let count = id_count(fz, &step).ok()?;
    *step.fresh_ids() = fz.fresh_id_list(count);
    fz.apply(step)
}

/// Makes a step for a random operand of some instructions. `suits` is given the operand's value and type.
pub(super) fn route_operands<R: Routed>(
    fz: &mut Fuzzer,
    chance: Chance,
    suits: impl Fn(&Context, Id, Id) -> bool,
    make: impl Fn(&mut Fuzzer, IdUseDescriptor, Id) -> Option<R>,
) {
    let mut added = 0;
    let earlier = fz.steps().iter().filter(|step| super::FAMILY.kinds.contains(&step.kind()));
    earlier.for_each(|step| step.message().for_each_fresh(&mut |_| added += 1));
    if added >= IDS_PER_RUN {
        return;
    }
    let (routes, tries) = (Cell::new(0), Cell::new(0));
    let fits = |cx: &Context, value, ty| {
        routes.get() < ROUTES_PER_SWEEP && tries.get() < TRIES_PER_SWEEP && is_simple(cx, ty) && suits(cx, value, ty)
    };
    for_each_data_operand(fz, chance, fits, |fz, operand, ty| {
        tries.set(tries.get() + 1);
        let step = make(fz, operand, ty)?;
        complete(fz, step).map(|()| routes.set(routes.get() + 1))
    });
}
