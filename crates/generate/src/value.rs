//! Values, with what they will be when the shader runs.
//!
//! A *point* is one invocation in one turn of each loop around the code. The invocation varies fastest and the
//! innermost loop slowest, so a value from further out has fewer points, and repeats.

use std::rc::Rc;

use ir::Words;
use pipeline::scalar::signed;
use smallvec::SmallVec;

use crate::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Class {
    Bool,
    Unsigned,
    Signed,
    Float,
}

/// The type of a scalar or a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Num {
    pub class: Class,
    pub width: Width,
    pub lanes: u32,
}

impl Num {
    pub const BOOL: Num = Num { class: Class::Bool, width: 1, lanes: 1 };
    pub const UINT: Num = Num { class: Class::Unsigned, width: 32, lanes: 1 };
    pub const INT: Num = Num { class: Class::Signed, width: 32, lanes: 1 };
    pub const FLOAT: Num = Num { class: Class::Float, width: 32, lanes: 1 };

    pub fn is_int(self) -> bool {
        matches!(self.class, Class::Unsigned | Class::Signed)
    }

    pub fn with_lanes(self, lanes: u32) -> Num {
        Num { lanes, ..self }
    }

    pub fn with_class(self, class: Class) -> Num {
        Num { class, ..self }
    }

    pub fn with_width(self, width: Width) -> Num {
        Num { width, ..self }
    }

    pub fn scalar(self) -> Num {
        self.with_lanes(1)
    }

    /// What a comparison of two gives.
    pub fn bools(self) -> Num {
        Num::BOOL.with_lanes(self.lanes)
    }

    pub fn opaque_lanes(self) -> Lanes {
        Lanes::from_elem(Track::Opaque, self.lanes as usize)
    }
}

/// What one scalar is at each point.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Track {
    /// These bits on every driver, but for the sign of a float's zero.
    Exact(Rc<[u64]>),
    /// A finite float, from which a driver may differ by rounding.
    Near(Rc<[u64]>),
    /// Defined, but not worked out, as a sum that a loop carries. Only an operation without a domain may take it.
    Opaque,
}

impl Track {
    pub fn of(bits: u64) -> Track {
        Track::Exact(Rc::new([bits]))
    }

    pub fn points(&self) -> Option<&[u64]> {
        match self {
            Track::Exact(points) | Track::Near(points) => Some(points),
            Track::Opaque => None,
        }
    }

    pub fn exact(&self) -> Option<&[u64]> {
        if let Track::Exact(points) = self { Some(points) } else { None }
    }

    /// Its bits, if they are the same at every point.
    pub fn constant(&self) -> Option<u64> {
        self.exact().filter(|points| points.iter().all(|&bits| bits == points[0])).map(|points| points[0])
    }

    /// As exact as it is, with the points that `pick` takes from its own.
    pub fn rearranged(&self, pick: impl FnOnce(&[u64]) -> Rc<[u64]>) -> Track {
        match self {
            Track::Exact(points) => Track::Exact(pick(points)),
            Track::Near(points) => Track::Near(pick(points)),
            Track::Opaque => Track::Opaque,
        }
    }

    /// At each point, the option whose number the selector has there. A number that is too high takes the last.
    pub fn chosen(selector: &Track, options: &[&Track]) -> Track {
        let all: Option<SmallVec<[&[u64]; 4]>> = options.iter().map(|option| option.points()).collect();
        let (Some(selector), Some(all)) = (selector.exact(), all) else { return Track::Opaque };
        let count = all.iter().map(|points| points.len()).fold(selector.len(), usize::max);
        let bits = (0..count).map(|point| at(all[(at(selector, point) as usize).min(all.len() - 1)], point)).collect();
        if options.iter().all(|option| option.exact().is_some()) { Track::Exact(bits) } else { Track::Near(bits) }
    }
}

pub(crate) fn at(points: &[u64], point: usize) -> u64 {
    points[point % points.len()]
}

/// The integer that the low `width` bits stand for.
pub(crate) fn integer(bits: u64, width: Width, is_signed: bool) -> i128 {
    if is_signed { signed(bits, width).into() } else { (bits & mask(width)).into() }
}

