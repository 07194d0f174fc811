use super::locals::recompute;
use super::parent::Parent;
use crate::steps::prelude::*;

message! {
    pub struct LoadThroughParent {
        1 => load_id: Id,
        /// How many indices at the end of the access chain become those of the extraction.
        2 => levels: u32,
        3 => fresh_pointer_id: Fresh,
        4 => fresh_parent_id: Fresh,
    }
}

/// Whether reading the other parts of the parent can neither race nor touch what does not exist.
fn may_read_whole(cx: &Context, parent: &Parent) -> bool {
    let base = parent.base;
    match base.class {
        StorageClass::Function | StorageClass::Private => true,
        // An array of inputs may be longer than what the previous stage gives.
        StorageClass::Input => cx.is_constant_memory(base) && cx.op_of(parent.ty) == Op::TypeVector,
        StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::PushConstant => {
            cx.is_constant_memory(base) || is_read_only_buffer(cx, base)
        }
        _ => false,
    }
}

fn is_read_only_buffer(cx: &Context, pointer: Pointer) -> bool {
    let Some(buffer) = cx.root_of(pointer.id).and_then(|root| cx.pointer(root)) else { return false };
    let Type::Struct { members } = cx.ty(buffer.pointee) else { return false };
    let is_read_only = |member| cx.member_decoration(buffer.pointee, member, Decoration::NonWritable).is_some();
    (cx.has_decoration(buffer.id, Decoration::NonWritable) || (0..members.len() as u32).all(is_read_only))
        && !cx.memory_is_decorated(buffer.id, Decoration::Aliased)
        && !cx.memory_is_decorated(buffer.id, Decoration::NonReadable)
}

impl Transformation for LoadThroughParent {
    const KIND: Kind = Kind::new::<Self>(
        1028,
        "load_through_parent",
        "Loads a whole composite and extracts a part, instead of loading the part.",
    );

    type Plan = Parent;

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Parent> {
        cx.all_fresh([self.fresh_pointer_id, self.fresh_parent_id])?;
        let load = cx.def_if(self.load_id, Op::Load).filter(|_| cx.is_at_most_relaxed(self.load_id));
        let parent = Parent::of(cx, load.or_refuse("the id is not a plain load")?, self.levels)?;
        require(may_read_whole(cx, &parent), "another invocation may write the other parts")?;
        parent.pointer_type(cx)?;
        let is_shared = !parent.base.is_invocation_private() && !cx.is_constant_memory(parent.base);
        let has_other_name = is_shared && cx.root_of(parent.base.id).is_some_and(|root| cx.may_have_other_name(root));
        hazards.when(
            has_other_name && cx.inst_may_run(parent.access),
            "the other parts may be written through an address or another variable",
        );
        Ok(parent)
    }

    fn apply(&self, parent: Parent, cx: &mut Context) {
        let Fresh(whole) = self.fresh_parent_id;
        parent.load(cx, self.fresh_pointer_id.0, whole);
        recompute(cx, parent.access, Op::CompositeExtract, (whole, &parent.path));
        parent.drop_unused_chain(cx);
    }
}

pub(super) const PASS: Pass = Pass {
    name: "load-through-parents",
    makes: &[&LoadThroughParent::KIND],
    rate: 20..=100,
    follow_ups: &["store-through-parents", "promote-variables", "twin-types", "dynamic-vector-operations"],
    run: |fz, chance| {
        fz.for_each_instruction(
            chance,
            |op| op == Op::Load,
            |fz, load| {
                let (load_id, levels) = (fz.result(load)?, Parent::choose(fz, load, may_read_whole)?);
                let (fresh_pointer_id, fresh_parent_id) = (fz.fresh_id(), fz.fresh_id());
                fz.apply(LoadThroughParent { load_id, levels, fresh_pointer_id, fresh_parent_id })
            },
        );
    },
};

#[cfg(test)]
mod tests {
    use super::super::samples::*;
    use super::*;
    use crate::testing::*;

    fn load(levels: u32) -> LoadThroughParent {
        LoadThroughParent { load_id: Id(23), levels, fresh_pointer_id: fresh(50), fresh_parent_id: fresh(51) }
    }

    example!(LoadThroughParent, Case::new(STRUCT).example(load(2)));

    #[test]
    fn any_enclosing_composite_serves() {
        let case = Case::new(STRUCT);
        let old = "- %22 = OpAccessChain %13 %21 %11 %10\n- %23 = OpLoad %5 %22";
        let vector = "+ %50 = OpAccessChain %43 %21 %11\n+ %51 = OpLoad %40 %50\n+ %23 = OpCompositeExtract %5 %51 0";
        case.applies(load(1), &format!("{old}\n{vector}"));
        case.applies(load(2), &format!("{old}\n+ %51 = OpLoad %41 %21\n+ %23 = OpCompositeExtract %5 %51 1 0"));
        case.refuses(load(0), "no such parent");
        case.refuses(load(3), "no such parent");
    }

    #[test]
    fn a_buffer_must_be_read_only_throughout() {
        let buffer = |decorations: &str| {
            Case::new(&format!(
                "{decorations}
                       OpDecorate %41 Block
                       OpMemberDecorate %41 0 Offset 0
                       OpMemberDecorate %41 1 Offset 16
                       OpMemberDecorate %41 1 NonWritable
                       OpDecorate %43 DescriptorSet 0
                       OpDecorate %43 Binding 1
                 %41 = OpTypeStruct %5 %5
                 %42 = OpTypePointer StorageBuffer %41
                 %43 = OpVariable %42 StorageBuffer
                 %20 = OpLabel
                 %22 = OpAccessChain %18 %43 %11
                 %23 = OpLoad %5 %22
                 %24 = OpAccessChain %18 %17 %10 %10
                       OpStore %24 %23
                       OpReturn"
            ))
        };
        buffer("OpMemberDecorate %41 0 NonWritable").then(load(1));
        buffer("").refuses(load(1), "may write");
        buffer("OpDecorate %43 NonWritable\nOpDecorate %43 Aliased").refuses(load(1), "may write");
        buffer("OpDecorate %43 NonWritable\nOpDecorate %43 Volatile").refuses(load(1), "volatile");
    }

    #[test]
    fn the_indices_must_be_constants() {
        let shader = STRUCT.replace(
            "%22 = OpAccessChain %13 %21 %11 %10",
            "%28 = OpCopyObject %5 %10\n%22 = OpAccessChain %13 %21 %11 %28",
        );
        Case::new(&shader).refuses(load(1), "not a known part");
    }

    #[test]
    fn pass() {
        Case::new(STRUCT).is_fuzzed_by(&PASS);
    }
}
