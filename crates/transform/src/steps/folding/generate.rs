//! Random expressions. Each is a short chain of instructions, and then a comparison with the value that it must have.

use smallvec::SmallVec;

use super::evaluate::{Scalar, Value, evaluate};
use super::guard::*;
use super::layout::Layout;
use super::leaves::{Taste, random_bits};
use super::operations::Code;
use super::real::Real;
use super::shape::{Shape, Sort};
use crate::recipe::for_each_data_operand;
use crate::steps::prelude::*;

/// How often an instruction is drawn anew when its types do not fit or its result is undefined.
const TRIES: usize = 12;

/// A run draws on at most this many of a kind's instructions, so that one that a compiler gets wrong does not hide the
/// others.
const FAVOURITES: usize = 7;

/// The instructions of one kind. One that is listed twice is drawn more often. No list at all stands for those of all
/// kinds.
pub(super) struct Repertoire {
    pub core: &'static [Op],
    pub glsl: &'static [spirv::GlslStd450Op],
    /// Whether they are written as specialisation constants.
    pub is_specialised: bool,
}

impl Repertoire {
    pub fn codes(&self) -> impl Iterator<Item = Code> {
        self.core.iter().copied().map(Code::Core).chain(self.glsl.iter().copied().map(Code::Glsl))
    }

    fn favourites(&self, taste: Taste, has_glsl: bool) -> Vec<Code> {
        let (mut codes, mut most): (Vec<Code>, _) = (self.codes().collect(), FAVOURITES);
        if codes.is_empty() {
            (codes, most) = (super::REPERTOIRES.iter().flat_map(Repertoire::codes).collect(), 5 * FAVOURITES);
        }
        codes.retain(|code| has_glsl || matches!(code, Code::Core(_)));
        taste.favourites(codes, most)
    }
}

/// Guards some operands. `make` is given the operand, the source and the terms.
pub(super) fn guard_operands(
    fz: &mut Fuzzer,
    chance: Chance,
    repertoire: &Repertoire,
    make: fn(&mut Fuzzer, IdUseDescriptor, Id, Vec<Term>) -> Option<()>,
) {
    let taste = Taste::of_run(fz);
    let codes = repertoire.favourites(taste, fz.glsl_import().is_some());
    for_each_data_operand(
        fz,
        chance,
        |cx, _, ty| can_be_guarded(cx, ty),
        |fz, operand, _| {
            let site = fz.site_for(fz.locate_use(operand).ok()?).ok()?;
            let is_source = |cx: &Context, id, _| cx.op_of(id) == Op::Load && cx.is_steady_word(id);
            let wants_unknowns = fz.roll(taste.unknowns);
            let source = if wants_unknowns { fz.sample_value(site, is_source) } else { None };
            let unknown = match source {
                _ if !wants_unknowns => None,
                Some(_) if !repertoire.is_specialised && !fz.roll(taste.specialised) => Some(Manner::HIDDEN),
                _ => Some(Manner::SPECIALISED),
            };
            let manner = if repertoire.is_specialised { Manner::SPECIALISED } else { Manner::PLAIN };
            let mut tree = Tree { fz, taste, codes: &codes, manner, unknown, nodes: Vec::new() };
            (0..3).find_map(|_| tree.grow())?;
            let (nodes, source) = (tree.nodes, source.filter(|_| unknown == Some(Manner::HIDDEN)));
            let terms = nodes.into_iter().map(|node| node.into_term(fz)).collect::<Option<_>>()?;
            make(fz, operand, source.unwrap_or(Id::NONE), terms)
        },
    );
}

struct Node {
    /// A leaf has none.
    code: Option<Code>,
    operands: Vec<u32>,
    literals: Vec<u32>,
    manner: Manner,
    value: Value,
}

