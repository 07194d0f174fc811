//! Dispatches and transfers in order, and what is known between them.

use crate::harness::*;
use pipeline::scene::{Command, PipelineId, Pointer};
use pipeline::{Allowed, Inputs, Specialised};
use spirv_morph_interp::{Cause, Mode, Outcome, Probes, Program};

#[test]
fn each_command_sees_what_the_ones_before_wrote() {
    let mut setting = Setting::default();
    let [a, b] = [[1, 2], [0, 0]].map(|words| setting.buffer(&words));
    setting.dispatch(&compute("", "a[0] += a[1];"), &[a]);
    setting.scene.commands.push(Command::Write { resource: a, offset: 5, bytes: vec![1] });
    setting.scene.commands.push(setting.scene.commands[0].clone());
    setting.scene.commands.push(Command::Copy { from: a, to: b });
    setting.dispatch(&compute("", "a[1] = a[0] * 2;"), &[b]);
    assert_eq!([a, b].map(|id| setting.allowed(id)), [exact(&[261, 258]), exact(&[261, 522])]);
}

#[test]
fn bounds_and_undefined_words_carry_over() {
    let mut setting = Setting::default();
    let [a, b] = [floats(&[1.0, 3.0, 0.0]), vec![0; 3]].map(|words| setting.buffer(&words));
    let first = "uint unset; a[0] = floatBitsToUint(uintBitsToFloat(a[0]) / uintBitsToFloat(a[1])); a[2] = unset;";
    setting.dispatch(&compute("", first), &[a]);
    setting.dispatch(&compute("", "b[0] = uint(uintBitsToFloat(a[0]) * 10); b[1] = a[0]; b[2] = a[2];"), &[a, b]);
    let allowed = setting.allowed(b);
    assert_eq!([allowed[0], allowed[2]], [Allowed::Exact(3), Allowed::Undefined]);
    assert!(allowed[1].is_known() && !allowed[1].is_fixed(), "{}", allowed[1]);
}

#[test]
fn a_store_in_doubt_lasts_until_the_word_is_written_again() {
    let mut setting = Setting::default();
    let [a, b] = [floats(&[3.0]), vec![0; 2]].map(|words| setting.buffer(&words));
    setting.dispatch(&compute("", "if (1 / uintBitsToFloat(a[0]) * 3 >= 1) b[0] = 1;"), &[a, b]);
    setting.dispatch(&compute("", "a[1] = 5;"), &[b]);
    setting.scene.commands.push(Command::Write { resource: b, offset: 0, bytes: vec![9] });
    let bytes = Allowed::Bytes { low: [9, 0, 0, 0], high: [9, 255, 255, 255], undefined: 0 };
    assert_eq!([setting.allowed(a), setting.allowed(b)], [exact(&floats(&[3.0])), vec![bytes, Allowed::Exact(5)]]);
}

#[test]
fn contended_atomics_are_open_only_in_what_they_return() {
    let mut setting = Setting::default();
    let [a, b] = [[0; 2]; 2].map(|words| setting.buffer(&words));
    setting.dispatch(
        &compute("layout(local_size_x = 2) in;", "b[gl_LocalInvocationIndex] = atomicAdd(a[0], 1);"),
        &[a, b],
    );
    setting.dispatch(&compute("", "a[1] = atomicAdd(a[0], 1);"), &[a]);
    assert_eq!([setting.allowed(a), setting.allowed(b)], [exact(&[3, 2]), vec![Allowed::Unknown; 2]]);
}

#[test]
fn each_dispatch_may_have_other_subgroups() {
    let mut setting = Setting::default();
    let a = setting.buffer(&[0; 3]);
    setting.dispatch(&compute("", "a[0] = gl_SubgroupSize; a[2] = uint(gl_SubgroupSize > 0);"), &[a]);
    setting.dispatch(&compute("", "a[1] = a[0] - gl_SubgroupSize;"), &[a]);
    assert_eq!(setting.allowed(a), [Allowed::Unknown, Allowed::Unknown, Allowed::Exact(1)]);
}

#[test]
fn a_buffer_at_two_bindings_is_one() {
    let mut setting = Setting::default();
    let a = setting.buffer(&[0; 2]);
    setting.dispatch(&compute("", "a[0] = 4; b[1] = b[0] + 1;"), &[a, a]);
    assert_eq!(setting.allowed(a), exact(&[4, 5]));
    let racing = "if (gl_LocalInvocationIndex == 0) a[0] = 1; else b[0] = 2;";
    setting.dispatch(&compute("layout(local_size_x = 2) in;", racing), &[a, a]);
    let fault = setting.fault();
    assert_eq!(fault.cause, Cause::DataRace);
    let site = r#"in the shader "shader 1" of the pipeline "pipeline 1", at command 2"#;
    assert!(fault.to_string().ends_with(site), "{fault}");
}

