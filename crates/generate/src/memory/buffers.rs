//! Uniform and storage buffers of random types, and arrays of them.

use std::rc::Rc;

use pipeline::inputs::Buffer;
use pipeline::interface::{Descriptor, Slot};

use super::model::Model;
use super::places::{Place, untyped_pointer};
use super::plan::{Length, Plan};
use super::spaces::{Home, Space};
use super::types::{Layout, Part, Type, bytes};
use crate::operands::{Source, interesting};
use crate::prelude::*;

/// The struct of a buffer.
pub struct Block {
    pub of: Rc<Type>,
    around: Around,
}

/// Where a block has the data that the model follows.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Around {
    /// It is the data.
    Nothing,
    /// As its last member.
    Member,
    /// Its last member has a row for each invocation.
    Rows,
}

impl Block {
    pub fn declare(g: &mut Generator, plan: &Plan, space: Space) -> Block {
        let count = g.stage.invocations;
        let (around, last) =
            if space.is_shared || (space.is_writable && count > 1) || (space.home != Home::Pushed && g.chance(35)) {
                let is_runtime = space.is_storage() && g.sometimes("runtime arrays", 50);
                let length = if is_runtime { Length::Runtime } else { Length::Literal };
                (Around::Rows, Plan::Array(Rc::new(plan.clone()), count, length))
            } else {
                (if matches!(plan, Plan::Struct(_)) { Around::Nothing } else { Around::Member }, plan.clone())
            };
        let unused = g.chance(40).then(|| Plan::Num(Num::UINT.with_lanes(1 + g.below(4))));
        let whole =
            if around == Around::Nothing { last } else { Plan::Struct(unused.into_iter().chain([last]).collect()) };
        let mut layout = Layout::draw(g, space.home == Home::Uniform);
        layout.is_addressed = space.home == Home::Physical;
        let of = Type::declare(g, &whole, Some(layout));
        if space.home != Home::Pushed {
            let decoration = space.block_decoration(g);
            g.decorate(of.ty, decoration, ());
        }
        let block = Block { of, around };
        block.qualify(g, space);
        block
    }

    fn qualify(&self, g: &mut Generator, space: Space) {
        let is_older = space.is_writable && !g.has_vulkan_model();
        let qualifiers = [
            (Decoration::NonWritable, !space.is_writable && space.is_storage()),
            (Decoration::Coherent, is_older && (space.is_shared || g.sometimes("Coherent", 15))),
            (Decoration::Volatile, is_older && g.sometimes("Volatile", 5)),
        ];
        for (decoration, _) in qualifiers.into_iter().filter(|qualifier| qualifier.1) {
            (0..self.of.parts.len() as u32).for_each(|member| g.decorate_member(self.of.ty, member, decoration, ()));
        }
        // Nothing touches the member before the data.
        if space.is_writable && self.around != Around::Nothing && self.of.parts.len() > 1 && g.chance(40) {
            let decoration =
                g.pick(&[("NonReadable", Decoration::NonReadable), ("NonWritable", Decoration::NonWritable)]);
            g.decorate_member(self.of.ty, 0, decoration.1, ());
        }
    }

    fn last(&self) -> &Part {
        &self.of.parts[self.of.parts.len() - 1]
    }

    /// Draws the words of a buffer, and adds its data to the model. Gives them, and the number of the first scalar.
    pub fn fill(&self, g: &mut Generator, model: &mut Model, space: Space) -> (Vec<u32>, u64) {
        let last = self.last();
        let rows = match self.around {
            Around::Nothing => vec![self.of.scalars(0)],
            Around::Member => vec![last.of.scalars(last.offset)],
            Around::Rows => last.of.parts.iter().map(|row| row.of.scalars(last.offset + row.offset)).collect(),
        };
        // Padding that is read by mistake then shows.
        let mut memory = vec![0x5A; self.of.size.next_multiple_of(4) as usize];
        let mut draw = |&(num, offset): &(Num, u32)| {
            let (bits, size) = (interesting(&mut g.rng, num), bytes(num) as usize);
            memory[offset as usize..][..size].copy_from_slice(&bits.to_le_bytes()[..size]);
            bits
        };
        let cells =
            (0..rows[0].len()).map(|at| Track::Exact(rows.iter().map(|row| draw(&row[at])).collect())).collect();
        let words = memory.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
        (words, model.allocate(g, cells, space.is_writable))
    }

    /// From a pointer to the block, makes a root of the invocation's data. Gives the array of rows, if there is one.
    pub fn enter(&self, g: &mut Generator, model: &mut Model, block: Place) -> Option<Place> {
        let member = self.of.parts.len() as u32 - 1;
        let data = match self.around {
            Around::Nothing => block,
            _ => Place { first: block.first.clone(), ..block.part(g, member) },
        };
        let rows = (self.around == Around::Rows).then(|| data.clone());
        model.roots.push(if rows.is_some() { data.row(g.invocation().value) } else { data });
        rows
    }

    fn output_length(&self, g: &mut Generator, block: &Place) {
        let (last, member) = (self.last(), self.of.parts.len() as u32 - 1);
        if matches!(last.of.plan, Plan::Array(.., Length::Runtime)) && g.sometimes("OpArrayLength", 50) {
            let length = (self.of.size.next_multiple_of(4) - last.offset) / last.of.stride;
            let (op, ty) = match block.space.is_untyped {
                true => (Op::UntypedArrayLengthKHR, Some(self.of.ty)),
                false => (Op::ArrayLength, None),
            };
            let pointer = if block.indices.is_empty() { block.base } else { block.pointer(g) };
            let length = g.emit(op, Num::UINT, (ty, pointer, member), [Track::of(length.into())][..].into());
            g.output(&length);
        }
    }
}

