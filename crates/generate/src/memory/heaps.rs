//! Buffers whose descriptors are in a heap. The interpreter has none, so nothing says what they hold.

use ir::{Instruction, Section};
use spirv::BuiltIn;

use super::buffers::Block;
use super::model::Model;
use super::places::{Place, untyped_pointer};
use super::plan::Plan;
use super::spaces::{Home, Space, palette};
use super::steps;
use crate::operands::Source;
use crate::prelude::*;

const CLASS: StorageClass = StorageClass::UniformConstant;

pub fn sequence(g: &mut Generator) -> Option<()> {
    (!g.is_judged && g.version() >= Version::V1_4).then_some(())?;
    let space = Space { is_pinned: true, ..Space::draw(g, &[Home::Uniform, Home::ReadOnly, Home::Storage])? };
    g.require(&[Capability::UntypedPointersKHR, Capability::DescriptorHeapEXT])?;
    let (palette, model) = (palette(g, &[space]), &mut Model::default());
    let plan = Plan::draw(g, &palette, 4);
    let block = Block::declare(g, &plan, space);
    // Only the count of the cells matters.
    block.fill(g, model, space);
    model.cells.fill(Track::Opaque);
    let pointer = buffer_pointer(g, block.of.ty, space);
    block.enter(g, model, Place::variable(pointer, &block.of, space).through(pointer));
    steps::run(g, model, 3);
    steps::load(g, model);
    model.finish(g);
    Some(())
}

/// The heap is taken for an array of descriptors, or for a struct that has one after a gap.
fn buffer_pointer(g: &mut Generator, block: Ty, space: Space) -> Id {
    let (descriptor, uint) = (g.ty(Shape::Other(Op::TypeBufferEXT, space.class.into_words())), g.ty_of(Num::UINT));
    let size = g.declare_once(Op::ConstantSizeOfEXT, uint, descriptor);
    // Each part has two descriptors to itself, since the gap takes one.
    let (number, member) = (2 * g.memory.descriptors, g.chance(50).then(|| g.uint(0)));
    g.memory.descriptors += 1;
    let shape = if member.is_some() { Shape::Array(descriptor, number + 2) } else { Shape::RuntimeArray(descriptor) };
    let mut seen = g.new_ty(shape);
    g.append(Section::Annotations, Instruction::new(Op::DecorateId, (seen, Decoration::ArrayStrideIdEXT, size)));

    if member.is_some() {
        seen = g.ty(Shape::Struct(vec![seen]));
        let offset = Instruction::new(Op::MemberDecorateIdEXT, (seen, 0, Decoration::OffsetIdEXT, size));
        g.append(Section::Annotations, offset);
    }
    let (untyped, source) = (untyped_pointer(g, CLASS), g.any(&[Source::Constant, Source::Uniform]));

    let operands = (seen, heap(g, untyped), member, &g.leaf_from(source, Num::UINT, |_| number.into()));
    let (element, ty) =
        (g.value(Op::UntypedAccessChainKHR, untyped, operands), g.ty(Shape::Pointer(space.class, block)));
    g.value(Op::BufferPointerEXT, ty, element).id
}

fn heap(g: &mut Generator, ty: Ty) -> Id {
    g.memory.heap.unwrap_or_else(|| {
        let heap = g.declare(Op::UntypedVariableKHR, ty, CLASS).id;
        g.decorate(heap, Decoration::BuiltIn, BuiltIn::ResourceHeapEXT);
        g.list(heap, CLASS);
        *g.memory.heap.insert(heap)
    })
}
