//! Declares aggregates, in any layout that every Vulkan 1.1 device takes.

use std::rc::Rc;

use rand::seq::SliceRandom;

use super::plan::{Length, Plan};
use crate::prelude::*;

/// A declared type. Without a layout, its measures in bytes mean nothing.
#[derive(Clone, Debug)]
pub struct Type {
    pub ty: Ty,
    pub plan: Plan,
    /// Down to the lanes of vectors.
    pub parts: Vec<Part>,
    /// How many scalars it has.
    pub cells: usize,
    pub size: u32,
    pub alignment: u32,
    /// From one element to the next, unless it is a struct or a scalar.
    pub stride: u32,
    pub is_in_matrix: bool,
    /// For a matrix or an array of them: the order and the stride that the struct around it must state.
    matrix: Option<(Decoration, u32)>,
}

#[derive(Clone, Debug)]
pub struct Part {
    pub of: Rc<Type>,
    /// In bytes.
    pub offset: u32,
    /// The number of its first scalar.
    pub cell: usize,
}

#[derive(Clone, Copy, Default)]
pub struct Layout {
    /// Aggregates are aligned to 16 bytes, as in a uniform buffer.
    is_extended: bool,
    is_padded: bool,
    is_shuffled: bool,
    /// Vectors are aligned as their lanes are.
    is_relaxed: bool,
    /// `spirv-val` takes an array of matrices at an address to be column-major, whatever the struct around it says.
    pub is_addressed: bool,
}

impl Layout {
    pub fn draw(g: &mut Generator, must_extend: bool) -> Layout {
        Layout {
            is_extended: must_extend || g.sometimes("std140 in storage", 15),
            is_padded: g.sometimes("padded layouts", 25),
            is_shuffled: g.sometimes("offsets out of order", 15),
            is_relaxed: g.sometimes("relaxed layouts", 25),
            is_addressed: false,
        }
    }

    fn aligned(self, alignment: u32) -> u32 {
        if self.is_extended { alignment.max(16) } else { alignment }
    }

    fn padding(self, g: &mut Generator, alignment: u32) -> u32 {
        if self.is_padded { alignment * g.any(&[0, 0, 1, 2]) } else { 0 }
    }
}

impl Type {
    pub fn declare(g: &mut Generator, plan: &Plan, layout: Option<Layout>) -> Rc<Type> {
        let rules = layout.unwrap_or_default();
        Rc::new(match *plan {
            Plan::Num(num) => numbers(g, num, bytes(num), false),
            Plan::Matrix(column, count) => matrix(g, column, count, layout),
            Plan::Struct(ref members) => structure(g, members, layout),
            Plan::Array(ref element, count, length) => {
                let element = Type::declare(g, element, layout);
                let (shape, id) = (Shape::Array(element.ty, count), g.fresh());
                let ty = match length {
                    Length::Literal if layout.is_none() => g.ty(shape),
                    Length::Literal => g.new_ty(shape),
                    Length::Runtime => g.new_ty(Shape::RuntimeArray(element.ty)),
                    Length::Specialised(length) | Length::Overridden(length) => {
                        g.define_ty(id, shape, Op::TypeArray, (element.ty, length))
                    }
                };
                let alignment = rules.aligned(element.alignment);
                let stride = element.size.next_multiple_of(alignment) + rules.padding(g, alignment);
                if layout.is_some() {
                    g.decorate(ty, Decoration::ArrayStride, stride);
                }
                Type { alignment, ..repeated(ty, plan.clone(), element, count, stride) }
            }
        })
    }

    pub fn num(&self) -> Option<Num> {
        if let Plan::Num(num) = self.plan { Some(num) } else { None }
    }

    pub fn is_struct(&self) -> bool {
        matches!(self.plan, Plan::Struct(_))
    }

    /// Whether it, or a part at any depth, passes the test.
    pub fn holds(&self, test: &dyn Fn(&Type) -> bool) -> bool {
        let distinct = if self.is_struct() { self.parts.len() } else { 1 };
        test(self) || self.parts.iter().take(distinct).any(|part| part.of.holds(test))
    }

    /// The type and the offset of each, in order, if the whole lies at `offset`.
    pub fn scalars(&self, offset: u32) -> Vec<(Num, u32)> {
        match self.num().filter(|num| num.lanes == 1) {
            Some(num) => vec![(num, offset)],
            None => self.parts.iter().flat_map(|part| part.of.scalars(offset + part.offset)).collect(),
        }
    }

    /// A new block, of which it is the one member.
    pub fn block(&self, g: &mut Generator, offset: u32, decoration: Decoration) -> Ty {
        let block = g.ty(Shape::Struct(vec![self.ty]));
        g.decorate(block, decoration, ());
        self.lay_out(g, block, 0, offset);
        block
    }