impl Node {
    fn into_term(self, fz: &mut Fuzzer) -> Option<Term> {
        let Node { code, operands, literals, manner, value } = self;
        if manner == Manner::HIDDEN && value.shape.sort == Sort::Float {
            Shape::FLOAT.need(fz)?;
        }
        let (op, function) = match code {
            None => (Op::Constant, 0),
            Some(Code::Core(op)) => (op, 0),
            Some(Code::Glsl(function)) => (Op::ExtInst, function as u32),
        };
        Some(Term { opcode: op.into(), function, type_id: value.shape.need(fz)?, operands, literals, manner })
    }
}

struct Tree<'a, 'f> {
    fz: &'a mut Fuzzer<'f>,
    taste: Taste,
    codes: &'a [Code],
    /// That of the instructions in the chain.
    manner: Manner,
    /// That of the leaves which a compiler is not to know, if there are any.
    unknown: Option<Manner>,
    nodes: Vec<Node>,
}

impl Tree<'_, '_> {
    fn grow(&mut self) -> Option<()> {
        self.nodes.clear();
        let mut last = self.retry(|tree| {
            let code = tree.fz.pick(tree.codes)?;
            let like = tree.taste.shape(tree.fz, code)?;
            let layout = Layout::random(tree.fz, tree.taste, code, like)?;
            let slot = tree.fz.below(layout.operands.len());
            let (shape, bound) = layout.operands[slot];
            let start = tree.random_leaf(shape, bound, tree.unknown)?;
            tree.fill(code, layout, slot, start, false)
        })?;
        for _ in 0..self.fz.pick(&[0, 1, 1, 1, 2, 2, 3])? {
            last = self.retry(|tree| tree.extend(last, true)).unwrap_or(last);
        }
        self.conclude(last).filter(|_| self.nodes.len() <= MAX_TERMS).map(drop)
    }

    fn retry(&mut self, attempt: impl Fn(&mut Self) -> Option<usize>) -> Option<usize> {
        (0..TRIES).find_map(|_| self.or_undo(&attempt))
    }

    fn or_undo(&mut self, attempt: impl FnOnce(&mut Self) -> Option<usize>) -> Option<usize> {
        let mark = self.nodes.len();
        attempt(self).or_else(|| {
            self.nodes.truncate(mark);
            None
        })
    }

    fn shape(&self, node: usize) -> Shape {
        self.nodes[node].value.shape
    }

    /// Adds an instruction that takes the node in any place where it fits.
    fn extend(&mut self, node: usize, may_branch: bool) -> Option<usize> {
        // Compilers have most rules for an instruction that feeds another of its own kind.
        let again = self.nodes[node].code.filter(|_| self.fz.roll(Chance(15)));
        let (code, shape) = (again.or_else(|| self.fz.pick(self.codes))?, self.shape(node));
        let mut layout = Layout::random(self.fz, self.taste, code, shape)?;
        let is_mixed = self.taste.mixed_signs.0 > 0;
        let fits = |&slot: &usize| {
            let wanted = layout.operands[slot].0;
            wanted == shape || is_mixed && wanted.equals_up_to_sign(shape)
        };
        let slots: SmallVec<[usize; 4]> = (0..layout.operands.len()).filter(fits).collect();
        let slot = self.fz.pick(&slots)?;
        layout.operands[slot].0 = shape;
        self.fill(code, layout, slot, node, may_branch)
    }

    /// Adds the instruction with the node in one place. The others take leaves, earlier nodes, or branches off those.
    fn fill(&mut self, code: Code, layout: Layout, slot: usize, node: usize, may_branch: bool) -> Option<usize> {
        let mut operands = Vec::with_capacity(layout.operands.len());
        for (position, &(shape, bound)) in layout.operands.iter().enumerate() {
            let earlier = self.fz.below(self.nodes.len());
            let related = match self.fz.below(8) {
                _ if position == slot => Some(node),
                0 => Some(earlier).filter(|&earlier| self.shape(earlier) == shape),
                1 | 2 if may_branch => {
                    self.or_undo(|tree| tree.extend(earlier, false).filter(|&branch| tree.shape(branch) == shape))
                }
                _ => None,
            };
            let unknown = self.unknown.filter(|_| self.fz.roll(Chance(20)));
            operands.push(related.or_else(|| self.random_leaf(shape, bound, unknown))?);
        }
        if self.manner == Manner::SPECIALISED {
            code.is_specialisable(layout.result, operands.len(), self.fz.version()).then_some(())?;
        }
        self.operation(code, layout.result, &operands, layout.literals, self.manner)
    }

