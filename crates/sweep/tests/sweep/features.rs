//! Edits that give the same strict words as their original, and that the sweep must catch all the same.

use std::path::PathBuf;

use files::Search;
use ir::{Id, Inst, Instruction, Op};
use spirv::{Decoration, StorageClass};
use sweep::{Originals, Subject, Treatment, Trial};
use transform::{Context, Kind, OnHazard, Settings};

use crate::{in_repository, validator};

fn path_of(name: &str) -> PathBuf {
    in_repository("shaders/features").join(name)
}

fn first(cx: &Context, test: impl Fn(Inst) -> bool) -> Inst {
    cx.made_since(0).find(|&inst| test(inst)).unwrap()
}

fn variable(cx: &Context, class: StorageClass) -> (Id, Id) {
    let inst = first(cx, |inst| cx.variable_contents(inst).is_some_and(|it| it.0 == class));
    (cx.result(inst).unwrap(), cx.variable_contents(inst).unwrap().1)
}

/// What the sweep says of the edited shader. It has nothing against the shader itself.
#[track_caller]
fn fault_of(name: &str, edit: impl FnOnce(&mut Context)) -> String {
    let validator = validator();
    let subject = Subject::load(&path_of(name), &validator).unwrap();
    let judge = |cx: &Context| subject.judge(cx, 0).and_then(|compared| subject.check_guarantees(cx, compared));
    let mut cx = subject.shader.context.clone();
    judge(&cx).unwrap();
    edit(&mut cx);
    judge(&cx).unwrap_err().to_string()
}

/// Puts the instructions from `from` up to `until` in a switch whose selector is the subgroup invocation's number.
fn wrap_in_divergent_switch(cx: &mut Context, from: Inst, until: Inst) {
    let [selector, case, merge] = [900, 901, 902].map(Id);
    let seat = [spirv::BuiltIn::SubgroupLocalInvocationId as u32];
    let is_seat = |id| cx.decoration(id, Decoration::BuiltIn) == Some(&seat);
    let seat = cx.result(first(cx, |inst| cx.result(inst).is_some_and(is_seat))).unwrap();
    let (header, uint) = (cx.block_of(from).unwrap(), cx.int_type(32, false).unwrap());
    cx.module.insert_before(from, Instruction::value(Op::Load, uint, selector, seat));
    cx.module.split_block(from, case);
    cx.module.split_block(until, merge);
    let branch = cx.terminator(header);
    cx.module.replace(branch, Instruction::new(Op::Switch, [selector, case]));
    cx.module.insert_before(branch, Instruction::new(Op::SelectionMerge, (merge, 0)));
}

#[test]
fn a_subgroup_operation_that_may_run_apart_is_caught() {
    for name in ["reconverge-loops.spv", "uniform-flow-branches.spv", "sized-butterfly.spv"] {
        let fault = fault_of(name, |cx| {
            let sum = first(cx, |inst| cx.op(inst) == Op::GroupNonUniformIAdd);
            wrap_in_divergent_switch(cx, sum, cx.next(sum).unwrap());
        });
        assert!(fault.starts_with("loses a guarantee"), "{name}: {fault}");
    }
}

#[test]
fn a_dropped_mode_of_reconvergence_is_caught() {
    for name in ["reconverge-calls.spv", "uniform-flow-loops.spv"] {
        let fault = fault_of(name, |cx| {
            let mode = first(cx, |inst| cx.op(inst) == Op::ExecutionMode && cx.operands(inst).len() == 2);
            cx.module.remove(mode);
        });
        assert!(fault.contains("other execution modes"), "{name}: {fault}");
    }
}

#[test]
fn a_variant_must_fit_the_pipeline_of_its_original() {
    let fault = fault_of("banner.frag.spv", |cx| {
        let ((buffer, block), exit) =
            (variable(cx, StorageClass::Uniform), first(cx, |inst| cx.op(inst) == Op::Return));
        cx.module.insert_before(exit, Instruction::value(Op::Load, block, Id(900), buffer));
    });
    assert!(fault.contains("comes to use"), "{fault}");

    for (name, kind) in [("banner.frag.spv", Decoration::NoPerspective), ("replicated-vectors.spv", Decoration::SpecId)]
    {
        let fault = fault_of(name, |cx| {
            let decoration = first(cx, |inst| cx.op(inst) == Op::Decorate && cx.operands(inst)[1] == kind as u32);
            cx.module.remove(decoration);
        });
        assert!(fault.contains("other decorations"), "{name}: {fault}");
    }
}

#[test]
fn an_edit_that_is_right_only_for_the_default_of_a_constant_is_caught() {
    let fault = fault_of("specialised-rounds.spv", |cx| {
        let flag = cx.result(first(cx, |inst| cx.op(inst) == Op::SpecConstantFalse)).unwrap();
        let negation = first(cx, |inst| cx.op(inst) == Op::SpecConstantOp && cx.ids(inst).contains(&flag));
        let Instruction { ty, result, .. } = cx.instruction(negation);
        cx.module.replace(negation, Instruction::value(Op::ConstantTrue, ty, result, ()));
    });
    assert!(fault.starts_with("other result"), "{fault}");
}

#[test]
fn pairs_and_other_specialisations_are_among_the_originals() {
    let validator = validator();
    let paths = ["banner.vert.spv", "banner.frag.spv", "../tunable-filter.spv"].map(path_of);
    let originals = Originals::new(&Search::default().collect(&paths).unwrap(), Treatment::default(), &validator);
    (0..originals.round()).for_each(|seed| assert!(originals.pick(seed).unwrap().is_some()));
    let inputs = || originals.picked().map(|subject| &subject.baseline.as_ref().unwrap().0);
    assert_eq!(inputs().filter(|inputs| inputs.scene.is_some()).count(), 2);
    assert!(inputs().any(|inputs| !inputs.specialisation.is_empty()));
}

#[test]
fn loops_and_switches_are_reshaped_under_maximal_reconvergence() {
    let validator = validator();
    let subject = Subject::load(&path_of("reconverge-calls.spv"), &validator).unwrap().keeping_known(true);
    for name in ["peel_loop", "unroll_loop", "wrap_in_loop", "replace_if_with_switch", "nest_switch", "wrap_in_switch"]
    {
        let settings = Settings { only: Vec::from_iter(Kind::named(name)), steps: Some(20), ..Settings::default() };
        let trial = Trial { subject: &subject, seed: 1, on_hazard: OnHazard::Skip };
        let (steps, _) = trial.variant(&settings).unwrap_or_else(|failure| panic!("{name}: {}", failure.fault));
        assert!(steps.iter().any(|step| step.kind().name() == name), "{name}");
    }
}
