//! Builds an [`Interface`] from a module's declarations.

use std::sync::Arc;

use ir::binary::RawInstruction;
use ir::{Id, Op, Version};
use spirv::{BuiltIn, Capability, Decoration, Dim, ExecutionMode, ExecutionModel, StorageClass};

use super::kind::TypeInstructions;
use super::usage::Usage;
use super::{Addresses, Descriptor, DescriptorKind, Format, ImageType, Interface, MAX_DESCRIPTORS, Resource};
use crate::declarations::{Declarations, Refusal, Result};
use crate::layout::std430;
use crate::types::{DeclaredImage, Shape, Type};
use crate::{EntryPoint, Layout, Scalar, Selection, stage_name};

/// What a decoration is on: an id, or a member of a struct type.
pub(super) type Target = (Id, Option<u32>);

impl Interface {
    pub(crate) fn new(
        version: Version,
        globals: &[RawInstruction],
        code: &[RawInstruction],
        declarations: &Declarations,
        selection: &Selection,
    ) -> Result<Interface> {
        let reflector = Reflector { globals, declarations, usage: Usage::new(globals, code, declarations) };
        let (mut interface, listed) = reflector.entry_point(version, selection)?;
        reflector.add_module_settings(&mut interface)?;
        reflector.add_variables(&mut interface, listed)?;
        if interface.capabilities.contains(&Capability::UntypedPointersKHR) {
            interface.views = super::usage::views(code, declarations, &reflector.usage.used);
        }
        if interface.capabilities.contains(&Capability::PhysicalStorageBufferAddresses) {
            interface.addresses = Addresses::new(globals, code, declarations);
        }
        Ok(interface)
    }
}

pub(super) struct Reflector<'a> {
    globals: &'a [RawInstruction<'a>],
    pub(super) declarations: &'a Declarations,
    usage: Usage,
}

