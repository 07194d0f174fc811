//! A stage as a pipeline takes it: its module, entry point, specialisation and subgroups.

use std::ffi::CString;

use ash::vk;
use ir::Op;
use pipeline::{Interface, Scalar, Specialised, Stage};
use spirv::Decoration;

use super::{rejected, stage_flag};
use crate::driver::device::Job;
use crate::driver::needs::wants_full_subgroups;
use crate::driver::{Result, unsupported};

pub(super) struct Shader<'a> {
    module: vk::ShaderModule,
    entry: CString,
    interface: &'a Interface,
    constants: Vec<vk::SpecializationMapEntry>,
    values: Vec<u8>,
}

/// The structures that a stage's points to.
pub(super) type Details<'a> = (vk::SpecializationInfo<'a>, vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo<'a>);

impl<'a> Shader<'a> {
    pub fn new(job: &Job, stage: &'a Stage) -> Result<Shader<'a>> {
        let (constants, values) = specialisation(stage)?;
        let (info, interface) = (vk::ShaderModuleCreateInfo::default().code(stage.words()), stage.interface());
        // SAFETY: see `Job`. What the driver does with the words is what this process is there to find out.
        let module = unsafe { job.create_shader_module(&info, None) };
        let module = module.map_err(|result| rejected("vkCreateShaderModule", result))?;
        let entry = CString::new(&*interface.entry_name).expect("a literal string ends at its first NUL");
        Ok(Shader { module: job.own(module, ash::Device::destroy_shader_module), entry, interface, constants, values })
    }

    pub fn details(&self) -> Details<'_> {
        let size = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default();
        (
            vk::SpecializationInfo::default().map_entries(&self.constants).data(&self.values),
            size.required_subgroup_size(self.interface.subgroups.size.unwrap_or(0)),
        )
    }

    pub fn info<'s>(&'s self, (values, size): &'s mut Details<'_>) -> vk::PipelineShaderStageCreateInfo<'s> {
        let mut info = vk::PipelineShaderStageCreateInfo::default().module(self.module).name(&self.entry);
        info = info.stage(stage_flag(self.interface.stage));
        if !self.constants.is_empty() {
            info = info.specialization_info(values);
        }
        if self.interface.subgroups.size.is_some() {
            info = info.push_next(size);
        }
        if wants_full_subgroups(self.interface) {
            info = info.flags(vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS);
        }
        info
    }
}

/// Vulkan wants each value in just the size of its constant.
fn specialisation(stage: &Stage) -> Result<(Vec<vk::SpecializationMapEntry>, Vec<u8>)> {
    let (given, declarations) = (&stage.selection().specialisation, stage.declarations());
    let (mut constants, mut values) = (Vec::<vk::SpecializationMapEntry>::new(), Vec::new());
    let globals =
        ir::binary::instructions(stage.words()).take_while(|inst| !given.is_empty() && inst.op != Op::Function);
    for inst in
        globals.filter(|inst| matches!(inst.op, Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse))
    {
        let own = declarations.decorations.get(inst.result, None, Decoration::SpecId);
        let Some(&Specialised { id, bits }) = given.iter().find(|value| Some(value.id) == own) else { continue };
        let Some(size) = Scalar::of(declarations.ty(inst.ty)?).map(|scalar| scalar.bytes() as usize) else {
            return unsupported(format!("the type of the specialisation constant {id}"));
        };
        match constants.iter().find(|entry| entry.constant_id == id) {
            Some(entry) if entry.size == size => continue,
            Some(_) => return unsupported(format!("specialisation constants of different sizes with the id {id}")),
            None => constants.push(vk::SpecializationMapEntry { constant_id: id, offset: values.len() as u32, size }),
        }
        let bits = if inst.op == Op::SpecConstant { bits } else { u64::from(bits as u32 != 0) };
        // Eight bytes each, so that all are aligned.
        values.extend(bits.to_le_bytes());
    }
    Ok((constants, values))
}
