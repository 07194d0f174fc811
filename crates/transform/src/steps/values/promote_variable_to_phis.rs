use std::cmp::Ordering;

use rustc_hash::FxHashMap;

use super::locals::{Local, delete, forward_copy, is_plain_access, local, recompute};
use crate::steps::prelude::*;

message! {
    pub struct PromoteVariableToPhis {
        1 => variable_id: Id,
        /// What a variable without an initializer starts as: an `OpUndef` or any constant.
        2 => undefined_id: Id,
        /// For the phis, in the order of their blocks. Spare ones are not used.
        3 => fresh_ids: Vec<Fresh>,
    }
}

/// The most blocks through which the variable may carry a value.
const MAX_LIVE_BLOCKS: usize = 1024;

/// What the variable holds at some point.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Content {
    Initial,
    Stored(Id),
    /// Whatever it holds on entry to the block. Once resolved, this stands for a phi there.
    Entering(Block),
}

pub struct Plan {
    variable: Local,
    loads: Vec<(Inst, Content)>,
    stores: Vec<Inst>,
    last_stored: FxHashMap<Block, Id>,
    entering: FxHashMap<Block, Content>,
    /// The blocks that need a phi, in layout order.
    joins: Vec<Block>,
}

impl Plan {
    fn new(cx: &Context, variable: Local) -> Check<Plan> {
        let mut accesses = Vec::new();
        for at in cx.uses(variable.id) {
            require(is_plain_access(cx, at), "the variable is not only loaded and stored whole")?;
            accesses.push((cx.block_of(at.inst).or_refuse("an access is not in a block")?, at.inst));
        }
        let in_block = |a, b| if a == b { Ordering::Equal } else { cx.precedes(b, a).cmp(&cx.precedes(a, b)) };
        accesses.sort_by(|a, b| cx.block_rank(a.0).cmp(&cx.block_rank(b.0)).then_with(|| in_block(a.1, b.1)));

        let (loads, stores, last_stored, entering, joins) = Default::default();
        let mut plan = Plan { variable, loads, stores, last_stored, entering, joins };
        for (block, inst) in accesses {
            if cx.op(inst) == Op::Store {
                plan.stores.push(inst);
                plan.last_stored.insert(block, cx.stored_value(inst));
            } else {
                plan.loads.push((inst, plan.leaving(cx, block)));
            }
        }
        plan.join_wherever_live(cx)?;
        plan.drop_trivial_joins(cx);
        Ok(plan)
    }

    /// What the block leaves in the variable. Unreachable code may be given any value.
    fn leaving(&self, cx: &Context, block: Block) -> Content {
        match self.last_stored.get(&block) {
            _ if !cx.is_reachable(block) => Content::Initial,
            Some(&value) => Content::Stored(value),
            None if cx.is_entry_block(block) => Content::Initial,
            None => Content::Entering(block),
        }
    }

    fn join_wherever_live(&mut self, cx: &Context) -> Check {
        let mut pending: Vec<Content> = self.loads.iter().map(|&(_, content)| content).collect();
        while let Some(content) = pending.pop() {
            let Content::Entering(block) = content else { continue };
            if self.entering.insert(block, content).is_none() {
                require(self.joins.len() < MAX_LIVE_BLOCKS, "the variable lives through too many blocks")?;
                self.joins.push(block);
                pending.extend(cx.incoming(block).map(|parent| self.leaving(cx, parent)));
            }
        }
        self.joins.sort_by_key(|&block| cx.block_rank(block));
        Ok(())
    }

    /// A phi of one value and itself is that value, and dropping it may make others so.
    fn drop_trivial_joins(&mut self, cx: &Context) {
        let mut joins = std::mem::take(&mut self.joins);
        loop {
            let before = joins.len();
            joins.retain(|&block| {
                let only = self.only_arrival(cx, block);
                only.map(|content| self.entering.insert(block, content)).is_none()
            });
            if joins.len() == before {
                break;
            }
        }
        self.joins = joins;
    }

    fn only_arrival(&self, cx: &Context, block: Block) -> Option<Content> {
        let parents = cx.incoming(block).filter(|&parent| cx.is_reachable(parent));
        let arrivals = parents.map(|parent| self.resolved(self.leaving(cx, parent)));
        let mut others = arrivals.filter(|&content| content != Content::Entering(block));
        others.next().filter(|&first| others.all(|other| other == first))
    }

    fn resolved(&self, mut content: Content) -> Content {
        loop {
            match content {
                Content::Entering(block) if self.entering[&block] != content => content = self.entering[&block],
                _ => return content,
            }
        }
    }
}

impl Transformation for PromoteVariableToPhis {
    const KIND: Kind = Kind::new::<Self>(
        1020,
        "promote_variable_to_phis",
        "Replaces a local variable by the values that are stored in it, joined by phis.",
    );

    type Plan = Plan;

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Plan> {
        let (variable, start) = (local(cx, self.variable_id)?, self.undefined_id);
        let is_start = cx.is_global(start) && cx.value_type(start) == Some(variable.pointee) && !cx.is_decorated(start);
        require(variable.initializer.is_some() || is_start, "there is no value for the variable to start as")?;
        let plan = Plan::new(cx, variable)?;
        cx.enough_fresh(&self.fresh_ids, plan.joins.len())?;
        Ok(plan)
    }

