//! The execution modes and decorations that say how floats are computed. No estimate rests on one.

use ir::{Instruction, Section};
use spirv::{ExecutionMode, FPFastMathMode, FPRoundingMode, GlslStd450Op as Glsl};

use super::leaves::Domain;
use super::operations::Code;
use crate::prelude::*;

/// How the instructions of one expression are decorated.
#[derive(Clone, Copy)]
pub(super) enum Hints {
    Plain,
    NoContraction,
    FastMath,
}

/// The buffer of 16-bit floats that conversions with a rounding mode are stored in, as they must be.
pub(super) struct Halves {
    variable: Pointer,
    count: u32,
}

type Mode = (&'static str, (ExecutionMode, Capability));

const DENORMALS: [Mode; 2] = [
    ("DenormPreserve", (ExecutionMode::DenormPreserve, Capability::DenormPreserve)),
    ("DenormFlushToZero", (ExecutionMode::DenormFlushToZero, Capability::DenormFlushToZero)),
];
const ROUNDING: [Mode; 2] = [
    ("RoundingModeRTE", (ExecutionMode::RoundingModeRTE, Capability::RoundingModeRTE)),
    ("RoundingModeRTZ", (ExecutionMode::RoundingModeRTZ, Capability::RoundingModeRTZ)),
];
const SPECIALS: [Mode; 1] =
    [("SignedZeroInfNanPreserve", (ExecutionMode::SignedZeroInfNanPreserve, Capability::SignedZeroInfNanPreserve))];

/// With the capability that a shader has if it uses the width.
const WIDTHS: [(Width, Capability); 3] =
    [(16, Capability::Float16), (32, Capability::Shader), (64, Capability::Float64)];

/// What the entry point will declare, once it is known which widths it uses.
#[derive(Default)]
pub(super) struct Modes {
    /// `FPFastMathDefault` for each width. It rules out `NoContraction`.
    defaults: Option<[FPFastMathMode; WIDTHS.len()]>,
    /// Each with whether it holds for other widths than 32 too.
    others: Vec<(ExecutionMode, bool)>,
}

pub(super) fn open(g: &mut Generator) {
    let has_defaults =
        g.version() >= Version::V1_2 && g.sometimes_with(Capability::FloatControls2, "FPFastMathDefault", 6);
    g.floats.modes.defaults = has_defaults.then(|| WIDTHS.map(|_| fast_math(g)));
    // A device that lacks a mode runs none of the shader, and many lack the first two kinds.
    let kinds: [(u32, &[Mode]); 3] = [(1, &DENORMALS), (2, &ROUNDING), (if has_defaults { 0 } else { 4 }, &SPECIALS)];
    for (percent, modes) in kinds {
        let declare = |g: &mut Generator, &(_, (mode, needs)): &Mode| g.require(&[needs]).map(|()| mode);
        if let Some(mode) = g.chance(percent).then(|| g.first_that(modes, declare)).flatten() {
            // Some devices have a mode for one width only, and others do not let the widths differ.
            let is_for_all = g.chance(50);
            g.floats.modes.others.push((mode, is_for_all));
        }
    }
}

pub(super) fn close(g: &mut Generator) {
    let (Modes { defaults, others }, entry) = (std::mem::take(&mut g.floats.modes), g.stage.entry);
    for (at, (width, capability)) in WIDTHS.into_iter().enumerate() {
        if width != 32 && !g.has_capability(capability) {
            continue;
        }
        if let Some(flags) = defaults {
            let (ty, flags) = (g.ty_of(Num::FLOAT.with_width(width)), g.uint(flags[at].bits()));
            let operands = (entry, ExecutionMode::FPFastMathDefault, ty, flags);
            g.append(Section::ExecutionModes, Instruction::new(Op::ExecutionModeId, operands));
        }
        for &(mode, _) in others.iter().filter(|&&(_, is_for_all)| is_for_all || width == 32) {
            g.mode(entry, mode, u32::from(width));
        }
    }
    if let Some(Halves { variable, count }) = g.floats.halves.take() {
        g.bind_buffer(variable, vec![0; count.div_ceil(2) as usize]);
    }
}

fn fast_math(g: &mut Generator) -> FPFastMathMode {
    let reorders = FPFastMathMode::ALLOW_CONTRACT | FPFastMathMode::ALLOW_REASSOC;
    let orders = [
        FPFastMathMode::NONE,
        FPFastMathMode::ALLOW_CONTRACT,
        FPFastMathMode::ALLOW_REASSOC,
        reorders,
        reorders | FPFastMathMode::ALLOW_TRANSFORM,
    ];
    let any_assumptions = g.below(16);
    g.any(&orders) | FPFastMathMode::from_bits_retain(g.any(&[0, 15, any_assumptions]))
}

/// Stores a conversion with `FPRoundingMode`.
pub(super) fn rounded_store(g: &mut Generator) -> Option<()> {
    (g.may_store() && !g.flow.repeats && !g.is_avoided("16-bit floats")).then_some(())?;
    g.require(&[Capability::Float16, Capability::StorageBuffer16BitAccess])?;
    let half = g.ty_of(Num::FLOAT.with_width(16));
    let Halves { variable, count } = g.floats.halves.take().unwrap_or_else(|| {
        let (array, (class, decoration)) = (g.new_ty(Shape::RuntimeArray(half)), g.storage_buffer());
        let block = g.ty(Shape::Struct(vec![array]));
        g.decorate(array, Decoration::ArrayStride, 2);
        g.decorate(block, decoration, ());
        g.decorate_member(block, 0, Decoration::Offset, 0);
        Halves { variable: g.variable(class, block), count: 0 }
    });
    g.floats.halves = Some(Halves { variable, count: count + g.stage.invocations });

    let (wide, mode) =
        (g.leaf_in(Domain::Any, Num::FLOAT, Some(12)), g.any(&[FPRoundingMode::RTE, FPRoundingMode::RTZ]));
    let narrow = g.value(Op::FConvert, half, &wide);
    g.decorate(narrow, Decoration::FPRoundingMode, mode as u32);
    let (invocation, first, member) = (g.invocation(), g.uint(count), g.uint(0));
    let index = g.value(Op::IAdd, first.ty, (&invocation, first));
    let place = g.chain(variable, variable.class, (member, index), half);
    g.store(place, narrow);
    g.output(&wide);
    Some(())
}

impl Generator<'_> {
    pub(super) fn draw_hints(&mut self) -> Hints {
        if self.floats.modes.defaults.is_none() && self.sometimes("NoContraction", 10) {
            Hints::NoContraction
        } else if self.has_capability(Capability::FloatControls2) && self.sometimes("FPFastMathMode", 40) {
            Hints::FastMath
        } else {
            Hints::Plain
        }
    }

    /// Decorates most results of instructions on floats.
    pub(super) fn hint(&mut self, hints: Hints, code: Code, result: Value) {
        let is_arithmetic = match code {
            Code::Core(op) => (Op::FNegate.0..=Op::Dot.0).contains(&op.0),
            _ => code == Code::Extended(Glsl::Fma),
        };
        match hints {
            Hints::NoContraction if is_arithmetic && self.chance(80) => {
                self.decorate(result, Decoration::NoContraction, ())
            }
            Hints::FastMath if self.chance(70) => {
                let flags = fast_math(self).bits();
                self.decorate(result, Decoration::FPFastMathMode, flags);
            }
            _ => {}
        }
    }
}
