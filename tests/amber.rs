//! `run` on Amber scripts.

mod common;

use common::{Folder, assert_has};

const BOTH: [&str; 2] = ["--on interpreter", "--on vulkan"];

/// A script whose shader has this `body`, over the words 1 2 3 0 and the floats 1 3. The `checks` start at line 17.
fn script(body: &str, checks: &str) -> String {
    format!(
        "#!amber
        SHADER compute shader GLSL TARGET_ENV spv1.3
        #version 450
        #extension GL_KHR_shader_subgroup_basic : require
        layout(local_size_x = 1) in;
        layout(binding = 0) buffer W {{ uint words[]; }}; layout(binding = 1) buffer F {{ float floats[]; }};
        void main() {{ {body} }}
        END
        BUFFER words DATA_TYPE uint32 DATA 1 2 3 0 END
        BUFFER floats DATA_TYPE float DATA 1 3 END
        PIPELINE compute pipeline
          ATTACH shader
          BIND BUFFER words AS storage DESCRIPTOR_SET 0 BINDING 0
          BIND BUFFER floats AS storage DESCRIPTOR_SET 0 BINDING 1
        END
        RUN pipeline 1 1 1
        {checks}"
    )
}

#[track_caller]
fn run(status: i32, text: &str, flags: &str) -> String {
    let folder = Folder::with(&[]);
    folder.write("a.amber", text);
    let ran = folder.morph(status, &format!("run a.amber {flags}"));
    ran.stdout + &ran.stderr
}

#[test]
fn scripts_of_both_forms_are_met_until_a_value_is_changed() {
    let folder = Folder::copy_of("tests/scripts");
    for (name, right, wrong, failure) in [
        ("two-passes", "EQ 6 8", "EQ 6 9", "`data` at byte 8: expected 9, got 8"),
        ("two-passes", "24 30", "24 31", "at byte 12, `data` has 30 and `wanted` has 31"),
        ("depth", "EQ_RGB 255 0 0", "EQ_RGB 255 0 9", "`picture` at (0, 4), in B: expected 9, got 0"),
        ("older-form", "== 6 7", "== 5 7", "`0:0` at byte 4: expected 5, got 6"),
        ("older-form", "(1 0 0)", "(1 1 0)", "`framebuffer` at (4, 0), in G: expected 255, got 0"),
    ] {
        let text = folder.text(&format!("{name}.amber"));
        for on in BOTH {
            assert_has(&run(0, &text, on), "a.amber: met: ");
            assert_has(&run(1, &text.replace(right, wrong), on), failure);
        }
    }
}

#[test]
fn vertices_indices_and_depth_of_vkscript_are_drawn() {
    let text = "[require]\nfbsize 4 4\ndepthstencil D32_SFLOAT_S8_UINT
[vertex shader]\n#version 450
layout(location = 0) in vec4 corner; layout(location = 1) in vec4 given; layout(location = 0) flat out vec4 colour;
void main() { gl_Position = corner; colour = given; }
[fragment shader]\n#version 450
layout(location = 0) flat in vec4 colour; layout(location = 0) out vec4 pixel; void main() { pixel = colour; }
[vertex data]\n0/float/vec3 1/B8G8R8A8_UNORM
-1 -1 0.25  255 0 0 255\n-1 9 0.25  255 0 0 255\n9 -1 0.25  255 0 0 255
-1 -1 0.5  0 255 0 255\n-1 9 0.5  0 255 0 255\n9 -1 0.5  0 255 0 255
[indices]\n0 1 2
[test]\ndepthTestEnable true\ndepthWriteEnable true\ndepthCompareOp VK_COMPARE_OP_LESS\nclear
draw arrays indexed TRIANGLE_LIST 3 3\nprobe all rgba 0 1 0 1
cullMode VK_CULL_MODE_FRONT_BIT\ndraw arrays TRIANGLE_LIST 0 3\nprobe rgb (1, 1) (0, 1, 0)
frontFace VK_FRONT_FACE_CLOCKWISE\ndraw arrays TRIANGLE_LIST 0 3\ndraw arrays TRIANGLE_LIST 3 3\nprobe all rgb 0 0 1";
    BOTH.iter().for_each(|on| assert_has(&run(0, text, on), "met: 3 expectations"));
}

