use ir::{Id, Op};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;

use super::*;

enumeration! {
    struct SynonymType { 0 => ADD_ZERO, 1 => SUB_ZERO, 2 => MUL_ONE }
}

message! {
    struct Scalar { 1 => fresh_id: Fresh, 2 => type_id: Id, 3 => word: Vec<u32>, 4 => is_irrelevant: bool }
    struct Function { 1 => instruction: Vec<Instruction> }
    struct Synonym {
        1 => result_id: Id,
        2 => synonym_type: SynonymType,
        3 => synonym_fresh_id: Fresh,
        4 => insert_before: InstructionDescriptor,
    }
    struct SplitCopy { 1 => fresh_id: Fresh, 2 => copy_memory_instruction_descriptor: InstructionDescriptor }
    struct JoinCopy {
        1 => load_instruction_descriptor: InstructionDescriptor,
        2 => store_instruction_descriptor: InstructionDescriptor,
    }
    struct Inline { 1 => function_call_id: Id, 2 => result_id_map: Vec<Pair<Id, Fresh>> }
    struct Mutate { 1 => pointer_id: Id, 2 => fresh_id: Fresh, 3 => insert_before: InstructionDescriptor }
}

oneof! {
    enum Step {
        4 => "add_constant_scalar" Scalar(Scalar),
        32 => "add_function" Function(Function),
        57 => "add_synonym" Synonym(Synonym),
        61 => "replace_copy_memory_with_load_store" SplitCopy(SplitCopy),
        62 => "replace_load_store_with_copy_memory" JoinCopy(JoinCopy),
        69 => "inline_function" Inline(Inline),
        71 => "mutate_pointer" Mutate(Mutate),
    }
}

const KEY: &str = "transformation";

fn read(bytes: impl AsRef<[u8]>) -> Result<Vec<Step>, String> {
    read_list(KEY, bytes.as_ref()).map_err(|error| error.to_string())
}

fn json_of(steps: &[Step]) -> String {
    String::from_utf8(list_to_json(KEY, steps)).unwrap()
}

fn scalar(word: Vec<u32>) -> Step {
    Step::Scalar(Scalar { fresh_id: Fresh(Id(7)), word, ..Scalar::default() })
}

fn synonym(synonym_type: SynonymType) -> Synonym {
    let insert_before = InstructionDescriptor {
        base_instruction_result_id: Id(12),
        target_instruction_opcode: Op::Store.into(),
        num_opcodes_to_ignore: 1,
    };
    Synonym { result_id: Id(9), synonym_type, synonym_fresh_id: Fresh(Id(300)), insert_before }
}

/// Has long lengths, empty items and entries, unknown enumerators and the deepest nesting of the format.
fn awkward_steps() -> Vec<Step> {
    let operand = InstructionOperand { operand_type: 6, operand_data: vec![0, u32::MAX, 128] };
    let instruction = Instruction { opcode: Opcode(1 << 20), input_operand: vec![operand; 9], ..Default::default() };
    vec![
        Step::Function(Function { instruction: vec![instruction, Instruction::default()] }),
        Step::Mutate(Mutate::default()),
        Step::Synonym(synonym(SynonymType::MUL_ONE)),
        Step::Synonym(synonym(SynonymType(99))),
        Step::Inline(Inline { function_call_id: Id(1), result_id_map: vec![Pair::default(); 2] }),
        scalar(vec![0; 3]),
    ]
}

#[test]
fn recorded_sequences_come_back_byte_for_byte_in_both_forms() {
    for name in ["copy-across-call", "inline-initialiser-in-loop", "mutate-shared-word", "split-volatile-copy"] {
        let path = format!("{}/../../tests/hazards/{name}.transformations", env!("CARGO_MANIFEST_DIR"));
        let binary = std::fs::read(&path).unwrap();
        let json = std::fs::read_to_string(path + "_json").unwrap();
        let steps = read(&binary).unwrap();
        assert_eq!(read(&json).unwrap(), steps);
        assert_eq!(encode_list(&steps), binary);
        assert_eq!(json_of(&steps), json);
    }
}

#[test]
fn awkward_values_survive_both_forms() {
    let mut steps = awkward_steps();
    steps.push(scalar((0..20_000).collect()));
    assert_eq!(read(encode_list(&steps)).unwrap(), steps);
    let json = json_of(&steps);
    assert_eq!(read(&json).unwrap(), steps);
    for piece in ["\"synonymType\": \"MUL_ONE\"", "\"synonymType\": 99", "\"mutatePointer\": {}", "\n         128\n"] {
        assert!(json.contains(piece), "{piece}");
    }
}

#[test]
fn the_empty_list_has_several_spellings() {
    assert_eq!(json_of(&[]), "{}\n");
    assert_eq!(encode_list::<Step>(&[]), b"");
    for text in ["", "{}", "\n{ }\r\n", r#"{"transformation": null}"#, r#"{"transformation": []}"#] {
        assert_eq!(read(text), Ok(vec![]), "{text}");
    }
    assert!(list_from_json::<Step>(KEY, b" \n").unwrap_err().to_string().contains("empty"));
}

