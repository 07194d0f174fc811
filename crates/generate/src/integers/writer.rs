//! Turns a template into instructions.

use smallvec::SmallVec;

use super::emit::{cast, is_masked, operate};
use super::leaves::{self, Leaves, Palette};
use super::operand;
use super::operation::{Operation, Role, fitted};
use super::template::{AMOUNTS, BOUNDED, CONDITIONS, Family, Operator, Tree, kin};
use crate::choice::Named;
use crate::operands::Source;
use crate::prelude::*;

/// How many templates of a family are tried for one that fits.
const TRIES: u32 = 4;
const PERCENT_MISSED: u32 = 12;

/// What a part of a template is for.
#[derive(Clone, Copy)]
struct Site<'a> {
    /// It may come out with the other signedness.
    num: Num,
    /// The integers of the operation around it, which are those that a comparison here takes.
    integers: Num,
    role: Role,
    /// The operand before it.
    before: Option<&'a Val>,
}

/// What the names of one template stand for.
pub(super) struct Writer {
    integers: Num,
    /// The width that conversions go to and from.
    other_width: Width,
    source: Source,
    /// Whether an operation, a name or a constant may differ slightly from the template's.
    misses: bool,
    palette: Palette,
    /// The names of constants that have been used, and so are settled.
    used: SmallVec<[char; 8]>,
    operations: SmallVec<[(&'static str, Operation); 4]>,
    variables: Vec<(char, Val)>,
    /// The variables that are expressions of their own.
    expressions: Vec<Value>,
    subtrees: Vec<(&'static Tree, Val)>,
}

fn is_like(val: &Val, num: Num) -> bool {
    (val.num.width, val.num.lanes) == (num.width, num.lanes)
}

/// A Boolean that is seldom constant.
pub(super) fn condition(g: &mut Generator, num: Num) -> Val {
    if g.depth > 0 && g.chance(40) {
        return operand(g, num);
    }
    let compared = g.chance(70).then(|| Writer::shape_of(g, &CONDITIONS, num)).flatten();
    compared.unwrap_or_else(|| leaves::plain(g, num))
}

impl Writer {
    pub fn shape_of(g: &mut Generator, family: &'static Family, num: Num) -> Option<Val> {
        let (mut writer, tree) = Writer::choose(g, family, num)?;
        Some(writer.write_root(g, tree, num))
    }

    /// A template that can give this type here. Emits nothing.
    pub fn choose(g: &mut Generator, family: &'static Family, num: Num) -> Option<(Writer, &'static Tree)> {
        let (trees, integers) = match num.class {
            Class::Float => return None,
            Class::Bool => (&family.booleans, g.int_num().with_lanes(num.lanes)),
            _ => (&family.integers, num),
        };
        let (tree, other_width) = (0..TRIES).take_while(|_| !trees.is_empty()).find_map(|_| {
            let tree = &trees[g.below(trees.len() as u32) as usize];
            tree.all(&|operations| operations.iter().any(|it| it.fits(g, integers.width))).then_some(())?;
            let other = match tree.converts() {
                true => (0..2).map(|_| g.int_width()).find(|&width| width != integers.width)?,
                false => integers.width,
            };
            Some((tree, other))
        })?;
        // On one pair of operands, half of all comparisons agree.
        let varies = num.class == Class::Bool
            && g.integers.leaves == Leaves::Any
            && g.chance(60)
            && g.take("varying inputs").is_some();
        let writer = Writer {
            integers,
            other_width,
            source: if varies { Source::Varying } else { leaves::source(g) },
            misses: g.sometimes("near misses", 30),
            palette: Palette::new(g, integers, other_width),
            used: SmallVec::new(),
            operations: SmallVec::new(),
            variables: Vec::new(),
            expressions: Vec::new(),
            subtrees: Vec::new(),
        };
        Some((writer, tree))
    }

    pub fn write_root(&mut self, g: &mut Generator, tree: &'static Tree, num: Num) -> Val {
        let val = self.write(g, tree, Site { num, integers: self.integers, role: Role::Plain, before: None });
        cast(g, val, num.class)
    }

    /// Keeps the leaves, but will write each operation anew, and may miss.
    pub fn start_again(&mut self) {
        self.subtrees.clear();
        self.misses = true;
    }

    fn is_missed(&self, g: &mut Generator) -> bool {
        self.misses && g.chance(PERCENT_MISSED)
    }

    fn write(&mut self, g: &mut Generator, tree: &'static Tree, site: Site) -> Val {
        match *tree {
            Tree::Apply(ref operator, ref operands) => {
                let same = self.subtrees.iter().find(|(known, val)| *known == tree && is_like(val, site.num));
                if let Some((_, val)) = same.filter(|_| g.chance(75)) {
                    return val.clone();
                }
                let val = self.apply(g, operator, operands, site);
                self.subtrees.push((tree, val.clone()));
                val
            }
            Tree::Name(name) => {
                let name = match name {
                    '_' => g.any(&['x', 'x', 'x', 'y', 'y', 'z', 'c', 'c', 'd']),
                    'x' | 'y' if self.is_missed(g) => g.any(&['x', 'y', 'z']),
                    'c' | 'd' if self.is_missed(g) => g.any(&['c', 'd', 'e', 'z']),
                    _ => name,
                };
                match Palette::place_of(name).is_some() || matches!(name, 'W' | 'N') {
                    true => self.constant(g, &Tree::Name(name), site),
                    false => self.variable(g, name, site),
                }
            }
            _ => self.constant(g, tree, site),
        }
    }

    fn operation(&mut self, g: &mut Generator, operator: &'static Operator, width: Width) -> Operation {
        let draw = |g: &mut Generator, among| g.first_that(among, |g, it: &Operation| it.fits(g, width).then_some(*it));
        let known = self.operations.iter().find(|(spelling, it)| *spelling == operator.spelling && it.fits(g, width));
        let operation = known.map(|known| known.1).unwrap_or_else(|| {
            // Beyond a conversion, only avoided operations may be left.
            let drawn = draw(g, &operator.operations[..]).unwrap_or(operator.operations[0]);
            self.operations.push((operator.spelling, drawn));
            drawn
        });
        self.is_missed(g).then(|| draw(g, kin(operation))).flatten().unwrap_or(operation)
    }

    fn apply(&mut self, g: &mut Generator, operator: &'static Operator, trees: &'static [Tree], site: Site) -> Val {
        let integers = if site.num.is_int() { site.num } else { site.integers };
        let mut operation = self.operation(g, operator, integers.width);
        let mut is_against = || !operation.needs_unsigned_result() && g.sometimes("signedness against the type", 45);
        let class = operation.signedness().filter(|&class| class != integers.class && !is_against());
        let integers = integers.with_class(class.unwrap_or(integers.class));
        let is_mixed = operation.may_mix() && g.sometimes("mixed signedness", 10);

        let (mut operands, mut is_computed) = (SmallVec::<[Val; 4]>::new(), [false; 4]);
        // A fixed bound is written first, so that the variable can be drawn around it.
        let is_turned =
            operation.is_comparison() && matches!(trees, [Tree::Name('x'..='z'), Tree::Number(_) | Tree::Folded(_)]);
        for position in 0..trees.len() {
            let tree = &trees[position ^ usize::from(is_turned)];
            let (role, before) = (operation.role(position), operands.last());
            let num = match role {
                Role::Boolean => integers.bools(),
                Role::Offset | Role::Count => integers.scalar(),
                Role::Converted => integers.with_width(self.width_other_than(g, integers.width)),
                _ if is_mixed => integers.with_class(g.any(&[Class::Unsigned, Class::Signed])),
                _ if operation == Operation::Core(Op::Select) => site.num,
                _ => integers,
            };
            let val = self.write(g, tree, Site { num, integers, role, before });
            is_computed[position] = matches!(tree, Tree::Apply(..)) || self.expressions.contains(&val.value);
            operands.push(match role {
                Role::Amount | Role::Offset | Role::Count => resized(g, val, integers.width),
                _ if is_mixed => val,
                _ => cast(g, val, num.class),
            });
        }
        if is_turned {
            operands.swap(0, 1);
            is_computed.swap(0, 1);
        }
        if let Some(mirrored) = operation.mirrored().filter(|it| g.chance(30) && it.fits(g, integers.width)) {
            operands.swap(0, 1);
            is_computed.swap(0, 1);
            g.take(mirrored.name());
            operation = mirrored;
        }
        let made = operate(g, operation, if site.num.is_int() { integers } else { site.num }, &mut operands);
        let masked = (0..trees.len()).filter(|&at| is_computed[at] && is_masked(&operands, at, &made));
        g.integers.masked.extend(masked.map(|at| operands[at].value));
        made
    }

    /// Mostly there and back, but sometimes through a third.
    fn width_other_than(&self, g: &mut Generator, width: Width) -> Width {
        let usual = if width == self.integers.width { self.other_width } else { self.integers.width };
        let third = (width != self.integers.width && g.chance(20)).then(|| g.int_width());
        third.filter(|&third| third != width).unwrap_or(usual)
    }

    fn constant(&mut self, g: &mut Generator, tree: &Tree, Site { num, role, before, .. }: Site) -> Val {
        if let (&Tree::Name(name), Role::Bound, Some(before)) = (tree, role, before)
            && let Some(place) = Palette::place_of(name)
            && !self.used.contains(&name)
            && g.chance(80)
        {
            self.palette.aim(&mut g.rng, place, before);
        }
        let missed_lane = self.is_missed(g).then(|| g.below(num.lanes) as usize);
        let offset = before.and_then(|before| before.lanes[0].constant()).unwrap_or(0);
        let lane = |lane| {
            let bits = self.fold(tree, lane, num.width);
            let bits = if missed_lane == Some(lane) { bits.wrapping_add(g.any(&[1, u64::MAX])) } else { bits };
            fitted(bits, role, num.width, offset)
        };
        let bits: SmallVec<[u64; 4]> = (0..num.lanes as usize).map(lane).collect();
        g.spelt_constant(num, &bits)
    }

    fn fold(&mut self, tree: &Tree, lane: usize, width: Width) -> u64 {
        mask(width)
            & match *tree {
                Tree::Number(number) => number,
                Tree::Name('W') => width.into(),
                Tree::Name('N') => self.other_width.min(self.integers.width).into(),
                Tree::Name(name) => {
                    self.used.extend((!self.used.contains(&name)).then_some(name));
                    self.palette.get(Palette::place_of(name).expect("only constants are folded"), lane, width)
                }
                Tree::Folded(ref inner) => self.fold(inner, lane, width),
                Tree::Apply(ref operator, ref trees) => {
                    let bits = std::array::from_fn(|at| trees.get(at).map_or(0, |tree| self.fold(tree, lane, width)));
                    // So a shift by the whole width leaves nothing.
                    operator.operations[0].compute(bits, width).unwrap_or(0)
                }
            }
    }

    fn variable(&mut self, g: &mut Generator, name: char, site: Site) -> Val {
        let known = self.variables.iter().find(|(known, val)| *known == name && is_like(val, site.num));
        if let Some((_, val)) = known.filter(|_| name != 'f') {
            return val.clone();
        }
        let site = if matches!(name, 'n' | 'm') { Site { role: Role::Amount, ..site } } else { site };
        let (emitted, computed) = (g.emitted(), self.computed(g, name, site));
        // A load takes up to three instructions.
        self.expressions.extend(computed.iter().filter(|_| g.emitted() > emitted + 3).map(|val| val.value));
        let val = computed.unwrap_or_else(|| self.input(g, site));
        self.variables.push((name, val.clone()));
        val
    }

    /// A variable that is an expression of its own.
    fn computed(&mut self, g: &mut Generator, name: char, Site { num, role, .. }: Site) -> Option<Val> {
        let is_free = matches!(role, Role::Plain | Role::Converted);
        let may_be_any = g.integers.leaves == Leaves::Any && is_free;
        match name {
            _ if num.class == Class::Bool => Some(condition(g, num)),
            'r' | 'R' => Writer::shape_of(g, &BOUNDED, num),
            _ if role == Role::Amount => g.chance(25).then(|| Writer::shape_of(g, &AMOUNTS, num))?,
            'f' if is_free => Some(operand(g, num)),
            _ if g.depth > 0 && g.chance(if is_free { 50 } else { 15 }) => Some(operand(g, num)),
            // A compiler knows its range from the size of the workgroup.
            _ if may_be_any && (num.width, num.lanes) == (32, 1) && g.sometimes("arithmetic on the invocation", 5) => {
                Some(g.invocation())
            }
            _ => (may_be_any && g.chance(8)).then(|| g.earlier(|val| val.num == num))?,
        }
    }

    fn input(&mut self, g: &mut Generator, Site { num, role, before, .. }: Site) -> Val {
        let (source, width) = (if g.chance(85) { self.source } else { leaves::source(g) }, num.width);
        let beside = match (role, before) {
            (Role::Bound, Some(before)) => {
                leaves::beside(g, source, num, before, |rng, bits| leaves::rival(rng, bits, width))
            }
            (Role::Count, Some(offset)) => leaves::beside(g, source, num, offset, |rng, offset| {
                let count = if rng.random_ratio(1, 5) { u64::from(width).wrapping_sub(offset) } else { rng.random() };
                fitted(count, role, width, offset)
            }),
            _ => None,
        };
        beside.unwrap_or_else(|| {
            g.leaf_from(source, num, |rng| {
                let bits = match role {
                    Role::Amount | Role::Offset | Role::Count => leaves::amount(rng, width),
                    // Else most quotients would be 0.
                    Role::Divisor | Role::Positive => {
                        (self.palette.variable(rng, num) & mask(width)) >> (width / 4 * rng.random_range(0..4))
                    }
                    _ => self.palette.variable(rng, num),
                };
                fitted(bits, role, width, 0)
            })
        })
    }
}

/// An amount, an offset or a count need not have the type of what it applies to.
fn resized(g: &mut Generator, val: Val, width: Width) -> Val {
    if !g.sometimes("amounts of other types", if width == 32 { 15 } else { 50 }) {
        return val;
    }
    let num = g.int_num().with_lanes(val.num.lanes);
    let is_computed = g.pool.iter().any(|known| known.value == val.value);
    match val.lanes.iter().map(Track::constant).collect::<Option<Vec<u64>>>() {
        Some(bits) if !is_computed => g.constant(num, &bits),
        _ if g.integers.leaves == Leaves::Specialised => val,
        _ => g.convert(&val, num),
    }
}
