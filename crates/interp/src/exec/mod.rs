//! Runs [`Code`]. Each invocation runs alone until it ends or has to meet others.

mod address;
mod atomic;
mod built_ins;
mod doubt;
mod group;
mod image;
mod matrix;
mod memory;
mod mesh;
mod neighbours;
mod race;
mod sample;
mod split;
mod stage;
mod step;
mod store;
mod subgroup;
mod targets;
mod view;

pub use built_ins::supplies_built_in;
pub use split::SubgroupSplit;
pub use stage::{Feed, Source, Work, WorkingCopy};
pub use view::View;

use crate::code::{Code, Fenced, Pc, Reg, Step};
use crate::value::{Approx, Cell, Know};
use crate::{Cause, Fault, Invocation, Mode, Outcome, Run, Stop, Violation};
use doubt::{Doubt, Doubts};
use memory::Memory;
use neighbours::Neighbours;
use pipeline::{Inputs, Interface};
use rand::SeedableRng;
use rustc_hash::FxHashSet;
use std::rc::Rc;
use targets::Targets;

/// The most scalars in the frames of waiting invocations, and also in all buffers, images and targets.
const MAX_CELLS: usize = 1 << 22;

/// Everything that a run depends on, apart from the shader and its inputs.
pub struct Choices {
    pub mode: Mode,
    pub fuel: u64,
    pub split: SubgroupSplit,
    pub seed: u64,
    pub forgives_idle_pointers: bool,
    /// The [`Observations::contended`] of an earlier run.
    pub contended: FxHashSet<Contended>,
}

impl Choices {
    /// Takes in what a run has found, and says whether the run must be made again.
    ///
    /// What an atomic returns depends on accesses that come later in our schedule, so a second run takes them into
    /// account. That can put more branches in doubt, and so more memory, until nothing is new.
    pub fn learn(&mut self, observations: Observations) -> bool {
        let before = self.contended.len();
        self.contended.extend(observations.contended);
        self.contended.len() > before
    }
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
pub struct Observations {
    pub contended: FxHashSet<Contended>,
    pub used_subgroups: bool,
}

/// What a watched id has held so far.
#[derive(Clone, Copy, PartialEq)]
enum Watched {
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
    lane_id: u32,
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
    /// See [`Reconvergence`](crate::code::Reconvergence).
    early_exits: u64,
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
    watched: Vec<Watched>,
    most_loop_turns: u64,
    started: u32,
    /// Frames that no invocation is using. Registers are written before they are read, so these need no clearing.
    spare_frames: Vec<Vec<Cell>>,
    doubts: Doubts,
    neighbours: Neighbours,
    doubtful: bool,
    /// Whether nothing at all can be said about the outputs.
    all_unknown: bool,
    /// Whether a subgroup barrier has ordered accesses, which the race detector does not follow.
    subgroups_ordered: bool,
    observations: Observations,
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
            watched: vec![Watched::Nothing; code.watched.len()],
            most_loop_turns: 0,
            started: 0,
            spare_frames: Vec::new(),
            doubts: Doubts::default(),
            neighbours: Neighbours::default(),
            doubtful: false,
            all_unknown: false,
            subgroups_ordered: false,
            observations: Observations::default(),
            violation: None,
            random: rand_pcg::Pcg64Mcg::seed_from_u64(choices.seed),
        }
    }

    /// The record of all that it has run.
    fn finish(self, outcome: Outcome) -> (Run, Observations) {
        let (code, choices) = (self.code, self.choices);
        let reached = code.blocks.iter().zip(&self.reached).filter(|(_, reached)| **reached);
        let mut reached: Vec<_> = reached.map(|(block, _)| block.label).collect();
        reached.sort_unstable();
        let Machine { fuel_left, violation, doubtful, observations, watched, most_loop_turns, .. } = self;
        let constant = |(&(id, _), watched)| if let Watched::Always(bits) = watched { Some((id, bits)) } else { None };
        let constants = code.watched.iter().zip(watched).filter_map(constant).collect();
        let (fuel_used, used_subgroups) = (choices.fuel - fuel_left, observations.used_subgroups);
        (
            Run { outcome, fuel_used, reached, violation, doubtful, used_subgroups, constants, most_loop_turns },
            observations,
        )
    }

    /// An invocation at its start, with no inputs yet.
    fn new_lane(&mut self, invocation: Invocation, (subgroup, lane_id): (u32, u32), helper: bool) -> Lane {
        let lane = Lane {
            frame: self.spare_frames.pop().unwrap_or_else(|| self.code.frame.clone()),
            pc: 0,
            calls: Vec::new(),
            invocation,
            serial: self.started,
            subgroup,
            lane_id,
            helper,
            fenced: Fenced::default(),
            doubt: None,
            may_discard: false,
            loop_turns: 0,
            path: 0,
            early_exits: 0,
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

    /// A value that is a driver's choice, and that strict mode takes to be `bits`.
    fn left_open(&self, bits: u64) -> Cell {
        if self.tracks() { Cell::unknown(bits) } else { Cell::exact(bits) }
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
        let uncertain =
            |reg: Reg| matches!(lane.frame[reg.index()].as_integer().know, Know::Unknown | Know::Near { .. });
        // Another rounding might have given operands that are in range.
        self.doubtful |= match self.code.steps[at] {
            Step::Int { a, b, .. } => uncertain(b) || (cause == Cause::DivisionOverflow && uncertain(a)),
            Step::Float { operation, a, .. } => {
                let operand = lane.frame[a.index()];
                !operand.is_exact() && !Approx::of(operand, operation.width).is_some_and(|x| x.is_certain())
            }
            _ => false,
        };
        let subgroups = Some(self.choices.split).filter(|&split| split != SubgroupSplit::strict(self.interface));
        Stop::UndefinedBehaviour(Fault::new(self.code.origins[at], lane.invocation, cause, subgroups))
    }

    /// Checks a value that an address depends on, and says whether drivers may differ on it.
    #[inline(always)]
    fn address_part(&mut self, cell: Cell) -> Result<bool, Cause> {
        if cell.is_exact() {
            return Ok(false);
        }
        let cell = cell.as_integer();
        if cell.is_undefined() {
            return Err(Cause::UndefinedAddress);
        }
        self.doubtful |= !cell.is_exact();
        Ok(!cell.is_exact())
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
