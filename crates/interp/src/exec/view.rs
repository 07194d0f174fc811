//! A pipeline's bindings, in the form that a single shader is given them.

use pipeline::inputs::{Buffer, Holder, Image, Memory, Pointer, Sampler};
use pipeline::interface::Slot;
use pipeline::scene::{Binding, Pipeline, ResourceId, Sampling};
use pipeline::{Inputs, Interface, Scene};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Capability;

/// Far more than any device has.
const MAX_PUSH_WORDS: u64 = 1 << 14;

pub struct View {
    /// These have no words of their own, as the resources are copied in. The index of a memory is that of its resource.
    pub inputs: Inputs,
    pub bound: FxHashMap<Slot, ResourceId>,
}

impl View {
    pub fn new(scene: &Scene, pipeline: &Pipeline, interface: &Interface) -> View {
        let (mut inputs, mut bound) = (Inputs::default(), FxHashMap::default());
        let used = interface.descriptors.iter().filter(|descriptor| descriptor.used);
        let used: FxHashSet<Slot> = used.flat_map(|descriptor| descriptor.slots()).collect();
        let mut uses = vec![0; scene.resources.len()];
        for &Binding { slot, resource, sampler } in pipeline.bindings.iter().filter(|each| used.contains(&each.slot)) {
            let Slot { set, binding, element } = slot;
            let sampler =
                sampler.map(|Sampling { filter, address }| Sampler { set, binding, element, filter, address });
            inputs.samplers.extend(sampler);
            let Some(resource) = resource else { continue };
            bound.insert(slot, resource);
            let words = Vec::new();
            if let Some(texels) = scene[resource].texels {
                let (size, format) = (texels.size, Some(texels.format));
                inputs.images.push(Image { set, binding, element, size, format, words });
            } else {
                inputs.buffers.push(Buffer { set, binding, element, words });
                uses[resource.0] += 1;
            }
        }
        // A buffer that has several names is one memory, so that races and aliasing show.
        let mut is_memory: Vec<bool> = uses.iter().map(|&count| count > 1).collect();
        let watched = scene.resources.iter().flat_map(|resource| &resource.pointers);
        let pushed = scene.pipelines.iter().flat_map(|pipeline| &pipeline.push_pointers);
        if interface.capabilities.contains(&Capability::PhysicalStorageBufferAddresses) {
            watched.chain(pushed).for_each(|pointer| is_memory[pointer.to.0] = true);
        }
        for pointer in &pipeline.push_pointers {
            let (to, word, offset) = (Holder::Memory(pointer.to.0 as u32), pointer.word, pointer.offset);
            inputs.pointers.push(Pointer { at: Holder::PushConstants, word, to, offset });
            is_memory[pointer.to.0] = true;
        }
        let count = is_memory.iter().rposition(|&is_memory| is_memory).map_or(0, |last| last + 1);
        let length = |index: usize| if is_memory[index] { scene.resources[index].words.len() } else { 0 };
        inputs.memory = (0..count).map(|index| Memory { words: vec![0; length(index)] }).collect();
        inputs.framebuffer = pipeline.graphics.as_ref().map(|graphics| graphics.framebuffer);
        inputs.push_constants = pipeline.push_constants.clone();
        let needed = interface.push_constants.as_ref().map_or(0, |layout| layout.size(0).div_ceil(4));
        inputs.push_constants.resize(inputs.push_constants.len().max(needed.min(MAX_PUSH_WORDS) as usize), 0);
        View { inputs, bound }
    }

    /// The memory that a buffer is, if it is one.
    pub fn memory_at(&self, slot: Slot) -> Option<u32> {
        let ResourceId(index) = *self.bound.get(&slot)?;
        self.inputs.memory.get(index).filter(|memory| !memory.words.is_empty()).map(|_| index as u32)
    }
}