    fn operation(
        &mut self,
        code: Code,
        result: Shape,
        operands: &[usize],
        literals: Vec<u32>,
        manner: Manner,
    ) -> Option<usize> {
        let values: SmallVec<[&Value; 4]> = operands.iter().map(|&node| &self.nodes[node].value).collect();
        let value = evaluate(code, result, &values, &literals, self.fz.version());
        drop(values);
        let value = value.filter(|_| self.fz.may_use(result.capability()))?;
        let operands = operands.iter().map(|&node| node as u32).collect();
        self.nodes.push(Node { code: Some(code), operands, literals, manner, value });
        Some(self.nodes.len() - 1)
    }

    fn random_leaf(&mut self, shape: Shape, bound: Option<u32>, unknown: Option<Manner>) -> Option<usize> {
        let near = self.fz.below(self.nodes.len().max(1));
        let bits = random_bits(self.fz, shape, bound, self.nodes.get(near).map(|node| &node.value));
        let known = if self.fz.roll(self.taste.nulls) { Manner::NULLS } else { Manner::PLAIN };
        self.leaf(shape, &bits, unknown.unwrap_or(known))
    }

    fn leaf(&mut self, shape: Shape, bits: &[u64], manner: Manner) -> Option<usize> {
        let value = Value::from_bits(shape, bits).filter(|_| self.fz.may_use(shape.capability()))?;
        let literals = bits.iter().flat_map(|&bits| words_of(shape, bits)).collect();
        self.nodes.push(Node { code: None, operands: Vec::new(), literals, manner, value });
        Some(self.nodes.len() - 1)
    }

    /// Ends in a bool that turns if the node has another value.
    fn conclude(&mut self, mut node: usize) -> Option<usize> {
        let plain = |tree: &mut Self, op, result, operands: &[usize]| {
            tree.operation(Code::Core(op), result, operands, Vec::new(), Manner::PLAIN)
        };
        if let Some((part, count)) = self.shape(node).part().filter(|_| !self.shape(node).is_flat()) {
            let path = vec![self.fz.between(0..=count - 1)];
            node = self.operation(Code::Core(Op::CompositeExtract), part, &[node], path, self.manner)?;
        }
        let Value { shape, scalars } = self.nodes[node].value.clone();
        let (bools, unknown) = (Shape::BOOL.times(shape.lanes), self.unknown.filter(|_| self.fz.roll(Chance(20))));
        // Every lane is compared with its own value, moved by so many margins.
        let compare = |tree: &mut Self, op, margins: f64| {
            let expected = |scalar: &Scalar| match *scalar {
                Scalar::Bits(bits) => bits,
                Scalar::Real(real) => Real::encode(real.value + margins * real.margin(), shape.width),
            };
            let bits: SmallVec<[u64; 4]> = scalars.iter().map(expected).collect();
            let expected = tree.leaf(shape, &bits, unknown.unwrap_or(Manner::PLAIN))?;
            let lanes = plain(tree, op, bools, &[node, expected])?;
            if shape.lanes == 1 { Some(lanes) } else { plain(tree, Op::All, Shape::BOOL, &[lanes]) }
        };
        match shape.sort {
            _ if shape == Shape::BOOL => Some(node),
            Sort::Bool => compare(self, Op::LogicalEqual, 0.0),
            Sort::Float => self.or_undo(|tree| compare(tree, Op::FOrdEqual, 0.0)).or_else(|| {
                let sides = [compare(self, Op::FOrdGreaterThan, -1.0)?, compare(self, Op::FOrdLessThan, 1.0)?];
                plain(self, Op::LogicalAnd, Shape::BOOL, &sides)
            }),
            _ => compare(self, Op::IEqual, 0.0),
        }
    }
}
