//! Entry points, specialisation and subgroups.

use pipeline::{Selection, Specialised, Stage, TestCase};
use serde_json::{Value, json};
use spirv_morph_vulkan::Outcome;

use crate::common::{glsl, patient, runner};
use crate::{assert_refused, case, finish};

fn first_buffer(case: &TestCase) -> Value {
    finish(case).to_json()["buffers"][0]["words"].take()
}

#[test]
fn each_constant_is_specialised_in_its_own_size() {
    let source = "#extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(constant_id = 1) const uint8_t small = uint8_t(1); layout(constant_id = 2) const int16_t narrow = int16_t(1);
        layout(constant_id = 3) const uint64_t wide = 1ul; layout(constant_id = 4) const bool flag = false;
        layout(constant_id = 5) const uint kept = 7; layout(local_size_x_id = 6) in;
        layout(binding = 0) buffer B { uint got[6]; };
        void main() {
            atomicAdd(got[5], 1);
            if (gl_LocalInvocationIndex > 0) return;
            got[0] = small; got[1] = int(narrow); got[2] = uint(wide >> 32); got[3] = uint(flag); got[4] = kept;
        }";
    let values = [(1, 0x1FE), (2, 0xFFFE), (3, 9u64 << 32), (4, 256), (6, 3), (99, 1)];
    let given = json!({
        "specialisation": values.map(|(id, bits)| json!({"id": id, "bits": bits})),
        "buffers": [{"set": 0, "binding": 0, "words": ([0; 6])}],
    });
    assert_eq!(first_buffer(&case(&glsl("comp", source), given)), json!([0xFE, -2i32 as u32, 9, 1, 7, 3]));
}

#[test]
fn a_stage_is_built_with_its_selection() {
    let words = glsl("comp", "layout(local_size_x_id = 0) in; void main() {}");
    let selection = Selection { specialisation: vec![Specialised { id: 0, bits: 1 << 20 }], ..Selection::default() };
    let outcome = runner().compile(&Stage::with(&words, selection).unwrap(), &patient()).unwrap();
    assert!(matches!(&outcome, Outcome::Unsupported(why) if why.contains("maxComputeWorkGroupSize")), "{outcome}");
}

#[test]
fn the_named_entry_point_runs() {
    let source = "layout(binding = 0) buffer B { uint word; }; void second() { word += 2; } void main() { second(); word *= 10; }";
    let text = ir::text::disassemble(&glsl("comp", source)).unwrap();
    let line = |has: &str| text.lines().find(|line| line.contains(has)).unwrap();
    let id = |line: &str| line.split_whitespace().find(|word| word.starts_with('%')).unwrap().to_owned();
    let (entry, mode, second) = (line("OpEntryPoint"), line("OpExecutionMode"), id(line("\"second(\"")));
    let calls = line("OpFunctionCall");
    let twice = |line: &str| {
        let other = line.replacen(&format!("{} ", id(line)), &format!("{second} "), 1).replace("\"main\"", "\"other\"");
        format!("{line}\n{other}")
    };
    let text = text.replace(entry, &twice(entry)).replace(mode, &twice(mode)).replace(calls, "");
    let words = ir::text::assemble(&text, ir::Version::V1_5).unwrap();
    for (name, expected) in [("main", 10), ("other", 3)] {
        let given = json!({"entry_point": {"stage": "compute", "name": name}, "buffers": [{"set": 0, "binding": 0, "words": [1]}]});
        assert_eq!(first_buffer(&case(&words, given)), json!([expected]));
    }
}

#[test]
fn a_subgroup_request_is_met_or_refused() {
    let with = |width: u32, subgroups| {
        let source = format!(
            "#extension GL_KHR_shader_subgroup_arithmetic : require
            layout(local_size_x = {width}) in; layout(binding = 0) buffer B {{ uint size, least; }};
            void main() {{ atomicMax(size, gl_SubgroupSize); atomicMin(least, subgroupAdd(1)); }}"
        );
        case(
            &glsl("comp", &source),
            json!({"subgroups": subgroups, "buffers": [{"set": 0, "binding": 0, "words": [0, 999]}]}),
        )
    };
    // Lavapipe's one size goes by the processor.
    let size = first_buffer(&with(32, json!({})))[0].take();
    assert_eq!(first_buffer(&with(32, json!({"size": size, "full": true}))), json!([size, size]));
    assert_refused(&with(128, json!({"size": 128})), "a subgroup size of 128");
    assert_refused(&with(33, json!({"full": true})), "full subgroups in a workgroup whose width");
    assert_refused(&case(&glsl("frag", "void main() {}"), json!({"subgroups": {"full": true}})), "Fragment stage");
}
