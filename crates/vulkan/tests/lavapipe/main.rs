//! The runner on a real driver.
//!
//! A run must leave no error under the Khronos validation layer. To have one stop the driver's process and fail its
//! test, set `VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation`, and name in `VK_LAYER_SETTINGS_PATH` a folder whose
//! `vk_layer_settings.txt` holds:
//!
//! ```text
//! khronos_validation.debug_action = VK_DBG_LAYER_ACTION_LOG_MSG,VK_DBG_LAYER_ACTION_BREAK
//! khronos_validation.report_flags = error
//! ```

mod alone;
mod amber;
mod building;
mod commands;
mod common;
mod draws;
mod features;
mod runner;
mod selection;
mod stages;

use common::{patient, runner, stage};
use pipeline::scene::ResourceId;
use pipeline::{Inputs, Outputs, Place, TestCase};
use serde_json::{Value, json};
use spirv_morph_vulkan::{Outcome, Runner};

/// What `given` leaves out is made up.
fn case(words: &[u32], given: Value) -> TestCase {
    let given = Inputs::from_json(given.to_string().as_bytes()).unwrap();
    let stage = given.select(&stage(words)).unwrap();
    let inputs = if given.scene.is_some() { given } else { given.completed(stage.interface(), 0, &[]).unwrap() };
    TestCase::new(stage, inputs).unwrap()
}

/// The first shader is the one under test.
fn scene(shaders: &[&[u32]], mut rest: Value) -> TestCase {
    let others = shaders[1..].iter().map(|words| json!({"words": words}));
    rest["shaders"] = [json!({})].into_iter().chain(others).collect();
    case(shaders[0], json!({"scene": rest}))
}

fn finish(case: &TestCase) -> Outputs {
    finish_on(&mut runner(), case)
}

fn finish_on(runner: &mut Runner, case: &TestCase) -> Outputs {
    match runner.run(case, &patient()).unwrap() {
        Outcome::Finished(outputs) => outputs,
        other => panic!("{other}\n{}", other.stderr()),
    }
}

#[track_caller]
fn assert_refused(case: &TestCase, cause: &str) {
    let outcome = runner().run(case, &patient()).unwrap();
    assert!(matches!(&outcome, Outcome::Unsupported(why) if why.contains(cause)), "{cause}: {outcome}");
}

fn resource(outputs: &Outputs, index: usize) -> &[u32] {
    &outputs.words[&Place::Resource(ResourceId(index))]
}

fn floats(values: &[f32]) -> Vec<u32> {
    values.iter().map(|value| value.to_bits()).collect()
}

fn bind(binding: u32, resource: usize) -> Value {
    json!({"slot": {"set": 0, "binding": binding}, "resource": resource})
}

fn image(format: &str, [width, height]: [u32; 2], words: &[u32]) -> Value {
    json!({"words": words, "texels": {"shape": "2d", "format": format, "size": [width, height, 1]}})
}

fn dispatch(pipeline: usize) -> Value {
    json!({"dispatch": {"pipeline": pipeline, "groups": [1, 1, 1]}})
}

fn draw(pipeline: usize, first: u32, count: u32) -> Value {
    json!({"draw": {"pipeline": pipeline, "first": first, "count": count, "first_instance": 0, "instances": 1}})
}

/// The vertex shader of a triangle that covers the framebuffer.
const COVER: &str = "void main() { gl_Position = vec4(gl_VertexIndex % 2 * 4 - 1, gl_VertexIndex / 2 * 4 - 1, 0, 1); }";
