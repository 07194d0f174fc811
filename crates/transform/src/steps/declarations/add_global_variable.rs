use crate::rules::is_composite_constant;
use crate::steps::prelude::*;

message! {
    pub struct AddGlobalVariable {
        1 => fresh_id: Fresh,
        2 => type_id: Id,
        3 => storage_class: u32,
        4 => initializer_id: Id,
        5 => value_is_irrelevant: bool,
    }
}

/// Vulkan promises 16,384 bytes of workgroup memory. This leaves each scalar 16, for width and padding.
const MAX_WORKGROUP_SCALARS: u64 = 1024;

impl Transformation for AddGlobalVariable {
    const KIND: Kind = Kind::new::<Self>(30, "add_global_variable", "Declares a Private or Workgroup variable.");

    type Plan = (Id, StorageClass);

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Self::Plan> {
        let id = cx.fresh(self.fresh_id)?;
        let Type::Pointer { class, pointee } = cx.ty(self.type_id) else {
            return Err(Refusal("the type is not a pointer type"));
        };
        let is_global = matches!(class, StorageClass::Private | StorageClass::Workgroup);
        require(
            is_global && class as u32 == self.storage_class,
            "the class is not the type's, or neither Private nor Workgroup",
        )?;
        if let Some(initializer) = self.initializer_id.given() {
            require(class == StorageClass::Private, "a Workgroup variable has no initializer")?;
            require(
                cx.is_constant_of(initializer, pointee) && is_fixed(cx, initializer),
                "the initializer is not a fixed constant of the type",
            )?;
        }
        cx.check_variable_contents(pointee, hazards)?;
        if class == StorageClass::Workgroup {
            check_workgroup_memory(cx, pointee, hazards);
        }
        Ok((id, class))
    }

    fn apply(&self, (id, class): Self::Plan, cx: &mut Context) {
        cx.add_global_variable(id, self.type_id, class, self.initializer_id.given());
        if self.value_is_irrelevant {
            cx.mark_pointee_irrelevant(id);
        }
    }
}

/// Whether no part of a constant is undefined or can be specialised.
fn is_fixed(cx: &Context, constant: Id) -> bool {
    let mut seen = rustc_hash::FxHashSet::default();
    let mut pending = vec![constant];
    while let Some(def) = pending.pop().and_then(|id| cx.def(id)) {
        match cx.op(def) {
            Op::ConstantTrue | Op::ConstantFalse | Op::Constant | Op::ConstantNull => {}
            op if is_composite_constant(op) => {
                pending.extend(cx.ids(def).iter().filter(|&&part| cx.op_of(part) != Op::Constant && seen.insert(part)));
            }
            _ => return false,
        }
    }
    true
}

/// That it is shared and starts undefined is no hazard: only an access can race, and the steps that add one check that.
fn check_workgroup_memory(cx: &Context, ty: Id, hazards: &mut Hazards) {
    hazards.when(!cx.all_stages_have_workgroups(), "an entry point's stage has no workgroup memory");
    hazards.when(
        cx.env.is_vulkan() && cx.type_contains(ty, Contains::LAYOUT),
        "Vulkan allows no explicit layout in workgroup memory",
    );
    let held_in = |class| cx.globals().filter_map(|inst| cx.variable_contents(inst)).filter(move |it| it.0 == class);
    let held: Vec<Id> = held_in(StorageClass::Workgroup).map(|(_, ty)| ty).chain([ty]).collect();
    hazards.when(
        held.iter().any(|&ty| cx.type_contains(ty, Contains::BLOCK)),
        "workgroup variables may not be mixed with blocks",
    );
    // A payload counts against a limit together with workgroup memory.
    let held: Vec<Id> = held_in(StorageClass::TaskPayloadWorkgroupEXT).map(|(_, ty)| ty).chain(held).collect();
    let scalars = held.iter().fold(0u64, |sum, &ty| sum.saturating_add(cx.type_summary(ty).scalars));
    let may_overflow =
        scalars > MAX_WORKGROUP_SCALARS || held.iter().any(|&ty| cx.type_contains(ty, Contains::SPEC_LENGTH));
    hazards.when(may_overflow, "workgroup memory may exceed the device's limit");
}

