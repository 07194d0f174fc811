//! The types of a stage's inputs and outputs.

use crate::prelude::*;

/// What lies around the scalars or vectors of a variable, with how many of those it has. Each takes a location.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Aggregate {
    Plain,
    Array(u32),
    Matrix(u32),
    Struct(u32),
    Block(u32),
}

/// The type of an input or an output, for one vertex.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Port {
    pub num: Num,
    pub aggregate: Aggregate,
}

pub(super) const VEC2: Num = Num { lanes: 2, ..Num::FLOAT };
pub(super) const VEC3: Num = Num { lanes: 3, ..Num::FLOAT };
pub(super) const VEC4: Num = Num { lanes: 4, ..Num::FLOAT };
pub(super) const UVEC3: Num = Num { lanes: 3, ..Num::UINT };

pub(super) const INT: Port = Port::plain(Num::INT);
pub(super) const UINT: Port = Port::plain(Num::UINT);
pub(super) const FLOAT: Port = Port::plain(Num::FLOAT);
pub(super) const DIRECTION: Port = Port::plain(VEC3);
pub(super) const TRANSFORM: Port = Port::new(VEC3, Aggregate::Matrix(4));

/// Which element of a port is meant.
pub(super) enum Element {
    Whole,
    Member(u32),
    Indexed(Val),
}

impl Element {
    pub fn track(&self) -> Track {
        match self {
            Element::Whole => Track::of(0),
            Element::Member(member) => Track::of((*member).into()),
            Element::Indexed(index) => index.lanes[0].clone(),
        }
    }

    pub fn of(&self, g: &mut Generator, whole: Pointer) -> Pointer {
        match self {
            Element::Whole => whole,
            Element::Member(member) => g.part(whole, *member),
            Element::Indexed(index) => g.element(whole, index.value),
        }
    }
}

impl Port {
    pub const fn new(num: Num, aggregate: Aggregate) -> Port {
        Port { num, aggregate }
    }
    pub const fn plain(num: Num) -> Port {
        Port::new(num, Aggregate::Plain)
    }

    /// Attributes and attachments, which are at the ends of a pipeline, have fewer types than what is in between.
    pub fn draw(g: &mut Generator, is_at_end: bool, has_matrices: bool) -> Port {
        let class = g.any(&[Class::Float, Class::Float, Class::Unsigned, Class::Signed]);
        let (narrow, wide) = match class {
            Class::Float => (Capability::Float16, Capability::Float64),
            _ => (Capability::Int16, Capability::Int64),
        };
        let mut num = Num { class, width: 32, lanes: 1 + g.below(4) };
        if g.stage.has_narrow_ports && g.allows(narrow) && g.chance(40) {
            num.width = 16;
        } else if !is_at_end && g.allows(wide) && g.sometimes("64-bit stage variables", 8) {
            num = Num { class, width: 64, lanes: num.lanes.div_ceil(2) };
        }
        let count = 2 + g.below(2);
        let aggregates = [
            ("plain stage variables", 5, Aggregate::Plain),
            ("arrays as stage variables", 2, Aggregate::Array(count)),
            ("matrices as stage variables", 3, Aggregate::Matrix(count)),
            ("structs as stage variables", 1, Aggregate::Struct(count)),
            ("blocks as stage variables", 2, Aggregate::Block(count)),
        ];
        let aggregate = g.first_that(&aggregates, |_, &(.., aggregate)| match aggregate {
            Aggregate::Matrix(_) if !has_matrices || class != Class::Float || num.lanes == 1 => None,
            Aggregate::Struct(_) | Aggregate::Block(_) if is_at_end => None,
            _ => Some(aggregate),
        });
        Port::new(num, aggregate.unwrap_or(Aggregate::Plain))
    }

    pub fn count(self) -> u32 {
        match self.aggregate {
            Aggregate::Plain => 1,
            Aggregate::Array(count) | Aggregate::Matrix(count) | Aggregate::Struct(count) | Aggregate::Block(count) => {
                count
            }
        }
    }

    /// How many of a location's four each element takes.
    pub fn components(self) -> u32 {
        self.num.lanes * u32::from(self.num.width).div_ceil(32)
    }

    /// The first of those.
    pub fn draw_component(self, g: &mut Generator) -> u32 {
        let is_movable = matches!(self.aggregate, Aggregate::Plain | Aggregate::Array(_)) && self.components() < 4;
        if is_movable && g.sometimes("Component", 30) { 4 - self.components() } else { 0 }
    }

    pub fn draw_element(self, g: &mut Generator) -> Element {
        match self.aggregate {
            Aggregate::Plain => Element::Whole,
            Aggregate::Array(count) | Aggregate::Matrix(count) => Element::Indexed(g.index_below(count)),
            Aggregate::Struct(count) | Aggregate::Block(count) => Element::Member(g.below(count)),
        }
    }

    pub fn ty(self, g: &mut Generator) -> Ty {
        let element = g.ty_of(self.num);
        match self.aggregate {
            Aggregate::Plain => element,
            Aggregate::Array(count) => g.ty(Shape::Array(element, count)),
            Aggregate::Matrix(count) => g.ty(Shape::Matrix(element, count)),
            Aggregate::Struct(count) | Aggregate::Block(count) => g.ty(Shape::Struct(vec![element; count as usize])),
        }
    }

    /// A variable from this location on, with a value for each of `vertices`. A block has the decorations on its members.
    pub fn declare(
        self,
        g: &mut Generator,
        class: StorageClass,
        vertices: Option<u32>,
        (location, component): (u32, u32),
        decorations: &[Decoration],
    ) -> Pointer {
        if self.num.width == 16 {
            g.require(&[Capability::StorageInputOutput16]);
        }
        let ty = self.ty(g);
        let whole = arrayed(g, ty, vertices);
        let variable = g.variable(class, whole);
        if let Aggregate::Block(count) = self.aggregate {
            g.decorate(ty, Decoration::Block, ());
            for member in 0..count {
                g.decorate_member(ty, member, Decoration::Location, location + member);
                decorations.iter().for_each(|&decoration| g.decorate_member(ty, member, decoration, ()));
            }
            return variable;
        }
        g.decorate(variable, Decoration::Location, location);
        if component > 0 {
            g.decorate(variable, Decoration::Component, component);
        }
        decorations.iter().for_each(|&decoration| g.decorate(variable, decoration, ()));
        variable
    }
}

pub(super) fn arrayed(g: &mut Generator, ty: Ty, vertices: Option<u32>) -> Ty {
    vertices.map_or(ty, |count| g.ty(Shape::Array(ty, count)))
}
