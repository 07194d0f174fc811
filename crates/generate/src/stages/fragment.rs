//! What only a fragment shader has: its modes, discards and interlocks.

use ir::build::Function;
use spirv::ExecutionMode::{self, *};
use spirv::{ExecutionModel, FunctionControl};

use crate::operands::Source;
use crate::prelude::*;

#[derive(Default)]
pub(super) struct State {
    /// What it promises of a depth that it writes.
    promise: Option<ExecutionMode>,
    /// A private variable that says whether the invocation is discarded after the last part, and how that is done.
    doomed: Option<(Pointer, Discard)>,
}

#[derive(Clone, Copy)]
struct Discard {
    op: Op,
    is_called: bool,
    /// Whether the condition is tested in the function that is called.
    passes_condition: bool,
}

const INTERLOCKS: [(&str, (ExecutionMode, Capability)); 4] = [
    ("PixelInterlockOrderedEXT", (PixelInterlockOrderedEXT, Capability::FragmentShaderPixelInterlockEXT)),
    ("PixelInterlockUnorderedEXT", (PixelInterlockUnorderedEXT, Capability::FragmentShaderPixelInterlockEXT)),
    ("SampleInterlockOrderedEXT", (SampleInterlockOrderedEXT, Capability::FragmentShaderSampleInterlockEXT)),
    ("SampleInterlockUnorderedEXT", (SampleInterlockUnorderedEXT, Capability::FragmentShaderSampleInterlockEXT)),
];

/// Gives the number of invocations.
pub(super) fn open(g: &mut Generator) -> u32 {
    let height = g.any(&[2, 2, 2, 4]);
    g.inputs.framebuffer = Some([2, height]);
    g.set_mode(OriginUpperLeft, ());
    if g.sometimes("EarlyFragmentTests", 15) {
        g.set_mode(EarlyFragmentTests, ());
    } else if g.chance(50) {
        g.stage.fragment.promise = Some(g.pick_mode([DepthGreater, DepthLess, DepthUnchanged]));
    }
    2 * height
}

pub(super) fn replace_depth(g: &mut Generator) {
    g.set_mode(DepthReplacing, ());
    g.stage.fragment.promise.into_iter().for_each(|promise| g.set_mode(promise, ()));
}

/// Whether it may write another depth than that of the triangle, which is 0.
pub(super) fn may_deepen(g: &Generator) -> bool {
    matches!(g.stage.fragment.promise, None | Some(DepthGreater))
}

impl Discard {
    fn draw(g: &mut Generator) -> Option<Discard> {
        let op = g.first_that(&[Op::Kill, Op::TerminateInvocation, Op::DemoteToHelperInvocation], |g, &op| {
            match op {
                Op::DemoteToHelperInvocation => g.require(&[Capability::DemoteToHelperInvocation])?,
                Op::TerminateInvocation if g.version() < Version::V1_6 => {
                    g.require_extension("SPV_KHR_terminate_invocation")?;
                }
                _ => {}
            }
            Some(op)
        })?;
        // A continue construct may call a function that ends the invocation, but may not end it itself.
        let is_called = g.sometimes("discards in functions", 40) || (op.is_terminator() && g.flow.repeats);
        Some(Discard { op, is_called, passes_condition: g.chance(50) })
    }

    fn emit(self, g: &mut Generator, condition: Value) {
        if !self.is_called {
            return g.only_if(condition, |g| g.effect(self.op, ()));
        }
        let function = Function { id: g.fresh(), result: g.ty(Shape::Void) };
        let passed = self.passes_condition.then_some(condition);
        match g.begin_function(function, FunctionControl::NONE, passed.map(|it| it.ty).as_slice())[..] {
            [parameter] => g.only_if(parameter, |g| g.effect(self.op, ())),
            _ => g.effect(self.op, ()),
        }
        g.end_function();
        if self.passes_condition {
            g.call(function, &[condition]);
        } else {
            g.only_if(condition, |g| _ = g.call(function, &[]));
        }
    }
}

/// Later parts need every invocation. So a discard here is never taken, and one that is waits for the end.
pub(super) fn discard(g: &mut Generator) -> Option<()> {
    (g.stage.model == ExecutionModel::Fragment).then_some(())?;
    let discard = Discard::draw(g)?;
    if g.sometimes("discards that are taken", 50) {
        let doomed = g.stage.fragment.doomed.map(|doomed| doomed.0).unwrap_or_else(|| {
            let (pointee, no) = (g.ty_of(Num::BOOL), g.splat(Num::BOOL, 0).value);
            let variable = Pointer { id: g.fresh(), class: StorageClass::Private, pointee };
            g.define_variable(variable, Some(no))
        });
        g.stage.fragment.doomed = Some((doomed, discard));
        let condition = g.leaf_from(Source::Varying, Num::BOOL, |rng| (rng.random_range(0..3u32) == 0).into());
        g.store(doomed, condition.value);
    } else {
        let condition = g.leaf_with(Num::BOOL, |_| 0);
        discard.emit(g, condition.value);
    }
    g.trace();
    Some(())
}

pub(super) fn is_helper(g: &mut Generator) -> Option<()> {
    let extension = "SPV_EXT_demote_to_helper_invocation";
    (g.stage.model == ExecutionModel::Fragment).then(|| g.require(&[Capability::DemoteToHelperInvocation]))??;
    // Only the extension has the instruction.
    g.extension(extension);
    let is_helper = g.emit(Op::IsHelperInvocationEXT, Num::BOOL, (), Num::BOOL.opaque_lanes());
    g.output(&is_helper);
    Some(())
}

pub(super) fn close(g: &mut Generator) {
    if !g.is_judged && g.sometimes("interlocks", 45) {
        // Real shaders mostly take the first.
        let options = &INTERLOCKS[..g.any(&[1, 4])];
        g.first_that(options, |g, &(_, (mode, capability))| {
            g.require(&[capability])?;
            g.set_mode(mode, ());
            g.effect(Op::BeginInvocationInterlockEXT, ());
            g.trace();
            g.effect(Op::EndInvocationInterlockEXT, ());
            Some(())
        });
    }
    let Some((doomed, discard)) = g.stage.fragment.doomed else { return };
    let condition = g.load(doomed);
    discard.emit(g, condition);
    g.trace();
    if discard.op == Op::DemoteToHelperInvocation {
        // A helper stores nothing, but its neighbours still see its values.
        let varying =
            g.leaf_from(Source::Varying, Num::FLOAT, |rng| (rng.random_range(1..99u8) as f32).to_bits().into());
        let op = g.any(&[Op::DPdx, Op::DPdy]);
        let slope = Val::opaque(g.value(op, varying.value.ty, &varying), Num::FLOAT);
        g.output(&slope);
    }
}
