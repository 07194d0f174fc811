//! Task and mesh shaders, in a scene and by themselves.

use crate::harness::*;
use pipeline::scene::{Command, PipelineId};
use pipeline::{Inputs, Place};
use spirv_morph_interp::{Cause, Language, Oracle, Program, Verdict};

const PAYLOAD: &str = "taskPayloadSharedEXT uint payload;";

/// Each workgroup draws the `column` of four that an expression gives, with the per-primitive `value`.
fn mesh(declarations: &str, column: &str, value: &str, more: &str) -> Vec<u32> {
    let head = "layout(triangles, max_vertices = 4, max_primitives = 2) out;
        layout(location = 0) perprimitiveEXT flat out uint v[];";
    let body = format!(
        "SetMeshOutputsEXT(4, 2);
         for (uint i = 0; i < 4; i++)
             gl_MeshVerticesEXT[i].gl_Position = vec4(float(({column}) + i % 2) / 2 - 1, float(i / 2) * 2 - 1, 0, 1);
         for (uint i = 0; i < 2; i++) {{ gl_PrimitiveTriangleIndicesEXT[i] = uvec3(0, 1, 2) + i; v[i] = {value}; }}
         {more}"
    );
    glsl("mesh", &format!("{head}{declarations}"), &body)
}

fn drawn(shaders: &[&[u32]], groups: [u32; 3]) -> Picture {
    let fragment = fragment("layout(location = 0) perprimitiveEXT flat in uint v;", "o = v;");
    let mut picture = Picture::rectangle(&[shaders, &[&fragment]].concat(), [4, 2]);
    picture.graphics().attributes.clear();
    picture.setting.scene.commands = vec![Command::Dispatch { pipeline: PipelineId(0), groups }];
    picture
}

#[test]
fn tasks_start_meshes_with_their_payloads() {
    let task = glsl("task", PAYLOAD, "payload = 2 * gl_WorkGroupID.x; EmitMeshTasksEXT(gl_WorkGroupID.x + 1, 1, 1);");
    let mesh = mesh(PAYLOAD, "payload + gl_WorkGroupID.x", "2 * gl_NumWorkGroups.x + i", "");
    assert_eq!(drawn(&[&task, &mesh], [2, 1, 1]).rows(), ["2.44", "3.55"]);
}

#[test]
fn a_primitive_may_be_culled_and_must_have_its_vertices() {
    let culling =
        "gl_MeshPrimitivesEXT[0].gl_CullPrimitiveEXT = true; gl_MeshPrimitivesEXT[1].gl_CullPrimitiveEXT = false;";
    assert_eq!(drawn(&[&mesh("", "0", "1", culling)], [1; 3]).rows(), ["....", "1..."]);
    let missing = mesh("", "0", "1", "gl_PrimitiveTriangleIndicesEXT[1].x = 4;");
    assert_eq!(drawn(&[&missing], [1; 3]).setting.fault().cause, Cause::MissingVertex);
}

#[test]
fn workgroups_have_an_order_only_in_a_row() {
    let mesh = mesh("", "gl_WorkGroupID.x * gl_WorkGroupID.y", "gl_WorkGroupID.x", "");
    assert_eq!(drawn(&[&mesh], [3, 1, 1]).rows(), ["2...", "2..."]);
    assert_eq!(drawn(&[&mesh], [2, 2, 1]).rows(), ["?1..", "?1.."]);
}

#[test]
fn a_count_of_meshes_that_is_open_leaves_the_picture_open() {
    let task = glsl("task", "", "EmitMeshTasksEXT(gl_SubgroupSize / 64, 1, 1);");
    assert_eq!(drawn(&[&task, &mesh("", "0", "1", "")], [1; 3]).rows(), ["????"; 2]);
}

fn alone(words: &[u32]) -> Oracle {
    let inputs = Inputs::default().completed(Program::new(words).unwrap().interface(), 0, &[]).unwrap();
    Oracle::of_words(words, inputs, FUEL).unwrap()
}

#[test]
fn a_compiler_is_judged_on_the_outputs_of_a_mesh_shader_and_a_driver_on_its_picture() {
    let [visible, hidden] = ["0", "9"].map(|column| alone(&mesh("", column, "5", "")));
    assert_eq!(hidden.results().outputs.words[&Place::MeshCounts], [4, 2]);
    assert_eq!(hidden.results().outputs.words[&Place::MeshOutput(0)], [5, 0, 0, 0, 5, 0, 0, 0]);
    assert!(hidden.judge(&mesh("", "9", "6", ""), Language::SpirV).unwrap().verdict.differs());
    let shown = |oracle: &Oracle| {
        let mut outputs = oracle.results().outputs.clone();
        outputs.words.retain(|place, _| !place.is_mesh_output());
        outputs
    };
    assert!(matches!(hidden.judge_outputs(&shown(&hidden)), Verdict::NothingComparable(_)));
    assert!(matches!(visible.judge_outputs(&shown(&visible)), Verdict::Allowed { .. }));
    assert!(visible.judge_outputs(&shown(&hidden)).differs());
}

#[test]
fn a_task_shader_is_judged_on_its_counts_and_its_payload() {
    let task = |payload: u32, count: u32| {
        glsl("task", PAYLOAD, &format!("payload = {payload}; EmitMeshTasksEXT({count}, 1, 1);"))
    };
    let oracle = alone(&task(5, 2));
    let verdicts =
        [task(5, 2), task(6, 2), task(5, 3)].map(|words| oracle.judge(&words, Language::SpirV).unwrap().verdict);
    assert!(matches!(verdicts, [Verdict::Allowed { .. }, Verdict::Differs(_), Verdict::Differs(_)]), "{verdicts:?}");
}
