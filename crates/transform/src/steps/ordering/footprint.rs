//! What an instruction touches, as far as exchanging it with a neighbour goes.

use ir::grammar::Class;
use spirv::GlslStd450Op;

use crate::rules::effects::is_pure;
use crate::steps::prelude::*;

#[derive(Clone, Copy)]
pub(super) enum Footprint {
    Pure,
    Memory(Access),
    Barrier,
    Unknown,
}

/// A memory access, with the pointers or images that it goes through.
#[derive(Clone, Copy)]
pub(super) struct Access {
    inst: Inst,
    pub reads: Option<Id>,
    pub writes: Option<Id>,
}

impl Footprint {
    /// The classes are those of spirv-fuzz, on which replay depends.
    pub fn of(cx: &Context, inst: Inst) -> Footprint {
        use GlslStd450Op::{Frexp, InterpolateAtCentroid, InterpolateAtOffset, InterpolateAtSample, Modf};
        let op = cx.op(inst);
        let within = |first: Op, last: Op| (first..=last).contains(&op);
        let operand = |index: usize| cx.ids(inst).get(index).copied();
        let (reads, writes) = match op {
            Op::ArrayLength | Op::PtrEqual | Op::PtrNotEqual => return Footprint::Unknown,
            _ if is_pure(op) || op == Op::Nop => return Footprint::Pure,
            Op::ControlBarrier | Op::MemoryBarrier | Op::MemoryNamedBarrier => return Footprint::Barrier,
            Op::Load | Op::AtomicLoad | Op::ImageSparseRead => (operand(0), None),
            Op::Store | Op::AtomicStore | Op::AtomicFlagClear | Op::ImageWrite => (None, operand(0)),
            Op::CopyMemory => (operand(1), operand(0)),
            _ if within(Op::AtomicExchange, Op::AtomicXor) || op == Op::AtomicFlagTestAndSet => {
                (operand(0), operand(0))
            }
            _ if within(Op::ImageSampleImplicitLod, Op::ImageRead) => (operand(0), None),
            _ if within(Op::ImageSparseSampleImplicitLod, Op::ImageSparseDrefGather) => (operand(0), None),
            _ => match cx.glsl_op(inst) {
                Some(InterpolateAtCentroid | InterpolateAtSample | InterpolateAtOffset) => (operand(2), None),
                Some(Modf | Frexp) => (None, operand(3)),
                Some(_) => return Footprint::Pure,
                None => return Footprint::Unknown,
            },
        };
        Footprint::Memory(Access { inst, reads, writes })
    }
}

impl Access {
    fn pointers(self, cx: &Context) -> impl Iterator<Item = Pointer> {
        [self.reads, self.writes].into_iter().flatten().filter_map(|id| cx.pointer(id))
    }

    /// Such a pointer leads to a buffer or a workgroup's block, but its type does not say to which part.
    fn is_untyped(self, cx: &Context) -> bool {
        let mut pointers = [self.reads, self.writes].into_iter().flatten();
        pointers.any(|id| cx.ty_of(id) == Type::Other(Op::TypeUntypedPointerKHR))
    }

    fn is_to_storage_image(self, cx: &Context) -> bool {
        matches!(cx.op(self.inst), Op::ImageRead | Op::ImageSparseRead | Op::ImageWrite)
    }

    /// Whether its place among other accesses may be observed.
    pub fn is_ordered(self, cx: &Context) -> bool {
        let op = cx.op(self.inst);
        let is_volatile = |id| cx.decorations(id).any(|found| found.is(Decoration::Volatile));
        op.class() == Class::Atomic
            || self.is_to_storage_image(cx)
            || matches!(op, Op::Load | Op::Store | Op::CopyMemory) && cx.has_binding_memory_operands(self.inst)
            || self.pointers(cx).any(|pointer| cx.is_volatile(pointer))
            || self.is_untyped(cx) && cx.globals().filter_map(|inst| cx.result(inst)).any(is_volatile)
    }

    /// Whether another invocation may write what it touches, or read what it writes.
    pub fn is_shared(self, cx: &Context) -> bool {
        self.is_untyped(cx)
            || self.pointers(cx).any(|pointer| !pointer.is_invocation_private() && !cx.is_constant_memory(pointer))
    }
}
