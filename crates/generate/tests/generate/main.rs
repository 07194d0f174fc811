mod checks;
mod mutants;
mod shaders;

use spirv_morph_generate::Settings;

fn settings(seed: u64, features: &str) -> Settings {
    Settings::new(seed, features.parse().unwrap())
}
