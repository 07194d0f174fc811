//! Completes inputs: finds what a shader needs and was not given, and has it made up.

use rustc_hash::FxHashSet;
use spirv::ExecutionModel;

use super::fit::ensure;
use super::made_up::{Maker, SIDE, Source, store};
use super::{Address, Buffer, Filter, Inputs, InputsError, MadeUpScalar, Sampler};
use crate::Scalar;
use crate::interface::{Descriptor, Interface, Slot};

const VERTICES: u32 = 4;

/// A scalar of a uniform buffer whose value is known.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KnownUniform {
    pub set: u32,
    pub binding: u32,
    /// The indices from the variable down to the scalar.
    pub path: Vec<u32>,
    /// The value, the low word first.
    pub words: Vec<u32>,
}

impl KnownUniform {
    /// The buffer, the offset and the type, if it names a scalar.
    fn locate(&self, interface: &Interface) -> Option<(Slot, u64, Scalar)> {
        interface.descriptors.iter().find_map(|descriptor| {
            let (element, path) = match descriptor.array_length {
                Some(_) => self.path.split_first().map(|(element, path)| (*element, path))?,
                None => (0, &self.path[..]),
            };
            let here = (descriptor.set, descriptor.binding) == (self.set, self.binding);
            let (offset, scalar) = descriptor.buffer().filter(|_| here)?.locate(path)?;
            Some((descriptor.slot(element), offset, scalar))
        })
    }
}

impl Inputs {
    pub fn made_up(interface: &Interface, seed: u64, known: &[KnownUniform]) -> Result<Inputs, InputsError> {
        Inputs::default().completed(interface, seed, known)
    }

    /// Makes up what is missing. The result passes [`Inputs::check`] and agrees with `known`, leaving aside entries
    /// that name no scalar of a uniform buffer.
    pub fn completed(
        mut self,
        interface: &Interface,
        seed: u64,
        known: &[KnownUniform],
    ) -> Result<Inputs, InputsError> {
        self.complete(interface, seed, known, false)?;
        Ok(self)
    }

    /// The scalars that [`Inputs::completed`] is free to choose, in variables that are used. Those of a field are
    /// neighbours.
    pub fn scalars_to_make_up(
        &self,
        interface: &Interface,
        seed: u64,
        known: &[KnownUniform],
    ) -> Result<Vec<MadeUpScalar>, InputsError> {
        let mut scalars = self.clone().complete(interface, seed, known, true)?;
        let fixed: FxHashSet<_> = known
            .iter()
            .filter_map(|it| it.locate(interface))
            .map(|(slot, offset, _)| (Source::Buffer(slot), offset))
            .collect();
        scalars.retain(|scalar| !fixed.contains(&(scalar.source, scalar.offset)));
        MadeUpScalar::arrange(&mut scalars);
        Ok(scalars)
    }

    fn complete(
        &mut self,
        interface: &Interface,
        seed: u64,
        known: &[KnownUniform],
        lists_scalars: bool,
    ) -> Result<Vec<MadeUpScalar>, InputsError> {
        self.check_limits()?;
        if self.scene.is_some() {
            return Ok(Vec::new());
        }
        // The run is small: one workgroup, a few quads or a few vertices.
        match interface.stage {
            ExecutionModel::GLCompute | ExecutionModel::TaskEXT | ExecutionModel::MeshEXT => {
                self.dispatch = self.dispatch.or(Some([1; 3]))
            }
            ExecutionModel::Fragment => self.framebuffer = self.framebuffer.or(Some([SIDE; 2])),
            ExecutionModel::Vertex => self.vertices = self.vertices.or(Some(VERTICES)),
            _ => {}
        }
        let given: Vec<Slot> = self.buffers.iter().map(Buffer::slot).collect();
        let mut maker = Maker::new(interface, self, seed, lists_scalars);
        for descriptor in &interface.descriptors {
            descriptor.slots().try_for_each(|slot| self.complete_slot(&mut maker, descriptor, slot))?;
        }
        if let Some(layout) = interface.push_constants.as_ref().filter(|_| self.push_constants.is_empty()) {
            self.push_constants = maker.block(&[layout], Source::PushConstants)?;
        }
        for (location, inputs) in interface.inputs_by_location() {
            if self.stage_input(location).is_none() {
                self.stage_inputs.push(maker.stage_input(location, inputs));
            }
        }
        self.make_up_memory(&mut maker)?;
        self.check(interface)?;
        known.iter().try_for_each(|uniform| self.agree_with(interface, uniform, &given))?;
        self.buffers.sort_by_key(Buffer::slot);
        Ok(maker.scalars.unwrap_or_default())
    }

    fn complete_slot(&mut self, maker: &mut Maker, descriptor: &Descriptor, slot: Slot) -> Result<(), InputsError> {
        let (interface, Slot { set, binding, element }) = (maker.interface, slot);
        if descriptor.buffer().is_some() && self.buffer(slot).is_none() {
            let single = interface.descriptors_at(slot).filter(|each| each.array_length.is_none());
            let views = single.filter_map(|each| interface.views.get(&each.variable)).flatten();
            let layouts: Vec<_> = interface.descriptors_at(slot).filter_map(Descriptor::buffer).chain(views).collect();
            self.buffers.push(Buffer { set, binding, element, words: maker.block(&layouts, Source::Buffer(slot))? });
        }
        if let Some(ty) = descriptor.image().and(interface.image_at(slot)).filter(|_| self.image(slot).is_none()) {
            self.images.push(maker.image(ty, slot)?);
        }
        if descriptor.has_sampler() && self.sampler(slot).is_none() {
            let (filter, address) = (Filter::Nearest, Address::ClampToEdge);
            self.samplers.push(Sampler { set, binding, element, filter, address });
        }
        Ok(())
    }

    /// Writes a known value into a made-up buffer, or checks it against a given one.
    fn agree_with(&mut self, interface: &Interface, known: &KnownUniform, given: &[Slot]) -> Result<(), InputsError> {
        let Some((slot, offset, scalar)) = known.locate(interface) else { return Ok(()) };
        let Some(buffer) = self.buffers.iter_mut().find(|buffer| buffer.slot() == slot) else { return Ok(()) };
        if known.words.len() == scalar.bits.div_ceil(32) as usize {
            let bits = known.words.iter().rev().fold(0, |bits, word| bits << 32 | u64::from(*word));
            let changed = store(&mut buffer.words, offset, scalar, bits);
            ensure!(
                !changed || !given.contains(&slot),
                "buffers: {slot}: word {} disagrees with the fact that element {:?} holds {:?}",
                offset / 4,
                known.path,
                known.words
            );
        }
        Ok(())
    }
}
