//! The layout of a pipeline's descriptors and push constants.

use ash::vk;
use pipeline::Interface;

use super::{stage_flag, uses_heaps};
use crate::driver::bindings::Binding;
use crate::driver::device::Job;
use crate::driver::{Result, unsupported};

#[derive(Default)]
pub(in crate::driver) struct Layout {
    /// Null for a shader that uses heaps.
    pub handle: vk::PipelineLayout,
    pub sets: Vec<vk::DescriptorSetLayout>,
    pub push_constant_words: usize,
    pub stage: vk::ShaderStageFlags,
}

impl Layout {
    /// Each binding gets `flags`.
    pub fn new(
        job: &Job,
        interface: &Interface,
        bindings: &[Binding],
        flags: vk::DescriptorBindingFlags,
    ) -> Result<Layout> {
        if uses_heaps(interface) {
            return if bindings.is_empty() {
                Ok(Layout::default())
            } else {
                unsupported("bindings beside descriptor heaps")
            };
        }
        let stage = stage_flag(interface.stage);
        let entry = |binding: &Binding| {
            let entry = vk::DescriptorSetLayoutBinding::default().binding(binding.binding).stage_flags(stage);
            entry.descriptor_type(binding.ty()).descriptor_count(binding.count)
        };
        let mut sets = Vec::new();
        for set in 0..bindings.last().map_or(0, |last| last.set + 1) {
            let own = || bindings.iter().filter(|binding| binding.set == set);
            let (entries, lists): (Vec<_>, Vec<_>) = own().map(|binding| (entry(binding), choices(binding))).unzip();
            let mut lists = vk::MutableDescriptorTypeCreateInfoEXT::default().mutable_descriptor_type_lists(&lists);
            let each = vec![flags; entries.len()];
            let mut each = vk::DescriptorSetLayoutBindingFlagsCreateInfo::default().binding_flags(&each);
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&entries);
            let info = if flags.is_empty() { info } else { info.push_next(&mut each) };
            let info = if own().all(|binding| binding.types.len() == 1) { info } else { info.push_next(&mut lists) };
            let mut support = vk::DescriptorSetLayoutSupport::default();
            // SAFETY: see `Job`.
            unsafe { job.get_descriptor_set_layout_support(&info, &mut support) };
            if support.supported == vk::FALSE {
                return unsupported(format!("the number or the mix of descriptors in set {set}"));
            }
            // SAFETY: see `Job`.
            let layout = unsafe { job.create_descriptor_set_layout(&info, None)? };
            sets.push(job.own(layout, ash::Device::destroy_descriptor_set_layout));
        }
        let words = interface.push_constants.as_ref().map_or(0, |layout| layout.size(0).div_ceil(4) as u32);
        let range = (words > 0).then_some(vk::PushConstantRange { stage_flags: stage, offset: 0, size: 4 * words });
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets).push_constant_ranges(range.as_slice());
        // SAFETY: see `Job`.
        let handle = job.own(unsafe { job.create_pipeline_layout(&info, None)? }, ash::Device::destroy_pipeline_layout);
        Ok(Layout { handle, sets, push_constant_words: words as usize, stage })
    }

    /// One set for each of `sets`, with nothing written to it.
    pub fn allocate(&self, job: &Job, bindings: &[Binding]) -> Result<Vec<vk::DescriptorSet>> {
        if bindings.is_empty() {
            return Ok(Vec::new());
        }
        let size = |binding: &Binding| vk::DescriptorPoolSize { ty: binding.ty(), descriptor_count: binding.count };
        let sizes: Vec<_> = bindings.iter().map(size).collect();
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(self.sets.len() as u32).pool_sizes(&sizes);
        // SAFETY: see `Job`.
        unsafe {
            let pool = job.own(job.create_descriptor_pool(&info, None)?, ash::Device::destroy_descriptor_pool);
            let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&self.sets);
            Ok(job.allocate_descriptor_sets(&info)?)
        }
    }
}

/// The types that a mutable descriptor may take. Any other has none.
fn choices(binding: &Binding) -> vk::MutableDescriptorTypeListEXT<'_> {
    let list = vk::MutableDescriptorTypeListEXT::default();
    if binding.types.len() > 1 { list.descriptor_types(&binding.types) } else { list }
}

impl super::Pipeline {
    /// `constants` has at least as many words as the layout.
    pub fn bind(&self, job: &Job, commands: vk::CommandBuffer, sets: &[vk::DescriptorSet], constants: &[u32]) {
        let (layout, constants) = (&self.layout, ir::binary::bytes(&constants[..self.layout.push_constant_words]));
        // SAFETY: see `Job`.
        unsafe {
            job.cmd_bind_pipeline(commands, self.point, self.handle);
            if !sets.is_empty() {
                job.cmd_bind_descriptor_sets(commands, self.point, layout.handle, 0, sets, &[]);
            }
            if !constants.is_empty() {
                job.cmd_push_constants(commands, layout.handle, layout.stage, 0, &constants);
            }
        }
    }
}
