//! Builds an [`Interface`] from a module's declarations.

use std::cell::Cell;

use ir::binary::RawInstruction;
use ir::{Id, Op, Version};
use spirv::{BuiltIn, Capability, Decoration, Dim, ExecutionMode, ExecutionModel, ImageFormat, StorageClass};

use super::InterfaceError::{Invalid, Unsupported};
use super::declarations::{Declarations, Target};
use super::{
    Descriptor, Format, ImageType, Interface, InterfaceError, Layout, MAX_DESCRIPTORS, MAX_LOCATIONS, Number, Resource,
    Scalar, StageComponent,
};

type Result<T> = std::result::Result<T, InterfaceError>;

/// The specification's limit on the nesting of structs.
const MAX_DEPTH: u32 = 255;
/// Types that share members expand exponentially, so the expansion is bounded too.
const MAX_TYPE_NODES: u32 = 1 << 20;

pub(super) fn interface(words: &[u32]) -> Result<Interface> {
    let (header, instructions) = ir::binary::parse(words).map_err(|error| Invalid(error.to_string()))?;
    let instructions =
        instructions.collect::<std::result::Result<_, _>>().map_err(|error| Invalid(error.to_string()))?;
    let reflector = Reflector { module: Declarations::new(instructions), nodes: Cell::new(0) };
    let (mut interface, listed) = reflector.entry_point(header.version)?;
    reflector.add_module_settings(&mut interface)?;
    reflector.add_variables(&mut interface, listed)?;
    Ok(interface)
}

