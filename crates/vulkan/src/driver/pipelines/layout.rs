//! The layout of a pipeline's descriptors and push constants.

use ash::vk::{self, DescriptorType as Type, PushConstantRange};

use super::{given, stage_flag};
use crate::driver::bindings::Binding;
use crate::driver::device::Job;
use crate::driver::plan::Plan;
use crate::driver::{Result, unsupported};
use crate::protocol::Failure;

#[derive(Default)]
pub(in crate::driver) struct Layout {
    /// Null for a shader that uses heaps.
    pub handle: vk::PipelineLayout,
    /// In order of set and binding.
    pub bindings: Vec<Binding>,
    sets: Vec<vk::DescriptorSetLayout>,
    ranges: Vec<PushConstantRange>,
}

impl Layout {
    /// The program's own, if that will do, or else the least that the stages need. Each binding gets `flags`.
    pub fn new(job: &Job, plan: &Plan, flags: vk::DescriptorBindingFlags) -> Result<Layout> {
        match (plan.uses_heaps(), &plan.bindings[..]) {
            (true, []) => return Ok(Layout::default()),
            (true, _) => return unsupported("bindings beside descriptor heaps"),
            (false, _) => {}
        }
        match given::layout(job.gpu, plan).map(|(bindings, ranges)| Layout::of(job, bindings, ranges, flags)) {
            None | Some(Err(Failure::Unsupported(_))) => {}
            Some(layout) => return layout,
        }
        let mut range = PushConstantRange::default();
        for interface in plan.stages.iter().map(pipeline::Stage::interface) {
            let Some(block) = &interface.push_constants else { continue };
            range.stage_flags |= stage_flag(interface.stage);
            range.size = range.size.max(block.size(0).next_multiple_of(4) as u32);
        }
        Layout::of(job, plan.bindings.clone(), (range.size > 0).then_some(range).into_iter().collect(), flags)
    }

    fn of(
        job: &Job,
        bindings: Vec<Binding>,
        ranges: Vec<PushConstantRange>,
        flags: vk::DescriptorBindingFlags,
    ) -> Result<Layout> {
        let entry = |binding: &Binding| {
            let entry = vk::DescriptorSetLayoutBinding::default().binding(binding.binding).stage_flags(binding.stages);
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
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets).push_constant_ranges(&ranges);
        // SAFETY: see `Job`.
        let handle = job.own(unsafe { job.create_pipeline_layout(&info, None)? }, ash::Device::destroy_pipeline_layout);
        Ok(Layout { handle, bindings, sets, ranges })
    }

    /// One set for each of `sets`, with nothing written to it.
    pub fn allocate(&self, job: &Job) -> Result<Vec<vk::DescriptorSet>> {
        if self.bindings.is_empty() {
            return Ok(Vec::new());
        }
        let size = |binding: &Binding| vk::DescriptorPoolSize { ty: binding.ty(), descriptor_count: binding.count };
        let sizes: Vec<_> = self.bindings.iter().map(size).collect();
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
    /// Push constants past the end of `constants` are zero.
    pub fn bind(&self, job: &Job, commands: vk::CommandBuffer, sets: &[vk::DescriptorSet], constants: &[u32]) {
        let Layout { handle, bindings, ranges, .. } = &self.layout;
        let is_dynamic = |it: &&Binding| matches!(it.ty(), Type::UNIFORM_BUFFER_DYNAMIC | Type::STORAGE_BUFFER_DYNAMIC);
        let offsets = vec![0; bindings.iter().filter(is_dynamic).map(|binding| binding.count as usize).sum()];
        // SAFETY: see `Job`.
        unsafe {
            job.cmd_bind_pipeline(commands, self.point, self.handle);
            if !sets.is_empty() {
                job.cmd_bind_descriptor_sets(commands, self.point, *handle, 0, sets, &offsets);
            }
        }
        // A push must name just the stages whose ranges have its bytes.
        let mut edges: Vec<u32> = ranges.iter().flat_map(|range| [range.offset, range.offset + range.size]).collect();
        edges.sort();
        edges.dedup();
        for &[start, end] in edges.array_windows() {
            let holding = ranges.iter().filter(|range| (range.offset..range.offset + range.size).contains(&start));
            let Some(stages) = holding.map(|range| range.stage_flags).reduce(|all, each| all | each) else { continue };
            let words: Vec<u32> = (start / 4..end / 4).map(|at| *constants.get(at as usize).unwrap_or(&0)).collect();
            // SAFETY: see `Job`.
            unsafe { job.cmd_push_constants(commands, *handle, stages, start, bytemuck::cast_slice(&words)) };
        }
    }
}
