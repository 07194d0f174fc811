//! Whole scenes, and the scenes that cases of one shader become, on lavapipe.

mod alone;
mod building;
mod commands;
#[path = "../common/mod.rs"]
mod common;
mod draws;
#[cfg(unix)]
#[path = "../common/dump.rs"]
mod dump;
mod features;
mod selection;

use common::{patient, runner, stage};
use pipeline::scene::ResourceId;
use pipeline::{Inputs, Outputs, Place, TestCase};
use serde_json::{Value, json};
use spirv_morph_vulkan::Outcome;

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
    match runner().run(case, &patient()).unwrap() {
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