#[test]
fn a_binary_list_that_starts_like_json_is_still_binary() {
    let steps = [scalar(vec![1; 117])];
    let binary = encode_list(&steps);
    assert!(binary.starts_with(b"\n{"));
    assert_eq!(read(&binary).unwrap(), steps);
    assert_eq!(read(&binary[..50]).unwrap_err(), "entry 1: cut short: 123 bytes are announced and 48 follow");
    assert!(read("\n{\"transformation\": [").unwrap_err().contains("line 2"));
}

#[test]
fn binary_input_follows_the_protobuf_rules() {
    let entry = |fields: &[u8]| read([&[0x0A, fields.len() as u8], fields].concat()).unwrap();
    // Unpacked and packed items mix, and unknown fields of each wire type are passed over.
    let body = [0x08, 7, 0x18, 1, 0x1A, 2, 2, 3, 0x28, 9, 0x35, 0, 0, 0, 0, 0x3A, 1, 0, 0x43, 0x44];
    assert_eq!(entry(&[&[0x22, body.len() as u8], &body[..]].concat()), [scalar(vec![1, 2, 3])]);
    // A variant that is given twice merges, even across an unknown one; a different variant replaces it.
    assert_eq!(entry(&[0x22, 2, 0x08, 7, 0x2A, 0, 0x22, 2, 0x18, 5]), [scalar(vec![5])]);
    assert_eq!(entry(&[0x22, 2, 0x18, 5, 0x82, 2, 0, 0x22, 2, 0x08, 7]), [scalar(vec![])]);
    assert_eq!(entry(&[0x2A, 0, 0x22, 2, 0x08, 7]), [scalar(vec![])]);
    // So does a nested message.
    let [Step::Mutate(merged)] = &entry(&[0xBA, 4, 8, 0x1A, 2, 0x08, 3, 0x1A, 2, 0x18, 4])[..] else { panic!() };
    assert_eq!(
        (merged.insert_before.base_instruction_result_id, merged.insert_before.num_opcodes_to_ignore),
        (Id(3), 4)
    );
}