impl<'a> Reflector<'a> {
    /// An interface with only its entry point filled in, and the variables that the entry point lists.
    fn entry_point(&self, version: Version, selection: &Selection) -> Result<(Interface, &'a [u32])> {
        use ExecutionModel::{Fragment, GLCompute, Vertex};
        let entries = self.globals.iter().filter_map(|inst| match (inst.op, inst.operands) {
            (Op::EntryPoint, [model, entry, rest @ ..]) => Some((ExecutionModel::from_u32(*model)?, Id(*entry), rest)),
            _ => None,
        });
        let (stage, entry, rest) = match &selection.entry_point {
            None => entries
                .min_by_key(|(stage, ..)| !matches!(stage, GLCompute | Fragment | Vertex))
                .ok_or_else(|| Refusal("a module without an entry point".into()))?,
            Some(EntryPoint { stage, name }) => {
                let mut fitting: Vec<_> = entries.filter(|(model, ..)| model == stage).collect();
                if fitting.len() > 1 {
                    // A compiler that renames several adds to their names.
                    fitting.retain(|(.., rest)| ir::literal_string(rest).0.starts_with(name.as_str()));
                    fitting.sort_by_cached_key(|(.., rest)| ir::literal_string(rest).0 != *name);
                }
                let missing = || Refusal(format!("a module without the {} entry point {name:?}", stage_name(*stage)));
                fitting.first().copied().ok_or_else(missing)?
            }
        };
        let (entry_name, name_words) = ir::literal_string(rest);
        let interface = Interface {
            version,
            stage,
            entry,
            entry_name,
            subgroups: selection.subgroups,
            modes: Vec::new(),
            mode_operands: Vec::new(),
            preserved_widths: Vec::new(),
            workgroup_size: [1; 3],
            workgroup_bytes: 0,
            has_workgroup_blocks: false,
            capabilities: Vec::new(),
            extensions: Vec::new(),
            descriptors: Vec::new(),
            push_constants: None,
            views: Default::default(),
            addresses: Addresses::default(),
            may_be_relaxed: self.usage.may_be_relaxed.clone(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            built_in_inputs: Vec::new(),
            built_in_outputs: Vec::new(),
            input_variables: Vec::new(),
            output_variables: Vec::new(),
            payload: None,
            payload_variable: None,
            task_payload_bytes: 0,
            hit_attribute_bytes: 0,
        };
        Ok((interface, &rest[name_words..]))
    }

    fn add_module_settings(&self, interface: &mut Interface) -> Result<()> {
        let has_workgroups = interface.has_workgroups();
        for inst in self.globals {
            match (inst.op, inst.operands) {
                (Op::Capability, &[number]) => {
                    let unknown = || Refusal(format!("capability {number}"));
                    interface.capabilities.push(Capability::from_u32(number).ok_or_else(unknown)?);
                }
                (Op::Extension, name) => interface.extensions.push(ir::literal_string(name).0),
                (Op::ExecutionMode | Op::ExecutionModeId, [entry, mode, rest @ ..])
                    if Id(*entry) == interface.entry =>
                {
                    let unknown = || Refusal(format!("execution mode {mode}"));
                    let mode = ExecutionMode::from_u32(*mode).ok_or_else(unknown)?;
                    interface.modes.push(mode);
                    interface.mode_operands.push(rest.to_vec());
                    match (mode, rest) {
                        (ExecutionMode::LocalSize, &[x, y, z]) => interface.workgroup_size = [x, y, z],
                        (ExecutionMode::SignedZeroInfNanPreserve, &[width]) => interface.preserved_widths.push(width),
                        (ExecutionMode::LocalSizeId, &[x, y, z]) => {
                            interface.workgroup_size = [self.size(x)?, self.size(y)?, self.size(z)?];
                        }
                        _ => {}
                    }
                }
                // This constant follows the modes, and overrides them.
                (Op::ConstantComposite | Op::SpecConstantComposite, &[x, y, z])
                | (Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT, &[x @ y @ z])
                    if has_workgroups
                        && self.decoration((inst.result, None), Decoration::BuiltIn)
                            == Some(BuiltIn::WorkgroupSize as u32) =>
                {
                    interface.workgroup_size = [self.size(x)?, self.size(y)?, self.size(z)?];
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn add_variables(&self, interface: &mut Interface, listed: &[u32]) -> Result<()> {
        use StorageClass::*;
        let (compared, types, mut push_constants) =
            (self.usage.compared(), TypeInstructions::new(self.globals), Vec::new());
        let allows_blocks = interface.capabilities.contains(&Capability::WorkgroupMemoryExplicitLayoutKHR);
        let mut aliased_bytes = 0;
        for inst in self.globals {
            let (class, data) = match (inst.op, inst.operands) {
                (Op::Variable, &[class, ..]) => (class, types.pointee(inst.ty)),
                (Op::UntypedVariableKHR, &[class, data, ..]) => (class, Some(Id(data))),
                // A heap of descriptors has no type, and is no part of a layout.
                _ => continue,
            };
            let (variable, used) = (inst.result, self.usage.used.contains(&inst.result));
            let pointee = data.ok_or_else(|| Refusal::of_form(inst.op)).and_then(|data| self.declarations.ty(data));
            // Memory counts at its std430 size, the most that a driver may give it.
            // Opaque types, such as cooperative matrices, have no size to count.
            let bytes = || pointee.clone().and_then(Layout::of).map_or(0, |layout| std430(&layout.ty).0);
            let is_listed = || listed.contains(&variable.0);
            let is_own = || is_listed() || (used && interface.version < Version::V1_4);
            match StorageClass::from_u32(class) {
                Some(UniformConstant) if self.has((variable, None), Decoration::BuiltIn) => {}
                Some(class @ (Uniform | StorageBuffer | UniformConstant)) => {
                    let is_heap = inst.op != Op::Variable && class == UniformConstant;
                    let typed = if is_heap { Err(Refusal("untyped pointers to descriptors".into())) } else { pointee };
                    let shape = data.and_then(|data| types.describe(self.declarations, variable, class, data));
                    interface.descriptors.push(self.descriptor(
                        variable,
                        class,
                        typed,
                        shape,
                        compared.contains(&variable),
                    ));
                }
                Some(PushConstant) => push_constants.push((used, Layout::of(pointee?)?)),
                Some(Workgroup) if allows_blocks && pointee.as_ref().is_ok_and(|ty| ty.is_block) => {
                    interface.has_workgroup_blocks |= is_own();
                    let bytes = if used { pointee?.bytes } else { 0 };
                    if self.has((variable, None), Decoration::Aliased) {
                        aliased_bytes = bytes.max(aliased_bytes);
                    } else {
                        interface.workgroup_bytes = interface.workgroup_bytes.saturating_add(bytes);
                    }
                }
                Some(Workgroup) if used => {
                    interface.workgroup_bytes = interface.workgroup_bytes.saturating_add(bytes())
                }
                // The second source of a blend reaches no target, since nothing is blended.
                Some(Output) if self.decoration((variable, None), Decoration::Index) == Some(1) => {}
                Some(class @ (Input | Output)) if is_listed() => {
                    self.add_stage_variable(interface, variable, class, pointee?)?;
                }
                Some(TaskPayloadWorkgroupEXT) if is_own() => {
                    (interface.task_payload_bytes, interface.payload) = (bytes(), Some(pointee.cloned()));
                    interface.payload_variable = Some(variable);
                }
                Some(IncomingRayPayloadKHR | IncomingCallableDataKHR) if is_own() => {
                    interface.payload = Some(pointee.cloned());
                }
                Some(HitAttributeKHR) if is_own() => {
                    interface.hit_attribute_bytes = interface.hit_attribute_bytes.max(bytes());
                }
                _ => {}
            }
        }
        interface.workgroup_bytes = interface.workgroup_bytes.saturating_add(aliased_bytes);
        // Each entry point may have a block of its own.
        let largest = push_constants.into_iter().max_by_key(|(used, layout)| (*used, layout.size(0)));
        interface.push_constants = largest.map(|(_, layout)| layout);
        let count: u64 = interface.descriptors.iter().map(|each| u64::from(each.array_length.unwrap_or(1))).sum();
        if count > MAX_DESCRIPTORS.into() {
            return Err(Refusal(format!("more than {MAX_DESCRIPTORS} descriptors")));
        }
        // Ids break ties, because variants reorder declarations.
        interface.descriptors.sort_by_key(|each| (each.set, each.binding, each.variable));
        interface.inputs.sort_by_key(|each| (each.location, each.component, each.variable));
        interface.outputs.sort_by_key(|each| (each.location, each.component, each.variable));
        interface.input_variables.sort_by_key(|each| each.variable);
        interface.output_variables.sort_by_key(|each| each.variable);
        Ok(())
    }

    fn descriptor(
        &self,
        variable: Id,
        class: StorageClass,
        pointee: Result<&Arc<Type>>,
        shape: Option<(DescriptorKind, Option<u32>)>,
        compares_depth: bool,
    ) -> Descriptor {
        let resource = pointee.and_then(|mut ty| {
            while let Shape::Array { element, .. } = &ty.shape {
                ty = element;
            }
            self.resource(class, ty, compares_depth)
        });
        let decoration = |decoration| self.decoration((variable, None), decoration);
        Descriptor {
            variable,
            set: decoration(Decoration::DescriptorSet).unwrap_or(0),
            binding: decoration(Decoration::Binding).unwrap_or(Descriptor::UNBOUND.saturating_add(variable.0)),
            array_length: shape.and_then(|(_, length)| length),
            kind: shape.map(|(kind, _)| kind),
            used: self.usage.used.contains(&variable),
            compares_depth,
            resource: resource.unwrap_or_else(|Refusal(feature)| Resource::Unsupported(feature)),
        }
    }

    fn resource(&self, class: StorageClass, ty: &Arc<Type>, compares_depth: bool) -> Result<Resource> {
        if class != StorageClass::UniformConstant {
            let layout = Layout::of(ty)?;
            let storage = class == StorageClass::StorageBuffer || self.has((ty.id, None), Decoration::BufferBlock);
            return Ok(if storage { Resource::StorageBuffer(layout) } else { Resource::UniformBuffer(layout) });
        }
        match &ty.shape {
            Shape::Sampler => Ok(Resource::Sampler),
            Shape::Image(declared) => Ok(Resource::Image(image(declared, compares_depth)?)),
            Shape::SampledImage(declared) => Ok(Resource::SampledImage(image(declared, compares_depth)?)),
            _ => Err(Refusal("a uniform outside a block".into())),
        }
    }

    fn size(&self, constant: u32) -> Result<u32> {
        self.declarations.number(Id(constant))
    }

    pub(super) fn decoration(&self, (id, member): Target, decoration: Decoration) -> Option<u32> {
        self.declarations.decorations.get(id, member, decoration)
    }

    pub(super) fn has(&self, target: Target, decoration: Decoration) -> bool {
        self.decoration(target, decoration).is_some()
    }
}

pub(super) fn scalar(ty: &Type) -> Result<Scalar> {
    Scalar::of(ty).ok_or_else(|| Refusal(format!("the type {} in the interface", ty.id)))
}

fn image(declared: &DeclaredImage, compares_depth: bool) -> Result<ImageType> {
    let DeclaredImage { ref texel, dim, arrayed, multisampled, unsampled, format: stated } = *declared;
    let format = if compares_depth { Some(Format::DEPTH) } else { Format::declared(stated, scalar(texel)?.number) };
    let format = format.ok_or_else(|| Refusal(format!("the image format {stated:?}")))?;
    let (storage, states_format) = (unsampled && dim != Dim::DimSubpassData, stated != spirv::ImageFormat::Unknown);
    Ok(ImageType { dim, arrayed, multisampled, storage, format, states_format })
}
