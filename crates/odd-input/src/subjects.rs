//! The shaders that odd input starts from, and their variants.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use files::{Donors, Shader};
use transform::{Context, Features, Settings, Strategy, Variant};

const FEATURES: &str = "Int8,Int16,Int64,Float16,Float64,GroupNonUniformArithmetic,GroupNonUniformBallot,\
                        GroupNonUniformClustered,SPV_KHR_non_semantic_info,spv1.6";

/// Those that load, in order of name.
pub static SHADERS: LazyLock<Vec<Shader>> = LazyLock::new(|| {
    let folder = std::env::var_os("ODD_INPUT_SHADERS").map_or(in_repository("shaders"), PathBuf::from);
    files::modules_in(&[folder]).unwrap().iter().filter_map(|path| Shader::load(path, None).ok()).collect()
});

static DONORS: LazyLock<Donors> = LazyLock::new(Donors::built_in);

pub(crate) fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// Any number chooses one.
pub(crate) fn shader(choice: usize) -> &'static Shader {
    &SHADERS[choice % SHADERS.len()]
}

/// With every feature that the environment allows.
pub fn fuzz(original: &Context, seed: u64, steps: usize) -> Variant {
    let settings = Settings {
        seed,
        features: FEATURES.parse::<Features>().unwrap().within(original.env),
        all_passes: seed.is_multiple_of(2),
        strategy: Strategy::Random,
        steps: Some(steps),
        donors: Some(&*DONORS),
        ..Settings::default()
    };
    transform::fuzz(original.clone(), &settings)
}
