//! Memory that is reached by its address.

use ir::{Instruction, Section};
use pipeline::inputs::{self, Holder, Memory};
use spirv::MemoryAccess;

use super::buffers::Block;
use super::model::Model;
use super::places::Place;
use super::plan::Plan;
use super::spaces::Space;
use crate::prelude::*;

const CLASS: StorageClass = StorageClass::PhysicalStorageBuffer;
pub const LONG: Num = Num { width: 64, ..Num::UINT };
pub const PAIR: Num = Num { lanes: 2, ..Num::UINT };

/// As [`super::variables::add`].
pub fn add(g: &mut Generator, model: &mut Model, plan: &Plan, mut space: Space) -> Option<Place> {
    let block = Block::declare(g, plan, space);
    let (words, first) = block.fill(g, model, space);
    let memory = add_memory(g, words);
    let mut pointer = address_of(g, memory, block.of.ty);
    let holders = [("AliasedPointer", Decoration::AliasedPointer), ("RestrictPointer", Decoration::RestrictPointer)];
    if let Some(decoration) = g.chance(50).then(|| g.first_that(&holders, |_, holder| Some(holder.1))).flatten() {
        pointer = through_variable(g, pointer, Some(decoration));
        space.is_pinned = decoration == Decoration::RestrictPointer;
    }
    let place = Place { first: Track::of(first), ..Place::variable(pointer.id, &block.of, space) };
    if !space.is_pinned && !space.is_shared && g.sometimes("two addresses of one memory", 30) {
        let again = address_of(g, memory, block.of.ty);
        block.enter(g, model, place.through(again.id));
    }
    block.enter(g, model, place.through(pointer.id))
}

pub fn add_memory(g: &mut Generator, words: Vec<u32>) -> Holder {
    g.inputs.memory.push(Memory { words });
    Holder::Memory(g.inputs.memory.len() as u32 - 1)
}

pub fn through_variable(g: &mut Generator, pointer: Value, decoration: Option<Decoration>) -> Value {
    let variable = g.local(pointer.ty);
    decoration.into_iter().for_each(|decoration| g.decorate(variable, decoration, ()));
    g.store(variable, pointer);
    g.load(variable)
}

/// A pointer to the start of a memory, from a new uniform buffer.
pub fn address_of(g: &mut Generator, to: Holder, pointee: Ty) -> Value {
    let ty = g.ty(Shape::Pointer(CLASS, pointee));
    type Way = fn(&mut Generator, Holder, Ty) -> Option<Value>;
    let ways: [(_, Way); 4] = [
        ("pointers in buffers", |g, to, ty| Some(given(g, to, ty))),
        ("linked lists", linked),
        ("OpConvertUToPtr", |g, to, ty| g.allows(Capability::Int64).then(|| cast(g, to, LONG, Op::ConvertUToPtr, ty))),
        ("addresses in two words", |g, to, ty| Some(cast(g, to, PAIR, Op::Bitcast, ty))),
    ];
    g.first_that(&ways, |g, way| way.1(g, to, ty)).unwrap_or_else(|| given(g, to, ty))
}

/// An input of this type, whose two words are an address.
fn given(g: &mut Generator, to: Holder, ty: Ty) -> Value {
    let block = g.ty(Shape::Struct(vec![ty]));
    g.decorate(block, Decoration::Block, ());
    g.decorate_member(block, 0, Decoration::Offset, 0);
    let variable = g.variable(StorageClass::Uniform, block);
    let at = Holder::Buffer(g.bind_buffer(variable, vec![0; 4]));
    g.inputs.pointers.push(inputs::Pointer { at, word: 0, to, offset: 0 });
    let member = g.part(variable, 0);
    g.load(member)
}

fn cast(g: &mut Generator, to: Holder, num: Num, op: Op, ty: Ty) -> Value {
    let number = g.ty_of(num);
    let address = given(g, to, number);
    g.value(op, ty, address)
}

/// From the last node of a short list. A node has the address of the next, and then the one that is wanted.
fn linked(g: &mut Generator, to: Holder, ty: Ty) -> Option<Value> {
    let id = g.fresh();
    g.append(Section::Globals, Instruction::new(Op::TypeForwardPointer, (id, CLASS)));
    let node = g.ty(Shape::Struct(vec![Ty(id), ty]));
    let link = g.define_ty(id, Shape::Pointer(CLASS, node), Op::TypePointer, (CLASS, node));
    g.decorate(node, Decoration::Block, ());
    (0..2).for_each(|member| g.decorate_member(node, member, Decoration::Offset, 8 * member));
    let hops = g.below(3);
    let nodes = add_memory(g, vec![0; 4 * (hops as usize + 1)]);
    let links = (0..hops).map(|hop| inputs::Pointer { at: nodes, word: 4 * hop, to: nodes, offset: 16 * (hop + 1) });
    g.inputs.pointers.extend(links.chain([inputs::Pointer { at: nodes, word: 4 * hops + 2, to, offset: 0 }]));
    let head = given(g, nodes, link);
    Some((0..=hops).fold(head, |pointer, hop| {
        let member = g.part(Pointer { id: pointer.id, class: CLASS, pointee: node }, u32::from(hop == hops));
        g.value(Op::Load, member.pointee, (member, MemoryAccess::ALIGNED.bits(), 8))
    }))
}
