use super::locals::{Local, delete, forward_copy, is_plain_access, local, local_pointer_type, recompute};
use crate::rules::effects::is_chain;
use crate::rules::sequence::Sequence;
use crate::steps::prelude::*;

message! {
    pub struct SplitVariable {
        1 => variable_id: Id,
        /// One for each part's variable, then as many for each whole load or store. Spare ones are not used.
        2 => fresh_ids: Vec<Fresh>,
    }
}

const MAX_PARTS: u32 = 16;

/// The most instructions that may stand in for the whole loads and stores.
const MAX_NEW_IDS: usize = 256;

struct Part {
    ty: Id,
    pointer_type: Id,
    initializer: Option<Id>,
}

pub struct Plan {
    variable: Local,
    parts: Vec<Part>,
    /// Each access chain, with the part that it enters.
    chains: Vec<(Inst, usize)>,
    whole_accesses: Vec<Inst>,
}

impl Plan {
    /// The parts are left to [`parts`], so that a pass can ask before it declares their pointer types.
    fn of_uses(cx: &Context, variable: Local) -> Check<(Plan, usize)> {
        let count = cx.part_count(variable.pointee).filter(|&count| count <= MAX_PARTS);
        let count = count.or_refuse("the variable is not a composite of few parts")?;
        let mut plan = Plan { variable, parts: Vec::new(), chains: Vec::new(), whole_accesses: Vec::new() };
        for at in cx.uses(variable.id) {
            if is_chain(cx.op(at.inst)) {
                let index = cx.chain_indices(at.inst).first().and_then(|&index| cx.constant_bits(index));
                let index = index.filter(|&index| index < count.into()).or_refuse("an index is not a known part")?;
                plan.chains.push((at.inst, index as usize));
            } else {
                require(is_plain_access(cx, at), "the variable is needed in one piece")?;
                plan.whole_accesses.push(at.inst);
            }
        }
        plan.whole_accesses.sort_unstable();
        let id_count = count as usize * (1 + plan.whole_accesses.len());
        require(id_count <= MAX_NEW_IDS, "the variable is accessed whole too often")?;
        Ok((plan, id_count))
    }
}

fn part_types(cx: &Context, ty: Id) -> Vec<Id> {
    (0..).map_while(|index| cx.part_type(ty, index)).collect()
}

fn parts(cx: &Context, variable: Local) -> Check<Vec<Part>> {
    let is_free = cx.facts.is_pointee_irrelevant(variable.id);
    let part_of = |whole: Id, index: usize| {
        let part = cx.def_if(whole, Op::ConstantComposite).map(|whole| cx.ids(whole)[index]);
        part.filter(|&part| cx.op_of(part).is_constant() && (is_free || !cx.is_irrelevant(part)))
            .or_refuse("the initializer has no constant for each part")
    };
    let part = |(index, ty)| {
        let initializer = variable.initializer.map(|whole| part_of(whole, index)).transpose()?;
        Ok(Part { ty, pointer_type: local_pointer_type(cx, ty)?, initializer })
    };
    part_types(cx, variable.pointee).into_iter().enumerate().map(part).collect()
}

impl Transformation for SplitVariable {
    const KIND: Kind =
        Kind::new::<Self>(1022, "split_variable", "Replaces a composite local variable by one variable for each part.");

    type Plan = Plan;

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Plan> {
        let (mut plan, id_count) = Plan::of_uses(cx, local(cx, self.variable_id)?)?;
        plan.parts = parts(cx, plan.variable)?;
        let fits = |&(chain, index): &(Inst, usize)| {
            cx.chain_indices(chain).len() > 1 || cx.result_type(chain) == Some(plan.parts[index].pointer_type)
        };
        require(plan.chains.iter().all(fits), "a part is reached through a second pointer type")?;
        cx.enough_fresh(&self.fresh_ids, id_count)?;
        Ok(plan)
    }

