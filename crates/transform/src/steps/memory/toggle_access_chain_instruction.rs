use crate::rules::effects::is_pure;
use crate::steps::prelude::*;

message! {
    pub struct ToggleAccessChainInstruction {
        1 => instruction_descriptor: InstructionDescriptor,
    }
}

const FORMS: [Op; 2] = [Op::AccessChain, Op::InBoundsAccessChain];

/// How far after a chain its access is looked for.
const LOOK_AHEAD: usize = 16;

impl Transformation for ToggleAccessChainInstruction {
    const KIND: Kind = Kind::new::<Self>(
        42,
        "toggle_access_chain_instruction",
        "Switches an access chain between its plain and in-bounds forms.",
    );

    type Plan = (Inst, Op);

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Self::Plan> {
        let chain = cx.locate_op(self.instruction_descriptor, &FORMS)?;
        if cx.op(chain) == Op::InBoundsAccessChain {
            return Ok((chain, Op::AccessChain));
        }
        let may_be_false = cx.inst_may_run(chain) && !cx.indices_are_in_range(chain) && !is_relied_on(cx, chain);
        hazards.when(may_be_false, "it promises that an index is in bounds, which it may not be");
        let is_address =
            cx.result_type(chain).and_then(|ty| cx.pointer_class(ty)) == Some(StorageClass::PhysicalStorageBuffer);
        hazards.when(
            is_address && cx.inst_may_run(chain) && !is_accessed_at_once(cx, chain),
            "it promises that an address is in a buffer, which it may not be",
        );
        Ok((chain, Op::InBoundsAccessChain))
    }

    fn apply(&self, (chain, op): Self::Plan, cx: &mut Context) {
        cx.module.edit(chain, |chain| chain.op = op);
    }
}

/// Whether the shader makes the same promise already, by going straight on to access memory that
/// robust access does not protect.
fn is_relied_on(cx: &Context, chain: Inst) -> bool {
    let Some(pointer) = cx.result(chain).and_then(|id| cx.pointer(id)) else { return false };
    (pointer.is_invocation_private() || pointer.class == StorageClass::Workgroup) && is_accessed_at_once(cx, chain)
}

fn is_accessed_at_once(cx: &Context, chain: Inst) -> bool {
    let is_access = |inst: Inst| matches!(cx.op(inst), Op::Load | Op::Store);
    let mut straight_on =
        cx.onwards(chain).take(LOOK_AHEAD).take_while(|&inst| is_pure(cx.op(inst)) || is_access(inst));
    straight_on.any(|inst| is_access(inst) && Some(cx.accessed_pointer(inst)) == cx.result(chain))
}

pub(super) const PASS: Pass = Pass {
    name: "toggle-access-chains",
    makes: &[&ToggleAccessChainInstruction::KIND],
    rate: 20..=90,
    follow_ups: &[],
    run: |fz, chance| {
        fz.for_each_instruction(
            chance,
            |op| FORMS.contains(&op),
            |fz, chain| fz.apply(ToggleAccessChainInstruction { instruction_descriptor: fz.describe(chain) }),
        );
    },
};

#[cfg(test)]
mod tests {
    use super::super::samples::*;
    use super::*;
    use crate::testing::*;

    fn toggle(chain: u32, op: Op) -> ToggleAccessChainInstruction {
        ToggleAccessChainInstruction { instruction_descriptor: at(chain, op) }
    }

    example!(ToggleAccessChainInstruction, Case::new(LOCALS).example(toggle(32, Op::AccessChain)));

    #[test]
    fn there_and_back() {
        let (plain, in_bounds) = ("%32 = OpAccessChain %60 %49 %11", "%32 = OpInBoundsAccessChain %60 %49 %11");
        let after = every_pointer().applies(toggle(32, Op::AccessChain), &format!("- {plain}\n+ {in_bounds}"));
        after.applies(toggle(32, Op::InBoundsAccessChain), &format!("- {in_bounds}\n+ {plain}"));
        after.refuses(toggle(33, Op::Load), "wrong opcode");
    }

    #[test]
    fn the_promise_needs_grounds() {
        let case = every_pointer();
        case.warns(toggle(30, Op::AccessChain), "in bounds").then(toggle(30, Op::InBoundsAccessChain));
        case.warns(toggle(34, Op::AccessChain), "in bounds");
        Case::new(&EVERY_POINTER.replace("%35 =", "OpStore %34 %10\n%35 =")).then(toggle(34, Op::AccessChain));
    }

    #[test]
    fn pass() {
        every_pointer().is_fuzzed_by(&PASS);
    }
}
