//! The areas of SPIR-V, and the expressions and statements that draw on all of them.
//!
//! Areas call each other only through `expr` and `statement`. Each part has its own random stream, so it comes out the
//! same without the others.

use crate::Construct;
use crate::choice::Named;
use crate::prelude::*;
use crate::{floats, flow, images, integers, memory, stages, subgroups};

/// One way to compute a value of a type, or `None`, with nothing emitted, if it has no way here.
pub(crate) type Form = (Construct, u32, fn(&mut Generator, Num) -> Option<Val>);

/// One way to write code that ends in outputs, or `None` likewise.
pub(crate) type Statement = (Construct, u32, fn(&mut Generator) -> Option<()>);

pub(crate) struct Area {
    pub name: Construct,
    /// Makes its choices for the whole shader.
    pub open: fn(&mut Generator),
    pub forms: &'static [Form],
    pub statements: &'static [Statement],
    /// Runs after the last part, while the entry point is open.
    pub close: fn(&mut Generator),
}

/// In the order in which they open. The stage begins and ends the entry point.
pub(crate) const AREAS: [&Area; 7] =
    [&stages::AREA, &memory::AREA, &integers::AREA, &floats::AREA, &flow::AREA, &images::AREA, &subgroups::AREA];

struct Weighted(&'static Area, u32);

impl Named for Weighted {
    fn name(&self) -> Construct {
        self.0.name
    }

    fn weight(&self) -> u32 {
        self.1
    }
}

const FOR_FORMS: [Weighted; 7] = [
    Weighted(&integers::AREA, 60),
    Weighted(&floats::AREA, 40),
    Weighted(&flow::AREA, 4),
    Weighted(&memory::AREA, 6),
    Weighted(&images::AREA, 1),
    Weighted(&subgroups::AREA, 1),
    Weighted(&stages::AREA, 1),
];

/// The other areas' statements hold integers and floats too, and have more of what compilers are seldom tested on.
const FOR_STATEMENTS: [Weighted; 7] = [
    Weighted(&integers::AREA, 22),
    Weighted(&floats::AREA, 12),
    Weighted(&flow::AREA, 20),
    Weighted(&memory::AREA, 22),
    Weighted(&images::AREA, 10),
    Weighted(&subgroups::AREA, 6),
    Weighted(&stages::AREA, 8),
];

/// Past this, a statement is only an expression and its output.
const MOST_NESTING: u32 = 4;

impl Generator<'_> {
    /// A value of this type, from a tree of at most [`Generator::depth`] levels. The caller must make use of it.
    pub fn expr(&mut self, num: Num) -> Val {
        if self.depth == 0 || self.is_spent() {
            return self.leaf(num);
        }
        let depth = self.depth;
        self.depth = if self.chance(60) { depth - 1 } else { self.below(depth) };
        let made = self.first_that(&FOR_FORMS, |g, area| g.first_form(area.0.forms, num));
        self.depth = depth;
        made.unwrap_or_else(|| self.leaf(num))
    }

    /// Tries these in a random order.
    pub fn first_form(&mut self, forms: &[Form], num: Num) -> Option<Val> {
        self.first_that(forms, |g, &(.., write)| write(g, num))
    }

    pub fn first_statement(&mut self, statements: &[Statement]) -> Option<()> {
        self.first_that(statements, |g, &(.., write)| write(g))
    }

    /// Like [`Generator::expr`], with a depth of its own.
    pub fn expr_of_depth(&mut self, num: Num, depth: u32) -> Val {
        let outer = std::mem::replace(&mut self.depth, depth);
        let made = self.expr(num);
        self.depth = outer;
        made
    }

    /// Code that ends in at least one output, and that every invocation which enters it leaves by its end.
    pub fn statement(&mut self) {
        let depth = self.any(&[1, 1, 2]);
        let outer = std::mem::replace(&mut self.depth, depth);
        let write = |g: &mut Self, area: &Weighted| g.first_statement(area.0.statements);
        if self.is_spent() || self.flow.nesting >= MOST_NESTING || self.first_that(&FOR_STATEMENTS, write).is_none() {
            let val = self.expr(Num::UINT);
            self.output(&val);
        }
        self.depth = outer;
    }
}