    fn apply(&self, Plan { variable, parts, chains, whole_accesses }: Plan, cx: &mut Context) {
        let (variables, others) = self.fresh_ids.split_at(parts.len());
        for (part, &Fresh(id)) in parts.iter().zip(variables) {
            cx.add_local_variable(variable.function, id, part.pointer_type, part.initializer);
            if cx.facts.is_pointee_irrelevant(variable.id) {
                cx.mark_pointee_irrelevant(id);
            }
        }
        for (chain, index) in chains {
            let (Fresh(base), rest) = (variables[index], cx.chain_indices(chain)[1..].to_vec());
            recompute(cx, chain, if rest.is_empty() { Op::CopyObject } else { cx.op(chain) }, (base, &rest));
            if rest.is_empty() {
                forward_copy(cx, chain);
            }
        }
        for (access, ids) in whole_accesses.into_iter().zip(others.chunks(parts.len())) {
            let stored = (cx.op(access) == Op::Store).then(|| cx.stored_value(access));
            let mut code = Sequence::before(access, &mut cx.module, ids);
            let take = |((part, pointer), index): ((&Part, &Fresh), u32)| match stored {
                Some(whole) => code.add(Op::CompositeExtract, part.ty, (whole, index)),
                None => code.add(Op::Load, part.ty, pointer.0),
            };
            let values: Vec<Id> = parts.iter().zip(variables).zip(0..).map(take).collect();
            if stored.is_some() {
                for (&Fresh(pointer), value) in variables.iter().zip(values) {
                    cx.module.insert_before(access, Instruction::new(Op::Store, [pointer, value]));
                }
                cx.module.remove(access);
            } else {
                recompute(cx, access, Op::CompositeConstruct, &values);
            }
        }
        delete(cx, variable.id);
    }
}

pub(super) const PASS: Pass = Pass {
    name: "split-variables",
    makes: &[&SplitVariable::KIND],
    rate: 20..=80,
    follow_ups: &["promote-variables", "pack-variables"],
    run: |fz, chance| {
        fz.for_each_local(chance, |fz, variable| {
            fz.uses(variable.id).next()?;
            let (_, id_count) = Plan::of_uses(fz, variable).ok()?;
            for ty in part_types(fz, variable.pointee) {
                fz.need_pointer_type(StorageClass::Function, ty)?;
            }
            let fresh_ids = fz.fresh_id_list(id_count);
            fz.apply(SplitVariable { variable_id: variable.id, fresh_ids })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::super::samples::*;
    use super::*;
    use crate::testing::*;

    fn split() -> SplitVariable {
        SplitVariable { variable_id: Id(21), fresh_ids: fresh_list(50..56) }
    }

    example!(SplitVariable, Case::new(STRUCT).example(split()));

    #[test]
    fn chains_loads_and_stores_go_to_the_parts() {
        let diff = "
            - %21 = OpVariable %42 Function %45
            - %22 = OpAccessChain %13 %21 %11 %10
            + %51 = OpVariable %43 Function %44
            + %50 = OpVariable %13 Function %12
            + %22 = OpAccessChain %13 %51 %10
              %23 = OpLoad %5 %22
            - %24 = OpAccessChain %13 %21 %10
            - OpStore %24 %23
            - %25 = OpLoad %41 %21
            - OpStore %21 %25
            + OpStore %50 %23
            + %52 = OpLoad %5 %50
            + %53 = OpLoad %40 %51
            + %25 = OpCompositeConstruct %41 %52 %53
            + %54 = OpCompositeExtract %5 %25 0
            + %55 = OpCompositeExtract %40 %25 1
            + OpStore %50 %54
            + OpStore %51 %55";
        assert!(!Case::new(STRUCT).applies(split(), diff).cx.facts.is_pointee_irrelevant(Id(50)));
        assert!(Case::new(STRUCT).irrelevant_pointees(&[21]).then(split()).cx.facts.is_pointee_irrelevant(Id(50)));
    }

    #[test]
    fn refusals() {
        Case::new(LOOP).refuses(split(), "not a composite");
        Case::new(STRUCT).refuses(SplitVariable { fresh_ids: fresh_list(50..55), ..split() }, "too few");
        Case::new(STRUCT).irrelevant(&[44]).refuses(split(), "initializer");
        let with = |line: &str| Case::new(&STRUCT.replace("OpReturn", &format!("{line}\nOpReturn")));
        with("%28 = OpCopyObject %42 %21").refuses(split(), "one piece");
        let indexed = with("%28 = OpAccessChain %13 %21 %11 %26").then(split());
        indexed.refuses(SplitVariable { variable_id: Id(51), fresh_ids: fresh_list(60..70) }, "not a known part");
    }

    #[test]
    fn pass() {
        Case::new(STRUCT).is_fuzzed_by(&PASS);
    }
}
