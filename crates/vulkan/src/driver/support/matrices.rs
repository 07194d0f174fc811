//! Cooperative matrices, which a device has only in the shapes that it lists.

use ash::vk::{self, ComponentTypeKHR as Listed};
use ir::Op;
use ir::binary::RawInstruction;
use spirv::{Capability, CooperativeMatrixOperands as Operands, CooperativeMatrixUse as Use, FPEncoding, Scope};

use crate::driver::code::Code;
use crate::driver::pipelines::stage_flag;
use crate::driver::{Gpu, Result, unsupported};

/// Component types that are newer than our bindings.
const BFLOAT16: Listed = Listed::from_raw(1_000_141_000);
const FLOAT8_E4M3: Listed = Listed::from_raw(1_000_491_002);
const FLOAT8_E5M2: Listed = Listed::from_raw(1_000_491_003);

/// The two operands, the addend and the result of a multiplication.
type Places = [(Use, [u32; 2], Listed); 4];

struct Matrix {
    /// Taken as unsigned and as signed. An integer's sign is the multiplication's to say.
    component: [Listed; 2],
    size: [u32; 2],
    role: Use,
}

impl Matrix {
    fn of(code: &Code, ty: &RawInstruction) -> Option<Matrix> {
        let &[component, scope, rows, columns, role] = ty.operands else { return None };
        let component = code.definition(component)?;
        let component = match (component.op, component.operands) {
            (Op::TypeInt, [8, _]) => [Listed::UINT8, Listed::SINT8],
            (Op::TypeInt, [16, _]) => [Listed::UINT16, Listed::SINT16],
            (Op::TypeInt, [32, _]) => [Listed::UINT32, Listed::SINT32],
            (Op::TypeInt, [64, _]) => [Listed::UINT64, Listed::SINT64],
            (Op::TypeFloat, [16]) => [Listed::FLOAT16; 2],
            (Op::TypeFloat, [32]) => [Listed::FLOAT32; 2],
            (Op::TypeFloat, [64]) => [Listed::FLOAT64; 2],
            (Op::TypeFloat, &[_, encoding]) => match FPEncoding::from_u32(encoding)? {
                FPEncoding::BFloat16KHR => [BFLOAT16; 2],
                FPEncoding::Float8E4M3EXT => [FLOAT8_E4M3; 2],
                FPEncoding::Float8E5M2EXT => [FLOAT8_E5M2; 2],
            },
            _ => return None,
        };
        let (size, role) = ([code.number(rows)?, code.number(columns)?], Use::from_u32(code.number(role)?)?);
        (code.number(scope)? == Scope::Subgroup as u32).then_some(Matrix { component, size, role })
    }
}

fn places(offer: &vk::CooperativeMatrixPropertiesKHR) -> Places {
    let (m, n, k) = (offer.m_size, offer.n_size, offer.k_size);
    [
        (Use::MatrixAKHR, [m, k], offer.a_type),
        (Use::MatrixBKHR, [k, n], offer.b_type),
        (Use::MatrixAccumulatorKHR, [m, n], offer.c_type),
        (Use::MatrixAccumulatorKHR, [m, n], offer.result_type),
    ]
}

pub(super) fn check(gpu: &Gpu, code: &Code) -> Result<()> {
    let interface = code.stage.interface();
    if !interface.capabilities.contains(&Capability::CooperativeMatrixKHR) {
        return Ok(());
    }
    let has: vk::PhysicalDeviceCooperativeMatrixPropertiesKHR = gpu.properties();
    if !has.cooperative_matrix_supported_stages.contains(stage_flag(interface.stage)) {
        return unsupported(format!("cooperative matrices in the {:?} stage", interface.stage));
    }
    let subgroup = super::subgroups::largest(gpu, interface);
    if !interface.workgroup_size[0].is_multiple_of(subgroup) {
        return unsupported(format!("cooperative matrices in a workgroup whose width is no multiple of {subgroup}"));
    }
    let functions = ash::khr::cooperative_matrix::Instance::new(&gpu.instance.loader, &gpu.instance.vk);
    // SAFETY: the device has the extension.
    let mut offers = unsafe { functions.get_physical_device_cooperative_matrix_properties(gpu.handle)? };
    offers.retain(|offer| offer.scope == vk::ScopeKHR::SUBGROUP);
    let offers: Vec<_> =
        offers.iter().map(|offer| (places(offer), offer.saturating_accumulation == vk::TRUE)).collect();
    for inst in &code.all {
        let is_listed = match inst.op {
            Op::TypeCooperativeMatrixKHR => Matrix::of(code, inst).is_some_and(|matrix| {
                let mut all = offers.iter().flat_map(|(places, _)| places);
                all.any(|(role, size, ty)| {
                    (*role, *size) == (matrix.role, matrix.size) && matrix.component.contains(ty)
                })
            }),
            Op::CooperativeMatrixMulAddKHR => multiplication(code, inst).is_some_and(|wanted| offers.contains(&wanted)),
            _ => true,
        };
        if !is_listed {
            return unsupported(format!("a shape of {} that the device does not list", inst.op));
        }
    }
    Ok(())
}

/// Its places, and whether it saturates.
fn multiplication(code: &Code, inst: &RawInstruction) -> Option<(Places, bool)> {
    let (&[a, b, c], mask) = inst.operands.split_first_chunk()?;
    let mask = Operands::from_bits_retain(mask.first().copied().unwrap_or(0));
    let place = |value, signed| {
        let matrix = Matrix::of(code, code.type_of(value)?)?;
        Some((matrix.role, matrix.size, matrix.component[usize::from(mask.contains(signed))]))
    };
    let places = [
        place(a, Operands::MATRIX_A_SIGNED_COMPONENTS_KHR)?,
        place(b, Operands::MATRIX_B_SIGNED_COMPONENTS_KHR)?,
        place(c, Operands::MATRIX_C_SIGNED_COMPONENTS_KHR)?,
        place(inst.result.0, Operands::MATRIX_RESULT_SIGNED_COMPONENTS_KHR)?,
    ];
    Some((places, mask.contains(Operands::SATURATING_ACCUMULATION_KHR)))
}
