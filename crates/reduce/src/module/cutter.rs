//! Goes round the passes until a whole round cuts nothing.

use std::rc::Rc;

use ir::{Id, Module, Op};

use super::editor::{Editor, Scope};
use super::groups::Groups;
use super::passes::{self, Pass, Site};
use super::unknown::is_undisturbed;

#[derive(Clone)]
pub(crate) struct Cutter {
    scope: Scope,
    module: Rc<Module>,
    size: Size,
    passes_begun: usize,
    /// The value of `passes_begun` at the last success.
    last_success: usize,
    sites: Rc<[Site]>,
    groups: Groups,
    pending: Option<Rc<Module>>,
}

impl Cutter {
    pub(super) fn new(module: Module, scope: Scope) -> Cutter {
        Cutter {
            scope,
            size: Size::of(&module),
            module: Rc::new(module),
            passes_begun: 0,
            last_success: 0,
            sites: Rc::new([]),
            groups: Groups::default(),
            pending: None,
        }
    }

    /// Cuts only the body of one function, and takes no new ids.
    pub fn for_body(module: Module, function: Id) -> Cutter {
        Cutter::new(module, Scope::Body(function))
    }

    /// The next smaller module that `is_valid` accepts. [`Cutter::learn`] must follow.
    pub fn propose(&mut self, is_valid: &dyn Fn(&Module) -> bool) -> Option<&Module> {
        loop {
            let Some(group) = self.groups.current() else {
                self.begin_pass()?;
                continue;
            };
            match self.cut_what_is_valid(&self.module, self.size, &self.sites[group], is_valid) {
                Some((module, _)) => return Some(self.pending.insert(Rc::new(module))),
                None => self.groups.skip(),
            }
        }
    }

    pub fn learn(&mut self, succeeded: bool) {
        self.groups.learn(succeeded);
        if let Some(module) = self.pending.take().filter(|_| succeeded) {
            (self.size, self.module, self.last_success) = (Size::of(&module), module, self.passes_begun);
        }
    }

    fn pass(&self) -> &'static Pass {
        let round = passes::round(self.scope);
        round[(self.passes_begun - 1) % round.len()]
    }

    fn begin_pass(&mut self) -> Option<()> {
        let round = passes::round(self.scope).len();
        if self.passes_begun >= self.last_success + round {
            return None;
        }
        if self.last_success == self.passes_begun {
            // A module keeps what was removed from it, and every clone would pay for that.
            self.module = Rc::new(Module::from_words(&self.module.to_words()).ok()?);
        }
        self.passes_begun += 1;
        self.sites = (self.pass().list)(&self.module, self.scope).into();
        // What is left after the first round has mostly failed once already.
        let is_hopeful = self.passes_begun <= round || self.pass().mostly_succeeds;
        self.groups = Groups::new(self.sites.len(), if is_hopeful { self.sites.len() } else { 1 });
        Some(())
    }

    /// Makes all the cuts, less those that spoil the module, which costs no test. `None` if none is left.
    fn cut_what_is_valid(
        &self,
        module: &Module,
        size: Size,
        sites: &[Site],
        is_valid: &dyn Fn(&Module) -> bool,
    ) -> Option<(Module, Size)> {
        let mut editor = Editor::new(module.clone(), self.scope);
        let mut has_cut = false;
        for &site in sites {
            has_cut |= editor.exists(site.inst) && (self.pass().cut)(&mut editor, site).is_some();
        }
        if !has_cut {
            return None;
        }
        let cut = editor.finish();
        let cut_size = Size::of(&cut);
        if cut_size < size && is_valid(&cut) && is_undisturbed(module, &cut) {
            return Some((cut, cut_size));
        }
        drop(cut);
        let (front, back) = (sites.len() > 1).then(|| sites.split_at(sites.len() / 2))?;
        match self.cut_what_is_valid(module, size, front, is_valid) {
            Some(first) => self.cut_what_is_valid(&first.0, first.1, back, is_valid).or(Some(first)),
            None => self.cut_what_is_valid(module, size, back, is_valid),
        }
    }
}

/// Every candidate is smaller by this measure, most significant field first, so the search ends.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Size {
    loops: usize,
    parameters: usize,
    /// Instructions in blocks, other than variables. Removing one may take a new constant or variable.
    code: usize,
    /// Removing one may take a new constant for the index of the next.
    members: usize,
    instructions: usize,
    operands: usize,
    workgroup_extent: u64,
    bound: u32,
}

impl Size {
    fn of(module: &Module) -> Size {
        let mut size = Size { bound: module.bound(), ..Size::default() };
        module.for_each_inst(|inst| {
            let (op, operands) = (module.op(inst), module.operands(inst));
            size.loops += usize::from(op == Op::LoopMerge);
            size.parameters += usize::from(op == Op::FunctionParameter);
            size.code += usize::from(op != Op::Variable && module.block_of(inst).is_some());
            size.members += if op == Op::TypeStruct { operands.len() } else { 0 };
            size.instructions += 1;
            size.operands += operands.len();
            if op == Op::ExecutionMode {
                size.workgroup_extent += operands.iter().skip(2).map(|&extent| u64::from(extent)).sum::<u64>();
            }
        });
        size
    }
}
