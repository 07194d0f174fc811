//! Reflection, inputs files and made-up inputs.

use std::fs;
use std::path::Path;

use spirv_morph_pipeline::interface::{Resource, Slot};
use spirv_morph_pipeline::{Inputs, Interface, KnownUniform, Stage, StageError};

const TYPES: &str = "
    %uint = OpTypeInt 32 0
    %float = OpTypeFloat 32
    %vec2 = OpTypeVector %float 2
    %mat3x2 = OpTypeMatrix %vec2 3
    %two = OpSpecConstant %uint 2
    %four = OpSpecConstantOp %uint IAdd %two %two";

const DECORATIONS: &str = "
    OpDecorate %uniform Binding 0
    OpMemberDecorate %Uniform 0 Offset 0
    OpMemberDecorate %Uniform 1 Offset 16
    OpMemberDecorate %Uniform 1 RowMajor
    OpMemberDecorate %Uniform 1 MatrixStride 16
    OpMemberDecorate %Uniform 2 Offset 48
    OpDecorate %quad ArrayStride 16
    OpDecorate %storage Binding 1
    OpDecorate %Storage BufferBlock
    OpMemberDecorate %Storage 0 Offset 0
    OpDecorate %many ArrayStride 4
    OpDecorate %texture Binding 2";

const UNIFORM: &str = "
    %quad = OpTypeArray %uint %four
    %Uniform = OpTypeStruct %uint %mat3x2 %quad
    %uniform_pointer = OpTypePointer Uniform %Uniform
    %uniform = OpVariable %uniform_pointer Uniform";

const OTHERS: &str = "
    %many = OpTypeRuntimeArray %float
    %Storage = OpTypeStruct %many
    %storage_pointer = OpTypePointer Uniform %Storage
    %storage = OpVariable %storage_pointer Uniform
    %image = OpTypeImage %float Cube 0 0 0 1 Unknown
    %sampled = OpTypeSampledImage %image
    %texture_pointer = OpTypePointer UniformConstant %sampled
    %texture = OpVariable %texture_pointer UniformConstant";

/// Reflection needs no function, so the modules have none.
fn reflect(decorations: &str, declarations: &str) -> Result<Interface, StageError> {
    let head = "OpCapability Shader\nOpEntryPoint GLCompute %main \"main\"\nOpExecutionMode %main LocalSize 100 2 1";
    let source = format!("{head}\n{decorations}\n{TYPES}\n{declarations}");
    Stage::new(&ir::text::assemble(&source, ir::Version::V1_3).unwrap()).map(|stage| stage.interface().clone())
}

fn interface() -> Interface {
    reflect(DECORATIONS, &format!("{UNIFORM}{OTHERS}")).unwrap()
}

fn slot(binding: u32) -> Slot {
    Slot { set: 0, binding, element: 0 }
}

fn error_of(json: &str) -> String {
    let interface = interface();
    let checked = Inputs::from_json(json.as_bytes()).and_then(|inputs| {
        inputs.check_declared(&interface)?;
        inputs.completed(&interface, 0, &[])
    });
    checked.unwrap_err().to_string()
}

#[test]
fn layouts_follow_their_decorations() {
    let interface = interface();
    let [uniform, storage, _] = &interface.descriptors[..] else { panic!("{interface:?}") };
    assert!(matches!(&uniform.resource, Resource::UniformBuffer(layout) if layout.size(0) == 100));
    assert!(matches!(&storage.resource, Resource::StorageBuffer(layout) if layout.size(3) == 12));
    assert!(matches!(uniform.buffer().unwrap().part(1), Some((16, matrix)) if matrix.size(0) == 28));
}

#[test]
fn made_up_inputs_are_tame_and_roomy() {
    for seed in 0..Inputs::STYLES {
        let inputs = Inputs::made_up(&interface(), seed, &[]).unwrap();
        let [uniform, storage] = [0, 1].map(|binding| &inputs.buffer(slot(binding)).unwrap().words);
        assert!([0, 12, 16, 20, 24].iter().all(|word| uniform[*word] < 8));
        assert!(storage.len() >= 200);
        assert!(storage.iter().all(|word| (0.05..=4.0).contains(&f32::from_bits(*word).abs())));
        assert_eq!(inputs.image(slot(2)).unwrap().size, [8, 8, 6]);
        assert_eq!(Inputs::from_json(inputs.to_json().as_bytes()).unwrap(), inputs);
    }
}

