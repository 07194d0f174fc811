//! Each rule for equations, and how trust passes through it.

use ir::Op;

use super::*;

/// Which premise of a derivation is recorded as doubtful.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Doubt {
    Nothing,
    KnownEquation,
    Expansion,
    Cancellation,
    NewEquation,
}

fn synonym(facts: &mut Facts, module: &Module, is_doubtful: bool, a: Id, b: Id) {
    if is_doubtful { facts.record_doubtful_synonym(module, a, b) } else { facts.record_synonym(module, a, b) }
}

fn equation(facts: &mut Facts, module: &Module, is_doubtful: bool, lhs: Id, op: Op, rhs: &[Id]) {
    let record = if is_doubtful { Facts::record_doubtful_equation } else { Facts::record_equation };
    record(facts, module, lhs, op, rhs);
}

/// Tries all 16 ways to combine `d ± e` with `d` or `e`, and lets arithmetic say what should follow.
#[test]
fn sums_and_differences_cancel_exactly_where_arithmetic_says() {
    let (module, _, [a, d, e, known, known_copy, operand_copy, minus_a]) = values([INT; 7]);
    let evaluate = |op, [x, y]: [i32; 2]| if op == Op::IAdd { x + y } else { x - y };
    let (d_value, e_value) = (100, 7);
    let mut conclusions = 0;
    for case in 0..16 {
        let [known_op, new_op] = [1, 2].map(|bit| if case & bit == 0 { Op::IAdd } else { Op::ISub });
        let (operand, operand_value) = if case & 4 == 0 { (d, d_value) } else { (e, e_value) };
        let mut operands = [(known_copy, evaluate(known_op, [d_value, e_value])), (operand_copy, operand_value)];
        operands.rotate_left(case >> 3);
        let a_value = evaluate(new_op, operands.map(|(_, value)| value));

        for doubt in [Doubt::Nothing, Doubt::KnownEquation, Doubt::Expansion, Doubt::Cancellation, Doubt::NewEquation] {
            let facts = &mut Facts::default();
            equation(facts, &module, doubt == Doubt::KnownEquation, known, known_op, &[d, e]);
            synonym(facts, &module, doubt == Doubt::Expansion, known, known_copy);
            synonym(facts, &module, doubt == Doubt::Cancellation, operand, operand_copy);
            equation(facts, &module, doubt == Doubt::NewEquation, a, new_op, &operands.map(|(id, _)| id));
            facts.record_equation(&module, minus_a, Op::SNegate, &[a]);
            for (id, value) in [(a, a_value), (minus_a, -a_value)] {
                for (other, other_value) in [(d, d_value), (e, e_value)] {
                    let holds = if doubt == Doubt::Nothing { Sound } else { Doubtful };
                    let expected = if value == other_value { holds } else { Unrelated };
                    assert_eq!(relation(facts, id, other), expected, "case {case}, {doubt:?}");
                    conclusions += usize::from(expected == Sound);
                }
            }
        }
    }
    assert_eq!(conclusions, 8);
}

#[test]
fn two_negations_cancel_down_to_the_parts() {
    let (module, mut facts, [a, b, c, p, q, r]) = values([IVEC2, IVEC2, IVEC2, BOOL, BOOL, BOOL]);
    facts.record_equation(&module, b, Op::SNegate, &[a]);
    facts.record_equation(&module, c, Op::SNegate, &[b]);
    facts.record_doubtful_equation(&module, q, Op::LogicalNot, &[p]);
    facts.record_equation(&module, r, Op::LogicalNot, &[q]);
    assert_eq!(relation(&facts, part(a, &[1]), part(c, &[1])), Sound);
    assert_eq!(
        [(a, c), (a, b), (p, r), (p, q)].map(|(x, y)| relation(&facts, x, y)),
        [Sound, Unrelated, Doubtful, Unrelated]
    );
}

