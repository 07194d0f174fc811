//! Pipelines of real stages that are only built, and the layouts that programs give them.

use std::fs;

use pipeline::TestCase;
use serde_json::{Value, json};
use spirv_morph_vulkan::{Outcome, Runner, Subject};

use crate::common::{glsl, patient, runner};
use crate::{COVER, bind, draw, finish, image, resource, scene};

fn rehearse(runner: &mut Runner, case: &TestCase) -> Outcome<()> {
    runner.rehearse(Subject { stage: case.stage(), scene: case.inputs().scene.as_ref() }, &patient()).unwrap()
}

#[cfg(unix)]
fn generated_code(case: &TestCase) -> String {
    let log = tempfile::NamedTempFile::new().unwrap();
    let mut runner = crate::common::dumping_runner(log.path());
    assert_eq!(rehearse(&mut runner, case), Outcome::Finished(()));
    String::from_utf8_lossy(&fs::read(&log).unwrap()).into()
}

/// Five stages that pass a value on. Each adds a mark of its own to a buffer, which no rehearsal binds.
fn chain(evaluation_modes: &str) -> [Vec<u32>; 5] {
    let stages = [
        ("vert", "layout(location = 0) in vec2 a; layout(location = 0) out vec2 b;", "b = a;"),
        (
            "tesc",
            "layout(vertices = 4) out; layout(location = 0) in vec2 a[]; layout(location = 0) out vec3 b[];",
            "b[gl_InvocationID] = a[0].xyy;",
        ),
        (
            "tese",
            &format!(
                "layout({evaluation_modes}) in; layout(location = 0) in vec3 a[]; layout(location = 1) out float b;"
            ),
            "b = a[1].z;",
        ),
        (
            "geom",
            "layout(lines) in; layout(line_strip, max_vertices = 1) out; layout(location = 1) in float a[]; layout(location = 2) out float b;",
            "b = a[1]; EmitVertex();",
        ),
        ("frag", "layout(location = 2) in float a; layout(location = 0) out float b;", "b = a;"),
    ];
    std::array::from_fn(|index| {
        let (stage, declarations, statement) = stages[index];
        let buffer = "layout(binding = 0) buffer B { uint word; };";
        glsl(
            stage,
            &format!("{declarations} {buffer} void main() {{ atomicAdd(word, 123456700{index}); {statement} }}"),
        )
    })
}

fn pipelines(shaders: &[Vec<u32>; 5], stages: &[&[usize]]) -> TestCase {
    let pipeline =
        |shaders: &&[usize]| json!({"stages": shaders.iter().map(|at| json!({"shader": at})).collect::<Value>()});
    scene(&shaders.each_ref().map(Vec::as_slice), json!({"pipelines": stages.iter().map(pipeline).collect::<Value>()}))
}

#[test]
#[cfg(unix)]
fn each_pipeline_of_the_subject_is_built_with_its_real_stages() {
    let shaders = chain("isolines");
    let marks = |stages| {
        let code = generated_code(&pipelines(&shaders, stages));
        (0..5).filter(|index| code.contains(&format!("i32 123456700{index}"))).collect::<Vec<usize>>()
    };
    assert_eq!(marks(&[&[0, 1, 2, 3, 4]]), [0, 1, 2, 3, 4]);
    assert_eq!(marks(&[&[0], &[4], &[0, 1], &[0, 2]]), [0, 1, 2]);
}

#[test]
fn stages_that_do_not_fit_together_never_reach_the_driver() {
    let (lines, quads, mut runner) = (chain("isolines"), chain("quads"), runner());
    for (shaders, stages, cause) in [
        (&lines, &[0, 4][..], "an input at location 2"),
        (&lines, &[0, 1, 2, 4], "an input at location 2"),
        (&lines, &[0, 0], "vertex, vertex"),
        (&quads, &[0, 1, 2, 3, 4], "modes of tessellation"),
    ] {
        let outcome = rehearse(&mut runner, &pipelines(shaders, &[stages]));
        assert!(matches!(&outcome, Outcome::Unsupported(why) if why.contains(cause)), "{cause}: {outcome}");
    }
}

/// A draw whose two stages share a buffer, and take overlapping push constants.
fn laid_out(change: impl FnOnce(&mut Value)) -> TestCase {
    let buffer = "layout(binding = 1) uniform U { uint base; };";
    let vertex = format!(
        "{buffer} layout(push_constant) uniform P {{ uint a, b; }}; layout(location = 0) flat out uint sum; {}",
        COVER.replace("{ ", "{ sum = base + a + b; ")
    );
    let fragment = format!(
        "{buffer} layout(push_constant) uniform P {{ layout(offset = 4) uint b; uint c; }};
        layout(location = 0) flat in uint sum; layout(location = 0) out uvec2 both;
        void main() {{ both = uvec2(sum, base + b + c); }}"
    );
    let entry = |set, binding, ty, count, stages: u32| {
        json!({
            "set": set, "binding": binding, "descriptor_type": ty, "count": count, "stages": stages,
        })
    };
    let mut layout = json!({
        "bindings": [entry(0, 1, 8, 2, 0x7FFF_FFFF), entry(0, 0, 2, 4321, 0x10), entry(2, 5, 9, 1, 0x20)],
        "push_constant_ranges": [{"stages": 1, "offset": 0, "size": 8}, {"stages": 0x10, "offset": 4, "size": 60}],
    });
    change(&mut layout);
    let pipeline = json!({
        "stages": [{"shader": 1}, {"shader": 0}],
        "layout": layout,
        "bindings": [bind(1, 0)],
        "push_constants": [1, 20, 300],
        "graphics": {"framebuffer": [1, 1], "colours": [{"location": 0, "resource": 1}]},
    });
    let resources = json!([{"words": [4000]}, image("R32G32_UINT", [1, 1], &[0, 0])]);
    let rest = json!({"resources": resources, "pipelines": [pipeline], "commands": [draw(0, 0, 3)]});
    scene(&[&glsl("frag", &fragment), &glsl("vert", &vertex)], rest)
}

#[test]
#[cfg(unix)]
fn a_programs_layout_is_taken_only_where_it_serves() {
    // The unused images move the buffer's descriptor, whose place shows in the generated code.
    let numbers = |case: &TestCase| {
        assert_eq!(resource(&finish(case), 1), [4021, 4320]);
        let code = generated_code(case);
        code.split(|each: char| !each.is_ascii_digit()).filter_map(|number| number.parse().ok()).collect::<Vec<u64>>()
    };
    let is_taken =
        |case| numbers(&case).iter().any(|number| (1..1 << 24).contains(number) && number.is_multiple_of(4321));
    assert!(is_taken(laid_out(|_| {})));
    for (path, value) in [
        ("/bindings/0/stages", 1),
        ("/bindings/0/descriptor_type", 7),
        ("/bindings/0/binding", 2),
        ("/bindings/2/descriptor_type", 1_000_138_000),
        ("/bindings/2/set", 99),
        ("/push_constant_ranges/0/size", 4),
        ("/push_constant_ranges/0/stages", 0x11),
        ("/push_constant_ranges/1/size", 1 << 20),
    ] {
        assert!(!is_taken(laid_out(|layout| *layout.pointer_mut(path).unwrap() = json!(value))), "{path}");
    }
}
