//! Bounds against a model of a driver that rearranges arithmetic as it likes, and rounds either way.

use crate::harness::*;
use pipeline::Allowed;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

#[derive(Clone, Debug)]
enum Tree {
    Leaf(f32),
    Sum(Box<Tree>, Box<Tree>),
    Product(Box<Tree>, Box<Tree>),
}
use Tree::{Leaf, Product, Sum};

fn below(random: &mut Pcg64Mcg, limit: u32) -> u32 {
    random.next_u32() % limit
}

impl Tree {
    fn random(random: &mut Pcg64Mcg, depth: u32) -> Tree {
        if depth == 0 || below(random, 5) == 0 {
            let sizes = [0.0, 1.0, 0.5, 3.0, 100.0, 0.01, 0.1, 0.004, 1.0 / 256.0, 700.0, 1.0 / 3.0, 64.0];
            return Leaf(sizes[below(random, 12) as usize] * [1.0, -1.0][below(random, 2) as usize]);
        }
        let [a, b] = [(); 2].map(|()| Box::new(Tree::random(random, depth - 1)));
        if below(random, 2) == 0 { Sum(a, b) } else { Product(a, b) }
    }

    /// Adds to the decorations, constants and code of a module, and gives its id.
    fn emit(&self, parts: &mut [String; 3], decoration: &str) -> String {
        let (op, a, b) = match self {
            Leaf(value) => {
                let id = format!("%c{}", parts[1].len());
                parts[1] += &format!("{id} = OpConstant %float {value:?}\n");
                ("OpCopyObject", id, String::new())
            }
            Sum(a, b) => ("OpFAdd", a.emit(parts, decoration), b.emit(parts, decoration)),
            Product(a, b) => ("OpFMul", a.emit(parts, decoration), b.emit(parts, decoration)),
        };
        let id = format!("%v{}", parts[2].len());
        parts[2] += &format!("{id} = {op} %float {a} {b}\n");
        if !decoration.is_empty() && !b.is_empty() {
            parts[0] += &format!("OpDecorate {id} {decoration}\n");
        }
        id
    }

    fn allowed(&self, decoration: &str) -> Allowed {
        let mut parts = Default::default();
        let id = self.emit(&mut parts, decoration);
        let [decorations, constants, code] = parts;
        let store = format!("%bits = OpBitcast %uint {id}\nOpStore %w0 %bits");
        unchecked(&decorations, &constants, &(code + &store)).allowed()[0]
    }

    fn regrouped(self, random: &mut Pcg64Mcg) -> Tree {
        let (is_sum, a, b) = match self {
            Leaf(_) => return self,
            Sum(a, b) => (true, a.regrouped(random), b.regrouped(random)),
            Product(a, b) => (false, a.regrouped(random), b.regrouped(random)),
        };
        let (a, b) = if below(random, 2) == 0 { (a, b) } else { (b, a) };
        match (is_sum, Box::new(a), b, below(random, 2) == 0) {
            (true, a, Sum(b, c), true) => Sum(Box::new(Sum(a, b)), c),
            (false, a, Product(b, c), true) => Product(Box::new(Product(a, b)), c),
            (false, a, Sum(b, c), true) => Sum(Box::new(Product(a.clone(), b)), Box::new(Product(a, c))),
            (true, a, b, _) => Sum(a, Box::new(b)),
            (false, a, b, _) => Product(a, Box::new(b)),
        }
    }

    fn evaluate(&self, round: &mut impl FnMut(f64) -> f64) -> f64 {
        let exact = match self {
            Leaf(value) => f64::from(*value),
            Sum(a, b) => a.evaluate(round) + b.evaluate(round),
            Product(a, b) => a.evaluate(round) * b.evaluate(round),
        };
        round(exact)
    }
}

/// Either neighbour in a format with so many digits, whose subnormal numbers are flushed.
fn rounded(value: f64, digits: i32, most_exponent: i32, upwards: bool) -> f64 {
    let exponent = libm::frexp(value).1;
    let unit = libm::ldexp(1.0, exponent - digits);
    match exponent {
        _ if exponent > most_exponent => value * f64::INFINITY,
        _ if exponent < 3 - most_exponent => 0.0,
        _ if upwards => (value / unit).ceil() * unit,
        _ => (value / unit).floor() * unit,
    }
}

fn check(decoration: &str, digits: i32, most_exponent: i32, regroups: bool) {
    let (mut random, mut known) = (Pcg64Mcg::seed_from_u64(1), 0);
    for _ in 0..1500 {
        let tree = Tree::random(&mut random, 3);
        let allowed = if let Leaf(_) = tree { Allowed::Unknown } else { tree.allowed(decoration) };
        known += usize::from(allowed.is_known());
        let mut other = tree.clone();
        for _ in 0..40 {
            other = if regroups && below(&mut random, 4) > 0 { other.regrouped(&mut random) } else { tree.clone() };
            let word = other.evaluate(&mut |value| rounded(value, digits, most_exponent, below(&mut random, 2) == 0));
            assert!(allowed.admits((word as f32).to_bits()), "{allowed} leaves out {word}\n{tree:?}\n{other:?}");
        }
    }
    assert!(known > 500, "only {known} results are known");
}

#[test]
fn bounds_cover_any_regrouping_of_singles() {
    check("", 24, 128, true);
}

#[test]
fn relaxed_bounds_cover_any_regrouping_in_sixteen_bits() {
    check("RelaxedPrecision", 11, 16, true);
}

#[test]
fn bounds_under_no_contraction_cover_either_rounding() {
    check("NoContraction", 24, 128, false);
}
