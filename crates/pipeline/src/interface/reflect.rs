//! Builds an [`Interface`] from a module's declarations.

use std::sync::Arc;

use ir::binary::RawInstruction;
use ir::{Id, Op, Version};
use spirv::{BuiltIn, Capability, Decoration, Dim, ExecutionMode, ExecutionModel, StorageClass};

use super::usage::Usage;
use super::{Descriptor, Format, ImageType, Interface, MAX_DESCRIPTORS, MAX_LOCATIONS, Resource, StageComponent};
use crate::declarations::{Declarations, Refusal, Result};
use crate::layout::std430;
use crate::types::{DeclaredImage, Shape, Type};
use crate::{Layout, Scalar};

const MAX_STAGE_PARTS: u32 = 1 << 20;

/// What a decoration is on: an id, or a member of a struct type.
type Target = (Id, Option<u32>);

impl Interface {
    pub(crate) fn new(
        version: Version,
        globals: &[RawInstruction],
        code: &[RawInstruction],
        declarations: &Declarations,
    ) -> Result<Interface> {
        let reflector = Reflector { globals, declarations, usage: Usage::new(globals, code, declarations) };
        let (mut interface, listed) = reflector.entry_point(version)?;
        reflector.add_module_settings(&mut interface)?;
        reflector.add_variables(&mut interface, listed)?;
        Ok(interface)
    }
}

struct Reflector<'a> {
    globals: &'a [RawInstruction<'a>],
    declarations: &'a Declarations,
    usage: Usage,
}

/// Where the next scalar of a stage variable goes.
#[derive(Clone, Copy)]
struct Cursor {
    variable: Id,
    index: u32,
    location: u32,
    component: u32,
    flat: bool,
}

