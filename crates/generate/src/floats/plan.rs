//! A [shape](super::shapes) with its operations, types and values chosen. Nothing is emitted until it is known to fit.

use smallvec::SmallVec;

use super::estimate::{Digits, HALF, digits, two_to};
use super::leaves::{Domain, Reach};
use super::operations::{Code, Gives, OPERATIONS, Operation, Rule};
use super::sheet::Sheet;
use crate::operands::Source;
use crate::prelude::*;
use crate::value::Lanes;

/// What the types in one shape follow from.
#[derive(Clone, Copy)]
pub(super) struct Types {
    pub floats: Num,
    pub second_width: Width,
    pub integers: Num,
}

pub(super) struct Leaf {
    /// Its letter or number in the shape.
    word: &'static str,
    pub domain: Domain,
    pub source: Source,
    /// How its bits are read, which for an integer need not be as its type says.
    class: Class,
    pub lanes: Lanes,
    /// A value that takes its place.
    pub given: Option<Box<Val>>,
}

pub(super) enum Term {
    Leaf(Leaf),
    /// With the places of its operands.
    Applied(&'static Operation, SmallVec<[usize; 3]>),
}

pub(super) struct Node {
    pub term: Term,
    pub num: Num,
    pub sheet: Sheet,
}

pub(super) struct Plan {
    types: Types,
    /// Each comes after its operands.
    pub nodes: Vec<Node>,
    pub is_relaxed: bool,
    is_constant: bool,
    /// Whether a repeated subexpression is computed once.
    shares: bool,
    /// How many words are still to come before the one that is changed, for a near miss.
    until_miss: Option<u32>,
    chosen: SmallVec<[(&'static str, &'static Operation); 8]>,
}

fn with_word(word: &str) -> SmallVec<[&'static Operation; 12]> {
    OPERATIONS.iter().filter(|operation| operation.words.contains(&word)).collect()
}

impl Plan {
    /// `None` if an operation is avoided, or does not take these types.
    pub fn new(g: &mut Generator, shape: &'static str, types: Types) -> Option<Plan> {
        let count = shape.split(' ').count() as u32;
        let mut plan = Plan {
            types,
            nodes: Vec::with_capacity(count as usize),
            is_relaxed: types.floats.width == 32 && g.sometimes("RelaxedPrecision", 6),
            is_constant: g.sometimes("constant trees of floats", 10),
            shares: g.chance(75),
            until_miss: g.sometimes("near misses of float rewrites", 30).then(|| g.below(count)),
            chosen: SmallVec::new(),
        };
        plan.read(g, &mut { shape }, types.floats)?;
        Some(plan)
    }

    pub fn root(&self) -> &Node {
        self.nodes.last().expect("a shape has an operation")
    }

    /// Reads one term from the start of the text, and gives its place. A number gets the type `beside`.
    fn read(&mut self, g: &mut Generator, text: &mut &'static str, beside: Num) -> Option<usize> {
        let misses = self.until_miss == Some(0);
        self.until_miss = self.until_miss.and_then(|count| count.checked_sub(1));
        let (word, rest) = text.split_at(text.find([' ', ')']).unwrap_or(text.len()));
        *text = rest;
        let Some(word) = word.strip_prefix('(') else { return self.leaf(g, word, beside, misses) };

        let (mut operands, mut beside) = (SmallVec::<[usize; 3]>::new(), self.types.floats);
        while let Some(rest) = text.strip_prefix(' ') {
            *text = rest;
            let operand = self.read(g, text, beside)?;
            beside = Some(self.nodes[operand].num).filter(|num| num.class == Class::Float).unwrap_or(beside);
            operands.push(operand);
        }
        *text = &text[1..];
        let swaps = misses && operands.len() > 1 && g.chance(50);
        if swaps
            && let [.., a, b] = &mut operands[..]
            && self.nodes[*a].num == self.nodes[*b].num
        {
            std::mem::swap(a, b);
        }
        let word = if misses && !swaps { with_word(word)[0].words.last()? } else { word };
        self.apply(g, word, operands)
    }