#[test]
fn made_up_inputs_depend_on_the_seed_and_not_on_the_order_of_declarations() {
    let reordered = reflect(DECORATIONS, &format!("%extra = OpTypeBool{OTHERS}{UNIFORM}")).unwrap();
    assert_eq!(Inputs::made_up(&reordered, 7, &[]), Inputs::made_up(&interface(), 7, &[]));
    assert_ne!(Inputs::made_up(&reordered, 7 + Inputs::STYLES, &[]), Inputs::made_up(&interface(), 7, &[]));
}

#[test]
fn known_uniforms_are_written_into_made_up_buffers_and_checked_against_given_ones() {
    // Column 2, row 1 of the row-major matrix, and an element past the end of the array.
    let known = [vec![1, 2, 1], vec![2, 4]].map(|path| KnownUniform { set: 0, binding: 0, path, words: vec![99] });
    let inputs = Inputs::made_up(&interface(), 0, &known).unwrap();
    let words = &inputs.buffer(slot(0)).unwrap().words;
    assert_eq!((0..words.len()).filter(|index| words[*index] == 99).collect::<Vec<_>>(), [10]);
    assert_eq!(inputs.clone().completed(&interface(), 1, &known).unwrap(), inputs);

    let error = Inputs::made_up(&interface(), 0, &[]).unwrap().completed(&interface(), 0, &known).unwrap_err();
    assert!(error.to_string().contains("set 0, binding 0: word 10 disagrees"), "{error}");
}