impl<'a> Reflector<'a> {
    /// An interface with only its entry point filled in, and the variables that the entry point lists.
    fn entry_point(&self, version: Version) -> Result<(Interface, &'a [u32])> {
        use ExecutionModel::{Fragment, GLCompute, Vertex};
        let entries = self.globals.iter().filter_map(|inst| match (inst.op, inst.operands) {
            (Op::EntryPoint, [model, entry, rest @ ..]) => Some((ExecutionModel::from_u32(*model)?, Id(*entry), rest)),
            _ => None,
        });
        let (stage, entry, rest) = entries
            .min_by_key(|(stage, ..)| !matches!(stage, GLCompute | Fragment | Vertex))
            .ok_or_else(|| Refusal("a module without an entry point".into()))?;
        let (entry_name, name_words) = ir::literal_string(rest);
        let interface = Interface {
            version,
            stage,
            entry,
            entry_name,
            modes: Vec::new(),
            preserved_widths: Vec::new(),
            workgroup_size: [1; 3],
            workgroup_bytes: 0,
            capabilities: Vec::new(),
            extensions: Vec::new(),
            descriptors: Vec::new(),
            push_constants: None,
            may_be_relaxed: self.usage.may_be_relaxed.clone(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            built_in_inputs: Vec::new(),
            built_in_outputs: Vec::new(),
        };
        Ok((interface, &rest[name_words..]))
    }

    fn add_module_settings(&self, interface: &mut Interface) -> Result<()> {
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
                    if interface.stage == ExecutionModel::GLCompute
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
        let (compared, mut push_constants) = (self.usage.compared(), Vec::new());
        for inst in self.globals {
            let class = match (inst.op, inst.operands) {
                (Op::Variable, [class, ..]) => StorageClass::from_u32(*class),
                (Op::UntypedVariableKHR, _) => return Err(Refusal("untyped pointers".into())),
                _ => continue,
            };
            let (variable, used) = (inst.result, self.usage.used.contains(&inst.result));
            let pointee = self
                .declarations
                .ty(inst.ty)
                .and_then(|ty| ty.pointer().map(|(_, pointee)| pointee).ok_or_else(|| Refusal::of_form(Op::Variable)));
            match class {
                Some(class @ (StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::UniformConstant)) => {
                    interface.descriptors.push(self.descriptor(variable, class, pointee, compared.contains(&variable)));
                }
                Some(StorageClass::PushConstant) => push_constants.push((used, Layout::of(pointee?)?)),
                Some(StorageClass::Workgroup) if used => {
                    // Opaque types, such as cooperative matrices, have no size to count.
                    let bytes = pointee.and_then(Layout::of).map_or(0, |layout| std430(&layout.ty).0);
                    interface.workgroup_bytes = interface.workgroup_bytes.saturating_add(bytes);
                }
                Some(StorageClass::Input) if listed.contains(&variable.0) => {
                    self.stage_variable(variable, pointee?, &mut interface.inputs, &mut interface.built_in_inputs)?;
                }
                // The second source of a blend reaches no target, since nothing is blended.
                Some(StorageClass::Output) if self.decoration((variable, None), Decoration::Index) == Some(1) => {}
                Some(StorageClass::Output) if listed.contains(&variable.0) => {
                    self.stage_variable(variable, pointee?, &mut interface.outputs, &mut interface.built_in_outputs)?;
                }
                _ => {}
            }
        }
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
        Ok(())
    }

    fn descriptor(
        &self,
        variable: Id,
        class: StorageClass,
        pointee: Result<&Arc<Type>>,
        compares_depth: bool,
    ) -> Descriptor {
        let mut array_length = None::<u32>;
        let resource = pointee.and_then(|mut ty| {
            while let Shape::Array { element, count, .. } = &ty.shape {
                let length = count.unwrap_or(Descriptor::RUNTIME_LENGTH);
                (ty, array_length) = (element, Some(array_length.unwrap_or(1).saturating_mul(length)));
            }
            self.resource(class, ty, compares_depth)
        });
        let decoration = |decoration| self.decoration((variable, None), decoration);
        Descriptor {
            variable,
            set: decoration(Decoration::DescriptorSet).unwrap_or(0),
            binding: decoration(Decoration::Binding).unwrap_or(Descriptor::UNBOUND.saturating_add(variable.0)),
            array_length,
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

    fn stage_variable(
        &self,
        variable: Id,
        ty: &Arc<Type>,
        components: &mut Vec<StageComponent>,
        built_ins: &mut Vec<BuiltIn>,
    ) -> Result<()> {
        let of_members = ty.innermost().members().iter().filter_map(|member| member.built_in);
        let numbers: Vec<u32> =
            self.decoration((variable, None), Decoration::BuiltIn).into_iter().chain(of_members).collect();
        // One that is newer than our tables is left out here, and refused by whatever would have to supply it.
        built_ins.extend(numbers.iter().copied().filter_map(BuiltIn::from_u32));
        if !numbers.is_empty() {
            return Ok(());
        }
        let mut cursor = Cursor { variable, index: 0, location: 0, component: 0, flat: false };
        self.move_cursor(&mut cursor, (variable, None));
        self.assign_locations(&Layout::of(ty)?.ty, &mut cursor, components)
    }

    fn move_cursor(&self, cursor: &mut Cursor, target: Target) {
        cursor.location = self.decoration(target, Decoration::Location).unwrap_or(cursor.location);
        cursor.component = self.decoration(target, Decoration::Component).unwrap_or(0);
        cursor.flat |= self.has(target, Decoration::Flat);
    }

    fn assign_locations(&self, ty: &Type, cursor: &mut Cursor, out: &mut Vec<StageComponent>) -> Result<()> {
        let (scalar, count) = match &ty.shape {
            _ if ty.cells == 0 => return Ok(()),
            _ if ty.nodes > MAX_STAGE_PARTS => {
                return Err(Refusal(format!("an input or output of over {MAX_STAGE_PARTS} parts")));
            }
            Shape::Array { element, count: Some(length), .. } | Shape::Matrix(element, length) => {
                return (0..*length).try_for_each(|_| self.assign_locations(element, cursor, out));
            }
            Shape::Struct(members) => {
                let flat = cursor.flat;
                for (index, member) in (0..).zip(members) {
                    self.move_cursor(cursor, (ty.id, Some(index)));
                    self.assign_locations(&member.layout.ty, cursor, out)?;
                    cursor.flat = flat;
                }
                return Ok(());
            }
            Shape::Vector(component, count @ ..=4) => (scalar(component)?, *count),
            _ => (scalar(ty)?, 1),
        };
        let Cursor { variable, location: first, flat, .. } = *cursor;
        for position in (0..count).map(|index| cursor.component.min(3) + index * scalar.bits.div_ceil(32)) {
            let (location, component) = (first.saturating_add(position / 4), position % 4);
            if location >= MAX_LOCATIONS {
                return Err(Refusal(format!("locations from {MAX_LOCATIONS} up")));
            }
            out.push(StageComponent { variable, index: cursor.index, location, component, scalar, flat });
            (cursor.index, cursor.location) = (cursor.index + 1, location + 1);
        }
        Ok(())
    }

    fn size(&self, constant: u32) -> Result<u32> {
        self.declarations.number(Id(constant))
    }

    fn decoration(&self, (id, member): Target, decoration: Decoration) -> Option<u32> {
        self.declarations.decorations.get(id, member, decoration)
    }

    fn has(&self, target: Target, decoration: Decoration) -> bool {
        self.decoration(target, decoration).is_some()
    }
}

fn scalar(ty: &Type) -> Result<Scalar> {
    Scalar::of(ty).ok_or_else(|| Refusal(format!("the type {} in the interface", ty.id)))
}

fn image(declared: &DeclaredImage, compares_depth: bool) -> Result<ImageType> {
    let DeclaredImage { ref texel, dim, arrayed, multisampled, unsampled, format: stated } = *declared;
    let format = if compares_depth { Some(Format::DEPTH) } else { Format::declared(stated, scalar(texel)?.number) };
    let format = format.ok_or_else(|| Refusal(format!("the image format {stated:?}")))?;
    Ok(ImageType { dim, arrayed, multisampled, storage: unsampled && dim != Dim::DimSubpassData, format })
}
