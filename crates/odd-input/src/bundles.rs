//! A script or a capture is read or refused. The shaders of one that is read are fuzzed, and run in their pipelines.

use std::fs;

use files::amber::Script;
use files::{Search, Shader};
use pipeline::scene::ShaderId;
use pipeline::{Inputs, Scene};
use rand::RngExt;
use rand::seq::IndexedMutRandom;
use rand_pcg::Pcg64Mcg;
use serde_json::json;

use crate::capture::{self, Entry, handle, stage};
use crate::readers::{FUEL, STEPS, folder_with, run};
use crate::subjects::{fuzz, in_repository};
use crate::{Property, damage};

pub const SCRIPT: Property = Property { name: "script", check: script, seeds: scripts, damage: damage::any };

pub const CAPTURE: Property = Property { name: "capture", check: capture, seeds: captures, damage: damage_capture };

fn script(file: &[u8]) -> bool {
    let Ok(script) = Script::parse_alone(file) else { return false };
    script.interpret(100 * FUEL);
    for (index, words) in script.shaders.iter().enumerate().filter_map(|(at, it)| Some((at, it.words.as_ref().ok()?))) {
        let text = script.with_shader(ShaderId(index), words).unwrap();
        let again = Script::parse_alone(text.as_bytes()).expect("it is not read back with one of its own shaders");
        assert_eq!(again.scene.commands, script.scene.commands);
        cut_down(&script.scene.clone().with_subject(ShaderId(index)).1);
    }
    true
}

/// As triage would.
fn cut_down(scene: &Scene) {
    for smaller in scene.cuts().take(4) {
        let inputs = Inputs::of_scene(smaller);
        assert!(Inputs::from_json(inputs.to_json().as_bytes()).unwrap() == inputs, "a scene is not read back");
    }
}

fn scripts() -> Vec<Vec<u8>> {
    let mut paths = Vec::from_iter(in_repository("tests/scripts").read_dir().unwrap().map(|it| it.unwrap().path()));
    paths.sort();
    paths.iter().map(|path| fs::read(path).unwrap()).collect()
}

fn capture(file: &[u8]) -> bool {
    let folder = folder_with(&[("in.foz", file)]);
    let Ok(found) = Search::default().collect(&[folder.path().join("in.foz")]) else { return false };
    let mut is_used = false;
    for opened in found.bundles.iter().take(8).filter_map(|bundle| bundle.open(None).ok()) {
        for shader in opened.members.iter().take(8).flat_map(|member| opened.settings(member)).flatten() {
            fuzz(&shader.context, file.len() as u64, STEPS).context.words();
            shader.given_inputs(None).unwrap().inputs.scene.iter().for_each(cut_down);
            run(&shader, None);
            is_used = true;
        }
    }
    is_used
}

fn captures() -> Vec<Vec<u8>> {
    let module = |hash, name: &str| {
        Entry::module(hash, &Shader::load(&in_repository("shaders/features").join(name), None).unwrap().context.words())
    };
    let binding = json!({"binding": 0, "descriptorType": 7, "descriptorCount": 1, "stageFlags": 0x31});
    let range = json!({"stageFlags": 0x31, "offset": 0, "size": 64});
    let layouts = [
        Entry::new("setLayouts", 3, json!({"bindings": [binding]})),
        Entry::new("pipelineLayouts", 4, json!({"setLayouts": [handle(3), handle(0)], "pushConstantRanges": [range]})),
    ];
    let mut specialised = stage(capture::COMPUTE, 1);
    specialised["specializationInfo"] =
        json!({"data": "AwAAAA==", "mapEntries": [{"constantID": 0, "offset": 0, "size": 4}]});
    specialised["pNext"] = json!([{"sType": 1000225001, "requiredSubgroupSize": 8}]);
    let compute = [
        module(1, "specialised-rounds.spv"),
        Entry::new("computePipelines", 5, json!({"layout": handle(4), "stage": specialised})),
    ];
    let linked =
        json!({"layout": handle(4), "stages": [stage(capture::FRAGMENT, 2)], "pNext": [{"libraries": [handle(5)]}]});
    let graphics = [
        module(1, "banner.vert.spv"),
        module(2, "banner.frag.spv"),
        Entry::new("graphicsPipelines", 5, json!({"stages": [stage(capture::VERTEX, 1)]})),
        Entry::new("graphicsPipelines", 6, linked),
    ];
    [&compute[..], &graphics].map(|rest| capture::archive(&[&layouts, rest].concat(), false)).into()
}

/// Mostly changes one entry's body and keeps the file whole around it.
fn damage_capture(file: &[u8], rng: &mut Pcg64Mcg) -> Vec<u8> {
    let mut entries = capture::entries_of(file);
    match (rng.random_range(0..8), entries.choose_mut(rng)) {
        (0, _) => file[..rng.random_range(0..=file.len())].to_vec(),
        (1, _) | (_, None) => damage::flipped_bits(file, rng),
        (2, _) => damage::flipped_bits(&capture::archive(&entries, true), rng),
        (_, Some(Entry { body, .. })) => {
            let json = body.iter().position(|&byte| byte == 0).unwrap_or(body.len());
            *body = match rng.random_bool(0.5) && json < body.len() {
                true => [&body[..=json], &damage::flipped_bits(&body[json + 1..], rng)].concat(),
                false => [&damage::any(&body[..json], rng), &body[json..]].concat(),
            };
            capture::archive(&entries, false)
        }
    }
}
