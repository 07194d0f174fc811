//! Which facts are accepted, and what the simple ones mean.

use ir::Op;

use super::*;
use crate::facts::{Rejected, parse, to_json};

fn sample() -> Module {
    let bindings = [(30, 0), (31, 1), (32, 1), (33, 2)];
    let decorations =
        bindings.map(|(id, binding)| format!("OpDecorate %{id} DescriptorSet 0\nOpDecorate %{id} Binding {binding}\n"));
    module(
        &decorations.concat(),
        "%20 = OpTypeFloat 16
         %21 = OpTypeStruct %4 %11 %7 %20 %9
         %22 = OpTypePointer Uniform %21
         %23 = OpTypePointer StorageBuffer %21
         %24 = OpTypePointer Function %4
         %30 = OpVariable %22 Uniform
         %31 = OpVariable %22 Uniform
         %32 = OpVariable %22 Uniform
         %33 = OpVariable %23 StorageBuffer
         %40 = OpUndef %4
         %41 = OpUndef %4
         %42 = OpUndef %10
         %43 = OpUndef %9",
        "%50 = OpFunction %1 None %2
         %51 = OpLabel
         %52 = OpVariable %24 Function
         %53 = OpLoad %4 %52
         %54 = OpCopyObject %24 %52
         OpReturn
         OpFunctionEnd",
    )
}

