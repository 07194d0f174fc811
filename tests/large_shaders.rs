//! The shapes of the scale benchmark, small enough for every kept analysis to be checked after every step.

#[path = "../benches/shapes/mod.rs"]
mod shapes;

use files::Donors;
use ir::{Module, TargetEnv, Version};
use transform::{Context, OnHazard, Settings};

#[test]
fn analyses_stay_right_through_a_run() {
    let donors = Donors::built_in();
    for (shape, seed) in shapes::SHAPES.iter().zip(0..) {
        let mut text = Vec::new();
        shape.write(&mut text, 60).unwrap();
        let words = ir::text::assemble(str::from_utf8(&text).unwrap(), Version::V1_3).unwrap();
        let original = Context::new(Module::from_words(&words).unwrap(), TargetEnv::Universal(Version::V1_3));
        let settings = Settings { seed, steps: Some(100), donors: Some(&donors), ..Settings::default() };
        let variant = transform::fuzz(original.clone(), &settings);
        assert_eq!(variant.steps.len(), 100, "{}, seed {seed}", shape.name);
        assert_eq!(variant.context.audit(), Ok(()), "{}, seed {seed}", shape.name);

        let mut cx = original.clone();
        let audit = |step: transform::Numbered, cx: &Context| cx.audit().map_err(|fault| format!("{step}: {fault}"));
        let replayed = transform::replay_range(&mut cx, &variant.steps, 0, OnHazard::Skip, audit);
        assert_eq!(replayed.err(), None, "{}, seed {seed}", shape.name);
        assert!(cx.words() == variant.context.words(), "{}, seed {seed}: the replay differs", shape.name);
    }
}
