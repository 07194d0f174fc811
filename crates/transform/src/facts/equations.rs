//! Equations between ids, and the synonyms that follow from them, such as `(a + b) - b ≈ a`.
//!
//! The rules fire once, when an equation is added. Only the rule for conversions is tried again on later synonyms.

use ir::{Id, Module, Op, Type};
use smallvec::SmallVec;

use super::descriptors::Node;
use super::synonyms::{Pending, Synonyms, Trust};

/// `result = op(operands)`, for an operation that a later one can undo. A lone operand is stored twice.
#[derive(Clone, Copy)]
pub(super) struct Equation {
    result: Node,
    op: Op,
    operands: [Node; 2],
    trust: Trust,
}

/// `result = op(operand)`, for a conversion from integer to float.
#[derive(Clone, Copy)]
pub(super) struct Conversion {
    result: Node,
    op: Op,
    operand: Node,
}

/// One way for a new equation `a = new(b, c)` to undo a known one, `known(d, e)`.
struct Rule {
    new: Op,
    /// Which of `b` and `c` the known equation gives the value of.
    expanded: usize,
    known: Op,
    /// Which of `d` and `e` must be a synonym of the other of `b` and `c`. The two then cancel.
    cancelled: Option<usize>,
    /// What `a` has to do with the one of `d` and `e` that is left.
    conclusion: Conclusion,
}

#[derive(Clone, Copy)]
enum Conclusion {
    Same,
    Negation,
}

#[rustfmt::skip]
const RULES: [Rule; 10] = {
    use Conclusion::{Negation, Same};
    const fn rule(new: Op, expanded: usize, known: Op, cancelled: Option<usize>, conclusion: Conclusion) -> Rule {
        Rule { new, expanded, known, cancelled, conclusion }
    }
    [
        rule(Op::IAdd, 0, Op::ISub, Some(1), Same),          // (d - e) + e =  d
        rule(Op::IAdd, 1, Op::ISub, Some(1), Same),          // e + (d - e) =  d
        rule(Op::ISub, 0, Op::IAdd, Some(0), Same),          // (d + e) - d =  e
        rule(Op::ISub, 0, Op::IAdd, Some(1), Same),          // (d + e) - e =  d
        rule(Op::ISub, 0, Op::ISub, Some(0), Negation),      // (d - e) - d = -e
        rule(Op::ISub, 1, Op::IAdd, Some(0), Negation),      // d - (d + e) = -e
        rule(Op::ISub, 1, Op::IAdd, Some(1), Negation),      // e - (d + e) = -d
        rule(Op::ISub, 1, Op::ISub, Some(0), Same),          // d - (d - e) =  e
        rule(Op::SNegate, 0, Op::SNegate, None, Same),       // -(-d) = d
        rule(Op::LogicalNot, 0, Op::LogicalNot, None, Same), // !(!d) = d
    ]
};

pub(super) fn takes_operands(op: Op, count: usize) -> bool {
    match op {
        Op::IAdd | Op::ISub => count == 2,
        Op::SNegate | Op::LogicalNot | Op::Bitcast | Op::ConvertSToF | Op::ConvertUToF => count == 1,
        _ => count > 0,
    }
}

impl Synonyms {
    /// The caller has checked that the ids are values, and that `op` takes that many.
    pub fn record_equation(&mut self, module: &Module, lhs: Id, op: Op, rhs: &[Id], trust: Trust) {
        let mut register = |id: Id| self.register(module, id.into(), module.type_of(id).unwrap_or_default());
        let result = register(lhs);
        let operands: SmallVec<[Node; 2]> = rhs.iter().map(|&id| register(id)).collect();
        let (first, last) = (operands[0], operands[operands.len() - 1]);
        match op {
            Op::IAdd | Op::ISub | Op::SNegate | Op::LogicalNot => {
                self.add_equation(module, Equation { result, op, operands: [first, last], trust });
            }
            Op::ConvertSToF | Op::ConvertUToF => self.add_conversion(module, Conversion { result, op, operand: first }),
            Op::Bitcast if !self.classes.together(result, first) => self.record(module, result, first, trust),
            // No rule reads any other equation. Its ids are registered, and that is all it does.
            _ => {}
        }
    }

    fn add_equation(&mut self, module: &Module, new: Equation) {
        let class = self.classes.class(new.result);
        if self.equations.of(class).any(|held| (held.op, held.operands) == (new.op, new.operands)) {
            return;
        }
        self.equations.push(class, new);
        let result = new.result;
        for rule in RULES.iter().filter(|rule| rule.new == new.op) {
            let known = self.equations.of(self.classes.class(new.operands[rule.expanded]));
            let matches: SmallVec<[_; 2]> = known.filter_map(|known| self.fit(rule, new, known)).collect();
            for (left, trust) in matches {
                match rule.conclusion {
                    Conclusion::Same => self.record(module, result, left, trust),
                    // A negation concludes no further equation, so this recursion is one level deep.
                    Conclusion::Negation => {
                        self.add_equation(module, Equation { result, op: Op::SNegate, operands: [left; 2], trust });
                    }
                }
            }
        }
    }

    /// If the rule fits, the operand of `known` that is left, and the least trust among the premises.
    fn fit(&self, rule: &Rule, new: Equation, known: Equation) -> Option<(Node, Trust)> {
        if known.op != rule.known {
            return None;
        }
        let trust = new.trust.min(known.trust).min(self.trust(known.result, new.operands[rule.expanded])?);
        let Some(cancelled) = rule.cancelled else { return Some((known.operands[0], trust)) };
        let cancellation = self.trust(known.operands[cancelled], new.operands[1 - rule.expanded])?;
        Some((known.operands[1 - cancelled], trust.min(cancellation)))
    }

    fn add_conversion(&mut self, module: &Module, new: Conversion) {
        let class = self.classes.class(new.operand);
        let is_same = |held: Conversion| {
            (held.op, held.operand) == (new.op, new.operand) && self.classes.together(held.result, new.result)
        };
        if !self.conversions.of(class).any(is_same) {
            self.conversions.push(class, new);
            self.equate_conversions_of(module, new.operand);
            self.record_pending(module);
        }
    }

    /// Queues the synonyms of the conversion rule: equal integers, converted in the same way, give equal floats.
    /// They are doubtful, because two conversions may round differently and their types are not compared.
    pub fn equate_conversions_of(&mut self, module: &Module, operand: Node) {
        if !matches!(module.lane_ty(self.descriptors[operand].ty), Type::Int { .. }) {
            return;
        }
        let is_defined = |&member: &Node| module.def(self.descriptors[member].object).is_some();
        for op in [Op::ConvertSToF, Op::ConvertUToF] {
            let conversions = self.conversions.of(self.classes.class(operand)).filter(|held| held.op == op);
            let mut results = conversions.filter_map(|held| self.classes.members(held.result).find(is_defined));
            let Some(first) = results.next() else { continue };
            // One pair for each other class is enough, however many of its members are conversions.
            let mut seen: SmallVec<[Node; 4]> = SmallVec::from_slice(&[self.classes.class(first)]);
            for other in results {
                if !seen.contains(&self.classes.class(other)) {
                    seen.push(self.classes.class(other));
                    self.pending.push(Pending(first, other, Trust::Doubtful));
                }
            }
        }
    }
}
