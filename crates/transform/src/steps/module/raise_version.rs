use ir::EntryPoint;
use spirv::{BuiltIn, Dim, ExecutionModel};

use crate::steps::prelude::*;

message! {
    pub struct RaiseVersion {
        /// The new version is 1.`minor`.
        1 => minor: u32,
    }
}

impl Transformation for RaiseVersion {
    const KIND: Kind = Kind::new::<Self>(1061, "raise_version", "Raises the module's SPIR-V version.");

    type Plan = Version;

    // This reads the whole module, but applies at most six times to it.
    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Version> {
        let (old, new) = (cx.version(), Version { major: 1, minor: self.minor.try_into().unwrap_or(u8::MAX) });
        require(old < new, "the version is not newer")?;
        require(new <= cx.env.version(), "the target environment does not accept the version")?;
        use ExecutionModel::{Fragment, GLCompute, Vertex};
        let is_plain = cx.entry_points().all(|entry| matches!(entry.model, Some(Vertex | Fragment | GLCompute)));
        require(is_plain, "the rules of another stage may depend on the version")?;
        hazards.when(cx.off_limits.is_some(), "what is newer than this program may depend on the version");
        hazards.when(
            new >= Version::V1_6 && cx.has_cooperative_matrices(),
            "from SPIR-V 1.6, the subgroups that share a cooperative matrix may have another size",
        );
        let mut verdict = Ok(());
        cx.for_each_inst(|inst| match first_version_against(cx, inst) {
            Some((first, reason)) if old < first && first <= new => verdict = Err(Refusal(reason)),
            _ => {}
        });
        verdict.map(|()| new)
    }

    fn apply(&self, new: Version, cx: &mut Context) {
        if cx.version() < Version::V1_4 && new >= Version::V1_4 {
            for inst in cx.entry_points().map(|entry| entry.inst).collect::<Vec<_>>() {
                let entry = cx.entry_point(inst);
                let (listed, interface) = (entry.interface.len(), whole_interface(cx, entry));
                cx.module.edit(inst, |entry| {
                    entry.operands.truncate(entry.operands.len() - listed);
                    entry.operands.extend(interface.iter().map(|id| id.0));
                });
            }
        }
        cx.module.set_version(new);
    }
}

/// The first version in which the instruction is invalid or means something else, and why.
fn first_version_against(cx: &Context, inst: Inst) -> Option<(Version, &'static str)> {
    const BUFFER_BLOCK: u32 = Decoration::BufferBlock as u32;
    const BUILT_IN: u32 = Decoration::BuiltIn as u32;
    const HELPER: u32 = BuiltIn::HelperInvocation as u32;
    const BUFFER: u32 = Dim::DimBuffer as u32;
    Some(match (cx.op(inst), cx.operands(inst)) {
        (op, _) if !op.is_known() => (Version::V1_4, "an unknown instruction may use a global variable"),
        (Op::Decorate, [_, BUFFER_BLOCK]) => (Version::V1_4, "BufferBlock ends with SPIR-V 1.3"),
        (Op::AtomicCompareExchangeWeak, _) => (Version::V1_4, "OpAtomicCompareExchangeWeak ends with SPIR-V 1.3"),
        (Op::Variable, &[_, initializer]) if cx.op_of(Id(initializer)) == Op::Variable => {
            (Version::V1_4, "a variable is used by an initializer")
        }
        (Op::TypePointer, &[class, pointee]) if cx.type_contains(Id(pointee), Contains::LAYOUT) => {
            let class = StorageClass::from_u32(class);
            matches!(class, Some(StorageClass::Function | StorageClass::Private)).then_some(())?;
            (Version::V1_5, "from SPIR-V 1.5, Vulkan allows no explicit layout in a local or private variable")
        }
        (Op::BranchConditional, [_, first, second, ..]) if first == second => {
            (Version::V1_6, "from SPIR-V 1.6, the targets of a branch must differ")
        }
        (Op::TypeSampledImage, &[image]) if cx.operands(cx.def(Id(image))?).get(1) == Some(&BUFFER) => {
            (Version::V1_6, "from SPIR-V 1.6, a buffer image cannot be sampled")
        }
        (Op::Decorate, [_, BUILT_IN, HELPER]) => (Version::V1_6, "from SPIR-V 1.6, HelperInvocation is volatile"),
        (Op::MemoryModel, _) if cx.has_subgroups() => (Version::V1_6, "from SPIR-V 1.6, the subgroup size may vary"),
        _ => return None,
    })
}

