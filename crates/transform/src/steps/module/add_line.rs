use ir::Section;

use crate::steps::prelude::*;

message! {
    pub struct AddLine {
        1 => instruction: InstructionDescriptor,
        /// 0 gives `OpNoLine`.
        2 => line: u32,
        /// The file's name, if the module has no `OpString` yet.
        3 => string_fresh_id: Fresh,
    }
}

impl Transformation for AddLine {
    const KIND: Kind = Kind::new::<Self>(1064, "add_line", "Puts OpLine or OpNoLine before an instruction.");

    type Plan = Inst;

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Inst> {
        cx.fresh(self.string_fresh_id)?;
        let inst = cx.locate(self.instruction)?;
        require(cx.markers(inst).nth(1).is_none(), "the instruction has enough markers").map(|()| inst)
    }

    fn apply(&self, inst: Inst, cx: &mut Context) {
        if self.line == 0 {
            return cx.module.add_marker(inst, Instruction::new(Op::NoLine, ()));
        }
        let string = cx.section(Section::Sources).find(|&source| cx.op(source) == Op::String);
        let file = string.and_then(|string| cx.result(string)).unwrap_or_else(|| {
            let Fresh(id) = self.string_fresh_id;
            cx.module.insert(
                Place::SectionEnd(Section::Sources),
                Instruction::declare(Op::String, id, &ir::string_words("shader")),
            );
            id
        });
        cx.module.add_marker(inst, Instruction::new(Op::Line, (file, self.line, 0)));
    }
}

pub(super) const PASS: Pass = Pass {
    name: "lines",
    makes: &[&AddLine::KIND],
    rate: 3..=20,
    follow_ups: &[],
    run: |fz, chance| {
        // Compilers look for these at fixed places in a block, which a marker shifts.
        let is_structural =
            |op: Op| op.is_terminator() || matches!(op, Op::Phi | Op::Variable | Op::SelectionMerge | Op::LoopMerge);
        let is_wanted = |op| is_structural(op) || matches!(op, Op::FunctionCall | Op::Store);
        fz.for_each_instruction(chance, is_wanted, |fz, inst| {
            let (instruction, line, string_fresh_id) = (fz.describe(inst), fz.between(0..=5), fz.fresh_id());
            fz.apply(AddLine { instruction, line, string_fresh_id })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    const SHADER: &str = "
        %20 = OpLabel
              OpSelectionMerge %22 None
              OpBranchConditional %8 %21 %22
        %21 = OpLabel
              OpBranch %22
        %22 = OpLabel
        %23 = OpPhi %5 %10 %20 %11 %21
              Keep %23
              OpReturn";

    fn line(instruction: InstructionDescriptor, line: u32) -> AddLine {
        AddLine { instruction, line, string_fresh_id: fresh(50 + line) }
    }

    example!(AddLine, Case::new(SHADER).example(line(at(23, Op::Phi), 3)));

    #[test]
    fn a_marker_goes_before_a_phi_but_not_between_a_merge_and_its_branch() {
        let diff = "+ %53 = OpString \"shader\"\nOpDecorate %14 ArrayStride 4\n...\n+ OpLine %53 3 0\n%23 = OpPhi %5 %10 %20 %11 %21";
        let after = Case::new(SHADER).applies(line(at(23, Op::Phi), 3), diff);
        after.applies(line(at(20, Op::BranchConditional), 4), "+ OpLine %53 4 0\nOpSelectionMerge %22 None");
        let after = after.applies(line(at(23, Op::Phi), 0), "OpLine %53 3 0\n+ OpNoLine");
        after.refuses(line(at(23, Op::Phi), 1), "enough markers");
    }

    #[test]
    fn pass() {
        Case::new(SHADER).is_fuzzed_by(&PASS);
    }
}
