//! The files of one case, beside its record.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use files::Shader;
use files::amber::{Expected, Export};
use interp::Oracle;
use ir::TargetEnv;
use pipeline::inputs::Holder;
use pipeline::{Inputs, Stage};
use similar::TextDiff;

use super::{Section, Stored, differences, issue, repro};
use crate::case::Case;
use crate::error::At;
use crate::evidence::listing;
use crate::source::Original;
use crate::verdict::Failure;
use crate::{Record, Result};

/// Below this share of lines, a compiler has written the module anew, and a diff would show nothing.
const MOSTLY_KEPT: f32 = 0.6;
const SEQUENCE: &str = "variant.transformations";

pub(crate) fn write_case(folder: &Path, section: Section, case: &Case, record: &Record) -> Result<()> {
    let write = |name: &str, text: &str| files::write(&folder.join(name), text.as_bytes());
    let write_module = |name: &str, words: &[u32]| -> Result<String> {
        files::write_module(&folder.join(name).with_extension("spv"), words)?;
        // No one reads what waits.
        if section == Section::Queue {
            return Ok(String::new());
        }
        // A compiler's output may be past reading.
        let text = ir::text::disassemble(words).unwrap_or_else(|error| format!("; {error}\n"));
        write(&format!("{name}.spvasm"), &text)?;
        Ok(text)
    };
    let (original, inputs) = (&case.original, &*case.original.inputs);
    let before = write_module("original", &original.words)?;
    files::write(&folder.join("original.facts"), &transform::facts::to_json(&original.shader.facts))?;
    write("original.inputs.json", &inputs.to_json())?;
    let after = write_module("variant", &case.variant)?;
    let stack = listing(&case.failure.stack);
    let output =
        if stack.is_empty() { case.failure.output.clone() } else { format!("{}\n\n{stack}", case.failure.output) };
    write("output.txt", &format!("{output}\n"))?;
    if section == Section::Queue {
        return Ok(files::write(&folder.join(SEQUENCE), &transform::wire::encode_list(&case.steps))?);
    }
    files::write_steps(&folder.join("variant.spv"), &case.steps)?;
    write("variant.diff", &unified(&compare(&before, &after), "original.spvasm", "variant.spvasm"))?;

    let (around, inputs) = (case.around_smallest(), &*case.around_smallest().inputs);
    let (smallest, its_inputs) = match &case.reduced {
        Some(reduced) => {
            let its_inputs = declared_inputs(inputs.clone(), reduced).to_json();
            write("reduced.inputs.json", &its_inputs)?;
            (write_module("reduced", reduced)?, its_inputs)
        }
        None => (after, inputs.to_json()),
    };
    if let Some(compiled) = &case.failure.compiled {
        let compiled = write_module("compiled", compiled)?;
        let diff = compare(&smallest, &compiled);
        if diff.ratio() > MOSTLY_KEPT {
            write("compiled.diff", &unified(&diff, &format!("{}asm", record.smallest_file()), "compiled.spvasm"))?;
        }
    }
    if let Some(text) = &case.failure.text {
        files::write(&folder.join(&text.file), &text.bytes)?;
    }
    // A target is held to the module that it was given, and a variant of ours to its original.
    let wrong = case.failure.actual.as_ref();
    let own = (wrong.is_some() || case.target.runs_shaders()).then(|| around.oracle_of(case.smallest()).ok()).flatten();
    let expected = if section == Section::Faults { original.oracle().ok() } else { own.as_ref() }.map(Oracle::results);
    if let Some((expected, wrong)) = expected.zip(wrong) {
        differences::write(folder, expected, wrong, inputs)?;
    }
    if case.target.is_driver() {
        let expected = expected.map(|results| Expected { allowed: &results.allowed, wrong });
        let title = format!("Found by spirv-morph on {}: {}", case.target.version, record.title);
        let requirements = vulkan::amber_requirements;
        write(
            "test.amber",
            &Export { title: &title, words: case.smallest(), inputs, expected, requirements }.script(),
        )?;
    }
    write("issue.md", &issue::text(case, record, &smallest, &its_inputs))?;
    process::write_script(folder.join("repro.sh"), &repro::script(case, record)).at(folder)
}

