//! A script's buffers, images and samplers.

use pipeline::inputs::{Address, Filter, Image};
use pipeline::interface::{Descriptor, DescriptorKind, Encoding, Format, ImageType, Resource, Slot};
use pipeline::{Inputs, Interface, Place};
use spirv::{Dim, ExecutionModel};

use super::Script;
use super::expect::{Output, VALUES_A_LINE, literal, value_of};
use crate::driver::bindings::{bindings, first_mixed};
use crate::driver::pipelines::uses_heaps;

/// A buffer is given as plain words, whatever its layout.
pub(super) const WORD: Format = Format::new(1, 32, Encoding::Unsigned);

impl Script {
    /// Says whether everything that the shader uses is bound.
    pub(super) fn bind(&mut self, interface: &Interface, inputs: &Inputs) -> bool {
        let gaps = self.gaps.len();
        if uses_heaps(interface) {
            self.gaps.insert("descriptor heaps".into());
        }
        self.gaps.extend(bindings(interface).ok().and_then(|bindings| first_mixed(&bindings)));
        if interface.push_constants.is_some() {
            self.declare("BUFFER push_constants DATA_TYPE uint32", WORD, &inputs.push_constants);
            self.pipeline.push("  BIND BUFFER push_constants AS push_constant".into());
        }
        let used: Vec<&Descriptor> = interface.descriptors.iter().filter(|descriptor| descriptor.used).collect();
        for sharing in used.chunk_by(|a, b| a.slot(0) == b.slot(0)) {
            let (set, binding) = (sharing[0].set, sharing[0].binding);
            let bound = match sharing[0].kind {
                Some(DescriptorKind::AccelerationStructure) => self.scene(interface, sharing[0]),
                _ => self.bind_one(sharing, inputs),
            };
            match bound {
                Ok(what) => self.pipeline.push(format!("  BIND {what} DESCRIPTOR_SET {set} BINDING {binding}")),
                Err(what) => _ = self.gaps.insert(format!("{what} at set {set}, binding {binding}")),
            }
        }
        self.gaps.len() == gaps
    }

    /// An acceleration structure of one triangle. Amber has them only for ray tracing pipelines, and in no array.
    fn scene(&mut self, interface: &Interface, descriptor: &Descriptor) -> Result<String, String> {
        use ExecutionModel::*;
        let traces = matches!(
            interface.stage,
            RayGenerationKHR | IntersectionKHR | AnyHitKHR | ClosestHitKHR | MissKHR | CallableKHR
        );
        if !traces || descriptor.array_length.is_some_and(|length| length > 1) {
            return Err("an acceleration structure".into());
        }
        let name = format!("scene_{}_{}", descriptor.set, descriptor.binding);
        let triangle = "  GEOMETRY TRIANGLES\n    0.0 0.0 0.0\n    1.0 0.0 0.0\n    0.0 1.0 0.0\n  END";
        self.data.push(format!("ACCELERATION_STRUCTURE BOTTOM_LEVEL {name}_part\n{triangle}\nEND"));
        self.data
            .push(format!("ACCELERATION_STRUCTURE TOP_LEVEL {name}\n  BOTTOM_LEVEL_INSTANCE {name}_part\n  END\nEND"));
        Ok(format!("ACCELERATION_STRUCTURE {name}"))
    }

