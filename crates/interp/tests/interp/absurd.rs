//! Modules that are invalid or far too large get an answer, not a panic.

use crate::harness::*;
use pipeline::{Inputs, StageError};
use rand::{Rng, SeedableRng};
use serde_json::json;
use spirv_morph_interp::{Mode, Outcome, Program};

fn variable(class: &str, ty: &str) -> String {
    format!("%pointer = OpTypePointer {class} {ty}\n%variable = OpVariable %pointer {class}")
}

const COPY: &str = "OpCopyMemory %variable %variable";

#[test]
fn a_huge_array_is_refused() {
    let array = |class| {
        format!("%many = OpConstant %uint 4294967295\n%Huge = OpTypeArray %uint %many\n{}", variable(class, "%Huge"))
    };
    for class in ["Private", "Workgroup"] {
        assert!(unchecked("", &array(class), COPY).unsupported().contains("scalars"), "{class}");
    }
    let descriptors = Program::new(&unchecked("", &array("StorageBuffer"), "").words);
    assert!(matches!(descriptors, Err(StageError::Unsupported(feature)) if feature.contains("descriptors")));
    let member = array("StorageBuffer").replace("%pointer = ", "%Block = OpTypeStruct %Huge\n%pointer = ");
    let program =
        Program::new(&unchecked("", &member.replace("StorageBuffer %Huge", "StorageBuffer %Block"), "").words);
    assert!(Inputs::made_up(program.unwrap().interface(), 0, &[]).unwrap_err().to_string().contains("limit"));
}

#[test]
fn deep_and_exponential_types_are_refused() {
    let nested = |depth: u32, copies: usize| {
        let level = |level| format!("%t{} = OpTypeStruct {}\n", level + 1, format!("%t{level} ").repeat(copies));
        let types: String = (0..depth).map(level).collect();
        unchecked("", &format!("%t0 = OpTypeStruct %uint\n{types}{}", variable("Private", &format!("%t{depth}"))), COPY)
    };
    assert_eq!(nested(200, 1).words(), [0; 4]);
    assert!(nested(20_000, 1).unsupported().contains("deep"));
    assert!(nested(100, 2).unsupported().contains("scalars"));
}

#[test]
fn a_type_of_mostly_empty_parts_is_not_walked() {
    let declarations = format!(
        "%Empty = OpTypeStruct\n%Sparse = OpTypeStruct %uint {}\n%many = OpConstant %uint 4000
         %Array = OpTypeArray %Sparse %many\n%undefined = OpUndef %Array",
        "%Empty ".repeat(16_000)
    );
    let shader =
        unchecked("OpDecorate %copy RelaxedPrecision", &declarations, "%copy = OpCopyObject %Array %undefined");
    assert!(shader.unsupported().contains("parts"));
}

#[test]
fn deep_calls_and_branches_need_no_stack() {
    let call = |n| {
        format!(
            "%c{n} = OpFunctionCall %void %f{n}\nOpReturn\nOpFunctionEnd\n%f{n} = OpFunction %void None %signature\n%l{n} = OpLabel\n"
        )
    };
    let calls: String = (0..10_000).map(call).collect();
    let branches: String = (0..10_000).map(|n| format!("OpBranch %b{n}\n%b{n} = OpLabel\n")).collect();
    assert_eq!(unchecked("", "", &format!("{calls}{branches}OpStore %w0 %one")).words()[0], 1);
    assert_eq!(unchecked("", "", "%again = OpFunctionCall %void %main").unsupported(), "recursion");
}

#[test]
fn a_huge_run_is_refused_or_runs_out_of_fuel() {
    let dispatch = unchecked("", "", "").given("dispatch", json!([65_535, 65_535, 65_535]));
    assert!(matches!(dispatch.run(Mode::Strict).outcome, Outcome::OutOfFuel));
    assert!(
        fragment("", "colour = vec4(1);").given("framebuffer", json!([4096, 4096])).unsupported().contains("outputs")
    );
    assert!(
        workgroup(1024, "", "uint a[100000]; a[ID] = 1; barrier();").buffer(&[0]).run(Mode::Strict).results().is_none()
    );
}

#[test]
fn an_id_defined_twice_is_an_error() {
    let mut words = unchecked("", "%500 = OpUndef %uint\n%501 = OpUndef %bool", "").words;
    words.iter_mut().filter(|word| **word == 501).for_each(|word| *word = 500);
    assert_eq!(Program::new(&words).unwrap_err(), StageError::Invalid("%500 is defined twice".into()));
}

#[test]
fn corrupted_modules_never_panic() {
    let mixed = fragment(
        "layout(location = 0) in vec3 v; layout(location = 1) flat in i64vec2 wide; layout(location = 1) out ivec2 second;
         layout(binding = 1) uniform samplerCubeArray cubes[2]; layout(binding = 2, r32ui) uniform uimage2D counts;
         layout(binding = 3) uniform sampler2DShadow shadow; layout(push_constant) uniform P { mat3 m; uint8_t small; };",
        "mediump vec3 d = inverse(m) * dFdx(v); if (d.x / 3 > d.y) demote;
         colour = texture(cubes[small & 1], vec4(d, 1)) + textureGatherOffset(shadow, v.xy, v.z, ivec2(1));
         second = ivec2(subgroupClusteredAdd(int(wide.y), 2), imageAtomicAdd(counts, ivec2(1), packHalf2x16(v.xy)));
         gl_FragDepth = ldexp(v.x, bitfieldExtract(second.x, 1, 2));",
    );
    let shipped =
        crate::shaders::shaders().into_iter().map(|path| ir::binary::words(&std::fs::read(path).unwrap()).unwrap());
    let modules: Vec<_> = shipped.chain(std::iter::repeat_n(mixed.words, 16)).collect();
    corrupt(&modules);
}

#[test]
fn nor_do_those_with_addresses_matrices_and_the_like() {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../shaders/features")).unwrap();
    let mut paths: Vec<_> = folder.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let module = |path: &std::path::PathBuf| match path.extension()?.to_str()? {
        "spv" => ir::binary::words(&std::fs::read(path).unwrap()).ok(),
        "spvasm" => Some(ir::text::assemble(&std::fs::read_to_string(path).unwrap(), ir::Version::V1_5).unwrap()),
        _ => None,
    };
    corrupt(&paths.iter().filter_map(module).collect::<Vec<_>>());
}

fn corrupt(modules: &[Vec<u32>]) {
    let rounds = std::env::var("CORRUPTIONS").map_or(3000, |rounds| rounds.parse().unwrap());
    let (mut random, mut finished) = (rand_pcg::Pcg64Mcg::seed_from_u64(1), 0);
    for original in modules.iter().cycle().take(rounds) {
        let (mut words, mut below) = (original.clone(), |limit: usize| random.next_u32() as usize % limit);
        for _ in 0..=below(3) {
            let (at, other) = (below(words.len()), words[below(words.len())]);
            let opcode = words[at] & 0xFFFF_0000 | [below(400), below(400), 4417 + below(47)][below(3)] as u32;
            words[at] = [0, u32::MAX, words[at] ^ 1, other & 0xFF, other, opcode][below(6)];
        }
        let Ok(program) = Program::new(&words) else { continue };
        let Ok(inputs) = Inputs::made_up(program.interface(), below(6) as u64, &[]) else { continue };
        finished += usize::from(program.run(&inputs, MODES[below(2)], 20_000).unwrap().results().is_some());
    }
    assert!(finished > rounds / 50, "only {finished} ran to the end");
}