    fn apply(&self, plan: Plan, cx: &mut Context) {
        let phis: FxHashMap<Block, Id> = plan.joins.iter().zip(&self.fresh_ids).map(|(&at, id)| (at, id.0)).collect();
        let value = |content| match plan.resolved(content) {
            Content::Initial => plan.variable.initializer.unwrap_or(self.undefined_id),
            Content::Stored(id) => id,
            Content::Entering(block) => phis[&block],
        };
        for &block in &plan.joins {
            let pair = |parent| [value(plan.leaving(cx, parent)), cx.label(parent)];
            let pairs: Vec<[Id; 2]> = cx.predecessors(block).into_iter().map(pair).collect();
            let phi = Instruction::value(Op::Phi, plan.variable.pointee, phis[&block], &pairs);
            cx.module.insert(Place::BlockFront(block), phi);
        }
        // One load may be the value of another, so all become copies before any is deleted.
        plan.loads.iter().for_each(|&(load, content)| recompute(cx, load, Op::CopyObject, value(content)));
        plan.stores.iter().for_each(|&store| cx.module.remove(store));
        plan.loads.iter().for_each(|&(copy, _)| forward_copy(cx, copy));
        delete(cx, self.variable_id);
    }
}

pub(super) const PASS: Pass = Pass {
    name: "promote-variables",
    makes: &[&PromoteVariableToPhis::KIND],
    rate: 30..=100,
    follow_ups: &["propagate-up", "permute-phi-operands", "flatten-branches", "dead-breaks", "dead-continues"],
    run: |fz, chance| {
        fz.for_each_local(chance, |fz, variable| {
            let plan = Plan::new(fz, variable).ok().filter(|plan| !plan.loads.is_empty())?;
            let undefined_id = match variable.initializer {
                Some(_) => Id::NONE,
                None => fz.need_undef(variable.pointee)?,
            };
            let fresh_ids = fz.fresh_id_list(plan.joins.len());
            fz.apply(PromoteVariableToPhis { variable_id: variable.id, undefined_id, fresh_ids })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::super::samples::*;
    use super::*;
    use crate::testing::*;

    fn promote(variable: u32) -> PromoteVariableToPhis {
        PromoteVariableToPhis { variable_id: Id(variable), undefined_id: Id(40), fresh_ids: fresh_list([50, 51]) }
    }

    example!(PromoteVariableToPhis, Case::new(LOOP).example(promote(21)));

    #[test]
    fn a_counter_becomes_one_phi() {
        let diff = "
            - %21 = OpVariable %13 Function
              %22 = OpVariable %13 Function %12
            - OpStore %21 %10
              ...
            - %24 = OpLoad %5 %21
            - %25 = OpSLessThan %4 %24 %12
            + %50 = OpPhi %5 %10 %20 %31 %26
            + %25 = OpSLessThan %4 %50 %12
              ...
            - %28 = OpLoad %5 %21
              %29 = OpLoad %5 %22
            - %30 = OpIAdd %5 %29 %28
            + %30 = OpIAdd %5 %29 %50
              OpStore %22 %30
            - %31 = OpIAdd %5 %28 %11
            - OpStore %21 %31
            + %31 = OpIAdd %5 %50 %11";
        let after = Case::new(LOOP).applies(promote(21), diff);
        let cx = after.then(PromoteVariableToPhis { fresh_ids: fresh_list([60]), ..promote(22) }).cx;
        assert_eq!(cx.ids(cx.def(Id(60)).unwrap()), ids(&[12, 20, 30, 26]));
    }

    #[test]
    fn a_load_with_a_fact_or_an_irrelevant_value_stays_as_a_copy() {
        let cx = Case::new(LOOP).synonyms(24, 28).then(promote(21)).cx;
        assert_eq!([cx.op_of(Id(24)), cx.op_of(Id(28))], [Op::CopyObject; 2]);
        let case = Case::new(&LOOP.replace("OpStore %21 %31", "OpStore %21 %31\n%34 = OpLoad %5 %21"));
        assert_eq!(case.then(promote(21)).cx.op_of(Id(34)), Op::Nop);
        assert_eq!(case.irrelevant(&[31]).then(promote(21)).cx.op_of(Id(34)), Op::CopyObject);
    }

    #[test]
    fn paths_without_a_store_and_unreachable_ones_give_the_start_value() {
        let case = Case::new(
            "%40 = OpUndef %5
             %20 = OpLabel
             %21 = OpVariable %13 Function
                   OpSelectionMerge %24 None
                   OpBranchConditional %8 %22 %24
             %22 = OpLabel
                   OpStore %21 %11
             %26 = OpLoad %5 %21
                   OpStore %21 %26
                   OpBranch %24
             %23 = OpLabel
             %27 = OpLoad %5 %21
                   OpStore %21 %27
                   OpBranch %24
             %24 = OpLabel
             %25 = OpLoad %5 %21
             %28 = OpAccessChain %18 %17 %10 %10
                   OpStore %28 %25
                   OpReturn",
        );
        let cx = case.then(promote(21)).cx;
        assert_eq!(cx.ids(cx.def(Id(50)).unwrap()), ids(&[40, 20, 26, 22, 40, 23]));
    }

    #[test]
    fn refusals() {
        let case = Case::new(LOOP);
        case.refuses(promote(17), "not a local variable");
        case.refuses(PromoteVariableToPhis { undefined_id: Id(8), ..promote(21) }, "to start as");
        case.refuses(PromoteVariableToPhis { fresh_ids: vec![], ..promote(21) }, "too few");
        case.refuses(PromoteVariableToPhis { fresh_ids: fresh_list([24]), ..promote(21) }, "in use");
        Case::new(STRUCT).refuses(promote(21), "loaded and stored whole");
        Case::new(&LOOP.replace("%21 %31", "%21 %31 Volatile")).refuses(promote(21), "loaded and stored whole");
        Case::new(&format!("OpDecorate %21 Volatile\n{LOOP}")).refuses(promote(21), "decorated");
    }

    #[test]
    fn pass() {
        Case::new(LOOP).is_fuzzed_by(&PASS);
    }
}