#[test]
fn errors_name_the_key_or_the_binding() {
    let buffer = |binding: u32, words: &str| format!(r#"{{"set": 0, "binding": {binding}, "words": [{words}]}}"#);
    let buffers = |list: &[String]| format!(r#"{{"buffers": [{}]}}"#, list.join(","));
    let cube = |size: &str| format!(r#"{{"images": [{{"set": 0, "binding": 2, "size": {size}, "words": [1]}}]}}"#);
    let cases = [
        ("".into(), "expected a JSON object"),
        ("[]".into(), "expected a JSON object"),
        ("{} {}".into(), "trailing characters"),
        (r#"{"bufers": []}"#.into(), "bufers"),
        (r#"{"dispatch": [1, 1]}"#.into(), "dispatch: invalid length 2"),
        (r#"{"dispatch": [1, 0, 1]}"#.into(), "dispatch: 0 is not from 1 to 65535"),
        (r#"{"framebuffer": [8, 8]}"#.into(), "framebuffer: given, but the shader's stage is GLCompute"),
        (r#"{"push_constants": [1]}"#.into(), "push_constants: the module has none"),
        (buffers(&[buffer(1, "1, -1")]), "buffers[0].words[1]"),
        (buffers(&[buffer(1, "1"), buffer(1, "1")]), "set 0, binding 1 is given twice"),
        (buffers(&[buffer(0, "1")]), "set 0, binding 0: 1 words are given, and the module needs at least 25"),
        (buffers(&[buffer(2, "1")]), "no buffer at set 0, binding 2"),
        (cube("[1, 1, 1]"), "set 0, binding 2 must be [side, side, 6]"),
        (cube("[1, 1, 6]"), "set 0, binding 2: 1 words are given, and 24 are needed"),
    ];
    for (json, expected) in cases {
        assert!(error_of(&json).contains(expected), "{json}: {}", error_of(&json));
    }
}

#[test]
fn huge_interfaces_are_refused() {
    let variable = "%pointer = OpTypePointer Uniform %Block\n%variable = OpVariable %pointer Uniform";
    let array = "%big = OpConstant %uint 4000000000\n%array = OpTypeArray %uint %big";
    let interface =
        reflect("OpDecorate %variable Binding 5", &format!("{array}\n%Block = OpTypeStruct %array\n{variable}"));
    assert!(Inputs::made_up(&interface.unwrap(), 0, &[]).unwrap_err().to_string().contains("binding 5: needs"));

    let descriptors =
        reflect("", &format!("{array}\n%s = OpTypeStruct %uint\n%Block = OpTypeArray %s %big\n{variable}"));
    assert_eq!(descriptors, Err(StageError::Unsupported("more than 4096 descriptors".into())));

    let doubling: String = (0..60).map(|n| format!("%s{} = OpTypeStruct %s{n} %s{n}\n", n + 1)).collect();
    let nested = reflect("", &format!("%s0 = OpTypeStruct %uint\n{doubling}%Block = OpTypeStruct %s60\n{variable}"));
    assert!(matches!(&nested.unwrap().descriptors[0].resource, Resource::Unsupported(why) if why.contains("parts")));
}

#[test]
fn the_shipped_inputs_fit_their_shaders_as_they_are() {
    let files = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shaders")).unwrap();
    let modules: Vec<_> =
        files.map(|file| file.unwrap().path()).filter(|path| path.extension() == Some("spv".as_ref())).collect();
    assert!(modules.len() >= 32);
    for module in modules {
        let stage = Stage::new(&ir::binary::words(&fs::read(&module).unwrap()).unwrap()).unwrap();
        let interface = stage.interface();
        let inputs = Inputs::from_json(&fs::read(module.with_extension("inputs.json")).unwrap()).unwrap();
        assert_eq!(inputs.check(interface).and(inputs.check_declared(interface)), Ok(()), "{}", module.display());
    }
}

#[test]
fn a_pointer_must_lie_in_what_is_given_and_lead_into_it() {
    let interface = reflect("", "").unwrap();
    let checked = |memory: &str, pointers: &str| {
        let text =
            format!(r#"{{"dispatch": [1, 1, 1], "memory": [{{"words": [{memory}]}}], "pointers": [{pointers}]}}"#);
        Inputs::from_json(text.as_bytes())
            .and_then(|inputs| inputs.check(&interface))
            .map_err(|error| error.to_string())
    };
    let pointer = |word: u32, to: &str, offset: u32| {
        format!(r#"{{"at": {{"memory": 0}}, "word": {word}, "to": {to}, "offset": {offset}}}"#)
    };
    let own = r#"{"memory": 0}"#;
    assert_eq!(checked("0, 0, 0", &pointer(1, own, 12)), Ok(()));
    for (memory, pointers, cause) in [
        ("", String::new(), "memory[0]: it has no words"),
        ("0, 0, 0", pointer(2, own, 0), "pointers[0]: it takes word 2 and the next"),
        ("0, 0, 0", pointer(u32::MAX, own, 0), "of only 3 in memory 0"),
        ("0, 0, 0", pointer(0, own, 13), "the offset 13 is outside the 12 bytes"),
        ("0, 0, 0", pointer(0, r#"{"memory": 1}"#, 0), "memory 1 is not given"),
        ("0, 0, 0", pointer(0, r#""push_constants""#, 0), "push constants have no address"),
        ("0, 0, 0", [0, 1].map(|word| pointer(word, own, 0)).join(","), "pointers[1]: it overlaps another"),
        ("0, 0", vec![pointer(0, own, 0); 16_385].join(","), "pointers: over the limit of 16384"),
    ] {
        let error = checked(memory, &pointers).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn large_arrays_and_images_repeat_their_start() {
    let decorations =
        format!("{DECORATIONS}\nOpDecorate %row ArrayStride 4").replace("many ArrayStride 4", "many ArrayStride 404");
    let others = OTHERS.replace("Cube", "2D").replace(
        "%many = OpTypeRuntimeArray %float",
        "%hundred = OpConstant %uint 100\n%row = OpTypeArray %float %hundred\n%many = OpTypeRuntimeArray %row",
    );
    let interface = reflect(&decorations, &format!("{UNIFORM}{others}")).unwrap();
    let inputs = Inputs { dispatch: Some([5, 20, 1]), ..Inputs::default() }.completed(&interface, 0, &[]).unwrap();

    let words = &inputs.buffers.iter().find(|buffer| buffer.binding == 1).unwrap().words;
    let rows = Vec::from_iter(words.chunks(101));
    assert_eq!(rows.len(), 20_000);
    let is_tame = |&word: &u32| (0.0625..=1.0).contains(&f32::from_bits(word));
    assert!(rows.iter().all(|row| row[..100].iter().all(is_tame) && row[100] == 0));
    let period = (1..rows.len()).find(|&at| rows[at] == rows[0]).unwrap();
    assert!(period > 2000 && rows[period..] == rows[..rows.len() - period], "{period}");

    let image = &inputs.images[0];
    let rows = Vec::from_iter(image.words.chunks(image.words.len() / image.size[1] as usize));
    assert!(rows.len() == 40 && rows[0][0..40] != rows[0][40..80] && rows.iter().all(|row| *row == rows[0]));
}
