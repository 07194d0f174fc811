//! Type declarations, and the limits on globals.

use super::shape::{ANY, FLOAT, INT, NUMERIC};
use super::{Error, Site, Verdict, Verifier};
use crate::text::NumberType;
use crate::{Contains, Id, Module, Op, Type, Version};
use rustc_hash::FxHashMap;
use spirv::Capability::{self, *};
use spirv::{Decoration, Dim};

const MAX_MEMBERS: usize = 16_383;
const MAX_PARAMETERS: usize = 255;
const MAX_STRUCT_DEPTH: u32 = 255;
const MAX_GLOBAL_VARIABLES: usize = 65_535;

const STORAGE_8_BIT: [Capability; 3] =
    [StorageBuffer8BitAccess, StoragePushConstant8, WorkgroupMemoryExplicitLayout8BitAccessKHR];
const STORAGE_16_BIT: [Capability; 4] = [
    StorageBuffer16BitAccess,
    StoragePushConstant16,
    StorageInputOutput16,
    WorkgroupMemoryExplicitLayout16BitAccessKHR,
];

fn has_any(module: &Module, capabilities: &[Capability]) -> bool {
    capabilities.iter().any(|&capability| module.has_capability(capability))
}

/// The narrow types that a shader may declare only thanks to a storage capability.
pub(super) fn storage_only(module: &Module) -> Contains {
    let mut narrow = Contains::empty();
    if module.has_capability(Shader) {
        narrow.set(Contains::INT8, has_any(module, &STORAGE_8_BIT) && !module.has_capability(Int8));
        if has_any(module, &STORAGE_16_BIT) {
            narrow.set(Contains::INT16, !module.has_capability(Int16));
            narrow.set(Contains::FLOAT16, !module.has_capability(Float16));
        }
    }
    narrow
}

