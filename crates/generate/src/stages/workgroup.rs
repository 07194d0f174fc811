//! The shape of a workgroup, and the ways to state it.

use ir::{Instruction, Section};
use spirv::{BuiltIn, ExecutionMode};

use super::ports::UVEC3;
use crate::prelude::*;

#[derive(Default)]
pub(super) struct State {
    pub size: [u32; 3],
    /// The constant that is the built-in `WorkgroupSize`.
    constant: Option<Val>,
    /// Whether the number of the invocation is worked out from its three coordinates.
    pub counts_by_id: bool,
}

const ROWS: [[u32; 3]; 8] = [[1, 1, 1], [2, 1, 1], [3, 1, 1], [4, 1, 1], [4, 1, 1], [4, 1, 1], [5, 1, 1], [8, 1, 1]];
const BOXES: [[u32; 3]; 8] = [[2, 2, 1], [1, 2, 2], [2, 1, 2], [1, 4, 1], [1, 1, 3], [3, 2, 1], [4, 2, 1], [2, 2, 2]];

/// Gives the number of invocations.
pub(super) fn open(g: &mut Generator) -> u32 {
    let shapes = if g.sometimes("workgroups of several dimensions", 30) { &BOXES } else { &ROWS };
    let size = g.any(shapes);
    g.inputs.dispatch = Some([1, 1, 1]);
    g.stage.workgroup.size = size;
    g.stage.workgroup.counts_by_id = g.sometimes("LocalInvocationId", 20);
    // Vulkan takes the mode from 1.3, which only this version is sure to have.
    if g.version() >= Version::V1_6 && g.sometimes("LocalSizeId", 35) {
        let operands = (g.stage.entry, ExecutionMode::LocalSizeId, size.map(|side| constant(g, side)));
        g.append(Section::ExecutionModes, Instruction::new(Op::ExecutionModeId, operands));
    } else if g.sometimes("WorkgroupSize", 25) {
        let (sides, ty) = (size.map(|side| constant(g, side)), g.ty_of(UVEC3));
        let is_fixed = sides == size.map(|side| g.uint(side));
        let value = g.declare(if is_fixed { Op::ConstantComposite } else { Op::SpecConstantComposite }, ty, sides);
        g.decorate(value, Decoration::BuiltIn, BuiltIn::WorkgroupSize);
        let lanes = size.iter().map(|&side| Track::of(side.into())).collect();
        g.stage.workgroup.constant = Some(Val { value, num: UVEC3, lanes });
        // The built-in overrides the mode.
        g.set_mode(ExecutionMode::LocalSize, if is_fixed { size } else { [1; 3] });
    } else {
        g.set_mode(ExecutionMode::LocalSize, size);
    }
    size.iter().product()
}

/// A default is never larger, so that each invocation still has its row of the buffers.
fn constant(g: &mut Generator, side: u32) -> Value {
    if g.sometimes("specialised workgroups", 35) {
        g.specialised(Num::UINT, &[side.into()], |rng| rng.random_range(1..=side).into()).value
    } else {
        g.uint(side)
    }
}

pub(super) fn size(g: &mut Generator, num: Num) -> Option<Val> {
    let size = g.stage.workgroup.constant.clone().filter(|_| num.is_int())?;
    Some(super::built_ins::fitted(g, &size, num))
}
