//! A buffer of Amber is only bytes. Its uses tell whether it is a plain buffer, a texel buffer or an image.

use pipeline::inputs::MAX_WORDS;
use pipeline::scene::{Resource, ResourceId, Shape, Texels};

use super::{Lowered, Lowering, beyond};
use crate::amber::names::Usage;
use crate::amber::number::little_endian;
use crate::amber::plan::{Buffer, BufferId, DeclaredId, Kind, Step, limit};
use crate::amber::tokens::quoted;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Plain,
    TexelBuffer,
    Image,
}

pub(super) fn words_of(bytes: &[u8]) -> Vec<u32> {
    bytes.chunks(4).map(|word| little_endian(word) as u32).collect()
}

impl Lowering<'_> {
    /// Gives every buffer its form, and its size if that comes from a use.
    pub(super) fn settle_buffers(&mut self, steps: &[(usize, Step)]) -> Lowered {
        let mut is_used = vec![false; self.plan.pipelines.len()];
        steps.iter().filter_map(|(_, step)| step.pipeline()).for_each(|id| is_used[id.0] = true);
        let used = || (0..is_used.len()).filter(|&index| is_used[index]).map(DeclaredId);
        used().try_for_each(|id| self.give_target(id))?;
        self.forms = vec![None; self.plan.buffers.len()];
        self.resources = vec![None; self.plan.buffers.len()];
        let mut is_target = vec![false; self.plan.buffers.len()];
        for id in used() {
            self.line = self.plan[id].line;
            self.settle_pipeline(id, &mut is_target)?;
        }
        let copies = steps.iter().filter_map(|&(line, ref step)| match *step {
            Step::Copy { from, to } => Some((line, from, to)),
            _ => None,
        });
        // A form passes along a chain of copies in either direction.
        for (line, from, to) in copies.clone().rev().chain(copies.clone()) {
            self.line = line;
            if let Some(form) = self.forms[from.0].or(self.forms[to.0]) {
                [from, to].into_iter().try_for_each(|buffer| self.take_as(buffer, form))?;
            }
        }
        for (line, from, to) in copies {
            self.line = line;
            self.settle_copy(from, to)?;
        }
        Ok(())
    }

    /// For a buffer whose first content is about to be built into the scene.
    pub(super) fn require_unchanged(&self, buffer: BufferId, otherwise: &str) -> Lowered {
        if self.changeable[buffer.0] { beyond(otherwise) } else { Ok(()) }
    }

    /// Notes the buffers that a step or a shader may write.
    pub(super) fn find_changeable(&mut self, steps: &[(usize, Step)]) {
        let bound = self.plan.pipelines.iter().flat_map(|declared| declared.bindings.values());
        let stored = bound.filter_map(|bound| bound.buffer).filter(|&(_, usage)| usage.is_storage()).map(|(id, _)| id);
        let targets =
            self.plan.pipelines.iter().flat_map(|declared| declared.colours.values().copied().chain(declared.depth));
        let transferred = steps.iter().filter_map(|(_, step)| match *step {
            Step::Copy { to: buffer, .. } | Step::Write { buffer, .. } => Some(buffer),
            _ => None,
        });
        self.changeable = vec![false; self.plan.buffers.len()];
        stored.chain(targets).chain(transferred).for_each(|id| self.changeable[id.0] = true);
    }

    /// A pipeline that names no colour target draws to `framebuffer`.
    fn give_target(&mut self, id: DeclaredId) -> Lowered {
        if self.plan[id].kind == Kind::Graphics && self.plan[id].colours.is_empty() {
            let default = Buffer::default_target();
            let declared = self.plan.buffers.iter().position(|buffer| buffer.name == default.name).map(BufferId);
            let target = declared.map_or_else(|| self.plan.add_buffer(default), Ok)?;
            self.plan.pipelines[id.0].colours.insert(0, target);
        }
        Ok(())
    }

    fn settle_pipeline(&mut self, id: DeclaredId, is_target: &mut [bool]) -> Lowered {
        let declared = self.plan[id].clone();
        // As in Amber, a target takes the size of its pipeline, even if it is an `IMAGE` of another. One that is never
        // cleared starts as zeros, where Amber leaves it undefined.
        let [width, height] = declared.framebuffer;
        for buffer in
            declared.colours.values().copied().chain(declared.depth).filter(|_| declared.kind == Kind::Graphics)
        {
            let extent = Some((Shape::D2, [width, height, 1]));
            if std::mem::replace(&mut is_target[buffer.0], true) && self.plan[buffer].extent != extent {
                let name = quoted(&self.plan[buffer].name);
                return Err(format!("{name} is the target of pipelines whose FRAMEBUFFER_SIZE differs").into());
            }
            let texels = (width as usize).saturating_mul(height as usize);
            self.resize(buffer, texels.saturating_mul(self.plan[buffer].layout.size))?;
            self.plan.buffers[buffer.0].extent = extent;
            self.take_as(buffer, Form::Image)?;
        }
        for (buffer, usage) in declared.bindings.values().filter_map(|bound| bound.buffer) {
            let form = match usage {
                Usage::Uniform | Usage::Storage => Form::Plain,
                Usage::UniformTexels | Usage::StorageTexels => Form::TexelBuffer,
                Usage::StorageImage | Usage::SampledImage | Usage::Combined => Form::Image,
            };
            self.take_as(buffer, form)?;
        }
        let mut fed = declared.attributes.values().map(|data| data.buffer).chain(declared.indices);
        fed.try_for_each(|buffer| self.take_as(buffer, Form::Plain))
    }

    fn settle_copy(&mut self, from: BufferId, to: BufferId) -> Lowered {
        let (source, target) = (&self.plan[from], &self.plan[to]);
        let is_plain = self.forms[from.0].is_none_or(|form| form == Form::Plain);
        if source.has_stencil || (!is_plain && source.layout != target.layout) {
            return beyond("a copy between formats");
        }
        if self.forms[to.0].is_some() && !target.bytes.is_empty() && target.bytes.len() != source.bytes.len() {
            return beyond("a copy that changes a buffer's size");
        }
        let (length, extent) = (source.bytes.len(), source.extent.or(target.extent));
        self.plan.buffers[to.0].extent = extent;
        self.resize(to, length)
    }

    fn take_as(&mut self, buffer: BufferId, form: Form) -> Lowered {
        if *self.forms[buffer.0].get_or_insert(form) != form {
            return beyond(format!("using {} both with texels and in another way", quoted(&self.plan[buffer].name)));
        }
        Ok(())
    }

    /// Only what is the same throughout can take another size.
    fn resize(&mut self, id: BufferId, length: usize) -> Lowered {
        let Buffer { name, bytes, layout, .. } = &self.plan[id];
        if bytes.len() == length {
            return Ok(());
        }
        let first = bytes.get(..layout.size).map_or(vec![0], <[u8]>::to_vec);
        if bytes.chunks(first.len()).any(|element| element != first) {
            return beyond(format!("giving the data of {} another size", quoted(name)));
        }
        self.plan.hold(length)?;
        let mut bytes = first.repeat(length.div_ceil(first.len()));
        bytes.truncate(length);
        self.plan.buffers[id.0].bytes = bytes;
        Ok(())
    }

    pub(super) fn resource(&mut self, id: BufferId) -> Lowered<ResourceId> {
        if let Some(resource) = self.resources[id.0] {
            return Ok(resource);
        }
        let buffer @ Buffer { name, layout, bytes, extent, .. } = &self.plan[id];
        if buffer.elements() == 0 {
            return Err(format!("{} has no size", quoted(name)).into());
        }
        let (shape, size) = match self.forms[id.0].unwrap_or(Form::Plain) {
            Form::Plain => {
                let resource = Resource { name: name.clone(), words: words_of(bytes), ..Resource::default() };
                return self.add(resource).inspect(|&resource| self.resources[id.0] = Some(resource));
            }
            Form::TexelBuffer => (Shape::Buffer, [buffer.elements() as u32, 1, 1]),
            Form::Image => extent.unwrap_or((Shape::D2, [1; 3])),
        };
        let texels = layout.format.filter(|format| format.bits <= 32).map(|format| Texels { shape, format, size });
        let fits =
            |texels: &Texels| texels.word_count() == buffer.elements() as u64 * u64::from(texels.format.channels);
        let Some(texels @ Texels { format, .. }) = texels.filter(fits) else {
            return beyond(format!("texels of the type or the size of {}", quoted(name)));
        };
        limit(texels.word_count() as usize, MAX_WORDS as usize, "words in buffers and images")?;
        let is_even = bytes[layout.size..] == bytes[..bytes.len() - layout.size];
        let elements = bytes.chunks(layout.size).take(if is_even { 1 } else { usize::MAX });
        // Amber pads a texel of three channels as it does a `vec3`. In a scene it has no padding.
        let words = elements.flat_map(|element| format.unpack(&element[..format.texel_bytes() as usize])).collect();
        let resource = Resource { name: name.clone(), words, texels: Some(texels), pointers: Vec::new() };
        self.add(resource).inspect(|&resource| self.resources[id.0] = Some(resource))
    }

    pub(super) fn add(&mut self, resource: Resource) -> Lowered<ResourceId> {
        self.words += resource.word_count();
        limit(self.words as usize, MAX_WORDS as usize, "words in buffers, images and their copies for expectations")?;
        self.watchers.push(Vec::new());
        self.from_shaders.push(false);
        Ok(self.scene.add_resource(resource))
    }

    /// A resource that can take a copy of this one, for the expectation at a line.
    pub(super) fn snapshot(&mut self, of: ResourceId, line: usize) -> Lowered<ResourceId> {
        let Resource { name, words, texels, .. } = &self.scene[of];
        let words = vec![0; texels.map_or(words.len(), |texels| texels.format.channels as usize)];
        self.add(Resource { name: format!("{name} at line {line}"), words, texels: *texels, pointers: Vec::new() })
    }
}