impl Site<'_> {
    pub fn is_storage_only(&self, ty: Id) -> bool {
        !self.verifier.storage_only.is_empty() && self.module.type_contains(ty, self.verifier.storage_only)
    }

    pub fn check_storage_only_operands(&self) -> Verdict {
        let may_use = matches!(self.op, Op::CopyObject | Op::Store | Op::FConvert | Op::UConvert | Op::SConvert);
        for (_, id) in self.module.id_operands(self.inst).filter(|_| !may_use) {
            let is_narrow = self.module.value_type(id).is_some_and(|ty| self.is_storage_only(ty));
            require!(!is_narrow, "{id} has an 8- or 16-bit type that the module may only store and convert");
        }
        Ok(())
    }

    pub fn check_type(&self) -> Verdict {
        let module = self.module;
        let result = module.result(self.inst).unwrap_or_default();
        let may_repeat = !self.op.is_type()
            || matches!(self.op, Op::TypeArray | Op::TypeRuntimeArray | Op::TypeStruct | Op::TypePointer)
            || self.op == Op::TypeUntypedPointerKHR;
        if !may_repeat && let Some(first) = module.find_type(self.op, module.operands(self.inst)) {
            require!(first == result, "it declares the same type as {first}");
        }
        match self.op {
            Op::TypeInt => self.check_int_type()?,
            Op::TypeFloat => self.check_float_type()?,
            Op::TypeVector => {
                let [component, Id(count)] = self.operands()?;
                let is_scalar = self.shape(component).is(ANY.scalar()) || self.has(MaskedGatherScatterINTEL);
                require!(is_scalar, "the component type must be a scalar type");
                let is_allowed = match count {
                    0 => false,
                    2..=4 => true,
                    8 | 16 if self.has(Vector16) => true,
                    _ => self.has(LongVectorEXT) || self.has(VectorAnyINTEL),
                };
                require!(is_allowed, "the capabilities allow no vector of {count} components");
            }
            Op::TypeMatrix => {
                let [column, Id(count)] = self.operands()?;
                require!(self.shape(column).is(FLOAT.vector()), "the column type must be {}", FLOAT.vector());
                require!((2..=4).contains(&count), "a matrix has 2, 3 or 4 columns");
            }
            Op::TypeArray => {
                let [element, length] = self.operands()?;
                self.data_type(element)?;
                self.constant(length)?;
                self.value(length, INT.scalar())?;
                require!(self.integer(length).is_none_or(|length| length > 0), "the length must be at least 1");
            }
            Op::TypeRuntimeArray => {
                let [element] = self.operands()?;
                self.data_type(element)?;
            }
            Op::TypeStruct => self.check_struct_type(result)?,
            Op::TypePointer => {
                let [_class, pointee] = self.operands()?;
                self.any_type(pointee)?;
                let points_to_code = module.op_of(pointee) == Op::TypeFunction;
                require!(!points_to_code || self.has(FunctionPointersINTEL), "it cannot point to a function");
            }
            Op::TypeFunction => {
                let ([returns], parameters) = self.operands_and_rest()?;
                self.any_type(returns)?;
                require!(module.op_of(returns) != Op::TypeFunction, "a function cannot return a function");
                limit!(parameters.len() <= MAX_PARAMETERS, "it has more than {MAX_PARAMETERS} parameters");
                parameters.iter().try_for_each(|&parameter| self.data_type(parameter))?;
            }
            Op::TypeForwardPointer => {
                let [pointer, Id(class)] = self.operands()?;
                let defined_class = module.operands(self.defined_by(pointer, Op::TypePointer)?).first();
                require!(defined_class == Some(&class), "{pointer} has another storage class");
            }
            Op::TypeImage => {
                let [texel, Id(dim), Id(depth), Id(arrayed), Id(multisampled), Id(sampled), Id(format)] =
                    self.operands()?;
                let is_allowed = self.shape(texel).is(NUMERIC.scalar()) || module.ty(texel) == Type::Void;
                require!(is_allowed, "the sampled type must be void or {}", NUMERIC.scalar());
                let is_in_range = depth <= 2 && arrayed <= 1 && multisampled <= 1 && sampled <= 2;
                require!(is_in_range, "Depth and Sampled go up to 2, and Arrayed and MS up to 1");
                let is_subpass = dim == Dim::DimSubpassData as u32;
                require!(!is_subpass || (sampled, format) == (2, 0), "subpass data has Sampled 2 and no format");
            }
            Op::TypeSampledImage => {
                let [ty] = self.operands()?;
                let image = self.image_type(ty)?;
                require!(image.sampled != 2, "{ty} is a storage image, which cannot be sampled");
                let is_removed = image.dim == Some(Dim::DimBuffer) && module.version() >= Version::V1_6;
                require!(!is_removed, "a buffer image cannot be sampled from SPIR-V 1.6 on");
            }
            _ => {}
        }
        Ok(())
    }

    pub fn any_type(&self, id: Id) -> Verdict {
        require!(self.module.op_of(id).is_type(), "{id} is not a type");
        Ok(())
    }

    fn data_type(&self, id: Id) -> Verdict {
        require!(!matches!(self.module.op_of(id), Op::TypeVoid | Op::TypeFunction), "no value has the type {id}");
        self.any_type(id)
    }

    fn check_int_type(&self) -> Verdict {
        let module = self.module;
        let [Id(width), Id(signedness)] = self.operands()?;
        let is_allowed = match width {
            8 => self.has(Int8) || has_any(module, &STORAGE_8_BIT),
            16 => {
                self.has(Int16)
                    || has_any(module, &STORAGE_16_BIT)
                    || self.verifier.has_extension("SPV_AMD_gpu_shader_int16")
            }
            32 => true,
            64 => self.has(Int64),
            _ => width == 4 && self.has(Int4TypeINTEL),
        };
        require!(is_allowed, "the capabilities allow no {width}-bit integer");
        require!(signedness <= u32::from(!self.has(Kernel)), "the signedness must be 0, or outside a kernel 1");
        Ok(())
    }

    fn check_float_type(&self) -> Verdict {
        let ([Id(width)], encoding) = self.operands_and_rest()?;
        let is_allowed = match (width, encoding.first()) {
            (_, Some(encoding)) => NumberType::encoded(encoding.0).is_none_or(|float| width == float.width().into()),
            (16, None) => {
                has_any(self.module, &[Float16, Float16Buffer])
                    || has_any(self.module, &STORAGE_16_BIT)
                    || self.verifier.has_extension("SPV_AMD_gpu_shader_half_float")
                    || self.verifier.has_extension("SPV_AMD_gpu_shader_half_float_fetch")
            }
            (32, None) => true,
            (64, None) => self.has(Float64),
            _ => false,
        };
        require!(is_allowed, "the capabilities allow no such {width}-bit float");
        Ok(())
    }

    fn check_struct_type(&self, result: Id) -> Verdict {
        let module = self.module;
        limit!(self.ids.len() <= MAX_MEMBERS, "it has more than {MAX_MEMBERS} members");
        self.ids.iter().try_for_each(|&member| self.data_type(member))?;
        if !module.type_contains(result, Contains::BLOCK | Contains::BUILT_IN) {
            return Ok(());
        }
        let is_block =
            [Decoration::Block, Decoration::BufferBlock].iter().any(|&kind| module.has_decoration(result, kind));
        for &member in self.ids.iter().filter(|&&member| module.op_of(member) == Op::TypeStruct) {
            require!(
                !is_block || !module.type_contains(member, Contains::BLOCK),
                "a block cannot hold the block {member}"
            );
            require!(
                !module.type_contains(member, Contains::BUILT_IN),
                "a struct cannot hold the built-ins of {member}"
            );
        }
        let built_ins = module.decorations(result).filter(|found| found.is(Decoration::BuiltIn)).count();
        require!(built_ins == 0 || built_ins >= self.ids.len(), "either all of its members are built-ins, or none is");
        Ok(())
    }
}

impl Verifier<'_> {
    pub fn global_limits(&self) -> Result<(), Error> {
        let module = self.module;
        let (mut depths, mut variables) = (FxHashMap::<Id, u32>::default(), 0);
        for inst in module.globals() {
            match (module.op(inst), module.result(inst)) {
                (Op::TypeStruct, Some(ty)) => {
                    let depth = 1 + module.ids(inst).iter().filter_map(|member| depths.get(member)).max().unwrap_or(&0);
                    self.limit(depth <= MAX_STRUCT_DEPTH, inst, "structs are nested more than 255 deep")?;
                    depths.insert(ty, depth);
                }
                (Op::Variable, _) => {
                    variables += 1;
                    self.limit(variables <= MAX_GLOBAL_VARIABLES, inst, "there are more than 65535 global variables")?;
                }
                _ => {}
            }
        }
        Ok(())
    }
}