pub(super) const PASS: Pass = Pass {
    name: "global-variables",
    makes: &[&AddGlobalVariable::KIND],
    rate: 20..=90,
    follow_ups: &["access-chains", "loads", "stores"],
    run: |fz, chance| {
        // Only dead code may touch shared memory, so it is the rarer choice.
        let is_shared = fz.all_stages_have_workgroups() && fz.roll(Chance(20));
        let class = if is_shared { StorageClass::Workgroup } else { StorageClass::Private };
        fz.for_each(&[(); 3], chance, |fz, ()| {
            let pointee = fz.sample_type(Context::is_variable_type)?;
            let type_id = fz.need_pointer_type(class, pointee)?;
            fz.new_irrelevant_variable(type_id, *fz.functions().first()?).map(drop)
        });
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    const SHADER: &str = "
              OpDecorate %35 ArrayStride 4
        %30 = OpTypePointer Private %5
        %31 = OpTypePointer Workgroup %5
        %32 = OpSpecConstant %5 5000
        %33 = OpTypeArray %5 %32
        %34 = OpTypePointer Workgroup %33
        %35 = OpTypeArray %5 %12
        %36 = OpTypePointer Private %35
        %20 = OpLabel
              Keep %11
              OpReturn";

    fn variable(ty: u32, class: StorageClass, initializer: u32) -> AddGlobalVariable {
        let (type_id, initializer_id) = (Id(ty), Id(initializer));
        AddGlobalVariable {
            fresh_id: fresh(50),
            type_id,
            storage_class: class as u32,
            initializer_id,
            value_is_irrelevant: true,
        }
    }

    example!(AddGlobalVariable, Case::new(SHADER).example(variable(30, StorageClass::Private, 11)));

    #[test]
    fn entry_points_list_it_from_spirv_1_4() {
        let after =
            Case::new(SHADER).applies(variable(30, StorageClass::Private, 11), "+ %50 = OpVariable %30 Private %11");
        assert!(after.cx.facts.is_pointee_irrelevant(Id(50)));
        let diff = "
            - OpEntryPoint GLCompute %1 \"main\" %17
            + OpEntryPoint GLCompute %1 \"main\" %17 %50
            ...
            + %50 = OpVariable %31 Workgroup";
        Case::with(Stage::Compute, Version::V1_4, SHADER).applies(variable(31, StorageClass::Workgroup, 0), diff);
    }

    #[test]
    fn refusals() {
        let case = Case::new(SHADER);
        case.refuses(variable(5, StorageClass::Private, 0), "not a pointer");
        case.refuses(variable(31, StorageClass::Private, 0), "class");
        case.refuses(variable(13, StorageClass::Function, 0), "class");
        case.refuses(variable(31, StorageClass::Workgroup, 11), "no initializer");
        case.refuses(variable(30, StorageClass::Private, 8), "not a fixed constant");
        case.refuses(variable(30, StorageClass::Private, 32), "not a fixed constant");
    }

    #[test]
    fn hazards() {
        Case::with(Stage::Fragment, Version::V1_3, SHADER)
            .warns(variable(31, StorageClass::Workgroup, 0), "no workgroup memory");
        Case::new(SHADER).warns(variable(34, StorageClass::Workgroup, 0), "device's limit");
        Case::with(Stage::Compute, Version::V1_4, SHADER).then(variable(36, StorageClass::Private, 0));
        Case::with(Stage::Compute, Version::V1_5, SHADER)
            .warns_of_invalid(variable(36, StorageClass::Private, 0), "explicit layout");
    }

    #[test]
    fn pass() {
        Case::new(SHADER).is_fuzzed_by(&PASS);
    }
}
