//! Synonyms of composites, the closure, and the limits on both.

use super::*;

#[test]
fn a_synonym_extends_to_the_first_ten_parts_and_the_last() {
    let (module, mut facts, [a, b, c, d]) = values([INT12, INT12, SPEC_ARRAY, SPEC_ARRAY]);
    facts.record_synonym(&module, a, b);
    let missed: Vec<_> = (0..13).filter(|&i| !facts.are_synonyms(part(a, &[i]), part(b, &[i]))).collect();
    assert_eq!(missed, [10, 12]);
    facts.record_synonym(&module, c, d);
    assert_eq!(relation(&facts, c, d), Sound);
    assert_eq!(facts.descriptor_count(), 2 * 12 + 2, "an array of unknown length has no parts");
    assert_eq!([0, 1, 2].map(|i| facts.descriptor(i)), [a.into(), b.into(), part(a, &[0])]);
}

#[test]
fn a_deleted_object_is_not_listed_but_stays_in_its_class() {
    let (module, mut facts, [a, b, c]) = values([INT, INT, IVEC2]);
    facts.record_synonym(&module, a, b);
    facts.record_synonym(&module, b, part(c, &[1]));
    let without_b = module_of(&[INT, 0, IVEC2]);
    assert_eq!(facts.synonyms_of(&without_b, a).collect::<Vec<_>>(), [a.into(), part(c, &[1])]);
    assert_eq!(facts.synonyms_of(&module, c).count(), 0);
    assert!(facts.are_synonyms(a, b) && facts.mentions(b));
}

fn equate_lanes(facts: &mut Facts, module: &Module, a: Id, b: Id) {
    for lane in 0..2 {
        facts.record_synonym(module, part(a, &[lane]), part(b, &[lane]));
    }
}

#[test]
fn the_closure_waits_for_a_merge_even_if_the_last_limit_was_lower() {
    let (module, mut facts, [a, b, i, j]) = values([VEC2, VEC2, INT, INT]);
    equate_lanes(&mut facts, &module, a, b);
    facts.close(&module, 1);
    facts.close(&module, 2);
    assert_eq!(relation(&facts, a, b), Unrelated);
    facts.record_synonym(&module, i, j);
    facts.close(&module, 2);
    assert_eq!(relation(&facts, a, b), Sound);
}

#[test]
fn evidence_outlasts_the_growth_of_its_class() {
    let (module, mut facts, [m, n, u, v, i, j]) = values([MAT2, MAT2, VEC2, VEC2, INT, INT]);
    facts.record_synonym(&module, part(m, &[0]), part(n, &[0]));
    // These bring the class of the first columns to the limit, and leave the classes of its lanes alone.
    for filler in [i, j] {
        facts.record_synonym(&module, filler, part(m, &[0]));
    }
    // The closure first adds `u` and `v` to that class, and only then finds that the second columns are equal.
    facts.record_synonym(&module, u, v);
    for lane in 0..2 {
        facts.record_synonym(&module, part(u, &[lane]), part(m, &[0, lane]));
        facts.record_synonym(&module, part(m, &[1, lane]), part(n, &[1, lane]));
    }
    facts.close(&module, 4);
    assert_eq!(facts.synonyms_of(&module, u).count(), 6);
    assert!(facts.are_synonyms(m, n));
}

#[test]
fn a_doubtful_synonym_becomes_sound_when_its_parts_do() {
    let (module, mut facts, [a, b]) = values([VEC2, VEC2]);
    facts.record_doubtful_synonym(&module, a, b);
    facts.close(&module, 1000);
    assert_eq!(relation(&facts, part(a, &[0]), part(b, &[0])), Doubtful);
    equate_lanes(&mut facts, &module, a, b);
    assert_eq!(relation(&facts, a, b), Doubtful);
    facts.close(&module, 1000);
    assert_eq!(relation(&facts, a, b), Sound);
}

/// Values from `%100` of an array type that is nested `depth` deep, with `length` elements at each level.
fn nested_arrays(depth: u32, length: u32, count: u32) -> Module {
    let mut globals = format!("%20 = OpConstant %4 {length}\n%1000 = OpTypeArray %4 %20\n");
    globals.extend((1001..1000 + depth).map(|id| format!("%{id} = OpTypeArray %{} %20\n", id - 1)));
    globals.extend((100..100 + count).map(|id| format!("%{id} = OpUndef %{}\n", 999 + depth)));
    module("", &globals, "")
}

#[test]
fn huge_and_deep_types_take_bounded_work() {
    for (depth, length) in [(1, i32::MAX as u32), (12, 1000), (40, 2), (2000, 1)] {
        let (module, mut facts) = (nested_arrays(depth, length, 40), Facts::default());
        facts.record_synonym(&module, Id(100), Id(101));
        assert!(facts.are_sound_synonyms(part(Id(100), &[length - 1]), part(Id(101), &[length - 1])));
        assert!(facts.descriptor_count() < 40_000);
        for id in 101..139 {
            facts.record_synonym(&module, Id(id), Id(id + 1));
        }
        facts.close(&module, 1000);
        assert!(facts.are_sound_synonyms(Id(100), Id(139)));
        assert!(facts.descriptor_count() < 300_000);
    }
}
