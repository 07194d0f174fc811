use smallvec::SmallVec;

use crate::rules::effects::is_chain;
use crate::rules::sources::*;
use crate::steps::prelude::*;

message! {
    pub struct AddOpPhiSynonym {
        1 => block_id: Id,
        2 => pred_to_id: Vec<Pair<Id, Id>>,
        3 => fresh_id: Fresh,
    }
}

pub struct Plan {
    block: Block,
    ty: Id,
    first: Id,
    is_exact: bool,
}

impl Transformation for AddOpPhiSynonym {
    const KIND: Kind = Kind::new::<Self>(70, "add_opphi_synonym", "Adds a phi whose incoming values are all equal.");

    type Plan = Plan;

    /// A decorated source is no hazard here: `replace_id_with_synonym` reports a lost `NonUniform` or lost precision.
    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Plan> {
        const KEYS: &str = "the keys are not the block's predecessors";
        cx.fresh(self.fresh_id)?;
        let block = cx.labelled(self.block_id)?;
        require(!cx.is_dead(block), "the block is dead")?;
        let mut keys: SmallVec<[Id; 4]> = self.pred_to_id.iter().map(|pair| pair.first).collect();
        let mut parents: SmallVec<[Id; 4]> = cx.incoming(block).map(|parent| cx.label(parent)).collect();
        keys.sort_unstable();
        parents.sort_unstable();
        parents.dedup();
        require(keys == parents && 2 * keys.len() <= Instruction::MAX_OPERANDS, KEYS)?;

        let first = self.pred_to_id.first().or_refuse("the block has no predecessor")?.second;
        let ty = cx.value_type(first).or_refuse("an operand is not an available value")?;
        check_phi_type(cx, ty, hazards)?;
        let mut is_exact = cx.op_of(first) != Op::Undef;
        for &Pair { first: parent, second: value } in &self.pred_to_id {
            let parent = cx.labelled(parent)?;
            require(operand(cx, value, cx.terminator(parent), hazards)? == ty, "the values differ in type")?;
            require(value == first || cx.facts.are_synonyms(value, first), "the values are not known to be equal")?;
            if cx.may_run(parent) && value != first {
                is_exact &= cx.facts.are_sound_synonyms(value, first) && !is_unsteady(cx, value);
            }
            require(cx.op_of(ty) != Op::TypePointer || !points_into_matrix(cx, value), INTO_MATRIX)?;
        }
        hazards.when(
            !is_exact && cx.may_run(block) && !cx.is_irrelevant(first),
            "the values are undefined, or equal only by a fact that may be false",
        );
        Ok(Plan { block, ty, first, is_exact })
    }

    fn apply(&self, Plan { block, ty, first, is_exact }: Plan, cx: &mut Context) {
        let pairs: SmallVec<[[Id; 2]; 4]> = self.pred_to_id.iter().map(|pair| [pair.second, pair.first]).collect();
        cx.module.insert(Place::BlockFront(block), Instruction::value(Op::Phi, ty, self.fresh_id.0, &pairs[..]));
        record(cx, self.fresh_id.0, first, is_exact);
    }
}

const INTO_MATRIX: &str = "a variable pointer may not lead to a matrix, into one, or to an array of blocks";

fn check_phi_type(cx: &Context, ty: Id, hazards: &mut Hazards) -> Check {
    match cx.ty(ty) {
        Type::Pointer { class: class @ (StorageClass::Workgroup | StorageClass::StorageBuffer), pointee } => {
            require(cx.has_capability(Capability::VariablePointers), "a phi of pointers needs VariablePointers")?;
            let is_block_array = cx.is_descriptor_array(Pointer { id: Id::NONE, class, pointee });
            require(!is_block_array && !cx.type_contains(pointee, Contains::MATRIX), INTO_MATRIX)
        }
        scalar if scalar.is_scalar() => cx.require_full_support(ty),
        _ => check_composite_type(cx, ty, hazards),
    }
}

fn points_into_matrix(cx: &Context, pointer: Id) -> bool {
    cx.derivation(pointer).filter(|&inst| is_chain(cx.op(inst))).any(|chain| {
        let Some(base) = cx.pointer(cx.chain_base(chain)) else { return false };
        let enters_no_matrix = |ty, &index| cx.indexed_type(ty, index).filter(|_| cx.op_of(ty) != Op::TypeMatrix);
        cx.chain_indices(chain).iter().try_fold(base.pointee, enters_no_matrix).is_none()
    })
}

/// The class of a common constant can have thousands of members.
const CANDIDATES: usize = 16;

