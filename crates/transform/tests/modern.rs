//! Shaders of recent stages and extensions, which the interpreter cannot run, at least stay valid under every pass.

use std::path::Path;
use std::process::Command;

use ir::{Module, TargetEnv, Version};
use spirv_morph_transform::{Context, Kind, Settings, Strategy, fuzz};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../ir/tests");

#[track_caller]
fn run(command: &mut Command) {
    let output = command.output().expect("cannot start a SPIR-V tool: run scripts/test");
    assert!(
        output.status.success(),
        "{command:?}: {}",
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat())
    );
}

fn assert_variants_are_valid(source: &Path, words: &[u32]) {
    let module = Module::from_words(words).unwrap();
    let original = Context::new(module, TargetEnv::Vulkan1_3);
    let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join(source.file_name().unwrap()).with_added_extension("spv");
    for seed in 0..6 {
        // A final pass has few turns in a run of all kinds.
        let only = Kind::named("add_entry_point").filter(|_| seed == 0).into_iter().collect();
        let strategy = Strategy::Simple;
        let settings = Settings { seed, only, strategy, all_passes: true, steps: Some(400), ..Settings::default() };
        let variant = fuzz(original.clone(), &settings);
        assert!(seed == 0 || variant.steps.len() == 400, "{}", source.display());
        assert_eq!(ir::verify::module(&variant.context), Ok(()), "{}", source.display());
        std::fs::write(&file, ir::binary::bytes(&variant.context.words())).unwrap();
        run(Command::new("spirv-val").args(["--target-env", "vulkan1.3"]).arg(&file));
    }
}

fn sources(folder: &str) -> Vec<std::path::PathBuf> {
    let sources: Vec<_> = Path::new(FIXTURES).join(folder).read_dir().unwrap().map(|it| it.unwrap().path()).collect();
    assert!(!sources.is_empty());
    sources
}

#[test]
fn recent_extensions() {
    for source in sources("modern") {
        let text = std::fs::read_to_string(&source).unwrap();
        assert_variants_are_valid(&source, &ir::text::assemble(&text, Version::V1_6).unwrap());
    }
}

#[test]
fn task_mesh_and_ray_stages() {
    let binary = Path::new(env!("CARGO_TARGET_TMPDIR")).join("stage.spv");
    for source in sources("stages") {
        for debug_flag in ["-g0", "-gVS"] {
            run(Command::new("glslang")
                .args(["--target-env", "vulkan1.3", debug_flag, "-o"])
                .arg(&binary)
                .arg(&source));
            assert_variants_are_valid(&source, &ir::binary::words(&std::fs::read(&binary).unwrap()).unwrap());
        }
    }
}
