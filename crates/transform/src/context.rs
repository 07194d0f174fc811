//! The state that steps transform.

use std::ops::Deref;
use std::sync::Arc;

use ir::{Block, Function, Id, Inst, Module, TargetEnv};

use crate::Step;
use crate::facts::{Data, Facts};
use crate::off_limits::OffLimits;
use crate::wire::Message;

/// A module and what is known about it. It reads as the module; edits go through `module`.
/// A clone is a snapshot from which replay can go on.
#[derive(Clone)]
pub struct Context {
    pub module: Module,
    pub facts: Facts,
    pub env: TargetEnv,
    /// Fuzzing has none: its steps name every id that they need.
    next_overflow_id: Option<Id>,
    /// It is found once, since no sound step adds to it.
    pub(crate) off_limits: Option<Arc<OffLimits>>,
}

impl Deref for Context {
    type Target = Module;

    #[inline]
    fn deref(&self) -> &Module {
        &self.module
    }
}

impl Context {
    /// The module must be valid.
    pub fn new(module: Module, env: TargetEnv) -> Context {
        let off_limits = OffLimits::of(&module).map(Arc::new);
        Context { module, facts: Facts::default(), env, next_overflow_id: None, off_limits }
    }

    /// The module as every command writes it.
    pub fn words(&self) -> Vec<u32> {
        self.module.to_words_without_repeated_decorations()
    }

    /// Starts the overflow ids above the module's and above all that any step of `sequence` declares.
    pub fn reserve_ids_of(&mut self, sequence: &[Step]) {
        let mut start = self.bound();
        for step in sequence {
            step.message().for_each_fresh(&mut |id| start = start.max(id.0.saturating_add(1)));
        }
        self.module.reserve(3 * sequence.len(), Id(start));
        self.facts.reserve(4 * sequence.len());
        self.next_overflow_id = Some(Id(start));
    }

    /// The id that would be drawn next. It changes only when a step draws one.
    pub fn next_overflow_id(&self) -> Option<Id> {
        self.next_overflow_id
    }

    /// Whether the step may draw ids for items that its maps leave out. It may not if they could collide with others,
    /// because it or an earlier step was not in the sequence whose ids were reserved.
    pub(crate) fn has_overflow_ids(&self, step: &dyn Message) -> bool {
        let Some(next) = self.next_overflow_id else { return false };
        let mut are_unused = self.bound() <= next.0;
        step.for_each_fresh(&mut |id| are_unused &= id < next);
        // No step draws more than five for each instruction.
        are_unused && next.index() + 5 * self.age() < Id::MAX_BOUND as usize
    }

    pub(crate) fn draw_overflow_id(&mut self) -> Id {
        let next = self.next_overflow_id.as_mut().expect("the check asked whether there are overflow ids");
        std::mem::replace(next, Id(next.0 + 1))
    }

    /// Whether the function holds or uses something that is newer than this program.
    #[inline]
    pub(crate) fn is_closed(&self, function: Function) -> bool {
        self.off_limits.as_ref().is_some_and(|limits| limits.is_closed(function))
    }

    #[inline]
    pub(crate) fn is_dead(&self, block: Block) -> bool {
        self.facts.is_dead(self.label(block))
    }

    /// Whether the block may execute. Hazards of behaviour do not arise in one that cannot.
    #[inline]
    pub(crate) fn may_run(&self, block: Block) -> bool {
        !self.is_dead(block) && self.is_reachable(block)
    }

    #[inline]
    pub(crate) fn inst_may_run(&self, inst: Inst) -> bool {
        self.block_of(inst).is_some_and(|block| self.may_run(block))
    }

    #[inline]
    pub(crate) fn is_irrelevant(&self, id: Id) -> bool {
        self.facts.is_irrelevant(&self.module, id)
    }

    pub(crate) fn mark_dead(&mut self, label: Id) {
        self.facts.mark_dead(&self.module, label);
    }

    pub(crate) fn mark_irrelevant(&mut self, id: Id) {
        self.facts.mark_irrelevant(&self.module, id);
    }

    pub(crate) fn mark_pointee_irrelevant(&mut self, pointer: Id) {
        self.facts.mark_pointee_irrelevant(&self.module, pointer);
    }

    pub(crate) fn record_synonym<'a>(&mut self, a: impl Into<Data<'a>>, b: impl Into<Data<'a>>) {
        self.facts.record_synonym(&self.module, a.into(), b.into());
    }
}
