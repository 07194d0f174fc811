use super::chains::plain_pointer;
use crate::recipe::*;
use crate::rules::effects::is_chain;
use crate::steps::prelude::*;

message! {
    pub struct SplitAccessChain {
        1 => chain_id: Id,
        /// How many indices the new, first chain takes.
        2 => count: u32,
        3 => fresh_ids: Vec<Fresh>,
    }
}

recipe!(
    SplitAccessChain,
    draft,
    1133,
    "split_access_chain",
    "Cuts an access chain in two, the second based on the first."
);

fn draft(step: &SplitAccessChain, d: &mut Draft) -> Check<Goal> {
    let cx = d.cx;
    let chain = cx.def(step.chain_id).filter(|&inst| is_chain(cx.op(inst))).or_refuse("the id is no access chain")?;
    let (base, indices) = (plain_pointer(cx, cx.chain_base(chain))?, cx.chain_indices(chain));
    plain_pointer(cx, step.chain_id)?;
    require((1..indices.len()).contains(&(step.count as usize)), "one of the chains would have no index")?;
    let (first, rest) = indices.split_at(step.count as usize);
    let middle = first.iter().try_fold(base.pointee, |ty, &index| cx.indexed_type(ty, index));
    let ty = d.ty(Shape::Pointer(base.class, Ty(middle.or_refuse("the indices lead to no type")?)));
    let middle = d.value(cx.op(chain), ty, (base.id, first));
    let result_type = cx.result_type(chain).unwrap_or_default();
    Ok(Goal::Replaces(chain, Instruction::value(cx.op(chain), result_type, step.chain_id, (middle, rest))))
}

pub(super) const PASS: Pass = Pass {
    name: "split-access-chains",
    makes: &[&SplitAccessChain::KIND],
    rate: 10..=50,
    follow_ups: &["toggle-access-chains", "retype-counts", "loads"],
    run: |fz, chance| {
        fz.for_each_instruction(chance, is_chain, |fz, chain| {
            let most = fz.chain_indices(chain).len().checked_sub(1).filter(|&most| most > 0)?;
            let (chain_id, count) = (fz.result(chain)?, fz.between(1..=most as u32));
            complete(fz, SplitAccessChain { chain_id, count, fresh_ids: Vec::new() })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::super::samples::*;
    use super::*;
    use crate::testing::*;

    fn split(count: u32) -> SplitAccessChain {
        SplitAccessChain { chain_id: Id(21), count, fresh_ids: fresh_list(50..52) }
    }

    example!(SplitAccessChain, shader().example(split(1)));

    #[test]
    fn each_half_has_an_index() {
        let diff = "
            + %50 = OpTypePointer StorageBuffer %14
              ...
            - %21 = OpAccessChain %18 %17 %10 %10
            + %51 = OpAccessChain %50 %17 %10
            + %21 = OpAccessChain %18 %51 %10";
        let case = shader();
        case.applies(split(1), diff);
        case.refuses(split(0), "no index");
        case.refuses(split(2), "no index");
        case.is_fuzzed_by(&PASS);
        Case::new(&format!("OpDecorate %21 RelaxedPrecision{SHADER}")).refuses(split(1), "undecorated");
    }
}