fn compare<'a>(old: &'a str, new: &'a str) -> TextDiff<'a, 'a, str> {
    TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(old, new)
}

fn unified(diff: &TextDiff<str>, old_name: &str, new_name: &str) -> String {
    diff.unified_diff().header(old_name, new_name).to_string()
}

/// Without those for the bindings that reducing has removed.
fn declared_inputs(mut inputs: Inputs, words: &[u32]) -> Inputs {
    if let Ok(stage) = Stage::with(words, inputs.selection()) {
        let interface = stage.interface();
        let is_declared = |slot| interface.descriptors_at(slot).next().is_some();
        inputs.pointers.retain(|pointer| match pointer.at {
            Holder::Buffer(slot) => is_declared(slot),
            Holder::PushConstants => interface.push_constants.is_some(),
            Holder::Memory(_) => true,
        });
        let is_addressed = |slot| inputs.pointers.iter().any(|pointer| pointer.to == Holder::Buffer(slot));
        inputs.buffers.retain(|buffer| is_declared(buffer.slot()) || is_addressed(buffer.slot()));
        inputs.images.retain(|image| interface.image_at(image.slot()).is_some());
        inputs.samplers.retain(|sampler| interface.descriptors_at(sampler.slot()).any(|each| each.has_sampler()));
        inputs.stage_inputs.retain(|given| interface.inputs.iter().any(|input| input.location == given.location));
        inputs.push_constants.retain(|_| interface.push_constants.is_some());
    }
    inputs.specialising_only(words)
}

/// Its failure has none of what the target wrote. The original is read too, unless it is at hand.
pub(crate) fn read_case(Stored { folder, record }: &Stored, original: Option<Arc<Original>>) -> Result<Case> {
    let env: TargetEnv = record.target_env.parse().map_err(|cause| format!("target_env: {cause}")).at(folder)?;
    let words = |name: &str| files::read_module(&folder.join(name), None).map(|module| module.to_words());
    let read_original = |name: &str| -> Result<_> {
        let shader = Shader::load(&folder.join(name), Some(env))?;
        let mut original = Original::on_each_set(shader, env)?.swap_remove(0);
        (original.shader.path, original.origin) = (record.shader.clone().into(), record.origin);
        Ok(Arc::new(original))
    };
    let output = files::read_text(&folder.join("output.txt")).unwrap_or_default();
    let original = original.map_or_else(|| read_original("original.spv"), Ok)?;
    let reduced = record.instructions.reduced.map(|_| words("reduced.spv")).transpose()?;
    let may_be_stripped = reduced.is_some() && original.inputs.scene.is_some();
    Ok(Case {
        stripped: may_be_stripped.then(|| read_original("reduced.spv")).transpose()?,
        original,
        target: record.definition.clone().into(),
        options: record.options.clone(),
        recipe: record.recipe.clone(),
        env,
        steps: files::read_sequence(&folder.join(SEQUENCE))?,
        variant: words("variant.spv")?,
        reduced,
        failure: Failure {
            stage: record.stage,
            blame: record.blame.clone(),
            ..Failure::new(record.symptom.clone(), output.trim_end().into())
        },
        timeouts: record.timeouts(),
        rate: record.rate,
        is_old: record.is_old,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_goes_with_the_buffer_that_held_it() {
        let empty = "OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint GLCompute %main \"main\"\n\
            OpExecutionMode %main LocalSize 1 1 1\n%void = OpTypeVoid\n%signature = OpTypeFunction %void\n\
            %main = OpFunction %void None %signature\n%entry = OpLabel\nOpReturn\nOpFunctionEnd";
        let json = r#"{"buffers": [{"set": 0, "binding": 0, "words": [0, 0]}], "memory": [{"words": [0]}],
            "pointers": [{"at": {"buffer": {"set": 0, "binding": 0, "element": 0}}, "word": 0, "to": {"memory": 0}}]}"#;
        let words = ir::text::assemble(empty, ir::Version::V1_3).unwrap();
        let kept = declared_inputs(Inputs::from_json(json.as_bytes()).unwrap(), &words);
        assert!(kept.buffers.is_empty() && kept.pointers.is_empty());
    }
}
