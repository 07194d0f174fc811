//! Whether a pipeline's shaders can be run with what the script gives them.

use ir::Op;
use ir::binary::{RawInstruction, instructions};
use pipeline::interface::DescriptorKind;
use pipeline::scene::{Attached, PipelineId};
use pipeline::{Stage, StageError};
use spirv::{ExecutionModel, StorageClass};

use super::{Lowered, Lowering, Stop, beyond};
use crate::amber::names::Usage;
use crate::amber::plan::Declared;
use crate::amber::tokens::quoted;

/// A block that is only declared needs no values.
fn reads_push_constants(stage: &Stage) -> bool {
    let is_block = |inst: &RawInstruction| {
        matches!(inst.op, Op::Variable | Op::UntypedVariableKHR)
            && matches!(inst.operands, &[class, ..] if class == StorageClass::PushConstant as u32)
    };
    let mut blocks: Vec<u32> = instructions(stage.words()).filter(is_block).map(|inst| inst.result.0).collect();
    blocks.sort();
    let code = instructions(stage.words()).skip_while(|inst| inst.op != Op::Function);
    // The others have literals where a pointer could be.
    code.filter(|inst| !matches!(inst.op, Op::Line | Op::Switch | Op::ExtInst | Op::CompositeExtract | Op::Function))
        .any(|inst| inst.operands.iter().take(2).any(|word| blocks.binary_search(word).is_ok()))
}

fn suits(usage: Usage, kind: DescriptorKind) -> bool {
    match kind {
        DescriptorKind::UniformBuffer => usage == Usage::Uniform,
        DescriptorKind::StorageBuffer => usage == Usage::Storage,
        DescriptorKind::UniformTexelBuffer => usage == Usage::UniformTexels,
        DescriptorKind::StorageTexelBuffer => usage == Usage::StorageTexels,
        DescriptorKind::StorageImage => usage == Usage::StorageImage,
        DescriptorKind::SampledImage => matches!(usage, Usage::SampledImage | Usage::Combined),
        DescriptorKind::CombinedImageSampler | DescriptorKind::Sampler => usage == Usage::Combined,
        DescriptorKind::InputAttachment(_) | DescriptorKind::AccelerationStructure => false,
    }
}

impl Lowering<'_> {
    pub(super) fn check_runnable(&mut self, id: PipelineId) -> Lowered {
        let declared = self.built[id.0].key.declared;
        self.line = self.plan[declared].line;
        let stages = self.scene[id].stages.clone().into_iter().map(|attached| self.stage(attached));
        let stages = stages.collect::<Lowered<Vec<_>>>()?;
        self.scene.check_runnable(id, &stages).or_else(|refusal| beyond(refusal.0))?;
        stages.iter().try_for_each(|stage| self.check_given(&self.plan[declared], stage))
    }

    fn stage(&mut self, Attached { shader, selection }: Attached) -> Lowered<Stage> {
        let (name, words) = (quoted(&self.scene[shader].name), self.scene[shader].words.as_deref().unwrap_or_default());
        self.plan.spend(words.len())?;
        let stage = Stage::with(words, selection).map_err(|error| match error {
            StageError::Unsupported(what) => Stop::Beyond(what),
            invalid => Stop::Malformed(invalid.to_string()),
        })?;
        let interface = stage.interface();
        if let Some(wanted) = stage.selection().entry_point.as_ref().filter(|it| it.name != interface.entry_name) {
            return Err(format!("shader {name} has no entry point {}", quoted(&wanted.name)).into());
        }
        if interface.stage == ExecutionModel::GLCompute && interface.workgroup_size.contains(&0) {
            return Err(format!("shader {name} has workgroups of no invocations").into());
        }
        Ok(stage)
    }

    /// A scene would make up for each of these, and so run something else than the script does.
    fn check_given(&self, declared: &Declared, stage: &Stage) -> Lowered {
        let given = declared.push_constants.map_or(0, |buffer| self.plan[buffer].bytes.len() as u64);
        let needed = stage.interface().push_constants.as_ref().map_or(0, |block| block.size(0));
        if given < needed && reads_push_constants(stage) {
            return beyond(format!("a shader with {needed} bytes of push constants, of which {given} are given"));
        }
        let mut is_ragged = false;
        for descriptor in stage.interface().descriptors.iter().filter(|descriptor| descriptor.used) {
            for slot in descriptor.slots() {
                let Some((buffer, usage)) = declared.bindings.get(&slot).and_then(|bound| bound.buffer) else {
                    continue;
                };
                if descriptor.kind.is_some_and(|kind| !suits(usage, kind)) {
                    return beyond(format!("a descriptor of another type than the shader's at {slot}"));
                }
                is_ragged |= usage == Usage::Storage && !self.plan[buffer].bytes.len().is_multiple_of(4);
            }
        }
        if is_ragged && instructions(stage.words()).any(|inst| inst.op == Op::ArrayLength) {
            return beyond("the length of an array in a buffer that is not whole words");
        }
        Ok(())
    }
}
