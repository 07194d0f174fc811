//! Cuts the bodies of the functions that `add_function` steps bring.

use std::rc::Rc;

use ir::{Id, Module};
use transform::Step;
use transform::steps::donation::{AddFunction, function_instructions};

use super::timeline::{Candidate, Timeline};
use super::{Phase, Progress};
use crate::module::Cutter;

#[derive(Clone, Default)]
pub(super) struct CutBodies {
    /// How many steps are dealt with, from the last: a caller may cease to need its callee.
    done: usize,
    current: Option<(Rc<Timeline>, Cutter)>,
}

impl Phase for CutBodies {
    fn propose(&mut self, progress: &mut Progress) -> Option<Candidate> {
        loop {
            let at = progress.best.entries.len().checked_sub(self.done + 1)?;
            if let Some(step) = progress.best.entries[at].step.as_kind::<AddFunction>() {
                let function = step.instruction.first()?.result_id.0;
                if self.current.is_none() {
                    let timeline = Rc::new(Timeline::new(&progress.origin, &progress.best));
                    let module = with_function(&timeline.before(at).0, step);
                    self.current = module.map(|module| (timeline, Cutter::for_body(module, function)));
                }
                if let Some((timeline, cutter)) = &mut self.current {
                    let replay = |module: &Module| with_body(timeline, at, step, module, function);
                    if let Some(module) = cutter.propose(&|module| replay(module).is_some()) {
                        return replay(module);
                    }
                }
            }
            (self.done, self.current) = (self.done + 1, None);
        }
    }

    fn learn(&mut self, is_interesting: bool) {
        if let Some((_, cutter)) = &mut self.current {
            cutter.learn(is_interesting);
        }
    }
}

/// The module and the function as the step lists it, without the limiters and clamps that applying it would add.
fn with_function(module: &Module, step: &AddFunction) -> Option<Module> {
    let mut header = module.header();
    let mut words = module.to_words();
    for inst in &step.instruction {
        let head = [inst.result_type_id, inst.result_id.0].into_iter().filter_map(Id::given).map(|id| id.0);
        let body: Vec<u32> = head.chain(inst.input_operand.iter().flat_map(|it| &it.operand_data).copied()).collect();
        ir::binary::append(&mut words, ir::Op(inst.opcode.0 as u16), &body);
        header.bound = header.bound.max(inst.result_id.0.0 + 1);
    }
    let header = header.to_words();
    words[..header.len()].copy_from_slice(&header);
    Module::from_words(&words).ok()
}

/// The sequence with the function as `module` has it, if every step still applies.
fn with_body(timeline: &Timeline, at: usize, step: &AddFunction, module: &Module, function: Id) -> Option<Candidate> {
    let function = module.function(function)?;
    ir::verify::function(module, function).ok()?;
    let mut entries = timeline.entries.to_vec();
    entries[at].step = Step::new(AddFunction { instruction: function_instructions(module, function), ..step.clone() });
    Some(timeline.replay(entries, at)).filter(|candidate| candidate.entries.len() == timeline.entries.len())
}
