//! The files of one finding, beside its record.

use std::path::Path;
use std::time::Duration;

use files::Shader;
use interp::Oracle;
use ir::TargetEnv;
use pipeline::{Inputs, Stage};
use similar::TextDiff;
use transform::Step;
use vulkan::Expectation;

use super::{Stored, differences, repro, tracker};
use crate::error::At;
use crate::finding::Case;
use crate::originals::Original;
use crate::{Finding, Result, Shelf};

/// Below this share of lines, a compiler has written the module anew, and a diff would show nothing.
const MOSTLY_KEPT: f32 = 0.6;

pub(crate) fn write_case(folder: &Path, shelf: Shelf, case: &Case, finding: &Finding) -> Result<()> {
    let write = |name: &str, text: &str| files::write(&folder.join(name), text.as_bytes());
    let write_module = |name: &str, words: &[u32]| -> Result<String> {
        files::write_module(&folder.join(name).with_extension("spv"), words)?;
        // A compiler's output may be past reading.
        let text = ir::text::disassemble(words).unwrap_or_else(|error| format!("; {error}\n"));
        write(&format!("{name}.spvasm"), &text)?;
        Ok(text)
    };
    let (original, inputs) = (&case.original, case.original.inputs());
    let before = write_module("original", &original.words)?;
    files::write(&folder.join("original.facts"), &transform::facts::to_json(&original.shader.facts))?;
    write("original.inputs.json", &inputs.to_json())?;

    let after = write_module("variant", &case.variant)?;
    files::write_steps(&folder.join("variant.spv"), &case.steps)?;
    write("variant.diff", &unified(&compare(&before, &after), "original.spvasm", "variant.spvasm"))?;

    let (smallest, its_inputs) = match &case.reduced {
        Some(reduced) => {
            let its_inputs = declared_inputs(inputs.clone(), reduced).to_json();
            write("reduced.inputs.json", &its_inputs)?;
            (write_module("reduced", reduced)?, its_inputs)
        }
        None => (after, inputs.to_json()),
    };
    write("output.txt", &format!("{}\n", case.failure.output))?;
    if let Some(compiled) = &case.failure.compiled {
        let compiled = write_module("compiled", compiled)?;
        let diff = compare(&smallest, &compiled);
        if diff.ratio() > MOSTLY_KEPT {
            write("compiled.diff", &unified(&diff, &format!("{}asm", finding.smallest_file()), "compiled.spvasm"))?;
        }
    }
    // A target is held to the module that it was given, and a variant of ours to its original.
    let own = original.oracle_of(case.smallest());
    let expected = if shelf == Shelf::Faults { &original.oracle } else { &own }.as_ref().map(Oracle::results);
    let wrong = case.failure.actual.as_ref();
    if let Some((expected, wrong)) = expected.zip(wrong) {
        differences::write(folder, expected, wrong, inputs.framebuffer)?;
    }
    if case.target.is_driver() {
        let expectation = expected.map(|results| Expectation { inputs: &inputs, allowed: &results.allowed, wrong });
        let title = format!("Found by spirv-morph on {}: {}, {}", case.target.version, finding.kind, finding.signature);
        write("test.amber", &vulkan::amber_script(&title, case.smallest(), expectation))?;
    }
    write("issue.md", &tracker::text(case, finding, &smallest, &its_inputs))?;
    process::write_script(folder.join("repro.sh"), &repro::script(case, finding)).at(folder)
}

fn compare<'a>(old: &'a str, new: &'a str) -> TextDiff<'a, 'a, str> {
    TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(old, new)
}

fn unified(diff: &TextDiff<str>, old_name: &str, new_name: &str) -> String {
    diff.unified_diff().header(old_name, new_name).to_string()
}

/// Without those for the bindings that reducing has removed.
fn declared_inputs(mut inputs: Inputs, words: &[u32]) -> Inputs {
    if let Ok(stage) = Stage::new(words) {
        let interface = stage.interface();
        let is_declared = |slot| interface.descriptors_at(slot).next().is_some();
        inputs.buffers.retain(|buffer| is_declared(buffer.slot()));
        inputs.images.retain(|image| interface.image_at(image.slot()).is_some());
        inputs.samplers.retain(|sampler| interface.descriptors_at(sampler.slot()).any(|each| each.has_sampler()));
        inputs.stage_inputs.retain(|given| interface.inputs.iter().any(|input| input.location == given.location));
        inputs.push_constants.retain(|_| interface.push_constants.is_some());
    }
    inputs
}

/// What it takes to show a stored finding again.
pub(crate) struct StoredCase {
    pub original: Original,
    pub steps: Vec<Step>,
    pub variant: Vec<u32>,
    pub reduced: Option<Vec<u32>>,
}

impl StoredCase {
    pub fn read(Stored { folder, finding }: &Stored) -> Result<StoredCase> {
        let env: TargetEnv = finding.target_env.parse().map_err(|cause| format!("target_env: {cause}")).at(folder)?;
        let words = |name: &str| files::read_module(&folder.join(name), None).map(|module| module.to_words());
        let mut original =
            Original::on_each_set(Shader::load(&folder.join("original.spv"), Some(env))?, env)?.swap_remove(0);
        original.shader.path = finding.shader.clone().into();
        Ok(StoredCase {
            original,
            steps: files::read_sequence(&folder.join("variant.transformations"))?,
            variant: words("variant.spv")?,
            reduced: finding.instructions.reduced.map(|_| words("reduced.spv")).transpose()?,
        })
    }
}
