//! Copies of a step with something changed. Most changes are near misses, which get past the first checks.

use ir::{Id, Inst, Op};
use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_pcg::Pcg64Mcg;
use transform::wire::{self, NumberKind, Oneof, Selector, Value, ValueMut};
use transform::{Context, Step};

const EXTREMES: [u32; 9] = [0, 0, 31, 64, 0xFFFF, Id::MAX_BOUND, 0x7FFF_FFFF, 0x8000_0000, u32::MAX];

pub struct StepMutator<'a> {
    cx: &'a Context,
    rng: &'a mut Pcg64Mcg,
    ids: Vec<Id>,
    code: Vec<Inst>,
}

#[derive(Clone, Copy)]
struct Number {
    field: &'static str,
    kind: NumberKind,
    value: u32,
}

impl<'a> StepMutator<'a> {
    pub fn new(cx: &'a Context, rng: &'a mut Pcg64Mcg) -> Self {
        let mut ids = Vec::new();
        cx.for_each_inst(|inst| ids.extend(cx.result(inst)));
        StepMutator { cx, rng, ids, code: cx.all_blocks().flat_map(|block| cx.body(block)).collect() }
    }

    /// One of the steps, with one change or sometimes two.
    pub fn mutant(&mut self, steps: &[Step]) -> Step {
        let step = &steps[self.below(steps.len())];
        let once = self.change(step);
        if self.rng.random_bool(0.3) { self.change(&once) } else { once }
    }

    fn change(&mut self, step: &Step) -> Step {
        let mut numbers = Vec::new();
        step.changed(|message| {
            wire::for_each_number_mut(message, &mut |field, kind, &mut value| {
                numbers.push(Number { field, kind, value });
            });
        });
        if self.rng.random_bool(0.2)
            && let Some(reshaped) = self.reshape(step)
        {
            return reshaped;
        }
        if !numbers.is_empty() {
            self.change_numbers(&mut numbers);
        }
        let mut numbers = numbers.iter();
        step.changed(|message| {
            wire::for_each_number_mut(message, &mut |_, _, number| *number = numbers.next().unwrap().value);
        })
    }

    fn change_numbers(&mut self, numbers: &mut [Number]) {
        let (at, other) = (self.below(numbers.len()), self.below(numbers.len()));
        let old = numbers[at];
        match (self.below(20), old.kind) {
            (0, _) => numbers[at].value = *EXTREMES.choose(self.rng).unwrap(),
            (1, _) => numbers[at].value = numbers[other].value,
            (2, _) => (numbers[at].value, numbers[other].value) = (numbers[other].value, old.value),
            (3, _) => numbers[at].value = self.neighbour(old.value, 2),
            (4..14, _) if old.field == "base_instruction_result_id" => self.move_site(numbers, at),
            // Any other change to these two only misses the instruction.
            (4..14, _) if matches!(old.field, "target_instruction_opcode" | "num_opcodes_to_ignore") => {
                self.move_site(numbers, at - 1 - usize::from(old.kind == NumberKind::Plain));
            }
            (4, NumberKind::Fresh) => numbers[at].value = self.ids.choose(self.rng).unwrap().0,
            (5..9, NumberKind::Fresh) => numbers[at].value = self.neighbour(old.value, 40),
            (_, NumberKind::Fresh) if other != at => self.change_numbers(numbers),
            (_, NumberKind::Reference) => numbers[at].value = self.id_like(Id(old.value)).0,
            (4..12, NumberKind::Opcode) => numbers[at].value = self.neighbour(old.value, 12),
            (_, NumberKind::Opcode) => numbers[at].value = self.rng.random_range(0..410),
            (4..7, _) => numbers[at].value = *EXTREMES.choose(self.rng).unwrap(),
            (7..10, _) => numbers[at].value ^= 1 << self.below(32),
            _ => numbers[at].value = self.rng.random_range(0..17),
        }
    }