#[test]
fn an_image_that_is_sampled_while_it_is_written_is_refused() {
    let mut setting = Setting::default();
    let image = setting.image("R32_SFLOAT", [1, 1], &[0]);
    let declarations = "layout(binding = 0, r32f) uniform image2D w; layout(binding = 1) uniform sampler2D r;";
    setting
        .dispatch(&glsl("comp", declarations, "imageStore(w, ivec2(0), textureLod(r, vec2(0), 0) + 1);"), &[image; 2]);
    assert!(setting.unsupported().contains("twice"));
}

#[test]
fn an_address_serves_a_later_command() {
    let mut setting = Setting::default();
    let [held, far] = [[0; 2], [5, 6]].map(|words| setting.buffer(&words));
    let reference = "layout(buffer_reference, buffer_reference_align = 4) buffer Far { uint word; };
        layout(binding = 0) buffer Held { Far held; };";
    let first = setting.dispatch(
        &glsl("comp", &format!("{reference} layout(push_constant) uniform P {{ Far far; }};"), "held = far;"),
        &[held],
    );
    setting.scene[first].push_constants = vec![0; 2];
    setting.scene[first].push_pointers = vec![Pointer { word: 0, to: far, offset: 4 }];
    setting.dispatch(&glsl("comp", reference, "held.word += 10;"), &[held]);
    assert_eq!([setting.allowed(held), setting.allowed(far)], [vec![Allowed::Unknown; 2], exact(&[5, 16])]);
}

const SPECIALISED: &str = "layout(constant_id = 3) const uint N = 1;";

#[test]
fn each_pipeline_specialises_the_shader_under_test() {
    let mut setting = Setting::default();
    let a = setting.buffer(&[0; 3]);
    let first = setting.dispatch(&compute(SPECIALISED, "if (N == 2) a[N] = 8; else a[N] = 9;"), &[a]);
    let mut second = setting.scene[first].clone();
    second.stages[0].selection.specialisation = vec![Specialised { id: 3, bits: 2 }];
    let reached = |setting: &Setting| {
        let (words, inputs) = setting.case();
        Program::new(&words).unwrap().run(&inputs, Mode::Strict, FUEL).unwrap().reached.len()
    };
    let before = reached(&setting);
    let pipeline = setting.scene.add_pipeline(second);
    setting.scene.commands.push(Command::Dispatch { pipeline, groups: [1; 3] });
    assert_eq!((setting.allowed(a), reached(&setting)), (exact(&[0, 9, 8]), before + 1));
}

#[test]
fn inputs_specialise_a_single_shader() {
    let program = Program::new(&compute(SPECIALISED, "a[0] = N;")).unwrap();
    let given = Inputs { specialisation: vec![Specialised { id: 3, bits: 77 }], ..Inputs::default() };
    let (inputs, best) = program.best_inputs(&given, 0, &[], FUEL).unwrap();
    for run in [best, program.run(&inputs, Mode::Strict, FUEL).unwrap()] {
        assert_eq!(run.results().unwrap().outputs.words.values().next().unwrap()[0], 77);
    }
}

#[test]
fn probes_watch_only_the_shader_under_test_over_all_its_commands() {
    let mut setting = Setting::default();
    let a = setting.buffer(&[20, 31]);
    setting.dispatch(&compute("", "a[0] += a[1];"), &[a]);
    setting.scene.commands.push(Command::Dispatch { pipeline: PipelineId(0), groups: [1; 3] });
    setting.dispatch(&compute("", "a[0] += a[1] + 1000;"), &[a]);
    let (words, inputs) = setting.case();
    let loads = ir::binary::instructions(&words).filter(|inst| inst.op == ir::Op::Load);
    let probes = Probes { watched: loads.map(|inst| inst.result).collect(), ..Probes::default() };
    let run = Program::with_probes(&words, &probes).unwrap().run(&inputs, Mode::Tracked, FUEL).unwrap();
    assert_eq!(run.constants.iter().map(|(_, bits)| *bits).collect::<Vec<_>>(), [31]);
}

#[test]
fn transfers_cost_fuel_and_a_scene_without_commands_is_not_run() {
    let mut setting = Setting::default();
    let (a, image) = (setting.buffer(&[0]), setting.image("R8_UNORM", [256, 256], &[0]));
    setting.pipeline(&[&compute("", "a[0] = 1;")], &[a]);
    assert!(setting.unsupported().contains("without commands"));
    setting.scene.commands = vec![Command::Clear { resource: image, texel: [3; 4] }];
    assert_eq!(setting.allowed(image)[65535], Allowed::Exact(3));
    setting.scene.commands = vec![setting.scene.commands[0].clone(); 4096];
    assert!(matches!(setting.outcome(Mode::Strict), Outcome::OutOfFuel));
}