#[test]
fn rules_are_not_retried() {
    let (module, mut facts, [a, b, c, d, e]) = values([INT; 5]);
    facts.record_equation(&module, b, Op::ISub, &[d, e]);
    facts.record_equation(&module, a, Op::IAdd, &[b, c]);
    facts.record_synonym(&module, c, e);
    facts.record_equation(&module, a, Op::IAdd, &[b, c]);
    assert_eq!(relation(&facts, a, d), Unrelated);
}

#[test]
fn other_equations_only_register_their_ids() {
    let (module, mut facts, [a, b, c, d]) = values([INT; 4]);
    facts.record_equation(&module, b, Op::Not, &[a]);
    facts.record_equation(&module, c, Op::Not, &[b]);
    assert_eq!(facts.registered_ids(), [b, a, c]);
    assert_eq!([(a, c), (a, a), (d, d)].map(|(x, y)| relation(&facts, x, y)), [Unrelated, Sound, Unrelated]);
}

#[test]
fn a_bitcast_is_a_synonym_and_sound_if_the_shape_is_kept() {
    let (module, mut facts, [ints, floats, long]) = values([IVEC2, VEC2, LONG]);
    facts.record_equation(&module, floats, Op::Bitcast, &[ints]);
    facts.record_equation(&module, ints, Op::Bitcast, &[long]);
    assert_eq!(relation(&facts, part(floats, &[0]), part(ints, &[0])), Sound);
    assert_eq!([(floats, ints), (floats, long)].map(|(x, y)| relation(&facts, x, y)), [Sound, Doubtful]);
    assert_eq!(facts.descriptor_count(), 7, "a scalar gains no parts");
}

#[test]
fn conversions_of_equal_integers_are_doubtful_synonyms() {
    let (module, mut facts, [i, j, a, b, wide, unsigned]) = values([INT, INT, FLOAT, FLOAT, DOUBLE, FLOAT]);
    facts.record_equation(&module, a, Op::ConvertSToF, &[i]);
    facts.record_equation(&module, wide, Op::ConvertSToF, &[i]);
    facts.record_equation(&module, unsigned, Op::ConvertUToF, &[i]);
    facts.record_equation(&module, b, Op::ConvertSToF, &[j]);
    assert_eq!([wide, unsigned, b].map(|other| relation(&facts, a, other)), [Doubtful, Unrelated, Unrelated]);
    facts.record_synonym(&module, i, j);
    assert_eq!([wide, unsigned, b].map(|other| relation(&facts, a, other)), [Doubtful, Unrelated, Doubtful]);
}

#[test]
fn the_conversion_rule_is_reached_through_parts_and_needs_an_integer_first() {
    let (module, mut facts, [u, v, i, j, a, b, bits]) = values([IVEC2, IVEC2, INT, INT, FLOAT, FLOAT, FLOAT]);
    facts.record_equation(&module, a, Op::ConvertUToF, &[i]);
    facts.record_equation(&module, b, Op::ConvertUToF, &[j]);
    let mut through_float = facts.clone();
    through_float.record_synonym(&module, bits, i);
    through_float.record_synonym(&module, bits, j);
    assert_eq!(relation(&through_float, a, b), Unrelated);

    facts.record_synonym(&module, i, part(u, &[1]));
    facts.record_synonym(&module, j, part(v, &[1]));
    facts.record_synonym(&module, u, v);
    assert_eq!(relation(&facts, a, b), Doubtful);
}

#[test]
fn the_conversion_rule_passes_over_a_class_with_no_defined_member() {
    let (module, mut facts, [i, j, a, b, copy]) = values([INT, INT, FLOAT, FLOAT, FLOAT]);
    facts.record_equation(&module, a, Op::ConvertSToF, &[i]);
    facts.record_equation(&module, b, Op::ConvertSToF, &[j]);
    let without_a = module_of(&[INT, INT, 0, FLOAT, FLOAT]);
    for has_copy in [false, true] {
        let mut facts = facts.clone();
        if has_copy {
            facts.record_synonym(&module, a, copy);
        }
        facts.record_synonym(&without_a, i, j);
        assert_eq!(facts.are_synonyms(a, b), has_copy);
    }
}
