//! Classes of type.

use ir::{Contains, Id, Op, Section, Type, Version};
use rustc_hash::FxHashSet;
use spirv::Capability;

use super::limits::MAX_STRUCT_DEPTH;
use crate::outcome::require;
use crate::{Check, Context, Hazards};

/// What is not a bool, a number, or a composite of those outside any block struct.
const NOT_BASIC: Contains = Contains::NON_DATA
    .union(Contains::OPAQUE)
    .union(Contains::POINTER)
    .union(Contains::RUNTIME_ARRAY)
    .union(Contains::BLOCK);

/// More scalars than this in one new variable may exhaust a driver. It is the most that one
/// `OpConstantComposite` can list, so every variable that real shaders zero by hand is smaller.
const MAX_VARIABLE_SCALARS: u64 = 1 << 16;

/// The most scalars in a type that a pass picks for a new value or variable.
const MAX_HANDY_SCALARS: u64 = 128;

/// What a module must declare to compute with integers of this width. 32 bits, and widths that do not exist, have none.
pub(crate) fn int_capability(width: u32) -> Option<Capability> {
    match width {
        8 => Some(Capability::Int8),
        16 => Some(Capability::Int16),
        64 => Some(Capability::Int64),
        _ => None,
    }
}

/// The same for floats.
pub(crate) fn float_capability(width: u32) -> Option<Capability> {
    match width {
        16 => Some(Capability::Float16),
        64 => Some(Capability::Float64),
        _ => None,
    }
}

impl Context {
    /// A type that values can have.
    pub(crate) fn is_data_type(&self, ty: Id) -> bool {
        self.op_of(ty).is_type() && !self.type_contains(ty, Contains::NON_DATA)
    }

    /// A bool or number, or a vector, matrix, sized array or non-block struct of such.
    #[inline]
    pub(crate) fn is_basic_type(&self, ty: Id) -> bool {
        !self.type_contains(ty, NOT_BASIC)
    }

    /// Whether the type holds 8- or 16-bit scalars that the module may only load, store and convert.
    #[inline]
    pub(crate) fn is_storage_only(&self, ty: Id) -> bool {
        let contains = self.type_summary(ty).contains;
        let small = [
            (Contains::INT8, Capability::Int8),
            (Contains::INT16, Capability::Int16),
            (Contains::FLOAT16, Capability::Float16),
        ];
        small.iter().any(|&(scalar, capability)| contains.contains(scalar) && !self.has_capability(capability))
            && self.has_capability(Capability::Shader)
    }

    /// The same for what the pointers in the type lead to, which `spirv-val` looks at too when memory is copied.
    pub(crate) fn points_to_storage_only(&self, ty: Id) -> bool {
        let (mut pending, mut seen) = (vec![ty], FxHashSet::default());
        while let Some(ty) = pending.pop() {
            if self.is_storage_only(ty) {
                return true;
            }
            if let Some(def) = self.def(ty).filter(|_| self.type_contains(ty, Contains::POINTER) && seen.insert(ty)) {
                pending.extend(self.id_operands(def).map(|(_, part)| part));
            }
        }
        false
    }

    /// Whether the module declares `Addresses`, and yet its pointers are logical.
    pub(crate) fn has_addresses_in_vain(&self) -> bool {
        use spirv::AddressingModel::{Physical32, Physical64};
        let is_physical = |inst| match (self.op(inst), self.operands(inst)) {
            (Op::MemoryModel, [addressing, ..]) => [Physical32 as u32, Physical64 as u32].contains(addressing),
            _ => false,
        };
        self.has_capability(Capability::Addresses) && !self.section(Section::MemoryModel).any(is_physical)
    }

    /// Refuses a type that may not be computed with, nor be in a constant or an ordinary variable.
    pub(crate) fn require_full_support(&self, ty: Id) -> Check {
        require(!self.is_storage_only(ty), "the type has 8- or 16-bit parts that are enabled for storage only")
    }

    /// A basic type of modest size with nothing special about it: passes may make constants,
    /// phis, parameters and composites of it.
    #[inline]
    pub(crate) fn is_handy_type(&self, ty: Id) -> bool {
        let special = Contains::SPEC_LENGTH | Contains::BUILT_IN | Contains::ENCODED_FLOAT | Contains::EMPTY_STRUCT;
        let summary = self.type_summary(ty);
        !summary.contains.intersects(NOT_BASIC | special | Contains::VOLATILE | Contains::RELAXED_PRECISION)
            && summary.scalars <= MAX_HANDY_SCALARS
            && summary.depth <= 8
            && !self.is_storage_only(ty)
    }

    /// A handy type that a new `Function` or `Private` variable may have.
    pub(crate) fn is_variable_type(&self, ty: Id) -> bool {
        self.is_handy_type(ty) && !self.is_laid_out_too_late(ty)
    }

    fn is_laid_out_too_late(&self, ty: Id) -> bool {
        self.env.is_vulkan() && self.version() >= Version::V1_5 && self.type_contains(ty, Contains::LAYOUT)
    }

    /// The rules for what a new `Function`, `Private` or `Workgroup` variable holds.
    pub(crate) fn check_variable_contents(&self, ty: Id, hazards: &mut Hazards) -> Check {
        self.require_full_support(ty)?;
        require(!self.type_contains(ty, Contains::NON_DATA), "a variable cannot hold that type")?;
        let may_hold_pointers = self.has_capability(Capability::VariablePointersStorageBuffer)
            || self.has_capability(Capability::Addresses);
        let is_pointer = matches!(self.decode_type(ty), Type::Pointer { .. });
        require(may_hold_pointers || !is_pointer, "a variable cannot hold a pointer")?;
        let unusual = Contains::OPAQUE | Contains::POINTER | Contains::RUNTIME_ARRAY | Contains::BUILT_IN;
        hazards.when(
            self.env.is_vulkan() && self.type_contains(ty, unusual),
            "Vulkan does not allow a variable of that type",
        );
        hazards.when(
            self.is_laid_out_too_late(ty),
            "from SPIR-V 1.5, Vulkan allows no explicit layout in such a variable",
        );
        hazards
            .when(self.type_summary(ty).scalars > MAX_VARIABLE_SCALARS, "the variable may exhaust a driver's memory");
        Ok(())
    }

    /// The same type, or integer scalars or vectors that differ only in signedness.
    pub(crate) fn equal_up_to_sign(&self, a: Id, b: Id) -> bool {
        let shape = |ty| match self.lane_ty(ty) {
            Type::Int { width, .. } => Some((width, self.lanes(ty).1)),
            _ => None,
        };
        a == b || shape(a).is_some_and(|shape_of_a| Some(shape_of_a) == shape(b))
    }

    /// The rules for an element of a new array or a member of a new struct.
    pub(crate) fn check_part_type(&self, ty: Id, hazards: &mut Hazards) -> Check {
        require(self.is_data_type(ty), "a part is not a data type")?;
        require(!self.is_block_struct(ty), "a part is a block struct")?;
        require(self.type_summary(ty).depth < MAX_STRUCT_DEPTH, "the type is nested too deeply")?;
        hazards.when(
            self.env.is_vulkan() && self.type_contains(ty, Contains::RUNTIME_ARRAY),
            "Vulkan allows a runtime array only at the end of a block",
        );
        Ok(())
    }

    /// An image, a sampler or the two combined, which belongs in the block that loads or makes it.
    pub(crate) fn is_handle_type(&self, ty: Id) -> bool {
        matches!(self.op_of(ty), Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage)
    }
}
