//! Float controls: which a device has for each width, and which widths must agree.

use ash::vk::{self, ShaderFloatControlsIndependence as Independence};
use ir::{Id, Op};
use spirv::ExecutionMode::{self, *};
use spirv::{Decoration, FPFastMathMode};

use crate::driver::code::{Code, Widths};
use crate::driver::registry::Enable;
use crate::driver::{Gpu, Result, unsupported};

const WIDTHS: [u32; 3] = [16, 32, 64];

type Properties = vk::PhysicalDeviceFloatControlsProperties<'static>;

/// The properties that a stage needs, each as a mode and a width.
pub(in crate::driver) fn float_properties(code: &Code) -> Vec<(ExecutionMode, u32)> {
    // Without one of these, a float keeps its zeros' signs, its infinities or its NaNs.
    let fast = FPFastMathMode::NSZ | FPFastMathMode::NOT_INF | FPFastMathMode::NOT_NAN;
    let preserves = |flags: u32| !FPFastMathMode::from_bits_retain(flags).contains(fast);
    let (mut needed, mut preserved) = (Vec::new(), Widths::default());
    for (mode, operands) in code.stage.interface().modes_with_operands() {
        match (mode, operands) {
            (
                DenormPreserve | DenormFlushToZero | SignedZeroInfNanPreserve | RoundingModeRTE | RoundingModeRTZ,
                &[width],
            ) => {
                needed.push((mode, width));
            }
            (FPFastMathDefault, &[ty, flags]) if code.number(flags).is_none_or(preserves) => {
                preserved = preserved.with(code.widths(Id(ty)));
            }
            _ => {}
        }
    }
    let decorations = &code.stage.declarations().decorations;
    for inst in &code.all {
        if decorations.get(inst.result, None, Decoration::FPFastMathMode).is_some_and(preserves) {
            let values = inst.operands.iter().skip(if inst.op == Op::ExtInst { 2 } else { 0 });
            let widths = values.map(|&value| code.widths_of_value(value)).fold(code.widths(inst.ty), Widths::with);
            preserved = preserved.with(widths);
        }
    }
    let preserved = WIDTHS.into_iter().filter(|width| preserved.floats & width != 0);
    needed.extend(preserved.map(|width| (SignedZeroInfNanPreserve, width)));
    needed
}

pub(super) fn check(gpu: &Gpu, code: &Code) -> Result<()> {
    let needed = float_properties(code);
    if needed.is_empty() {
        return Ok(());
    }
    let declared = code.all.iter().filter(|inst| inst.op == Op::TypeFloat).map(|inst| code.widths(inst.result));
    let declared = declared.fold(Widths::default(), Widths::with).floats;
    check_against(&properties(gpu), &needed, declared)
}

fn properties(gpu: &Gpu) -> Properties {
    let can_ask = gpu.minor >= 2 || gpu.offers(Enable::Extension(ash::khr::shader_float_controls::NAME));
    if can_ask { gpu.properties() } else { Properties::default() }
}

/// Whether `name` is that of a property, such as `shaderDenormPreserveFloat16`, which the device has.
pub(super) fn has(gpu: &Gpu, name: &str) -> bool {
    let modes = [DenormPreserve, DenormFlushToZero, SignedZeroInfNanPreserve, RoundingModeRTE, RoundingModeRTZ];
    let mut all = modes.into_iter().flat_map(|mode| WIDTHS.map(|width| (mode, width)));
    all.any(|(mode, width)| name == format!("shader{mode:?}Float{width}") && supports(&properties(gpu), mode, width))
}

/// `declared` has the widths of the module's floats.
fn check_against(has: &Properties, needed: &[(ExecutionMode, u32)], declared: u32) -> Result<()> {
    if let Some((mode, width)) = needed.iter().find(|&&(mode, width)| !supports(has, mode, width)) {
        return unsupported(format!("{mode:?} for {width}-bit floats"));
    }
    for (name, independence, choices) in [
        ("denormBehaviorIndependence", has.denorm_behavior_independence, [DenormPreserve, DenormFlushToZero]),
        ("roundingModeIndependence", has.rounding_mode_independence, [RoundingModeRTE, RoundingModeRTZ]),
    ] {
        let tied: &[u32] = match independence {
            Independence::ALL => &[],
            Independence::TYPE_32_ONLY => &[16, 64],
            _ => &WIDTHS,
        };
        // To leave the choice open for a width that is in use is not to make the same one.
        let choice = |&width: &u32| {
            let chosen = choices.into_iter().find(|&mode| needed.contains(&(mode, width)));
            (chosen.is_some() || declared & width != 0).then_some(chosen)
        };
        let made: Vec<Option<ExecutionMode>> = tied.iter().filter_map(choice).collect();
        if made.iter().any(|each| *each != made[0]) {
            return unsupported(format!("float controls that differ between widths, by the device's {name}"));
        }
    }
    Ok(())
}

fn supports(has: &Properties, mode: ExecutionMode, width: u32) -> bool {
    let by_width = match mode {
        DenormPreserve => {
            [has.shader_denorm_preserve_float16, has.shader_denorm_preserve_float32, has.shader_denorm_preserve_float64]
        }
        DenormFlushToZero => [
            has.shader_denorm_flush_to_zero_float16,
            has.shader_denorm_flush_to_zero_float32,
            has.shader_denorm_flush_to_zero_float64,
        ],
        RoundingModeRTE => [
            has.shader_rounding_mode_rte_float16,
            has.shader_rounding_mode_rte_float32,
            has.shader_rounding_mode_rte_float64,
        ],
        RoundingModeRTZ => [
            has.shader_rounding_mode_rtz_float16,
            has.shader_rounding_mode_rtz_float32,
            has.shader_rounding_mode_rtz_float64,
        ],
        _ => [
            has.shader_signed_zero_inf_nan_preserve_float16,
            has.shader_signed_zero_inf_nan_preserve_float32,
            has.shader_signed_zero_inf_nan_preserve_float64,
        ],
    };
    WIDTHS.into_iter().zip(by_width).any(|offer| offer == (width, vk::TRUE))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn widths_that_are_tied_must_make_the_same_choice() {
        let takes = |independence, needed: &[(ExecutionMode, u32)], declared| {
            let has = Properties::default()
                .denorm_behavior_independence(independence)
                .shader_denorm_preserve_float16(true)
                .shader_denorm_flush_to_zero_float32(true)
                .shader_denorm_flush_to_zero_float64(true);
            check_against(&has, needed, declared).is_ok()
        };
        let (half, single, double) = ((DenormPreserve, 16), (DenormFlushToZero, 32), (DenormFlushToZero, 64));
        assert!(takes(Independence::ALL, &[half, single, double], 0));
        assert!(!takes(Independence::ALL, &[(DenormPreserve, 32)], 32));
        assert!(takes(Independence::TYPE_32_ONLY, &[half, single], 16 | 32));
        assert!(!takes(Independence::TYPE_32_ONLY, &[half, double], 0));
        assert!(takes(Independence::NONE, &[single, double], 32 | 64));
        assert!(!takes(Independence::NONE, &[half, single], 0));
        assert!(!takes(Independence::NONE, &[single], 32 | 64));
    }
}
