//! From a family of shapes to instructions.

use spirv::GlslStd450Op as Glsl;

use super::leaves::Domain;
use super::operations::Code;
use super::plan::{Node, Plan, Term, Types};
use super::shapes::{Family, Operands};
use super::sheet::Sheet;
use crate::operands::Source;
use crate::prelude::*;
use crate::value::Lanes;

/// How many shapes of a family are tried, and how many sets of values for each.
const TRIES: u32 = 3;

/// Other code may add and multiply a few floats of this size without overflow.
const LARGEST_PASSED_ON: f64 = 1e6;

/// Where the result goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Use {
    Operand,
    /// Nothing more is computed from it, so it may be large.
    Output,
}

impl Generator<'_> {
    /// A value of this type, in a shape of one of these families.
    pub(super) fn shaped(&mut self, families: &[Family], num: Num, used: Use) -> Option<Val> {
        let largest = if num.class == Class::Float && used == Use::Operand { LARGEST_PASSED_ON } else { f64::MAX };
        let is_tight = |sheet: &Sheet| {
            sheet.all(|cell| cell.value.abs() <= largest && 4.0 * cell.radius() <= cell.value.abs() + 1.0)
        };
        let mut plan = self.planned(families, num, |g, plan| {
            let is_bold = g.sometimes("floats at the edges", if used == Use::Output { 70 } else { 15 });
            let edge = if num.is_int() { num.width.into() } else { g.any(&[24, 32, 64]) };
            let first = is_bold.then(|| g.any(&[4, 4, 12, edge - 1, edge - 1, edge]));
            (0..TRIES).any(|attempt| {
                plan.draw(g, first.filter(|_| attempt == 0));
                plan.work_out(g, 0).is_some_and(is_tight)
            })
        })?;
        self.deepen(&mut plan, is_tight);
        Some(self.write(plan))
    }

    /// Floats from infinities, NaNs and denormals, which must only be stored.
    pub(super) fn shaped_from_specials(&mut self, families: &[Family], num: Num) -> Option<Val> {
        let plan = self.planned(families, num, |g, plan| {
            for node in plan.nodes.iter_mut().filter(|node| node.num.class == Class::Float) {
                if let Term::Leaf(leaf) = &mut node.term
                    && g.chance(60)
                {
                    leaf.domain = Domain::Special;
                }
            }
            plan.draw(g, None);
            // To convert one to an integer is undefined behaviour.
            !plan.nodes.iter().any(|node| node.num.is_int() && matches!(node.term, Term::Applied(..)))
        })?;
        Some(self.write(plan))
    }

    fn planned(&mut self, families: &[Family], num: Num, fill: impl Fn(&mut Self, &mut Plan) -> bool) -> Option<Plan> {
        self.first_that(families, |g, &(.., (operands, shapes))| {
            let taken = g.constructs.len();
            (0..TRIES).find_map(|_| {
                g.constructs.truncate(taken);
                let (shape, types) = (g.any(shapes), g.types_for(operands, num)?);
                let mut plan = Plan::new(g, shape, types).filter(|plan| plan.root().num == num)?;
                fill(g, &mut plan).then_some(plan)
            })
        })
    }

    fn types_for(&mut self, operands: Operands, num: Num) -> Option<Types> {
        let lanes = match operands {
            Operands::Vectors if num.lanes > 1 => return None,
            Operands::Vectors => self.any(&[2, 2, 3, 4, 4]),
            Operands::Alike | Operands::OfTwoWidths | Operands::AndIntegers => num.lanes,
        };
        let width = if num.class == Class::Float { num.width } else { self.float_width() };
        let mut types =
            Types { floats: Num { class: Class::Float, width, lanes }, second_width: width, integers: Num::INT };
        if operands == Operands::OfTwoWidths {
            let options = [
                ("16-bit floats", (16, Capability::Float16)),
                ("32-bit floats", (32, Capability::Shader)),
                ("64-bit floats", (64, Capability::Float64)),
            ];
            types.second_width = self.first_that(&options, |g, &(_, (other, needs))| {
                (other != width && (other == 32 || g.allows(needs))).then_some(other)
            })?;
        }
        if num.is_int() {
            types.integers = num;
        } else if operands == Operands::AndIntegers {
            types.integers = Num { class: self.any(&[Class::Signed, Class::Unsigned]), width: self.int_width(), lanes };
        }
        Some(types)
    }

    /// Puts earlier values and new expressions in the place of some variables.
    fn deepen(&mut self, plan: &mut Plan, is_tight: impl Fn(&Sheet) -> bool + Copy) {
        for place in 0..plan.nodes.len() {
            let Node { term: Term::Leaf(leaf), num, .. } = &plan.nodes[place] else { continue };
            let (num, is_free) = (*num, leaf.domain == Domain::Any);
            if leaf.source == Source::Constant {
                continue;
            }
            // Floats tend to hide a change in an integer.
            let percent = if num.is_int() { 25 } else { 55 };
            if is_free && self.depth > 0 && !self.is_spent() && self.chance(percent) {
                let val = self.expr(num);
                if !plan.give(self, place, &val, is_tight) {
                    self.output(&val);
                }
            } else if let Some(val) = self.chance(25).then(|| self.earlier(|val| val.num == num)).flatten() {
                plan.give(self, place, &val, is_tight);
            }
        }
    }

    fn write(&mut self, plan: Plan) -> Val {
        let (mut vals, hints) = (Vec::<Val>::with_capacity(plan.nodes.len()), self.draw_hints());
        for (place, Node { term, num, sheet }) in plan.nodes.iter().enumerate() {
            let val = match term {
                Term::Leaf(leaf) => {
                    leaf.given.as_deref().cloned().unwrap_or_else(|| self.place(leaf.source, *num, leaf.lanes.clone()))
                }
                Term::Applied(operation, operands) => {
                    let (operands, lanes) =
                        (Vec::from_iter(operands.iter().map(|&at| &vals[at])), self.tracks_of(*num, sheet));
                    let val = self.instruction(operation.code, *num, &operands, lanes);
                    if plan.relaxes(place) && self.chance(85) {
                        self.decorate(&val, Decoration::RelaxedPrecision, ());
                    }
                    if num.class == Class::Float || operands[0].num.class == Class::Float {
                        self.hint(hints, operation.code, val.value);
                    }
                    val
                }
            };
            vals.push(val);
        }
        vals.pop().expect("a shape has an operation")
    }

    fn instruction(&mut self, code: Code, num: Num, operands: &[&Val], lanes: Lanes) -> Val {
        let (first, count) = (operands[0], operands[0].num.lanes);
        match code {
            Code::Core(op @ Op::CompositeExtract) => self.emit(op, num, (first, count - 1), lanes),
            Code::Core(op @ Op::CompositeConstruct) => self.emit(op, num, &[first; 4][..num.lanes as usize], lanes),
            Code::Core(op @ Op::VectorShuffle) => {
                // Of the two copies, the second gives the last lane.
                self.emit(op, num, (first, first, &Vec::from_iter(1..=count)), lanes)
            }
            Code::Core(op) => self.emit(op, num, operands, lanes),
            Code::Extended(op) => self.glsl(op, num, operands, lanes),
            Code::Part(op, part) => {
                let value = self.split(op, first, part);
                self.offer(Val { value, num, lanes })
            }
        }
    }

    /// One result of `Modf` or `Frexp`. The other becomes an output, or is left unused.
    fn split(&mut self, op: Glsl, x: &Val, part: u32) -> Value {
        let is_modf = matches!(op, Glsl::Modf | Glsl::ModfStruct);
        let nums = [x.num, if is_modf { x.num } else { Num::INT.with_lanes(x.num.lanes) }];
        let (set, types) = (self.import("GLSL.std.450"), nums.map(|num| self.ty_of(num)));
        let parts = if matches!(op, Glsl::Modf | Glsl::Frexp) {
            let second = self.local(types[1]);
            [self.value(Op::ExtInst, types[0], (set, op as u32, x, second)), self.load(second)]
        } else {
            let pair = self.ty(Shape::Struct(types.into()));
            let pair = self.value(Op::ExtInst, pair, (set, op as u32, x));
            [0, 1].map(|member| self.value(Op::CompositeExtract, types[member as usize], (pair, member)))
        };
        let other = 1 - part as usize;
        if self.chance(60) {
            self.output(&Val::opaque(parts[other], nums[other]));
        }
        parts[part as usize]
    }
}