    /// States its layout as a member of a struct.
    fn lay_out(&self, g: &mut Generator, within: Ty, member: u32, offset: u32) {
        g.decorate_member(within, member, Decoration::Offset, offset);
        if let Some((order, stride)) = self.matrix {
            g.decorate_member(within, member, order, ());
            g.decorate_member(within, member, Decoration::MatrixStride, stride);
        }
    }
}

/// Of one lane.
pub fn bytes(num: Num) -> u32 {
    u32::from(num.width).div_ceil(8)
}

fn repeated(ty: Ty, plan: Plan, element: Rc<Type>, count: u32, stride: u32) -> Type {
    let part = |at: u32| Part { of: element.clone(), offset: at * stride, cell: at as usize * element.cells };
    let (parts, cells) = ((0..count).map(part).collect(), count as usize * element.cells);
    Type { ty, plan, parts, cells, size: count * stride, stride, ..*element }
}

/// A scalar, or a vector whose lanes are `stride` bytes apart.
fn numbers(g: &mut Generator, num: Num, stride: u32, is_in_matrix: bool) -> Type {
    let (ty, plan, size) = (g.ty_of(num), Plan::Num(num), bytes(num));
    if num.lanes == 1 {
        let parts = Vec::new();
        return Type { ty, plan, parts, cells: 1, size, alignment: size, stride: 0, is_in_matrix, matrix: None };
    }
    let lane = Rc::new(numbers(g, num.scalar(), 0, is_in_matrix));
    Type { alignment: size * num.lanes.next_power_of_two(), ..repeated(ty, plan, lane, num.lanes, stride) }
}

fn matrix(g: &mut Generator, column: Num, count: u32, layout: Option<Layout>) -> Type {
    let (rules, scalar) = (layout.unwrap_or_default(), bytes(column));
    let is_row_major = layout.is_some() && g.sometimes("RowMajor", 50);
    let (order, lines, lanes) = match is_row_major {
        true => (Decoration::RowMajor, column.lanes, count),
        false => (Decoration::ColMajor, count, column.lanes),
    };
    let lanes = if rules.is_addressed { lanes.max(column.lanes) } else { lanes };
    let alignment = rules.aligned(scalar * lanes.next_power_of_two());
    let stride = alignment + rules.padding(g, alignment);
    let (to_next_lane, to_next_column) = if is_row_major { (stride, scalar) } else { (scalar, stride) };
    let element = Rc::new(numbers(g, column, to_next_lane, true));
    let ty = g.ty(Shape::Matrix(element.ty, count));
    let columns = repeated(ty, Plan::Matrix(column, count), element, count, to_next_column);
    Type { size: lines * stride, alignment, is_in_matrix: false, matrix: Some((order, stride)), ..columns }
}

fn structure(g: &mut Generator, members: &Rc<[Plan]>, layout: Option<Layout>) -> Type {
    let rules = layout.unwrap_or_default();
    let (mut parts, mut cells) = (Vec::<Part>::new(), 0);
    for member in members.iter() {
        let twin = parts.iter().find(|part| part.of.plan == *member).filter(|_| g.chance(70));
        let of = twin.map(|part| part.of.clone()).unwrap_or_else(|| Type::declare(g, member, layout));
        parts.push(Part { cell: cells, offset: 0, of });
        cells += parts[parts.len() - 1].of.cells;
    }
    let mut order = Vec::from_iter(0..parts.len() as u32);
    if rules.is_shuffled && !matches!(members.last(), Some(Plan::Array(.., Length::Runtime))) {
        order.shuffle(&mut g.rng);
    }
    let ty = g.ty(Shape::Struct(parts.iter().map(|part| part.of.ty).collect()));
    let mut end = 0u32;
    for member in order {
        let Part { of, offset, .. } = &mut parts[member as usize];
        let lane = of.num().filter(|_| rules.is_relaxed && of.size <= 16).map(bytes);
        let alignment = lane.unwrap_or(of.alignment);
        *offset = end.next_multiple_of(alignment) + rules.padding(g, alignment);
        if lane.is_some() && *offset % 16 + of.size > 16 {
            *offset = offset.next_multiple_of(16);
        }
        end = *offset + of.size;
        if layout.is_some() {
            of.lay_out(g, ty, member, *offset);
        }
    }
    // A relaxed vector must not straddle 16 bytes, wherever the struct is put.
    let least = if rules.is_relaxed { 16 } else { rules.aligned(if parts.is_empty() { 4 } else { 1 }) };
    let alignment = parts.iter().map(|part| part.of.alignment).fold(least, u32::max);
    let (plan, size) = (Plan::Struct(members.clone()), end.max(1).next_multiple_of(alignment));
    Type { ty, plan, parts, cells, size, alignment, stride: 0, is_in_matrix: false, matrix: None }
}