    fn apply(&mut self, g: &mut Generator, word: &'static str, operands: SmallVec<[usize; 3]>) -> Option<usize> {
        let first = self.nodes[operands[0]].num;
        let earlier = self.chosen.iter().find(|chosen| chosen.0 == word && (chosen.1.takes)(first) && g.chance(60));
        let operation = match earlier {
            Some(chosen) => chosen.1,
            None => g.first_that(&with_word(word), |_, &operation| (operation.takes)(first).then_some(operation))?,
        };
        self.chosen.push((word, operation));
        let Types { floats, second_width, integers } = self.types;
        let num = match operation.gives {
            Gives::Same if first.class == Class::Bool => self.nodes[operands[1]].num,
            Gives::Same => first,
            Gives::Scalar => first.scalar(),
            Gives::Bools => first.bools(),
            Gives::Floats => floats,
            Gives::Resized => floats.with_width(second_width),
            Gives::Signed => integers.with_lanes(first.lanes),
            Gives::Unsigned => integers.with_lanes(first.lanes).with_class(Class::Unsigned),
            Gives::Exponents => Num::INT.with_lanes(first.lanes),
            Gives::Word => Num::UINT.with_class(integers.class),
            Gives::Unpacked(lanes) => Some(floats).filter(|&num| num == Num::FLOAT.with_lanes(lanes))?,
        };
        if num == first && matches!(operation.code, Code::Core(Op::FConvert | Op::CompositeConstruct)) {
            return None;
        }
        let is_same =
            |node: &Node| matches!(&node.term, Term::Applied(op, of) if op.code == operation.code && *of == operands);
        let known = self.nodes.iter().position(|node| self.shares && node.num == num && is_same(node));
        Some(known.unwrap_or_else(|| self.push(Term::Applied(operation, operands), num)))
    }

    fn push(&mut self, term: Term, num: Num) -> usize {
        self.nodes.push(Node { term, num, sheet: Sheet::default() });
        self.nodes.len() - 1
    }

    fn leaf(&mut self, g: &mut Generator, word: &'static str, beside: Num, misses: bool) -> Option<usize> {
        let (floats, integers) = (self.types.floats, self.types.integers.with_lanes(self.types.floats.lanes));
        let literal = word.parse().ok();
        let letter = word.as_bytes()[0].to_ascii_lowercase();
        let (domain, num) = match letter {
            _ if let Some(value) = literal => {
                (if misses { Domain::Around(value) } else { Domain::Literal(value) }, beside)
            }
            b'a' | b'b' | b'c' => (Domain::Any, floats),
            b'd' => (Domain::ZeroOrOne, floats),
            b'f' => (Domain::Any, floats.with_width(self.types.second_width)),
            b'g' => (Domain::Halves, Num::UINT),
            b'h' | b'j' => (Domain::NotZero, floats),
            b'i' => (Domain::Any, integers),
            b'k' => (Domain::Exponent, integers),
            b'n' => (Domain::Negative, floats),
            b'o' => (Domain::Odd, floats),
            b'p' | b'q' => (Domain::Any, floats.bools()),
            b'r' => (Domain::Unit, floats),
            b's' | b'e' => (Domain::Any, floats.scalar()),
            b't' => (Domain::PowerOfTwo, floats),
            b'u' => (Domain::Any, integers),
            b'v' => (Domain::NotZero, Num::UINT),
            b'w' => (Domain::Angle, floats),
            b'x' | b'y' => (Domain::Positive, floats),
            b'z' => (Domain::Small, floats),
            _ => panic!("{word} is no leaf"),
        };
        let is_same =
            |node: &Node| matches!(&node.term, Term::Leaf(leaf) if leaf.word == word && leaf.domain == domain);
        let is_modified = misses && literal.is_none() && num.class == Class::Float && g.chance(60);
        let known = self.nodes.iter().position(|node| node.num == num && is_same(node));
        let place = known.filter(|_| !misses || is_modified).unwrap_or_else(|| {
            let is_variable = !self.is_constant && word.starts_with(char::is_lowercase);
            let source = if is_variable { g.any_source() } else { Source::Constant };
            let class = match letter {
                b'i' => Class::Signed,
                b'u' => Class::Unsigned,
                _ => num.class,
            };
            self.push(Term::Leaf(Leaf { word, domain, source, class, lanes: Lanes::new(), given: None }), num)
        });
        if is_modified { self.apply(g, "modifier", [place].into_iter().collect()) } else { Some(place) }
    }

