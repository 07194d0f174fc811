use crate::rules::signature::{calls_of, changeable_function, retype};
use crate::steps::prelude::*;

message! {
    pub struct PermuteFunctionParameters {
        1 => function_id: Id,
        2 => function_type_fresh_id: Fresh,
        /// For each new position, the old one.
        3 => permutation: Vec<u32>,
    }
}

impl Transformation for PermuteFunctionParameters {
    const KIND: Kind = Kind::new::<Self>(41, "permute_function_parameters", "Reorders the parameters of a function.");

    type Plan = Function;

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Function> {
        let function = changeable_function(cx, self.function_id, hazards)?;
        cx.fresh(self.function_type_fresh_id)?;
        let mut sorted = self.permutation.clone();
        sorted.sort_unstable();
        let positions = 0..cx.parameters(function).count() as u32;
        require(sorted.into_iter().eq(positions), "the list is not a permutation of the parameters")?;
        Ok(function)
    }

    fn apply(&self, function: Function, cx: &mut Context) {
        let parameters: Vec<Inst> = cx.parameters(function).collect();
        for &old in &self.permutation {
            cx.module.move_to(parameters[old as usize], Place::ParametersEnd(function));
        }
        for call in calls_of(cx, function) {
            let arguments = self.permutation.iter().map(|&old| cx.argument(call, old as usize));
            let operands = std::iter::once(self.function_id).chain(arguments).map(|id| id.0).collect();
            cx.module.edit(call, |call| call.operands = operands);
        }
        retype(cx, function, self.function_type_fresh_id.0);
    }
}

pub(super) const PASS: Pass = Pass {
    name: "permute-parameters",
    makes: &[&PermuteFunctionParameters::KIND],
    rate: 30..=90,
    follow_ups: &[],
    run: |fz, chance| {
        fz.for_each_changeable_function(chance, |fz, function| {
            let count = Some(fz.parameters(function).count()).filter(|&count| count > 1)?;
            let (permutation, function_type_fresh_id) = (fz.permutation(count), fz.fresh_id());
            let function_id = fz.function_id(function);
            fz.apply(PermuteFunctionParameters { function_id, function_type_fresh_id, permutation })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::super::samples::*;
    use super::*;
    use crate::testing::*;

    fn permute(permutation: &[u32]) -> PermuteFunctionParameters {
        let permutation = permutation.into();
        PermuteFunctionParameters { function_id: Id(40), function_type_fresh_id: fresh(90), permutation }
    }

    const CALL: &str = "
        - %21 = OpFunctionCall %5 %40 %12 %8
        + %21 = OpFunctionCall %5 %40 %8 %12";

    const PARAMETERS: &str = "
        - %41 = OpFunctionParameter %5
          %42 = OpFunctionParameter %4
        + %41 = OpFunctionParameter %5";

    example!(PermuteFunctionParameters, Case::new(CHOOSER).example(permute(&[1, 0])));

    #[test]
    fn a_private_type_is_changed_in_place() {
        let types = "- %30 = OpTypeFunction %5 %5 %4\n + %30 = OpTypeFunction %5 %4 %5";
        Case::new(CHOOSER).applies(permute(&[1, 0]), &[types, CALL, PARAMETERS].join("\n...\n"));
        Case::new(CHOOSER).applies(permute(&[0, 1]), "");
    }

    #[test]
    fn a_named_type_stays_and_a_new_one_is_added() {
        let head = "- %40 = OpFunction %5 None %30\n + %40 = OpFunction %5 None %90";
        let diff = ["+ %90 = OpTypeFunction %5 %4 %5", CALL, head, PARAMETERS].join("\n...\n");
        Case::new(&format!("OpName %30 \"t\"\n{CHOOSER}")).applies(permute(&[1, 0]), &diff);
    }

    #[test]
    fn a_fitting_type_is_taken_and_the_private_one_deleted() {
        let head = "- %40 = OpFunction %5 None %30\n + %40 = OpFunction %5 None %31";
        let diff = ["- %30 = OpTypeFunction %5 %5 %4", CALL, head, PARAMETERS].join("\n...\n");
        Case::new(&format!("%31 = OpTypeFunction %5 %4 %5\n{CHOOSER}")).applies(permute(&[1, 0]), &diff);
    }

    #[test]
    fn refusals() {
        let case = Case::new(CHOOSER);
        for list in [&[0][..], &[1, 1], &[0, 2], &[0, 1, 2]] {
            case.refuses(permute(list), "not a permutation");
        }
        case.refuses(PermuteFunctionParameters { function_id: MAIN, ..permute(&[]) }, "entry point");
        case.refuses(PermuteFunctionParameters { function_id: INT, ..permute(&[]) }, "not a function");
        case.refuses(PermuteFunctionParameters { function_type_fresh_id: fresh(30), ..permute(&[0, 1]) }, "in use");
    }

    #[test]
    fn an_exported_signature_is_fixed() {
        let exported = format!("OpCapability Linkage\nOpDecorate %40 LinkageAttributes \"f\" Export\n{CHOOSER}");
        Case::new(&exported).warns(permute(&[1, 0]), "link against");
    }

    #[test]
    fn pass() {
        Case::new(CHOOSER).is_fuzzed_by(&PASS);
    }
}
