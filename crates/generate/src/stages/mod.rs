//! The stage: its entry point, which invocation runs, and where outputs go.

use ir::build::Function;
use spirv::{BuiltIn, ExecutionMode, ExecutionModel, FunctionControl};

use crate::block::Role;
use crate::prelude::*;

pub(crate) struct State {
    pub model: ExecutionModel,
    /// How many run. In a stage with workgroups they are all in one, and in a fragment shader they are whole quads.
    pub invocations: u32,
    pub entry: Id,
    built_ins: Vec<(BuiltIn, Pointer)>,
}

impl Default for State {
    fn default() -> State {
        State { model: ExecutionModel::GLCompute, invocations: 1, entry: Id::NONE, built_ins: Vec::new() }
    }
}

pub(crate) const AREA: Area = Area { name: "stages", open, forms: &[], statements: &[], close };

fn open(g: &mut Generator) {
    g.stage.invocations = g.any(&[1, 2, 4, 4, 4, 8]);
    g.flow.runs = vec![true; g.stage.invocations as usize].into();
    let main = Function { id: g.fresh(), result: g.ty(Shape::Void) };
    g.stage.entry = main.id;
    g.begin_function(main, FunctionControl::NONE, &[]);
}

fn close(g: &mut Generator) {
    let (main, model, size) = (g.end_function(), g.stage.model, [g.stage.invocations, 1, 1]);
    g.entry_point(model, main, "main");
    g.mode(main, ExecutionMode::LocalSize, size);
    g.inputs.dispatch = Some([1, 1, 1]);
}

/// Adds to the finished module what changes no result.
pub(crate) fn annotate(_: &mut Generator, words: Vec<u32>) -> Vec<u32> {
    words
}

impl Generator<'_> {
    pub fn has_workgroup(&self) -> bool {
        matches!(self.stage.model, ExecutionModel::GLCompute | ExecutionModel::TaskEXT | ExecutionModel::MeshEXT)
    }

    /// Whether the stage may write to buffers and images, and the interpreter then knows what they hold.
    pub fn may_store(&self) -> bool {
        self.stage.model != ExecutionModel::Vertex
    }

    /// The one input variable for a built-in.
    pub fn built_in(&mut self, built_in: BuiltIn, ty: Ty) -> Pointer {
        self.stage.built_ins.iter().find(|(known, _)| *known == built_in).map(|known| known.1).unwrap_or_else(|| {
            let variable = self.variable(StorageClass::Input, ty);
            self.decorate(variable, Decoration::BuiltIn, built_in);
            self.stage.built_ins.push((built_in, variable));
            variable
        })
    }

    /// The number of the invocation, from 0, as an unsigned 32-bit integer.
    pub fn invocation(&mut self) -> Val {
        if let Some(known) = &self.flow.invocation {
            return known.clone();
        }
        let ty = self.ty_of(Num::UINT);
        let variable = self.built_in(BuiltIn::LocalInvocationIndex, ty);
        let lanes = [Track::Exact((0..self.stage.invocations.into()).collect())].into_iter().collect();
        let val = self.in_prologue(|g| g.emit(Op::Load, Num::UINT, variable, lanes));
        self.flow.invocation.insert(val).clone()
    }

    /// A new output for this invocation, of 32- or 64-bit lanes. It holds a known value, and may be loaded.
    pub fn output_place(&mut self, num: Num) -> Pointer {
        self.member(Role::Outputs, num, &[])
    }
}
