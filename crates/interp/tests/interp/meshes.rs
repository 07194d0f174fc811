//! The duties of task and mesh workgroups. What they draw is tested with scenes.

use crate::harness::*;
use pipeline::Allowed;
use spirv_morph_interp::Cause;

const HEAD: &str = "#extension GL_EXT_mesh_shader : require\nlayout(local_size_x = 2) in;";

fn mesh(body: &str) -> Shader {
    glsl("mesh", &format!("{HEAD} layout(points, max_vertices = 3, max_primitives = 1) out;"), body)
}

fn task(body: &str) -> Shader {
    glsl("task", &format!("{HEAD} taskPayloadSharedEXT uint payload;"), body)
}

#[test]
fn a_mesh_workgroup_announces_its_outputs_once_and_keeps_to_them() {
    for (body, cause) in [
        ("if (ID == 0) SetMeshOutputsEXT(1, 0);", Cause::MeshCounts),
        ("SetMeshOutputsEXT(1, 0); SetMeshOutputsEXT(1, 0);", Cause::MeshCounts),
        ("SetMeshOutputsEXT(w[0] + 4, 0);", Cause::MeshCounts),
        ("gl_MeshVerticesEXT[ID].gl_PointSize = 1.0; SetMeshOutputsEXT(2, 0);", Cause::OutOfBounds),
        ("SetMeshOutputsEXT(1, 0); gl_MeshVerticesEXT[ID].gl_PointSize = 1.0;", Cause::OutOfBounds),
        ("SetMeshOutputsEXT(2, 0); gl_PrimitivePointIndicesEXT[0] = 0;", Cause::OutOfBounds),
        ("SetMeshOutputsEXT(1, 0); gl_MeshVerticesEXT[0].gl_PointSize = 1.0;", Cause::DataRace),
    ] {
        assert_eq!(mesh(body).cause(), cause, "{body}");
    }
}

#[test]
fn a_task_workgroup_emits_together_and_shares_its_payload() {
    for (body, cause) in [
        ("if (ID == 0) EmitMeshTasksEXT(1, 1, 1);", Cause::MeshCounts),
        ("EmitMeshTasksEXT(w[0] + 4096, 4096, 1);", Cause::MeshCounts),
        ("payload = ID; EmitMeshTasksEXT(1, 1, 1);", Cause::DataRace),
    ] {
        assert_eq!(task(body).cause(), cause, "{body}");
    }
    let shader = task("if (ID == 1) payload = 6; barrier(); w[ID] = payload; EmitMeshTasksEXT(1, 1, 1);");
    assert_eq!(shader.allowed(), exact(&[6, 6, 0, 0]));
}

#[test]
fn both_stages_have_the_subgroups_of_a_compute_shader() {
    let body = "uint sum = subgroupAdd(ID + 1); if (subgroupElect()) atomicAdd(w[0], sum); if (ID == 0) w[1] = sum;";
    for shader in [mesh(body), task(&format!("{body} EmitMeshTasksEXT(0, 0, 0);"))] {
        assert_eq!(shader.allowed()[..2], [Allowed::Exact(3), Allowed::Unknown]);
    }
}
