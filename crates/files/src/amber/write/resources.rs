//! A script's buffers, images and samplers, and the lines that bind them.

use pipeline::interface::{Descriptor, DescriptorKind, Encoding, Format, Slot};
use pipeline::scene::{Pipeline, Resource, ResourceId, Sampling, Shape, Texels};
use pipeline::{Stage, interface, is_ray};
use spirv::{Capability, Dim};

use super::{Expressed, Writer};
use crate::amber::layout::Layout;
use crate::amber::names::{ADDRESSES, DIMENSIONS, FILTERS, USAGES, Usage, name};
use crate::amber::number::Number;
use crate::amber::statements;

/// A plain buffer is given as words, whatever its layout.
pub(super) const WORD: Format = Format::new(1, 32, Encoding::Unsigned);

/// The statement that declares it.
fn declaration(name: &str, resource: &Resource) -> Expressed<String> {
    let (head, format, count) = match resource.texels {
        _ if !resource.pointers.is_empty() => return Err("the addresses of buffers".into()),
        None => (format!("BUFFER {name} DATA_TYPE uint32"), WORD, Some(resource.words.len())),
        // Amber pads them as it does a `vec3`.
        Some(Texels { format, .. }) if Layout::of_format(format).fields.len() == 3 => {
            return Err("texels of three channels".into());
        }
        Some(Texels { shape: Shape::Buffer, format, size }) => {
            (format!("BUFFER {name} DATA_TYPE {format}"), format, Some(size[0] as usize))
        }
        Some(Texels { shape, format, size }) => {
            let dimensions = 1 + DIMENSIONS.iter().position(|&(_, each)| each == shape).unwrap_or_default();
            if size[dimensions..].iter().any(|&side| side > 1) {
                return Err("an image with layers".into());
            }
            let sides = ["WIDTH", "HEIGHT", "DEPTH"].iter().zip(size).take(dimensions);
            let sides: String = sides.map(|(word, side)| format!(" {word} {side}")).collect();
            (format!("IMAGE {name} FORMAT {format} {}{sides}", DIMENSIONS[dimensions - 1].0), format, None)
        }
    };
    let layout = Layout::of_format(format);
    if resource.words.iter().all(|&word| word == 0) {
        let (size, zero) = (count.map(|count| format!(" SIZE {count}")), layout.fields[0].scalar.decode(0));
        return Ok(format!("{head}{} FILL {zero}", size.unwrap_or_default()));
    }
    let values: Option<Vec<Number>> = layout.literals(&format.pack(&Vec::from_iter(resource.content())));
    Ok(statements::data(&head, &values.ok_or("an image with a NaN, an infinity or a 16-bit denormal")?))
}

fn usage(descriptor: &Descriptor) -> Expressed<Option<Usage>> {
    match (&descriptor.resource, descriptor.image()) {
        (interface::Resource::Unsupported(what), _) => Err(what.clone()),
        (interface::Resource::UniformBuffer(_), _) => Ok(Some(Usage::Uniform)),
        (interface::Resource::StorageBuffer(_), _) => Ok(Some(Usage::Storage)),
        (_, None) => Ok(None),
        (_, Some(ty)) => match ty.dim {
            Dim::DimCube => Err("a cube image".into()),
            _ if ty.arrayed => Err("an image with layers".into()),
            _ if ty.multisampled => Err("a multisampled image".into()),
            Dim::DimBuffer => Ok(Some(if ty.storage { Usage::StorageTexels } else { Usage::UniformTexels })),
            Dim::Dim1D | Dim::Dim2D | Dim::Dim3D if ty.storage => Ok(Some(Usage::StorageImage)),
            Dim::Dim1D | Dim::Dim2D | Dim::Dim3D => Ok(Some(Usage::SampledImage)),
            _ => Err("an input attachment".into()),
        },
    }
}