pub(crate) type Lanes = SmallVec<[Track; 4]>;

/// A scalar or a vector, and its tracks. A reference to it is an operand.
#[derive(Clone, Debug)]
pub(crate) struct Val {
    pub value: Value,
    pub num: Num,
    pub lanes: Lanes,
}

impl Val {
    pub fn opaque(value: Value, num: Num) -> Val {
        Val { value, num, lanes: num.opaque_lanes() }
    }

    /// The same contents under another id, as after a copy or a load.
    pub fn renamed(&self, value: Value) -> Val {
        Val { value, ..self.clone() }
    }
}

impl Operands for &Val {
    fn append_to(self, words: &mut Words) {
        self.value.append_to(words);
    }
}

impl From<&Val> for Id {
    fn from(val: &Val) -> Id {
        val.value.id
    }
}

impl Generator<'_> {
    pub fn ty_of(&mut self, num: Num) -> Ty {
        let width = num.width.into();
        let scalar = self.ty(match num.class {
            Class::Bool => Shape::Bool,
            Class::Float => Shape::Float { width },
            class => Shape::Int { width, signed: class == Class::Signed },
        });
        if num.lanes == 1 { scalar } else { self.ty(Shape::Vector(scalar, num.lanes)) }
    }

    /// Works out an operation on scalars, with no instruction. It is exact if they all are, and opaque if one is.
    /// `None` if `compute` gives that at a point where the code runs.
    pub fn evaluate<const N: usize>(
        &self,
        operands: [&Track; N],
        mut compute: impl FnMut([u64; N]) -> Option<u64>,
    ) -> Option<Track> {
        if operands.contains(&&Track::Opaque) {
            return Some(Track::Opaque);
        }
        let all = operands.map(|track| track.points().unwrap_or_default());
        let count = all.iter().map(|points| points.len()).max().unwrap_or(1);
        let mut results = SmallVec::<[u64; 16]>::new();
        for point in 0..count {
            let result = compute(all.map(|points| at(points, point)));
            results.push(result.or_else(|| (!self.flow.runs_at(point, count)).then_some(0))?);
        }
        let is_exact = operands.iter().all(|track| track.exact().is_some());
        Some(if is_exact { Track::Exact(results[..].into()) } else { Track::Near(results[..].into()) })
    }

    /// The same for each lane. A scalar stands for all lanes.
    pub fn evaluate_lanes<const N: usize>(
        &self,
        operands: [&Val; N],
        mut compute: impl FnMut([u64; N]) -> Option<u64>,
    ) -> Option<Lanes> {
        let count = operands.iter().map(|val| val.lanes.len()).max().unwrap_or(1);
        (0..count)
            .map(|lane| self.evaluate(operands.map(|val| &val.lanes[lane % val.lanes.len()]), &mut compute))
            .collect()
    }

    /// Whether each lane is known, and passes the test wherever the code runs.
    pub fn holds(&self, val: &Val, test: impl Fn(u64) -> bool) -> bool {
        let passes = |points: &[u64]| {
            (0..points.len()).all(|point| test(points[point]) || !self.flow.runs_at(point, points.len()))
        };
        val.lanes.iter().all(|lane| lane.points().is_some_and(passes))
    }

    /// Emits an instruction whose result has these tracks. Later code of the scope may use it again.
    pub fn emit(&mut self, op: Op, num: Num, operands: impl Operands, lanes: Lanes) -> Val {
        debug_assert_eq!(lanes.len(), num.lanes as usize, "{op:?}");
        let ty = self.ty_of(num);
        let value = self.value(op, ty, operands);
        self.offer(Val { value, num, lanes })
    }

    /// Lets later code of the scope use it.
    pub fn offer(&mut self, val: Val) -> Val {
        self.pool.push(val.clone());
        val
    }

    /// Emits an instruction whose result is not tracked, and is offered to no other code.
    pub fn opaque(&mut self, op: Op, num: Num, operands: impl Operands) -> Val {
        let ty = self.ty_of(num);
        Val::opaque(self.value(op, ty, operands), num)
    }
}
