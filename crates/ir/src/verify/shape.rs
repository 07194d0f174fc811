//! Scalar and vector types: what one is, and what a rule wants one to be.

use crate::{Id, Module, Op};
use std::fmt;

const BOOL_KIND: u8 = 1;
const SIGNED_KIND: u8 = 2;
const UNSIGNED_KIND: u8 = 4;
const FLOAT_KIND: u8 = 8;

/// A scalar or vector type. Any other type has a shape that no [`Pattern`] matches.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    kind: u8,
    pub component: Id,
    pub lanes: u32,
    pub width: u32,
}

impl Shape {
    #[inline]
    pub fn of(module: &Module, ty: Id) -> Shape {
        let declaration =
            |ty| module.def(ty).map_or((Op::Nop, &[][..]), |inst| (module.op(inst), module.operands(inst)));
        let (component, lanes, scalar) = match declaration(ty) {
            (Op::TypeVector, &[component, lanes]) => (Id(component), lanes, declaration(Id(component))),
            scalar => (ty, 1, scalar),
        };
        let (kind, width) = match scalar {
            (Op::TypeBool, _) => (BOOL_KIND, 1),
            (Op::TypeInt, &[width, 0]) => (UNSIGNED_KIND, width),
            (Op::TypeInt, &[width, _]) => (SIGNED_KIND, width),
            (Op::TypeFloat, &[width, ..]) => (FLOAT_KIND, width),
            _ => (0, 0),
        };
        Shape { kind, component, lanes, width }
    }

    #[inline]
    pub fn is(self, pattern: Pattern) -> bool {
        self.kind & pattern.kinds != 0
            && (pattern.min_lanes..=pattern.max_lanes).contains(&self.lanes)
            && pattern.width.is_none_or(|width| width == self.width)
    }

    pub fn bits(self) -> u64 {
        u64::from(self.lanes) * u64::from(self.width)
    }
}

/// A set of scalar and vector types, which can describe itself in a message.
#[derive(Clone, Copy)]
pub(super) struct Pattern {
    kinds: u8,
    min_lanes: u32,
    max_lanes: u32,
    width: Option<u32>,
}

pub(super) const BOOL: Pattern = Pattern::of(BOOL_KIND);
pub(super) const INT: Pattern = Pattern::of(SIGNED_KIND | UNSIGNED_KIND);
pub(super) const UNSIGNED: Pattern = Pattern::of(UNSIGNED_KIND);
pub(super) const FLOAT: Pattern = Pattern::of(FLOAT_KIND);
pub(super) const NUMERIC: Pattern = Pattern::of(INT.kinds | FLOAT_KIND);
pub(super) const ANY: Pattern = Pattern::of(NUMERIC.kinds | BOOL_KIND);
pub(super) const INT32: Pattern = INT.scalar().width(32);

impl Pattern {
    const fn of(kinds: u8) -> Pattern {
        Pattern { kinds, min_lanes: 1, max_lanes: u32::MAX, width: None }
    }

    pub const fn lanes(self, lanes: u32) -> Pattern {
        Pattern { min_lanes: lanes, max_lanes: lanes, ..self }
    }

    pub const fn at_least(self, lanes: u32) -> Pattern {
        Pattern { min_lanes: lanes, ..self }
    }

    pub const fn scalar(self) -> Pattern {
        self.lanes(1)
    }

    pub const fn vector(self) -> Pattern {
        self.at_least(2)
    }

    pub const fn width(self, width: u32) -> Pattern {
        Pattern { width: Some(width), ..self }
    }

    /// With the component count and width of `shape`.
    pub const fn like(self, shape: Shape) -> Pattern {
        self.lanes(shape.lanes).width(shape.width)
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.min_lanes, self.max_lanes) {
            (_, 1) => write!(f, "a scalar"),
            (0 | 1, u32::MAX) => write!(f, "a scalar or vector"),
            (2, u32::MAX) => write!(f, "a vector"),
            (lanes, u32::MAX) => write!(f, "a vector of at least {lanes} components"),
            (lanes, _) => write!(f, "a {lanes}-component vector"),
        }?;
        let kind = match self.kinds {
            BOOL_KIND => "Boolean",
            UNSIGNED_KIND => "unsigned integer",
            FLOAT_KIND => "float",
            kinds if kinds == INT.kinds => "integer",
            kinds if kinds == NUMERIC.kinds => "integer or float",
            _ => return Ok(()),
        };
        match self.width {
            Some(width) => write!(f, " of {width}-bit {kind} type"),
            None => write!(f, " of {kind} type"),
        }
    }
}