#[test]
fn json_input_takes_every_proto3_spelling() {
    let text = "\r\n{\"transformation\": [\r\n
        {\"add_synonym\": {\"result_id\": \"9\", \"synonymType\": 2, \"synonym_fresh_id\": 3e2, \"insertBefore\":
            {\"base_instruction_result_id\": 12.0, \"targetInstructionOpcode\": 62, \"numOpcodesToIgnore\": 1}}},
        {\"addFunction\": null, \"addConstantScalar\": {\"freshId\": 7, \"typeId\": null, \"word\": null}}]} \r\n";
    assert_eq!(read(text).unwrap(), [Step::Synonym(synonym(SynonymType::MUL_ONE)), scalar(vec![])]);
}

#[test]
fn json_errors_name_the_entry_the_field_and_the_cause() {
    for (entry, expected) in [
        ("{}", "entry 2: the entry is empty"),
        ("7", "entry 2: invalid type: integer `7`"),
        (r#"{"frob": {}}"#, r#"entry 2: unknown kind "frob""#),
        (r#"{"addFunction": {}, "addSynonym": {}}"#, "entry 2: an entry has one kind"),
        (r#"{"addFunction": {"body": 1}}"#, r#"entry 2, in add_function: unknown key "body""#),
        (
            r#"{"addSynonym": {"resultId": 1, "result_id": 1}}"#,
            r#"entry 2, in add_synonym: "result_id" is given twice"#,
        ),
        (r#"{"addSynonym": {"resultId": -1}}"#, "entry 2, in add_synonym.result_id: invalid type: integer `-1`"),
        (r#"{"addSynonym": {"resultId": 4294967296}}"#, "entry 2, in add_synonym.result_id: invalid value"),
        (r#"{"addSynonym": {"resultId": 1.5}}"#, "entry 2, in add_synonym.result_id: invalid value"),
        (r#"{"addSynonym": {"resultId": true}}"#, "entry 2, in add_synonym.result_id: invalid value"),
        (r#"{"addSynonym": {"synonymType": "X"}}"#, "entry 2, in add_synonym.synonym_type: invalid value"),
        (r#"{"addConstantScalar": {"word": 1}}"#, "entry 2, in add_constant_scalar.word: invalid value"),
        (r#"{"addConstantScalar": {"word": [null]}}"#, "entry 2, in add_constant_scalar.word: a list cannot hold null"),
        (r#"{"addFunction": {"instruction": [{"opcode": []}]}}"#, "entry 2, in add_function.instruction.opcode: "),
    ] {
        let error = read(format!(r#"{{"transformation": [{{"addFunction": {{}}}}, {entry}]}}"#)).unwrap_err();
        assert!(error.starts_with(expected), "{error}");
    }
    assert!(read(r#"{"fact": []}"#).unwrap_err().starts_with(r#"unknown key "fact", expected "transformation""#));
    assert!(read(r#"{"transformation": [], "transformation": []}"#).unwrap_err().contains("twice"));
    assert!(read("{} x").unwrap_err().starts_with("trailing characters"));
}

#[test]
fn binary_errors_name_the_entry_the_field_and_the_cause() {
    for (entry, expected) in [
        (&[0x0A, 0][..], "entry 2: the entry is empty"),
        (&[0x0A, 3, 0xC2, 0x3E, 0], "entry 2: unknown kind number 1000"),
        (&[0x0A, 4, 0x22, 2, 0x0A, 0], "entry 2, in add_constant_scalar.fresh_id: expected a number"),
        (&[0x0A, 4, 0x22, 2, 0x08, 0x80], "entry 2, in add_constant_scalar.fresh_id: a number is damaged or cut short"),
        (&[0x0A, 2, 0x20, 1], "entry 2, in add_constant_scalar: expected a message"),
        (&[0x0A, 9, 0x22], "entry 2: cut short: 9 bytes are announced and 1 follow"),
    ] {
        assert_eq!(read([&encode_list(&[scalar(vec![])]), entry].concat()).unwrap_err(), expected);
    }
    assert!(read("hi").unwrap_err().contains("not a list"));
    // Groups are the only thing that a file can nest as deeply as it likes.
    assert!(read([&encode_list(&[scalar(vec![])])[..], &[0x13; 100_000]].concat()).unwrap_err().contains("damaged"));
}

#[test]
fn damaged_input_is_refused_or_read_as_something_that_round_trips() {
    let mut rng = Pcg32::seed_from_u64(1);
    let steps = awkward_steps();
    for intact in [encode_list(&steps), list_to_json(KEY, &steps)] {
        let mut accepted = 0;
        for _ in 0..1500 {
            let mut bytes = intact.clone();
            let at = rng.random_range(0..bytes.len());
            match rng.random_range(0..4) {
                0 => bytes[at] = rng.random(),
                1 => bytes.insert(at, rng.random()),
                2 => bytes.truncate(at),
                _ => drop(bytes.remove(at)),
            }
            if let Ok(steps) = read(&bytes) {
                accepted += 1;
                assert_eq!(read(encode_list(&steps)).as_ref(), Ok(&steps));
                assert_eq!(read(json_of(&steps)), Ok(steps));
            }
        }
        assert!((1..1500).contains(&accepted));
    }
}

#[test]
fn walks_reach_nested_and_repeated_numbers() {
    let pair = |first, second| Pair { first: Id(first), second: Fresh(Id(second)) };
    let mut inline = Inline { function_call_id: Id(4), result_id_map: vec![pair(5, 6), pair(0, 7)] };
    let mut ids = Vec::new();
    for_each_id(&inline, &mut |id, role| ids.push((id.0, role)));
    assert_eq!(ids, [(4, Role::Reference), (5, Role::Reference), (6, Role::Fresh), (7, Role::Fresh)]);
    let mut fresh = Vec::new();
    (&inline as &dyn Message).for_each_fresh(&mut |id| fresh.push(id.0));
    assert_eq!(fresh, [6, 7]);

    for_each_number_mut(&mut inline, &mut |field, kind, number| {
        if field == "first" || kind == NumberKind::Fresh {
            *number += 10;
        }
    });
    assert_eq!(inline, Inline { function_call_id: Id(4), result_id_map: vec![pair(15, 16), pair(10, 17)] });
}

#[test]
fn changing_a_step_leaves_its_clones_alone() {
    let step = crate::Step::new(crate::steps::declarations::AddTypeBoolean { fresh_id: Fresh(Id(7)) });
    let changed = step.changed(|message| for_each_number_mut(message, &mut |_, _, number| *number += 1));
    assert_eq!([step, changed].map(|step| describe(step.message())), ["fresh_id=%7", "fresh_id=%8"]);
}

#[test]
fn descriptions_are_short() {
    assert_eq!(
        describe(&synonym(SynonymType::ADD_ZERO)),
        "result_id=%9 synonym_type=ADD_ZERO synonym_fresh_id=%300 insert_before=(%12 OpStore num_opcodes_to_ignore=1)"
    );
    let long = Scalar { word: (0..10).collect(), is_irrelevant: true, ..Scalar::default() };
    assert_eq!(describe(&long), "word=[0 1 2 3 4 5 and 4 more] is_irrelevant");
}

#[test]
fn an_oversized_opcode_is_not_mistaken_for_its_low_half() {
    assert_eq!(Opcode::from(Op::Load).op(), Op::Load);
    assert_ne!(Opcode(0x1_0000 + u32::from(Op::Load.0)).op(), Op::Load);
}
