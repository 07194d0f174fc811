//! The buffers, images, samplers and pointers of a case, as a scene has them.

use std::collections::BTreeMap;

use super::{Lowered, PIPELINE, Source, StageResult};
use crate::inputs::{Holder, Image};
use crate::interface::{self, ImageType, Slot};
use crate::scene::{Binding, Pointer, Resource, ResourceId, Sampling, Texels};
use crate::{Inputs, Interface, Place, StageError};

impl Lowered {
    pub(super) fn add_resources(&mut self, interface: &Interface, inputs: &Inputs) -> StageResult {
        let mut holders = BTreeMap::new();
        // One that the module lacks may still be pointed to. An empty one is of no use.
        let buffers =
            inputs.buffers.iter().map(|each| (Holder::Buffer(each.slot()), name("buffer", each.slot()), &each.words));
        let memory =
            (0..).zip(&inputs.memory).map(|(at, each)| (Holder::Memory(at), format!("memory_{at}"), &each.words));
        for (holder, name, words) in buffers.chain(memory).filter(|(.., words)| !words.is_empty()) {
            let id = self.scene.add_buffer(name, words.clone());
            holders.insert(holder, id);
            if let Holder::Memory(index) = holder {
                self.places.push((Place::Memory(index), id, Source::Whole));
            }
        }
        let mut images = BTreeMap::new();
        for image in &inputs.images {
            let Some(ty) = interface.image_at(image.slot()) else { continue };
            images.insert(image.slot(), self.scene.add_resource(resource_of(image, ty)));
        }
        self.bind(interface, inputs, &holders, &images);
        self.scene[PIPELINE].push_constants = inputs.push_constants.clone();
        self.add_pointers(inputs, &holders)
    }

    fn bind(
        &mut self,
        interface: &Interface,
        inputs: &Inputs,
        holders: &BTreeMap<Holder, ResourceId>,
        images: &BTreeMap<Slot, ResourceId>,
    ) {
        let (mut bindings, mut places) = (BTreeMap::new(), BTreeMap::new());
        for descriptor in &interface.descriptors {
            for slot in descriptor.slots() {
                let (buffer, image) = (holders.get(&Holder::Buffer(slot)).copied(), images.get(&slot).copied());
                let (resource, place) = match &descriptor.resource {
                    interface::Resource::Unsupported(_) => continue,
                    interface::Resource::Sampler => (None, None),
                    interface::Resource::UniformBuffer(_) => (buffer, None),
                    interface::Resource::StorageBuffer(_) => (buffer, Some(Place::Buffer(slot))),
                    _ => (image, descriptor.image().filter(|ty| ty.storage).map(|_| Place::Image(slot))),
                };
                places.extend(place.zip(resource));
                let binding = bindings.entry(slot).or_insert(Binding { slot, resource: None, sampler: None });
                // Of a buffer and an image in one slot, the one in use is bound.
                binding.resource =
                    if descriptor.used { resource.or(binding.resource) } else { binding.resource.or(resource) };
                if let Some(given) = inputs.sampler(slot).filter(|_| descriptor.has_sampler()) {
                    binding.sampler = Some(Sampling { filter: given.filter, address: given.address });
                }
            }
        }
        self.scene[PIPELINE].bindings.extend(bindings.into_values());
        self.places.extend(places.into_iter().map(|(place, id)| (place, id, Source::Whole)));
    }

    fn add_pointers(&mut self, inputs: &Inputs, holders: &BTreeMap<Holder, ResourceId>) -> StageResult {
        let stray = || StageError::Unsupported("a pointer that lies in no buffer, or leads to none".into());
        let id = |holder| holders.get(&holder).copied().ok_or_else(stray);
        let mut reached = BTreeMap::new();
        for given in &inputs.pointers {
            let pointer = Pointer { word: given.word, to: id(given.to)?, offset: given.offset };
            let is_inside = pointer.offset as usize <= 4 * self.scene[pointer.to].words.len();
            let (words, pointers) = match given.at {
                Holder::PushConstants => (inputs.push_constants.len(), &mut self.scene[PIPELINE].push_pointers),
                other => {
                    let holder = &mut self.scene[id(other)?];
                    (holder.words.len(), &mut holder.pointers)
                }
            };
            if !is_inside || pointer.word as usize >= words.saturating_sub(1) {
                return Err(stray());
            }
            pointers.push(pointer);
            if let Holder::Buffer(slot) = given.to {
                reached.insert(Place::Buffer(slot), pointer.to);
            }
        }
        // A shader can write through a pointer, whatever it declares the buffer as.
        self.places.retain(|(place, ..)| !reached.contains_key(place));
        self.places.extend(reached.into_iter().map(|(place, id)| (place, id, Source::Whole)));
        Ok(())
    }
}

fn name(kind: &str, Slot { set, binding, element }: Slot) -> String {
    if element == 0 { format!("{kind}_{set}_{binding}") } else { format!("{kind}_{set}_{binding}_{element}") }
}

fn resource_of(image: &Image, ty: &ImageType) -> Resource {
    let texels = Some(Texels::of(image, ty));
    Resource { name: name("image", image.slot()), words: image.words.clone(), texels, pointers: Vec::new() }
}
