//! What the oracle says of a module in a scene.

use crate::harness::*;
use pipeline::scene::Command;
use pipeline::{Inputs, Place};
use spirv_morph_interp::{Difference, Language, Latitude, Oracle, Program, Verdict};

fn judge(setting: &Setting, module: &[u32]) -> Verdict {
    setting.oracle().judge(module, Language::SpirV).unwrap().verdict
}

/// The first shader is under test, and the second writes `b`.
fn chain(first: &str, second: &str) -> Setting {
    let mut setting = Setting::default();
    let [a, b] = [[0; 2]; 2].map(|words| setting.buffer(&words));
    setting.dispatch(&compute("", first), &[a]);
    setting.dispatch(&compute("", second), &[a, b]);
    setting
}

#[test]
fn only_words_that_rest_on_the_shader_under_test_count() {
    let count = |first, second| chain(first, second).results().known_written();
    assert_eq!(count("a[0] = 1;", "b[0] = a[0];"), 2);
    assert_eq!(count("a[0] = 1;", "b[0] = a[1];"), 1);
    assert_eq!(count("a[0] = 1;", "a[0] = 2; b[0] = 2;"), 0);
    assert_eq!(count("a[0] = gl_SubgroupSize;", "b[0] = 1; b[1] = a[0];"), 0);
    let mut cleared = chain("a[0] = 1;", "b[0] = 1;");
    cleared
        .scene
        .commands
        .push(Command::Copy { from: pipeline::scene::ResourceId(1), to: pipeline::scene::ResourceId(0) });
    assert!(matches!(judge(&cleared, &compute("", "a[0] = 2;")), Verdict::NothingComparable(_)));
}

#[test]
fn a_fragment_shader_that_never_runs_shows_nothing() {
    let mut picture = Picture::rectangle(&[&vertex("", ""), &fragment("", "o = 1;")], [2, 2]);
    picture.setting.subject = 1;
    assert_eq!(picture.setting.results().known_written(), 4);
    picture.graphics().cull = pipeline::scene::Cull::Back;
    picture.setting.dispatch(&compute("", "a[0] = 1;"), &[picture.buffer]);
    let oracle = picture.setting.oracle();
    let mut outputs = oracle.results().outputs.clone();
    assert!(matches!(oracle.judge_outputs(&outputs), Verdict::NothingComparable(_)));
    outputs.words.get_mut(&Place::Resource(picture.buffer)).unwrap()[0] = 2;
    assert!(oracle.judge_outputs(&outputs).differs());
}

#[test]
fn a_wrong_vertex_shader_shows_in_named_texels() {
    let picture = Picture::rectangle(&[&vertex("", ""), &fragment("", "o = 1;")], [2, 2]);
    assert_eq!(
        judge(&picture.setting, &vertex("", "gl_Position.z = 0;")),
        Verdict::Allowed { compared: 4, skipped: 0 }
    );
    let shown = judge(&picture.setting, &vertex("", "gl_Position.y = min(p.y, 0);")).to_string();
    assert!(
        shown.contains("2 of 4 words differ") && shown.contains("texel (1, 1) of \"image\": expected 1"),
        "{shown}"
    );
    assert!(judge(&picture.setting, &glsl("vert", "", "")).differs());
}

#[test]
fn a_module_that_assumes_a_size_of_subgroup_differs() {
    let verdict = judge(&chain("a[0] = 8;", "b[0] = a[0];"), &compute("", "a[0] = gl_SubgroupSize;"));
    assert!(matches!(verdict, Verdict::Differs(Difference::Opened { by: Latitude::Subgroups(_), .. })), "{verdict}");
}

#[test]
fn volatile_accesses_are_kept_in_each_command() {
    let shader =
        |qualifier| glsl("comp", &format!("layout(binding = 0) {qualifier} buffer A {{ uint a[]; }};"), "a[0] = 1;");
    let mut setting = Setting::default();
    let a = setting.buffer(&[0]);
    setting.dispatch(&shader("volatile"), &[a]);
    setting.scene.commands.push(setting.scene.commands[0].clone());
    assert_eq!(judge(&setting, &shader("")), Verdict::Differs(Difference::Volatile { original: 2, variant: 0 }));
}

#[test]
fn a_module_that_loses_maximal_reconvergence_differs() {
    let body =
        "uint i = gl_LocalInvocationIndex; if (i % 2 == 0) a[i] = subgroupBallotBitCount(subgroupBallot(i % 2 == 1));";
    let [original, lost] = ["[[maximally_reconverges]]", ""]
        .map(|mode| compute("layout(local_size_x = 4) in;", &format!("{mode} {body}")));
    let inputs = Inputs::default().completed(Program::new(&original).unwrap().interface(), 0, &[]).unwrap();
    let oracle = Oracle::of_words(&original, inputs, FUEL).unwrap();
    let verdict = oracle.judge(&lost, Language::SpirV).unwrap().verdict;
    assert!(matches!(verdict, Verdict::Differs(Difference::Opened { by: Latitude::Reconvergence, .. })), "{verdict}");
    assert!(!oracle.judge(&lost, Language::Hlsl).unwrap().verdict.differs());
}
