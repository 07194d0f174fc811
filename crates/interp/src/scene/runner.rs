//! Runs one stage of one command, in every way that a driver may, and keeps the record of all such runs.

use super::resources::Resources;
use crate::exec::{Machine, SubgroupSplit, View, Work, WorkingCopy};
use crate::value::tracked::either;
use crate::value::{Cell, Know};
use crate::volatile::Trace;
use crate::{Mode, Outcome, Program, Results, Run, Stop};
use ir::Id;
use std::collections::{BTreeMap, BTreeSet};

/// How many times a scene's fuel may go into runs that are repeated or have other subgroups.
const SPARE_RUNS: u64 = 32;

/// What a stage makes. The stage is run once for each split of its workgroups, and a driver may take any of them. So
/// after a merge, a value is known only if every run agrees, and its strict bits are still those of the first.
pub trait Product {
    /// Leaves known only what holds for another run too, and says whether the strict values differ.
    fn merge(&mut self, other: Self) -> bool;
}

impl Product for () {
    fn merge(&mut self, (): ()) -> bool {
        false
    }
}

impl Product for Cell {
    fn merge(&mut self, other: Cell) -> bool {
        match (self.know, other.know) {
            _ if *self == other => {}
            (Know::Float(_), Know::Float(_)) => *self = either(*self, other, Some(32)),
            _ => *self = Cell::unknown(self.bits),
        }
        self.bits != other.bits
    }
}

/// For lists that are as long in every run.
impl<T: Product> Product for Vec<T> {
    fn merge(&mut self, other: Vec<T>) -> bool {
        self.iter_mut().zip(other).fold(false, |differs, (ours, theirs)| ours.merge(theirs) | differs)
    }
}

impl Product for WorkingCopy {
    fn merge(&mut self, other: WorkingCopy) -> bool {
        self.tainted |= other.tainted;
        self.read.iter_mut().zip(other.read).for_each(|(ours, theirs)| *ours |= theirs);
        self.written.iter_mut().zip(other.written).for_each(|(ours, theirs)| *ours |= theirs);
        self.cells.merge(other.cells)
    }
}

/// A stage of a pipeline, ready to run.
pub struct BoundStage {
    pub program: Program,
    pub view: View,
    pub is_subject: bool,
    pub name: String,
}

/// All commands share its fuel, which also pays for rasterising, clears and copies.
pub struct Runner {
    pub mode: Mode,
    pub fuel_left: u64,
    spare_fuel: u64,
    /// The split of the workgroups of the shader under test, if it is not to be the strict one.
    split: Option<SubgroupSplit>,
    /// The splits under which that shader gave other strict values.
    pub differing_splits: Vec<SubgroupSplit>,
    record: Run,
    reached: BTreeSet<Id>,
    /// `None` for an id that was not constant.
    watched: BTreeMap<Id, Option<u64>>,
    volatile: Vec<Trace>,
}

impl Runner {
    pub fn new(mode: Mode, fuel: u64, split: Option<SubgroupSplit>) -> Runner {
        Runner {
            mode,
            fuel_left: fuel,
            spare_fuel: fuel.saturating_mul(SPARE_RUNS),
            split,
            differing_splits: Vec::new(),
            record: Run { fuel_used: fuel, ..Run::stopped(Stop::OutOfFuel) },
            reached: BTreeSet::new(),
            watched: BTreeMap::new(),
            volatile: Vec::new(),
        }
    }

    pub fn charge(&mut self, fuel: u64) -> Result<(), Stop> {
        let enough = self.fuel_left >= fuel;
        self.fuel_left = self.fuel_left.saturating_sub(fuel);
        if enough { Ok(()) } else { Err(Stop::OutOfFuel) }
    }

    /// Has a machine do a job. Each command may be given other subgroups, so they are tried for each by itself.
    pub fn run<T: Product>(
        &mut self,
        stage: &BoundStage,
        resources: &Resources,
        job: impl Fn(&mut Machine) -> Result<T, Stop>,
    ) -> Result<Work<T>, Stop> {
        let program = &stage.program;
        let asked = self.split.filter(|split| stage.is_subject && program.splits.contains(split));
        let (mut run, work) = self.settle(stage, resources, asked.unwrap_or(program.strict), &job);
        let (fuel_used, tries_others) = (run.fuel_used, self.mode == Mode::Tracked && run.used_subgroups);
        self.note(stage, &mut run, work.as_ref().map_or(&[], |work| &work.various));
        let merged = finished(stage, run, work).and_then(|mut work| {
            for &split in program.splits.iter().filter(|_| tries_others) {
                let (run, other) = self.settle(stage, resources, split, &job);
                self.record.doubtful |= run.doubtful || other.is_none();
                let other = finished(stage, run, other)?;
                let differs = work.product.merge(other.product) | work.copies.merge(other.copies);
                if differs && stage.is_subject && !self.differing_splits.contains(&split) {
                    self.differing_splits.push(split);
                }
            }
            Ok(work)
        });
        self.fuel_left = self.fuel_left.saturating_sub(fuel_used);
        merged
    }

    /// Repeats a job until it is known which atomics contend.
    fn settle<T>(
        &mut self,
        BoundStage { program, view, .. }: &BoundStage,
        resources: &Resources,
        split: SubgroupSplit,
        job: &impl Fn(&mut Machine) -> Result<T, Stop>,
    ) -> (Run, Option<Work<T>>) {
        let mut choices = program.choices(self.mode, self.fuel_left, split);
        loop {
            choices.fuel = choices.fuel.min(self.spare_fuel);
            let shader = (&*program.code, program.interface());
            let (run, observations, work) = Machine::run_on(shader, view, &choices, |id| resources.cells(id), job);
            self.spare_fuel = self.spare_fuel.saturating_sub(run.fuel_used);
            if !choices.learn(observations) {
                return (run, work);
            }
        }
    }

    fn note(&mut self, stage: &BoundStage, run: &mut Run, various: &[Id]) {
        self.record.doubtful |= run.doubtful;
        self.record.used_subgroups |= run.used_subgroups;
        // A driver that cuts long loops short does so in every shader.
        self.record.most_loop_turns = self.record.most_loop_turns.max(run.most_loop_turns);
        if !stage.is_subject {
            return;
        }
        self.reached.extend(&run.reached);
        self.record.violation = self.record.violation.take().or(run.violation.take());
        for &(id, bits) in &run.constants {
            let value = self.watched.entry(id).or_insert(Some(bits));
            *value = value.filter(|&before| before == bits);
        }
        self.watched.extend(various.iter().map(|&id| (id, None)));
        if let Outcome::Finished(results) = &mut run.outcome {
            self.volatile.append(&mut results.volatile);
        }
    }

    pub fn doubt(&mut self) {
        self.record.doubtful = true;
    }

    pub fn finish(self, results: Result<Results, Stop>) -> Run {
        let Runner { record, volatile, .. } = self;
        Run {
            outcome: results.map_or_else(Outcome::from, |results| Outcome::Finished(Results { volatile, ..results })),
            fuel_used: record.fuel_used - self.fuel_left,
            reached: self.reached.into_iter().collect(),
            constants: self.watched.into_iter().filter_map(|(id, bits)| Some((id, bits?))).collect(),
            ..record
        }
    }
}

fn finished<T>(stage: &BoundStage, run: Run, work: Option<Work<T>>) -> Result<Work<T>, Stop> {
    work.ok_or_else(|| run.outcome.stop().unwrap_or(Stop::OutOfFuel).within(|| format!("the shader {:?}", stage.name)))
}
