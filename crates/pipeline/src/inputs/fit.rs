//! Whether inputs are within the limits, and whether they fit a module.

use std::collections::BTreeSet;
use std::fmt::Display;

use spirv::{Dim, ExecutionModel};

use super::{Buffer, Image, Inputs, InputsError, MAX_DISPATCH, MAX_EXTENT, MAX_VERTICES, MAX_WORDS, Sampler};
use super::{MAX_MEMORIES, MAX_POINTERS};
use crate::interface::{Descriptor, Encoding, ImageType, Interface, Slot};
use crate::{Layout, Specialised, Subgroups};

macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err(InputsError(format!($($message)+)));
        }
    };
}
pub(crate) use ensure;

impl Inputs {
    /// Checks that everything the shader needs is there and has the right size. Inputs for bindings that the module
    /// does not declare are allowed, because a compiler may have removed them.
    pub fn check(&self, interface: &Interface) -> Result<(), InputsError> {
        self.check_limits()?;
        if self.scene.is_some() {
            return Ok(());
        }
        let stage = interface.stage;
        for (key, given, stages) in self.stage_keys() {
            ensure!(given || !stages.contains(&stage), "{key}: missing, and the shader's stage is {stage:?}");
            ensure!(!given || stages.contains(&stage), "{key}: given, but the shader's stage is {stage:?}");
        }
        for descriptor in &interface.descriptors {
            descriptor.slots().try_for_each(|slot| self.check_descriptor(interface, descriptor, slot))?;
        }
        if let Some(layout) = &interface.push_constants {
            check_length("push_constants", &self.push_constants, layout)?;
        }
        for location in interface.inputs.iter().map(|input| input.location) {
            ensure!(self.stage_input(location).is_some(), "stage_inputs: nothing at location {location}");
        }
        self.check_pointers()
    }

    /// Checks that the module declares everything that is given, which catches a user's slip.
    pub fn check_declared(&self, interface: &Interface) -> Result<(), InputsError> {
        let declares = |slot, fits: fn(&Descriptor) -> bool| interface.descriptors_at(slot).any(fits);
        for slot in self.buffers.iter().map(Buffer::slot) {
            ensure!(declares(slot, |each| each.buffer().is_some()), "buffers: the module has no buffer at {slot}");
        }
        for slot in self.images.iter().map(Image::slot) {
            ensure!(declares(slot, |each| each.image().is_some()), "images: the module has no image at {slot}");
        }
        for slot in self.samplers.iter().map(Sampler::slot) {
            ensure!(declares(slot, Descriptor::has_sampler), "samplers: the module has no sampler at {slot}");
        }
        for location in self.stage_inputs.iter().map(|input| input.location) {
            let declared = interface.inputs.iter().any(|input| input.location == location);
            ensure!(declared, "stage_inputs: the module has no input at location {location}");
        }
        let declared = interface.push_constants.is_some();
        ensure!(declared || self.push_constants.is_empty(), "push_constants: the module has none");
        Ok(())
    }

    /// Adds zeros to the blocks that are too short, within the limit.
    pub(crate) fn padded_for(mut self, interface: &Interface) -> Inputs {
        let mut room = MAX_WORDS.saturating_sub(self.word_count());
        let mut pad = |words: &mut Vec<u32>, layout: &Layout| {
            let missing = layout.size(0).div_ceil(4).saturating_sub(words.len() as u64);
            if let Some(left) = room.checked_sub(missing).filter(|_| !words.is_empty()) {
                words.resize(words.len() + missing as usize, 0);
                room = left;
            }
        };
        for buffer in &mut self.buffers {
            let layouts = interface.descriptors_at(buffer.slot()).filter_map(Descriptor::buffer);
            layouts.for_each(|layout| pad(&mut buffer.words, layout));
        }
        interface.push_constants.iter().for_each(|layout| pad(&mut self.push_constants, layout));
        self
    }

