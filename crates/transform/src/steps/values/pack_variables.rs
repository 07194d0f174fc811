use super::locals::{Local, local, local_pointer_type};
use crate::rules::effects::is_chain;
use crate::rules::signature::body_start;
use crate::steps::declarations::AddTypeArray;
use crate::steps::prelude::*;

message! {
    pub struct PackVariables {
        1 => variable_ids: Vec<Id>,
        /// A struct, array, vector or matrix with one part for each variable.
        2 => composite_type_id: Id,
        3 => fresh_variable_id: Fresh,
    }
}

pub struct Plan {
    /// Each variable, with the constant that selects its part.
    parts: Vec<(Local, Id)>,
    pointer_type: Id,
}

/// A variable whose uses would all take an access chain in its place.
fn packable(cx: &Context, id: Id) -> Check<Local> {
    let variable = local(cx, id)?;
    let takes_chain = |op| is_chain(op) || matches!(op, Op::Load | Op::Store | Op::CopyMemory);
    require(cx.users(id).all(|user| takes_chain(cx.op(user))), "an instruction may need the variable itself")?;
    Ok(variable)
}

impl Transformation for PackVariables {
    const KIND: Kind =
        Kind::new::<Self>(1023, "pack_variables", "Makes several local variables the parts of one composite variable.");

    type Plan = Plan;

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Plan> {
        cx.fresh(self.fresh_variable_id)?;
        let pointer_type = local_pointer_type(cx, self.composite_type_id)?;
        let count = cx.part_count(self.composite_type_id);
        require(count.is_some_and(|count| count as usize == self.variable_ids.len()), "the type has other parts")?;
        let mut parts: Vec<(Local, Id)> = Vec::new();
        for (&id, index) in self.variable_ids.iter().zip(0..) {
            let variable = packable(cx, id)?;
            require(cx.part_type(self.composite_type_id, index) == Some(variable.pointee), "the type has other parts")?;
            require(
                parts.iter().all(|(other, _)| other.id != id && other.function == variable.function),
                "the variables are not different ones of one function",
            )?;
            let selector = cx.find_int(index, false);
            parts.push((variable, selector.or_refuse("an index is not declared as an unsigned constant")?));
        }
        Ok(Plan { parts, pointer_type })
    }

    /// Each old id lives on as an access chain, so the facts about it still hold.
    fn apply(&self, Plan { parts, pointer_type }: Plan, cx: &mut Context) {
        let (Fresh(whole), function) = (self.fresh_variable_id, parts[0].0.function);
        let start = body_start(cx, function);
        cx.add_local_variable(function, whole, pointer_type, None);
        for (Local { id, def, initializer, .. }, selector) in parts {
            let ty = cx.result_type(def).unwrap_or_default();
            cx.module.remove(def);
            cx.module.insert_before(start, Instruction::value(Op::AccessChain, ty, id, [whole, selector]));
            if let Some(value) = initializer {
                cx.module.insert_before(start, Instruction::new(Op::Store, [id, value]));
            }
        }
    }
}

pub(super) const PASS: Pass = Pass {
    name: "pack-variables",
    makes: &[&PackVariables::KIND],
    rate: 10..=50,
    follow_ups: &["load-through-parents", "store-through-parents", "private-variables"],
    run: |fz, chance| {
        fz.for_each_local(chance, |fz, first| {
            let (is_struct, count) = (fz.coin(), fz.between(2..=4) as usize);
            let following = fz.onwards(first.def).take_while(|&inst| fz.op(inst) == Op::Variable).take(12);
            let candidates = following.filter_map(|inst| packable(fz, fz.result(inst)?).ok());
            // Four such parts still make a type of modest size.
            let is_small = |ty| fz.type_summary(ty).scalars <= 32 && fz.type_summary(ty).depth < 4;
            let fitting = candidates.filter(|it| is_small(it.pointee) && (is_struct || it.pointee == first.pointee));
            let (variable_ids, types): (Vec<Id>, Vec<Id>) = fitting.take(count).map(|it| (it.id, it.pointee)).unzip();
            let count = Some(types.len() as u32).filter(|&count| count >= 2)?;
            let composite_type_id = if is_struct {
                fz.need_struct_type(&types)?
            } else if fz.ty(first.pointee).is_scalar() && fz.coin() {
                fz.need_vector_type(first.pointee, count)?
            } else {
                let (element_type_id, size_id) = (first.pointee, fz.need_int(count, false)?);
                let found = fz.find_type(Op::TypeArray, [element_type_id, size_id]);
                found.or_else(|| fz.declare(|fresh_id| AddTypeArray { fresh_id, element_type_id, size_id }))?
            };
            fz.need_pointer_type(
                StorageClass::Function,
                Some(composite_type_id).filter(|&ty| fz.is_variable_type(ty))?,
            )?;
            (0..count).try_for_each(|index| fz.need_int(index, false).map(drop))?;
            let fresh_variable_id = fz.fresh_id();
            fz.apply(PackVariables { variable_ids, composite_type_id, fresh_variable_id })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::super::samples::*;
    use super::*;
    use crate::testing::*;

    const PAIR: &str = "
        %41 = OpTypeVector %5 2
        %42 = OpTypePointer Function %41
        %43 = OpConstant %6 0
        %44 = OpConstant %6 1";

    fn pack(variables: &[u32]) -> PackVariables {
        PackVariables { variable_ids: ids(variables), composite_type_id: Id(41), fresh_variable_id: fresh(50) }
    }

    example!(PackVariables, Case::new(&format!("{PAIR}{LOOP}")).example(pack(&[21, 22])));

    #[test]
    fn variables_become_chains_and_initializers_stores() {
        let diff = "
            - %21 = OpVariable %13 Function
            - %22 = OpVariable %13 Function %12
            + %50 = OpVariable %42 Function
            + %22 = OpAccessChain %13 %50 %43
            + OpStore %22 %12
            + %21 = OpAccessChain %13 %50 %44";
        Case::new(&format!("{PAIR}{LOOP}")).applies(pack(&[22, 21]), diff);
    }

    #[test]
    fn refusals() {
        let case = Case::new(&format!("{PAIR}{LOOP}"));
        case.refuses(pack(&[21]), "other parts");
        case.refuses(pack(&[21, 21]), "not different");
        case.irrelevant(&[44]).refuses(pack(&[21, 22]), "not declared");
        Case::new(&format!("{PAIR}{CALL}")).refuses(pack(&[21, 22]), "the variable itself");
    }

    #[test]
    fn pass() {
        Case::new(LOOP).is_fuzzed_by(&PASS);
    }
}