/// As [`super::variables::add`].
pub fn add(g: &mut Generator, model: &mut Model, plan: &Plan, mut space: Space) -> Option<Place> {
    let block = Block::declare(g, plan, space);
    if !space.is_shared && g.sometimes("arrays of buffers", 12) {
        array_of_buffers(g, model, &block, Space { is_pinned: true, ..space });
        return None;
    }
    // An untyped pointer has no struct to say how a matrix lies.
    space.is_untyped = !plan.has_matrix() && may_be_untyped(g, 6);
    let is_aliased = space.is_writable && !space.is_shared && g.sometimes("Aliased", 20);
    let is_restricted = !is_aliased && space.home != Home::Uniform && g.sometimes("Restrict", 20);
    space.is_pinned = is_aliased || is_restricted;
    let (words, first) = block.fill(g, model, space);
    let declare = |g: &mut Generator| Place {
        first: Track::of(first),
        ..Place::variable(variable(g, block.of.ty, space), &block.of, space)
    };
    let place = declare(g);
    let slot = g.bind_buffer(place.base, words);
    if is_restricted {
        g.decorate(place.base, Decoration::Restrict, ());
    }
    if is_aliased {
        let twin = declare(g);
        g.bind_at(twin.base, slot);
        [&place, &twin].iter().for_each(|each| g.decorate(each.base, Decoration::Aliased, ()));
        block.enter(g, model, twin);
    }
    block.output_length(g, &place);
    block.enter(g, model, place)
}

/// Declares the capability, if so.
pub fn may_be_untyped(g: &mut Generator, percent: u32) -> bool {
    g.version() >= Version::V1_3 && g.sometimes_with(Capability::UntypedPointersKHR, "untyped pointers", percent)
}

pub fn variable(g: &mut Generator, block: Ty, space: Space) -> Id {
    if !space.is_untyped {
        return g.variable(space.class, block).id;
    }
    let ty = untyped_pointer(g, space.class);
    let id = g.declare(Op::UntypedVariableKHR, ty, (space.class, block)).id;
    g.list(id, space.class);
    id
}

/// As [`add`], with a struct among the push constants. If they have no room for it, it is in a buffer.
pub fn push(g: &mut Generator, model: &mut Model, plan: &Plan, space: Space) -> Option<Place> {
    let block = Block::declare(g, plan, space);
    let (words, first) = block.fill(g, model, space);
    let Some((variable, index)) = g.push_struct(block.of.ty, block.of.alignment, &words) else {
        let space = Space::of(g, Home::ReadOnly)?;
        return add(g, model, plan, space);
    };
    // Only an untyped chain would name the type of the whole.
    let place = Place::member((variable, Ty::NONE), g.uint(index), &block.of, space);
    block.enter(g, model, Place { first: Track::of(first), ..place })
}

/// Adds two roots, which may be the same buffer.
fn array_of_buffers(g: &mut Generator, model: &mut Model, block: &Block, space: Space) {
    use Capability::*;
    let (dynamic, non_uniform) = match space.home {
        Home::Uniform => (UniformBufferArrayDynamicIndexing, UniformBufferArrayNonUniformIndexing),
        _ => (StorageBufferArrayDynamicIndexing, StorageBufferArrayNonUniformIndexing),
    };
    let is_runtime = space.home != Home::Uniform
        && g.sometimes("runtime arrays of buffers", 10)
        && g.require(&[RuntimeDescriptorArray]).is_some();
    let count = if is_runtime { Descriptor::RUNTIME_LENGTH } else { 2 };
    let ty = g.new_ty(if is_runtime { Shape::RuntimeArray(block.of.ty) } else { Shape::Array(block.of.ty, count) });
    let variable = g.variable(space.class, ty);
    let (Slot { set, binding, .. }, mut firsts) = (g.bind(variable), Vec::new());
    for element in 0..count {
        let (words, first) = block.fill(g, model, space);
        g.inputs.buffers.push(Buffer { set, binding, element, words });
        firsts.push(Track::of(first));
    }
    let sources: [(_, _, (_, &[Capability])); 3] = [
        ("constant indices of buffers", 1, (Source::Constant, &[])),
        ("uniform indices of buffers", 2, (Source::Uniform, &[dynamic])),
        ("non-uniform indices of buffers", 2, (Source::Varying, &[dynamic, ShaderNonUniform, non_uniform])),
    ];
    for _ in 0..2 {
        let source = g.first_that(&sources, |g, &(.., (source, needs))| g.require(needs).map(|()| source));
        let mut index =
            g.leaf_from(source.unwrap_or(Source::Constant), Num::UINT, |rng| rng.random_range(0..count).into());
        let space = Space { is_non_uniform: source == Some(Source::Varying), ..space };
        if space.is_non_uniform {
            index.value = g.value(Op::CopyObject, index.value.ty, &index);
            g.decorate(&index, Decoration::NonUniform, ());
        }
        let first = Track::chosen(&index.lanes[0], &Vec::from_iter(&firsts));
        let element = Place::variable(variable.id, &block.of, space);
        let place = Place { base_ty: ty, indices: vec![index.value], first, ..element };
        block.output_length(g, &place);
        block.enter(g, model, place);
    }
}