    /// Points the descriptor that starts at `at` to another instruction, and a use to one of its operands.
    fn move_site(&mut self, numbers: &mut [Number], at: usize) {
        let cx = self.cx;
        let (before, [base_id, opcode, ignored, after @ ..]) = numbers.split_at_mut(at) else { return };
        let base = cx.def(Id(base_id.value));
        let is_near = |&inst: &Inst| base.is_some_and(|base| cx.function_of(base) == cx.function_of(inst));
        let is_alike = |&inst: &Inst| u32::from(cx.op(inst).0) == opcode.value;
        let choices: Vec<Inst> = match self.below(4) {
            0 => Vec::new(),
            1 => self.code.iter().copied().filter(is_alike).collect(),
            _ => self.code.iter().copied().filter(is_near).collect(),
        };
        let Some(&site) = choices.choose(self.rng).or(self.code.choose(self.rng)) else { return };
        let (block, op) = (cx.block_of(site).unwrap(), cx.op(site));
        let earlier = cx.body(block).take_while(|&inst| inst != site).filter(|&inst| cx.op(inst) == op).count();
        (base_id.value, opcode.value, ignored.value) = (cx.label(block).0, op.0.into(), earlier as u32);
        if let ([.., used], [operand_index, ..]) = (before, after)
            && used.field == "id_of_interest"
            && !cx.operands(site).is_empty()
        {
            let operand = self.below(cx.operands(site).len());
            (used.value, operand_index.value) = (cx.operands(site)[operand], operand as u32);
        }
    }

    fn id_like(&mut self, id: Id) -> Id {
        let cx = self.cx;
        let function_of = |id| cx.def(id).and_then(|inst| cx.function_of(inst));
        let is_type = |id| cx.op_of(id).is_type();
        let likeness = self.below(7);
        let is_alike = |&other: &Id| match likeness {
            0 => true,
            1 => cx.op_of(other) == cx.op_of(id),
            2 => cx.op_of(other) == cx.op_of(id) && function_of(other) == function_of(id),
            3 => cx.type_of(other) == cx.type_of(id),
            4 => cx.type_of(other) == cx.type_of(id) && function_of(other) == function_of(id),
            5 => function_of(other) == function_of(id) && is_type(other) == is_type(id),
            _ => function_of(other).is_none() || cx.op_of(other) == Op::Function,
        };
        let alike: Vec<Id> = self.ids.iter().copied().filter(is_alike).collect();
        *alike.choose(self.rng).or(self.ids.choose(self.rng)).unwrap()
    }

    /// Flips a flag or edits a list, if the step has either.
    fn reshape(&mut self, step: &Step) -> Option<Step> {
        let (_, count) = self.copy_editing(step, None);
        let target = (count > 0).then(|| self.below(count))?;
        Some(self.copy_editing(step, Some(target)).0)
    }

    /// The copy, and the number of flags and lists in it.
    fn copy_editing(&mut self, step: &Step, target: Option<usize>) -> (Step, usize) {
        let mut copier = Copier { rng: self.rng, seen: 0, target };
        let mut copy = Step::blank(Selector::Number(step.kind().number())).unwrap();
        copier.copy(Value::Message(step.message()), ValueMut::Message(copy.message_mut()));
        (copy, copier.seen)
    }

    fn neighbour(&mut self, number: u32, reach: i32) -> u32 {
        number.wrapping_add_signed(self.rng.random_range(-reach..=reach))
    }

    fn below(&mut self, count: usize) -> usize {
        self.rng.random_range(0..count)
    }
}

/// Copies a message, and edits the flag or list at position `target`.
struct Copier<'a> {
    rng: &'a mut Pcg64Mcg,
    seen: usize,
    target: Option<usize>,
}

impl Copier<'_> {
    fn copy(&mut self, from: Value, to: ValueMut) {
        match (from, to) {
            (Value::Number(_, from), ValueMut::Number(_, to)) => *to = from,
            (Value::Bool(from), ValueMut::Bool(to)) => *to = from != self.is_at_target(),
            (Value::Message(from), ValueMut::Message(to)) => {
                for field in from.fields() {
                    self.copy(from.get(field.number), to.get_mut(field.number).unwrap());
                }
            }
            (Value::List(from), ValueMut::List(to)) => {
                let mut items: Vec<Option<Value>> = (0..).map_while(|index| from.item(index)).map(Some).collect();
                if self.is_at_target() {
                    self.edit(&mut items);
                }
                for item in items {
                    let slot = to.grow();
                    if let Some(item) = item {
                        self.copy(item, slot);
                    }
                }
            }
            _ => unreachable!("both messages are of one type"),
        }
    }

    /// `None` stands for a default item.
    fn edit(&mut self, items: &mut Vec<Option<Value>>) {
        let count = items.len();
        if count == 0 {
            return items.push(None);
        }
        let (at, other) = (self.rng.random_range(0..count), self.rng.random_range(0..count));
        match self.rng.random_range(0..6) {
            0 => items.truncate(at),
            1 | 2 => _ = items.remove(at),
            3 => items.insert(other + 1, items[at]),
            4 => items.swap(at, other),
            _ => items.push(None),
        }
    }

    fn is_at_target(&mut self) -> bool {
        self.seen += 1;
        self.target == Some(self.seen - 1)
    }
}