/// From SPIR-V 1.4 an entry point lists, once each, all global variables that it uses. Private ones
/// are listed in any case, so that later steps may use them.
fn whole_interface(cx: &Context, entry: EntryPoint) -> Vec<Id> {
    let functions = cx.function(entry.function).map(|function| cx.call_tree(function)).unwrap_or_default();
    let is_wanted = |id: &Id| {
        entry.interface.contains(id)
            || matches!(cx.ty_of(*id), Type::Pointer { class: StorageClass::Private, .. })
            || functions.iter().any(|&function| cx.summary(function).variables.binary_search(id).is_ok())
    };
    cx.globals().filter_map(|inst| cx.result(inst)).filter(|&id| cx.is_global_variable(id)).filter(is_wanted).collect()
}

pub(super) const PASS: Pass = Pass {
    name: "raise-version",
    makes: &[&RaiseVersion::KIND],
    rate: 30..=70,
    follow_ups: &["flatten-branches", "loop-controls", "subgroup-detours"],
    run: |fz, chance| {
        let newest = fz.settings.features.version().map_or(0, |version| version.min(fz.env.version()).minor.into());
        let next = u32::from(fz.version().minor) + 1;
        if next <= newest && fz.roll(chance) {
            let minor = fz.between(next..=newest);
            fz.attempt(RaiseVersion { minor });
        }
    },
};

#[cfg(test)]
mod tests {
    use ir::TargetEnv;

    use super::*;
    use crate::testing::recipes::with_features;
    use crate::testing::*;

    const SHADER: &str = "
        %30 = OpTypePointer Private %5
        %31 = OpVariable %30 Private
        %20 = OpLabel
        %21 = OpAccessChain %18 %17 %10 %10
              OpStore %21 %11
              OpReturn";

    fn for_vulkan_1_3(text: &str) -> Case {
        Case::new(text).knowing(|cx| cx.env = TargetEnv::Vulkan1_3)
    }

    example!(RaiseVersion, for_vulkan_1_3(SHADER).example(RaiseVersion { minor: 4 }));

    #[test]
    fn the_interface_grows_and_the_module_suits_its_new_header() {
        let diff = "- OpEntryPoint GLCompute %1 \"main\"\n+ OpEntryPoint GLCompute %1 \"main\" %17 %31";
        for minor in 4..=6 {
            let after = for_vulkan_1_3(SHADER).applies(RaiseVersion { minor }, diff);
            assert_eq!(u32::from(after.cx.version().minor), minor);
            after.allows_edit(|cx| cx.env = TargetEnv::of(cx));
        }
    }

    #[test]
    fn the_environment_is_the_limit() {
        Case::new(SHADER).refuses(RaiseVersion { minor: 4 }, "does not accept");
        for_vulkan_1_3(SHADER).refuses(RaiseVersion { minor: 260 }, "does not accept");
        for_vulkan_1_3(SHADER).refuses(RaiseVersion { minor: 3 }, "not newer");
    }

    #[test]
    fn what_a_version_forbids_stops_it() {
        let end = STORE;
        for (text, minor, reason) in [
            (
                format!("OpDecorate %30 BufferBlock\nOpMemberDecorate %30 0 Offset 0\n%30 = OpTypeStruct %5{end}"),
                4,
                "BufferBlock",
            ),
            (
                format!("OpMemberDecorate %30 0 Offset 0\n%30 = OpTypeStruct %5\n%31 = OpTypePointer Private %30{end}"),
                5,
                "layout",
            ),
            (
                "%20 = OpLabel\nOpBranchConditional %8 %21 %21\n%21 = OpLabel\nKeep %11\nOpReturn".into(),
                6,
                "must differ",
            ),
            (format!("OpCapability GroupNonUniform{end}"), 6, "subgroup size"),
        ] {
            let case = for_vulkan_1_3(&text);
            case.refuses(RaiseVersion { minor }, reason);
            if minor > 4 {
                case.then(RaiseVersion { minor: minor - 1 });
            }
        }
    }

    #[test]
    fn pass() {
        for_vulkan_1_3(SHADER).is_fuzzed_with(&PASS, &with_features());
    }
}