pub(super) const PASS: Pass = Pass {
    name: "phi-synonyms",
    makes: &[&AddOpPhiSynonym::KIND],
    rate: 5..=70,
    follow_ups: &["apply-synonyms", "phi-ids-from-dead-predecessors"],
    run: |fz, chance| {
        fz.for_each_block(chance, |fz, block| {
            let dominator = fz.immediate_dominator(block).filter(|_| !fz.is_dead(block))?;
            // What the dominator has at its end, every reachable predecessor has too.
            let site = fz.terminator(dominator);
            let suits =
                |cx: &Context, id, ty| cx.is_handy_type(ty) && cx.op_of(id) != Op::Undef && cx.can_have_synonym(id);
            let value = fz
                .sample_value(site, |cx, id, ty| cx.facts.is_registered(id) && suits(cx, id, ty))
                .or_else(|| fz.sample_value(site, suits))?;
            let class = equal_values(fz, value);
            let mut pred_to_id = Vec::new();
            for parent in fz.predecessors(block) {
                let offered: SmallVec<[Id; CANDIDATES]> =
                    class.iter().copied().filter(|&id| fz.is_available_at_end(id, parent)).collect();
                pred_to_id.push(Pair { first: fz.label(parent), second: fz.pick(&offered)? });
            }
            let fresh_id = fz.fresh_id();
            fz.apply(AddOpPhiSynonym { block_id: fz.label(block), pred_to_id, fresh_id })
        });
    },
};

/// The value and some ids of its type that surely equal it.
fn equal_values(cx: &Context, value: Id) -> Vec<Id> {
    let wholes = cx.facts.synonyms_of(cx, value).take(CANDIDATES).filter(|data| data.path.is_empty());
    let is_twin = |&id: &Id| {
        id != value
            && cx.type_of(id) == cx.type_of(value)
            && cx.facts.are_sound_synonyms(id, value)
            && !is_unsteady(cx, id)
    };
    wholes.map(|data| data.object).filter(is_twin).chain([value]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::flow::{DIAMOND, with_after};
    use crate::testing::synonyms::*;
    use crate::testing::*;

    fn phi(block: u32, entries: &[(u32, u32)]) -> AddOpPhiSynonym {
        AddOpPhiSynonym { block_id: Id(block), pred_to_id: pairs(entries, Id), fresh_id: fresh(50) }
    }

    example!(
        AddOpPhiSynonym,
        Case::new(&with_after(DIAMOND, "%33 =", "%36 = OpCopyObject %5 %31"))
            .synonyms(31, 36)
            .example(phi(23, &[(21, 36), (22, 31)]))
    );

    #[test]
    fn the_pairs_keep_the_order_of_the_message() {
        let diff = "%28 = OpLabel\n+ %50 = OpPhi %5 %11 %27 %22 %20";
        let after = values().synonyms(11, 22).applies(phi(28, &[(27, 11), (20, 22)]), diff);
        assert_eq!(equal(&after, &[50], &[22]), Known::Surely);
    }

    #[test]
    fn refusals() {
        let case = values().synonyms(23, 22);
        case.refuses(phi(27, &[(20, 22)]), "dead");
        case.refuses(phi(20, &[]), "no predecessor");
        case.refuses(phi(28, &[(20, 22)]), "keys");
        case.refuses(phi(28, &[(20, 22), (27, 22), (27, 22)]), "keys");
        case.refuses(phi(28, &[(20, 22), (27, 22), (28, 22)]), "keys");
        case.refuses(phi(28, &[(20, 22), (27, 12)]), "not known to be equal");
        case.refuses(phi(28, &[(20, 22), (27, 23)]), "differ in type");
        case.refuses(phi(28, &[(20, 1), (27, 1)]), "not an available value");
        case.refuses(phi(28, &[(20, 25), (27, 25)]), "VariablePointers");
        case.refuses(phi(28, &[(20, 21), (27, 21)]), "not a composite");
        Case::new(STORAGE_ONLY).refuses(phi(28, &[(20, 24)]), "storage only");
    }

    #[test]
    fn only_the_values_that_may_arrive_must_surely_be_equal() {
        let doubtful = values().knowing(|cx| record(cx, Id(22), Id(12), false));
        assert_eq!(
            equal(&doubtful.warns(phi(28, &[(27, 12), (20, 22)]), "may be false"), &[50], &[12]),
            Known::Doubtfully
        );
        doubtful.then(phi(28, &[(20, 22), (27, 12)]));
        values().warns(phi(28, &[(20, 36), (27, 36)]), "undefined");
    }

    #[test]
    fn variable_pointers_stay_clear_of_matrices() {
        let case = Case::new(
            "     OpCapability VariablePointers
            %30 = OpTypeVector %7 2
            %31 = OpTypeMatrix %30 2
            %32 = OpTypePointer Workgroup %31
            %33 = OpVariable %32 Workgroup
            %34 = OpTypePointer Workgroup %30
            %20 = OpLabel
            %21 = OpAccessChain %18 %17 %10 %10
            %22 = OpAccessChain %34 %33 %10
                  OpBranch %28
            %28 = OpLabel
                  OpStore %21 %12
                  OpReturn",
        );
        case.then(phi(28, &[(20, 21)]));
        case.refuses(phi(28, &[(20, 33)]), "matrix");
        case.refuses(phi(28, &[(20, 22)]), "matrix");
    }

    #[test]
    fn pass() {
        values().synonyms(11, 22).is_fuzzed_by(&PASS);
    }
}
