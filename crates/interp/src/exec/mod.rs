//! Runs [`Code`]. Each invocation runs alone until it ends or has to meet others.

mod address;
mod atomic;
mod doubt;
mod group;
mod image;
mod matrix;
mod memory;
mod mesh;
mod neighbours;
mod race;
mod sample;
mod seating;
mod stage;
mod store;
mod subgroup;
mod targets;

pub use seating::Seating;
pub use stage::supplies_built_in;

use crate::code::{BlockIndex, Code, Course, Fenced, Pc, Pointer, Reg, Step};
use crate::value::{Approx, Cell, Know, mask, signed};
use crate::{Cause, Fault, Invocation, Mode, Outcome, Run, Stop, Violation};
use doubt::{Doubt, Doubts};
use memory::Memory;
use neighbours::Neighbours;
use pipeline::{Inputs, Interface};
use rand::{Rng, SeedableRng};
use rustc_hash::FxHashSet;
use std::rc::Rc;
use targets::Targets;

/// The most scalars in the frames of waiting invocations, and also in all buffers, images and targets.
const MAX_CELLS: usize = 1 << 22;

/// Everything that a run depends on, apart from the shader and its inputs.
pub struct Choices {
    pub mode: Mode,
    pub fuel: u64,
    pub seating: Seating,
    pub seed: u64,
    pub forgives_idle_pointers: bool,
    /// The [`Findings::contended`] of an earlier run.
    pub contended: FxHashSet<Contended>,
}

/// Shared memory where the order of atomics is open.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Contended {
    Store(usize),
    Word {
        store: usize,
        word: usize,
    },
    /// Only between two barriers.
    During {
        store: usize,
        word: usize,
        epoch: u32,
    },
}

#[derive(Default)]
pub struct Findings {
    pub contended: FxHashSet<Contended>,
    pub used_subgroups: bool,
}

/// What a watched id has held so far.
#[derive(Clone, Copy, PartialEq)]
enum Held {
    Nothing,
    Always(u64),
    Various,
}

/// An invocation in progress.
struct Lane {
    frame: Vec<Cell>,
    /// The next step.
    pc: Pc,
    /// Where each call in progress returns to.
    calls: Vec<Pc>,
    invocation: Invocation,
    /// Counts invocations in the order that they start.
    serial: u32,
    subgroup: u32,
    /// Its place in the subgroup, or in the quad.
    seat: u32,
    /// Whether it runs only for its neighbours' derivatives.
    helper: bool,
    fenced: Fenced,
    /// The branch in doubt that it is inside, with the depth of calls there.
    doubt: Option<(Rc<Doubt>, usize)>,
    /// Whether correct drivers may differ on its being discarded.
    may_discard: bool,
    loop_turns: u64,
    /// A hash of the way that it has gone since its whole workgroup last met.
    path: u64,
    /// See [`Course`].
    course: u64,
}

/// How an invocation gives up its turn.
#[derive(PartialEq)]
enum Pause {
    Waiting,
    Ended,
}

pub struct Machine<'a> {
    code: &'a Code,
    interface: &'a Interface,
    inputs: &'a Inputs,
    choices: &'a Choices,
    memory: Memory,
    targets: Targets,
    /// What the workgroup has announced: its vertices and primitives, or the workgroups that it launches.
    counts: Option<[Cell; 3]>,
    fuel_left: u64,
    reached: Vec<bool>,
    held: Vec<Held>,
    most_loop_turns: u64,
    started: u32,
    /// Frames that no invocation is using. Registers are written before they are read, so these need no clearing.
    spare_frames: Vec<Vec<Cell>>,
    doubts: Doubts,
    neighbours: Neighbours,
    doubtful: bool,
    /// Whether nothing at all can be said about the outputs.
    lost: bool,
    /// Whether a subgroup barrier has ordered accesses, which the race detector does not follow.
    subgroups_ordered: bool,
    findings: Findings,
    violation: Option<Violation>,
    random: rand_pcg::Pcg64Mcg,
}

