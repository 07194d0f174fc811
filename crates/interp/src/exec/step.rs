//! The loop that takes one invocation from step to step.

use super::{Lane, Machine, Pause, Watched, hashed};
use crate::code::{BlockIndex, Extent, Pc, Pointer, Reconvergence, Reg, Step};
use crate::value::{Cell, Know, mask, signed};
use crate::{Cause, Stop};
use rand::Rng;

impl Machine<'_> {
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

    pub(super) fn advance(&mut self, lane: &mut Lane) -> Result<Pause, Stop> {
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
                Step::Collective { .. } => {
                    lane.pc = pc;
                    return Ok(Pause::Waiting);
                }
                Step::Unsupported(index) => return Err(Stop::Unsupported(code.unsupported[index as usize].clone())),
                Step::Risk(value) => {
                    self.doubtful |= self.tracks() && lane.frame[value.index()].as_integer().know == Know::Unknown;
                    continue;
                }
                Step::Load(ref access) => self.load(lane, access),
                Step::Store(ref access) => self.store(lane, access),
                Step::Element { to, base, index, width, stride, extent } => {
                    let (base, index) = (lane.frame[base.index()], lane.frame[index.index()]);
                    if !index.is_exact() && self.choices.forgives_idle_pointers && index.as_integer().is_undefined() {
                        lane.frame[to.index()] = Cell { bits: base.bits, ..index.as_integer() };
                        continue;
                    }
                    self.address_part(index).and_then(|uncertain| {
                        let element = extent.element(Pointer(base.bits), signed(index.bits, width), stride);
                        let element = element.or_else(|| {
                            self.choices.forgives_idle_pointers.then(|| extent.nowhere(Pointer(base.bits)))
                        });
                        let bits =
                            element.ok_or(Cause::OutOfBounds)?.0 | if uncertain { Pointer::UNCERTAIN } else { 0 };
                        // Another element of an array of descriptors is another region altogether.
                        let elsewhere = uncertain && matches!(extent, Extent::Descriptors(_));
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
            Step::Reconvergence(Reconvergence::Enter(to)) => lane.frame[to.index()].bits = lane.early_exits,
            Step::Reconvergence(Reconvergence::Merge(from)) => lane.early_exits = lane.frame[from.index()].bits,
            Step::Reconvergence(Reconvergence::EarlyExit(block)) => {
                lane.early_exits = hashed(lane.early_exits, u64::from(block) + 1)
            }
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
                let (watched, (_, reg)) = (&mut self.watched[index as usize], self.code.watched[index as usize]);
                let cell = lane.frame[reg.index()].as_integer();
                let is_steady = cell.is_exact() && [Watched::Nothing, Watched::Always(cell.bits)].contains(watched);
                *watched = if is_steady { Watched::Always(cell.bits) } else { Watched::Various };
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

    /// Checks the value that a block branches on.
    #[inline(always)]
    fn decide(&mut self, lane: &mut Lane, value: Cell, block: BlockIndex) -> Result<(), Cause> {
        if value.is_exact() {
            return Ok(());
        }
        match value.as_integer().know {
            Know::Exact => {}
            Know::Undefined(_) => return Err(Cause::UndefinedBranch),
            _ => self.enter_doubt(lane, block),
        }
        Ok(())
    }
}