impl Writer<'_> {
    /// Declares it under a new name.
    pub(super) fn declare(&mut self, resource: &Resource) -> Expressed<String> {
        let name = self.name(&resource.name);
        self.text.data.push(declaration(&name, resource)?);
        Ok(name)
    }

    pub(super) fn words(&mut self, name: &str, words: Vec<u32>) -> String {
        self.declare(&Resource { name: name.into(), words, ..Resource::default() }).unwrap_or_default()
    }

    /// The name of one of the scene's, which is declared if this is its first use.
    pub(super) fn resource(&mut self, id: ResourceId) -> Expressed<String> {
        if let Some(name) = self.resources.get(&id) {
            return Ok(name.clone());
        }
        let resource = &self.scene[id];
        // A clear that is still to come leaves nothing of it.
        let blank = self.clears.get(&id).map(|texel| Resource { words: vec![0; texel.len()], ..resource.clone() });
        let name = self.declare(blank.as_ref().unwrap_or(resource))?;
        self.resources.insert(id, name.clone());
        Ok(name)
    }

    /// The same, where the script can only go without it.
    pub(super) fn needed(&mut self, id: ResourceId) -> Option<String> {
        self.resource(id).map_err(|what| self.cannot_run(what)).ok()
    }

    /// The lines that give the stages their push constants and descriptors.
    pub(super) fn bind(&mut self, pipeline: &Pipeline, stages: &[Stage]) -> Vec<String> {
        let (mut lines, interfaces) = (Vec::new(), || stages.iter().map(Stage::interface));
        if interfaces().any(|interface| interface.capabilities.contains(&Capability::DescriptorHeapEXT)) {
            self.cannot_run("descriptor heaps");
        }
        if !pipeline.push_pointers.is_empty() {
            self.cannot_run("the addresses of buffers");
        }
        if pipeline.layout.is_some() {
            self.text.gaps.insert("the pipeline's own layout, which may have more than its shaders use".into());
        }
        let blocks = interfaces().filter(|interface| interface.push_constants.is_some());
        let needed = blocks.map(|it| pipeline::Inputs::made_up(it, 0, &[]).map_or(0, |it| it.push_constants.len()));
        if let Some(needed) = needed.max() {
            let mut words = pipeline.push_constants.clone();
            words.resize(words.len().max(needed).max(1), 0);
            lines.push(format!("BIND BUFFER {} AS push_constant", self.words("push_constants", words)));
        }
        let mut used: Vec<_> =
            interfaces().flat_map(|it| &it.descriptors).filter(|descriptor| descriptor.used).collect();
        used.sort_by_key(|descriptor| descriptor.slot(0));
        for sharing in used.chunk_by(|a, b| a.slot(0) == b.slot(0)) {
            let (set, binding) = (sharing[0].set, sharing[0].binding);
            let bound = match sharing[0].kind {
                Some(DescriptorKind::AccelerationStructure) => self.acceleration_structure(&stages[0], sharing[0]),
                _ => self.bind_one(pipeline, sharing),
            };
            match bound {
                Ok(what) => lines.push(format!("BIND {what} DESCRIPTOR_SET {set} BINDING {binding}")),
                Err(what) => self.cannot_run(format!("{what} at set {set}, binding {binding}")),
            }
        }
        lines
    }

    /// It has one triangle. Amber has them only for ray tracing pipelines, and in no array.
    fn acceleration_structure(&mut self, stage: &Stage, descriptor: &Descriptor) -> Expressed<String> {
        if !is_ray(stage.interface().stage) || descriptor.array_length.is_some_and(|length| length > 1) {
            return Err("an acceleration structure".into());
        }
        let name = self.name(&format!("scene_{}_{}", descriptor.set, descriptor.binding));
        let triangle = "  GEOMETRY TRIANGLES\n    0.0 0.0 0.0\n    1.0 0.0 0.0\n    0.0 1.0 0.0\n  END";
        self.text.data.extend([
            format!("ACCELERATION_STRUCTURE BOTTOM_LEVEL {name}_part\n{triangle}\nEND"),
            format!("ACCELERATION_STRUCTURE TOP_LEVEL {name}\n  BOTTOM_LEVEL_INSTANCE {name}_part\n  END\nEND"),
        ]);
        Ok(format!("ACCELERATION_STRUCTURE {name}"))
    }

    /// Declares what the variables of one binding see, and gives the words that bind it.
    fn bind_one(&mut self, pipeline: &Pipeline, sharing: &[&Descriptor]) -> Expressed<String> {
        let usages = sharing.iter().filter_map(|each| usage(each).transpose()).collect::<Expressed<Vec<_>>>()?;
        let has_sampler = sharing.iter().any(|each| each.has_sampler());
        let usage = match usages.first().copied() {
            Some(first) if usages.iter().any(|&other| other != first) => {
                return Err("variables of different types".into());
            }
            Some(Usage::SampledImage) if has_sampler => Some(Usage::Combined),
            Some(first) if has_sampler && first != Usage::UniformTexels => {
                return Err("variables of different types".into());
            }
            first => first,
        };
        // Amber refuses an array of one, which to Vulkan is the same as a lone descriptor.
        let length = sharing.iter().filter_map(|each| each.array_length).max().unwrap_or(1).max(1);
        let bindings = (0..length).map(|element| pipeline.binding(sharing[0].slot(element)).ok_or("the descriptor"));
        let bindings = bindings.collect::<Result<Vec<_>, _>>()?;
        let list = |keyword, names: Vec<String>| {
            format!("{keyword}{} {}", if length > 1 { "_ARRAY" } else { "" }, names.join(" "))
        };
        let compares = sharing.iter().any(|each| each.compares_depth);
        let Some(usage) = usage else {
            let samplers = bindings.iter().map(|each| self.sampler(each.slot, each.sampler, compares));
            return Ok(list("SAMPLER", samplers.collect()));
        };
        let mut words = name(&USAGES, usage).unwrap_or_default().to_owned();
        if usage == Usage::Combined {
            if bindings.iter().any(|each| each.sampler != bindings[0].sampler) {
                return Err("an array of images with samplers that differ".into());
            }
            words += &format!(" SAMPLER {}", self.sampler(bindings[0].slot, bindings[0].sampler, compares));
        }
        let buffers = bindings.iter().map(|each| self.resource(each.resource.ok_or("the resource")?));
        Ok(format!("{} AS {words}", list("BUFFER", buffers.collect::<Expressed<_>>()?)))
    }

    fn sampler(&mut self, Slot { set, binding, .. }: Slot, sampling: Option<Sampling>, compares: bool) -> String {
        let Sampling { filter, address } = sampling.unwrap_or_default();
        let [filter, address] =
            [name(&FILTERS, filter), name(&ADDRESSES, Some(address))].map(Option::unwrap_or_default);
        let modes = ["U", "V", "W"].map(|axis| format!("ADDRESS_MODE_{axis} {address}")).join(" ");
        let comparison = if compares { " COMPARE on COMPARE_OP less_or_equal" } else { "" };
        let name = self.name(&format!("sampler_{set}_{binding}"));
        self.text
            .data
            .push(format!("SAMPLER {name} MAG_FILTER {filter} MIN_FILTER {filter} {modes} MAX_LOD 0.0{comparison}"));
        name
    }
}