impl<'a> Machine<'a> {
    fn new(code: &'a Code, interface: &'a Interface, inputs: &'a Inputs, choices: &'a Choices) -> Machine<'a> {
        Machine {
            code,
            interface,
            inputs,
            choices,
            memory: Memory::default(),
            targets: Targets::default(),
            counts: None,
            fuel_left: choices.fuel,
            reached: vec![false; code.blocks.len()],
            held: vec![Held::Nothing; code.watched.len()],
            most_loop_turns: 0,
            started: 0,
            spare_frames: Vec::new(),
            doubts: Doubts::default(),
            neighbours: Neighbours::default(),
            doubtful: false,
            lost: false,
            subgroups_ordered: false,
            findings: Findings::default(),
            violation: None,
            random: rand_pcg::Pcg64Mcg::seed_from_u64(choices.seed),
        }
    }

    /// The record of all that it has run.
    fn finish(self, outcome: Outcome) -> (Run, Findings) {
        let (code, choices) = (self.code, self.choices);
        let reached = code.blocks.iter().zip(&self.reached).filter(|(_, reached)| **reached);
        let mut reached: Vec<_> = reached.map(|(block, _)| block.label).collect();
        reached.sort_unstable();
        let Machine { fuel_left, violation, doubtful, findings, held, most_loop_turns, .. } = self;
        let constant = |(&(id, _), held)| if let Held::Always(bits) = held { Some((id, bits)) } else { None };
        let constants = code.watched.iter().zip(held).filter_map(constant).collect();
        let (fuel_used, used_subgroups) = (choices.fuel - fuel_left, findings.used_subgroups);
        (Run { outcome, fuel_used, reached, violation, doubtful, used_subgroups, constants, most_loop_turns }, findings)
    }

    /// An invocation at its start, with no inputs yet.
    fn new_lane(&mut self, invocation: Invocation, (subgroup, seat): (u32, u32), helper: bool) -> Lane {
        let lane = Lane {
            frame: self.spare_frames.pop().unwrap_or_else(|| self.code.frame.clone()),
            pc: 0,
            calls: Vec::new(),
            invocation,
            serial: self.started,
            subgroup,
            seat,
            helper,
            fenced: Fenced::default(),
            doubt: None,
            may_discard: false,
            loop_turns: 0,
            path: 0,
            course: 0,
        };
        // A helper takes no number, so the others' do not depend on whether the shader needs helpers.
        self.started = self.started.wrapping_add(u32::from(!helper));
        lane
    }

    /// Narrow scalars take four times the shadows.
    fn most_words(&self) -> usize {
        if self.code.has_narrow_fields { MAX_CELLS / 4 } else { MAX_CELLS }
    }

    fn tracks(&self) -> bool {
        self.choices.mode == Mode::Tracked
    }

    #[inline]
    fn spend(&mut self, fuel: u32) -> Result<(), Stop> {
        let enough = self.fuel_left >= fuel.into();
        self.fuel_left = self.fuel_left.saturating_sub(fuel.into());
        if enough { Ok(()) } else { Err(Stop::OutOfFuel) }
    }

    /// Undefined behaviour at the step that a lane took last.
    #[cold]
    fn fault(&mut self, lane: &Lane, cause: Cause) -> Stop {
        // A lock or a flag shows as a branch on what a contended atomic returned.
        let may_be_locked = self.doubtful && !self.choices.contended.is_empty();
        if cause == Cause::DataRace && (may_be_locked || self.subgroups_ordered) {
            return Stop::Unsupported("accesses that race unless atomics or subgroup barriers order them".into());
        }
        let at = lane.pc as usize - 1;
        let uncertain = |reg: Reg| matches!(lane.frame[reg.index()].settled().know, Know::Unknown | Know::Near { .. });
        // Another rounding might have given operands that are in range.
        self.doubtful |= match self.code.steps[at] {
            Step::Int { a, b, .. } => uncertain(b) || (cause == Cause::DivisionOverflow && uncertain(a)),
            Step::Float { operation, a, .. } => {
                let operand = lane.frame[a.index()];
                !operand.is_exact() && !Approx::of(operand, operation.width).is_some_and(|x| x.is_certain())
            }
            _ => false,
        };
        let subgroups = Some(self.choices.seating).filter(|&seating| seating != Seating::strict(self.interface));
        Stop::UndefinedBehaviour(Fault::new(self.code.origins[at], lane.invocation, cause, subgroups))
    }

    #[inline(always)]
    fn enter(&mut self, lane: &mut Lane, index: BlockIndex) -> Result<Pc, Stop> {
        let block = &self.code.blocks[index as usize];
        self.spend(block.cost)?;
        self.reached[index as usize] = true;
        lane.path = hashed(lane.path, index.into());
        if lane.doubt.as_ref().is_some_and(|(doubt, _)| doubt.join == Some(index)) {
            lane.leave_doubt();
        }
        Ok(block.steps.start)
    }

    fn advance(&mut self, lane: &mut Lane) -> Result<Pause, Stop> {
        let (code, mode) = (self.code, self.choices.mode);
        let mut pc = lane.pc;
        loop {
            let step = &code.steps[pc as usize];
            pc += 1;
            let done = match *step {
                Step::Jump(block) => {
                    let next = self.enter(lane, block)?;
                    if next < pc {
                        lane.loop_turns += 1;
                        self.most_loop_turns = self.most_loop_turns.max(lane.loop_turns);
                    }
                    pc = next;
                    continue;
                }
                Step::Branch { condition, on_false, block } => {
                    let condition = lane.frame[condition.index()];
                    let decided = self.decide(lane, condition, block);
                    pc = if condition.bits == 0 && decided.is_ok() { on_false } else { pc };
                    decided
                }
                Step::Switch { selector, table, block } => {
                    let (selector, table) = (lane.frame[selector.index()], &code.switches[table as usize]);
                    let case = table.cases.binary_search_by_key(&selector.bits, |(literal, _)| *literal);
                    self.decide(lane, selector, block).map(|()| pc = case.map_or(table.default, |at| table.cases[at].1))
                }
                Step::Call { function, .. } => {
                    if lane.calls.len() >= code.functions.len() {
                        return Err(Stop::Unsupported("recursion".into()));
                    }
                    lane.calls.push(pc);
                    pc = self.enter(lane, code.functions[function as usize].start)?;
                    continue;
                }
                Step::Return => {
                    if lane.doubt.as_ref().is_some_and(|(_, depth)| *depth == lane.calls.len()) {
                        lane.leave_doubt();
                    }
                    let Some(back) = lane.calls.pop() else { return Ok(Pause::Ended) };
                    pc = back;
                    continue;
                }
                Step::Finish => return Ok(Pause::Ended),
                Step::Kill => {
                    lane.helper = true;
                    return Ok(Pause::Ended);
                }
                Step::Gather { .. } => {
                    lane.pc = pc;
                    return Ok(Pause::Waiting);
                }
                Step::Unsupported(index) => return Err(Stop::Unsupported(code.unsupported[index as usize].clone())),
                Step::Risk(value) => {
                    self.doubtful |= self.tracks() && lane.frame[value.index()].settled().know == Know::Unknown;
                    continue;
                }
                Step::Load(ref access) => self.load(lane, access),
                Step::Store(ref access) => self.store(lane, access),
                Step::Element { to, base, index, width, stride, extent } => {
                    let (base, index) = (lane.frame[base.index()], lane.frame[index.index()]);
                    if !index.is_exact() && self.choices.forgives_idle_pointers && index.settled().is_undefined() {
                        lane.frame[to.index()] = Cell { bits: base.bits, ..index.settled() };
                        continue;
                    }
                    self.address_part(index).and_then(|rough| {
                        let element = extent.element(Pointer(base.bits), signed(index.bits, width), stride);
                        let element = element.or_else(|| {
                            self.choices.forgives_idle_pointers.then(|| extent.nowhere(Pointer(base.bits)))
                        });
                        let bits = element.ok_or(Cause::OutOfBounds)?.0 | if rough { Pointer::ROUGH } else { 0 };
                        // Another element of an array of descriptors is another region altogether.
                        let elsewhere = rough && matches!(extent, crate::code::Extent::Descriptors(_));
                        lane.frame[to.index()] = if elsewhere { Cell::unknown(bits) } else { Cell { bits, ..base } };
                        Ok(())
                    })
                }
                _ => match step.compute(&mut lane.frame, mode) {
                    Some(done) => done,
                    None => self.rare_step(lane, step),
                },
            };
            if let Err(cause) = done {
                lane.pc = pc;
                return Err(self.fault(lane, cause));
            }
        }
    }

    #[inline(never)]
    fn rare_step(&mut self, lane: &mut Lane, step: &Step) -> Result<(), Cause> {
        match *step {
            Step::Member { to, base, offset, volatile } => {
                let base = lane.frame[base.index()];
                let bits = Pointer(base.bits).moved(offset.into()).0 | if volatile { Pointer::VOLATILE } else { 0 };
                lane.frame[to.index()] = Cell { bits, ..base };
            }
            Step::Require { condition, cause } => {
                let condition = lane.frame[condition.index()];
                self.address_part(condition)
                    .map_err(|undefined| if cause == Cause::OutOfBounds { undefined } else { cause })?;
                if condition.bits == 0 {
                    return Err(cause);
                }
            }
            Step::ArrayLength { to, array, stride } => {
                lane.frame[to.index()] = self.array_length(lane.frame[array.index()], stride)?;
            }
            Step::Atomic(index) => self.atomic(lane, &self.code.atomics[index as usize])?,
            Step::Image(index) => self.image(lane, &self.code.images[index as usize])?,
            Step::Offset { to, base, index, stride, extent } => {
                lane.frame[to.index()] = self.offset(lane, base, index, stride, extent)?;
            }
            Step::Resolve { to, address, alignment } => {
                lane.frame[to.index()] = self.resolve(lane.frame[address.index()], alignment)?;
            }
            Step::CopyBytes(index) => self.copy_bytes(lane, &self.code.copies[index as usize])?,
            Step::Fence(fenced) => lane.fenced = lane.fenced | fenced,
            Step::Course(Course::Save(to)) => lane.frame[to.index()].bits = lane.course,
            Step::Course(Course::Restore(from)) => lane.course = lane.frame[from.index()].bits,
            Step::Course(Course::Leave(block)) => lane.course = hashed(lane.course, u64::from(block) + 1),
            Step::Demote => {
                lane.helper = true;
                self.note_demotion(lane);
            }
            Step::IsHelper { to } => lane.frame[to.index()] = lane.is_helper(),
            Step::Probe(index) => {
                let probe = &self.code.probes[index as usize];
                let shown = |reg: Reg, len| {
                    lane.frame[reg.span(len)].iter().map(|cell| (!cell.is_undefined()).then_some(cell.bits))
                };
                if self.violation.is_none() && !probe.values.is_some_and(|(a, b, len)| shown(a, len).eq(shown(b, len)))
                {
                    self.violation = Some(probe.violation.clone());
                }
            }
            Step::Watch(index) => {
                let (held, (_, reg)) = (&mut self.held[index as usize], self.code.watched[index as usize]);
                let cell = lane.frame[reg.index()].settled();
                let is_steady = cell.is_exact() && [Held::Nothing, Held::Always(cell.bits)].contains(held);
                *held = if is_steady { Held::Always(cell.bits) } else { Held::Various };
            }
            Step::Scramble(num) => {
                // Zero and all ones are the values most likely to show a use that is not harmless.
                let bits = [0, u64::MAX, self.random.next_u64() & 0xFF, self.random.next_u64()];
                lane.frame[num.reg.index()] = Cell::exact(bits[self.random.next_u32() as usize % 4] & mask(num.width));
            }
            _ => return Err(Cause::Unreachable),
        }
        Ok(())
    }

    /// Checks a value that an address depends on, and says whether drivers may differ on it.
    #[inline(always)]
    fn address_part(&mut self, cell: Cell) -> Result<bool, Cause> {
        if cell.is_exact() {
            return Ok(false);
        }
        let cell = cell.settled();
        if cell.is_undefined() {
            return Err(Cause::UndefinedAddress);
        }
        self.doubtful |= !cell.is_exact();
        Ok(!cell.is_exact())
    }

    /// Checks the value that a block branches on.
    #[inline(always)]
    fn decide(&mut self, lane: &mut Lane, value: Cell, block: BlockIndex) -> Result<(), Cause> {
        if value.is_exact() {
            return Ok(());
        }
        match value.settled().know {
            Know::Exact => {}
            Know::Undefined(_) => return Err(Cause::UndefinedBranch),
            _ => self.enter_doubt(lane, block),
        }
        Ok(())
    }
}

#[inline(always)]
fn hashed(so_far: u64, next: u64) -> u64 {
    (so_far.rotate_left(23) ^ next).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

impl Lane {
    fn is_helper(&self) -> Cell {
        let bits = self.helper.into();
        if self.may_discard { Cell::unknown(bits) } else { Cell::exact(bits) }
    }

    /// Whether a correct driver might not have it here.
    fn is_in_doubt(&self) -> bool {
        self.doubt.is_some() || self.may_discard
    }
}