#[test]
fn the_interpreter_fails_only_what_no_correct_driver_could_meet() {
    let divide = "floats[0] /= floats[1];";
    run(0, &script(divide, "EXPECT floats IDX 0 EQ 0.33333334"), "");
    let near = run(3, &script(divide, "EXPECT floats IDX 0 EQ 0.33333337"), "");
    assert_has(
        &near,
        "line 17: `floats` at byte 0: expected 0.33333337, got 0.33333334, but a correct driver may meet it",
    );
    assert_has(&run(1, &script(divide, "EXPECT floats IDX 0 EQ 0.3334"), ""), "a.amber: not met: line 17: ");

    let in_doubt = "if (floats[0] / floats[1] > 0.33333334) floats[1] = 0;";
    assert_has(&run(3, &script(in_doubt, "EXPECT words IDX 0 EQ 5"), ""), "may take another path");
    let sized = script("words[0] = gl_SubgroupSize;", "EXPECT words IDX 0 EQ 8");
    let sized = sized.replace("ATTACH shader", "ATTACH shader\nSUBGROUP shader\nREQUIRED_SIZE 8\nEND");
    assert_has(&run(3, &sized, ""), "got a value that correct drivers may differ on");
    assert_has(
        &run(3, &script("while (words[3] == 0) words[0]++;", "EXPECT words IDX 0 EQ 1"), "--fuel 999"),
        "out of fuel",
    );
}

#[test]
fn no_one_is_blamed_for_what_is_undefined_and_nothing_passes_unchecked() {
    let shift = "words[0] <<= 40 + words[3];";
    for on in BOTH {
        let divided = run(3, &script("words[0] /= words[3];", "EXPECT words IDX 0 EQ 12345"), on);
        assert_has(&divided, "undefined behaviour: integer division by zero");
        assert_has(&run(3, &script(shift, "EXPECT words IDX 0 EQ 12345"), on), "got an undefined value");
        assert_has(&run(1, &script(shift, "EXPECT words IDX 0 EQ 12345 7"), on), "expected 7, got 2");
        assert_has(&run(3, &script("", ""), on), "cannot tell: the script has no expectation");
        let robust = script("", "DEVICE_FEATURE robustBufferAccess\nEXPECT words IDX 0 EQ 1");
        assert_has(&run(3, &robust, on), "beyond what can be run: line 17: robustBufferAccess");
    }
    let early = script("words[0] = 9;", "").replace("RUN", "EXPECT words IDX 0 EQ 1\nRUN");
    assert_has(&run(0, &early, ""), "no expectation depends on what a shader does");
    assert!(!run(0, &script("words[0] = 9;", "EXPECT words IDX 0 EQ 9"), "").contains("warning"));
    let demanding = script("", "DEVICE_EXTENSION VK_NV_cuda_kernel_launch\nEXPECT words IDX 0 EQ 1");
    assert_has(&run(3, &demanding, "--on vulkan"), "requires VK_NV_cuda_kernel_launch, which the device lacks");
}

#[test]
fn nothing_is_made_up_for_what_a_script_fails_to_give() {
    let declared = |body| {
        let text = script(body, "EXPECT words IDX 0 EQ 1");
        text.replace("void main", "layout(push_constant) uniform P { uint pushed; }; void main")
    };
    run(0, &declared(""), "");
    assert_has(&run(3, &declared("words[0] += pushed;"), ""), "4 bytes of push constants, of which 0 are given");
    let uniform = declared("words[1] = 0;").replace("words AS storage", "words AS uniform");
    assert_has(&run(3, &uniform, ""), "a descriptor of another type than the shader's");
    let empty = declared("")
        .replace("size_x = 1", "size_x_id = 0")
        .replace("ATTACH shader", "ATTACH shader SPECIALIZE 0 AS uint32 0");
    assert_has(&run(2, &empty, "--on vulkan"), "line 11: shader `shader` has workgroups of no invocations");
}

#[test]
fn a_driver_gets_no_shader_that_the_validator_refuses() {
    let text = Folder::copy_of("tests/scripts").text("two-passes.amber").replace("ArrayStride 4", "ArrayStride 2");
    assert_has(&run(2, &text, "--on vulkan"), "shader `count`: the validator rejects it");
}

#[test]
fn flags_are_used_or_refused() {
    let folder = Folder::copy_of("tests/scripts");
    for flag in ["--inputs", "--save-inputs"] {
        assert_has(&folder.morph(2, &format!("run depth.amber {flag} a.json")).stderr, "is not for a script");
    }
    assert_has(&folder.morph(2, "run depth.amber --png depth.amber").stderr, "would destroy the script");
    assert_has(&folder.morph(2, "run two-passes.amber --png a.png").stderr, "--png needs a draw");
    assert_has(&run(2, &script("oops;", ""), ""), "a.amber: line 7: shader `shader`: glslang ");

    folder.morph(0, "run depth.amber --png a.png");
    let mut pixels = [0; 4 * 8 * 8];
    png::Decoder::new(std::io::Cursor::new(folder.read("a.png"))).read_info().unwrap().next_frame(&mut pixels).unwrap();
    assert_eq!([&pixels[..4], &pixels[252..]], [[0, 255, 0, 255], [255, 0, 0, 255]]);
}