    fn stage_keys(&self) -> [(&'static str, bool, &'static [ExecutionModel]); 3] {
        [
            (
                "dispatch",
                self.dispatch.is_some(),
                &[ExecutionModel::GLCompute, ExecutionModel::TaskEXT, ExecutionModel::MeshEXT],
            ),
            ("framebuffer", self.framebuffer.is_some(), &[ExecutionModel::Fragment]),
            ("vertices", self.vertices.is_some(), &[ExecutionModel::Vertex]),
        ]
    }

    /// In all buffers, images and push constants.
    pub fn word_count(&self) -> u64 {
        let buffers = self.buffers.iter().map(|buffer| buffer.words.len());
        let images = self.images.iter().map(|image| image.words.len());
        let memory = self.memory.iter().map(|memory| memory.words.len());
        let own = buffers.chain(images).chain(memory).sum::<usize>() + self.push_constants.len();
        self.scene.as_ref().map_or(own as u64, crate::Scene::word_count)
    }

    pub(super) fn check_limits(&self) -> Result<(), InputsError> {
        if let Some(scene) = &self.scene {
            let is_alone = self.dispatch.is_none() && self.framebuffer.is_none() && self.vertices.is_none();
            let lists = [self.buffers.len(), self.push_constants.len(), self.images.len(), self.samplers.len()];
            let more = [self.stage_inputs.len(), self.memory.len(), self.pointers.len(), self.specialisation.len()];
            let is_alone = is_alone && [lists, more] == [[0; 4]; 2] && self.entry_point.is_none();
            ensure!(is_alone && self.subgroups.is_any(), "scene: it says all that is run, and takes no key beside it");
            let subjects = scene.shaders.iter().filter(|shader| shader.words.is_none()).count();
            ensure!(
                subjects == 1,
                "scene: one shader must have no words, as the one under test, and {subjects} have none"
            );
            ensure!(scene.subject_selection().is_some(), "scene: no pipeline has the shader under test");
            return scene.check().map_err(|cause| InputsError(format!("scene: {cause}")));
        }
        check_selection(&self.specialisation, self.subgroups)?;
        check_range("dispatch", self.dispatch.iter().flatten(), MAX_DISPATCH)?;
        check_range("framebuffer", self.framebuffer.iter().flatten(), MAX_EXTENT)?;
        check_range("vertices", &self.vertices, MAX_VERTICES)?;
        for image in &self.images {
            check_range(format_args!("images: the size at {}", image.slot()), &image.size, MAX_EXTENT)?;
        }
        ensure!(self.word_count() <= MAX_WORDS, "buffers and images: over the limit of {MAX_WORDS} words in all");
        ensure!(self.memory.len() <= MAX_MEMORIES, "memory: over the limit of {MAX_MEMORIES} entries");
        ensure!(self.pointers.len() <= MAX_POINTERS, "pointers: over the limit of {MAX_POINTERS} entries");
        for (index, memory) in self.memory.iter().enumerate() {
            ensure!(!memory.words.is_empty(), "memory[{index}]: it has no words, and Vulkan has no empty buffers");
        }
        for input in &self.stage_inputs {
            let finite = input.step_x.iter().chain(&input.step_y).all(|step| step.is_finite());
            ensure!(finite, "stage_inputs: a step at location {} is too large for a float", input.location);
        }
        check_distinct("buffers:", self.buffers.iter().map(Buffer::slot))?;
        check_distinct("images:", self.images.iter().map(Image::slot))?;
        check_distinct("samplers:", self.samplers.iter().map(Sampler::slot))?;
        check_distinct("stage_inputs: location", self.stage_inputs.iter().map(|input| input.location))
    }

