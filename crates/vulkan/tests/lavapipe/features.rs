//! The shaders of `shaders/features`, against the interpreter.

use std::fs;
use std::path::Path;

use interp::{Oracle, Program, Verdict};
use pipeline::{Inputs, TestCase};
use spirv_morph_vulkan::Outcome;

use crate::common::{patient, read_module, runner};

/// It meets lavapipe's bug `cull-primitive` of `docs/bugs.md`, so nothing is asserted of it.
const SKIPPED: &str = "mesh-strip";

#[test]
fn lavapipe_is_inside_what_the_interpreter_allows() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shaders/features");
    let (mut runner, mut judged) = (runner(), 0);
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let words = match path.extension().and_then(|extension| extension.to_str()) {
            _ if path.file_stem().is_some_and(|name| name == SKIPPED) => continue,
            Some("spv") => read_module(&path),
            Some("spvasm") => ir::text::assemble(&fs::read_to_string(&path).unwrap(), ir::Version::V1_3).unwrap(),
            _ => continue,
        };
        let given = fs::read(path.with_extension("inputs.json")).map(|json| Inputs::from_json(&json).unwrap());
        let program = Program::new(&words).unwrap();
        let (inputs, run) = program.best_inputs(&given.unwrap_or_default(), 0, &[], 5_000_000).unwrap();
        let oracle = Oracle::of_run(&program, TestCase::new(program.stage().clone(), inputs).unwrap(), run).unwrap();
        match runner.run(oracle.case(), &patient()).unwrap().map(|outputs| oracle.judge_outputs(&outputs)) {
            Outcome::Finished(Verdict::Allowed { .. }) => judged += 1,
            // Some ask for subgroups of 8, and lavapipe's size goes by the processor.
            Outcome::Finished(Verdict::NothingComparable(_)) | Outcome::Unsupported(_) => {}
            other => panic!("{}: {other:?}", path.display()),
        }
    }
    assert!(judged >= 20, "{judged}");
}
