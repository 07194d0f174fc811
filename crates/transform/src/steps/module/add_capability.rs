use ir::Section;

use crate::steps::prelude::*;

message! {
    pub struct AddCapability {
        1 => capability: u32,
    }
}

/// Those that change nothing about existing code and need no extension, with the first version that has each.
const ADDABLE: [(Capability, Version); 8] = [
    (Capability::Int8, Version::V1_0),
    (Capability::Int16, Version::V1_0),
    (Capability::Int64, Version::V1_0),
    (Capability::Float16, Version::V1_0),
    (Capability::Float64, Version::V1_0),
    (Capability::GroupNonUniformArithmetic, Version::V1_3),
    (Capability::GroupNonUniformBallot, Version::V1_3),
    (Capability::GroupNonUniformClustered, Version::V1_3),
];

impl Transformation for AddCapability {
    const KIND: Kind = Kind::new::<Self>(1060, "add_capability", "Declares a capability that the target has.");

    type Plan = Capability;

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Capability> {
        let found = ADDABLE.into_iter().find(|&(capability, _)| capability as u32 == self.capability);
        let (capability, first) = found.or_refuse("the capability cannot be added")?;
        require(cx.has_capability(Capability::Shader), "the module is not a shader")?;
        require(cx.version() >= first, "the capability needs a newer version")?;
        require(!cx.has_capability(capability), "the capability is already declared")?;
        Ok(capability)
    }

    fn apply(&self, capability: Capability, cx: &mut Context) {
        cx.module.insert(Place::SectionEnd(Section::Capabilities), Instruction::new(Op::Capability, capability));
    }
}

impl Fuzzer<'_> {
    /// Adds the capability, if the module lacks it and the features allow it.
    pub(crate) fn need_capability(&mut self, capability: Capability) -> Option<()> {
        if !self.has_capability(capability) {
            self.may_use(capability).then_some(())?;
            self.declare(|_| AddCapability { capability: capability as u32 })?;
        }
        Some(())
    }
}

/// With more widths at hand, donors and the older kinds use them too.
pub(super) const PASS: Pass = Pass {
    name: "capabilities",
    makes: &[&AddCapability::KIND],
    rate: 10..=40,
    follow_ups: &["donate-modules", "width-detours", "lane-detours", "widen-operations"],
    run: |fz, chance| fz.for_each(&ADDABLE[..5], chance, |fz, (capability, _)| fz.need_capability(capability)),
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::recipes::with_features;
    use crate::testing::*;

    fn add(capability: Capability) -> AddCapability {
        AddCapability { capability: capability as u32 }
    }

    example!(AddCapability, Case::bare().example(add(Capability::Int8)));

    #[test]
    fn only_harmless_capabilities_are_added() {
        let case = Case::bare();
        case.applies(add(Capability::Int8), "OpCapability Shader\n+ OpCapability Int8")
            .refuses(add(Capability::Int8), "already");
        case.refuses(add(Capability::Kernel), "cannot be added");
        case.knowing(|cx| cx.module.set_version(Version::V1_2))
            .refuses(add(Capability::GroupNonUniformBallot), "newer");
    }

    #[test]
    fn pass() {
        Case::bare().is_fuzzed_with(&PASS, &with_features());
    }
}