fn add(facts: &mut Facts, module: &Module, kind: &str, fields: &str) -> Result<(), Rejected> {
    facts.add(module, &parse(format!(r#"{{"fact": [{{"{kind}": {{{fields}}}}}]}}"#).as_bytes()).unwrap()[0])
}

fn uniform(binding: u32, index: &[u32], words: &[u32]) -> String {
    format!(
        r#""uniformBufferElementDescriptor": {{"binding": {binding}, "index": {index:?}}}, "constantWord": {words:?}"#
    )
}

#[test]
fn all_seven_kinds_are_read_written_and_added() {
    let list = parse(
        br#"{"fact": [
          {"constantUniformFact": {
            "uniformBufferElementDescriptor": {"descriptorSet": 0, "binding": 0, "index": [1, 1]},
            "constantWord": [1065353216]}},
          {"dataSynonymFact": {"data1": {"object": 42, "index": [1]}, "data2": {"object": 40}}},
          {"blockIsDeadFact": {"blockId": 51}},
          {"functionIsLivesafeFact": {"functionId": 50}},
          {"pointeeValueIsIrrelevantFact": {"pointerId": 52}},
          {"idEquationFact": {"lhsId": 41, "opcode": 128, "rhsId": [40, 40]}},
          {"idIsIrrelevant": {"resultId": 13}}]}"#,
    )
    .unwrap();
    assert_eq!(parse(&to_json(&list)).unwrap(), list);

    let (module, mut facts) = (sample(), Facts::default());
    for fact in list.iter().chain(&list[1..]) {
        facts.add(&module, fact).unwrap();
    }
    let [known] = facts.uniforms() else { panic!("one uniform fact was given") };
    assert_eq!((known.variable, known.ty, &known.words[..]), (Id(30), Id(FLOAT), &[1.0f32.to_bits()][..]));
    assert_eq!(relation(&facts, part(Id(42), &[1]), Id(40)), Sound);
    assert!(facts.is_dead(Id(51)) && facts.is_livesafe(Id(50)) && facts.is_pointee_irrelevant(Id(52)));
    assert_eq!(facts.dead_blocks(), [Id(51)]);
    assert_eq!(facts.irrelevant_pointees(), [Id(52)]);
    assert_eq!(facts.irrelevant_ids(), [Id(13)]);
    assert_eq!(facts.registered_ids(), [Id(40), Id(41)]);
    let mentioned: Vec<_> = (0..200).chain([u32::MAX]).filter(|&id| facts.mentions(Id(id))).collect();
    assert_eq!(mentioned, [13, 30, 40, 41, 42, 50, 51, 52]);
}

#[test]
fn a_rejected_fact_has_a_reason_and_changes_nothing() {
    let synonym = |first: &str| format!(r#""data1": {{"object": 40}}, "data2": {first}"#);
    let equation = |op: Op, rhs: &[u32]| format!(r#""lhsId": 40, "opcode": {}, "rhsId": {rhs:?}"#, op.0);
    let no_variable = |binding, found| Rejected::UniformCount { set: 0, binding, found };
    let cases = [
        ("blockIsDeadFact", r#""blockId": 50"#.into(), Rejected::NotALabel(Id(50))),
        ("blockIsDeadFact", r#""blockId": 4294967295"#.into(), Rejected::NotALabel(Id(u32::MAX))),
        ("functionIsLivesafeFact", r#""functionId": 51"#.into(), Rejected::NotAFunction(Id(51))),
        ("functionIsLivesafeFact", r#""functionId": 90"#.into(), Rejected::EntryPoint(Id(90))),
        ("idIsIrrelevant", String::new(), Rejected::Undefined(Id(0))),
        ("idIsIrrelevant", r#""resultId": 51"#.into(), Rejected::Untyped(Id(51))),
        ("idIsIrrelevant", r#""resultId": 52"#.into(), Rejected::Pointer(Id(52))),
        ("pointeeValueIsIrrelevantFact", r#""pointerId": 99"#.into(), Rejected::Undefined(Id(99))),
        ("pointeeValueIsIrrelevantFact", r#""pointerId": 53"#.into(), Rejected::NotAPointer(Id(53))),
        ("dataSynonymFact", synonym(r#"{"object": 99}"#), Rejected::Undefined(Id(99))),
        ("dataSynonymFact", synonym(r#"{"object": 4}"#), Rejected::Untyped(Id(4))),
        ("dataSynonymFact", synonym(r#"{"object": 42, "index": [2]}"#), Rejected::NoSuchPart(Id(42))),
        ("dataSynonymFact", synonym(r#"{"object": 43, "index": [0]}"#), Rejected::NoSuchPart(Id(43))),
        ("dataSynonymFact", synonym(r#"{"object": 30, "index": [0]}"#), Rejected::NoSuchPart(Id(30))),
        ("idEquationFact", equation(Op::IAdd, &[41]), Rejected::OperandCount { op: Op::IAdd, given: 1 }),
        ("idEquationFact", equation(Op::Bitcast, &[41, 41]), Rejected::OperandCount { op: Op::Bitcast, given: 2 }),
        ("idEquationFact", equation(Op::IMul, &[]), Rejected::OperandCount { op: Op::IMul, given: 0 }),
        ("idEquationFact", equation(Op::IAdd, &[41, 99]), Rejected::Undefined(Id(99))),
        ("constantUniformFact", uniform(1, &[0], &[1]), no_variable(1, 2)),
        ("constantUniformFact", uniform(2, &[0], &[1]), no_variable(2, 0)),
        ("constantUniformFact", uniform(0, &[5], &[1]), Rejected::NoSuchPart(Id(30))),
        ("constantUniformFact", uniform(0, &[4, 0], &[1]), Rejected::NoSuchPart(Id(30))),
        ("constantUniformFact", uniform(0, &[1], &[1, 1]), Rejected::NotANumber(Id(30))),
        ("constantUniformFact", uniform(0, &[3], &[1]), Rejected::NotANumber(Id(30))),
        ("constantUniformFact", uniform(0, &[1, 0], &[]), Rejected::WordCount { given: 0, expected: 1 }),
        ("constantUniformFact", uniform(0, &[2], &[1]), Rejected::WordCount { given: 1, expected: 2 }),
        ("constantUniformFact", uniform(0, &[1, 0], &[f32::NAN.to_bits()]), Rejected::NotFinite),
        ("constantUniformFact", uniform(0, &[2], &[0, 0x7FF0_0000]), Rejected::NotFinite),
    ];
    let (module, mut facts) = (sample(), Facts::default());
    for (kind, fields, reason) in cases {
        assert_eq!(add(&mut facts, &module, kind, &fields), Err(reason), "{kind} {fields}");
    }
    assert!((0..100).all(|id| !facts.mentions(Id(id))));
    // The same bits are fine in an integer, and in the low word of a double.
    assert_eq!(add(&mut facts, &module, "constantUniformFact", &uniform(0, &[0], &[u32::MAX])), Ok(()));
    assert_eq!(add(&mut facts, &module, "constantUniformFact", &uniform(0, &[2], &[u32::MAX, 0])), Ok(()));
}

#[test]
fn values_in_a_dead_block_are_irrelevant_but_pointers_are_not() {
    let (module, mut facts) = (sample(), Facts::default());
    assert!(!facts.is_irrelevant(&module, Id(53)));
    facts.mark_dead(&module, Id(51));
    let irrelevant: Vec<_> = (0..100).filter(|&id| facts.is_irrelevant(&module, Id(id))).collect();
    assert_eq!(irrelevant, [53]);
    assert!(!facts.is_declared_irrelevant(Id(53)) && !facts.is_pointee_irrelevant(Id(52)));

    facts.record_synonym(&module, Id(40), Id(53));
    facts.record_equation(&module, Id(40), Op::SNegate, &[Id(53)]);
    assert_eq!(facts.descriptor_count(), 0);
    facts.record_synonym(&module, Id(52), Id(54));
    assert_eq!(relation(&facts, Id(52), Id(54)), Sound);
}

#[test]
fn whichever_of_irrelevance_and_registration_comes_first_excludes_the_other() {
    let (module, mut facts) = (sample(), Facts::default());
    facts.mark_irrelevant(&module, Id(41));
    let fields = r#""data1": {"object": 40}, "data2": {"object": 41}"#;
    assert_eq!(add(&mut facts, &module, "dataSynonymFact", fields), Err(Rejected::Irrelevant(Id(41))));

    facts.record_synonym(&module, Id(40), part(Id(42), &[0]));
    facts.record_synonym(&module, Id(52), Id(54));
    assert_eq!(add(&mut facts, &module, "idIsIrrelevant", r#""resultId": 40"#), Err(Rejected::Registered(Id(40))));
    facts.mark_pointee_irrelevant(&module, Id(52));
    assert!(!facts.is_pointee_irrelevant(Id(52)));
    // A registered part does not stand in the way.
    facts.mark_irrelevant(&module, Id(42));
    assert!(facts.is_declared_irrelevant(Id(42)) && facts.has_registered_part(Id(42)) && !facts.is_registered(Id(42)));
}