    /// Declares what the variables of one binding see. Gives the words that bind it, or what Amber lacks.
    fn bind_one(&mut self, sharing: &[&Descriptor], inputs: &Inputs) -> Result<String, String> {
        // Amber refuses an array of one, which to Vulkan is the same as a lone descriptor.
        let length = sharing.iter().filter_map(|each| each.array_length).max().filter(|&length| length > 1);
        let slots: Vec<Slot> = (0..length.unwrap_or(1)).map(|element| sharing[0].slot(element)).collect();
        let name = |noun: &str, Slot { set, binding, element }: Slot| match length {
            Some(_) => format!("{noun}_{set}_{binding}_{element}"),
            None => format!("{noun}_{set}_{binding}"),
        };
        let list = |keyword: &str, noun: &str| {
            let names: Vec<String> = slots.iter().map(|&slot| name(noun, slot)).collect();
            format!("{keyword}{} {}", if length.is_some() { "_ARRAY" } else { "" }, names.join(" "))
        };
        let compares = sharing.iter().any(|each| each.compares_depth);
        let has_sampler = sharing.iter().any(|each| each.has_sampler());
        if has_sampler {
            slots.iter().for_each(|&slot| self.sampler(&name("sampler", slot), inputs, slot, compares));
        }
        if let Some(ty) = sharing.iter().find_map(|each| each.image()) {
            for &slot in &slots {
                self.image(&name("image", slot), ty, inputs.image(slot).ok_or("the image")?)?;
            }
            let settings = |slot: &Slot| inputs.sampler(*slot).map(|sampler| (sampler.filter, sampler.address));
            if slots.iter().any(|slot| settings(slot) != settings(&slots[0])) {
                return Err("an array of images with samplers that differ".into());
            }
            let usage = match (ty.dim, ty.storage) {
                (Dim::DimBuffer, true) => "storage_texel_buffer".into(),
                (Dim::DimBuffer, false) => "uniform_texel_buffer".into(),
                (_, true) => "storage_image".into(),
                _ if has_sampler => format!("combined_image_sampler SAMPLER {}", name("sampler", slots[0])),
                _ => "sampled_image".into(),
            };
            return Ok(format!("{} AS {usage}", list("BUFFER", "image")));
        }
        let usage = match &sharing[0].resource {
            Resource::UniformBuffer(_) => "uniform",
            Resource::StorageBuffer(_) => "storage",
            Resource::Unsupported(what) => return Err(what.clone()),
            _ => return Ok(list("SAMPLER", "sampler")),
        };
        for &slot in &slots {
            let (name, buffer) = (name("buffer", slot), inputs.buffer(slot).ok_or("the buffer")?);
            self.declare(&format!("BUFFER {name} DATA_TYPE uint32"), WORD, &buffer.words);
            self.outputs.push(Output::whole(&name, Place::Buffer(slot), WORD));
        }
        Ok(format!("{} AS {usage}", list("BUFFER", "buffer")))
    }

    fn sampler(&mut self, name: &str, inputs: &Inputs, slot: Slot, compares: bool) {
        let (filter, address) = inputs.sampler(slot).map(|given| (given.filter, given.address)).unwrap_or_default();
        let filter = if filter == Filter::Linear { "linear" } else { "nearest" };
        let address = if address == Address::Repeat { "repeat" } else { "clamp_to_edge" };
        let modes = ["U", "V", "W"].map(|axis| format!("ADDRESS_MODE_{axis} {address}")).join(" ");
        let comparison = if compares { " COMPARE on COMPARE_OP less_or_equal" } else { "" };
        self.data
            .push(format!("SAMPLER {name} MAG_FILTER {filter} MIN_FILTER {filter} {modes} MAX_LOD 0.0{comparison}"));
    }

    fn image(&mut self, name: &str, ty: &ImageType, image: &Image) -> Result<(), String> {
        let ([width, height, depth], format) = (image.size, format_name(ty.format));
        let head = match ty.dim {
            _ if ty.arrayed => return Err("an image with layers".into()),
            _ if ty.multisampled => return Err("a multisampled image".into()),
            Dim::DimBuffer => format!("BUFFER {name} DATA_TYPE {format}"),
            Dim::Dim1D => format!("IMAGE {name} FORMAT {format} DIM_1D WIDTH {width}"),
            Dim::Dim2D => format!("IMAGE {name} FORMAT {format} DIM_2D WIDTH {width} HEIGHT {height}"),
            Dim::Dim3D => format!("IMAGE {name} FORMAT {format} DIM_3D WIDTH {width} HEIGHT {height} DEPTH {depth}"),
            Dim::DimCube => return Err("a cube image".into()),
            _ => return Err("an input attachment".into()),
        };
        if !image.words.iter().all(|&word| value_of(ty.format, word).is_finite()) {
            return Err("an image with a NaN or an infinity".into());
        }
        self.declare(&head, ty.format, &image.words);
        self.outputs.push(Output::whole(name, Place::Image(image.slot()), ty.format));
        Ok(())
    }

    fn declare(&mut self, head: &str, format: Format, words: &[u32]) {
        let literals: Vec<String> = words.iter().map(|&word| literal(format, value_of(format, word))).collect();
        self.data.push(format!("{head} DATA"));
        self.data.extend(literals.chunks(VALUES_A_LINE).map(|line| format!("  {}", line.join(" "))));
        self.data.push("END".into());
    }
}

pub(super) fn format_name(format: Format) -> String {
    format.to_string()
}
