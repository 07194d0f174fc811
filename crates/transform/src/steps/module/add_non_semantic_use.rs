use ir::Section;

use crate::steps::prelude::*;

message! {
    pub struct AddNonSemanticUse {
        1 => value_id: Id,
        2 => insert_before: InstructionDescriptor,
        3 => fresh_id: Fresh,
        /// The instruction set, if the module does not import it yet.
        4 => import_fresh_id: Fresh,
    }
}

const EXTENSION: &str = "SPV_KHR_non_semantic_info";
const SET: &str = "NonSemantic.SpirvMorph";

fn is_enabled(cx: &Context) -> bool {
    cx.version() >= Version::V1_6 || cx.has_extension(EXTENSION)
}

fn is_plain(cx: &Context, id: Id, ty: Id) -> bool {
    cx.is_handy_type(ty) && !cx.is_decorated(id)
}

impl Transformation for AddNonSemanticUse {
    const KIND: Kind = Kind::new::<Self>(
        1066,
        "add_non_semantic_use",
        "Mentions a value in a non-semantic instruction, which a compiler must ignore.",
    );

    /// The site, and the void type.
    type Plan = (Inst, Id);

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Self::Plan> {
        cx.all_fresh([self.fresh_id, self.import_fresh_id])?;
        let site = cx.insertion_site(self.insert_before)?;
        require(is_plain(cx, self.value_id, cx.stored_type(self.value_id, site)?), "the value is not plain data")?;
        Ok((site, cx.find_type(Op::TypeVoid, ()).or_refuse("the module lacks the void type")?))
    }

    fn apply(&self, (site, void): Self::Plan, cx: &mut Context) {
        if !is_enabled(cx) {
            let extension = Instruction::new(Op::Extension, &ir::string_words(EXTENSION));
            cx.module.insert(Place::SectionEnd(Section::Extensions), extension);
        }
        let name = ir::string_words(SET);
        let import = cx.section(Section::Imports).find(|&import| cx.operands(import) == name);
        let set = import.and_then(|import| cx.result(import)).unwrap_or_else(|| {
            let Fresh(id) = self.import_fresh_id;
            cx.module.insert(Place::SectionEnd(Section::Imports), Instruction::declare(Op::ExtInstImport, id, &name));
            id
        });
        cx.module.insert_before(site, Instruction::value(Op::ExtInst, void, self.fresh_id.0, (set, 1, self.value_id)));
    }
}

pub(super) const PASS: Pass = Pass {
    name: "non-semantic-uses",
    makes: &[&AddNonSemanticUse::KIND],
    rate: 1..=6,
    follow_ups: &[],
    run: |fz, chance| {
        if is_enabled(fz) || fz.settings.features.has_extension(EXTENSION) {
            fz.for_each_site(chance, |fz, site| {
                let (value_id, insert_before) = (fz.sample_value(site, is_plain)?, fz.describe(site));
                let (fresh_id, import_fresh_id) = (fz.fresh_id(), fz.fresh_id());
                fz.apply(AddNonSemanticUse { value_id, insert_before, fresh_id, import_fresh_id })
            });
        }
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::recipes::with_features;
    use crate::testing::*;

    fn mention(value: u32, id: u32) -> AddNonSemanticUse {
        let insert_before = at(20, Op::Return);
        AddNonSemanticUse { value_id: Id(value), insert_before, fresh_id: fresh(id), import_fresh_id: fresh(id + 1) }
    }

    example!(AddNonSemanticUse, Case::declaring("").example(mention(11, 50)));

    #[test]
    fn the_first_use_brings_the_extension_and_the_set() {
        let diff = "
            OpCapability Shader
            + OpExtension \"SPV_KHR_non_semantic_info\"
            + %51 = OpExtInstImport \"NonSemantic.SpirvMorph\"
            ...
            + %50 = OpExtInst %2 %51 1 %11
            OpReturn";
        let after = Case::declaring("").applies(mention(11, 50), diff);
        after.applies(mention(12, 60), "+ %60 = OpExtInst %2 %51 1 %12\nOpReturn");
        after.refuses(mention(17, 60), "not plain data");
    }

    #[test]
    fn pass() {
        Case::declaring("").is_fuzzed_with(&PASS, &with_features());
    }
}
