//! Random expressions. Each is a short chain of instructions, and then a comparison with the value that it must have.

use smallvec::{SmallVec, smallvec};

use super::evaluate::{Scalar, Value, evaluate};
use super::guard::*;
use super::leaves::{Taste, random_bits};
use super::operations::{Code, Domain, Form};
use super::real::Real;
use super::shape::{Outer, Shape, Sort};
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

/// The types of an instruction, which need not be valid.
struct Layout {
    result: Shape,
    /// Some with a bound on their value.
    operands: SmallVec<[(Shape, Option<u32>); 4]>,
    literals: Vec<u32>,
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
            let layout = tree.layout(code, like)?;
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
        let mut layout = self.layout(code, shape)?;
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

    /// Types for the instruction, with an operand of that shape if it can have one.
    fn layout(&mut self, code: Code, like: Shape) -> Option<Layout> {
        let (form, domain) = code.signature()?;
        let (fz, taste) = (&mut *self.fz, self.taste);
        if !(if fz.roll(taste.mixed_signs) { domain.widened() } else { domain }).is_meant_for(like.sort) {
            return None;
        }
        let any = |shape| (shape, None);
        let alike = |count| SmallVec::from_elem(any(like), count);
        let varied = |fz: &mut Fuzzer, count| (0..count).map(|_| any(taste.vary_sign(fz, like))).collect();
        let index = |fz: &mut Fuzzer, lanes, bound| Some((taste.scalar(fz, Domain::Int)?.times(lanes), Some(bound)));
        let flat = like.times(like.lanes);
        let mut literals = Vec::new();
        let (result, operands) = match form {
            Form::Same(count) => (like, alike(count)),
            Form::SameUpToSign(count) => (taste.vary_sign(fz, like), varied(fz, count)),
            Form::Scale if like.is_int() => {
                let by = if fz.coin() { (like, Some(like.width)) } else { index(fz, like.lanes, like.width)? };
                (taste.vary_sign(fz, like), smallvec![any(like), by])
            }
            Form::Scale => (like, smallvec![any(like), any(taste.scalar(fz, Domain::Int)?.times(like.lanes))]),
            Form::Field(count) => {
                (like, alike(count).into_iter().chain([index(fz, 1, 33)?, index(fz, 1, 33)?]).collect())
            }
            Form::Count => (taste.scalar(fz, Domain::Int)?.times(like.lanes), alike(1)),
            Form::Test(count) => (Shape::BOOL.times(like.lanes), varied(fz, count)),
            Form::Reduce(count) => (like.scalar(), alike(count)),
            Form::Select => {
                let is_condition = like.sort == Sort::Bool && like.is_flat() && fz.coin();
                let result = if is_condition { taste.scalar(fz, Domain::Number)?.times(like.lanes) } else { like };
                let is_whole = fz.version() >= Version::V1_4 && (!result.is_flat() || fz.coin());
                let condition = Shape::BOOL.times(if is_whole { 1 } else { like.lanes });
                (result, smallvec![any(condition), any(result), any(result)])
            }
            Form::Convert(to) => {
                let scalar = taste.of_any_width(fz, to)?;
                (taste.vary_sign(fz, scalar).times(like.lanes), alike(1))
            }
            Form::Bitcast => {
                let scalar = taste.scalar(fz, Domain::Number)?;
                let lanes = Some(like.width * like.lanes / scalar.width).filter(|lanes| (1..=4).contains(lanes))?;
                (scalar.times(lanes), alike(1))
            }
            Form::Repack(from, to) => (taste.vary_sign(fz, to), smallvec![any(taste.vary_sign(fz, from))]),
            Form::Halves(count) => (like.within(Outer::Struct, 2), alike(count)),
            Form::TimesScalar => {
                let whole = match like.is_scalar() {
                    true => like.times(fz.between(2..=4)),
                    false => like,
                };
                let is_matrix = code == Code::Core(Op::MatrixTimesScalar) && whole.is_flat();
                let whole = if is_matrix { whole.within(Outer::Matrix, fz.between(2..=4)) } else { whole };
                (whole, smallvec![any(whole), any(like.scalar())])
            }
            Form::Product => {
                let (lanes, other) = (like.lanes.max(2), fz.between(2..=4));
                let parts = like.outer.map_or(fz.between(2..=4), |(_, count)| count.max(2));
                let (rows, inner, columns) = if fz.coin() { (lanes, parts, other) } else { (other, lanes, parts) };
                let [left, right, result] = code.product_shapes(like, rows, inner, columns);
                (result, smallvec![any(left), any(right)])
            }
            Form::Transpose => {
                let (rows, columns) =
                    (like.lanes.max(2), like.outer.map_or(fz.between(2..=4), |(_, count)| count.max(2)));
                let matrix = like.times(rows).within(Outer::Matrix, columns);
                (like.times(columns).within(Outer::Matrix, rows), smallvec![any(matrix)])
            }
            Form::Construct => {
                let whole = taste.composite_of(fz, flat)?;
                let (part, count) = whole.part()?;
                let mut parts: SmallVec<[_; 4]> = SmallVec::from_elem(any(part), count as usize);
                if whole.is_flat() {
                    parts.truncate((count - flat.lanes) as usize);
                    parts.insert(fz.below(parts.len() + 1), any(flat));
                }
                (whole, parts)
            }
            Form::Extract | Form::Insert => {
                let is_part = like.is_scalar() || form == Form::Insert && like.is_flat() && fz.roll(Chance(30));
                let whole = if is_part { taste.composite_of(fz, like)? } else { like };
                let mut part = whole;
                while let Some((inner, count)) = part.part().filter(|_| literals.is_empty() || fz.coin()) {
                    literals.push(fz.between(0..=count - 1));
                    part = inner;
                }
                if form == Form::Extract {
                    (part, smallvec![any(whole)])
                } else {
                    (whole, smallvec![any(part), any(whole)])
                }
            }
            Form::Shuffle => {
                let [other, result] = [0; 2].map(|_| if fz.coin() { flat } else { like.times(fz.between(2..=4)) });
                // Rules look for shuffles that leave one operand out, so the lanes are often from few.
                let most = flat.lanes + other.lanes - 1;
                let range = fz.pick(&[(0, most), (0, most), (0, flat.lanes - 1), (flat.lanes, most)])?;
                literals.extend((0..result.lanes).map(|_| fz.between(range.0..=range.1)));
                (result, if fz.coin() { smallvec![any(flat), any(other)] } else { smallvec![any(other), any(flat)] })
            }
            Form::ExtractDynamic => (like.scalar(), smallvec![any(like), index(fz, 1, like.lanes)?]),
            Form::InsertDynamic => (like, smallvec![any(like), any(like.scalar()), index(fz, 1, like.lanes)?]),
        };
        Some(Layout { result, operands, literals })
    }
}