struct Reflector<'a> {
    module: Declarations<'a>,
    nodes: Cell<u32>,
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
        let entries = self.module.globals.iter().filter_map(|inst| match (inst.op, inst.operands) {
            (Op::EntryPoint, [model, entry, rest @ ..]) => Some((ExecutionModel::from_u32(*model)?, Id(*entry), rest)),
            _ => None,
        });
        let (stage, entry, rest) = entries
            .min_by_key(|(stage, ..)| !matches!(stage, GLCompute | Fragment | Vertex))
            .ok_or_else(|| Unsupported("a module without an entry point".into()))?;
        let (entry_name, name_words) = ir::literal_string(rest);
        let interface = Interface {
            version,
            stage,
            entry,
            entry_name,
            modes: Vec::new(),
            workgroup_size: [1; 3],
            workgroup_bytes: 0,
            capabilities: Vec::new(),
            extensions: Vec::new(),
            descriptors: Vec::new(),
            push_constants: None,
            inputs: Vec::new(),
            outputs: Vec::new(),
            built_in_inputs: Vec::new(),
            built_in_outputs: Vec::new(),
        };
        Ok((interface, &rest[name_words..]))
    }

    fn add_module_settings(&self, interface: &mut Interface) -> Result<()> {
        for inst in &self.module.globals {
            match (inst.op, inst.operands) {
                (Op::Capability, &[number]) => {
                    let unknown = || Unsupported(format!("capability {number}"));
                    interface.capabilities.push(Capability::from_u32(number).ok_or_else(unknown)?);
                }
                (Op::Extension, name) => interface.extensions.push(ir::literal_string(name).0),
                (Op::ExecutionMode | Op::ExecutionModeId, [entry, mode, rest @ ..])
                    if Id(*entry) == interface.entry =>
                {
                    let unknown = || Unsupported(format!("execution mode {mode}"));
                    let mode = ExecutionMode::from_u32(*mode).ok_or_else(unknown)?;
                    interface.modes.push(mode);
                    match (mode, rest) {
                        (ExecutionMode::LocalSize, &[x, y, z]) => interface.workgroup_size = [x, y, z],
                        (ExecutionMode::LocalSizeId, &[x, y, z]) => {
                            interface.workgroup_size = [self.size(x)?, self.size(y)?, self.size(z)?];
                        }
                        _ => {}
                    }
                }
                // This constant follows the modes, and overrides them.
                (Op::ConstantComposite | Op::SpecConstantComposite, &[x, y, z])
                    if interface.stage == ExecutionModel::GLCompute
                        && self.built_in((inst.result, None)) == Some(BuiltIn::WorkgroupSize) =>
                {
                    interface.workgroup_size = [self.size(x)?, self.size(y)?, self.size(z)?];
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn add_variables(&self, interface: &mut Interface, listed: &[u32]) -> Result<()> {
        let (compared, mut push_constants) = (self.module.compared(), Vec::new());
        for inst in &self.module.globals {
            let class = match (inst.op, inst.operands) {
                (Op::Variable, [class, ..]) => StorageClass::from_u32(*class),
                (Op::UntypedVariableKHR, _) => return Err(Unsupported("untyped pointers".into())),
                _ => continue,
            };
            let (variable, used) = (inst.result, self.module.used.contains(&inst.result));
            let pointee = match self.module.definition(inst.ty)? {
                RawInstruction { op: Op::TypePointer, operands: [_, pointee], .. } => Id(*pointee),
                _ => return Err(Invalid(format!("the type of variable {variable} is not a pointer"))),
            };
            match class {
                Some(class @ (StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::UniformConstant)) => {
                    interface.descriptors.push(self.descriptor(
                        variable,
                        class,
                        pointee,
                        compared.contains(&variable),
                    )?);
                }
                Some(StorageClass::PushConstant) => {
                    push_constants.push((used, self.layout(pointee, (variable, None), 0)?))
                }
                Some(StorageClass::Workgroup) if used => {
                    // Opaque types, such as cooperative matrices, have no size to count.
                    let bytes = self.layout(pointee, (variable, None), 0).map_or(0, |layout| layout.std430().0);
                    interface.workgroup_bytes = interface.workgroup_bytes.saturating_add(bytes);
                }
                Some(StorageClass::Input) if listed.contains(&variable.0) => {
                    self.stage_variable(variable, pointee, &mut interface.inputs, &mut interface.built_in_inputs)?;
                }
                // The second source of a blend reaches no target, since nothing is blended.
                Some(StorageClass::Output)
                    if self.module.decoration((variable, None), Decoration::Index) == Some(1) => {}
                Some(StorageClass::Output) if listed.contains(&variable.0) => {
                    self.stage_variable(variable, pointee, &mut interface.outputs, &mut interface.built_in_outputs)?;
                }
                _ => {}
            }
        }
        // Each entry point may have a block of its own.
        let largest = push_constants.into_iter().max_by_key(|(used, layout)| (*used, layout.size(0)));
        interface.push_constants = largest.map(|(_, layout)| layout);
        let count: u64 = interface.descriptors.iter().map(|each| u64::from(each.array_length.unwrap_or(1))).sum();
        if count > MAX_DESCRIPTORS.into() {
            return Err(Unsupported(format!("more than {MAX_DESCRIPTORS} descriptors")));
        }
        // Ids break ties, because variants reorder declarations.
        interface.descriptors.sort_by_key(|each| (each.set, each.binding, each.variable));
        interface.inputs.sort_by_key(|each| (each.location, each.component, each.variable));
        interface.outputs.sort_by_key(|each| (each.location, each.component, each.variable));
        Ok(())
    }

    fn descriptor(&self, variable: Id, class: StorageClass, pointee: Id, compares_depth: bool) -> Result<Descriptor> {
        let (mut ty, mut array_length) = (pointee, None::<u32>);
        loop {
            let (element, length) = match self.expand(ty, 0)? {
                (Op::TypeArray, &[element, length]) => (element, self.size(length)?),
                (Op::TypeRuntimeArray, &[element]) => (element, Descriptor::RUNTIME_LENGTH),
                _ => break,
            };
            (ty, array_length) = (Id(element), Some(array_length.unwrap_or(1).saturating_mul(length)));
        }
        let resource = match self.resource(class, ty, compares_depth) {
            Err(Unsupported(feature)) => Resource::Unsupported(feature),
            other => other?,
        };
        let decoration = |decoration| self.module.decoration((variable, None), decoration);
        Ok(Descriptor {
            variable,
            set: decoration(Decoration::DescriptorSet).unwrap_or(0),
            binding: decoration(Decoration::Binding).unwrap_or(Descriptor::UNBOUND.saturating_add(variable.0)),
            array_length,
            used: self.module.used.contains(&variable),
            compares_depth,
            resource,
        })
    }

    fn resource(&self, class: StorageClass, ty: Id, compares_depth: bool) -> Result<Resource> {
        if class != StorageClass::UniformConstant {
            let layout = self.layout(ty, (ty, None), 0)?;
            let storage = class == StorageClass::StorageBuffer || self.has((ty, None), Decoration::BufferBlock);
            return Ok(if storage { Resource::StorageBuffer(layout) } else { Resource::UniformBuffer(layout) });
        }
        match self.expand(ty, 0)? {
            (Op::TypeSampler, _) => Ok(Resource::Sampler),
            (Op::TypeImage, _) => Ok(Resource::Image(self.image(ty, compares_depth)?)),
            (Op::TypeSampledImage, &[image]) => Ok(Resource::SampledImage(self.image(Id(image), compares_depth)?)),
            (op, _) => Err(Unsupported(format!("a uniform of type {op}"))),
        }
    }

    fn image(&self, ty: Id, compares_depth: bool) -> Result<ImageType> {
        let malformed = || Invalid(format!("{ty} is not a well-formed image type"));
        let (Op::TypeImage, &[texel, dim, _, arrayed, multisampled, sampled, format, ..]) = self.expand(ty, 0)? else {
            return Err(malformed());
        };
        let (dim, declared) = Dim::from_u32(dim).zip(ImageFormat::from_u32(format)).ok_or_else(malformed)?;
        let format = match compares_depth {
            true => Some(Format::DEPTH),
            false => Format::declared(declared, self.scalar(Id(texel))?.number),
        };
        Ok(ImageType {
            dim,
            arrayed: arrayed != 0,
            multisampled: multisampled != 0,
            storage: sampled == 2 && dim != Dim::DimSubpassData,
            format: format.ok_or_else(|| Unsupported(format!("the image format {declared:?}")))?,
        })
    }

    /// `member` is the nearest struct member around the type, which says how matrices lie. Where decorations are
    /// missing, the layout is packed.
    fn layout(&self, ty: Id, member: Target, depth: u32) -> Result<Layout> {
        let array = |element, stride, length| Layout::Array { element: Box::new(element), stride, length };
        let packed = |layout: &Layout| u32::try_from(layout.size(0)).unwrap_or(u32::MAX);
        Ok(match self.expand(ty, depth)? {
            (Op::TypeVector, &[component, count]) => {
                let scalar = self.scalar(Id(component))?;
                array(Layout::Scalar(scalar), scalar.bits / 8, Some(count))
            }
            (Op::TypeMatrix, &[column, count]) => {
                let mut column = self.layout(Id(column), member, depth + 1)?;
                let mut stride = self.module.decoration(member, Decoration::MatrixStride).unwrap_or(packed(&column));
                if let Layout::Array { stride: row_stride, .. } = &mut column
                    && self.has(member, Decoration::RowMajor)
                {
                    std::mem::swap(row_stride, &mut stride);
                }
                array(column, stride, Some(count))
            }
            (Op::TypeArray | Op::TypeRuntimeArray, [element, length @ ..]) => {
                let element = self.layout(Id(*element), member, depth + 1)?;
                let stride = self.module.decoration((ty, None), Decoration::ArrayStride).unwrap_or(packed(&element));
                array(element, stride, length.first().map(|length| self.size(*length)).transpose()?)
            }
            (Op::TypeStruct, types) => {
                let (mut members, mut end) = (Vec::new(), 0);
                for (index, member_type) in (0..).zip(types) {
                    let layout = self.layout(Id(*member_type), (ty, Some(index)), depth + 1)?;
                    let offset = self.module.decoration((ty, Some(index)), Decoration::Offset).unwrap_or(end);
                    end = offset.saturating_add(packed(&layout));
                    members.push((offset, layout));
                }
                Layout::Struct(members)
            }
            _ => Layout::Scalar(self.scalar(ty)?),
        })
    }

    fn scalar(&self, ty: Id) -> Result<Scalar> {
        let (number, bits) = match self.expand(ty, 0)? {
            (Op::TypeFloat, &[bits @ (16 | 32 | 64)]) => (Number::Float, bits),
            (Op::TypeInt, &[bits @ (8 | 16 | 32 | 64), 0]) => (Number::Unsigned, bits),
            (Op::TypeInt, &[bits @ (8 | 16 | 32 | 64), _]) => (Number::Signed, bits),
            (Op::TypeBool, _) => (Number::Unsigned, 32),
            (Op::TypePointer, _) => (Number::Address, 64),
            (op, _) => return Err(Unsupported(format!("{op} {ty} in the interface"))),
        };
        Ok(Scalar { number, bits })
    }

    fn stage_variable(
        &self,
        variable: Id,
        ty: Id,
        components: &mut Vec<StageComponent>,
        built_ins: &mut Vec<BuiltIn>,
    ) -> Result<()> {
        let mut block = ty;
        while let (Op::TypeArray, &[element, _]) = self.expand(block, 0)? {
            block = Id(element);
        }
        let members = match self.expand(block, 0)? {
            (Op::TypeStruct, members) => members.len() as u32,
            _ => 0,
        };
        let targets = [(variable, None)].into_iter().chain((0..members).map(|member| (block, Some(member))));
        let before = built_ins.len();
        built_ins.extend(targets.filter_map(|target| self.built_in(target)));
        if built_ins.len() > before {
            return Ok(());
        }
        let mut cursor = Cursor { variable, index: 0, location: 0, component: 0, flat: false };
        self.move_cursor(&mut cursor, (variable, None));
        self.assign_locations(ty, &mut cursor, components, 0)
    }

    fn move_cursor(&self, cursor: &mut Cursor, target: Target) {
        cursor.location = self.module.decoration(target, Decoration::Location).unwrap_or(cursor.location);
        cursor.component = self.module.decoration(target, Decoration::Component).unwrap_or(0);
        cursor.flat |= self.has(target, Decoration::Flat);
    }

    fn assign_locations(&self, ty: Id, cursor: &mut Cursor, out: &mut Vec<StageComponent>, depth: u32) -> Result<()> {
        let (scalar, count) = match self.expand(ty, depth)? {
            (op @ (Op::TypeArray | Op::TypeMatrix), &[element, length]) => {
                let length = if op == Op::TypeArray { self.size(length)? } else { length };
                return (0..length).try_for_each(|_| self.assign_locations(Id(element), cursor, out, depth + 1));
            }
            (Op::TypeStruct, members) => {
                let flat = cursor.flat;
                for (index, member) in (0..).zip(members) {
                    self.move_cursor(cursor, (ty, Some(index)));
                    self.assign_locations(Id(*member), cursor, out, depth + 1)?;
                    cursor.flat = flat;
                }
                return Ok(());
            }
            (Op::TypeVector, &[component, count @ 1..=4]) => (self.scalar(Id(component))?, count),
            _ => (self.scalar(ty)?, 1),
        };
        let Cursor { variable, location: first, flat, .. } = *cursor;
        for position in (0..count).map(|index| cursor.component.min(3) + index * scalar.bits.div_ceil(32)) {
            let (location, component) = (first.saturating_add(position / 4), position % 4);
            if location >= MAX_LOCATIONS {
                return Err(Unsupported(format!("locations from {MAX_LOCATIONS} up")));
            }
            out.push(StageComponent { variable, index: cursor.index, location, component, scalar, flat });
            (cursor.index, cursor.location) = (cursor.index + 1, location + 1);
        }
        Ok(())
    }

    /// The definition of a type, which counts against the limits.
    fn expand(&self, ty: Id, depth: u32) -> Result<(Op, &'a [u32])> {
        self.nodes.set(self.nodes.get().saturating_add(1));
        if depth > MAX_DEPTH || self.nodes.get() > MAX_TYPE_NODES {
            return Err(Unsupported(format!("types over {MAX_DEPTH} deep or of over {MAX_TYPE_NODES} parts")));
        }
        self.module.definition(ty).map(|inst| (inst.op, inst.operands))
    }

    fn size(&self, constant: u32) -> Result<u32> {
        let id = Id(constant);
        self.module.constant(id).ok_or_else(|| Unsupported(format!("the expression {id} as a size")))
    }

    fn has(&self, target: Target, decoration: Decoration) -> bool {
        self.module.decoration(target, decoration).is_some()
    }

    fn built_in(&self, target: Target) -> Option<BuiltIn> {
        BuiltIn::from_u32(self.module.decoration(target, Decoration::BuiltIn)?)
    }
}