    fn check_descriptor(&self, interface: &Interface, descriptor: &Descriptor, slot: Slot) -> Result<(), InputsError> {
        let missing = |key| InputsError(format!("{key}: nothing at {slot}"));
        if let Some(layout) = descriptor.buffer() {
            let buffer = self.buffer(slot).ok_or_else(|| missing("buffers"))?;
            check_length(format_args!("buffers: {slot}"), &buffer.words, layout)?;
        }
        if let Some(ty) = descriptor.image().and(interface.image_at(slot)) {
            let image = self.image(slot).ok_or_else(|| missing("images"))?;
            check_image(image, ty)?;
            let [width, height] = self.framebuffer.filter(|_| ty.dim == Dim::DimSubpassData).unwrap_or_default();
            let covers = image.size[0] >= width && image.size[1] >= height;
            ensure!(covers, "images: the input attachment at {slot} is smaller than the framebuffer");
        }
        if descriptor.has_sampler() {
            self.sampler(slot).ok_or_else(|| missing("samplers"))?;
        }
        Ok(())
    }
}

pub(crate) fn check_selection(specialisation: &[Specialised], subgroups: Subgroups) -> Result<(), InputsError> {
    let size = subgroups.size.unwrap_or(1);
    ensure!(size.is_power_of_two() && size <= 128, "subgroups: the size {size} is no power of two up to 128");
    check_distinct("specialisation: id", specialisation.iter().map(|value| value.id))
}

pub(crate) fn check_range<'a>(
    key: impl Display,
    values: impl IntoIterator<Item = &'a u32>,
    max: u32,
) -> Result<(), InputsError> {
    for value in values {
        ensure!((1..=max).contains(value), "{key}: {value} is not from 1 to {max}");
    }
    Ok(())
}

pub(crate) fn check_distinct<T: Ord + Copy + Display>(
    key: &str,
    places: impl Iterator<Item = T>,
) -> Result<(), InputsError> {
    let mut seen = BTreeSet::new();
    for place in places {
        ensure!(seen.insert(place), "{key} {place} is given twice");
    }
    Ok(())
}

fn check_length(key: impl Display, words: &[u32], layout: &Layout) -> Result<(), InputsError> {
    // Vulkan has no empty buffers.
    let (given, needed) = (words.len() as u64, layout.size(0).div_ceil(4).max(1));
    ensure!(given >= needed, "{key}: {given} words are given, and the module needs at least {needed}");
    Ok(())
}

fn check_image(image: &Image, ty: &ImageType) -> Result<(), InputsError> {
    let (slot, [width, height, layers]) = (image.slot(), image.size);
    let (fits, shape) = match (ty.dim, ty.arrayed) {
        (Dim::Dim1D | Dim::DimBuffer, false) => (height == 1 && layers == 1, "[width, 1, 1]"),
        (Dim::Dim1D, true) => (height == 1, "[width, 1, layers]"),
        (Dim::DimCube, false) => (width == height && layers == 6, "[side, side, 6]"),
        (Dim::DimCube, true) => (width == height && layers % 6 == 0, "[side, side, a multiple of 6]"),
        (Dim::Dim3D, _) | (_, true) => (true, ""),
        (_, false) => (layers == 1, "[width, height, 1]"),
    };
    ensure!(fits, "images: the size at {slot} must be {shape}");
    let format = image.format.unwrap_or(ty.format);
    let is_alike = format.bits <= 32 && format.number() == ty.format.number();
    let is_fixed = (ty.storage && ty.states_format) || ty.format.encoding == Encoding::Depth;
    let is_same = format == ty.format || (format.encoding, ty.format.encoding) == (Encoding::Depth, Encoding::Depth);
    ensure!(is_alike && (is_same || !is_fixed), "images: {slot}: the module cannot take the format {format}");
    let (given, channels) = (image.words.len() as u64, format.channels);
    let needed = [width, height, layers, channels].into_iter().map(u64::from).product::<u64>();
    ensure!(given == needed, "images: {slot}: {given} words are given, and {needed} are needed, {channels} a texel");
    for (&word, channel) in image.words.iter().zip((0..channels).map(|at| format.channel(at)).cycle()) {
        ensure!(word <= channel.mask(), "images: {slot}: {word} does not fit a channel of {} bits", channel.bits);
        let in_range = channel.encoding != Encoding::Depth || word <= 1f32.to_bits();
        ensure!(in_range, "images: {slot}: {word} is not the bits of a depth from 0 to 1");
    }
    Ok(())
}
