//! `spirv-morph generate`

use std::fs;
use std::path::PathBuf;

use anyhow::{Context as _, Result};
use clap::value_parser;
use files::Output;
use spirv_morph::Generator;

use super::console::{self, counted};
use super::options::check_features;

/// Make new shaders, each with its inputs
///
/// Writes DIR/generated-SEED.spv and DIR/generated-SEED.inputs.json. Each is valid for Vulkan. Most can be
/// interpreted, and are then well defined on those inputs. `--seed SEED` with the same features makes any one of them again.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    spirv-morph generate -o shaders --count 1000\n  \
    spirv-morph generate -o shaders --seed 7 --features Int64,Float16,spv1.5")]
pub(super) struct Arguments {
    /// The folder of shaders
    #[arg(short, long, alias = "out", value_name = "DIR")]
    output: PathBuf,

    /// How many shaders to make
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(1..))]
    count: u32,

    /// The seed of the first shader; the others count up from it [default: random]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    /// Capabilities, extensions and a SPIR-V version that the shaders may use, such as Int64,Float16,spv1.5, or `all`
    /// [default: only Shader, and SPIR-V 1.3]
    #[arg(long, value_name = "LIST", value_parser = check_features)]
    features: Option<String>,
}

pub(super) fn main(Arguments { output, count, seed, features }: &Arguments) -> Result<()> {
    let first = seed.unwrap_or_else(|| super::random_seed().into());
    fs::create_dir_all(output).with_context(|| format!("{}: cannot make the folder", output.display()))?;
    let generator = features.as_ref().map_or(Ok(Generator::new()), |list| Generator::new().features(list))?;
    let progress = console::progress((*count).into(), "shaders");
    for index in 0..*count {
        let shader = generator.generate(first.wrapping_add(index.into()))?;
        let path = output.join(shader.path());
        let inputs = Output::file(path.with_extension("inputs.json"), "the shader's inputs");
        files::write_together(&[
            Output::module(&path, &shader.to_words())?,
            inputs.holding(shader.inputs().to_json().into_bytes()),
        ])?;
        progress.inc(1);
    }
    drop(progress);
    console::result(format_args!("{}: {}, seed {first}", output.display(), counted(*count as usize, "shader")))
}
