use super::chains::plain_pointer;
use crate::recipe::*;
use crate::rules::effects::is_chain;
use crate::steps::prelude::*;

message! {
    pub struct AddEmptyAccessChain {
        /// Its first operand is the pointer.
        1 => access: InstructionDescriptor,
        2 => fresh_ids: Vec<Fresh>,
    }
}

recipe!(
    AddEmptyAccessChain,
    draft,
    1134,
    "add_empty_access_chain",
    "Sends the pointer of a load, store, copy or access chain through an access chain with no index."
);

fn takes_pointer(op: Op) -> bool {
    is_chain(op) || matches!(op, Op::Load | Op::Store | Op::CopyMemory)
}

fn draft(step: &AddEmptyAccessChain, d: &mut Draft) -> Check<Goal> {
    let cx = d.cx;
    let site = cx.insertion_site(step.access)?;
    require(takes_pointer(cx.op(site)), "the instruction takes no pointer")?;
    let pointer = plain_pointer(cx, cx.accessed_pointer(site))?;
    // The rules for an array with an element for each vertex look at the first chain on the variable.
    let is_interface = matches!(pointer.class, StorageClass::Input | StorageClass::Output);
    require(!is_interface || cx.op_of(pointer.pointee) != Op::TypeArray, "the pointee is an array of the interface")?;
    let mut instruction = cx.instruction(site);
    instruction.operands[0] = d.value(Op::AccessChain, d.typed(pointer.id).ty, pointer.id).id.0;
    Ok(Goal::Replaces(site, instruction))
}

pub(super) const PASS: Pass = Pass {
    name: "empty-access-chains",
    makes: &[&AddEmptyAccessChain::KIND],
    rate: 1..=8,
    follow_ups: &["toggle-access-chains"],
    run: |fz, chance| {
        fz.for_each_instruction(chance, takes_pointer, |fz, access| {
            complete(fz, AddEmptyAccessChain { access: fz.describe(access), fresh_ids: Vec::new() })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::super::samples::*;
    use super::*;
    use crate::testing::*;

    fn before(op: Op) -> AddEmptyAccessChain {
        AddEmptyAccessChain { access: at(20, op), fresh_ids: fresh_list([50]) }
    }

    example!(AddEmptyAccessChain, shader().example(before(Op::Store)));

    #[test]
    fn the_access_takes_the_new_pointer() {
        let case = shader();
        case.applies(before(Op::Store), "- OpStore %21 %26\n+ %50 = OpAccessChain %18 %21\n+ OpStore %50 %26");
        case.then(before(Op::AccessChain));
        case.refuses(before(Op::IAdd), "no pointer");
        case.is_fuzzed_by(&PASS);
    }
}
