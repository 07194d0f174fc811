//! What is promised of every generated shader, on a sample. The example `census` takes a larger one.

use std::collections::BTreeSet;

use files::Validator;
use interp::Stop;
use ir::{Features, Module, Section, Version};
use spirv::Capability;
use spirv_morph_generate::{Parts, Settings, Shader, generate};

use crate::checks::{change_shows, run, validate};
use crate::settings;

/// Gives its oracle, unless it is beyond the interpreter.
#[track_caller]
fn check(settings: &Settings, validator: &Validator) -> (Shader, Option<interp::Oracle>) {
    let shader = generate(settings);
    assert_eq!(validate(&shader.words, validator), Ok(()), "{settings:?}");
    match run(&shader) {
        Ok(oracle) => (shader, Some(oracle)),
        Err(Stop::Unsupported(_)) => (shader, None),
        Err(stop) => panic!("{stop}: {settings:?}"),
    }
}

#[test]
fn shaders_are_valid_defined_and_live() {
    let (validator, mut shown) = (Validator::on_path().unwrap(), Vec::new());
    let (mut supported, mut known) = (0, 0);
    for seed in 0..400 {
        let (shader, oracle) = check(&settings(seed, if seed % 4 == 0 { "" } else { "all" }), &validator);
        assert!(ir::binary::instructions(&shader.words).count() >= 300, "{seed}");
        let Some(oracle) = oracle else { continue };
        supported += 1;
        known += usize::from(oracle.results().known_written() > 0);
        shown.extend(change_shows(&shader, &oracle, seed));
    }
    assert!(supported >= 300 && 100 * known >= 95 * supported, "{known} of {supported}");
    let live = shown.iter().filter(|&&shows| shows).count();
    assert!(shown.len() > 200 && 100 * live >= 65 * shown.len(), "{live} of {}", shown.len());
}

#[test]
fn an_index_fits_in_code_that_never_runs() {
    let (shader, _) = check(&settings(226_534, "all"), &Validator::on_path().unwrap());
    assert!(shader.constructs.contains(&"arrays as stage variables"), "{:?}", shader.constructs);
}

#[test]
fn a_seed_fixes_the_shader_and_its_inputs() {
    let made = |seed| {
        let shader = generate(&settings(seed, "all"));
        (shader.words, shader.inputs.to_json())
    };
    assert!((0..20).all(|seed| made(seed) == made(seed) && made(seed).0 != made(seed + 1).0));
}

#[test]
fn a_shader_keeps_within_its_features() {
    for (list, newest) in [("", Version::V1_3), ("spv1.0", Version::V1_0), ("Int64,Float16,spv1.5", Version::V1_5)] {
        let (features, mut declared) = (list.parse::<Features>().unwrap(), BTreeSet::new());
        for seed in 0..150 {
            let module = Module::from_words(&generate(&settings(seed, list)).words).unwrap();
            assert!(module.version() <= newest, "{list}: {seed}");
            assert_eq!(module.section(Section::Extensions).count(), 0, "{list}: {seed}");
            declared.extend(module.section(Section::Capabilities).map(|inst| module.operands(inst)[0]));
        }
        let others = declared.into_iter().filter_map(Capability::from_u32).filter(|&it| it != Capability::Shader);
        let others = Vec::from_iter(others);
        assert!(others.iter().all(|&capability| features.has_capability(capability)), "{list}: {others:?}");
        assert_eq!(others.contains(&Capability::Int64), list.contains("Int64"));
    }
}

#[test]
fn each_part_stands_alone() {
    let validator = Validator::on_path().unwrap();
    for whole in (0..25).map(|seed| settings(seed, "all")) {
        let (shader, mut constructs) = (generate(&whole), BTreeSet::new());
        for &part in &shader.parts {
            let (alone, _) = check(&Settings { parts: Parts::Only(vec![part]), ..whole.clone() }, &validator);
            constructs.extend(alone.constructs);
        }
        let kept = shader.constructs.iter().filter(|&name| constructs.contains(name)).count();
        assert!(10 * kept >= 8 * shader.constructs.len(), "{}: {kept} of {}", whole.seed, shader.constructs.len());
    }
}

#[test]
fn whatever_is_avoided_is_left_out_and_the_rest_is_sound() {
    let validator = Validator::on_path().unwrap();
    for seed in 0..150 {
        let usual = generate(&settings(seed, "all")).constructs;
        let avoided = Vec::from_iter(usual.into_iter().step_by(1 + seed as usize % 8));
        let (shader, _) = check(&Settings { avoided: avoided.clone(), ..settings(seed, "all") }, &validator);
        assert_eq!(shader.constructs.iter().find(|name| avoided.contains(name)), None, "{seed}");
    }
}