    /// Draws new values for the leaves.
    pub fn draw(&mut self, g: &mut Generator, reach: Reach) {
        for Node { term, num, sheet } in &mut self.nodes {
            if let Term::Leaf(leaf) = term {
                let num = num.with_class(leaf.class);
                leaf.lanes = g.draw_lanes(leaf.source, num, leaf.domain, reach);
                *sheet = Sheet::of_leaves(num, &leaf.lanes);
            }
        }
    }

    /// Puts a value in the place of a leaf, if the plan then still passes the test.
    pub fn give(&mut self, g: &Generator, place: usize, val: &Val, passes: impl Fn(&Sheet) -> bool) -> bool {
        let Term::Leaf(leaf) = &self.nodes[place].term else { return false };
        let sheet = g.sheet_of(val.num.with_class(leaf.class), &val.lanes);
        let drawn = std::mem::replace(&mut self.nodes[place].sheet, sheet);
        let fits = self.work_out(g, place).is_some_and(passes);
        if !fits {
            self.nodes[place].sheet = drawn;
            self.work_out(g, place);
        } else if let Term::Leaf(leaf) = &mut self.nodes[place].term {
            leaf.given = Some(Box::new(val.clone()));
        }
        fits
    }

    /// Whether a node takes and gives only 32-bit floats and Booleans, in a plan that relaxes those.
    pub fn relaxes(&self, place: usize) -> bool {
        let Term::Applied(_, operands) = &self.nodes[place].term else { return false };
        let nums = || operands.iter().chain([&place]).map(|&place| self.nodes[place].num.scalar());
        self.is_relaxed
            && nums().all(|num| num == Num::FLOAT || num == Num::BOOL)
            && nums().any(|num| num == Num::FLOAT)
    }

    /// Gives the result, from the nodes before `first`. `None` if an operation may leave its domain, or if drivers may
    /// differ on an integer or a Boolean.
    pub fn work_out(&mut self, g: &Generator, first: usize) -> Option<&Sheet> {
        for place in first..self.nodes.len() {
            let Node { term: Term::Applied(operation, operands), num, .. } = &self.nodes[place] else { continue };
            let is_relaxed = self.relaxes(place);
            let precision = |num: Num| -> Option<Digits> {
                (num.class == Class::Float).then(|| if is_relaxed { HALF } else { digits(num.width) })
            };
            let sheets: SmallVec<[_; 3]> =
                operands.iter().map(|&at| (&self.nodes[at].sheet, precision(self.nodes[at].num))).collect();
            if (is_relaxed || !operation.is_total) && sheets.iter().any(|(sheet, _)| sheet.is_opaque()) {
                return None;
            }
            let size = two_to(num.width.into());
            let range = if operation.gives == Gives::Signed { -size / 2.0..size / 2.0 } else { 0.0..size };
            let sheet = g.work_out(&sheets, num.lanes as usize, |rows, lane| {
                let lanes = || rows.map(|row| row[lane % row.len()]);
                let result = match operation.rule {
                    Rule::Each(rule) => rule(lanes()).only_if(lanes().iter().all(|lane| lane.is_sound())),
                    Rule::Whole(rule) => rule(rows, lane),
                };
                let fits = || operation.gives == Gives::Exponents || range.contains(&result.value);
                precision(*num)
                    .map_or_else(|| result.only_if(result.is_certain() && fits()), |digits| result.at(digits))
            })?;
            drop(sheets);
            self.nodes[place].sheet = sheet;
        }
        Some(&self.root().sheet)
    }
}
